import random

import pytest
from blog import generate_text
from in_memory import make_audit, make_auditor, make_labeled_posts, make_post

from pelican_nbcategory.content.taxonomy import Term

LABEL_SETS = {
    ("Baking",): 14,
    ("Python",): 14,
    ("Cycling",): 14,
    ("Baking", "Birds"): 12,
    ("Python", "Birds"): 12,
    ("Python", "Cycling"): 12,
}


def make_topic_post(path, topics, categories=None, **fields):
    text = " ".join(generate_text(topic, path) for topic in topics)
    return make_post(path, "", *(topics if categories is None else categories), text=text, **fields)


def make_multilabel_posts():
    return [
        make_topic_post(f"{'-'.join(topics)}{number}.md", topics)
        for topics, post_count in LABEL_SETS.items()
        for number in range(post_count)
    ]


def audit_new_post(topics, categories, *, allowed=None, **fields):
    posts = [*make_multilabel_posts(), make_topic_post("new.md", topics, categories, **fields)]
    return make_audit(posts, allowed=allowed).posts[-1]


@pytest.mark.parametrize("topics", LABEL_SETS)
def test_suggested_categories_are_the_topics_of_a_draft(topics):
    result = audit_new_post(topics, [], status="draft")
    assert set(result.suggested_categories) == set(result.confident_categories) == set(topics)
    assert result.suggested_categories[0] == result.suggestions[0].category
    probabilities = [suggestion.probability for suggestion in result.suggestions]
    assert probabilities == sorted(probabilities, reverse=True)
    assert len(probabilities) == 3
    assert all(topic in result.message for topic in topics)


def test_suggested_categories_has_one_name_on_a_single_category_site():
    exceptions = [make_topic_post(f"{n}.md", ["Baking", "Python"]) for n in range(2)]
    draft = make_topic_post("draft.md", ["Baking", "Python"], [], status="draft")
    audit = make_audit([*make_labeled_posts(), *exceptions, draft])
    assert not audit.is_multilabel
    assert len(audit.posts[-1].suggested_categories) == 1
    assert not any(result.missing_categories for result in audit.posts)


def test_suggested_categories_are_allowed():
    result = audit_new_post(["Baking", "Birds"], [], allowed=("Baking", "Python", "Cycling"))
    assert result.suggested_categories == ("Baking",)
    assert "Birds" not in dict(result.suggestions)


@pytest.mark.parametrize("fields", [{}, {"is_blank": True}])
def test_confident_categories_is_empty_for_a_new_topic_or_a_blank_post(fields):
    result = audit_new_post(["Baking" if fields else "Pottery"], [], status="draft", **fields)
    assert not result.confident and not result.confident_categories


def test_missing_categories_names_an_omitted_category_without_a_finding():
    result = audit_new_post(["Baking", "Birds"], ["Baking"])
    assert [name for name, _ in result.missing_categories] == ["Birds"]
    assert result.verdict == "ok"


@pytest.mark.parametrize(
    "options",
    [
        {"status": "draft"},
        {"confirmed_category": Term("Baking", "baking")},
        {"allowed": ("Baking", "Python", "Cycling")},
    ],
)
def test_missing_categories_is_empty_if_unpublished_confirmed_or_unlisted(options):
    assert audit_new_post(["Baking", "Birds"], ["Baking"], **options).missing_categories == ()


def test_missing_categories_omits_the_parent_of_a_stated_category():
    parent, child = Term("Food", "food"), Term("Food/Bread", "food/bread", is_nested=True)
    posts = make_multilabel_posts()
    for number in range(16):
        post, text = make_post(f"pot{number}.md", "Pottery", "Food")
        posts.append((post._replace(categories=(child, parent) if number else (child,)), text))
    result = make_audit(posts).posts[-16]
    assert result.categories == ("Food/Bread",)
    assert result.missing_categories == ()


def test_run_audit_correct_label_sets_give_no_findings():
    audit = make_audit(make_multilabel_posts())
    assert audit.is_multilabel
    assert {result.verdict for result in audit.posts} == {"ok"}
    assert not any(result.missing_categories for result in audit.posts)
    assert {c.name: (c.post_count, c.recall, c.precision) for c in audit.categories} == {
        "Python": (38, 1, 1),
        "Baking": (26, 1, 1),
        "Cycling": (26, 1, 1),
        "Birds": (24, 1, 1),
    }
    assert audit.metrics.majority_baseline == 38 / 78


def test_audit_posts_mismatch_names_every_stated_category():
    result = audit_new_post(["Cycling"], ["Baking", "Birds"])
    assert (result.verdict, result.best_category) == ("mismatch", "Cycling")
    assert result.message.startswith("filed under Baking and Birds, but")


def test_audit_posts_holds_out_the_labels_of_translations():
    def audit_original(translation_id):
        translations = [
            make_post(f"{n}.md", "Pottery", "Baking", "Pots", lang=n, translation_id=translation_id)
            for n in "abcdefgh"
        ]
        original = make_post("en.md", "Pottery", "Baking", translation_id="pots")
        return make_audit([*make_multilabel_posts(), *translations, original]).posts[-1]

    assert "Pots" in dict(audit_original("other").suggestions)
    assert "Pots" not in dict(audit_original("pots").suggestions)


def test_audit_posts_is_independent_of_drafts_and_of_the_other_posts_requested():
    posts = [*make_multilabel_posts(), make_topic_post("a.md", ["Baking", "Birds"], ["Baking"])]
    drafts = [make_post(f"{n}.md", "Birds", "Python", "Baking", status="draft") for n in range(9)]
    expected = list(make_audit(posts).posts)
    auditor = make_auditor([*posts, *drafts])
    assert auditor.audit_posts(range(len(posts) + len(drafts)))[: len(posts)] == expected
    assert auditor.audit_posts([len(posts) - 1]) == expected[-1:]


def test_rank_categories_gives_each_category_its_own_probability():
    posts = [*make_multilabel_posts(), make_topic_post("a.md", ["Baking", "Birds"], [])]
    ranked = make_auditor(posts).rank_categories(len(posts) - 1)
    assert {term.name for term in ranked if term.probability > 0.9} == {"Baking", "Birds"}
    assert sorted(term.post_count for term in ranked) == [24, 26, 26, 38]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(25))
def test_run_audit_invariants_on_random_multilabel_sites(seed):
    rng = random.Random(seed)
    names = ["Baking", "Python", "Birds", "Misc", "Pyhton", "Rare", "日本語"][: rng.randint(2, 7)]
    posts = [
        make_post(
            f"{number}.md",
            rng.choice(["Baking", "Python", "Birds"]),
            *rng.sample(names, rng.randint(0, min(len(names), 4))),
            status=rng.choice(["published"] * 5 + ["draft", "hidden"]),
            lang=rng.choice("aaab"),
            translation_id=rng.choice(["", "", "x", "y"]),
            is_blank=rng.random() < 0.05,
        )
        for number in range(rng.choice([12, 25, 60]))
    ]
    allowed = rng.choice([None, None, ("Baking",), ("Other",)])
    for result in make_audit(posts, allowed=allowed).posts:
        assert set(result.categories) == {term.name for term in result.post.categories}
        assert set(result.categories).isdisjoint(dict(result.missing_categories))
        assert all(0 <= probability <= 1 for _, probability in result.suggestions)
        assert result.needs_category or not result.suggested_categories
        assert set(result.suggested_categories) <= set(allowed or names) - {"Misc"}


def test_missing_categories_omits_the_correction_of_a_typo():
    result = audit_new_post(["Python", "Cycling"], ["Cycling", "Pyhton"])
    assert (result.verdict, result.missing_categories) == ("misspelt", ())
