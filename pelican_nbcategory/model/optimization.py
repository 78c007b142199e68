"""Maximum a posteriori estimation by Newton's method, and the link functions that it fits."""

from collections.abc import Callable

import numpy as np

from .sparse import BoolArray, FloatArray

# Given the weights, returns the gradient and the Fisher information of the log likelihood.
Derivatives = Callable[[FloatArray], tuple[FloatArray, FloatArray]]

# In prior standard deviations. A longer step can overshoot.
_MAX_STEP_LENGTH = 3.0


def sigmoid(log_odds: FloatArray) -> FloatArray:
    return 1 / (1 + np.exp(-log_odds))


def softmax(logits: FloatArray) -> FloatArray:
    """Normalize each row. A logit of -inf gives zero, even if the whole row is -inf."""
    exponentials = np.exp(logits - np.maximum(logits.max(axis=1, keepdims=True), -1e300))
    probabilities: FloatArray = exponentials / np.maximum(exponentials.sum(1, keepdims=True), 1)
    return probabilities


def maximize_posterior(
    compute_derivatives: Derivatives,
    prior_mean: FloatArray,
    prior_precision: FloatArray,
    *,
    tolerance: FloatArray | float,
    is_nonnegative: BoolArray | None = None,
    max_steps: int = 12,
) -> FloatArray:
    """Return the most probable weights under a Gaussian prior, by projected Newton steps.

    Starts at `prior_mean`, and stops when no weight moves by its `tolerance` or more.
    `prior_precision` has shape (weights, weights).
    """
    weights = prior_mean
    lower_bounds = np.full(len(weights), -np.inf)
    if is_nonnegative is not None:
        lower_bounds[is_nonnegative] = 0
    for _ in range(max_steps):
        gradient, fisher_information = compute_derivatives(weights)
        gradient = gradient - prior_precision @ (weights - prior_mean)
        is_free = (weights > lower_bounds) | (gradient > 0)
        hessian = (fisher_information + prior_precision)[np.ix_(is_free, is_free)]
        step = np.zeros(len(weights))
        step[is_free] = np.linalg.solve(hessian, gradient[is_free])
        step /= max(1, float(np.sqrt(step @ prior_precision @ step)) / _MAX_STEP_LENGTH)
        previous_weights, weights = weights, np.maximum(weights + step, lower_bounds)
        if (np.abs(weights - previous_weights) < tolerance).all():
            break
    return weights


def fit_logistic_regression(
    features: FloatArray,
    targets: FloatArray | BoolArray,
    prior_mean: FloatArray,
    prior_precision: FloatArray | float,
    sample_weights: FloatArray | None = None,
) -> FloatArray:
    """Return the weights for `features` (samples, weights) and `targets` from 0 to 1.

    `prior_precision` is a matrix, or one number for all the weights.
    """
    scales = np.ones(len(targets)) if sample_weights is None else sample_weights

    def compute_derivatives(weights: FloatArray) -> tuple[FloatArray, FloatArray]:
        probabilities = sigmoid(features @ weights)
        variances = scales * probabilities * (1 - probabilities)
        return (scales * (targets - probabilities)) @ features, (features.T * variances) @ features

    precision = np.dot(np.eye(len(prior_mean)), prior_precision)
    return maximize_posterior(
        compute_derivatives, prior_mean, precision, tolerance=0.01, max_steps=30
    )
