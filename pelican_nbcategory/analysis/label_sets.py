"""Predict a set of categories for each post of a site that uses several categories a post."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..model.multilabel import CompletionModel
from ..model.optimization import sigmoid
from ..model.predictions import Predictions
from ..model.sparse import BoolArray, FloatArray, iterate_batches
from ..model.uncertainty import Uncertainty
from .predictions import PostPrediction
from .results import Suggestion
from .training import MIN_ESTABLISHED_POSTS, TrainingSet

# The threshold that maximizes F1 is half of that F1 (Lipton et al. 2014), which is about 0.7.
_MIN_SET_PROBABILITY = 0.35
_MIN_CONFIDENT_PROBABILITY = 0.95
_MIN_MISSING_PROBABILITY = 0.8
_EVEN_ODDS = 0.5
_SUGGESTION_COUNT = 3
_DECIMALS = 4


class LabelSet(NamedTuple):
    """Each tuple is ordered by descending probability."""

    suggestions: tuple[Suggestion, ...]  # the probabilities need not sum to 1
    categories: tuple[str, ...]  # the predicted set, which includes the first suggestion
    confident_count: int  # how many of `categories` are safe to write without review
    missing_categories: tuple[Suggestion, ...]
    supported_categories: tuple[str, ...]  # those of `categories` with a probability of 0.5 or more

    def override_prediction(self, prediction: PostPrediction) -> PostPrediction:
        """Replace the softmax ranking in `prediction`, which splits a post between its labels.

        A close alternative may be a second label. Any other reason for uncertainty still holds.
        """
        prediction = prediction._replace(suggestions=self.suggestions)
        if self.confident_count and prediction.uncertainty in (None, Uncertainty.CLOSE_ALTERNATIVE):
            return prediction._replace(confident=True, uncertainty=None)
        return prediction.reject_confidence(prediction.uncertainty or Uncertainty.CLOSE_ALTERNATIVE)


class LabelSetPredictor:
    """Requires a `training.model` that has a `membership_model`."""

    def __init__(self, training: TrainingSet, excluded_classes: Sequence[int]) -> None:
        """Neither `excluded_classes` nor categories outside NBCATEGORY_ALLOWED are predicted."""
        self._training = training
        self._names = [category.name for category in training.categories]
        self._is_offered = np.array(list(map(training.is_allowed, training.categories)))
        self._is_offered[list(excluded_classes)] = False

    def predict_label_sets(
        self, post_indices: Sequence[int], predictions: Predictions
    ) -> list[LabelSet]:
        """`predictions` is `training.predict(post_indices)`."""
        label_sets = []
        for batch in iterate_batches(len(post_indices)):
            indices = [post_indices[position] for position in batch]
            label_sets += self._predict_batch(indices, predictions.take_rows(np.array(batch)))
        return label_sets

    def _predict_batch(self, post_indices: list[int], predictions: Predictions) -> list[LabelSet]:
        training, logits = self._training, predictions.membership_logits
        is_stated = training.get_label_mask(post_indices)
        is_candidate = training.get_candidate_mask(post_indices) & self._is_offered
        is_candidate &= np.isfinite(logits)
        probabilities = sigmoid(logits)

        is_reliable = training.model.is_predictive and not training.insufficient_data_reason
        is_trusted = is_candidate & (predictions.class_sizes >= MIN_ESTABLISHED_POSTS) & is_reliable
        completions = self._predict_completions(post_indices, logits)
        is_missing = is_trusted & ~is_stated & (completions >= _MIN_MISSING_PROBABILITY)
        is_confident = is_trusted & (probabilities >= _MIN_CONFIDENT_PROBABILITY)
        is_confident &= predictions.is_in_distribution[:, None]

        # Rounding keeps floating-point error from breaking a tie.
        order = np.argsort(np.where(is_candidate, -logits.round(9), np.inf), axis=1, kind="stable")
        set_sizes = (is_candidate & (probabilities >= _MIN_SET_PROBABILITY)).sum(axis=1).clip(1)
        supported_counts = (is_candidate & (probabilities >= _EVEN_ODDS)).sum(axis=1)
        ranked_counts = np.minimum(set_sizes.clip(_SUGGESTION_COUNT), is_candidate.sum(axis=1))
        order = order[:, : ranked_counts.max()]
        ranked_probabilities = np.take_along_axis(probabilities, order, 1).round(_DECIMALS).tolist()
        confident_prefixes = np.take_along_axis(is_confident, order, 1).cumprod(axis=1)
        confident_counts = confident_prefixes.sum(axis=1).tolist()
        missing = self._collect_missing(post_indices, completions, is_missing)

        label_sets = []
        for row, classes in enumerate(order.tolist()):
            names = tuple(self._names[index] for index in classes[: ranked_counts[row]])
            ranked = map(Suggestion, names, ranked_probabilities[row], strict=False)
            label_sets.append(
                LabelSet(
                    tuple(ranked)[:_SUGGESTION_COUNT],
                    names[: set_sizes[row]],
                    confident_counts[row],
                    missing.get(row, ()),
                    names[: supported_counts[row]],
                )
            )
        return label_sets

    def _predict_completions(self, post_indices: list[int], logits: FloatArray) -> FloatArray:
        """Return (posts, classes) probabilities, which are zero for a post not trained on."""
        row_by_post = self._training.row_by_post
        is_trained = np.array([index in row_by_post for index in post_indices])
        probabilities = np.zeros(logits.shape)
        if rows := [row_by_post[index] for index in post_indices if index in row_by_post]:
            log_odds = self._completion_model.predict_logits(rows, logits[is_trained])
            probabilities[is_trained] = sigmoid(log_odds)
        return probabilities

    def _collect_missing(
        self, post_indices: list[int], probabilities: FloatArray, is_missing: BoolArray
    ) -> dict[int, tuple[Suggestion, ...]]:
        """Return the missing categories by position in `post_indices`."""
        missing = {}
        for row in np.flatnonzero(is_missing.any(axis=1)).tolist():
            suggestions = [
                Suggestion(self._names[index], round(float(probabilities[row, index]), _DECIMALS))
                for index in np.flatnonzero(is_missing[row]).tolist()
                # A post is already a member of its categories' ancestors.
                if not self._training.assignments.has_category(
                    post_indices[row], self._training.categories[index].key
                )
            ]
            missing[row] = tuple(sorted(suggestions, key=lambda item: -item.probability))
        return missing

    @cached_property
    def _completion_model(self) -> CompletionModel:
        model = self._training.model
        return CompletionModel(
            model.label_matrix,
            model.training_samples.held_out_rows,
            np.array([item.date for item in model.training_samples.metadata], float),
            model.calibration_rows.tolist(),
            model.predict_leave_one_out(model.calibration_rows).membership_logits,
        )
