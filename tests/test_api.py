import doctest

import pytest
from blog import CATEGORY_SIZES, ROOT, generate_text

from pelican_nbcategory.api import Classifier
from pelican_nbcategory.text.fields import Document


@pytest.fixture
def classifier():
    labels = [topic for topic, size in CATEGORY_SIZES.items() for _ in range(size)]
    return Classifier().fit([generate_text(topic, n) for n, topic in enumerate(labels)], labels)


def test_predict_is_confident_on_known_topic(classifier):
    prediction = classifier.predict(generate_text("Birds", "new"))
    assert (prediction.label, prediction.confident) == ("Birds", True)


def test_predict_all_is_not_confident_on_unknown_or_empty_text(classifier):
    assert [p.confident for p in classifier.predict_all(["zzz qqq", ""])] == [False, False]


def test_add_learns_new_label_from_one_example(classifier):
    assert classifier.predict(generate_text("Pottery", 1)).label != "Pottery"
    classifier.add(
        Document(f"<p>{generate_text('Pottery')}</p>", "Mugs", ["clay"], is_html=True), "Pottery"
    )
    assert classifier.predict(generate_text("Pottery", 1)).label == "Pottery"


def test_predict_does_not_parse_plain_text_as_html(classifier):
    assert classifier.predict("<saddle pedal chain>").label == "Cycling"


def test_explain_lists_supporting_words(classifier):
    explanation = classifier.explain("the dough is in the oven, unheard of", against="Python")
    assert {contribution.name for contribution in explanation.words_for[:2]} == {"dough", "oven"}
    assert sum(contribution.weight for contribution in explanation.fields) == pytest.approx(
        explanation.margin
    )


def test_suspicions_detects_wrong_label(classifier):
    *correct, wrong = classifier.add(generate_text("Cycling", "x"), "Baking").suspicions()
    assert max(correct) < 0.5 < wrong


def test_classifier_rejects_invalid_training_set():
    with pytest.raises(ValueError, match="2 texts and 1 labels"):
        Classifier().fit(["a", "b"], ["x"])
    with pytest.raises(ValueError, match="at least 2 distinct values, got 1"):
        Classifier().fit(["a"], ["x"]).predict("a")


def test_documented_example_runs():
    results = doctest.testfile(
        str(ROOT / "docs/python.md"), module_relative=False, encoding="utf-8"
    )
    assert results.attempted and not results.failed
