import numpy as np
import pytest
from random_corpus import CLASS_COUNT, CLASS_NAMES, generate_training_set

from pelican_nbcategory.model import scorers
from pelican_nbcategory.model.scorers import FeatureExtractor, FeatureSchema
from pelican_nbcategory.model.sparse import CsrMatrix
from pelican_nbcategory.text.fields import FIELD_REGISTRY

SCHEMA = FeatureSchema(FIELD_REGISTRY)
pytestmark = [
    pytest.mark.parametrize("seed", range(3)),
    pytest.mark.parametrize("is_multilabel", [False, True]),
]


def compute_expected_scores(matrix, labels, row, held_out_rows):
    """Evaluate the formulas of docs/method.md on dense matrices without `held_out_rows`."""
    counts = matrix.to_dense(matrix.indices.max() + 1)
    is_present = counts > 0
    idf = np.log((1 + len(matrix)) / (1 + is_present.sum(axis=0))) + 1  # includes held-out rows
    x = is_present[row] * (1 + np.log(np.maximum(counts[row], 1))) * idf
    x /= np.linalg.norm(x) or 1
    members = np.delete(labels.to_dense(CLASS_COUNT), held_out_rows, axis=0)
    training = np.delete(is_present, held_out_rows, axis=0)
    d, n = members.T @ training, (members.T @ training.any(axis=1))[:, None]
    norms = np.maximum(np.linalg.norm(d * idf, axis=1, keepdims=True), 1)
    votes = d / np.sqrt(np.maximum(n, 1))
    return {
        "multinomial": np.log1p(3 * d * idf / norms) @ x,
        "complement": votes / (votes.sum(axis=0) + 0.3) @ x,
        "presence": d**2 / ((d**2).sum(axis=1, keepdims=True) + n**2 + 1) @ is_present[row],
        "prior": np.log(np.maximum(members.sum(axis=0), 1)),
    }


def test_extract_features_equals_recounting_without_held_out_rows(seed, is_multilabel):
    samples, labels = generate_training_set(seed, is_multilabel)
    values = FeatureExtractor(samples, labels, CLASS_NAMES, SCHEMA).extract_features(samples).values
    for row, held_out_rows in enumerate(samples.held_out_rows):
        for index, (source, kind) in enumerate(SCHEMA.features):
            if kind in ("multinomial", "complement", "presence", "prior"):
                matrix = samples.corpus.fields["text" if source == "size" else source]
                expected = compute_expected_scores(matrix, labels, row, held_out_rows)[kind]
                np.testing.assert_allclose(values[row, :, index], expected, atol=1e-9)


@pytest.mark.parametrize("row", [5, 6])
def test_extract_features_ignores_labels_of_held_out_rows(seed, is_multilabel, row):
    samples, labels = generate_training_set(seed, is_multilabel)
    changed_labels = [labels.get_row(index) for index in range(len(labels))]
    for index in samples.held_out_rows[row]:
        changed_labels[index] = [(changed_labels[index][0] + 2) % CLASS_COUNT]
    query = samples.take_rows([row])
    expected, actual = (
        FeatureExtractor(samples, matrix, CLASS_NAMES, SCHEMA).extract_features(query).values
        for matrix in (labels, CsrMatrix.from_lists(changed_labels))
    )
    np.testing.assert_allclose(actual, expected, atol=1e-9)


def test_extract_features_is_identical_with_threads(seed, is_multilabel, monkeypatch):
    samples, labels = generate_training_set(seed, is_multilabel)
    expected = FeatureExtractor(samples, labels, CLASS_NAMES, SCHEMA).extract_features(samples)
    monkeypatch.setattr(scorers, "_MIN_ENTRIES_FOR_THREADS", 0)
    monkeypatch.setattr("os.process_cpu_count", lambda: 2)
    actual = FeatureExtractor(samples, labels, CLASS_NAMES, SCHEMA).extract_features(samples)
    np.testing.assert_array_equal(actual.values, expected.values)
