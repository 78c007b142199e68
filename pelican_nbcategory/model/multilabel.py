"""Per-class probabilities for sites that give a post several categories.

The softmax classifier makes classes compete, so two true labels get at most 50% each. The models
here are logistic regressions over (sample, class) pairs, with weights shared by all classes.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from .counts import HeldOutRows
from .optimization import fit_logistic_regression, softmax
from .scorers import ClassFeatures, FeatureSchema
from .sparse import BoolArray, CsrMatrix, FloatArray, IntArray, compute_offsets

# A site is multilabel if enough training rows have several labels, by count and by fraction.
_MIN_MULTILABEL_ROWS = 5
_MIN_MULTILABEL_FRACTION = 0.08
# The prior's precision for a weight, per unit of its feature's variance.
_MEMBERSHIP_PRECISION = 2.0
_MIN_VARIANCE = 0.05
_COSINE_SMOOTHING = 0.02
_VOTE_PSEUDO_COUNT = 0.5
_COOCCURRENCE_PSEUDO_COUNT = 2.0
_DATE_WINDOW = 20  # rows on each side
_DATE_DECAY = 10.0  # in rows
_DATE_PSEUDO_COUNT = 0.3
_LABEL_DISTANCE_DECAY = 0.1  # the factor on a vote for each label that differs
_COMPLETION_PRECISION = 15.0
_CLASS_PRECISION = np.diag([2.0, 8.0])  # of one class's intercept and slope
_DERIVED_FEATURES = ("intercept", "softmax", "standard_score", "base_rate", "neighbor_vote")


def is_multilabel(labels: CsrMatrix) -> bool:
    """Whether the rows of the indicator matrix `labels` habitually have several labels."""
    row_count = int(np.count_nonzero(labels.row_lengths > 1))
    return row_count >= max(_MIN_MULTILABEL_ROWS, _MIN_MULTILABEL_FRACTION * len(labels))


class MembershipModel:
    """The probability that a sample has a class, whatever its other classes."""

    def __init__(
        self,
        schema: FeatureSchema,
        labels: CsrMatrix,
        features: ClassFeatures,
        logits: FloatArray,
        targets: BoolArray,
        coefficients: Mapping[str, float],
    ) -> None:
        """Fit on leave-one-out `features` and softmax `logits`, with `coefficients` as prior mean.

        `labels` covers all training rows. `logits` and `targets` are (calibration rows, classes).
        """
        self._labels = labels
        self.feature_names = [*(feature.name for feature in schema.features), *_DERIVED_FEATURES]
        is_present = np.isfinite(logits)
        counts = np.maximum(is_present.sum(axis=0), 1)
        self._logit_means = logits.sum(axis=0, where=is_present) / counts
        squares = np.square(logits - self._logit_means).sum(axis=0, where=is_present)
        self._logit_deviations = np.sqrt(squares / counts) + 0.1
        self.training_features = self._build_features(features, logits)[is_present]
        self.training_targets = targets[is_present]
        variances = self.training_features.var(axis=0) + _MIN_VARIANCE
        self._weights = fit_logistic_regression(
            self.training_features,
            self.training_targets,
            np.array([coefficients.get(name, 0.0) for name in self.feature_names]),
            np.diag(_MEMBERSHIP_PRECISION * variances),
        )

    def predict_logits(self, features: ClassFeatures, logits: FloatArray) -> FloatArray:
        """Return (samples, classes) log odds, which are -inf wherever `logits` is."""
        log_odds = self._build_features(features, logits) @ self._weights
        return np.where(np.isfinite(logits), log_odds, -np.inf)

    def _build_features(self, features: ClassFeatures, logits: FloatArray) -> FloatArray:
        """Return (samples, classes, features), in the order of `feature_names`."""
        is_present = np.isfinite(logits)
        # The softmax ignores a constant per sample, so the raw features are not comparable.
        mean_weights = is_present / np.maximum(is_present.sum(axis=1, keepdims=True), 1)
        centered = features.values - mean_weights[:, None, :] @ features.values
        base_rates = (features.class_sizes + 0.5) / (len(self._labels) + 1)
        neighbor_rows, cosines = features.neighbors
        weights = (cosines / (cosines[:, :1] + _COSINE_SMOOTHING)) ** 2
        votes = self._labels.combine_rows(neighbor_rows, weights).to_dense(logits.shape[1])
        vote_totals = weights.sum(axis=1, keepdims=True) + _VOTE_PSEUDO_COUNT
        derived = (
            np.ones(logits.shape),
            _compute_log_odds(softmax(logits), 0.001),
            np.where(is_present, logits - self._logit_means, 0) / self._logit_deviations,
            _compute_log_odds(base_rates, 0),
            _compute_log_odds((votes + _VOTE_PSEUDO_COUNT * base_rates) / vote_totals, 0.02),
        )
        return np.dstack([centered, *derived])


class CompletionModel:
    """The probability that a training row has a class, given the other classes that it has."""

    def __init__(
        self,
        labels: CsrMatrix,
        held_out_rows: HeldOutRows,
        dates: FloatArray,
        rows: Sequence[int],
        membership_logits: FloatArray,
    ) -> None:
        """Fit on the training `rows`, whose leave-one-out `membership_logits` are given.

        `labels`, `held_out_rows` and `dates` (NaN if unknown) cover all training rows.
        """
        self._labels, self._class_count = labels, membership_logits.shape[1]
        self._held_out = CsrMatrix.from_lists(held_out_rows)
        self._rows_by_date = np.argsort(dates, kind="stable")
        self._date_ranks = np.argsort(self._rows_by_date)
        pairs = labels.take_rows(labels.row_indices)
        self._cooccurrences = CsrMatrix.from_entries(
            labels.indices[pairs.row_indices], pairs.indices, None, self._class_count
        ).to_dense(self._class_count)

        self._set_indices, self._set_counts, self._adjacent_counts = _count_label_sets(labels)

        targets = labels.take_rows(rows).to_dense(self._class_count)
        # A row's only label is excluded: a row with no other label is never completed.
        is_used = np.isfinite(membership_logits) & (targets.sum(axis=1, keepdims=True) > targets)
        features = self._build_features(np.array(rows), membership_logits)
        identity = np.eye(features.shape[2])[1]  # the membership log odds alone
        self._weights = fit_logistic_regression(
            features[is_used], targets[is_used], identity, _COMPLETION_PRECISION
        )
        # Authors apply some classes more consistently than others, so each is recalibrated.
        scores = np.dstack([features[..., 0], features @ self._weights]).swapaxes(0, 1)
        self._class_weights = np.array(
            [
                fit_logistic_regression(score[used], target[used], identity[:2], _CLASS_PRECISION)
                for score, target, used in zip(scores, targets.T, is_used.T, strict=True)
            ]
        )

    def predict_logits(self, rows: Sequence[int], membership_logits: FloatArray) -> FloatArray:
        """Return the log odds that each row omits each class, or -inf if `membership_logits` is."""
        intercepts, slopes = self._class_weights.T
        scores = self._build_features(np.array(rows), membership_logits) @ self._weights
        log_odds: FloatArray = intercepts + slopes * scores
        # If one of k + 1 true labels is omitted, it is this one with probability 1 / (k + 1).
        log_odds -= np.log((self._labels.row_lengths[list(rows), None] + 1) / 2)
        return np.where(np.isfinite(membership_logits), log_odds, -np.inf)

    def _build_features(self, rows: IntArray, membership_logits: FloatArray) -> FloatArray:
        """Return (rows, classes, features). No feature of a pair depends on that pair's label."""
        stated, held_out = self._labels.take_rows(rows), self._held_out.take_rows(rows)
        is_stated = stated.to_dense(self._class_count) > 0
        held_out_labels = self._labels.take_rows(held_out.indices).to_dense(self._class_count)
        held_out_sizes = np.add.reduceat(held_out_labels, held_out.indptr[:-1])
        class_sizes = self._cooccurrences.diagonal() - held_out_sizes
        base_rates = (class_sizes + 0.5) / (len(self._labels) + 1)
        return np.dstack(
            [
                np.ones(is_stated.shape),
                np.where(np.isfinite(membership_logits), membership_logits, 0),
                _compute_log_odds(base_rates, 0.02),
                np.log(np.maximum(stated.row_lengths[:, None] - is_stated, 1)),
                self._sum_lifts(stated, held_out, held_out_labels, class_sizes, base_rates),
                self._compute_set_votes(rows, is_stated, held_out, held_out_labels, base_rates),
                self._compute_date_votes(rows, is_stated, base_rates),
            ]
        )

    def _sum_lifts(
        self,
        stated: CsrMatrix,
        held_out: CsrMatrix,
        held_out_labels: FloatArray,
        class_sizes: FloatArray,
        base_rates: FloatArray,
    ) -> FloatArray:
        """Return (rows, classes): the log odds ratios of a class given each other stated label."""
        queries, classes = stated.row_indices, stated.indices
        entries = held_out.get_entry_indices(queries)
        entry_counts = held_out.row_lengths[queries]
        has_class = held_out_labels[entries, np.repeat(classes, entry_counts)]
        joint_counts = self._cooccurrences[classes] - np.add.reduceat(
            held_out_labels[entries] * has_class[:, None], compute_offsets(entry_counts)[:-1]
        )
        conditional_rates = (joint_counts + base_rates[queries]) / (
            class_sizes[queries, classes, None] + _COOCCURRENCE_PSEUDO_COUNT
        )
        lifts = _compute_log_odds(conditional_rates, 0.01)
        lifts -= _compute_log_odds(base_rates, 0.01)[queries]
        lifts[np.arange(len(classes)), classes] = 0
        return np.add.reduceat(lifts, stated.indptr[:-1])

    def _compute_set_votes(
        self,
        rows: IntArray,
        is_stated: BoolArray,
        held_out: CsrMatrix,
        held_out_labels: FloatArray,
        base_rates: FloatArray,
    ) -> FloatArray:
        """Return (rows, classes): the log odds among rows with exactly the same other labels."""
        set_indices, starts = self._set_indices[rows], held_out.indptr[:-1]
        differences = np.abs(held_out_labels - is_stated[held_out.row_indices])
        distances = differences.sum(axis=1, keepdims=True)
        equal_counts = self._set_counts[set_indices, None] - np.add.reduceat(
            np.where(distances == 0, 1, 0), starts
        )
        adjacent_counts = self._adjacent_counts.take_rows(set_indices).to_dense(self._class_count)
        adjacent_counts -= np.add.reduceat(np.where(distances == 1, differences, 0), starts)
        positive = np.where(is_stated, equal_counts, adjacent_counts)
        totals = equal_counts + adjacent_counts + 1
        return _compute_log_odds((positive + base_rates) / totals, 0.02)

    def _compute_date_votes(
        self, rows: IntArray, is_stated: BoolArray, base_rates: FloatArray
    ) -> FloatArray:
        """Return (rows, classes): the log odds among nearby dates with the same other labels."""
        offsets = np.arange(-_DATE_WINDOW, _DATE_WINDOW + 1)
        ranks = self._date_ranks[rows, None] + offsets
        neighbors = self._rows_by_date.take(ranks, mode="clip")
        is_held_out = self._held_out.get_values(np.repeat(rows, len(offsets)), neighbors.ravel())
        is_used = (ranks >= 0) & (ranks < len(self._labels))
        is_used &= is_held_out.reshape(ranks.shape) == 0

        labels = self._labels.take_rows(neighbors.ravel())
        is_shared = is_stated[labels.row_indices // len(offsets), labels.indices]
        distances = labels.sum_rows(np.where(is_shared, -1.0, 1.0)).reshape(ranks.shape)
        distances += is_stated.sum(axis=1, keepdims=True)  # the Hamming distance of the label sets
        weights = np.exp(-np.abs(offsets) / _DATE_DECAY) * _LABEL_DISTANCE_DECAY**distances
        weights = np.where(is_used, weights, 0)
        positive = self._labels.combine_rows(neighbors, weights).to_dense(self._class_count)
        negative = np.maximum(weights.sum(axis=1, keepdims=True) - positive, 0)
        # The class being predicted must not count toward the distance.
        positive = np.where(is_stated, positive, positive / _LABEL_DISTANCE_DECAY)
        negative = np.where(is_stated, negative / _LABEL_DISTANCE_DECAY, negative)
        totals = positive + negative + _DATE_PSEUDO_COUNT
        return _compute_log_odds((positive + _DATE_PSEUDO_COUNT * base_rates) / totals, 0.02)


def _count_label_sets(labels: CsrMatrix) -> tuple[IntArray, IntArray, CsrMatrix]:
    """Return each row's distinct label set, each set's row count, and a (sets, classes) matrix.

    The matrix counts the rows whose labels differ from the set in that class only.
    """
    label_sets = [frozenset(labels.get_row(row)) for row in range(len(labels))]
    row_counts = Counter(label_sets)
    set_indices = {label_set: index for index, label_set in enumerate(row_counts)}
    entries = []
    for label_set, index in set_indices.items():
        for label in label_set:
            if (subset := label_set - {label}) in set_indices:
                entries.append((index, label, row_counts[subset]))
                entries.append((set_indices[subset], label, row_counts[label_set]))
    sets, classes, counts = np.array(entries, np.intp).reshape(-1, 3).T
    return (
        np.array([set_indices[label_set] for label_set in label_sets]),
        np.array(list(row_counts.values())),
        CsrMatrix.from_entries(sets, classes, counts, len(set_indices)),
    )


def _compute_log_odds(probabilities: FloatArray, smoothing: float) -> FloatArray:
    return np.log((probabilities + smoothing) / (1 - probabilities + smoothing))
