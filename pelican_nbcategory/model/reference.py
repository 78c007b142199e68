"""Features that compare a prediction with the leave-one-out predictions of a class's own rows.

A softmax only compares the existing classes, so a post on a new subject can get 99% for one, and
a post in a broad class can get 1% for it. The confidence and suspicion models correct for both
with these features. docs/method.md defines each.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from .counts import HeldOutLabels
from .optimization import softmax
from .predictions import Predictions, Summary, take_per_row
from .sparse import BoolArray, CsrMatrix, FloatArray, IntArray, sum_by_index

# One array of shape (samples,) per feature name.
NamedFeatures = dict[str, FloatArray]

# Pseudo-count that shrinks a class's mean toward the mean of all classes.
_PSEUDO_COUNT = 2
# The fraction of a measure's mean that is added to both sides of a ratio.
_RATIO_SMOOTHING = 0.1
_MAX_LOG_RATIO = 3
_PROBABILITY_EPSILON = 0.0002
# A row is an outlier in its class if the class gets less than this probability.
_OUTLIER_PROBABILITY = 0.1


class ReferenceStatistics:
    """Per-class statistics of the calibration rows."""

    def __init__(self, labels: CsrMatrix, rows: IntArray, predictions: Predictions) -> None:
        """`labels` covers all training rows, and `predictions` only the calibration `rows`."""
        self.predictions, self.training_labels = predictions, labels
        self.label_mask = labels.take_rows(rows).to_dense(predictions.logits.shape[1]) > 0
        self.positions = np.full(len(labels), -1)  # of each training row in `rows`
        self.positions[rows] = np.arange(len(rows))

    def compute_member_mean(self, values: FloatArray, row_mask: BoolArray | None = None) -> float:
        """Return the mean of the (rows, classes) `values` over each row's own classes."""
        mask = self.label_mask if row_mask is None else self.label_mask & row_mask[:, None]
        return float(values[mask].mean()) if mask.any() else 0.0

    @cached_property
    def nonmember_logits(self) -> FloatArray:
        return np.where(self.label_mask, -np.inf, self.predictions.logits)

    @cached_property
    def attraction(self) -> FloatArray:
        """For each class, the log odds of taking another class's row if that class were removed."""
        member_counts = self.label_mask.sum(axis=0)
        row_weights = self.label_mask @ (1 / np.maximum(member_counts, 1))
        # The fourth power counts only the rows that the class would take with high probability.
        taken = row_weights @ softmax(self.nonmember_logits) ** 4
        taken /= max(np.count_nonzero(member_counts), 1)
        attraction: FloatArray = np.log((taken + 0.05) / (1.05 - taken) * len(member_counts))
        return attraction


class ClassComparison:
    """Compares each sample of `predictions` with its one of `classes`."""

    def __init__(
        self, reference: ReferenceStatistics, predictions: Predictions, classes: IntArray
    ) -> None:
        self._reference, self._predictions, self.classes = reference, predictions, classes
        held_out = HeldOutLabels.from_rows(
            predictions.held_out_rows.tolist(), reference.training_labels
        )
        positions = reference.positions[held_out.training_rows]
        is_member = (positions >= 0) & (held_out.classes == classes[held_out.query_rows])
        self._held_out_samples = held_out.query_rows[is_member]
        self._held_out_positions = positions[is_member]

    def compute_features(self) -> NamedFeatures:
        predictions, reference = self._predictions, self._reference
        sizes = take_per_row(predictions.class_sizes, self.classes)
        prior_logits = predictions.get_summary(Summary.PRIOR_LOGIT).astype(float)
        prior_logits[~np.isfinite(predictions.logits)] = -np.inf
        class_name = self._average_members(reference.predictions.get_summary(Summary.NAME))
        is_outlier = reference.predictions.probabilities < _OUTLIER_PROBABILITY
        return {
            "log_odds": _compute_log_odds(take_per_row(predictions.probabilities, self.classes)),
            "prior_log_odds": _compute_log_odds(take_per_row(softmax(prior_logits), self.classes)),
            "class_name": class_name,
            "name_deficit": np.maximum(class_name - self._get_summary(Summary.NAME), 0),
            "tag_deficit": self._compute_tag_deficit(),
            "date_deficit": np.maximum(-self._get_summary(Summary.DATE_LIFT), 0),
            "complement_margin": self._compute_complement_margin(),
            "max_cosine": self._get_summary(Summary.MAX_COSINE),
            "false_positive_rate": self._compute_false_positive_rate(),
            "outlier_rate": np.log(self._average_members(is_outlier.astype(float)) + 0.02),
            "attraction": reference.attraction[self.classes],
            "class_share": np.log((sizes + 1) / len(reference.training_labels)),
            "inverse_size": 1 / np.maximum(sizes, 1),
        }

    def compute_overlap(self, other_classes: IntArray) -> FloatArray:
        """Return the log of the mean probability that the class's rows give the other class."""
        sums, counts = self._sum_members(self._reference.predictions.probabilities, other_classes)
        overlap: FloatArray = np.log((np.maximum(sums, 0) + 0.1) / (counts + 2))
        return overlap

    def compute_mean_log_probability(self, other_classes: IntArray) -> FloatArray:
        """Return the mean log probability that the class's rows give the other class."""
        reference = self._reference
        values = np.log(reference.predictions.probabilities + 1e-7)
        sums, counts = self._sum_members(values, other_classes)
        nonmember_values = values[~reference.label_mask]
        return (sums + nonmember_values.sum() / max(len(nonmember_values), 1)) / (counts + 1)

    def _get_summary(self, summary: Summary) -> FloatArray:
        return take_per_row(self._predictions.get_summary(summary), self.classes).astype(float)

    def _compute_tag_deficit(self) -> FloatArray:
        reference = self._reference
        values = reference.predictions.get_summary(Summary.TAGS)
        is_tagged = reference.predictions.has_optional_fields
        deficit = _compute_log_ratio(
            self._average_members(values, is_tagged),
            self._get_summary(Summary.TAGS),
            reference.compute_member_mean(values, is_tagged),
        )
        return np.where(self._predictions.has_optional_fields, np.maximum(deficit, 0), 0)

    def _compute_complement_margin(self) -> FloatArray:
        reference, others = (
            self._reference,
            self._predictions.get_summary(Summary.COMPLEMENT).copy(),
        )
        others[np.arange(len(others)), self.classes] = 0
        mean = reference.compute_member_mean(reference.predictions.get_summary(Summary.COMPLEMENT))
        return _compute_log_ratio(self._get_summary(Summary.COMPLEMENT), others.max(axis=1), mean)

    def _compute_false_positive_rate(self) -> FloatArray:
        """Return the log share of other classes' rows that have a higher logit for the class."""
        reference = self._reference
        # The offset keeps a calibration row from counting as higher than itself.
        logits = take_per_row(self._predictions.logits, self.classes) + 1e-6
        higher_counts = (reference.nonmember_logits.T[self.classes] > logits[:, None]).sum(axis=1)
        nonmember_counts = (~reference.label_mask).sum(axis=0)[self.classes]
        rate: FloatArray = np.log((higher_counts + 0.5) / (nonmember_counts + 1))
        return rate

    def _average_members(self, values: FloatArray, row_mask: BoolArray | None = None) -> FloatArray:
        """Return the class's mean of `values` over its rows, shrunk toward that of all classes."""
        sums, counts = self._sum_members(values, self.classes, row_mask)
        mean = self._reference.compute_member_mean(values, row_mask)
        return (sums + _PSEUDO_COUNT * mean) / (counts + _PSEUDO_COUNT)

    def _sum_members(
        self, values: FloatArray, columns: IntArray, row_mask: BoolArray | None = None
    ) -> tuple[FloatArray, FloatArray]:
        """Return, for each sample i, the sum of `values[:, columns[i]]` and its number of rows.

        The sum is over the calibration rows of the sample's class that are in `row_mask` and are
        not held out for the sample.
        """
        weights = np.ones(len(values)) if row_mask is None else row_mask.astype(float)
        members: FloatArray = self._reference.label_mask.T * weights
        samples, positions = self._held_out_samples, self._held_out_positions
        held_out_values = values[positions, columns[samples]] * weights[positions]
        sums = (members @ values)[self.classes, columns]
        counts = members.sum(axis=1)[self.classes]
        return (
            sums - sum_by_index(samples, held_out_values, len(columns)),
            counts - sum_by_index(samples, weights[positions], len(columns)),
        )


def sum_weighted_features(features: NamedFeatures, weights: Mapping[str, float]) -> FloatArray:
    """Return the log odds of a logistic model. `weights` selects the features that it uses."""
    terms = [weight * features[name] for name, weight in weights.items() if name != "intercept"]
    log_odds: FloatArray = weights["intercept"] + np.sum(terms, axis=0)
    return log_odds


def _compute_log_odds(probabilities: FloatArray) -> FloatArray:
    odds = (probabilities + _PROBABILITY_EPSILON) / (1 - probabilities + _PROBABILITY_EPSILON)
    return np.log(odds)


def _compute_log_ratio(numerator: FloatArray, denominator: FloatArray, mean: float) -> FloatArray:
    smoothing = _RATIO_SMOOTHING * mean + 1e-6
    ratio: FloatArray = np.log((numerator + smoothing) / (denominator + smoothing))
    return ratio.clip(-_MAX_LOG_RATIO, _MAX_LOG_RATIO)
