"""Print the accuracy tables. Each blog is scored with coefficients fitted on the other blogs.

python -m benchmarks.accuracy BLOGS [--peers] [--by-blog]
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import mean

import numpy as np
from sklearn.metrics import average_precision_score

from pelican_nbcategory.content.posts import Site
from pelican_nbcategory.model.coefficients import Coefficients
from pelican_nbcategory.model.metrics import ConfusionMatrix

from .fit_classifier import ClassifierFitter
from .sites import list_site_directories, read_site
from .trials import (
    Answer,
    Protocol,
    Trial,
    create_auditor,
    generate_audit_trials,
    generate_suggestion_trials,
    get_labels,
    prepare_blogs,
)
lazy from .peers import PEERS

CALIBRATION_BIN_COUNT = 5
# Each of these is a ratio of two means over blogs, since one blog may have no positive at all.
RATIOS = {
    "Date order: confident precision": ("_confident_correct", "Date order: confident share"),
    "Planted errors: precision": ("_flagged_planted", "_flagged"),
}

Metrics = dict[str, float]
Results = Sequence[tuple[Trial, list[Answer]]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blogs", type=Path, help="a directory with one subdirectory per blog")
    parser.add_argument("--peers", action="store_true", help="also score scikit-learn models")
    parser.add_argument("--by-blog", action="store_true", help="also print each blog's figures")
    arguments = parser.parse_args()
    blogs = prepare_blogs({d.name: read_site(d) for d in list_site_directories(arguments.blogs)})
    if len(blogs) < 3:
        parser.error(f"blogs must have at least 3 labelled sites, got {len(blogs)}")
    fitter = ClassifierFitter(blogs)
    by_blog = {
        name: score_blog(blog, partial(answer_trial, fitter.fit_coefficients(name)))
        for name, blog in blogs.items()
    }
    if arguments.by_blog:
        print_table({name: average_metrics([metrics]) for name, metrics in by_blog.items()})
    columns = {"nbcategory": average_metrics(by_blog.values())}
    for name, peer in PEERS.items() if arguments.peers else ():
        columns[name] = average_metrics(score_blog(b, peer.answer_trial) for b in blogs.values())
    print_table(columns)


def answer_trial(coefficients: Coefficients, trial: Trial) -> list[Answer]:
    return [
        Answer(
            [suggestion.category for suggestion in result.suggestions],
            result.suggestions[0].probability,
            result.confident,
            result.suspicion or 0,
            result.is_finding,
        )
        for result in create_auditor(trial.site, coefficients).audit_posts(trial.test_indices)
    ]


def score_blog(blog: Site, answer: Callable[[Trial], list[Answer]]) -> Metrics:
    results = defaultdict(list)
    for trial in chain(generate_suggestion_trials(blog), generate_audit_trials(blog)):
        if answers := answer(trial):
            results[trial.protocol].append((trial, answers))
    metrics: Metrics = {}
    for protocol, protocol_results in results.items():
        metrics |= SCORERS[protocol](protocol_results)
    return metrics


def average_metrics(blogs: Iterable[Metrics]) -> Metrics:
    """Return the mean of each metric over the blogs that have it."""
    values = defaultdict(list)
    for metrics in blogs:
        for name, value in metrics.items():
            if not math.isnan(value):
                values[name].append(value)
    means = {name: mean(blog_values) for name, blog_values in values.items()}
    for name, (numerator, denominator) in RATIOS.items():
        if means.get(denominator):
            means[name] = means[numerator] / means[denominator]
    return {name: value for name, value in means.items() if not name.startswith("_")}


def print_table(columns: Mapping[str, Metrics]) -> None:
    print(f"\n| | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name in sorted({name for metrics in columns.values() for name in metrics}):
        cells = (f"{metrics[name]:.4f}" if name in metrics else "" for metrics in columns.values())
        print(f"| {name} | {' | '.join(cells)} |")


def compute_calibration_error(pairs: Sequence[tuple[str, Answer]]) -> float:
    """Return the mean gap between probability and accuracy, over equal-frequency bins."""
    probabilities = np.array([answer.probability for _, answer in pairs])
    errors = probabilities - [answer.categories[0] == label for label, answer in pairs]
    bins = np.array_split(np.argsort(probabilities, kind="stable"), CALIBRATION_BIN_COUNT)
    return float(np.mean([abs(errors[indices].mean()) for indices in bins]))


def _pair_with_labels(results: Results) -> list[tuple[str, Answer]]:
    return [
        pair for trial, answers in results for pair in zip(trial.expected, answers, strict=True)
    ]


def _score_ranking(prefix: str, pairs: Sequence[tuple[str, Answer]]) -> Metrics:
    metrics = ConfusionMatrix((label, answer.categories[0]) for label, answer in pairs).metrics
    return {
        f"{prefix}: accuracy": mean(answer.categories[0] == label for label, answer in pairs),
        f"{prefix}: balanced accuracy": metrics.balanced_accuracy or math.nan,
        f"{prefix}: macro F1": metrics.macro_f1 or math.nan,
        f"{prefix}: top-3 accuracy": mean(label in answer.categories for label, answer in pairs),
    }


def _score_folds(results: Results) -> Metrics:
    pairs = _pair_with_labels(results)
    calibration = {"Folds: calibration error": compute_calibration_error(pairs)}
    return _score_ranking("Folds", pairs) | calibration


def _score_replay(results: Results) -> Metrics:
    """Accuracy omits the posts of categories that did not exist yet. Confidence includes them."""
    pairs, predictable_pairs = _pair_with_labels(results), []
    for trial, answers in results:
        existing = {term.name for post in trial.site.posts for term in post.categories}
        predictable_pairs += [p for p in _pair_with_labels([(trial, answers)]) if p[0] in existing]
    metrics = _score_ranking("Date order", predictable_pairs)
    if math.isnan(pairs[0][1].probability):
        return metrics
    return metrics | {
        "Date order: calibration error": compute_calibration_error(pairs),
        "Date order: confident share": mean(answer.is_confident for _, answer in pairs),
        "_confident_correct": mean(a.is_confident and a.categories[0] == y for y, a in pairs),
    }


def _score_withheld(results: Results) -> Metrics:
    shares = [mean(answer.is_confident for answer in answers) for _, answers in results]
    return {"Withheld category: confident share": mean(shares)}


def _score_planted(results: Results) -> Metrics:
    runs = []
    for trial, answers in results:
        is_planted = np.array(get_labels(trial.site)) != trial.expected
        is_flagged = np.array([answer.is_flagged for answer in answers])
        suspicions = [answer.suspicion for answer in answers]
        runs.append(
            {
                "Planted errors: recall": is_flagged[is_planted].mean(),
                "Planted errors: average precision": average_precision_score(
                    is_planted, suspicions
                ),
                "_flagged_planted": (is_flagged & is_planted).mean(),
                "_flagged": is_flagged.mean(),
            }
        )
    return {name: float(mean(run[name] for run in runs)) for name in runs[0]}


def _score_untouched(results: Results) -> Metrics:
    return {"Untouched posts: flagged": mean(a.is_flagged for _, a in _pair_with_labels(results))}


SCORERS = {
    Protocol.FOLDS: _score_folds,
    Protocol.REPLAY: _score_replay,
    Protocol.WITHHELD: _score_withheld,
    Protocol.PLANTED: _score_planted,
    Protocol.UNTOUCHED: _score_untouched,
}

if __name__ == "__main__":
    main()
