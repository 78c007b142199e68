"""The probability shown for each suggestion, and whether the first is safe to apply unread."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .classifier import CalibratedClassifier
from .optimization import sigmoid
from .predictions import Predictions, take_per_row
from .reference import ClassComparison, NamedFeatures, sum_weighted_features
from .sparse import BoolArray, FloatArray
from .uncertainty import Uncertainty

# A confident suggestion passes both, so the confidence model cannot outweigh a small margin.
_MIN_CONFIDENCE = 0.76
_MIN_CONFIDENT_PROBABILITY = 0.8
# Log odds. Unfiled posts are on new subjects less often than the confidence model's samples.
_UNFILED_OFFSET = 0.8
# The confidence that an out-of-distribution sample needs to match a class, and to be confident.
_MIN_MATCH_CONFIDENCE = 0.6
_MIN_OUTLIER_CONFIDENCE = 0.88
# A feature is given as the reason for low confidence if it lowers the log odds by this much.
_MIN_REASON_WEIGHT = 0.4
_MAX_SMALL_CLASS_SIZE = 3
_REASONS_BY_FEATURE = {
    "name_deficit": Uncertainty.MISSING_NAME,
    "tag_deficit": Uncertainty.MISSING_TAGS,
    "date_deficit": Uncertainty.INACTIVE_CATEGORY,
    "attraction": Uncertainty.BROAD_CATEGORY,
}


class Assessment(NamedTuple):
    suggestions: list[tuple[int, float]]  # (class, probability) pairs, best first
    matches_any_class: bool
    uncertainty: Uncertainty | None  # None if the first suggestion is confident


def assess_suggestions(
    model: CalibratedClassifier, predictions: Predictions, is_unfiled: BoolArray | bool = False
) -> list[Assessment]:
    """Return one assessment per sample.

    `is_unfiled` marks the samples that were published without a class. They are often on a subject
    that has none, so their probability is capped by the confidence model.
    """
    features = compute_suggestion_features(model, predictions)
    weights = model.coefficients["confidence"]
    features |= compute_recency_features(features, weights)
    confidence_logits = sum_weighted_features(features, weights)
    confidence = sigmoid(confidence_logits)
    first_probabilities = sigmoid(
        sum_weighted_features(features, model.coefficients["probability"])
    )
    matches_any_class = predictions.is_in_distribution | (confidence >= _MIN_MATCH_CONFIDENCE)

    reasons = _find_reasons(predictions, features, weights)
    reasons[confidence >= _MIN_CONFIDENCE] = None
    reasons[first_probabilities < _MIN_CONFIDENT_PROBABILITY] = Uncertainty.CLOSE_ALTERNATIVE
    is_outlier = ~predictions.is_in_distribution & (confidence < _MIN_OUTLIER_CONFIDENCE)
    reasons[is_outlier] = Uncertainty.WEAK_RESEMBLANCE
    if not model.is_predictive:
        reasons[:] = Uncertainty.NOT_PREDICTIVE
    caps = np.where(is_unfiled, sigmoid(confidence_logits + _UNFILED_OFFSET), 1)
    suggestions = _rank_suggestions(predictions, np.minimum(first_probabilities, caps))
    return list(map(Assessment, suggestions, matches_any_class.tolist(), reasons, strict=True))


def compute_suggestion_features(
    model: CalibratedClassifier, predictions: Predictions
) -> NamedFeatures:
    """Return the features of each sample's first suggestion."""
    comparison = ClassComparison(model.reference, predictions, predictions.top_classes[:, 0])
    return comparison.compute_features() | {"is_newest": predictions.is_newest.astype(float)}


def compute_recency_features(
    features: NamedFeatures, confidence_weights: Mapping[str, float]
) -> NamedFeatures:
    """Return the probability model's terms for a site's newest posts, which start new subjects."""
    confidence = sum_weighted_features(features, confidence_weights)
    return {
        "newest.confidence": features["is_newest"] * confidence,
        "newest.log_odds": features["is_newest"] * features["log_odds"],
    }


def _find_reasons(
    predictions: Predictions, features: NamedFeatures, weights: Mapping[str, float]
) -> NDArray[np.object_]:
    """Return, for each sample, the `Uncertainty` that lowers its confidence most."""
    penalties = {Uncertainty.WEAK_RESEMBLANCE: np.full(len(predictions.logits), _MIN_REASON_WEIGHT)}
    for name, reason in _REASONS_BY_FEATURE.items():
        penalties[reason] = -weights[name] * features[name]
    largest = np.argmax(list(penalties.values()), axis=0)
    reasons: NDArray[np.object_] = np.array(list(penalties), object)[largest]
    class_sizes = take_per_row(predictions.class_sizes, predictions.top_classes[:, 0])
    reasons[class_sizes <= _MAX_SMALL_CLASS_SIZE] = Uncertainty.SMALL_CATEGORY
    return reasons


def _rank_suggestions(
    predictions: Predictions, first_probabilities: FloatArray
) -> list[list[tuple[int, float]]]:
    """Return each sample's ranked (class, probability) pairs.

    The later probabilities are scaled down to fit in what the first leaves. Each is capped at
    the one before it, because the size penalty can rank a small class above a more probable one.
    """
    probabilities = np.take_along_axis(predictions.probabilities, predictions.top_classes, axis=1)
    remainders = np.maximum(1 - probabilities[:, 0], 1e-12)
    probabilities *= np.minimum((1 - first_probabilities) / remainders, 1)[:, None]
    probabilities[:, 0] = first_probabilities
    capped = np.minimum.accumulate(probabilities, axis=1).tolist()
    candidate_counts = np.isfinite(predictions.logits).sum(axis=1).tolist()
    rows = zip(predictions.top_classes.tolist(), capped, candidate_counts, strict=True)
    return [list(zip(classes, values, strict=True))[:count] for classes, values, count in rows]
