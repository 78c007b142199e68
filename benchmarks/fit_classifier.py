"""Fit the category classifier's coefficients across blogs, on all of them or without one."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from pelican_nbcategory.content.posts import Site
from pelican_nbcategory.model.calibration import CalibrationSet, WeightPrior
from pelican_nbcategory.model.coefficients import COEFFICIENTS, Coefficients
from pelican_nbcategory.model.confidence import (
    compute_recency_features,
    compute_suggestion_features,
)
from pelican_nbcategory.model.optimization import fit_logistic_regression
from pelican_nbcategory.model.reference import NamedFeatures, sum_weighted_features
from pelican_nbcategory.model.scorers import FeatureSchema
from pelican_nbcategory.model.sparse import BoolArray, FloatArray
from pelican_nbcategory.model.suspicion import compute_mislabel_features
from pelican_nbcategory.text.fields import FIELD_REGISTRY

from .trials import (
    Protocol,
    Trial,
    create_auditor,
    generate_audit_trials,
    generate_small_trials,
    generate_suggestion_trials,
    get_labels,
    remove_tags,
)

# The empirical Bayes fit of the weight prior: its start, and its weak hyperpriors.
INITIAL_DEVIATION = 2.0
MEAN_PRECISION = 0.01
PSEUDO_BLOG_DEVIATION = 1.0
RELINEARIZATION_COUNT = 3
EM_STEP_COUNT = 8
# The total weight of one blog's samples from one protocol, and the ridge penalty.
BLOG_WEIGHT = 100
PRIOR_PRECISION = 1.0  # for features scaled to unit variance


class LogisticSpec(NamedTuple):
    feature_names: Sequence[str]
    protocol_weights: Mapping[Protocol, float]
    negative_weight: float = 1


CONFIDENCE = LogisticSpec(
    (
        "log_odds",
        "prior_log_odds",
        "complement_margin",
        "false_positive_rate",
        "attraction",
        "name_deficit",
        "tag_deficit",
        "date_deficit",
    ),
    {Protocol.FOLDS: 1, Protocol.REPLAY: 1, Protocol.WITHHELD: 1},
)
PROBABILITY = LogisticSpec(
    (
        "log_odds",
        "prior_log_odds",
        "complement_margin",
        "class_share",
        "newest.confidence",
        "newest.log_odds",
    ),
    {Protocol.FOLDS: 1, Protocol.REPLAY: 0.5},
)
SUSPICION = LogisticSpec(
    (
        "posterior_log_odds",
        "label.prior_log_odds",
        "label.complement_margin",
        "label.class_name",
        "label.name_deficit",
        "label.outlier_rate",
        "label.attraction",
        "label.inverse_size",
        "label.overlap",
        "competitor.max_cosine",
        "competitor.class_name",
        "competitor.class_share",
        "competitor.inverse_size",
        "competitor.mean_log_probability",
    ),
    {Protocol.PLANTED: 7},
    # Real blogs have fewer wrong labels than the trials plant. This corresponds to about 2%, and
    # was chosen by cross-validation for the default NBCATEGORY_THRESHOLD.
    negative_weight=2.65,
)


class Samples(NamedTuple):
    """The rows that one trial contributes to a logistic regression."""

    protocol: Protocol
    features: NamedFeatures
    targets: BoolArray
    post_count: int  # in the trial, including those that give no row


class ClassifierFitter:
    def __init__(self, blogs: Mapping[str, Site]) -> None:
        """`blogs` is the result of `prepare_blogs`."""
        self._blogs, self._schema = blogs, FeatureSchema(FIELD_REGISTRY)
        self._priors: dict[str | None, Coefficients] = {}

    def fit_coefficients(self, excluded_blog: str | None = None) -> Coefficients:
        """Return the present coefficients, with the classifier's sections refitted."""
        samples = [value for name, value in self.samples.items() if name != excluded_blog]
        confidence = fit_logistic_model(samples, CONFIDENCE)
        suspicion = fit_logistic_model(samples, SUSPICION)
        small_samples = [trial for name, trial in self._small_samples if name != excluded_blog]
        with_recency = [
            [
                trial._replace(
                    features=trial.features | compute_recency_features(trial.features, confidence)
                )
                for trial in blog
                if trial.protocol in PROBABILITY.protocol_weights
            ]
            for blog in samples
        ]
        return {
            **self._fit_prior(excluded_blog),
            "confidence": confidence,
            "probability": fit_logistic_model(with_recency, PROBABILITY),
            "suspicion": suspicion
            | {"size_deficit": fit_size_correction(small_samples, suspicion)},
        }

    @cached_property
    def samples(self) -> dict[str, list[Samples]]:
        """By blog. Each is classified under a weight prior that was fitted without it."""
        samples = {}
        for name, blog in self._blogs.items():
            coefficients = self._fit_prior(name)
            # Many blogs have no tags, so errors are planted in an untagged copy too.
            audits = chain(
                generate_audit_trials(blog), generate_audit_trials(remove_tags(blog), 100)
            )
            samples[name] = [
                *(_sample_suggestions(t, coefficients) for t in generate_suggestion_trials(blog)),
                *(
                    _sample_labels(t, coefficients)
                    for t in audits
                    if t.protocol is Protocol.PLANTED
                ),
            ]
        return samples

    @cached_property
    def _small_samples(self) -> list[tuple[str, Samples]]:
        return [
            (name, _sample_labels(trial, self._fit_prior(name)))
            for name, blog in self._blogs.items()
            for trial in generate_small_trials(blog)
        ]

    @cached_property
    def _calibration_sets(self) -> dict[str, CalibrationSet]:
        trials = {name: next(generate_audit_trials(blog)) for name, blog in self._blogs.items()}
        return {
            name: create_auditor(trial.site, COEFFICIENTS).training.model.calibration_set
            for name, trial in trials.items()
        }

    def _fit_prior(self, excluded_blog: str | None) -> Coefficients:
        if excluded_blog not in self._priors:
            sets = [
                value for name, value in self._calibration_sets.items() if name != excluded_blog
            ]
            prior = fit_weight_prior(sets, ~self._schema.select_kinds(["prior"]))
            names = [feature.name for feature in self._schema.features]
            self._priors[excluded_blog] = {
                **COEFFICIENTS,
                "classifier": dict(zip(names, prior.means.tolist(), strict=True)),
                "classifier_deviations": dict(zip(names, prior.deviations.tolist(), strict=True)),
            }
        return self._priors[excluded_blog]


def fit_weight_prior(blogs: Sequence[CalibrationSet], is_nonnegative: BoolArray) -> WeightPrior:
    """Return the prior under which the blogs' labels are most probable (empirical Bayes).

    Each blog's log likelihood is replaced by its quadratic approximation at the blog's weights.
    The mean then has a closed form, and the deviations are fitted by expectation maximization.
    """
    count = len(is_nonnegative)
    prior = WeightPrior(is_nonnegative * 1.0, np.full(count, INITIAL_DEVIATION), is_nonnegative)
    for _ in range(RELINEARIZATION_COUNT):
        weights = np.array([blog.fit_weights(prior) for blog in blogs])
        derivatives = map(CalibrationSet.compute_derivatives, blogs, weights, strict=True)
        gradients, informations = map(np.array, zip(*derivatives, strict=True))
        linear_terms = gradients + np.matvec(informations, weights)
        for _ in range(EM_STEP_COUNT):
            precision = np.linalg.inv(prior.covariance)
            covariances = np.linalg.inv(informations + precision)
            gains = precision @ covariances
            means = np.linalg.solve(
                (gains @ informations).sum(axis=0) + MEAN_PRECISION * np.eye(count),
                np.matvec(gains, linear_terms).sum(axis=0),
            )
            means = np.where(is_nonnegative, np.maximum(means, 0), means)
            residuals = np.matvec(covariances, linear_terms + precision @ means) - means
            # The posterior second moment of each weight's own part, without the shared factor.
            variances = prior.deviations**2
            scaled = residuals @ precision
            squares = variances + variances**2 * (
                scaled**2 + (gains @ precision - precision).diagonal(axis1=1, axis2=2)
            )
            total = squares.sum(axis=0) + PSEUDO_BLOG_DEVIATION**2
            deviations = np.sqrt(total / (len(blogs) + 1))
            prior = WeightPrior(means, deviations, is_nonnegative)
    return prior


def fit_logistic_model(blogs: Sequence[Sequence[Samples]], spec: LogisticSpec) -> dict[str, float]:
    """Return the intercept and weights. Every blog weighs the same, whatever its size."""
    trials: list[Samples] = []
    weights: list[FloatArray] = []
    for blog in blogs:
        for protocol, protocol_weight in spec.protocol_weights.items():
            selected = [trial for trial in blog if trial.protocol is protocol]
            trials += selected
            for trial in selected:
                trial_weight = BLOG_WEIGHT * protocol_weight / len(selected) / trial.post_count
                weights.append(trial_weight * np.where(trial.targets, 1, spec.negative_weight))
    targets = np.concatenate([trial.targets for trial in trials])
    columns = [np.concatenate([t.features[name] for t in trials]) for name in spec.feature_names]
    features = np.column_stack([np.ones(len(targets)), *columns])
    precision = np.diag(PRIOR_PRECISION * features.var(axis=0) + 0.01)
    fitted = fit_logistic_regression(
        features, targets, np.zeros(len(precision)), precision, np.concatenate(weights)
    )
    return dict(zip(["intercept", *spec.feature_names], fitted.tolist(), strict=True))


def fit_size_correction(trials: Sequence[Samples], suspicion: Mapping[str, float]) -> float:
    """Return the weight of `size_deficit`, with the other `suspicion` weights held fixed.

    Only positive log odds are used, since only those can become a mismatch.
    """
    log_odds = np.concatenate([sum_weighted_features(t.features, suspicion) for t in trials])
    deficits = np.concatenate([trial.features["size_deficit"] for trial in trials])
    is_suspect = log_odds > 0
    targets = np.concatenate([trial.targets for trial in trials])[is_suspect]
    weight, _ = fit_logistic_regression(
        np.column_stack([deficits, log_odds])[is_suspect],
        targets,
        np.array([0.0, 1.0]),
        np.diag([0.01, 1e9]),
        np.where(targets, 1, SUSPICION.negative_weight),
    )
    return float(weight)


def _sample_suggestions(trial: Trial, coefficients: Coefficients) -> Samples:
    """The target is whether the first suggestion is the author's category."""
    training = create_auditor(trial.site, coefficients).training
    predictions = training.predict(trial.test_indices)
    suggested = np.array([training.categories[i].name for i in predictions.top_classes[:, 0]])
    features = compute_suggestion_features(training.model, predictions)
    return Samples(trial.protocol, features, suggested == trial.expected, len(suggested))


def _sample_labels(trial: Trial, coefficients: Coefficients) -> Samples:
    """The target is whether the label was planted."""
    training = create_auditor(trial.site, coefficients).training
    predictions = training.predict(trial.test_indices)
    label_mask = training.get_label_mask(trial.test_indices)
    features = compute_mislabel_features(training.model, predictions, label_mask)
    is_planted = np.array(get_labels(trial.site)) != trial.expected
    is_used = predictions.class_sizes.sum(axis=1, where=label_mask) > 0
    features = {name: values[is_used] for name, values in features.items()}
    return Samples(trial.protocol, features, is_planted[is_used], len(is_planted))
