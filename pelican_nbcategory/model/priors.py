"""Class priors conditional on a post's date and on its author.

Each score is a log lift: the class's share of a subset of the posts over its share of all posts.
It is zero where the subset is uninformative: with no dates, one date or one author.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .counts import HeldOutLabels
from .sparse import BoolArray, CsrMatrix, FloatArray, IntArray

# Window sizes, in posts on one side. A nearer post is in more windows, so it has more weight.
_WINDOW_SIZES = (2, 10, 50)
# The assumed fraction of posts whose class is independent of their date, and of their author.
_DATE_OUTLIER_RATE = 0.15
_AUTHOR_OUTLIER_RATE = 0.1
# Pseudo-counts that shrink a window's, or an author's, class shares toward the site's.
_DATE_PSEUDO_COUNT = 1
_AUTHOR_PSEUDO_COUNT = 2


class SampleMetadata(NamedTuple):
    date: float | None = None
    author: str = ""


class DatePrior:
    def __init__(
        self, metadata: Sequence[SampleMetadata], labels: CsrMatrix, class_count: int
    ) -> None:
        dates = _get_dates(metadata)
        order = np.argsort(dates)[: np.count_nonzero(~np.isnan(dates))]
        self._sorted_dates = dates[order]
        self._positions = np.full(len(labels), -1)
        self._positions[order] = np.arange(len(order))
        sorted_labels = labels.take_rows(order)
        self._cumulative_counts = np.zeros((len(order) + 1, class_count), np.int32)
        self._cumulative_counts[sorted_labels.row_indices + 1, sorted_labels.indices] = 1
        np.cumsum(self._cumulative_counts, axis=0, out=self._cumulative_counts)

    def is_newest(self, metadata: Sequence[SampleMetadata]) -> BoolArray:
        """Return whether each sample is dated after every training row, if any row has a date."""
        latest_date = self._sorted_dates[-1] if len(self._sorted_dates) else np.inf
        return _get_dates(metadata) > latest_date

    def score_samples(
        self, metadata: Sequence[SampleMetadata], held_out: HeldOutLabels
    ) -> FloatArray:
        """Return (samples, classes): the mean of the log lifts in earlier and in later posts.

        A window has all the posts of a date or none, so the order of ties has no effect.
        """
        dates, sorted_dates = _get_dates(metadata), self._sorted_dates
        scores = np.zeros((len(dates), self._cumulative_counts.shape[1]))
        if not len(sorted_dates):
            return scores
        queries, positions = held_out.query_rows, self._positions[held_out.training_rows]

        def count_classes(starts: IntArray, ends: IntArray) -> FloatArray:
            counts = (self._cumulative_counts[ends] - self._cumulative_counts[starts]).astype(float)
            is_inside = (starts[queries] <= positions) & (positions < ends[queries])
            np.subtract.at(counts, (queries[is_inside], held_out.classes[is_inside]), 1)
            return counts

        first = np.searchsorted(sorted_dates, dates, "left")
        last = np.searchsorted(sorted_dates, dates, "right")
        site_counts = count_classes(np.zeros_like(first), np.full_like(last, len(sorted_dates)))
        site_shares = _normalize_rows(site_counts)
        earlier, later = [], []
        for size in _WINDOW_SIZES:
            start_dates = sorted_dates[np.maximum(first - size, 0)]
            end_dates = sorted_dates[np.minimum(last + size, len(sorted_dates)) - 1]
            earlier.append(count_classes(np.searchsorted(sorted_dates, start_dates, "left"), last))
            later.append(count_classes(first, np.searchsorted(sorted_dates, end_dates, "right")))
        for windows in (earlier, later):
            lifts = [_compute_lift(counts, site_shares, _DATE_PSEUDO_COUNT) for counts in windows]
            scores += _compute_log_lift(np.mean(lifts, axis=0), _DATE_OUTLIER_RATE) / 2
        scores[np.isnan(dates)] = 0
        return scores


class AuthorPrior:
    def __init__(
        self, metadata: Sequence[SampleMetadata], labels: CsrMatrix, class_count: int
    ) -> None:
        author_ids: dict[str, int] = {}
        authors = [author_ids.setdefault(sample.author, len(author_ids)) for sample in metadata]
        self._author_ids, self._authors = author_ids, np.array(authors, np.intp)
        # The last row stays zero, for authors with no training post.
        self._counts = np.zeros((len(author_ids) + 1, class_count), np.int32)
        np.add.at(self._counts, (self._authors[labels.row_indices], labels.indices), 1)

    def score_samples(
        self, metadata: Sequence[SampleMetadata], held_out: HeldOutLabels, class_sizes: FloatArray
    ) -> FloatArray:
        """Return (samples, classes). `class_sizes` has that shape, and excludes held-out rows."""
        authors = np.array([self._author_ids.get(item.author, -1) for item in metadata], np.intp)
        counts = self._counts[authors].astype(float)
        is_same_author = self._authors[held_out.training_rows] == authors[held_out.query_rows]
        np.subtract.at(counts, (held_out.query_rows, held_out.classes), is_same_author)
        lift = _compute_lift(counts, _normalize_rows(class_sizes), _AUTHOR_PSEUDO_COUNT)
        return _compute_log_lift(lift, _AUTHOR_OUTLIER_RATE)


def _get_dates(metadata: Sequence[SampleMetadata]) -> FloatArray:
    return np.array([sample.date for sample in metadata], float)  # None becomes NaN


def _normalize_rows(counts: FloatArray) -> FloatArray:
    shares: FloatArray = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return shares


def _compute_lift(counts: FloatArray, site_shares: FloatArray, pseudo_count: float) -> FloatArray:
    """Return each class's smoothed share of `counts`, divided by its share of the site."""
    total = counts.sum(axis=1, keepdims=True)
    scaled_counts = np.where(site_shares > 0, counts / np.maximum(site_shares, 1e-12), total)
    lift: FloatArray = (scaled_counts + pseudo_count) / (total + pseudo_count)
    return lift


def _compute_log_lift(lift: FloatArray, outlier_rate: float) -> FloatArray:
    return np.log1p((1 - outlier_rate) * (lift - 1))
