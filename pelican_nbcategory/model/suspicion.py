"""The probability that a post's label is wrong."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .classifier import CalibratedClassifier
from .optimization import sigmoid
from .predictions import Predictions
from .reference import ClassComparison, NamedFeatures, sum_weighted_features
from .scorers import SampleBatch
from .sparse import BoolArray, FloatArray, IntArray

_MISLABEL_RATE = 0.05
# Below this many training rows, class statistics are noisy and the log odds are corrected.
_MIN_RELIABLE_ROWS = 50


def estimate_mislabel_probabilities(
    model: CalibratedClassifier,
    predictions: Predictions,
    label_mask: BoolArray,
    get_samples: Callable[[IntArray], SampleBatch],
) -> FloatArray:
    """Return the probability that each sample belongs in none of the classes in `label_mask`.

    It is at most 0.5 if the label ranks first without the sample's nearest neighbor in the
    competing class, since either of the two may be the mislabelled one. `get_samples` returns
    the samples for rows of `predictions`.
    """
    if model.membership_model:
        # The softmax gives a true second label almost nothing, so use the membership probabilities.
        logits = -np.logaddexp(0, -predictions.membership_logits)
        predictions = replace(predictions, logits=logits).restrict_classes(
            np.isfinite(predictions.logits)
        )
    features = compute_mislabel_features(model, predictions, label_mask)
    log_odds = sum_weighted_features(features, model.coefficients["suspicion"])
    rows = np.flatnonzero((log_odds > 0) & (predictions.class_sizes * label_mask).any(axis=1))
    if len(rows):
        suspects, labels = predictions.take_rows(rows), label_mask[rows]
        competitors = _find_best_classes(suspects, ~labels)
        rescored = model.predict(_exclude_nearest_neighbor(model, get_samples(rows), competitors))
        top_classes = rescored.restrict_classes(np.isfinite(suspects.logits)).top_classes[:, 0]
        log_odds[rows[labels[np.arange(len(rows)), top_classes]]] = 0
    return sigmoid(log_odds)


def compute_mislabel_features(
    model: CalibratedClassifier, predictions: Predictions, label_mask: BoolArray
) -> NamedFeatures:
    """Return the features of each sample's best stated class and of its best other class."""
    label, competitor = (
        ClassComparison(model.reference, predictions, _find_best_classes(predictions, mask))
        for mask in (label_mask, ~label_mask)
    )
    size_deficit = max(np.log(_MIN_RELIABLE_ROWS / len(model.label_matrix)), 0)
    features = {
        "size_deficit": np.full(len(label_mask), size_deficit),
        "posterior_log_odds": _compute_posterior_log_odds(predictions, label_mask),
        "label.overlap": label.compute_overlap(competitor.classes),
        "competitor.mean_log_probability": competitor.compute_mean_log_probability(label.classes),
    }
    for prefix, comparison in (("label", label), ("competitor", competitor)):
        for name, values in comparison.compute_features().items():
            features[f"{prefix}.{name}"] = values
    return features


def _compute_posterior_log_odds(predictions: Predictions, label_mask: BoolArray) -> FloatArray:
    """Return the log odds of a wrong label, if wrong labels are copied from other rows.

    Positive log odds are damped, because classes overlap.
    """
    sizes, probabilities = predictions.class_sizes, predictions.probabilities
    other_sizes = np.maximum(sizes.sum(axis=1, keepdims=True) - sizes, 1)
    copy_probability = np.where(label_mask, 0, probabilities / other_sizes).sum(axis=1)
    wrong = _MISLABEL_RATE * sizes.sum(axis=1, where=label_mask) * copy_probability
    correct = (1 - _MISLABEL_RATE) * probabilities.sum(axis=1, where=label_mask)
    log_odds = np.log(wrong + 1e-30) - np.log(correct + 1e-30)
    return np.where(log_odds > 0, 2 * np.arcsinh(log_odds / 2), log_odds)


def _find_best_classes(predictions: Predictions, class_mask: BoolArray) -> IntArray:
    classes: IntArray = np.where(class_mask, predictions.ranking_scores, -np.inf).argmax(axis=1)
    return classes


def _exclude_nearest_neighbor(
    model: CalibratedClassifier, samples: SampleBatch, classes: IntArray
) -> SampleBatch:
    """Also hold out each sample's nearest row in its one of `classes`, and its translations."""
    held_out_rows = []
    for index, rows in enumerate(model.extractor.find_neighbors(samples).rows):
        members = rows[model.get_label_mask(rows)[:, classes[index]]]
        excluded = model.training_samples.held_out_rows[members[0]] if len(members) else []
        held_out_rows.append(sorted({*samples.held_out_rows[index], *excluded}))
    return samples._replace(held_out_rows=held_out_rows)
