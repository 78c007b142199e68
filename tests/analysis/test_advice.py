from collections import Counter
from dataclasses import replace

import pytest
from blog import generate_text
from in_memory import make_audit, make_auditor, make_labeled_posts, make_post, make_site

from pelican_nbcategory.analysis.advice import collect_advice
from pelican_nbcategory.analysis.audit import run_audit
from pelican_nbcategory.analysis.verdicts import PostAuditor
from pelican_nbcategory.content.taxonomy import Term
from pelican_nbcategory.model.metrics import ConfusionMatrix
from pelican_nbcategory.settings import Settings


def make_posts(count, topic, *categories, words="", **fields):
    paths = (f"{'-'.join(categories)}{topic}{number}.md" for number in range(count))
    return [
        make_post(path, topic, *categories, text=f"{generate_text(topic, path)} {words}", **fields)
        for path in paths
    ]


def with_terms(posts, *terms, field="categories"):
    return [(post._replace(**{field: terms}), body) for post, body in posts]


def get_advice(kind, extra_posts, distinct=(), **site_fields):
    site = replace(make_site(make_labeled_posts() + extra_posts), **site_fields)
    warnings = run_audit(PostAuditor(site, Settings(distinct=distinct))).warnings
    return [warning for warning in warnings if warning.kind == kind]


def test_collect_advice_healthy_site_has_only_small_class_warning():
    (warning,) = make_audit(make_labeled_posts()).warnings
    assert (warning.kind, warning.categories) == ("small-class", ("Birds",))
    assert not make_audit(make_labeled_posts(), small_class=3).warnings


def test_collect_advice_single_post_category():
    audit = make_audit(make_labeled_posts() + make_posts(1, "Pottery", "Pottery"))
    assert (audit.categories[-1].name, audit.categories[-1].recall) == ("Pottery", None)
    assert "cannot be judged" in audit.warnings[-1].message


def test_confusion_advice_merges_categories_with_the_same_text():
    posts = make_posts(12, "Pottery", "Crafts") + make_posts(11, "Pottery", "Handwork")
    (warning,) = get_advice("confused", posts)
    assert (warning.categories, warning.merge) == (("Crafts", "Handwork"), ("Handwork", "Crafts"))
    assert (warning.is_guess, len(warning.posts)) == (True, 11)
    assert not get_advice("confused", posts, distinct=[["crafts", "handwork"]])


def test_confusion_advice_ignores_a_few_errors():
    posts = make_posts(1, "Baking", "Python") + make_posts(1, "Python", "Baking")
    assert not get_advice("confused", posts)


@pytest.mark.parametrize(
    ("general_outcomes", "words", "is_merged"),
    [
        ({"General": 8, "php": 6}, "", True),
        ({"General": 8, "php": 6}, "php", False),  # php is the name of its posts' subject
        ({"General": 28, "php": 12}, "", False),  # General is far larger
        ({"General": 4, "php": 6, "Baking": 3, "Python": 3}, "", False),  # and has many subjects
    ],
)
def test_confusion_advice_does_not_merge_topic_into_broad_category(
    general_outcomes, words, is_merged
):
    posts = make_posts(12, "Pottery", "php", words=words) + make_posts(14, "Pottery", "General")
    auditor = make_auditor(make_labeled_posts() + posts)
    outcomes = [("php", "php"), ("php", "General")] * 6
    outcomes += [("General", predicted) for predicted in Counter(general_outcomes).elements()]
    warnings = collect_advice(auditor, [], [], ConfusionMatrix(outcomes), [])
    (warning,) = (warning for warning in warnings if warning.kind == "confused")
    assert warning.merge == (("php", "General") if is_merged else ())


def test_duplicate_advice_plural_is_certain():
    posts = make_posts(4, "Pottery", "Challenges") + make_posts(2, "Cycling", "Challenge")
    (warning,) = get_advice("similar-names", posts)
    assert (warning.merge, warning.is_guess) == (("Challenge", "Challenges"), False)
    assert not get_advice("similar-names", posts, distinct=[["Challenge", "Challenges"]])
    assert not get_advice("similar-names", make_posts(5, "Pottery", "Biking"))


def test_duplicate_advice_sees_secondary_categories():
    posts = make_posts(4, "Baking", "Baking", "Recipes") + make_posts(
        3, "Baking", "Baking", "Recipe"
    )
    assert [w.merge for w in get_advice("similar-names", posts)] == [("Recipe", "Recipes")]


@pytest.mark.parametrize(
    ("larger", "smaller"),
    [
        ("Google Summer of Code", "GSoC"),
        ("javascript", "js"),
        ("k8s", "Kubernetes"),
        ("Linux", "GNU/LINUX"),
        ("数据库", "数据库技术"),
    ],
)
@pytest.mark.parametrize("size", [1, 7])
def test_duplicate_advice_related_names_require_similar_posts(larger, smaller, size):
    established = make_posts(8, "Pottery", larger)
    (warning,) = get_advice("similar-names", established + make_posts(size, "Pottery", smaller))
    assert (warning.merge, warning.is_guess, len(warning.posts)) == ((smaller, larger), True, size)
    assert "NBCATEGORY_DISTINCT" in warning.message
    assert not get_advice("similar-names", established + make_posts(size, "Cycling", smaller))


@pytest.mark.parametrize(
    ("larger", "smaller"),
    [
        ("java", "javascript"),
        ("photography", "php"),
        ("Linux", "Arch Linux"),
        ("lighting", "lightning"),
    ],
)
def test_duplicate_advice_keeps_topics_that_their_posts_name(larger, smaller):
    posts = make_posts(8, "Pottery", larger, words=larger)
    assert not get_advice("similar-names", posts + make_posts(3, "Pottery", smaller, words=smaller))


@pytest.mark.parametrize(("words", "is_merged"), [("", False), ("photography", True)])
def test_duplicate_advice_prefix_requires_mention_of_full_name(words, is_merged):
    posts = make_posts(8, "Pottery", "Photography") + make_posts(3, "Pottery", "Photo", words=words)
    assert bool(get_advice("similar-names", posts)) is is_merged


def test_duplicate_advice_does_not_merge_child_into_parent():
    child = with_terms(make_posts(4, "Baking", "Rye"), Term("Baking/Rye", "baking/rye", True))
    assert not get_advice("similar-names", child) + get_advice("confused", child)


def test_duplicate_advice_case_variants_only_where_generator_splits_them():
    posts = make_posts(2, "Baking", "baking")
    assert not get_advice("similar-names", posts) + get_advice("joined-names", posts)
    (warning,) = get_advice(
        "similar-names", posts, generator_name="Jekyll", splits_letter_case=True
    )
    assert (warning.merge, warning.is_guess) == (("baking", "Baking"), False)


def test_collision_advice_categories():
    posts = [post for name in ("C", "C#", "C++", "c") for post in make_posts(2, "Pottery", name)]
    (warning,) = get_advice("joined-names", posts)
    assert warning.categories == ("C", "C#", "C++")
    assert "CATEGORY_REGEX_SUBSTITUTIONS" in warning.message


@pytest.mark.parametrize(
    ("names", "generator_name", "setting"),
    [
        (("C#", "C++"), "Pelican", "TAG_REGEX_SUBSTITUTIONS"),
        (("bàn", "bán"), "Pelican", "SLUGIFY_USE_UNICODE"),
        (("bàn", "bán"), "Hugo", "removePathAccents"),
        (("why", "why?"), "Hugo", "_index.md"),
        (("C#", "C++"), "Jekyll", "slug_mode"),
    ],
)
def test_collision_advice_tags_name_the_setting(names, generator_name, setting):
    posts = with_terms(make_posts(2, "Pottery"), *(Term(name, "x") for name in names), field="tags")
    (warning,) = get_advice("joined-tags", posts, generator_name=generator_name)
    assert all(text in warning.message for text in (*names, setting))


def test_collision_advice_leaves_spacing_variants_to_merge():
    posts = with_terms(make_posts(3, "Pottery", "a"), Term("clean code", "clean-code"))
    posts += with_terms(make_posts(2, "Pottery", "b"), Term("clean-code", "clean-code"))
    assert not get_advice("joined-names", posts)
    assert [w.merge for w in get_advice("similar-names", posts)] == [("clean-code", "clean code")]


@pytest.mark.parametrize("generator_name", ["Hugo", "Jekyll", ""])
@pytest.mark.parametrize("kind", ["joined-names", "list-as-name"])
def test_name_advice_omits_pelican_settings_elsewhere(generator_name, kind):
    posts = [p for name in ("C", "C#", "Python, Django") for p in make_posts(2, "Pottery", name)]
    (warning,) = get_advice(kind, posts, generator_name=generator_name)
    assert "pelican" not in warning.message.lower()
    assert "SUBSTITUTIONS" not in warning.message


def test_list_advice_requires_parts_in_use():
    for size in (1, 20):
        (warning,) = get_advice("list-as-name", make_posts(size, "Python", "Django, Python"))
        assert warning.merge == ("Django, Python", "Python")
    imported = make_posts(5, "Pottery", "Clay, Kilns") + make_posts(5, "Pottery", "Clay, Glazes")
    assert len(get_advice("list-as-name", imported)) == 2
    assert not get_advice("list-as-name", make_posts(2, "Pottery", "Policy, Law & Politics"))


def test_collect_advice_unpredictable_category():
    sizes = {"Baking": 40, "Python": 40, "Cycling": 40}
    notes = [post for topic in sizes for post in make_posts(4, topic, "Notes")]
    warnings = make_audit(make_labeled_posts(sizes) + notes).warnings
    assert [(w.kind, w.categories) for w in warnings] == [("unpredictable", ("Notes",))]


def test_catch_all_advice_requires_large_share():
    (warning,) = get_advice("large-catch-all", make_posts(20, "Baking", "misc"))
    assert "40%" in warning.message
    assert not get_advice("large-catch-all", make_posts(3, "Baking", "misc"))


def test_catch_all_advice_names_proposals():
    posts = make_posts(20, "Pottery", "misc", tags=(Term("clay", "clay"),))
    (warning,) = get_advice("large-catch-all", posts)
    assert "could form: Clay (20)." in warning.message
