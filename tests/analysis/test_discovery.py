import random

import pytest
from blog import CATEGORY_SIZES, FILLER_WORDS, TOPICS, generate_text
from in_memory import make_auditor, make_labeled_posts, make_post

from pelican_nbcategory.analysis import cluster_search
from pelican_nbcategory.analysis.discovery import (
    assign_proposals,
    discover_categories,
)
from pelican_nbcategory.analysis.results import CategoryProposal
from pelican_nbcategory.content.taxonomy import Term

LARGE_SIZES = {"Baking": 14, "Python": 12, "Cycling": 10}


def make_topic_posts(topic, count, *categories, tag=None, title="", **fields):
    """The paths start with `topic`. The titles have no words, unless `title` is given."""
    tags = (Term(tag, tag.lower()),) if tag else ()
    return [
        make_post(f"{topic}-{n}.md", topic, *categories, tags=tags, title=f"{title} {n}", **fields)
        for n in range(count)
    ]


def make_unrelated_posts(count, **fields):
    texts = (" ".join(f"thing{n}x{k} " * 3 for k in range(10)) for n in range(count))
    return [
        make_post(f"other-{n}.md", None, text=f"{FILLER_WORDS} {text}", title=str(n), **fields)
        for n, text in enumerate(texts)
    ]


def make_random_posts(count, *categories, seed):
    """Posts of many lengths, with words drawn from one Zipf distribution."""
    rng, words = random.Random(seed), [f"word{n}" for n in range(1500)]
    weights = [1 / (rank + 1) for rank in range(len(words))]
    texts = (rng.choices(words, weights, k=rng.randrange(20, 400)) for _ in range(count))
    return [
        make_post(f"other-{n}.md", None, *categories, text=" ".join(text), title=" ".join(text[:4]))
        for n, text in enumerate(texts)
    ]


def make_mixed_site():
    topic_posts = make_topic_posts("Pottery", 12) + make_topic_posts("Birds", 8, "Misc")
    return make_labeled_posts(LARGE_SIZES) + topic_posts + make_unrelated_posts(15)


def update_posts(posts, **fields):
    return [(post._replace(**fields), body) for post, body in posts]


def discover(posts, category=None):
    return discover_categories(make_auditor(posts), category and Term(category, category.lower()))


def get_paths(posts):
    return sorted(post.path for post, _ in posts)


def get_members(proposals):
    return sorted(sorted(post.path for post in proposal.posts) for proposal in proposals)


def test_discover_groups_uncategorized_topics_and_omits_unrelated_posts():
    proposals = discover(make_mixed_site())
    expected = [make_topic_posts("Birds", 8), make_topic_posts("Pottery", 12)]
    assert get_members(proposals) == list(map(get_paths, expected))
    assert [(p.source_category, p.recall) for p in proposals] == [(None, 1), (None, 1)]


def test_discover_describes_groups_with_their_own_words():
    proposals = {p.posts[0].path.partition("-")[0]: p for p in discover(make_mixed_site())}
    assert sorted(proposals) == ["Birds", "Pottery"]
    for topic, proposal in proposals.items():
        assert len(proposal.words) >= 5
        assert {proposal.name.lower(), *proposal.words} <= set(TOPICS[topic].split())


@pytest.mark.parametrize("seed", range(3))
def test_discover_ignores_file_order(seed, monkeypatch):
    monkeypatch.setattr(cluster_search, "_MAX_MEMBERS", 25)  # so that the sample could differ too
    posts = make_mixed_site()
    expected = discover(posts)
    random.Random(seed).shuffle(posts)
    assert discover(posts) == expected != ()


@pytest.mark.parametrize("seed", range(5))
def test_discover_returns_disjoint_groups_with_names_in_half_of_their_posts(seed):
    rng, posts = random.Random(seed), []
    for n in range(60):
        first, second = rng.sample(sorted(TOPICS), 2)
        text = f"{generate_text(first, n)} {generate_text(second, n, rng.randrange(60))}"
        tags = (Term(first, first),) if rng.random() < 0.4 else ()
        posts.append(make_post(f"{n}.md", None, text=text, tags=tags, title=str(n)))
    proposals = discover(posts)
    paths = [post.path for proposal in proposals for post in proposal.posts]
    assert len(paths) == len(set(paths))
    assert len(proposals) == len({proposal.name for proposal in proposals}) > 1
    texts = {post: f"{body} {post.tags}".lower() for post, body in posts}
    for proposal in proposals:
        mention_count = sum(proposal.name.lower() in texts[post] for post in proposal.posts)
        assert 2 * mention_count >= len(proposal.posts)


def test_discover_does_not_name_group_after_a_few_members():
    posts = make_topic_posts("Pottery", 14)
    posts[:5] = update_posts(posts[:5], tags=(Term("Raku", "raku"),))
    (proposal,) = discover(make_labeled_posts(LARGE_SIZES) + posts)
    assert len(proposal.posts) == 14
    assert proposal.name.lower() in TOPICS["Pottery"].split()


@pytest.mark.parametrize("count", [12, 40, pytest.param(200, marks=pytest.mark.slow)])
@pytest.mark.parametrize("seed", range(3))
def test_discover_random_words_form_no_group(count, seed):
    assert discover(make_random_posts(count, seed=seed)) == ()
    notes = make_random_posts(count, "Notes", seed=seed)
    assert discover(make_labeled_posts() + notes, "Notes") == ()


def test_discover_shuffled_site_words_form_no_group():
    labeled_posts = make_labeled_posts(LARGE_SIZES)
    words = " ".join(body for _, body in labeled_posts).split()
    random.Random(0).shuffle(words)
    shuffled = [make_post(f"{n}.md", None, text=" ".join(words[n::20])) for n in range(20)]
    assert discover(labeled_posts + shuffled) == ()


@pytest.mark.parametrize("count", [8, 40])
def test_discover_omits_uncategorized_part_of_existing_category(count):
    posts = make_topic_posts("Baking", count, tag="bread")
    assert discover(make_labeled_posts(LARGE_SIZES) + posts) == ()


def test_discover_omits_drafts_and_confirmed_posts():
    posts = make_topic_posts("Pottery", 8, "Misc")
    draft = make_post("draft.md", "Pottery", status="draft")
    confirmed = make_post("kept.md", "Pottery", "Misc", confirmed_category=Term("Misc", "misc"))
    proposals = discover([*make_labeled_posts(), *posts, draft, confirmed])
    assert get_members(proposals) == [get_paths(posts)]


@pytest.mark.parametrize(("locked_count", "expected_count"), [(2, 8), (9, 10)])
def test_discover_omits_uneditable_posts_if_enough_remain(locked_count, expected_count):
    posts = make_topic_posts("Pottery", 10)
    posts[:locked_count] = update_posts(posts[:locked_count], category_lock_reason="locked")
    (proposal,) = discover(make_labeled_posts() + posts)
    assert get_members([proposal]) == [get_paths(posts[-expected_count:])]


def test_discover_lists_most_typical_post_first():
    typical = make_post("Z.md", None, text=f"{TOPICS['Pottery']} {FILLER_WORDS} " * 2, title="9")
    (proposal,) = discover([*make_labeled_posts(), *make_topic_posts("Pottery", 8), typical])
    assert proposal.posts[0].path == "Z.md"


def test_discover_site_without_categories():
    topics = [make_topic_posts(topic, size) for topic, size in sorted(LARGE_SIZES.items())]
    proposals = discover([post for posts in topics for post in posts])
    assert get_members(proposals) == list(map(get_paths, topics))


@pytest.mark.parametrize("categories", [("Hobbies",), ("Python", "Hobbies")])
def test_discover_splits_category(categories):
    birds = make_topic_posts("Birds", 9, *categories)
    pots = make_topic_posts("Pottery", 12, *categories)
    proposals = discover(make_labeled_posts(LARGE_SIZES) + birds + pots, "Hobbies")
    assert get_members(proposals) == [get_paths(birds), get_paths(pots)]
    assert {proposal.source_category for proposal in proposals} == {"Hobbies"}


def test_discover_nested_category_proposes_new_children_only():
    def nest(posts, name):
        return update_posts(posts, categories=(Term(name, name.lower(), is_nested=True),))

    birds = nest(make_topic_posts("Birds", 9, "Hobbies"), "Hobbies/Birds")
    pots = nest(make_topic_posts("Pottery", 8, "Hobbies", tag="clay"), "Hobbies/Outdoors")
    rides = nest(make_topic_posts("Cycling", 8, "Hobbies", tag="rides"), "Hobbies/Outdoors")
    posts = make_labeled_posts({"Baking": 12, "Python": 9}) + birds + pots + rides
    assert {p.name for p in discover(posts, "Hobbies")} == {"Hobbies/Clay", "Hobbies/Rides"}


def test_discover_does_not_split_single_topic():
    assert discover(make_labeled_posts(CATEGORY_SIZES | {"Baking": 40}), "Baking") == ()


@pytest.mark.parametrize(("tag", "expected"), [("Birds", [("Birds", "Baking")]), (None, [])])
def test_discover_offers_clearly_named_group_in_broad_category(tag, expected):
    posts = make_labeled_posts(LARGE_SIZES | {"Baking": 30})
    proposals = discover(posts + make_topic_posts("Birds", 8, "Baking", tag=tag))
    assert [(proposal.name, proposal.source_category) for proposal in proposals] == expected


def test_discover_proposes_post_of_two_broad_categories_once():
    birds = make_topic_posts("Birds", 8, "Baking", "Python", tag="Birds", title="Garden birdsong")
    proposals = discover(make_labeled_posts({"Baking": 30, "Python": 30}) + birds)
    assert get_members(proposals) == [get_paths(birds)]


def test_discover_assigns_posts_outside_sample(monkeypatch):
    monkeypatch.setattr(cluster_search, "_MAX_MEMBERS", 20)
    birds, pots = make_topic_posts("Birds", 30), make_topic_posts("Pottery", 30)
    proposals = discover(make_labeled_posts(LARGE_SIZES) + birds + pots)
    assert get_members(proposals) == [get_paths(birds), get_paths(pots)]


def test_discover_translation_follows_original():
    originals = [
        (post._replace(translation_id=post.path), body)
        for post, body in make_topic_posts("Pottery", 8)
    ]
    german = make_post(
        "ton.md", None, text="Ton und Glasur", lang="de", translation_id="Pottery-0.md"
    )
    proposals = discover([*make_labeled_posts(), *originals, german])
    assert get_members(proposals) == [get_paths([*originals, german])]


@pytest.mark.parametrize(
    ("categories", "fields", "expected"),
    [
        (["Baking", "Python"], {"tag": "studio pottery"}, "Studio pottery"),
        (["baking", "python"], {"tag": "Studio Pottery"}, "studio pottery"),
        (["Home Baking", "Python"], {"tag": "art of pottery"}, "Art of Pottery"),
        (["Baking", "Python"], {"tag": "iPots"}, "iPots"),
        (["Baking", "Python"], {"title": "Links for"}, "Links"),
        (["Baking", "Python"], {"tag": "pot-of-note", "title": "Pot of note"}, "Pot of note"),
        (["Baking", "Python"], {"tag": "untagged", "title": "Pots"}, "Pots"),
        (["Baking", "Python"], {"tag": "Test", "title": "Pots"}, "Pots"),  # the site's own name
        (["Baking", "Python"], {"tag": "Ann", "title": "Pots", "authors": ("Ann",)}, "Pots"),
        (["Backen", "Python"], {"title": "Über das Töpfern"}, "Töpfern"),
        (["Выпечка", "Python"], {"tag": "керамика"}, "Керамика"),
        (["烘焙", "程式"], {"title": "我的陶藝筆記"}, "陶藝筆記"),
    ],
)
def test_discover_names_group_in_site_style(categories, fields, expected):
    posts = make_topic_posts("Baking", 10, categories[0])
    posts += make_topic_posts("Python", 10, categories[1]) + make_topic_posts(
        "Pottery", 8, **fields
    )
    assert [proposal.name for proposal in discover(posts)] == [expected]


def test_assign_proposals_withdraws_confident_suggestion():
    auditor = make_auditor(make_topic_posts("Baking", 2) + make_labeled_posts())
    results = auditor.audit_posts([0, 1])
    assert [result.is_safe_to_apply for result in results] == [True, True]
    proposal = CategoryProposal("Bread", None, (), (results[0].post,), None)
    grouped, other = assign_proposals(results, [proposal])
    assert (grouped.is_safe_to_apply, grouped.proposed_category) == (False, "Bread")
    assert "Bread" in grouped.message
    assert other == results[1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_discover_accepts_degenerate_posts(seed):
    rng, posts = random.Random(seed), []
    texts = ["", "same words again", "🙂", generate_text("Pottery"), generate_text("Birds")]
    for n in range(rng.choice([5, 6, 9, 30])):
        fields = {
            "text": rng.choice(texts[: 1 + seed % 5]),
            "title": rng.choice(["", "One title"]),
            "date": rng.choice([None, 0.0, 1e9]),
            "tags": rng.choice([(), (Term("-", ""),), (Term("a", "a"), Term("A", "a"))]),
        }
        posts.append(make_post(f"{n}.md", None, *rng.choice([(), (), ("Notes",)]), **fields))
    posts += make_labeled_posts() if seed % 2 else []
    for category in (None, "Notes"):
        paths = [post.path for proposal in discover(posts, category) for post in proposal.posts]
        assert len(paths) == len(set(paths))
