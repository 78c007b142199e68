from collections import Counter

import numpy as np
import pytest
from random_corpus import CLASS_COUNT, generate_training_set
from sklearn.naive_bayes import MultinomialNB

from pelican_nbcategory.model.counts import FeatureCounts
from pelican_nbcategory.model.naive_bayes import MultinomialBaseline
from pelican_nbcategory.model.sparse import Corpus, CsrMatrix


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("alpha", "binary", "uniform"), [(1, False, False), (0.01, True, True)])
def test_baseline_equals_scikit_learn_refitted_per_row(seed, alpha, binary, uniform):
    (corpus, held_out_rows, _), labels = generate_training_set(seed)
    matrix, vocabulary_size = corpus.fields["text"], len(corpus.vocabulary)
    counts = FeatureCounts(matrix, labels, CLASS_COUNT, vocabulary_size, binary=binary)
    model = MultinomialBaseline(counts, [alpha], uniform_prior=uniform)
    (actual,) = model.compute_joint_log_likelihood(matrix, held_out_rows)
    dense = matrix.to_dense(vocabulary_size).clip(max=1 if binary else None)
    for row, held_out in enumerate(held_out_rows):
        training = np.delete(dense, held_out, axis=0)
        is_known = training.any(axis=0)
        oracle = MultinomialNB(alpha=alpha, fit_prior=not uniform)
        oracle.fit(training[:, is_known], np.delete(labels.indices, held_out))
        expected = oracle.predict_joint_log_proba(dense[[row]][:, is_known])[0]
        np.testing.assert_allclose(actual[row, oracle.classes_], expected, atol=1e-8)


def test_baseline_without_smoothing_predicts_nothing_if_every_class_lacks_a_term():
    texts = ["a b", "a b", "c d", "c d", "a c"]
    corpus = Corpus.from_counts(["text"], ({"text": Counter(text.split())} for text in texts))
    matrix, labels = corpus.fields["text"], CsrMatrix.from_lists([[0], [0], [1], [1]])
    counts = FeatureCounts(matrix.take_rows(range(4)), labels, 2, 4, binary=False)
    classes = MultinomialBaseline(counts, [0]).predict(matrix, [[0], [1], [2], [3], []])
    assert classes.tolist() == [[0, 0, 1, 1, -1]]
