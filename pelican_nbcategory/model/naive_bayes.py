"""Naive Bayes variants over one table of counts, with exact leave-one-out scoring.

Every variant has the form `score(row, class) = sum over terms of value * weight`, where the
weight is zero for a term that the class does not have. Below, D is the number of a class's rows
that have a term, and n is the number of its rows. docs/method.md gives the formulas in full.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .counts import (
    ClassTermCounts,
    FeatureCounts,
    HeldOutLabels,
    HeldOutPairs,
    HeldOutRows,
)
from .sparse import (
    BoolArray,
    CsrMatrix,
    FloatArray,
    IntArray,
    concatenate_ranges,
    iterate_batches,
    sum_by_index,
)

_MULTINOMIAL_SCALE = 3.0
_COMPLEMENT_SMOOTHING = 0.3


class Variant(NamedTuple):
    compute_weights: Callable[[ClassTermCounts], FloatArray]
    uses_tfidf: bool = False  # a query term's value is its TF-IDF, not its count
    # If set, the value is divided by this plus the sum of the term's weights over all classes.
    share_smoothing: float | None = None


def _compute_multinomial_weights(entries: ClassTermCounts) -> FloatArray:
    """Return log(1 + 3 D idf / |D idf|).

    Normalizing each class before smoothing keeps frequent terms from favoring the larger class
    (Frank and Bouckaert 2006).
    """
    scales = _MULTINOMIAL_SCALE / np.sqrt(np.maximum(entries.totals.idf_square_sum, 1))
    return np.log1p(entries.counts * entries.idf * scales[entries.total_indices])


def _compute_complement_weights(entries: ClassTermCounts) -> FloatArray:
    """Return D / sqrt(n).

    As a share of its sum over the classes, this is the first-order approximation of complement
    naive Bayes (Rennie et al. 2003).
    """
    return entries.counts / np.sqrt(np.maximum(entries.totals.row_count, 1))[entries.total_indices]


def _compute_presence_weights(entries: ClassTermCounts) -> FloatArray:
    """Return D² / (sum of D² + n² + 1): the term's share of the class's typical vocabulary.

    As in Bernoulli naive Bayes, each typical term that is absent lowers the class's score.
    """
    totals = entries.totals
    return entries.counts**2 / (totals.square_sum + totals.row_count**2 + 1)[entries.total_indices]


VARIANTS = {
    "multinomial": Variant(_compute_multinomial_weights, uses_tfidf=True),
    "complement": Variant(
        _compute_complement_weights, uses_tfidf=True, share_smoothing=_COMPLEMENT_SMOOTHING
    ),
    "presence": Variant(_compute_presence_weights),
}


class VariantScores(NamedTuple):
    scores: FloatArray  # (variants, rows, classes)
    values: FloatArray  # (variants, entries): the value of each query term
    is_known: BoolArray  # (entries,): whether any remaining training row has the term
    remaining: ClassTermCounts  # of the classes that have held-out rows


class NaiveBayes:
    """Several variants that share one `FeatureCounts`."""

    def __init__(self, counts: FeatureCounts, variants: Sequence[Variant]) -> None:
        self.counts, self.variants = counts, variants
        table = counts.term_class_counts
        self._weights = self.compute_weights(counts.entries)
        self._weight_sums = {
            index: table.sum_rows(self._weights[index])
            for index, variant in enumerate(variants)
            if variant.share_smoothing is not None
        }
        # A term goes through BLAS if the mean row would visit more of its sparse entries than a
        # dense row costs. Time and memory therefore stay below terms * classes.
        mean_visits = table.row_lengths * counts.document_frequencies / max(len(counts.labels), 1)
        self._is_dense = mean_visits > 0.2 + counts.class_count / 150
        dense_terms = np.flatnonzero(self._is_dense)
        self._dense_indices = np.cumsum(self._is_dense) - 1
        self._sparse_lengths = np.where(self._is_dense, 0, table.row_lengths)
        self._dense_weights = np.zeros((len(variants), len(dense_terms), counts.class_count))
        entries = table.get_entry_indices(dense_terms)
        dense_rows = np.repeat(np.arange(len(dense_terms)), table.row_lengths[dense_terms])
        self._dense_weights[:, dense_rows, table.indices[entries]] = self._weights[:, entries]

    def compute_weights(self, entries: ClassTermCounts) -> FloatArray:
        """Return (variants, entries)."""
        return np.array([variant.compute_weights(entries) for variant in self.variants])

    def score_rows(self, matrix: CsrMatrix, pairs: HeldOutPairs) -> VariantScores:
        """Score each row of `matrix` with its held-out rows subtracted from the counts."""
        matrix = self.counts.remap_terms(matrix)
        queries = matrix.take_rows(pairs.query_rows)
        entries = matrix.get_entry_indices(pairs.query_rows)
        before, after = self.counts.get_held_out_counts(queries, pairs)
        pair_weights = self.compute_weights(after)

        def adjust_totals(term_totals: FloatArray, changes: FloatArray) -> FloatArray:
            return term_totals.take(matrix.indices) + sum_by_index(
                entries, changes, len(matrix.data)
            )

        values = np.empty((len(self.variants), len(matrix.data)))
        values[:] = 1 if self.counts.binary else matrix.data
        if tfidf_variants := [index for index, v in enumerate(self.variants) if v.uses_tfidf]:
            values[tfidf_variants] = self.counts.compute_tfidf(matrix)
        for index, weight_sums in self._weight_sums.items():
            variant = self.variants[index]
            changes = pair_weights[index] - variant.compute_weights(before)
            values[index] /= adjust_totals(weight_sums, changes) + (variant.share_smoothing or 0)

        scores = self._multiply_weights(matrix, values)
        for score, value, weight in zip(scores, values, pair_weights, strict=True):
            score[pairs.query_rows, pairs.classes] = queries.sum_rows(value[entries] * weight)
        is_known = adjust_totals(self.counts.term_totals, after.counts - before.counts) > 0
        return VariantScores(scores, values, is_known, after)

    def _multiply_weights(self, matrix: CsrMatrix, values: FloatArray) -> FloatArray:
        """Return (variants, rows, classes): each row's sum of value * weight over its entries."""
        table, class_count = self.counts.term_class_counts, self.counts.class_count
        lengths = self._sparse_lengths.take(matrix.indices)
        table_entries = concatenate_ranges(table.indptr.take(matrix.indices), lengths)
        targets = np.repeat(matrix.row_indices * class_count, lengths)
        targets += table.indices[table_entries]

        dense_entries = np.flatnonzero(self._is_dense.take(matrix.indices))
        dense_values = np.zeros((len(matrix), self._dense_weights.shape[1]))
        positions = matrix.row_indices[dense_entries] * dense_values.shape[1]
        positions += self._dense_indices.take(matrix.indices[dense_entries])

        scores = np.empty((len(values), len(matrix), class_count))
        for index, score in enumerate(scores):
            dense_values.ravel()[positions] = values[index][dense_entries]
            np.matmul(dense_values, self._dense_weights[index], out=score)
            products = np.repeat(values[index], lengths) * self._weights[index][table_entries]
            score += sum_by_index(targets, products, score.size).reshape(score.shape)
        return scores


class MultinomialBaseline:
    """Textbook multinomial naive Bayes, for several smoothing values `alphas` at once.

    The score is log P(c) + sum of count * log((count in c + alpha) / (terms in c + alpha V)).
    The vocabulary, of size V, is that of the training rows that are not held out.
    """

    def __init__(
        self, counts: FeatureCounts, alphas: Sequence[float], *, uniform_prior: bool = False
    ) -> None:
        self._counts, self._alphas, self._uniform_prior = counts, alphas, uniform_prior
        self._class_sizes = counts.labels.sum_columns(counts.class_count)
        variants = [_create_smoothed_variant(alpha) for alpha in alphas]
        if 0 in alphas:
            variants.append(Variant(lambda entries: (entries.counts > 0).astype(float)))
        self._model = NaiveBayes(counts, variants)

    def predict(self, matrix: CsrMatrix, held_out_rows: HeldOutRows) -> IntArray:
        """Return (alphas, rows): the best class, or -1 if every class has probability zero."""
        batches = []
        for rows in iterate_batches(len(matrix)):
            held_out = held_out_rows[rows.start : rows.stop]
            scores = self.compute_joint_log_likelihood(matrix.take_rows(rows), held_out).round(9)
            batches.append(np.where(np.isfinite(scores).any(axis=2), scores.argmax(axis=2), -1))
        return np.concatenate(batches, axis=1)

    def compute_joint_log_likelihood(
        self, matrix: CsrMatrix, held_out_rows: HeldOutRows
    ) -> FloatArray:
        """Return (alphas, rows, classes)."""
        counts, row_count = self._counts, len(matrix)
        held_out = HeldOutLabels.from_rows(held_out_rows, counts.labels)
        pairs = HeldOutPairs.from_affected_classes(held_out)
        result = self._model.score_rows(matrix, pairs)
        class_sizes = pairs.count_remaining_rows(self._class_sizes, row_count)
        count_sums = pairs.to_dense(
            counts.entries.totals.count_sum, result.remaining.totals.count_sum, row_count
        )
        if self._uniform_prior:
            class_sizes = np.minimum(class_sizes, 1)
        with np.errstate(divide="ignore"):
            log_prior = np.log(class_sizes / np.maximum(class_sizes.sum(axis=1, keepdims=True), 1))
        known_counts = matrix.sum_rows(result.values[0] * result.is_known)[:, None]
        vocabulary_sizes = counts.get_vocabulary_sizes(held_out, row_count)[:, None]

        log_likelihoods = []
        for index, alpha in enumerate(self._alphas):
            denominators = np.maximum(count_sums + alpha * vocabulary_sizes, 1e-300)
            normalizers = known_counts * (np.log(alpha or 1) - np.log(denominators))
            scores = log_prior + result.scores[index] + normalizers
            if not alpha:  # The last variant counts the query terms that the class has.
                scores[result.scores[-1] < known_counts - 0.5] = -np.inf
            log_likelihoods.append(scores)
        return np.array(log_likelihoods)


def _create_smoothed_variant(alpha: float) -> Variant:
    """Weight by log(count + alpha) less log(alpha), so that an absent term has weight zero."""
    if alpha:
        return Variant(lambda entries: np.log(entries.counts / alpha + 1))
    return Variant(lambda entries: np.log(np.maximum(entries.counts, 1)))
