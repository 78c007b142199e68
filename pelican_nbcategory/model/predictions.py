"""The classifier's output for a batch of samples, and the class ranking that follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .optimization import softmax
from .sparse import BoolArray, FloatArray, IntArray

# Ranking subtracts this multiple of log(class size), trading accuracy for small-class recall.
CLASS_SIZE_PENALTY = 0.4
_SUGGESTION_COUNT = 3


class Summary(IntEnum):
    """The last axis of `Predictions.summaries`: what later stages need of the full features."""

    PRIOR_LOGIT = 0  # the logit under the cross-blog weights, which cannot overfit the site
    NAME = 1  # the mean of the class-name features
    COMPLEMENT = 2  # the mean of the complement features
    TAGS = 3  # the mean presence feature of the optional fields
    MAX_COSINE = 4
    DATE_LIFT = 5


@dataclass(frozen=True)
class Predictions:
    """The first axis of each array is the sample."""

    logits: FloatArray  # (samples, classes); -inf for a class that is empty or not a candidate
    class_sizes: FloatArray  # (samples, classes), without the held-out rows
    summaries: FloatArray  # (samples, classes, len(Summary))
    membership_logits: FloatArray  # from `MembershipModel`; no columns on a single-label site
    is_in_distribution: BoolArray  # the sample overlaps the training set as much as its rows do
    has_optional_fields: BoolArray
    is_newest: BoolArray  # the sample is dated after every training row
    held_out_rows: NDArray[np.object_]  # a sequence of training rows for each sample

    @classmethod
    def concatenate(cls, parts: Sequence[Predictions]) -> Predictions:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def take_rows(self, rows: IntArray) -> Predictions:
        return Predictions(*(getattr(self, field.name)[rows] for field in fields(self)))

    def restrict_classes(self, candidate_mask: BoolArray) -> Predictions:
        if candidate_mask.all():
            return self
        return replace(self, logits=np.where(candidate_mask, self.logits, -np.inf))

    def get_summary(self, summary: Summary) -> FloatArray:
        """Return (samples, classes)."""
        return self.summaries[..., summary]

    @cached_property
    def probabilities(self) -> FloatArray:
        return softmax(self.logits)

    @cached_property
    def ranking_scores(self) -> FloatArray:
        """Rounded, so that floating-point error does not break a tie."""
        penalties = CLASS_SIZE_PENALTY * np.log(np.maximum(self.class_sizes, 1))
        scores: FloatArray = (self.logits - penalties).round(9)
        return scores

    @cached_property
    def top_classes(self) -> IntArray:
        """The highest-ranked classes of each sample, best first."""
        scores, columns = np.maximum(self.ranking_scores, -1e300), []
        for _ in range(min(_SUGGESTION_COUNT, scores.shape[1])):
            columns.append(scores.argmax(axis=1))
            scores[np.arange(len(scores)), columns[-1]] = -np.inf
        return np.transpose(columns)


def take_per_row(values: FloatArray, columns: IntArray) -> FloatArray:
    """Return `values[i, columns[i]]` for each row i."""
    return values[np.arange(len(columns)), columns]
