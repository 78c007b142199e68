from collections import Counter

import numpy as np
import pytest
from random_corpus import (
    CLASS_NAMES,
    fit_classifier,
    generate_counts,
    generate_training_set,
    make_samples,
)

from pelican_nbcategory.model.classifier import CalibratedClassifier
from pelican_nbcategory.model.confidence import assess_suggestions
from pelican_nbcategory.model.explanation import compute_contributions
from pelican_nbcategory.model.scorers import SampleBatch
from pelican_nbcategory.model.sparse import Corpus, CsrMatrix
from pelican_nbcategory.text.fields import FIELD_REGISTRY, Document, Field, count_fields

ALTERNATING_LABELS = [0, 1] * 10


def fit_documents(documents, fields):
    counts = (count_fields(document, fields) for document in documents)
    corpus = Corpus.from_counts([field.name for field in fields], counts)
    samples = SampleBatch.from_corpus(corpus)._replace(held_out_rows=[[row] for row in range(20)])
    labels = CsrMatrix.from_lists([[label] for label in ALTERNATING_LABELS])
    return CalibratedClassifier(samples, labels, CLASS_NAMES[:2], fields)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_multilabel", [False, True])
def test_predict_gives_normalized_descending_probabilities(seed, is_multilabel):
    model = fit_classifier(*generate_training_set(seed, is_multilabel))
    predictions = model.predict_leave_one_out(range(24))
    np.testing.assert_allclose(predictions.probabilities.sum(axis=1), 1)
    for suggestions, *_ in assess_suggestions(model, predictions):
        probabilities = [probability for _, probability in suggestions]
        assert probabilities == sorted(probabilities, reverse=True)
        assert sum(probabilities) <= 1 + 1e-9


def test_predict_leave_one_out_is_independent_of_batch():
    posts, labels = generate_counts(0, row_count=1100)
    model = fit_classifier(make_samples(posts), CsrMatrix.from_lists(labels))
    rows = [1099, 3, 700, 4, 5]
    expected = model.predict_leave_one_out(range(1100)).logits[rows]
    np.testing.assert_allclose(model.predict_leave_one_out(rows).logits, expected, atol=1e-9)


@pytest.mark.parametrize(("term_count", "first_row"), [(2000, 0), (2001, 1)])
def test_calibration_rows_omit_long_post_that_is_still_predicted(term_count, first_row):
    posts, labels = generate_counts(0, row_count=380)
    posts[0]["text"] = Counter(f"rare{index}" for index in range(term_count))
    model = fit_classifier(make_samples(posts), CsrMatrix.from_lists(labels))
    assert model.calibration_rows.tolist() == list(range(first_row, 380))
    assert model.predict_leave_one_out([0]).probabilities.sum() == pytest.approx(1)


def test_classifier_uses_field_added_to_registry():
    documents = [Document(body) for body in ["SAME WORDS", "same words"] * 10]
    field = Field("case", "capitals", lambda post: [f"%{post.html.isupper()}"], ("multinomial",))
    assert not fit_documents(documents, FIELD_REGISTRY).is_predictive
    model = fit_documents(documents, (*FIELD_REGISTRY, field))
    assert model.predict_leave_one_out(range(20)).top_classes[:, 0].tolist() == ALTERNATING_LABELS
    (contributions,) = compute_contributions(model, model.training_samples.take_rows([0]), [(0, 1)])
    assert max(contributions.by_field, key=contributions.by_field.get) == "case"


@pytest.mark.parametrize("removed", [field.name for field in FIELD_REGISTRY if not field.is_main])
def test_classifier_needs_only_main_field(removed):
    documents = [Document(word, word, [word]) for word in ["dough", "pedal"] * 10]
    model = fit_documents(documents, [field for field in FIELD_REGISTRY if field.name != removed])
    assert model.predict_leave_one_out(range(20)).top_classes[:, 0].tolist() == ALTERNATING_LABELS
    (contributions,) = compute_contributions(model, model.training_samples.take_rows([0]), [(0, 1)])
    assert removed not in contributions.by_field
