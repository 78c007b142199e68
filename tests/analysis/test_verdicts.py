import random

import pytest
from blog import generate_text
from in_memory import audit_last_post, make_audit, make_auditor, make_labeled_posts, make_post
from nested_posts import make_nested_posts

from pelican_nbcategory.content.names import is_typo
from pelican_nbcategory.content.taxonomy import Term
from pelican_nbcategory.errors import UserError

JAPANESE = "今日はとても良い天気でしたので公園まで散歩に行きました"


@pytest.mark.parametrize(
    ("topic", "categories", "fields", "verdict"),
    [
        ("Baking", ["Baking"], {}, "ok"),
        ("Baking", ["baking"], {}, "ok"),
        ("Baking", ["Python"], {}, "mismatch"),
        ("Baking", ["Python"], {"status": "hidden"}, "mismatch"),
        ("Baking", ["Python", "Baking"], {}, "ok"),
        ("Python", ["Pyhton"], {}, "misspelt"),
        ("Baking", ["Pyhton"], {}, "misspelt"),
        ("Pottery", ["Pythn"], {"is_blank": True}, "misspelt"),
        ("Baking", ["Python }"], {"status": "draft"}, "misspelt"),
        ("Baking", ["Pyhton"], {"confirmed_category": Term("Pyhton", "pyhton")}, "confirmed"),
        ("Cycling", ["Biking"], {}, "unjudged"),
        ("Baking", ["Biking"], {}, "misspelt"),
        ("Baking", [], {}, "missing"),
        ("Baking", ["Misc"], {}, "doubt"),
        ("Pottery", ["Misc"], {}, "unjudged"),
        ("Pottery", ["Pottery"], {}, "unjudged"),
        ("Baking", ["Python"], {"is_blank": True}, "unjudged"),
        ("Baking", ["Python"], {"confirmed_category": Term("Python", "python")}, "confirmed"),
        ("Baking", ["Python"], {"confirmed_category": Term("Birds", "birds")}, "mismatch"),
        ("Baking", [], {"confirmed_category": Term("None", "none")}, "confirmed"),
        ("Baking", [], {"confirmed_category": Term("Baking", "baking")}, "missing"),
    ],
)
def test_audit_posts_verdict(topic, categories, fields, verdict):
    assert audit_last_post(make_post("new.md", topic, *categories, **fields)).verdict == verdict


def test_run_audit_correct_labels_give_no_findings():
    audit = make_audit(make_labeled_posts())
    assert {result.verdict for result in audit.posts} == {"ok"}
    assert audit.metrics.balanced_accuracy == 1


@pytest.mark.parametrize(("threshold", "verdict"), [(0.55, "mismatch"), (1, "doubt")])
def test_audit_posts_caps_probability_at_suspicion(threshold, verdict):
    result = audit_last_post(make_post("new.md", "Baking", "Python"), threshold=threshold)
    assert (result.verdict, result.best_category) == (verdict, "Baking")
    assert result.suggestions[0].probability <= result.suspicion


def test_audit_posts_threshold_downgrades_mismatch():
    assert audit_last_post(make_post("new.md", "Baking", "Python"), threshold=1).verdict == "doubt"


@pytest.mark.parametrize("size", [1, 2, 3])
def test_run_audit_new_category_is_no_finding(size):
    new = [make_post(f"new{n}.md", "Baking", "Sourdough") for n in range(size)]
    assert not make_audit([*make_labeled_posts(), *new]).findings


@pytest.mark.parametrize(
    ("name", "reference", "expected"),
    [
        ("Pyhton", "Python", True),
        ("Pythn", "Python", True),
        ("Pythonn", "Python", True),
        ("ython", "Python", True),
        ("Рецепти", "Рецепты", True),
        ("OSBN }", "OSBN", True),
        ("Go,", "go", True),
        ("C++", "C", False),
        (".NET", "Net", False),
        ("Preact", "React", False),
        ("Hiking", "Biking", False),
        ("Vue3", "Vue2", False),
        ("Git", "Gut", False),
        ("英語學習", "泰語學習", False),
        ("泰文學習", "泰語學習", False),
    ],
)
def test_is_typo(name, reference, expected):
    assert is_typo(name, reference) is expected


def test_audit_posts_name_in_own_text_is_no_typo():
    text = generate_text("Baking") + " biking"
    assert audit_last_post(make_post("new.md", "Baking", "Biking", text=text)).verdict == "unjudged"


def test_audit_posts_word_used_by_site_is_no_typo():
    mentioning_posts = [
        make_post(f"{n}.md", "", "Birds", text=generate_text("Birds", n) + " barking")
        for n in range(2)
    ]
    new = make_post("new.md", "Pottery", "Barking")
    assert audit_last_post(new).verdict == "misspelt"
    assert audit_last_post(*mentioning_posts, new).verdict == "unjudged"


@pytest.mark.parametrize("topic", ["Baking", "Cycling", "Pottery"])
@pytest.mark.parametrize("copies", [1, 4])
def test_run_audit_repeated_typo_suggests_correction(topic, copies):
    typos = [make_post(f"typo{n}.md", topic, "Bakng") for n in range(copies)]
    findings = make_audit([*make_labeled_posts(), *typos]).findings
    assert [(result.verdict, result.best_category, result.confident) for result in findings] == [
        ("misspelt", "Baking", True)
    ] * copies
    for finding in findings:
        probabilities = [probability for _, probability in finding.suggestions]
        assert probabilities == sorted(probabilities, reverse=True)


ALLOWED = ("baking", "Python", "Birds", "Pottery")


@pytest.mark.parametrize(
    ("categories", "fields", "verdict"),
    [
        (["Baking"], {}, "ok"),
        (["Cycling"], {}, "unlisted"),
        (["Baking", "Cycling"], {}, "unlisted"),
        (["Bakng"], {}, "unlisted"),
        (["Misc"], {}, "unlisted"),
        (["Cycling"], {"confirmed_category": Term("Cycling", "cycling")}, "unlisted"),
        ([], {}, "missing"),
    ],
)
def test_audit_posts_allowed_categories(categories, fields, verdict):
    result = audit_last_post(make_post("new.md", "Baking", *categories, **fields), allowed=ALLOWED)
    assert (result.verdict, result.best_category) == (verdict, "Baking")


def test_run_audit_unlisted_category_is_not_suggested():
    audit = make_audit(
        [*make_labeled_posts(), make_post("d.md", "Cycling", status="draft")], allowed=ALLOWED
    )
    assert all("Cycling" not in dict(result.suggestions) for result in audit.posts)
    assert not any(
        result.confident for result in audit.posts if result.category in ("Cycling", None)
    )


def test_audit_posts_allowed_name_is_no_typo():
    assert (
        audit_last_post(make_post("n.md", "Baking", "Bakng"), allowed=(*ALLOWED, "Bakng")).verdict
        == "unjudged"
    )


def test_run_audit_unlabeled_site_notice_names_discover():
    audit = make_audit([make_post(f"{n}.md", "Baking", *["Misc"][: n % 2]) for n in range(15)])
    assert audit.is_unlabeled and "nbcategory discover" in audit.notice
    assert [result.has_catch_all_category for result in audit.posts[:2]] == [False, True]
    assert not make_audit(make_labeled_posts()).is_unlabeled


def test_displayed_suggestions_omit_improbable_categories():
    draft = audit_last_post(make_post("d.md", "Baking", status="draft"))
    assert len(draft.suggestions) == 3
    assert draft.displayed_suggestions == draft.suggestions[:1]


def test_audit_posts_misspelt_category_is_not_suggested():
    draft = audit_last_post(
        make_post("typo.md", "Python", "Pyhton"), make_post("d.md", "Python", status="draft")
    )
    assert "Pyhton" not in dict(draft.suggestions)


@pytest.mark.parametrize("status", ["draft", "hidden"])
def test_run_audit_ignores_unpublished_posts(status):
    site = [
        *make_labeled_posts(),
        make_post("wrong.md", "Baking", "Python"),
        make_post("d.md", "Birds", status="draft"),
    ]
    extra = [make_post(f"x{n}.md", "Pottery", "python", status=status) for n in range(20)]
    baseline, actual = make_audit(site), make_audit([*site, *extra])
    assert actual.posts[: len(site)] == baseline.posts
    assert (actual.metrics, actual.categories) == (baseline.metrics, baseline.categories)
    assert actual.warnings == baseline.warnings


def test_audit_posts_holds_out_translations():
    text = (
        generate_text("Baking") + " " + " ".join(f"rare{letter}" for letter in "abcdefghijklmnop")
    )
    original = make_post("a.md", "Baking", "Cycling", text=text, translation_id="a")

    def get_suspicion(translation_id):
        translations = [
            make_post(
                f"{lang}.md", "", "Cycling", text=text, lang=lang, translation_id=translation_id
            )
            for lang in ("de", "fr")
        ]
        return audit_last_post(*translations, original).suspicion

    assert get_suspicion("a") > 0.9 > 0.5 > get_suspicion("another")


def test_audit_posts_other_language_is_no_mismatch():
    others = [make_post(f"j{n}.md", "", "Baking", text=JAPANESE * 3, lang="ja") for n in range(4)]
    assert (
        audit_last_post(*others, make_post("j.md", "", "Python", text=JAPANESE, lang="ja")).verdict
        == "doubt"
    )
    assert not audit_last_post(make_post("j.md", "", text=JAPANESE, status="draft")).confident


def test_audit_posts_new_topic_fits_no_category():
    draft = audit_last_post(make_post("d.md", "Pottery", status="draft"))
    assert (draft.confident, draft.fits, draft.best_category) == (False, False, None)


def test_audit_posts_suggests_categories_of_same_language():
    german = [
        make_post(f"{name}{n}.md", topic, name, lang="de")
        for topic, name in (("Baking", "Backen"), ("Cycling", "Radfahren"))
        for n in range(4)
    ]
    draft = audit_last_post(*german, make_post("d.md", "Baking", status="draft", lang="de"))
    assert [s.category for s in draft.suggestions] == ["Backen", "Radfahren"]


@pytest.mark.parametrize("seed", range(5))
def test_run_audit_shuffled_labels_are_not_predictive(seed):
    posts = make_labeled_posts({"Baking": 60, "Python": 40, "Cycling": 20})
    labels = random.Random(seed).sample([post.categories for post, _ in posts], len(posts))
    pairs = zip(posts, labels, strict=True)
    audit = make_audit([(post._replace(categories=label), text) for (post, text), label in pairs])
    assert not audit.findings
    assert "not-predictive" in [warning.kind for warning in audit.warnings]
    assert audit.metrics.balanced_accuracy < 0.48


@pytest.mark.parametrize(
    ("posts", "cause"),
    [
        ([], "no published posts"),
        (make_labeled_posts({"Baking": 1}), "too few posts"),
        (make_labeled_posts({"Baking": 15}), "nothing to tell apart"),
        (
            [make_post(f"{n}.md", "Baking", f"Topic {n}") for n in range(15)],
            "nothing to tell apart",
        ),
        ([make_post(f"{n}.md", "Baking") for n in range(15)], "no published post has a category"),
        ([(post._replace(is_blank=True), "") for post, _ in make_labeled_posts()], "too few posts"),
    ],
)
def test_run_audit_insufficient_data_gives_notice(posts, cause):
    audit = make_audit(posts)
    assert cause in audit.notice
    assert audit.metrics.accuracy is audit.metrics.balanced_accuracy is None
    assert all(result.verdict == "unjudged" and not result.confident for result in audit.posts)


def test_run_audit_skips_singleton_categories_above_limit():
    singletons = [make_post(f"{n}.md", "Pottery", f"Lone {n}") for n in range(2000)]
    audit = make_audit([*make_labeled_posts(), *singletons])
    assert [result.verdict for result in audit.posts] == ["ok"] * 30 + ["unjudged"] * 2000


def test_post_auditor_rejects_too_many_categories():
    with pytest.raises(UserError, match="limit is 500"):
        make_auditor([make_post(f"{n}.md", "", f"Topic {n // 2}", text="a") for n in range(1002)])


@pytest.mark.parametrize("categories", [["Baking", "Pyhton"], ["Pyhton", "Baking"]])
def test_audit_posts_finds_typo_in_any_position(categories):
    result = audit_last_post(make_post("new.md", "Baking", *categories))
    assert (result.verdict, result.categories) == ("misspelt", tuple(categories))
    assert (result.flagged_category, result.best_category) == ("Pyhton", "Python")
    assert result.message == "filed under Pyhton, which looks like a typo of Python"


def test_audit_posts_reports_every_typo():
    result = audit_last_post(make_post("new.md", "Baking", "Bakng", "Birds", "Pyhton"))
    errors = [(error.category, error.replacement) for error in result.category_errors]
    assert errors == [("Bakng", "Baking"), ("Pyhton", "Python")]
    assert "Bakng" in result.message and "Pyhton" in result.message


@pytest.mark.parametrize(
    ("header", "verdict"), [("Baking", "misspelt"), ("Baking, Pyhton", "confirmed")]
)
def test_audit_posts_confirmation_covers_only_the_categories_that_it_names(header, verdict):
    post = make_post("new.md", "Baking", "Baking", "Pyhton", confirmed_category=Term(header, ""))
    assert audit_last_post(post).verdict == verdict


@pytest.mark.parametrize("name", ["Cycling", "Misc"])
def test_audit_posts_names_the_unlisted_second_category(name):
    result = audit_last_post(make_post("new.md", "Baking", "Baking", name), allowed=ALLOWED)
    assert (result.verdict, result.flagged_category) == ("unlisted", name)
    assert result.message.startswith(f"filed under {name}, which NBCATEGORY_ALLOWED")
    assert not result.is_safe_to_apply


def test_audit_posts_distinguishes_categories_that_share_a_slug():
    topics = {"C": "Baking", "C++": "Python", "Go": "Cycling"}
    base = [make_post(f"{c}{n}.md", topics[c], c) for c in topics for n in range(8)]
    result = audit_last_post(make_post("new.md", "Python", "C"), base=base)
    assert (result.verdict, result.best_category) == ("mismatch", "C++")


@pytest.mark.parametrize(
    ("topic", "name", "verdict"),
    [
        ("Baking", "Food", "doubt"),
        ("Birds", "Food/Bread", "ok"),
        ("Pottery", "Food/Bread", "mismatch"),
        ("Python", "Food", "mismatch"),
    ],
)
def test_audit_posts_parent_against_child_is_at_most_a_doubt(topic, name, verdict):
    topics = {"Food/Bread": "Baking", "Food/Pots": "Pottery", "Food": "Birds", "Code": "Python"}
    base = [post for n, t in topics.items() for post in make_nested_posts(t, [n], 10)]
    assert audit_last_post(*make_nested_posts(topic, [name], 1), base=base).verdict == verdict


def test_audit_posts_doubt_states_its_suspicion():
    result = audit_last_post(make_post("new.md", "Baking", "Python"), threshold=1)
    assert f"({min(result.suspicion, 0.99):.0%} chance that Python is wrong)" in result.message


def test_rank_categories_agrees_with_suggestions_and_omits_typos():
    extra = [make_post("typo.md", "Python", "Pyhton"), make_post("a.md", "Cycling", status="draft")]
    auditor = make_auditor([*make_labeled_posts(), *extra])
    ranked = auditor.rank_categories(31)
    (result,) = auditor.audit_posts([31])
    assert ranked[0] == ("Cycling", pytest.approx(result.suggestions[0].probability, abs=1e-4), 6)
    assert {term.name for term in ranked} == {"Baking", "Python", "Cycling", "Birds"}


@pytest.mark.parametrize("sizes", [{}, {"Baking": 2}])
def test_rank_categories_without_a_model_gives_post_counts(sizes):
    auditor = make_auditor([make_post("a.md", "Baking"), *make_labeled_posts(sizes)])
    assert auditor.rank_categories(0) == [(name, 0, size) for name, size in sizes.items()]


def test_audit_posts_message_gives_the_reason_for_uncertainty():
    base = make_labeled_posts({"Baking": 4, "Python": 4})
    result = audit_last_post(make_post("new.md", "Baking"), base=base)
    assert result.best_category and not result.confident
    assert result.message.endswith(f"%), but {result.uncertainty.description}")
    assert audit_last_post(make_post("new.md", "Baking")).uncertainty_reason == ""


def test_audit_posts_new_category_beside_an_unsupported_one_is_no_mismatch():
    assert audit_last_post(make_post("new.md", "Baking", "Sourdough", "Python")).verdict == "doubt"


def test_run_audit_majority_baseline_ignores_a_catch_all_beside_a_topic():
    catch_all = Term("Uncategorized", "uncategorized")
    posts = [
        (post._replace(categories=(catch_all, *post.categories)), text)
        for post, text in make_labeled_posts()
    ]
    audit = make_audit(posts)
    assert audit.metrics == make_audit(make_labeled_posts()).metrics
    assert audit.posts[0].categories == ("Baking", "Uncategorized")
    assert not audit.is_multilabel


def test_audit_posts_doubt_above_the_threshold_says_why_it_is_no_mismatch():
    result = audit_last_post(make_post("new.md", "Baking", "Python", lang="de"))
    assert result.verdict == "doubt"
    assert result.message.endswith("only a doubt, because no other post there is in its language")
