"""The calibrated classifier: a softmax over naive Bayes features, with weights fitted per site."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .calibration import LABEL_NOISE, CalibrationSet, WeightPrior
from .coefficients import COEFFICIENTS, Coefficients
from .multilabel import MembershipModel, is_multilabel
from .predictions import Predictions, Summary
from .reference import ReferenceStatistics
from .scorers import (
    DATE,
    MAX_COSINE,
    ClassFeatures,
    FeatureExtractor,
    FeatureSchema,
    Field,
    SampleBatch,
)
from .sparse import BoolArray, Corpus, CsrMatrix, FloatArray, Indices, IntArray, iterate_batches

# For a feature that the coefficients file does not have.
_DEFAULT_DEVIATION = 2.0
_MISSING_FIELD_SCALE = 1.3  # of the prior mean, when optional fields are masked
# Enough rows for about 20 weights. Checking one post scores only these and that post.
_MAX_CALIBRATION_ROWS = 400
# Rows with more terms are skipped if enough remain, because a few can take half of the time.
_MAX_CALIBRATION_TERMS = 2000
_MIN_CALIBRATION_ROWS = 350
# A sample is out of distribution below these fractions of the median row's known text (another
# language) or of its topical score for its class (another subject).
_MIN_KNOWN_RATIO = 0.5
_MIN_SUPPORT_RATIO = 0.4
# A log-likelihood gain that shuffled labels seldom reach, and the bound for a small site.
_MIN_GAIN = 9.0
_MIN_GAIN_PER_ROW = 0.35


class _Calibration(NamedTuple):
    weights: FloatArray
    median_support: float  # of a calibration row's topical score for its own class


class CalibratedClassifier:
    def __init__(
        self,
        training_samples: SampleBatch,
        labels: CsrMatrix,
        class_names: Sequence[Sequence[str]],
        fields: Sequence[Field],
        coefficients: Coefficients = COEFFICIENTS,
    ) -> None:
        """Fit on `training_samples`, in which `held_out_rows[i]` must include row i.

        `labels` is a (rows, classes) indicator matrix with at least one class per row.
        `class_names` holds the tokens of each class's name.
        """
        self.training_samples, self.label_matrix = training_samples, labels
        self.schema, self.coefficients = FeatureSchema(fields), coefficients
        self.extractor = FeatureExtractor(training_samples, labels, class_names, self.schema)
        self._is_topical = self.schema.select_sources(self.schema.topical_fields)
        self.calibration_rows = self._select_calibration_rows()
        self._calibration_samples = training_samples.take_rows(self.calibration_rows)
        self.calibration_features = self.extractor.extract_features(self._calibration_samples)
        self.calibration_set = CalibrationSet(
            self.calibration_features.values,
            self.calibration_features.class_sizes > 0,
            self.get_label_mask(self.calibration_rows),
        )
        self._calibrations: dict[tuple[str, ...], _Calibration] = {}

    def predict(self, samples: SampleBatch) -> Predictions:
        parts = [self._calibration_predictions.take_rows(np.arange(0))]
        for rows in iterate_batches(len(samples.corpus)):
            batch = samples.take_rows(rows)
            parts.append(self._predict_batch(batch, self.extractor.extract_features(batch)))
        return Predictions.concatenate(parts)

    def predict_leave_one_out(self, rows: Indices) -> Predictions:
        """Predict training rows, each with its held-out rows subtracted from the model."""
        requested_rows, known_count = np.asarray(rows, np.intp), len(self.calibration_rows)
        positions = np.full(len(self.label_matrix), -1)
        positions[self.calibration_rows] = np.arange(known_count)
        new_rows = requested_rows[positions[requested_rows] < 0]
        positions[new_rows] = known_count + np.arange(len(new_rows))
        new_predictions = self.predict(self.training_samples.take_rows(new_rows))
        predictions = Predictions.concatenate([self._calibration_predictions, new_predictions])
        return predictions.take_rows(positions[requested_rows])

    def get_label_mask(self, rows: Indices) -> BoolArray:
        """Return (rows, classes): whether each training row has each label."""
        return self.label_matrix.take_rows(rows).to_dense(len(self.extractor.class_sizes)) > 0

    def get_weights(self, corpus: Corpus) -> FloatArray:
        """Return (posts, features). A post with an empty optional field gets a fit without it."""
        weights = [calibration.weights for calibration in self._get_calibrations(corpus)]
        return np.array(weights).reshape(-1, len(self.schema.features))

    @cached_property
    def is_predictive(self) -> bool:
        """Whether the model explains the labels clearly better than the class sizes do."""
        predictions, targets = self._calibration_predictions, self.calibration_set.targets
        class_sizes = predictions.class_sizes
        likelihoods = predictions.probabilities.sum(axis=1, where=targets)
        baselines = class_sizes.sum(axis=1, where=targets) / class_sizes.sum(axis=1)
        floor = LABEL_NOISE / class_sizes.shape[1]
        gain = np.log((likelihoods + floor) / (baselines + floor)).sum()
        return bool(gain > min(_MIN_GAIN, _MIN_GAIN_PER_ROW * len(targets)))

    @cached_property
    def membership_model(self) -> MembershipModel | None:
        """None unless the training rows habitually have several labels."""
        if not is_multilabel(self.label_matrix) or not len(self.calibration_rows):
            return None
        features = self.calibration_features
        logits = _compute_logits(features, self.get_weights(self._calibration_samples.corpus))
        return MembershipModel(
            self.schema,
            self.label_matrix,
            features,
            logits,
            self.calibration_set.targets,
            self.coefficients["membership"],
        )

    @cached_property
    def reference(self) -> ReferenceStatistics:
        predictions = self._calibration_predictions
        return ReferenceStatistics(self.label_matrix, self.calibration_rows, predictions)

    @cached_property
    def weight_prior(self) -> WeightPrior:
        """Only the class-size weight may be negative.

        Holding a row out weakens its own class, so another negative weight could leak the label.
        """
        names = [feature.name for feature in self.schema.features]
        means, deviations = (
            self.coefficients["classifier"],
            self.coefficients["classifier_deviations"],
        )
        return WeightPrior(
            np.array([means.get(name, 0.0) for name in names]),
            np.array([deviations.get(name, _DEFAULT_DEVIATION) for name in names]),
            ~self.schema.select_kinds(["prior"]),
        )

    @cached_property
    def _calibration_predictions(self) -> Predictions:
        return self._predict_batch(self._calibration_samples, self.calibration_features)

    def _predict_batch(self, samples: SampleBatch, features: ClassFeatures) -> Predictions:
        weights = self.get_weights(samples.corpus)
        logits = _compute_logits(features, weights)
        support = _compute_logits(features, weights * self._is_topical).max(axis=1)
        median_support = np.array(
            [c.median_support for c in self._get_calibrations(samples.corpus)]
        )
        median_known = _compute_median(self.calibration_features.known_fraction)
        is_in_distribution = (
            (support >= _MIN_SUPPORT_RATIO * median_support)
            & (features.known_fraction >= _MIN_KNOWN_RATIO * median_known)
            & (features.known_fraction > 0)
        )
        membership = self.membership_model
        return Predictions(
            logits=logits,
            class_sizes=features.class_sizes,
            summaries=(features.values @ self._summary_weights).astype(np.float32),
            membership_logits=membership.predict_logits(features, logits)
            if membership
            else logits[:, :0],
            is_in_distribution=is_in_distribution,
            has_optional_fields=features.has_optional_fields,
            is_newest=self.extractor.date_prior.is_newest(samples.metadata),
            held_out_rows=np.fromiter(samples.held_out_rows, object),
        )

    @cached_property
    def _summary_weights(self) -> FloatArray:
        """The (features, summaries) matrix that maps `ClassFeatures.values` to summaries."""
        schema = self.schema
        is_optional = schema.select_sources(schema.optional_fields)
        weights = np.zeros((len(schema.features), len(Summary)))
        weights[:, Summary.PRIOR_LOGIT] = self.weight_prior.means
        for summary, mask in (
            (Summary.NAME, schema.select_kinds(["name"])),
            (Summary.COMPLEMENT, schema.select_kinds(["complement"])),
            (Summary.TAGS, schema.select_kinds(["presence"]) & is_optional),
            (Summary.MAX_COSINE, schema.select_kinds([MAX_COSINE.kind])),
            (Summary.DATE_LIFT, schema.select_sources([DATE.source])),
        ):
            weights[mask, summary] = 1 / max(int(mask.sum()), 1)
        return weights

    def _get_calibrations(self, corpus: Corpus) -> list[_Calibration]:
        lengths = {f: corpus.fields[f].row_lengths.tolist() for f in self.schema.optional_fields}
        empty_fields = [
            tuple(field for field in lengths if not lengths[field][row])
            for row in range(len(corpus))
        ]
        for masked_fields in set(empty_fields) - set(self._calibrations):
            weights = self._fit_weights(masked_fields)
            member_values = self.calibration_features.values[self.calibration_set.targets]
            support = _compute_median(member_values @ (weights * self._is_topical))
            self._calibrations[masked_fields] = _Calibration(weights, support)
        return [self._calibrations[masked_fields] for masked_fields in empty_fields]

    def _fit_weights(self, masked_fields: Sequence[str]) -> FloatArray:
        """Return the MAP weights for the calibration rows, with zeros for `masked_fields`."""
        prior, rows = self.weight_prior, self.calibration_set
        is_used = ~self.schema.select_sources(masked_fields)
        if masked_fields:
            means, deviations, is_nonnegative = prior
            prior = WeightPrior(
                _MISSING_FIELD_SCALE * means[is_used], deviations[is_used], is_nonnegative[is_used]
            )
            rows = rows._replace(values=np.ascontiguousarray(rows.values[..., is_used]))
        weights = np.zeros(len(is_used))
        weights[is_used] = rows.fit_weights(prior)
        return weights

    def _select_calibration_rows(self) -> IntArray:
        """Return a stratified sample of the rows that have a class left when they are held out."""
        labels, samples = self.label_matrix, self.training_samples
        largest_sizes = np.maximum.reduceat(
            self.extractor.class_sizes[labels.indices], labels.indptr[:-1]
        )
        rows = np.argsort(labels.indices[labels.indptr[:-1]], kind="stable")
        held_out_counts = np.fromiter(map(len, samples.held_out_rows), np.intp)
        rows = rows[(largest_sizes > held_out_counts)[rows]]
        count = min(len(rows), _MAX_CALIBRATION_ROWS)
        rows = np.sort(rows[np.arange(count) * len(rows) // max(count, 1)])
        term_counts = samples.corpus.fields[self.schema.main_field].row_lengths[rows]
        short_rows = rows[term_counts <= _MAX_CALIBRATION_TERMS]
        return short_rows if len(short_rows) >= _MIN_CALIBRATION_ROWS else rows


def _compute_logits(features: ClassFeatures, weights: FloatArray) -> FloatArray:
    logits: FloatArray = (features.values @ weights[..., None])[..., 0]
    return np.where(features.class_sizes > 0, logits, -np.inf)


def _compute_median(values: FloatArray) -> float:
    # np.median imports numpy.ma, which takes longer than fitting a small site.
    return float(np.sort(values)[len(values) // 2]) if len(values) else 0.0
