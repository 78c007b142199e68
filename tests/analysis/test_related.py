import random

import pytest
from blog import TOPICS
from in_memory import make_labeled_posts, make_post, make_site

from pelican_nbcategory.analysis.related import RelatedPostIndex

DAY = 86_400


def find_related(posts, path, count=5, **options):
    site = make_site(posts)
    post_index = [post.path for post in site.posts].index(path)
    (related,) = RelatedPostIndex(site).find_related([post_index], count, **options)
    return related


def find_related_paths(posts, path, **options):
    return [related.post.path for related in find_related(posts, path, **options)]


def test_find_related_ranks_same_topic_first():
    related = find_related(make_labeled_posts(), "Birds0.md")
    assert {match.post.path for match in related[:2]} == {"Birds1.md", "Birds2.md"}
    assert [match.is_confident for match in related] == [True, True, False, False, False]


def test_find_related_includes_uncategorized_post():
    posts = [*make_labeled_posts(), make_post("a.md", "Pottery"), make_post("b.md", "Pottery")]
    assert find_related_paths(posts, "a.md", confident_only=True) == ["b.md"]


@pytest.mark.parametrize(
    "fields",
    [{"status": "draft"}, {"status": "hidden"}, {"lang": "ja"}, {"translation_id": "pot"}],
)
def test_find_related_excludes_ineligible_post(fields):
    query = make_post("a.md", "Pottery", translation_id="pot")
    posts = [*make_labeled_posts(), query, make_post("b.md", "Pottery", **fields)]
    paths = find_related_paths(posts, "a.md")
    assert len(paths) == 5
    assert "b.md" not in paths


def test_find_related_prefers_nearer_date():
    posts = [
        make_post(f"{day}.md", "Pottery", text="clay kiln glaze", title="Pots", date=day * DAY)
        for day in range(10)
    ]
    posts.append(make_post("draft.md", "Pottery", status="draft"))
    assert set(find_related_paths(posts, "5.md", count=2)) == {"4.md", "6.md"}
    assert find_related_paths(posts, "draft.md", count=2) == ["9.md", "8.md"]


@pytest.mark.parametrize("fields", [{"lang": "ja"}, {"text": "", "title": ""}])
def test_find_related_without_candidates(fields):
    posts = [*make_labeled_posts(), make_post("a.md", "Pottery", status="draft", **fields)]
    assert find_related(posts, "a.md") == []


@pytest.mark.parametrize("seed", range(5))
def test_find_related_is_independent_of_drafts_and_batch(seed):
    rng = random.Random(seed)
    published, drafts = (
        [
            make_post(
                f"{status}{n}.md",
                rng.choice(list(TOPICS)),
                status=status,
                date=rng.randrange(9) * DAY,
            )
            for n in range(40)
        ]
        for status in ("published", "draft")
    )
    expected = RelatedPostIndex(make_site(published)).find_related(range(40))
    index = RelatedPostIndex(make_site(published + drafts))
    assert [index.find_related([post_index])[0] for post_index in range(40)] == expected
    for post_index, related in enumerate(expected):
        scores = [match.score for match in related]
        assert len({post_index, *(match.post_index for match in related)}) == 6
        assert scores == sorted(scores, reverse=True)
        assert 0 < scores[-1] <= scores[0] <= 1
