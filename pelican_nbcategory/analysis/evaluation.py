"""The classifier's accuracy on one site, compared with textbook multinomial naive Bayes."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..content.labels import find_allowed_name
from ..content.taxonomy import Term
from ..errors import UserError
from ..model.counts import FeatureCounts
from ..model.metrics import ConfusionMatrix, Metrics
from ..model.naive_bayes import MultinomialBaseline
from .audit import build_confusion_matrix, summarize_results
from .results import Audit
from .training import TrainingSet
from .verdicts import PostAuditor

# Above this many scored posts, sampling error is small enough to do less work: there are
# proportionally fewer splits, and the baseline's variants are compared on a sample of this size.
_MAX_FULL_EVALUATION_POSTS = 2000
_MAX_SPLIT_COUNT = 10
_MIN_SPLIT_COUNT = 2
_TEST_FRACTION = 0.3
_ALPHAS = (0, 1e-6, 0.01, 0.1, 0.5, 1, 2, 5)
_STOP_WORD_COUNT = 50
_MODEL_NAME = "nbcategory"


@dataclass(frozen=True)
class BaselineConfig:
    name: str
    field: str = "prose"
    binary: bool = False
    uniform_prior: bool = False
    removes_stop_words: bool = False


_BASELINE = BaselineConfig("textbook")
_BASELINE_VARIANTS = (
    BaselineConfig("code kept", field="body"),
    BaselineConfig(f"{_STOP_WORD_COUNT} commonest words removed", removes_stop_words=True),
    BaselineConfig("binary counts", binary=True),
    BaselineConfig("uniform prior", uniform_prior=True),
    BaselineConfig("split on whitespace", field="chunks"),
)


@dataclass(frozen=True)
class EvaluationResult:
    name: str
    metrics: Metrics
    unpredicted_count: int = 0  # posts for which every class had probability zero

    @classmethod
    def from_confusion(cls, name: str, confusion: ConfusionMatrix) -> EvaluationResult:
        return cls(name, confusion.metrics, confusion.predicted[None])


@dataclass(frozen=True)
class MetricRange:
    mean: float
    low: float
    high: float

    @classmethod
    def from_values(cls, values: Iterable[float | None]) -> MetricRange:
        numbers = [value for value in values if value is not None]
        return cls(sum(numbers) / len(numbers), min(numbers), max(numbers))


@dataclass(frozen=True)
class SplitResult:
    name: str
    accuracy: MetricRange
    balanced_accuracy: MetricRange


@dataclass(frozen=True)
class Evaluation:
    audit: Audit
    baseline_recall: dict[str, float | None]  # by category name
    leave_one_out: tuple[EvaluationResult, ...] = ()  # the classifier, then the baseline
    split_count: int = 0
    splits: tuple[SplitResult, ...] = ()
    sample_baseline: EvaluationResult | None = None  # on the posts of `alphas` and `variants`
    alphas: tuple[EvaluationResult, ...] = ()
    variants: tuple[EvaluationResult, ...] = ()
    merged: tuple[EvaluationResult, ...] = ()


def evaluate_classifier(auditor: PostAuditor, merged_categories: Sequence[Term] = ()) -> Evaluation:
    """Run every comparison. The site's corpus must include `BASELINE_FIELDS`."""
    audit = summarize_results(auditor, auditor.audit_posts(range(len(auditor.site.posts))))
    if audit.metrics.accuracy is None:
        return Evaluation(audit, {})
    training = auditor.training
    post_indices = [index for index, post in enumerate(audit.posts) if post.predicted_category]
    fraction = min(_MAX_FULL_EVALUATION_POSTS / len(post_indices), 1)
    split_count = max(round(_MAX_SPLIT_COUNT * fraction), _MIN_SPLIT_COUNT)
    sample = _sample_posts(training, post_indices, fraction, seed=0)
    confusions = _evaluate_baseline(training, sample, _BASELINE, _ALPHAS)
    baseline = sample_baseline = confusions[_ALPHAS.index(1)]
    if sample != post_indices:
        (baseline,) = _evaluate_baseline(training, post_indices, _BASELINE)
    variants = []
    for config in _BASELINE_VARIANTS:
        (confusion,) = _evaluate_baseline(training, sample, config)
        variants.append(EvaluationResult.from_confusion(config.name, confusion))
    return Evaluation(
        audit=audit,
        baseline_recall={c.name: baseline.get_recall(c.name) for c in audit.categories},
        leave_one_out=(
            EvaluationResult(_MODEL_NAME, audit.metrics),
            EvaluationResult.from_confusion(_BASELINE.name, baseline),
        ),
        split_count=split_count,
        splits=_evaluate_splits(auditor, post_indices, split_count),
        sample_baseline=EvaluationResult.from_confusion(_BASELINE.name, sample_baseline),
        alphas=tuple(
            EvaluationResult.from_confusion(f"alpha = {alpha:g}", confusion)
            for alpha, confusion in zip(_ALPHAS, confusions, strict=True)
        ),
        variants=tuple(variants),
        merged=_evaluate_merge(auditor, merged_categories) if merged_categories else (),
    )


def parse_category_list(training: TrainingSet, text: str) -> list[Term]:
    """Split `text` at commas, except those inside the name of one of the site's categories."""
    categories_by_name = {category.name: category for category in training.categories}
    parts, categories = text.split(","), []
    while parts:
        for part_count in range(len(parts), 0, -1):
            if name := find_allowed_name(",".join(parts[:part_count]), list(categories_by_name)):
                break
        else:
            raise UserError(f"--merge: the site has no category called {parts[0].strip()!r}")
        categories.append(categories_by_name[name])
        parts = parts[part_count:]
    if len(set(categories)) < 2:
        raise UserError("--merge takes two categories or more, as in --merge Web,Servers")
    return list(dict.fromkeys(categories))


def _evaluate_baseline(
    training: TrainingSet,
    post_indices: Sequence[int],
    config: BaselineConfig,
    alphas: Sequence[float] = (1,),
) -> list[ConfusionMatrix]:
    """Return the baseline's held-out confusion matrix on `post_indices`, for each of `alphas`."""
    corpus = training.site.corpus
    matrix, vocabulary_size = corpus.fields[config.field], len(corpus.vocabulary)
    if config.removes_stop_words:
        training_terms = matrix.take_rows(training.post_indices).indices
        frequencies = np.bincount(training_terms, minlength=vocabulary_size)
        is_kept = np.ones(vocabulary_size, bool)
        is_kept[np.argsort(-frequencies, kind="stable")[:_STOP_WORD_COUNT]] = False
        matrix = matrix.filter_entries(is_kept[matrix.indices])
    counts = FeatureCounts(
        matrix.take_rows(training.post_indices),
        training.label_matrix,
        len(training.categories),
        vocabulary_size,
        binary=config.binary,
    )
    model = MultinomialBaseline(counts, alphas, uniform_prior=config.uniform_prior)
    held_out_rows = list(map(training.get_held_out_rows, post_indices))
    names = [*(category.name for category in training.categories), None]  # class -1 is None
    return [
        _build_confusion(training, post_indices, [names[index] for index in classes])
        for classes in model.predict(matrix.take_rows(post_indices), held_out_rows).tolist()
    ]


def _build_confusion(
    training: TrainingSet, post_indices: Sequence[int], predicted_names: Sequence[str | None]
) -> ConfusionMatrix:
    """A post counts under its first category, and any category that it states is correct."""
    outcomes = []
    for post_index, predicted in zip(post_indices, predicted_names, strict=True):
        stated = [category.name for category in training.assignments.labels[post_index]]
        outcomes.append((stated[0], stated[0] if predicted in stated else predicted))
    return ConfusionMatrix(outcomes)


def _evaluate_splits(
    auditor: PostAuditor, post_indices: Sequence[int], split_count: int
) -> tuple[SplitResult, ...]:
    metrics: dict[str, list[Metrics]] = {_MODEL_NAME: [], _BASELINE.name: []}
    for seed in range(split_count):
        test_posts = _sample_posts(auditor.training, post_indices, _TEST_FRACTION, seed)
        posts = list(auditor.site.posts)
        for post_index in test_posts:  # Hidden posts are audited but not trained on.
            posts[post_index] = posts[post_index]._replace(status="hidden")
        split = PostAuditor(
            replace(auditor.site, posts=posts), auditor.settings, auditor.assignments
        )
        predicted_names = [
            result.suggestions[0].category if result.suggestions else None
            for result in split.audit_posts(test_posts)
        ]
        confusion = _build_confusion(split.training, test_posts, predicted_names)
        metrics[_MODEL_NAME].append(confusion.metrics)
        (confusion,) = _evaluate_baseline(split.training, test_posts, _BASELINE)
        metrics[_BASELINE.name].append(confusion.metrics)
    return tuple(
        SplitResult(
            name,
            MetricRange.from_values(run.accuracy for run in runs),
            MetricRange.from_values(run.balanced_accuracy for run in runs),
        )
        for name, runs in metrics.items()
    )


def _sample_posts(
    training: TrainingSet, post_indices: Sequence[int], fraction: float, seed: int
) -> list[int]:
    """Return a sorted sample that is stratified by first category."""
    posts_by_category = defaultdict(list)
    for post_index in post_indices:
        posts_by_category[training.assignments.labels[post_index][0]].append(post_index)
    rng, sample = random.Random(seed), []
    for members in posts_by_category.values():
        sample += rng.sample(members, max(round(fraction * len(members)), 1))
    return sorted(sample)


def _evaluate_merge(
    auditor: PostAuditor, categories: Sequence[Term]
) -> tuple[EvaluationResult, ...]:
    """Return the leave-one-out results with `categories` replaced by their union."""
    union = Term(" + ".join(category.name for category in categories), categories[0].slug)
    labels = [
        tuple(dict.fromkeys(union if term in categories else term for term in terms))
        for terms in auditor.assignments.labels
    ]
    merged = PostAuditor(
        auditor.site, auditor.settings, replace(auditor.assignments, labels=labels)
    )
    training = merged.training
    results = merged.audit_posts(training.post_indices)
    post_indices = [
        post_index
        for post_index, result in zip(training.post_indices, results, strict=True)
        if result.predicted_category
    ]
    baseline = ConfusionMatrix()
    if post_indices:
        (baseline,) = _evaluate_baseline(training, post_indices, _BASELINE)
    return (
        EvaluationResult.from_confusion(_MODEL_NAME, build_confusion_matrix(results)),
        EvaluationResult.from_confusion(_BASELINE.name, baseline),
    )
