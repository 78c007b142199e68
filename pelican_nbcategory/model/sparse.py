"""The sparse matrix type, and the term counts of a site's posts.

Implemented in NumPy because importing SciPy takes longer than most audits.
"""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

IntArray = NDArray[np.integer[Any]]
FloatArray = NDArray[np.floating[Any]]
BoolArray = NDArray[np.bool_]
Indices = IntArray | Sequence[int]
FieldCounts = Mapping[str, Mapping[str, int]]

# From this mean number of entries per range, copying slices is faster than fancy indexing.
_MIN_SLICE_LENGTH = 100
# Arrays of this many rows are small enough to bound memory, and to be reused by the allocator.
_BATCH_SIZE = 300


def iterate_batches(row_count: int) -> Iterator[range]:
    for start in range(0, row_count, _BATCH_SIZE):
        yield range(start, min(start + _BATCH_SIZE, row_count))


def compute_offsets(lengths: IntArray) -> IntArray:
    """Return the start of each consecutive range, followed by the end of the last."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def concatenate_ranges(starts: IntArray, lengths: IntArray) -> IntArray:
    """Return `range(start, start + length)` for each pair, concatenated."""
    offsets = compute_offsets(lengths)
    positions: IntArray = np.repeat(starts - offsets[:-1], lengths)
    positions += np.arange(offsets[-1])
    return positions


def find_run_boundaries(values: IntArray) -> IntArray:
    """Return the start of each run of equal `values`, followed by the end of the last."""
    is_boundary = np.ones(len(values) + 1, bool)
    is_boundary[1:-1] = values[1:] != values[:-1]
    return np.flatnonzero(is_boundary)


@dataclass(frozen=True)
class CsrMatrix:
    """A compressed sparse row matrix. The number of columns is not stored.

    Row `i` has `row_lengths[i]` entries, with columns in `indices` and values in `data`.
    A row has each column at most once, in any order.
    """

    row_lengths: IntArray
    indices: IntArray
    data: NDArray[Any]

    @classmethod
    def from_entries(
        cls, rows: IntArray, columns: IntArray, values: NDArray[Any] | None, row_count: int
    ) -> CsrMatrix:
        """Sum `values` by (row, column), or count the pairs if `values` is None.

        The result has float data and sorted columns.
        """
        width = int(columns.max(initial=0)) + 1
        keys = _pack_keys(rows, columns, row_count, width)
        if values is None:
            keys.sort()
            boundaries = find_run_boundaries(keys)
            keys, data = keys[boundaries[:-1]], np.diff(boundaries).astype(float)
        else:
            keys, inverse = np.unique(keys, return_inverse=True)
            data = np.bincount(inverse, values, len(keys)).astype(float, copy=False)
        rows = keys // width
        keys -= rows * width
        return cls(np.bincount(rows, minlength=row_count), keys.astype(np.intp), data)

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]]) -> CsrMatrix:
        """Return the indicator matrix that has a 1 in each listed column of each row."""
        indices = np.fromiter(chain.from_iterable(rows), np.intp)
        return cls(np.fromiter(map(len, rows), np.intp), indices, np.ones(len(indices)))

    @classmethod
    def from_parts(cls, parts: Sequence[CsrMatrix]) -> CsrMatrix:
        """Return the rows of each of `parts` in turn."""
        if len(parts) == 1:
            return parts[0]
        columns = zip(*((p.row_lengths, p.indices, p.data) for p in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.row_lengths)

    @cached_property
    def indptr(self) -> IntArray:
        return compute_offsets(self.row_lengths)

    @cached_property
    def row_indices(self) -> IntArray:
        """The row of each entry."""
        return np.repeat(np.arange(len(self)), self.row_lengths)

    def get_row(self, row: int) -> list[int]:
        """Return the columns of one row's entries."""
        columns: list[int] = self.indices[self.indptr[row] : self.indptr[row + 1]].tolist()
        return columns

    def get_entry_indices(self, rows: IntArray) -> IntArray:
        """Return the positions in `indices` and `data` of the entries of `rows`."""
        return concatenate_ranges(self.indptr[rows], self.row_lengths[rows])

    def get_values(self, rows: IntArray, columns: IntArray) -> FloatArray:
        """Return the value at each (row, column), or zero. Sorted queries are the fastest."""
        keys, values, width = self._lookup_table
        if not len(keys):
            return np.zeros(len(rows))
        # No entry is in the last column, which stands for every column beyond the stored ones.
        query_keys = _pack_keys(rows, np.minimum(columns, width - 1), len(self), width)
        positions = np.minimum(np.searchsorted(keys, query_keys), len(keys) - 1)
        return np.where(keys[positions] == query_keys, values[positions], 0.0)

    def take_rows(self, rows: Indices) -> CsrMatrix:
        """Return the matrix of `rows`, in that order. Row -1 is empty. It can share arrays."""
        selected = np.asarray(rows, np.intp)
        if len(selected) == len(self) and np.array_equal(selected, np.arange(len(self))):
            return self
        starts = self.indptr[selected]
        lengths = np.where(selected < 0, 0, self.indptr[selected + 1] - starts)
        ends = starts + lengths
        breaks = np.flatnonzero(starts[1:] != ends[:-1])
        if lengths.sum() < _MIN_SLICE_LENGTH * (len(breaks) + 1):
            entries = concatenate_ranges(starts, lengths)
            return CsrMatrix(lengths, self.indices[entries], self.data[entries])
        if not len(breaks):
            span = slice(starts[0], ends[-1])
            return CsrMatrix(lengths, self.indices[span], self.data[span])
        slice_starts, slice_ends = starts[np.append(0, breaks + 1)], ends[np.append(breaks, -1)]
        slices = list(map(slice, slice_starts.tolist(), slice_ends.tolist(), strict=True))
        indices = np.concatenate([self.indices[part] for part in slices])
        return CsrMatrix(lengths, indices, np.concatenate([self.data[part] for part in slices]))

    def take_batches(self, rows: Indices | None = None) -> Iterator[CsrMatrix]:
        """Yield `take_rows(rows)`, by default of all rows, as consecutive parts. At least one."""
        selected = np.arange(len(self)) if rows is None else np.asarray(rows, np.intp)
        boundaries = range(_BATCH_SIZE, len(selected), _BATCH_SIZE)
        return map(self.take_rows, np.split(selected, boundaries))

    def combine_rows(self, rows: IntArray, weights: FloatArray) -> CsrMatrix:
        """Return the matrix whose row `i` is the sum of `rows[i]`, weighted by `weights[i]`.

        `rows` and `weights` have shape (n, k). Row -1 is empty.
        """
        selected = self.take_rows(rows.ravel())
        values = selected.data * weights.ravel()[selected.row_indices]
        targets = selected.row_indices // max(rows.shape[1], 1)
        return CsrMatrix.from_entries(targets, selected.indices, values, len(rows))

    def filter_entries(self, mask: BoolArray) -> CsrMatrix:
        """Return the same rows with only the entries where `mask` is true."""
        row_lengths = np.diff(np.searchsorted(np.flatnonzero(mask), self.indptr))
        return CsrMatrix(row_lengths, self.indices[mask], self.data[mask])

    def remap_columns(self, new_columns: IntArray) -> CsrMatrix:
        """Return the matrix with column `j` renumbered to `new_columns[j]`."""
        indices = new_columns.astype(np.int32, copy=False)[self.indices]  # `take` would copy them.
        return CsrMatrix(self.row_lengths, indices, self.data)

    def with_data(self, data: NDArray[Any]) -> CsrMatrix:
        return CsrMatrix(self.row_lengths, self.indices, data)

    def sum_rows(self, values: FloatArray) -> FloatArray:
        """Return each row's sum of `values`, which has one item per entry."""
        sums, nonempty_rows = np.zeros(len(self)), np.flatnonzero(self.row_lengths)
        sums[nonempty_rows] = np.add.reduceat(values, self.indptr[nonempty_rows], dtype=float)
        return sums

    def sum_columns(self, column_count: int, rows: Indices | None = None) -> FloatArray:
        """Return the sum of each column over `rows`, by default over all rows."""
        sums = np.zeros(column_count)
        for batch in [self] if rows is None else self.take_batches(rows):
            np.add.at(sums, batch.indices, batch.data.astype(float, copy=False))
        return sums

    def count_columns(self, column_count: int, rows: Indices | None = None) -> IntArray:
        """Return the number of `rows`, by default of all rows, that have each column."""
        counts = np.zeros(column_count, np.intp)
        for batch in [self] if rows is None else self.take_batches(rows):
            np.add.at(counts, batch.indices, 1)  # np.bincount would copy the indices.
        return counts

    def to_dense(self, column_count: int) -> FloatArray:
        dense = np.zeros((len(self), column_count))
        dense[self.row_indices, self.indices] = self.data
        return dense

    @cached_property
    def _lookup_table(self) -> tuple[IntArray, FloatArray, int]:
        """The sorted keys `row * width + column`, their values, and `width`."""
        width = int(self.indices.max(initial=0)) + 2
        rows = np.repeat(np.arange(len(self), dtype=np.int32), self.row_lengths)
        keys = _pack_keys(rows, self.indices, len(self), width)
        if (keys[1:] > keys[:-1]).all():
            return keys, self.data, width
        order = np.argsort(keys)
        return keys[order], self.data[order], width


def sum_by_index(indices: IntArray, values: FloatArray | None, length: int) -> FloatArray:
    """Return `np.bincount` as floats, which it does not give for empty or unweighted input."""
    return np.bincount(indices, values, length).astype(float, copy=False)


def _pack_keys(rows: IntArray, columns: IntArray, row_count: int, width: int) -> IntArray:
    # 32-bit keys sort twice as fast.
    keys: IntArray = rows.astype(np.int32 if row_count * width < 2**31 else np.int64)
    keys *= width
    keys += columns
    return keys


@dataclass(frozen=True)
class Corpus:
    """One (posts, terms) count matrix per field, over a shared vocabulary.

    The vocabulary is sorted, so no result depends on the order in which posts were read.
    """

    vocabulary: list[str]
    fields: dict[str, CsrMatrix]

    @classmethod
    def from_counts(cls, fields: Iterable[str], posts: Iterable[FieldCounts]) -> Corpus:
        """Consume `posts` lazily, so that only one post's dictionaries are in memory."""
        term_ids: defaultdict[str, int] = defaultdict(count().__next__)
        buffers = {field: (array("i"), array("i"), array("i")) for field in fields}
        for post in posts:
            for field, (row_lengths, indices, data) in buffers.items():
                term_counts = post.get(field, {})
                row_lengths.append(len(term_counts))
                indices.fromlist(list(map(term_ids.__getitem__, term_counts)))
                data.fromlist(list(term_counts.values()))
        vocabulary = sorted(term_ids)
        ranks = np.empty(len(vocabulary), np.int32)
        ranks[list(map(term_ids.__getitem__, vocabulary))] = np.arange(len(vocabulary))
        matrices = {name: CsrMatrix(*map(np.asarray, arrays)) for name, arrays in buffers.items()}
        return cls(vocabulary, matrices).remap_terms(vocabulary, ranks)

    def __len__(self) -> int:
        return len(next(iter(self.fields.values())))

    def find_term(self, term: str) -> int | None:
        index = bisect_left(self.vocabulary, term)
        return index if self.vocabulary[index : index + 1] == [term] else None

    def take_rows(self, rows: Indices) -> Corpus:
        selected = np.asarray(rows, np.intp)
        fields = {name: matrix.take_rows(selected) for name, matrix in self.fields.items()}
        return Corpus(self.vocabulary, fields)

    def remap_terms(self, vocabulary: list[str], new_indices: IntArray) -> Corpus:
        """Return the corpus over `vocabulary`, in which term `j` has index `new_indices[j]`."""
        fields = {name: matrix.remap_columns(new_indices) for name, matrix in self.fields.items()}
        return Corpus(vocabulary, fields)

    def concatenate(self, other: Corpus, rows: Indices | None = None) -> Corpus:
        """Return these posts followed by those of `other`, over the union of the vocabularies.

        `rows` selects from that result, which saves copying it twice.
        """
        selected = np.arange(len(self) + len(other)) if rows is None else np.asarray(rows, np.intp)
        if not (len(self) and len(other) and len(selected)):
            return (self if len(self) else other).take_rows(selected)
        new_terms = [term for term in other.vocabulary if self.find_term(term) is None]
        vocabulary = sorted(self.vocabulary + new_terms) if new_terms else self.vocabulary

        def find_indices(terms: list[str]) -> IntArray:
            return np.array([bisect_left(vocabulary, term) for term in terms], np.intp)

        top, bottom = self, other.remap_terms(vocabulary, find_indices(other.vocabulary))
        if new_terms:
            own_indices = np.delete(np.arange(len(vocabulary)), find_indices(new_terms))
            top = self.remap_terms(vocabulary, own_indices)
        parts = [
            top.take_rows(run) if run[0] < len(top) else bottom.take_rows(run - len(top))
            for run in np.split(selected, np.flatnonzero(np.diff(selected < len(top))) + 1)
        ]
        fields = {f: CsrMatrix.from_parts([part.fields[f] for part in parts]) for f in self.fields}
        return Corpus(vocabulary, fields)

    def drop_unused_terms(self) -> Corpus:
        is_used = np.zeros(len(self.vocabulary), bool)
        for matrix in self.fields.values():
            is_used[matrix.indices] = True
        if is_used.all():
            return self
        vocabulary = list(compress(self.vocabulary, is_used.tolist()))
        return self.remap_terms(vocabulary, np.cumsum(is_used) - 1)
