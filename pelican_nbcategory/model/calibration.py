"""The per-site fit of the softmax weights, under a Gaussian prior that is fitted across blogs."""

from typing import NamedTuple

import numpy as np

from .optimization import maximize_posterior, softmax
from .sparse import BoolArray, FloatArray

# The fraction of labels assumed wrong, which bounds the effect of a mislabelled row on the fit.
LABEL_NOISE = 0.03
# The prior standard deviation of a factor common to all the weights.
_SCALE_DEVIATION = 0.3
_TOLERANCE = 0.02  # in prior standard deviations


class WeightPrior(NamedTuple):
    """Each array has one item per feature."""

    means: FloatArray
    deviations: FloatArray
    is_nonnegative: BoolArray

    @property
    def covariance(self) -> FloatArray:
        shared = _SCALE_DEVIATION**2 * np.outer(self.means, self.means)
        covariance: FloatArray = np.diag(self.deviations**2) + shared
        return covariance


class CalibrationSet(NamedTuple):
    """Leave-one-out features and their labels."""

    values: FloatArray  # (rows, classes, features)
    is_present: BoolArray  # (rows, classes): whether the class has a row that is not held out
    targets: BoolArray  # (rows, classes)

    def fit_weights(self, prior: WeightPrior) -> FloatArray:
        return maximize_posterior(
            self.compute_derivatives,
            prior.means,
            np.linalg.inv(prior.covariance),
            tolerance=_TOLERANCE * prior.deviations,
            is_nonnegative=prior.is_nonnegative,
        )

    def compute_derivatives(self, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the gradient and the Fisher information of the log likelihood.

        A row's likelihood is the total probability of its labels, mixed with uniform label noise.
        """
        values, is_present, targets = self
        class_count = is_present.shape[1]
        flat_values = values.reshape(-1, len(weights))
        logits = (flat_values @ weights).reshape(is_present.shape)
        probabilities = softmax(np.where(is_present, logits, -np.inf))
        # The posterior probability that each label is the row's true class.
        posteriors = np.where(targets, (1 - LABEL_NOISE) * probabilities, 0)
        posteriors /= posteriors.sum(axis=1, keepdims=True) + LABEL_NOISE / class_count
        row_weights = posteriors.sum(axis=1)
        means = (probabilities[:, None, :] @ values)[:, 0]
        gradient = posteriors[targets] @ values[targets] - row_weights @ means
        # Most (row, class) pairs have a negligible probability, and are skipped.
        pair_weights = (probabilities * row_weights[:, None]).ravel()
        pairs = np.flatnonzero(pair_weights > 1e-5)
        deviations = flat_values[pairs] - means[pairs // class_count]
        return gradient, (deviations * pair_weights[pairs, None]).T @ deviations
