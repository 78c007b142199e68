import io
import json
import random
import tracemalloc
from pathlib import Path

import pytest
from blog import generate_text

from pelican_nbcategory.analysis.tag_suggestions import TagSuggester
from pelican_nbcategory.cli.suggest import print_tag_suggestions
from pelican_nbcategory.content.posts import Post, Site
from pelican_nbcategory.content.taxonomy import Term
from pelican_nbcategory.model.sparse import Corpus
from pelican_nbcategory.reporting.json_output import serialize_tag_suggestions
from pelican_nbcategory.reporting.terminal import Terminal
from pelican_nbcategory.text.fields import FIELD_NAMES, Document, count_fields

TAGS = {"Baking": ("bread", "kitchen"), "Python": ("code",), "Cycling": ("bikes", "outdoors")}


def make_post(path, text, *tags, **fields):
    named = tuple(Term(name, name.lower().strip("+#")) for name in tags)
    return Post(path, tags=named, **{"status": "published", "is_blank": False} | fields), text


def make_draft(topic, *tags, **fields):
    return make_post(
        "draft.md", generate_text(topic, "draft"), *tags, **{"status": "draft"} | fields
    )


def make_posts(tags=TAGS, posts_per_topic=12):
    return [
        make_post(f"{n}{t}.md", generate_text(t, n), *tags[t])
        for n in range(posts_per_topic)
        for t in tags
    ]


def make_site(posts):
    documents = (
        Document(text, post.title, [tag.name for tag in post.tags]) for post, text in posts
    )
    corpus = Corpus.from_counts(FIELD_NAMES, map(count_fields, documents))
    return Site("Test", Path("nowhere"), [post for post, _ in posts], corpus, [""] * len(posts))


def suggest_for_last_post(*posts):
    return TagSuggester(make_site(posts)).suggest_tags([len(posts) - 1])[0]


def get_names(suggestions):
    return [suggestion.tag for suggestion in suggestions]


def get_confident_names(suggestions):
    return {suggestion.tag for suggestion in suggestions if suggestion.confident}


@pytest.mark.parametrize("topic", TAGS)
def test_suggest_tags_follows_similar_posts(topic):
    suggestions = suggest_for_last_post(*make_posts(), make_draft(topic))
    assert get_confident_names(suggestions) == set(TAGS[topic])
    probabilities = [suggestion.probability for suggestion in suggestions]
    assert len(suggestions) == 5
    assert probabilities == sorted(probabilities, reverse=True)
    assert "on 10 of the 10 most similar posts" in suggestions[0].reason


@pytest.mark.parametrize("name", ["sourdough", "wild yeast", "天然酵母", "хлеб"])
def test_suggest_tags_prefers_tag_named_in_title(name):
    def make_titled_post(tag, n):
        return make_post(
            f"{tag}{n}.md", generate_text("Baking", f"{tag}{n}"), tag, title=f"On {tag}"
        )

    rare = [make_titled_post(tag, n) for tag in (name, "bagels", "scones") for n in range(2)]
    suggestions = suggest_for_last_post(
        *make_posts(), *rare, make_draft("Baking", "bread", "kitchen", title=f"More {name}")
    )
    assert suggestions[0].tag == name
    assert suggestions[0].reason.startswith("named in the title")


def test_suggest_tags_follows_date_neighbors():
    years = {1: "spring", 2: "summer", 3: "autumn"}
    posts = [
        make_post(f"{n}{tag}.md", generate_text("Birds", f"{tag}{n}"), tag, date=100 * year + n)
        for n in range(12)
        for year, tag in years.items()
    ]
    for year, tag in years.items():
        assert (
            suggest_for_last_post(*posts, make_draft("Birds", date=100 * year + 5.5))[0].tag == tag
        )


@pytest.mark.parametrize("stated", ["bikes", "Bikes", "bike", "bi-kes"])
def test_suggest_tags_excludes_stated_tag_and_duplicates(stated):
    suggestions = suggest_for_last_post(*make_posts(), make_draft("Cycling", stated))
    assert "bikes" not in get_names(suggestions)
    assert get_confident_names(suggestions) == {"outdoors"}


def test_suggest_tags_discounts_tagged_post():
    untagged, tagged = (
        suggest_for_last_post(*make_posts(), make_draft("Python", *tags))[0]
        for tags in ([], ["kitchen"])
    )
    assert untagged.tag == tagged.tag == "code"
    assert tagged.probability < untagged.probability


def test_suggest_tags_avoids_slug_collision():
    posts = make_posts({"Baking": ["c"], "Python": ["c++"], "Cycling": ["bikes"]})
    assert get_names(suggest_for_last_post(*posts, make_draft("Baking"))) == ["c", "bikes"]
    assert get_names(suggest_for_last_post(*posts, make_draft("Python"))) == ["c++", "bikes"]
    assert get_names(suggest_for_last_post(*posts, make_draft("Python", "c"))) == ["bikes"]


def test_suggest_tags_uses_canonical_spelling():
    variants = [
        make_post(f"{tag}.md", generate_text("Cycling", tag), tag) for tag in ("Bikes", "bike")
    ]
    suggestions = get_names(suggest_for_last_post(*make_posts(), *variants, make_draft("Cycling")))
    assert [name for name in suggestions if "ike" in name] == ["bikes"]


@pytest.mark.parametrize("status", ["draft", "hidden"])
def test_suggest_tags_ignores_unpublished_posts(status):
    posts = [*make_posts(), make_draft("Baking")]
    unpublished = [
        make_post(
            f"unpublished{n}.md",
            generate_text("Baking", n) + " breads",
            "secret",
            "Bread",
            status=status,
        )
        for n in range(30)
    ]
    before = TagSuggester(make_site(posts)).suggest_tags(range(len(posts)))
    after = TagSuggester(make_site(unpublished + posts)).suggest_tags(range(30 + len(posts)))
    assert after[30:] == before
    assert not any({"secret", "Bread"} & set(get_names(suggestions)) for suggestions in after)


def test_suggest_tags_holds_out_translations():
    text = generate_text("Pottery")
    french = make_post("fr.md", text, "poterie", lang="fr", translation_id="pots")
    english = make_post("en.md", text, "pots", lang="en", translation_id="pots")
    unrelated = make_post("en.md", text, "pots", lang="en", translation_id="other")
    assert "poterie" not in get_names(suggest_for_last_post(*make_posts(), french, english))
    assert get_names(suggest_for_last_post(*make_posts(), french, unrelated))[0] == "poterie"


def test_suggest_tags_excludes_translation_from_date_vote():
    fields = {"translation_id": "pots", "date": 1}
    french = make_post("fr.md", generate_text("Python"), "bread", lang="fr", **fields)
    english = make_post("en.md", generate_text("Python"), lang="en", **fields)
    older = [make_post(f"old{n}.md", generate_text("Python", n), "code", date=0) for n in range(5)]
    oldest = make_post("oldest.md", "zzz", "bread", date=-1)
    suggestions = suggest_for_last_post(oldest, *older, french, english)
    assert {item.tag: item.reason for item in suggestions}["bread"] == "only faint signs"


def test_suggest_tags_is_calibrated_on_random_tags():
    rng = random.Random(0)
    tags = ["red", "green", "blue", "white"]
    posts = [
        make_post(f"{n}.md", generate_text("Birds", n), rng.choice(tags), title=rng.choice(tags))
        for n in range(200)
    ]
    suggestions = suggest_for_last_post(*posts, make_draft("Birds", title="red"))
    assert [item.probability for item in suggestions] == pytest.approx([0.25] * 4, abs=0.12)


def test_suggest_tags_excludes_post_from_own_neighbors():
    suggestions = suggest_for_last_post(
        *make_posts(posts_per_topic=1), make_post("own.md", generate_text("Birds"), "birds")
    )
    assert "of the 3 most similar" in suggestions[0].reason


def test_suggest_tags_is_independent_of_batch():
    suggester = TagSuggester(make_site(make_posts(posts_per_topic=100)))
    together = suggester.suggest_tags(range(300))
    assert [suggester.suggest_tags([index])[0] for index in (0, 255, 299)] == [
        together[index] for index in (0, 255, 299)
    ]


def test_suggest_tags_new_topic_is_not_confident():
    posts = make_posts({topic: ("diary", *tags) for topic, tags in TAGS.items()})
    assert "diary" in get_confident_names(suggest_for_last_post(*posts, make_draft("Baking")))
    assert not get_confident_names(suggest_for_last_post(*posts, make_draft("Pottery")))


def test_suggest_tags_mostly_untagged_site_requires_mention():
    posts = make_posts({"Baking": ["challenge"], "Python": [], "Cycling": []})
    posts.append(make_post("more.md", generate_text("Baking", "more")))
    assert not any(
        map(get_confident_names, TagSuggester(make_site(posts)).suggest_tags(range(len(posts))))
    )
    named = make_draft("Baking", title="The challenge goes on")
    assert get_confident_names(suggest_for_last_post(*posts, named)) == {"challenge"}


def test_suggest_tags_tiny_site_or_blank_post_is_not_confident():
    assert not get_confident_names(
        suggest_for_last_post(*make_posts(posts_per_topic=3), make_draft("Baking", title="bread"))
    )
    assert not get_confident_names(
        suggest_for_last_post(*make_posts(), make_draft("Baking", title="bread", is_blank=True))
    )


def test_suggest_tags_untagged_site_or_unreadable_post_is_empty():
    assert (
        suggest_for_last_post(*make_posts(dict.fromkeys(TAGS, ())), make_draft("Baking", "bread"))
        == ()
    )
    assert suggest_for_last_post(*make_posts(), make_draft("Baking", read_error="no title")) == ()
    assert TagSuggester(make_site(make_posts())).suggest_tags([]) == []


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(60))
def test_suggest_tags_invariants_on_random_sites(seed):
    rng = random.Random(seed)
    unusual_tags = [
        "2024",
        "???",
        "🙂",
        "c",
        "c++",
        "a b",
        "-",
        "dough",
        "Dough",
        "日本語",
        "x" * 60,
    ]
    posts = [
        make_post(
            f"{n}.md",
            rng.choice(["", "dough", "日本語", generate_text("Baking", n)]),
            *rng.sample(unusual_tags, rng.randrange(4)),
            status=rng.choice(["published", "published", "draft"]),
            date=rng.choice([None, 0, n]),
            lang=rng.choice("ab"),
            translation_id=rng.choice(["", "x", "y"]),
        )
        for n in range(rng.choice([1, 2, 3, 20]))
    ]
    published = {tag.name for post, _ in posts if post.status == "published" for tag in post.tags}
    results = TagSuggester(make_site(posts)).suggest_tags(range(len(posts)))
    for (post, _), suggestions in zip(posts, results, strict=True):
        assert set(get_names(suggestions)) <= published - {tag.name for tag in post.tags}
        assert len(set(get_names(suggestions))) == len(suggestions) <= 5
        assert all(
            0 <= suggestion.probability <= 1 and suggestion.reason for suggestion in suggestions
        )


def test_suggest_tags_memory_is_sparse():
    count = 4000
    site = make_site(
        [make_post(f"{n}.md", f"w{n} w{n + 1}", f"w{n}", f"w{n + 1}") for n in range(count)]
    )
    tracemalloc.start()
    suggestions = TagSuggester(site).suggest_tags(range(count))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert all(suggestions)
    assert peak < count * count


def test_print_tag_suggestions_escapes_control_characters():
    suggestions = suggest_for_last_post(
        *make_posts({**TAGS, "Python": ["[red]\x1b"]}), make_draft("Python")
    )
    first = json.loads(json.dumps(serialize_tag_suggestions(suggestions)))[0]
    assert list(first) == ["tag", "probability", "confident", "why"]
    assert first["confident"] is True
    print_tag_suggestions(Terminal(stream := io.TextIOWrapper(io.BytesIO())), "a.md", suggestions)
    stream.seek(0)
    _, *lines = stream.readlines()
    assert "[red]\\x1b (confident): on 10 of" in lines[0]
    assert (len(lines), len(suggestions)) == (1, 5)


def test_rank_tags_lists_every_tag_with_its_published_post_count():
    posts = [*make_posts(), make_draft("Cycling", "outdoors")]
    ranked = TagSuggester(make_site(posts)).rank_tags(len(posts) - 1)
    assert {term.name for term in ranked[:2]} == {"bikes", "outdoors"}
    assert [term.post_count for term in ranked] == [12] * 5


def test_rank_tags_query_replaces_the_text_of_the_post():
    site = make_site([*make_posts(), make_draft("Python"), make_draft("Baking")])
    suggester = TagSuggester(site)
    assert suggester.rank_tags(37)[0].name != "code"
    ranked = suggester.rank_tags(37, site.corpus.take_rows([36]))
    assert ranked[0].name == "code"
    assert ranked == suggester.rank_tags(36)
