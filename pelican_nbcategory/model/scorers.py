"""The features of each (post, class) pair, which the classifier sums with fitted weights."""

import os
from bisect import bisect_left
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple, Protocol
lazy from concurrent.futures import ThreadPoolExecutor

import numpy as np

from .counts import ClassTermCounts, FeatureCounts, HeldOutLabels, HeldOutPairs, HeldOutRows
from .naive_bayes import VARIANTS, NaiveBayes
from .neighbors import NeighborIndex, Neighbors
from .priors import AuthorPrior, DatePrior, SampleMetadata
from .sparse import BoolArray, Corpus, CsrMatrix, FloatArray, Indices, IntArray, sum_by_index

_NEIGHBOR_COUNT = 20
_NEIGHBORS_PER_CLASS = 3
# Added to the highest cosine before dividing by it, so that weak similarities stay small.
_COSINE_SMOOTHING = 0.05
# An inflection ("recipe" for "Recipes") may differ in its last letters, and has a lower weight.
_MAX_SUFFIX_LENGTH = 2
_MIN_STEM_LENGTH = 4
_INFLECTION_WEIGHT = 0.8
# With fewer entries in the main field, a second thread saves no time.
_MIN_ENTRIES_FOR_THREADS = 300_000


class Field(Protocol):
    """The attributes that the model reads from a field definition."""

    @property
    def name(self) -> str: ...
    @property
    def feature_kinds(self) -> Sequence[str]: ...
    @property
    def similarity_weight(self) -> float: ...
    @property
    def is_main(self) -> bool: ...
    @property
    def is_optional(self) -> bool: ...
    @property
    def is_topical(self) -> bool: ...


class Feature(NamedTuple):
    source: str  # a field, or another attribute of the post or the class
    kind: str

    @property
    def name(self) -> str:
        """The feature's key in the coefficients file."""
        return f"{self.source}.{self.kind}"


SIZE = Feature("size", "prior")
DATE = Feature("date", "lift")
AUTHOR = Feature("author", "lift")
MAX_COSINE = Feature("neighbours", "max_cosine")
MEAN_COSINE = Feature("neighbours", "mean_cosine")


class FeatureSchema:
    """The features for a list of field definitions. The model itself names no field."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self.fields = fields
        (self.main_field,) = (field.name for field in fields if field.is_main)
        self.optional_fields = [field.name for field in fields if field.is_optional]
        self.topical_fields = [field.name for field in fields if field.is_topical]
        self.similarity_weights = {
            field.name: field.similarity_weight for field in fields if field.similarity_weight
        }
        self.features = [
            Feature(field.name, kind) for field in fields for kind in field.feature_kinds
        ]
        self.features += [MAX_COSINE, MEAN_COSINE, DATE, AUTHOR, SIZE]

    def select_sources(self, sources: Container[str]) -> BoolArray:
        return np.array([feature.source in sources for feature in self.features])

    def select_kinds(self, kinds: Container[str]) -> BoolArray:
        return np.array([feature.kind in kinds for feature in self.features])

    def find_features(self, source: str, kinds: Container[str]) -> list[int]:
        return [i for i, f in enumerate(self.features) if f.source == source and f.kind in kinds]


class SampleBatch(NamedTuple):
    """Posts to score, with one item of `held_out_rows` and `metadata` per row of `corpus`."""

    corpus: Corpus
    held_out_rows: HeldOutRows
    metadata: Sequence[SampleMetadata]

    @classmethod
    def from_corpus(cls, corpus: Corpus) -> SampleBatch:
        """Return samples that have no metadata and hold out no training row."""
        return cls(corpus, [[]] * len(corpus), [SampleMetadata()] * len(corpus))

    def take_rows(self, rows: Indices) -> SampleBatch:
        return SampleBatch(
            self.corpus.take_rows(rows),
            [self.held_out_rows[row] for row in rows],
            [self.metadata[row] for row in rows],
        )


class ClassFeatures(NamedTuple):
    values: FloatArray  # (samples, classes, features)
    class_sizes: FloatArray  # (samples, classes), without the held-out rows
    known_fraction: FloatArray  # (samples,): of the squared TF-IDF, in terms of the training set
    has_optional_fields: BoolArray  # (samples,): whether no optional field is empty
    neighbors: Neighbors


class TermContributions(NamedTuple):
    """Each array has one item per entry of the explained samples."""

    margins: FloatArray  # the term's contribution to the first class less that to the second
    first_rates: FloatArray  # the fraction of the first class's rows that have the term
    second_rates: FloatArray


class FeatureExtractor:
    def __init__(
        self,
        training: SampleBatch,
        labels: CsrMatrix,
        class_names: Sequence[Sequence[str]],
        schema: FeatureSchema,
    ) -> None:
        """`labels` is a (rows, classes) indicator matrix. `class_names` are tokenized."""
        corpus, class_count = training.corpus, len(class_names)
        self.schema, self.labels = schema, labels
        self.class_sizes = labels.sum_columns(class_count)
        self._name_matcher = ClassNameMatcher(corpus, class_names)
        self.date_prior = DatePrior(training.metadata, labels, class_count)
        self._author_prior = AuthorPrior(training.metadata, labels, class_count)
        is_large = len(corpus.fields[schema.main_field].data) >= _MIN_ENTRIES_FOR_THREADS
        self._uses_threads = is_large and (os.process_cpu_count() or 1) > 1
        self.neighbor_index, self.models = self._call_both(
            lambda: NeighborIndex(corpus, schema.similarity_weights),
            lambda: {field.name: self._fit_field(corpus, field) for field in schema.fields},
        )

    def extract_features(self, samples: SampleBatch) -> ClassFeatures:
        corpus, schema = samples.corpus, self.schema
        held_out = HeldOutLabels.from_rows(samples.held_out_rows, self.labels)
        pairs = HeldOutPairs.from_affected_classes(held_out)
        class_sizes = pairs.count_remaining_rows(self.class_sizes, len(corpus))
        values = np.empty((*class_sizes.shape, len(schema.features)))
        neighbors, results = self._call_both(
            lambda: self.find_neighbors(samples),
            lambda: {f: m.score_rows(corpus.fields[f], pairs) for f, m in self.models.items()},
        )
        max_cosines, cosine_sums = self._aggregate_cosines(neighbors)
        scales = max_cosines.max(axis=1, keepdims=True) + _COSINE_SMOOTHING
        for feature, value in (
            (MAX_COSINE, max_cosines / scales),
            (MEAN_COSINE, cosine_sums / _NEIGHBORS_PER_CLASS / scales),
            (DATE, self.date_prior.score_samples(samples.metadata, held_out)),
            (AUTHOR, self._author_prior.score_samples(samples.metadata, held_out, class_sizes)),
            (SIZE, np.log(np.maximum(class_sizes, 1))),
        ):
            values[..., schema.features.index(feature)] = value
        for field, result in results.items():
            matrix = corpus.fields[field]
            values[..., schema.find_features(field, VARIANTS)] = np.moveaxis(result.scores, 0, -1)
            for index in schema.find_features(field, ["name"]):
                values[..., index] = self._name_matcher.match_names(matrix)
            if field == schema.main_field:
                known_fraction = matrix.sum_rows(result.values[0] ** 2 * result.is_known)
        has_optional_fields = np.ones(len(corpus), bool)
        for field in schema.optional_fields:
            has_optional_fields &= corpus.fields[field].row_lengths > 0
        return ClassFeatures(values, class_sizes, known_fraction, has_optional_fields, neighbors)

    def compute_term_contributions(
        self, samples: SampleBatch, class_pairs: IntArray, weights: FloatArray
    ) -> dict[str, TermContributions]:
        """Return them by field. `class_pairs` is (samples, 2); `weights`, (samples, features)."""
        held_out = HeldOutLabels.from_rows(samples.held_out_rows, self.labels)
        affected_pairs = HeldOutPairs.from_affected_classes(held_out)
        compared_pairs = [HeldOutPairs.from_classes(held_out, side) for side in class_pairs.T]
        contributions = {}
        for field, model in self.models.items():
            matrix = samples.corpus.fields[field]
            queries = model.counts.remap_terms(matrix)
            first, second = (
                model.counts.get_held_out_counts(queries, pairs)[1] for pairs in compared_pairs
            )
            variant_weights = weights.T[self.schema.find_features(field, VARIANTS)]
            values = model.score_rows(matrix, affected_pairs).values
            differences = model.compute_weights(first) - model.compute_weights(second)
            margins = (variant_weights[:, matrix.row_indices] * values * differences).sum(axis=0)
            contributions[field] = TermContributions(margins, _get_rates(first), _get_rates(second))
        return contributions

    def find_neighbors(self, samples: SampleBatch) -> Neighbors:
        corpus, held_out_rows, _ = samples
        return self.neighbor_index.query_neighbors(corpus, _NEIGHBOR_COUNT, held_out_rows)

    def _call_both[A, B](self, first: Callable[[], A], second: Callable[[], B]) -> tuple[A, B]:
        """NumPy releases the GIL, so the neighbor search can overlap with naive Bayes."""
        if not self._uses_threads:
            return first(), second()
        with ThreadPoolExecutor(1) as pool:
            future, second_result = pool.submit(first), second()
            return future.result(), second_result

    def _fit_field(self, corpus: Corpus, field: Field) -> NaiveBayes:
        matrix, class_count = corpus.fields[field.name], len(self.class_sizes)
        counts = FeatureCounts(
            matrix, self.labels, class_count, len(corpus.vocabulary), binary=True
        )
        return NaiveBayes(counts, [VARIANTS[k] for k in field.feature_kinds if k in VARIANTS])

    def _aggregate_cosines(self, neighbors: Neighbors) -> tuple[FloatArray, FloatArray]:
        """Return two (samples, classes) arrays: the highest cosine, and the sum of the top few."""
        sample_count, class_count = len(neighbors.rows), len(self.class_sizes)
        neighbor_labels = self.labels.take_rows(neighbors.rows.ravel())
        cells = neighbor_labels.row_indices // _NEIGHBOR_COUNT * class_count
        cells += neighbor_labels.indices
        order = np.argsort(cells, kind="stable")
        cells = cells[order]
        cosines = neighbors.cosines.ravel()[neighbor_labels.row_indices[order]]
        ranks = np.arange(len(cells)) - np.searchsorted(cells, cells)
        max_cosines, cosine_sums = (
            sum_by_index(cells[ranks < count], cosines[ranks < count], sample_count * class_count)
            for count in (1, _NEIGHBORS_PER_CLASS)
        )
        return max_cosines.reshape(-1, class_count), cosine_sums.reshape(-1, class_count)


class ClassNameMatcher:
    """Finds the words of each class's name in a post. It needs no training row."""

    def __init__(self, corpus: Corpus, class_names: Sequence[Sequence[str]]) -> None:
        words = sorted({word for name in class_names for word in name})
        self._word_weights = np.zeros((len(words), len(class_names)))
        for class_index, name in enumerate(map(set, class_names)):
            for word in name:
                self._word_weights[bisect_left(words, word), class_index] = 1 / len(name)
        self._term_ranges = [find_inflection_range(corpus.vocabulary, word) for word in words]
        self._exact_terms = [corpus.find_term(word) for word in words]
        self._is_name_term = np.zeros(len(corpus.vocabulary), bool)
        for start, end in self._term_ranges:
            self._is_name_term[start:end] = True

    def match_names(self, matrix: CsrMatrix) -> FloatArray:
        """Return (rows, classes): the squared fraction of the name's words that the row has."""
        entries = np.flatnonzero(self._is_name_term.take(matrix.indices))
        entries = entries[np.argsort(matrix.indices[entries])]
        terms, entry_rows = matrix.indices[entries], matrix.row_indices[entries]
        matches = np.zeros((len(matrix), len(self._term_ranges)))
        entry_ranges = np.searchsorted(terms, np.array(self._term_ranges, np.int32).reshape(-1, 2))
        for word, (start, end) in enumerate(entry_ranges.tolist()):
            if start < end:
                rows = entry_rows[start:end]
                matches[rows, word] = _INFLECTION_WEIGHT
                matches[rows[terms[start:end] == self._exact_terms[word]], word] = 1
        return (matches @ self._word_weights) ** 2


def find_inflection_range(vocabulary: list[str], word: str) -> tuple[int, int]:
    """Return the index range, in the sorted `vocabulary`, of the terms with the stem of `word`."""
    stem = word[: max(len(word) - _MAX_SUFFIX_LENGTH, _MIN_STEM_LENGTH)]
    upper_bound = stem + ("\uffff" if len(stem) >= _MIN_STEM_LENGTH else "\0")
    return bisect_left(vocabulary, stem), bisect_left(vocabulary, upper_bound)


def _get_rates(entries: ClassTermCounts) -> FloatArray:
    return entries.counts / np.maximum(entries.totals.row_count, 1)[entries.total_indices]
