"""The effect of dates, authors and similar posts on predictions and their explanations."""

import pytest
from blog import FILLER_WORDS, TOPICS, generate_text
from in_memory import audit_last_post, make_audit, make_labeled_posts, make_post

from pelican_nbcategory.settings import Settings

DAY_SECONDS = 86400
# Both are about baking, so the words cannot tell them apart.
OVERLAPPING_CATEGORIES = ("Kitchen", "Pantry")


def create_overlapping_posts(get_metadata):
    return [
        make_post(f"{n}.md", "Baking", OVERLAPPING_CATEGORIES[n // 20], title="", **get_metadata(n))
        for n in range(40)
    ] + make_labeled_posts({"Python": 9, "Cycling": 6})


def explain_draft(base, **metadata):
    audit = make_audit([*base, make_post("d.md", "Baking", status="draft", title="", **metadata)])
    return audit.evidence["d.md"].explanation.reasons_by_category[0]


@pytest.mark.parametrize(
    ("date", "expected"), [(5.5 * DAY_SECONDS, "Kitchen"), (35.5 * DAY_SECONDS, "Pantry")]
)
def test_date_breaks_tie_and_is_cited(date, expected):
    choice, reasons = explain_draft(
        create_overlapping_posts(lambda n: {"date": n * DAY_SECONDS}), date=date
    )
    assert (choice, reasons[0]) == (expected, "(its date)")


@pytest.mark.parametrize("newest", [1, -1])
def test_undated_draft_is_treated_as_newest(newest):
    choice, _ = explain_draft(
        create_overlapping_posts(lambda n: {"date": newest * n * DAY_SECONDS})
    )
    assert choice == OVERLAPPING_CATEGORIES[newest > 0]


@pytest.mark.parametrize(("author", "expected"), [("a", "Kitchen"), ("b", "Pantry")])
def test_author_breaks_tie_and_is_cited(author, expected):
    base = create_overlapping_posts(lambda n: {"authors": ("ab"[n // 20],)})
    choice, reasons = explain_draft(base, authors=(author,))
    assert (choice, reasons[0]) == (expected, "(its author)")


def test_constant_date_and_author_have_no_effect():
    plain = [
        *make_labeled_posts(),
        make_post("x.md", "Baking", "Python"),
        make_post("d.md", "Birds", status="draft"),
    ]
    with_metadata = [(p._replace(date=DAY_SECONDS, authors=("a",)), text) for p, text in plain]
    for first, second in zip(make_audit(plain).posts, make_audit(with_metadata).posts, strict=True):
        assert first._replace(post=None) == second._replace(post=None)


def test_new_topic_is_not_confident():
    def audit_draft(topic):
        text = f"{generate_text(topic)} dough flour oven yeast crust loaf knead butter"
        return audit_last_post(make_post("d.md", "", text=text, status="draft"))

    known, new = audit_draft("Baking"), audit_draft("Pottery")
    assert known.suggestions[0].category == new.suggestions[0].category == "Baking"
    assert (known.confident, new.confident) == (True, False)


def test_overlapping_categories_give_no_findings():
    audit = make_audit(create_overlapping_posts(lambda n: {}))
    assert audit.filter_by_verdict("doubt") and not audit.findings


@pytest.mark.parametrize(("similar_count", "is_mismatch"), [(1, False), (3, True)])
def test_mismatch_needs_several_similar_posts(similar_count, is_mismatch):
    def create_pottery_post(path, category, length):
        text = f"{generate_text(category, path, length=length)} {TOPICS['Pottery']}"
        return make_post(path, "", category, text=text)

    others = [create_pottery_post(f"{index}.md", "Python", 10) for index in range(similar_count)]
    result = audit_last_post(*others, create_pottery_post("x.md", "Baking", 4))
    assert (result.verdict == "mismatch") == is_mismatch


def test_wrong_label_is_suspected_even_if_alternatives_tie():
    competing_posts = [
        make_post(f"{c}{n}.md", "Pottery", c) for c in ("Clay", "Kiln2", "Studio") for n in range(8)
    ]
    result = audit_last_post(*competing_posts, make_post("x.md", "Pottery", "Baking"))
    assert result.suspicion > Settings().threshold
    assert not result.confident


def test_explanation_cites_only_discriminative_words():
    posts = [
        *make_labeled_posts(),
        make_post("x.md", "", "Python", text="the dough and the flour in the oven"),
    ]
    # All but a few of the Python posts have it, so it leans a little to Baking.
    few = {f"Python{n}.md" for n in range(4)}
    posts = [(p, text + " weekend" * 9 * (p.path not in few)) for p, text in posts]
    explanation = make_audit(posts).evidence["x.md"].explanation
    cited = {word for word, _ in explanation.words_for + explanation.words_against}
    assert cited & set(TOPICS["Baking"].split())
    assert cited.isdisjoint([*FILLER_WORDS.split(), "weekend"])
