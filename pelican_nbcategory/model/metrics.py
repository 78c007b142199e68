"""Classification metrics. A metric that cannot be computed is None."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

_Z_95 = 1.96


@dataclass(frozen=True)
class Metrics:
    accuracy: float | None = None
    balanced_accuracy: float | None = None
    balanced_accuracy_interval: tuple[float, float] | None = None
    macro_f1: float | None = None
    majority_baseline: float | None = None
    chance: float | None = None
    posts_scored: int = 0


class ConfusionMatrix:
    """The count of each (actual, predicted) pair. A predicted None means no prediction."""

    def __init__(self, outcomes: Iterable[tuple[str, str | None]] = ()) -> None:
        self.counts = Counter(outcomes)
        self.actual: Counter[str] = Counter()
        self.predicted: Counter[str | None] = Counter()
        for (actual, predicted), count in self.counts.items():
            self.actual[actual] += count
            self.predicted[predicted] += count

    def get_recall(self, name: str) -> float | None:
        return self.counts[name, name] / self.actual[name] if self.actual[name] else None

    def merge_classes(self, kept: str, absorbed: str) -> ConfusionMatrix:
        return ConfusionMatrix(
            (kept if actual == absorbed else actual, kept if predicted == absorbed else predicted)
            for actual, predicted in self.counts.elements()
        )

    @cached_property
    def metrics(self) -> Metrics:
        if len(self.actual) < 2:
            return Metrics()
        recalls, variances, f1_scores = [], [], []
        for name, size in self.actual.items():
            true_positives = self.counts[name, name]
            recalls.append(true_positives / size)
            variances.append(_estimate_recall_variance(true_positives, size))
            f1_scores.append(2 * true_positives / (size + self.predicted[name]))
        total, class_count = self.actual.total(), len(self.actual)
        balanced = math.fsum(recalls) / class_count
        # The variance is doubled to predict the metric of a new sample of the same size.
        margin = _Z_95 * math.sqrt(2 * math.fsum(variances)) / class_count
        return Metrics(
            accuracy=sum(self.counts[name, name] for name in self.actual) / total,
            balanced_accuracy=balanced,
            balanced_accuracy_interval=(max(balanced - margin, 0), min(balanced + margin, 1)),
            macro_f1=math.fsum(f1_scores) / class_count,
            majority_baseline=max(self.actual.values()) / total,
            chance=1 / class_count,
            posts_scored=total,
        )


def _estimate_recall_variance(true_positives: int, size: int) -> float:
    """Return the binomial variance, with a Jeffreys prior so that 2 of 2 is not certain."""
    recall = (true_positives + 0.5) / (size + 1)
    return recall * (1 - recall) / size
