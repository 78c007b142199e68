import random

import pytest
from sklearn import metrics

from pelican_nbcategory.model.metrics import ConfusionMatrix


@pytest.mark.parametrize("seed", range(5))
def test_metrics_equal_scikit_learn(seed):
    rng = random.Random(seed)
    labels = rng.choices("aaabbc", k=50), rng.choices("abc", k=50)
    actual = ConfusionMatrix(zip(*labels, strict=True)).metrics
    assert actual.accuracy == pytest.approx(metrics.accuracy_score(*labels))
    assert actual.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(*labels))
    assert actual.macro_f1 == pytest.approx(metrics.f1_score(*labels, average="macro"))
    low, high = actual.balanced_accuracy_interval
    assert low < actual.balanced_accuracy < high


def test_balanced_accuracy_interval_covers_95_percent_of_new_samples():
    rng = random.Random(0)

    def sample_metrics():
        classes = zip("abcde", (60, 30, 20, 10, 8), (0.9, 0.8, 0.7, 0.8, 0.5), strict=True)
        return ConfusionMatrix(
            (name, name if rng.random() < recall else None)
            for name, size, recall in classes
            for _ in range(size)
        ).metrics

    intervals = [sample_metrics().balanced_accuracy_interval for _ in range(1000)]
    covered_count = sum(
        low <= sample_metrics().balanced_accuracy <= high for low, high in intervals
    )
    assert 930 <= covered_count <= 970
