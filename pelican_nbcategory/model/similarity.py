"""Rank similar documents: retrieve candidates from the neighbor index, then score them exactly.

Each query scores a bounded number of candidates, so ranking a whole corpus takes linear time.
docs/related.md gives the formula, and benchmarks/related.py fits the weights.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .coefficients import COEFFICIENTS
from .neighbors import NeighborIndex
from .sparse import BoolArray, Corpus, CsrMatrix, FloatArray, IntArray

# The columns of `Candidates.features`.
FEATURE_NAMES = ("text", "title", "tags", "date_distance")
FEATURE_WEIGHTS = np.array([COEFFICIENTS["related"][name] for name in FEATURE_NAMES])
_COSINE_OFFSET = 0.02
_NEIGHBOR_CANDIDATE_COUNT = 30
_DATE_WINDOW = 3
# A term of one document matches no other, yet it shows that the document has a topic of its own.
_SINGLETON_WEIGHT = 0.5
# A match is confident if the weighted sum of its text, title and tag cosines reaches
# margin + factor * the query's mean text cosine, which estimates the overlap due to chance.
_CONFIDENCE_WEIGHTS = np.array([1.0, 0.3, 0.1])
_CONFIDENCE_MARGIN = 0.1
_CONFIDENCE_FACTOR = 1.5


class SimilarityFields(NamedTuple):
    """The names of the corpus fields that are compared."""

    text: str
    title: str
    tags: str


class Candidates(NamedTuple):
    """The candidates of one query. Each array has one row for each candidate."""

    rows: IntArray
    features: FloatArray
    is_confident: BoolArray


class Match(NamedTuple):
    row: int
    score: float  # from 0 to 1
    is_confident: bool  # whether the similarity is clearly above chance


class SimilarityIndex:
    def __init__(
        self,
        corpus: Corpus,
        indexed_rows: Sequence[int],
        dates: FloatArray,
        fields: SimilarityFields,
        retrieval_weights: Mapping[str, float],
    ) -> None:
        """Any row of `corpus` can be a query. Only `indexed_rows` are results or affect weights.

        `dates` has a value for each row of `corpus`, which is NaN if the date is unknown.
        """
        rows = np.asarray(indexed_rows, np.intp)
        self._neighbors = NeighborIndex(corpus, retrieval_weights, rows)
        term_count = len(corpus.vocabulary)
        text_weights = _compute_term_weights(corpus.fields[fields.text], rows, term_count)
        tag_weights = _compute_term_weights(corpus.fields[fields.tags], rows, term_count)
        self._text = _normalize_rows(corpus.fields[fields.text], text_weights)
        self._title = _normalize_rows(corpus.fields[fields.title], text_weights)
        self._tags = _normalize_rows(corpus.fields[fields.tags], tag_weights)
        self._query_vector = np.zeros(term_count, np.float32)
        self._mean_cosines = _compute_mean_cosines(self._text, rows, term_count)

        dated_rows = rows[~np.isnan(dates[rows])]
        self._rows_by_date = dated_rows[np.argsort(dates[dated_rows], kind="stable")]
        ranks = np.searchsorted(dates[self._rows_by_date], dates)
        self._date_ranks = np.where(np.isnan(dates), np.nan, ranks)
        self._mean_date_distance = len(rows) / 3

    def find_matches(
        self, rows: Sequence[int], excluded_rows: Sequence[Sequence[int]], count: int
    ) -> list[list[Match]]:
        """Return up to `count` matches for each of `rows`, best first. Ties go to the lower row."""
        ones = np.ones(1)
        max_logit = FEATURE_WEIGHTS @ _stack_features(ones, ones, ones, np.zeros(1))[0]
        matches = []
        for candidates in self.find_candidates(rows, excluded_rows):
            logits = candidates.features @ FEATURE_WEIGHTS
            # The root puts the score on the scale of a cosine.
            scores = np.exp((logits - max_logit) / FEATURE_WEIGHTS[:2].sum()).round(6)
            best = np.argsort(-scores, kind="stable")[:count]
            matches.append(
                [
                    Match(
                        int(candidates.rows[i]), float(scores[i]), bool(candidates.is_confident[i])
                    )
                    for i in best
                ]
            )
        return matches

    def find_candidates(
        self, rows: Sequence[int], excluded_rows: Sequence[Sequence[int]]
    ) -> list[Candidates]:
        """Return the candidates that share a term with `rows[i]`, without `excluded_rows[i]`."""
        neighbors = self._neighbors.find_neighbors(rows, _NEIGHBOR_CANDIDATE_COUNT, excluded_rows)
        results = []
        for row, neighbor_rows, excluded in zip(
            rows, neighbors.rows.tolist(), excluded_rows, strict=True
        ):
            unique_rows = {*neighbor_rows, *self._get_rows_near_in_date(row)} - {-1, row, *excluded}
            results.append(self._score_candidates(row, np.array(sorted(unique_rows), np.intp)))
        return results

    def _get_rows_near_in_date(self, row: int) -> list[int]:
        if np.isnan(rank := self._date_ranks[row]):
            return []
        start = max(int(rank) - _DATE_WINDOW, 0)
        return list(self._rows_by_date[start : int(rank) + _DATE_WINDOW + 1].tolist())

    def _score_candidates(self, row: int, rows: IntArray) -> Candidates:
        cosines, title_in_text = self._multiply([self._text, self._title], row, self._text, rows)
        (text_in_title,) = self._multiply([self._text], row, self._title, rows)
        (tag_cosines,) = self._multiply([self._tags], row, self._tags, rows)
        distances = np.abs(self._date_ranks[rows] - self._date_ranks[row])
        distances[np.isnan(distances)] = self._mean_date_distance
        title_cosines = (title_in_text + text_in_title) / 2
        features = _stack_features(cosines, title_cosines, tag_cosines, distances)
        overlaps = _CONFIDENCE_WEIGHTS @ (cosines, title_cosines, tag_cosines)
        is_confident = overlaps >= _CONFIDENCE_MARGIN + _CONFIDENCE_FACTOR * self._mean_cosines[row]
        shares_term = cosines + tag_cosines > 0
        return Candidates(rows[shares_term], features[shares_term], is_confident[shares_term])

    def _multiply(
        self, queries: Sequence[CsrMatrix], row: int, targets: CsrMatrix, target_rows: IntArray
    ) -> FloatArray:
        """Return the dot products of `row` of each of `queries` with `target_rows` of `targets`."""
        products = np.zeros((len(queries), len(target_rows)))
        entries = targets.get_entry_indices(target_rows)
        selected = CsrMatrix(
            targets.row_lengths[target_rows],
            targets.indices[entries].astype(np.intp),
            targets.data[entries],
        )
        for result, query in zip(products, queries, strict=True):
            span = slice(*query.indptr[row : row + 2])
            self._query_vector[query.indices[span]] = query.data[span]
            result[:] = selected.sum_rows(self._query_vector[selected.indices] * selected.data)
            self._query_vector[query.indices[span]] = 0
        return products


def _stack_features(
    text_cosines: FloatArray,
    title_cosines: FloatArray,
    tag_cosines: FloatArray,
    date_distances: FloatArray,
) -> FloatArray:
    columns = (
        np.log(text_cosines + _COSINE_OFFSET),
        np.log(title_cosines + _COSINE_OFFSET),
        tag_cosines,
        np.log1p(date_distances),
    )
    return np.array(columns).T


def _compute_term_weights(counts: CsrMatrix, rows: IntArray, term_count: int) -> FloatArray:
    """Return IDF times burstiness: a term that repeats where it occurs is likely to be a topic."""
    document_frequency = np.maximum(counts.count_columns(term_count, rows), 1)
    mean_count = counts.sum_columns(term_count, rows) / document_frequency
    weights = np.log((len(rows) + 1) / document_frequency) * (1 + np.log(np.maximum(mean_count, 1)))
    weights[document_frequency == 1] *= _SINGLETON_WEIGHT
    return np.asarray(weights, np.float32)


def _compute_mean_cosines(
    vectors: CsrMatrix, indexed_rows: IntArray, term_count: int
) -> FloatArray:
    """Return each row's mean cosine with the indexed rows other than itself."""
    is_indexed = np.zeros(len(vectors), bool)
    is_indexed[indexed_rows] = True
    vector_sum = vectors.sum_columns(term_count, indexed_rows).astype(np.float32)
    totals = np.concatenate(
        [b.sum_rows(b.data * vector_sum.take(b.indices)) for b in vectors.take_batches()]
    )
    totals -= is_indexed & (vectors.row_lengths > 0)  # A unit vector's cosine with itself is 1.
    return np.asarray(totals / np.maximum(len(indexed_rows) - is_indexed, 1))


def _normalize_rows(counts: CsrMatrix, term_weights: FloatArray) -> CsrMatrix:
    parts = []
    for batch in counts.take_batches():
        weights = (1 + np.log(batch.data, dtype=np.float32)) * term_weights.take(batch.indices)
        norms = np.sqrt(batch.sum_rows(weights**2)).astype(np.float32)
        parts.append(weights / np.repeat(norms, batch.row_lengths))
    return counts.with_data(np.concatenate(parts))
