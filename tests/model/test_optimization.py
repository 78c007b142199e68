import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from pelican_nbcategory.model.optimization import (
    fit_logistic_regression,
    maximize_posterior,
    sigmoid,
    softmax,
)


@pytest.mark.parametrize("seed", range(3))
def test_fit_logistic_regression_equals_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    features, sample_weights = rng.normal(size=(200, 4)), rng.random(200)
    targets = rng.random(200) < sigmoid(features @ [2, -1, 0, 4])
    oracle = LogisticRegression(alpha=2.0, fit_intercept=False, tol=1e-8)
    expected = oracle.fit(features, targets, sample_weights).coef_[0]
    actual = fit_logistic_regression(features, targets, np.zeros(4), 2.0, sample_weights)
    np.testing.assert_allclose(actual, expected, atol=1e-3)


def test_fit_logistic_regression_returns_prior_mean_without_samples():
    weights = fit_logistic_regression(np.zeros((0, 2)), np.zeros(0), np.array([1.0, -2.0]), 1.0)
    assert weights.tolist() == [1, -2]


def test_maximize_posterior_clamps_only_nonnegative_weights():
    weights = maximize_posterior(
        lambda weights: (-3 - weights, np.eye(2)),  # a Gaussian likelihood with mean -3
        np.ones(2),
        np.eye(2),
        tolerance=1e-6,
        is_nonnegative=np.array([True, False]),
    )
    np.testing.assert_allclose(weights, [0, -1])


def test_softmax_gives_zero_for_negative_infinity():
    logits = np.array([[0, -np.inf, 0], [-np.inf, -np.inf, -np.inf]])
    assert softmax(logits).tolist() == [[0.5, 0, 0.5], [0, 0, 0]]
