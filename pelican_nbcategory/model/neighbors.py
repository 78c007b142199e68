"""Approximate nearest neighbors by TF-IDF cosine, with an inverted index. No label is used.

A query visits a bounded number of postings, so its cost is independent of the corpus size:
a term lists only the rows in which it has the highest weight, and a query looks up its
highest-weighted terms first. Unvisited postings are omitted, so a cosine is a lower bound.

Weights are fixed-point integers, bit-packed with their row and term so that one sort orders all
three. Sums are therefore exact, and a query's result does not depend on its batch.
"""

from collections.abc import Iterator, Mapping
from itertools import batched
from typing import NamedTuple

import numpy as np

from .counts import HeldOutRows, compute_idf
from .sparse import (
    Corpus,
    CsrMatrix,
    FloatArray,
    Indices,
    IntArray,
    compute_offsets,
    concatenate_ranges,
    find_run_boundaries,
    iterate_batches,
)

_MAX_POSTINGS_PER_TERM = 200
_MAX_POSTINGS_PER_QUERY = 1500
_BATCH_SIZE = 64  # small enough to stay in the CPU cache
_WEIGHT_BITS = 14
_MAX_WEIGHT = (1 << _WEIGHT_BITS) - 1  # represents 1.0
_COSINE_BITS = 2 * _WEIGHT_BITS + 1
_MAX_COSINE = (1 << _COSINE_BITS) - 1


class Neighbors(NamedTuple):
    """Both have shape (queries, k), nearest first, padded with row -1 and cosine 0."""

    rows: IntArray
    cosines: FloatArray


class NeighborIndex:
    def __init__(
        self, corpus: Corpus, weights: Mapping[str, float], indexed_rows: Indices | None = None
    ) -> None:
        """`weights` selects the fields. Only `indexed_rows` are returned or affect the IDF."""
        self._corpus, self._field_weights = corpus, weights
        rows = np.asarray(range(len(corpus)) if indexed_rows is None else indexed_rows, np.int32)
        self._row_bits = len(corpus).bit_length()
        frequencies = np.concatenate(
            [corpus.fields[f].count_columns(len(corpus.vocabulary), indexed_rows) for f in weights]
        )
        self._idf = compute_idf(frequencies, len(rows)).astype(np.float32)
        self._posting_starts = compute_offsets(frequencies).astype(np.uint32)
        self._posting_lengths = np.minimum(frequencies, _MAX_POSTINGS_PER_TERM).astype(np.int16)
        # A posting needs only the low bits of its sort key: the weight and the row.
        posting_type = np.int32 if _WEIGHT_BITS + self._row_bits <= 32 else np.int64
        keys, start = np.empty(self._posting_starts[-1], np.int64), 0
        for batch in iterate_batches(len(rows)):
            batch_rows = rows[batch.start : batch.stop]
            for vectors in self._vectorize_fields(self._take_fields(corpus, batch_rows)):
                end = start + len(vectors.data)
                keys[start:end] = _pack(
                    vectors.indices,
                    (_MAX_WEIGHT - vectors.data, _WEIGHT_BITS),
                    (np.repeat(batch_rows, vectors.row_lengths), self._row_bits),
                )
                start = end
        keys.sort()
        self._postings = keys.astype(posting_type)

    def find_neighbors(
        self, rows: Indices, k: int, held_out_rows: HeldOutRows | None = None
    ) -> Neighbors:
        """Query rows of the corpus. `rows[i]` matches neither itself nor `held_out_rows[i]`."""
        if held_out_rows is None:
            held_out_rows = [[]] * len(rows)
        excluded_rows = [[row, *others] for row, others in zip(rows, held_out_rows, strict=True)]
        return self.query_neighbors(self._corpus.take_rows(rows), k, excluded_rows)

    def query_neighbors(self, queries: Corpus, k: int, held_out_rows: HeldOutRows) -> Neighbors:
        """Query any posts that are counted over the same vocabulary."""
        neighbors = Neighbors(np.full((len(queries), k), -1), np.zeros((len(queries), k)))
        for batch in batched(range(len(queries)), _BATCH_SIZE, strict=False):
            query_terms = self._select_query_terms(self._take_fields(queries, batch))
            pairs, cosines = self._compute_cosines(query_terms)
            excluded_pairs = [
                query << self._row_bits | int(row)
                for query, index in enumerate(batch)
                for row in held_out_rows[index]
            ]
            starts = np.searchsorted(pairs, excluded_pairs, "left")
            cosines[starts[np.searchsorted(pairs, excluded_pairs, "right") > starts]] = 0
            pair_queries, rows = _unpack(pairs, self._row_bits)
            ranking = _pack_and_sort(
                pair_queries, (_MAX_COSINE - cosines, _COSINE_BITS), (rows, self._row_bits)
            )
            counts = np.minimum(np.bincount(pair_queries[cosines > 0], minlength=len(batch)), k)
            starts = np.searchsorted(pair_queries, np.arange(len(batch)))
            nearest, rows = _unpack(ranking[concatenate_ranges(starts, counts)], self._row_bits)
            nearest_queries, distances = _unpack(nearest, _COSINE_BITS)
            cells = batch[0] + nearest_queries, concatenate_ranges(np.zeros_like(counts), counts)
            neighbors.rows[cells] = rows
            neighbors.cosines[cells] = (_MAX_COSINE - distances) / _MAX_WEIGHT**2
        return neighbors

    def vectorize(self, corpus: Corpus) -> CsrMatrix:
        """Return the unit vectors that are compared. Each field has its own range of columns."""
        fields = list(self._vectorize_fields([corpus.fields[name] for name in self._field_weights]))
        order = np.argsort(np.concatenate([field.row_indices for field in fields]), kind="stable")
        return CsrMatrix(
            np.sum([field.row_lengths for field in fields], axis=0),
            np.concatenate([field.indices for field in fields])[order],
            np.concatenate([field.data for field in fields])[order] / _MAX_WEIGHT,
        )

    def _take_fields(self, corpus: Corpus, rows: Indices) -> list[CsrMatrix]:
        return [corpus.fields[name].take_rows(rows) for name in self._field_weights]

    def _vectorize_fields(self, matrices: list[CsrMatrix]) -> Iterator[CsrMatrix]:
        """Yield each field's fixed-point TF-IDF, scaled to the field's share of a unit vector."""
        fields = list(zip(matrices, self._field_weights.values(), strict=True))
        squares = [np.where(matrix.row_lengths > 0, weight**2, 0) for matrix, weight in fields]
        total_norms = np.sqrt(np.sum(squares, axis=0))
        for index, (matrix, weight) in enumerate(fields):
            terms = matrix.indices + index * len(self._corpus.vocabulary)
            values = np.log(matrix.data, dtype=np.float32)
            values += 1
            values *= self._idf.take(terms)
            norms = np.maximum(total_norms * np.sqrt(matrix.sum_rows(values**2)), 1e-9)
            scales = (_MAX_WEIGHT * weight / norms).astype(np.float32)
            values *= np.repeat(scales, matrix.row_lengths)
            yield CsrMatrix(matrix.row_lengths, terms, values.astype(np.int16))

    def _select_query_terms(self, matrices: list[CsrMatrix]) -> CsrMatrix:
        """Return each query's highest-weighted terms, up to its budget of postings."""
        term_bits = len(self._idf).bit_length()
        fields = list(self._vectorize_fields(matrices))
        keys = _pack_and_sort(
            np.concatenate([field.row_indices for field in fields]),
            (_MAX_WEIGHT - np.concatenate([field.data for field in fields]), _WEIGHT_BITS),
            (np.concatenate([field.indices for field in fields]), term_bits),
        )
        keys, terms = _unpack(keys, term_bits)
        row_lengths = np.sum([field.row_lengths for field in fields], axis=0)
        queries = CsrMatrix(row_lengths, terms, ~keys & _MAX_WEIGHT)
        visited = compute_offsets(self._posting_lengths[terms])
        visited = visited[:-1] - np.repeat(visited[queries.indptr[:-1]], row_lengths)
        return queries.filter_entries(visited < _MAX_POSTINGS_PER_QUERY)

    def _compute_cosines(self, queries: CsrMatrix) -> tuple[IntArray, IntArray]:
        """Return the packed, sorted (query, row) pairs that share a term, and their cosines."""
        lengths = self._posting_lengths[queries.indices]
        entries = concatenate_ranges(self._posting_starts[queries.indices], lengths)
        postings, rows = _unpack(self._postings[entries], self._row_bits)
        products = (~postings & _MAX_WEIGHT) * np.repeat(queries.data, lengths)
        keys = _pack_and_sort(
            np.repeat(queries.row_indices, lengths),
            (rows, self._row_bits),
            (products, _COSINE_BITS),
        )
        pairs, products = _unpack(keys, _COSINE_BITS)
        starts = find_run_boundaries(pairs)[:-1]
        return pairs[starts], np.add.reduceat(products, starts)


def _pack(high_column: IntArray, *columns: tuple[IntArray, int]) -> IntArray:
    """Return one integer key per item. Each of `columns` comes with its width in bits."""
    keys = high_column.astype(np.int64)
    for column, bit_count in columns:
        keys <<= bit_count
        keys |= column
    return keys


def _pack_and_sort(high_column: IntArray, *columns: tuple[IntArray, int]) -> IntArray:
    keys = _pack(high_column, *columns)
    keys.sort()
    return keys


def _unpack(keys: IntArray, bit_count: int) -> tuple[IntArray, IntArray]:
    """Return the high bits and the low `bit_count` bits of `keys`."""
    return keys >> bit_count, keys & ((1 << bit_count) - 1)
