"""Term counts by class, from which training rows are held out by subtraction."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .sparse import CsrMatrix, FloatArray, IntArray, sum_by_index

# For each query row, the training rows to subtract from the model before scoring it.
HeldOutRows = Sequence[Sequence[int]]


class HeldOutLabels(NamedTuple):
    """One item for each label of each training row that is held out for a query row."""

    query_rows: IntArray
    training_rows: IntArray
    classes: IntArray

    @classmethod
    def from_rows(cls, held_out_rows: HeldOutRows, labels: CsrMatrix) -> HeldOutLabels:
        held_out = CsrMatrix.from_lists(held_out_rows)
        held_out_labels = labels.take_rows(held_out.indices)
        entries = held_out_labels.row_indices
        return cls(
            held_out.row_indices[entries], held_out.indices[entries], held_out_labels.indices
        )


class HeldOutPairs(NamedTuple):
    """(query row, class) pairs, with the training rows to subtract from the class for that row."""

    query_rows: IntArray
    classes: IntArray
    training_rows: IntArray
    pair_indices: IntArray  # the pair that each of `training_rows` is subtracted from

    @classmethod
    def from_affected_classes(cls, held_out: HeldOutLabels) -> HeldOutPairs:
        """Return the pairs whose class has a held-out row."""
        width = int(held_out.classes.max(initial=0)) + 1
        keys = held_out.query_rows * width + held_out.classes
        distinct_keys, pair_indices = np.unique(keys, return_inverse=True)
        query_rows, classes = np.divmod(distinct_keys, width)
        return cls(query_rows, classes, held_out.training_rows, pair_indices)

    @classmethod
    def from_classes(cls, held_out: HeldOutLabels, classes: IntArray) -> HeldOutPairs:
        """Return the pair (i, `classes[i]`) for each query row i."""
        mask = held_out.classes == classes[held_out.query_rows]
        query_rows = np.arange(len(classes))
        return cls(query_rows, classes, held_out.training_rows[mask], held_out.query_rows[mask])

    def subtract_rows(self, class_totals: FloatArray, amounts: FloatArray | None) -> FloatArray:
        """Return each pair's class total less `amounts`: one per training row, 1 if None."""
        removed = sum_by_index(self.pair_indices, amounts, len(self.classes))
        return class_totals[self.classes] - removed

    def to_dense(
        self, class_values: FloatArray, pair_values: FloatArray, row_count: int
    ) -> FloatArray:
        """Return (row_count, classes): `pair_values` at the pairs, `class_values` elsewhere."""
        values = np.tile(class_values, (row_count, 1))
        values[self.query_rows, self.classes] = pair_values
        return values

    def count_remaining_rows(self, class_sizes: FloatArray, row_count: int) -> FloatArray:
        """Return (row_count, classes): the class sizes without the held-out rows."""
        return self.to_dense(class_sizes, self.subtract_rows(class_sizes, None), row_count)


class ClassTotals(NamedTuple):
    """Sums over the terms of a class. Each array has one item per class or per held-out pair."""

    row_count: FloatArray  # rows with at least one term
    count_sum: FloatArray
    square_sum: FloatArray
    idf_square_sum: FloatArray  # of (count * IDF) ** 2


class ClassTermCounts(NamedTuple):
    """Counts of (class, term) pairs. `total_indices` locates each pair's class in `totals`."""

    counts: FloatArray
    idf: FloatArray
    total_indices: IntArray
    totals: ClassTotals


class FeatureCounts:
    """The count of each term in each class; if `binary`, the number of its rows with the term.

    Terms are renumbered to those of the training rows, plus one index for all others, because
    titles and tags use a small part of the vocabulary. Methods that take a matrix expect the
    result of `remap_terms`. A row with several labels is counted in each of its classes.
    """

    def __init__(
        self,
        matrix: CsrMatrix,
        labels: CsrMatrix,
        class_count: int,
        vocabulary_size: int,
        *,
        binary: bool,
    ) -> None:
        frequencies = matrix.count_columns(vocabulary_size)
        self.corpus_terms = np.flatnonzero(frequencies)
        self._local_terms = np.full(vocabulary_size, len(self.corpus_terms), np.int32)
        self._local_terms[self.corpus_terms] = np.arange(len(self.corpus_terms))
        self._matrix, self.labels = matrix, labels
        self.binary, self.class_count = binary, class_count
        self.term_count = len(self.corpus_terms) + 1
        self.document_frequencies = np.append(frequencies[self.corpus_terms], 0)
        self.idf = compute_idf(self.document_frequencies, len(matrix))

        labelled = self._take_training_rows(labels.row_indices)
        self.term_class_counts = table = self._count_terms(labelled, labels.indices)
        idf = np.repeat(self.idf, table.row_lengths)
        totals = ClassTotals(
            sum_by_index(labels.indices, (labelled.row_lengths > 0).astype(float), class_count),
            *_sum_counts(table.indices, table.data, table.data**2, idf, class_count),
        )
        self.entries = ClassTermCounts(table.data, idf, table.indices, totals)

    def remap_terms(self, matrix: CsrMatrix) -> CsrMatrix:
        return matrix.remap_columns(self._local_terms)

    def get_document_frequency(self, corpus_term: int) -> int:
        return int(self.document_frequencies[self._local_terms[corpus_term]])

    def compute_tfidf(self, matrix: CsrMatrix) -> FloatArray:
        """Return (1 + log count) * IDF for each entry, with each row scaled to unit length."""
        values: FloatArray = (1 + np.log(matrix.data)) * self.idf.take(matrix.indices)
        values /= np.repeat(np.sqrt(matrix.sum_rows(values**2)), matrix.row_lengths)
        return values

    def get_held_out_counts(
        self, queries: CsrMatrix, pairs: HeldOutPairs
    ) -> tuple[ClassTermCounts, ClassTermCounts]:
        """Return the class counts of each query entry, before and after holding out rows.

        `queries` has one row per pair.
        """
        pair_count, table = len(pairs.classes), self.term_class_counts
        held_out = self._take_training_rows(pairs.training_rows)
        removed = self._count_terms(held_out, pairs.pair_indices)
        full_counts = table.get_values(removed.row_indices, pairs.classes[removed.indices])
        removed_squares = removed.data * (2 * full_counts - removed.data)
        count_sum, square_sum, idf_square_sum = _sum_counts(
            removed.indices,
            removed.data,
            removed_squares,
            self.idf[removed.row_indices],
            pair_count,
        )
        full = self.entries.totals
        remaining = ClassTotals(
            pairs.subtract_rows(full.row_count, (held_out.row_lengths > 0).astype(float)),
            full.count_sum[pairs.classes] - count_sum,
            full.square_sum[pairs.classes] - square_sum,
            full.idf_square_sum[pairs.classes] - idf_square_sum,
        )

        # Lookups in term order stay in the CPU cache, and are several times faster.
        # Sorting packed (term, entry) keys is faster than `argsort`.
        keys = np.sort(queries.indices.astype(np.int64) << 32 | np.arange(len(queries.indices)))
        terms, order = keys >> 32, keys & 0xFFFFFFFF
        query_pairs = queries.row_indices[order]
        removed_counts = removed.data
        # In plain leave-one-out the query entries are the removed ones, looked up above.
        if not (
            np.array_equal(terms, removed.row_indices)
            and np.array_equal(query_pairs, removed.indices)
        ):
            full_counts = table.get_values(terms, pairs.classes[query_pairs])
            removed_counts = removed.get_values(terms, query_pairs)
        before, after = np.empty(len(order)), np.empty(len(order))
        before[order], after[order] = full_counts, full_counts - removed_counts
        idf = self.idf.take(queries.indices)
        return (
            ClassTermCounts(before, idf, pairs.classes[queries.row_indices], full),
            ClassTermCounts(after, idf, queries.row_indices, remaining),
        )

    def get_vocabulary_sizes(self, held_out: HeldOutLabels, row_count: int) -> FloatArray:
        """Return, for each query row, the number of terms that the remaining rows use."""
        matrix = self._take_training_rows(held_out.training_rows)
        removed = self._count_terms(matrix, held_out.query_rows)
        is_exhausted = removed.data == self.term_totals[removed.row_indices]
        return len(self.corpus_terms) - sum_by_index(removed.indices[is_exhausted], None, row_count)

    @cached_property
    def term_totals(self) -> FloatArray:
        return self.term_class_counts.sum_rows(self.term_class_counts.data)

    def _take_training_rows(self, rows: IntArray) -> CsrMatrix:
        return self.remap_terms(self._matrix.take_rows(rows))

    def _count_terms(self, matrix: CsrMatrix, groups: IntArray) -> CsrMatrix:
        """Return (terms, groups): the sums of the rows of `matrix`, row i going to `groups[i]`."""
        terms, columns = matrix.indices, np.repeat(groups.astype(np.int32), matrix.row_lengths)
        if not self.binary:
            terms, columns = np.repeat(terms, matrix.data), np.repeat(columns, matrix.data)
        return CsrMatrix.from_entries(terms, columns, None, self.term_count)


def compute_idf(document_frequencies: IntArray, document_count: int) -> FloatArray:
    """Return the smoothed inverse document frequencies, as scikit-learn defines them."""
    idf_by_frequency = np.log((1 + document_count) / np.arange(1, document_count + 2)) + 1
    return idf_by_frequency[document_frequencies]


def _sum_counts(
    groups: IntArray, counts: FloatArray, squares: FloatArray, idf: FloatArray, group_count: int
) -> list[FloatArray]:
    return [
        sum_by_index(groups, values, group_count) for values in (counts, squares, squares * idf**2)
    ]
