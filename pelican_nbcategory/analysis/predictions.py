"""The model's output for each post, before the verdict rules are applied."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..model.confidence import assess_suggestions
from ..model.predictions import Predictions
from ..model.sparse import iterate_batches
from ..model.suspicion import estimate_mislabel_probabilities
from ..model.uncertainty import Uncertainty
from .results import Suggestion, filter_displayable_suggestions
from .training import TrainingSet

_DECIMALS = 4
_MIN_CORRECTION_PROBABILITY = 0.95
_EVEN_ODDS = 0.5


class PostPrediction(NamedTuple):
    suggestions: tuple[Suggestion, ...] = ()
    matches_any_category: bool = True
    confident: bool = False
    uncertainty: Uncertainty | None = None  # why the first suggestion is not confident
    suspicion: float | None = None
    label_support: int = 0  # the number of other posts in its stated categories

    @property
    def top_category(self) -> str | None:
        return self.suggestions[0].category if self.suggestions else None

    @property
    def best_suggestion(self) -> Suggestion | None:
        displayed = filter_displayable_suggestions(self.suggestions, self.matches_any_category)
        return displayed[0] if displayed else None

    @property
    def is_likely(self) -> bool:
        """Whether the first suggestion has a probability of at least 0.5."""
        return self.best_suggestion is not None and self.best_suggestion.probability >= _EVEN_ODDS

    def apply_typo_correction(self, correction: str) -> PostPrediction:
        """Rank `correction` first: a misspelt name is stronger evidence than the post's text."""
        probability = max(dict(self.suggestions).get(correction, 0), _MIN_CORRECTION_PROBABILITY)
        others = [
            Suggestion(name, round(min(other_probability, 1 - probability), _DECIMALS))
            for name, other_probability in self.suggestions
            if name != correction
        ]
        suggestions = (Suggestion(correction, probability), *others[:2])
        return self._replace(
            suggestions=suggestions, matches_any_category=True, confident=True, uncertainty=None
        )

    def reject_confidence(self, reason: Uncertainty) -> PostPrediction:
        return self._replace(confident=False, uncertainty=reason if self.suggestions else None)

    def cap_by_suspicion(self) -> PostPrediction:
        """Cap the probabilities at that of the stated label being wrong.

        The cap is at least 0.5, so that a doubt still has a suggestion to display.
        """
        cap = max(self.suspicion or 0, _EVEN_ODDS)
        capped = tuple(Suggestion(name, min(value, cap)) for name, value in self.suggestions)
        return self._replace(suggestions=capped)


def predict_posts(
    training: TrainingSet,
    post_indices: Sequence[int],
    excluded_classes: list[int],
    unrestricted: Predictions | None = None,
) -> list[PostPrediction]:
    """Return one prediction per post. `excluded_classes` are never suggested.

    `unrestricted` is `training.predict(post_indices)`, if the caller has it already.
    """
    if len(training.categories) < 2 or not post_indices:
        return [PostPrediction()] * len(post_indices)
    results = []
    for rows in iterate_batches(len(post_indices)):
        batch = post_indices[rows.start : rows.stop]
        output = unrestricted.take_rows(np.array(rows)) if unrestricted else training.predict(batch)
        results += _predict_batch(training, batch, excluded_classes, output)
    return results


def _predict_batch(
    training: TrainingSet,
    post_indices: Sequence[int],
    excluded_classes: list[int],
    unrestricted: Predictions,
) -> list[PostPrediction]:
    label_mask = training.get_label_mask(post_indices)
    candidate_mask = training.get_candidate_mask(post_indices)
    candidate_mask[:, excluded_classes] = False
    is_allowed = np.array(list(map(training.is_allowed, training.categories)))
    predictions = unrestricted.restrict_classes(candidate_mask & is_allowed)
    suspicions = estimate_mislabel_probabilities(
        training.model,
        unrestricted.restrict_classes(candidate_mask & is_allowed | label_mask),
        label_mask,
        lambda rows: training.build_samples([post_indices[row] for row in rows]),
    ).round(_DECIMALS)

    # If NBCATEGORY_ALLOWED rules out the best class, the next one is not a safe choice.
    is_top_allowed = is_allowed[unrestricted.restrict_classes(candidate_mask).top_classes[:, 0]]
    has_enough_data = not training.insufficient_data_reason
    supports = predictions.class_sizes.sum(axis=1, where=label_mask).astype(int).tolist()
    names = [category.name for category in training.categories]
    is_published = [training.site.posts[index].status == "published" for index in post_indices]
    assessments = assess_suggestions(
        training.model, predictions, ~label_mask.any(axis=1) & is_published
    )
    results = []
    for row, (ranked, matches_any_class, uncertainty) in enumerate(assessments):
        if not has_enough_data:
            uncertainty = Uncertainty.INSUFFICIENT_DATA
        elif not is_top_allowed[row]:
            uncertainty = Uncertainty.NOT_ALLOWED
        suspicion = float(suspicions[row]) if supports[row] and has_enough_data else None
        prediction = PostPrediction(
            tuple(Suggestion(names[index], round(value, _DECIMALS)) for index, value in ranked),
            # A high suspicion is itself evidence that the post matches the competing class.
            matches_any_category=matches_any_class or (suspicion or 0) > _EVEN_ODDS,
            confident=bool(ranked) and uncertainty is None,
            uncertainty=uncertainty if ranked else None,
            suspicion=suspicion,
            label_support=supports[row],
        )
        results.append(prediction)
    return results
