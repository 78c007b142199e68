"""Measure false alarms and overconfidence where the labels or the data carry little signal.

python -m benchmarks.honesty BLOGS
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np

from pelican_nbcategory.analysis.audit import build_confusion_matrix
from pelican_nbcategory.analysis.results import PostResult
from pelican_nbcategory.analysis.verdicts import PostAuditor
from pelican_nbcategory.content.posts import Site
from pelican_nbcategory.model.metrics import ConfusionMatrix, Metrics
from pelican_nbcategory.model.sparse import BoolArray
from pelican_nbcategory.settings import Settings
from pelican_nbcategory.verdict import Verdict

from .sites import EXAMPLE_SITE, list_site_directories, read_site
from .trials import (
    FOLD_COUNT,
    Protocol,
    assign_folds,
    create_draft_trial,
    get_labels,
    prepare_blogs,
    select_posts,
)

SEED_COUNT = 5
SAMPLE_SIZES = (10, 20, 40)
UNRELATED_CATEGORIES = ("Baking", "Birds", "Astronomy")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blogs", type=Path, help="a directory with one subdirectory per blog")
    directories = list_site_directories(parser.parse_args().blogs)
    example = read_site(EXAMPLE_SITE)
    unrelated_indices = [
        index
        for index, post in enumerate(example.posts)
        if any(category.name in UNRELATED_CATEGORIES for category in post.categories)
    ]
    unrelated_posts = select_posts(example, unrelated_indices)

    values = defaultdict(list)
    for blog in prepare_blogs({path.name: read_site(path) for path in directories}).values():
        metrics = measure_shuffled_labels(blog) | measure_small_samples(blog)
        metrics |= measure_unrelated_drafts(blog, unrelated_posts) | measure_reported_accuracy(blog)
        for name, value in metrics.items():
            values[name].append(value)
    print("| | mean over blogs | minimum | maximum |\n|---|---|---|---|")
    for name, row in values.items():
        print(f"| {name} | {mean(row):.3f} | {min(row):.3f} | {max(row):.3f} |")


def audit_site(site: Site) -> list[PostResult]:
    return PostAuditor(site, Settings()).audit_posts(range(len(site.posts)))


def compute_mismatch_rate(results: Sequence[PostResult]) -> float:
    return mean(result.verdict is Verdict.MISMATCH for result in results)


def measure_shuffled_labels(blog: Site) -> dict[str, float]:
    excess_accuracies, mismatch_rates, notices = [], [], []
    for seed in range(SEED_COUNT):
        donors = random.Random(seed).sample(blog.posts, len(blog.posts))
        pairs = zip(blog.posts, donors, strict=True)
        posts = [post._replace(categories=donor.categories) for post, donor in pairs]
        auditor = PostAuditor(replace(blog, posts=posts), Settings())
        results = auditor.audit_posts(range(len(posts)))
        metrics = build_confusion_matrix(results).metrics
        excess_accuracies.append((metrics.balanced_accuracy or 0) - (metrics.chance or 0))
        mismatch_rates.append(compute_mismatch_rate(results))
        notices.append(bool(auditor.notice))
    return {
        "Shuffled labels: balanced accuracy above chance": mean(excess_accuracies),
        "Shuffled labels: mismatch rate": mean(mismatch_rates),
        "Shuffled labels: audits that report them as not predictable": mean(notices),
    }


def measure_small_samples(blog: Site) -> dict[str, float]:
    metrics, post_indices = {}, range(len(blog.posts))
    for size in SAMPLE_SIZES:
        rates = []
        for seed in range(2 * SEED_COUNT):
            sample = random.Random(seed).sample(post_indices, min(size, len(post_indices)))
            rates.append(compute_mismatch_rate(audit_site(select_posts(blog, sample))))
        metrics[f"{size} sampled posts: mismatch rate"] = mean(rates)
    return metrics


def measure_unrelated_drafts(blog: Site, unrelated: Site) -> dict[str, float]:
    drafts = [
        post._replace(status="draft", category_origin="default", lang="")
        for post in unrelated.posts
    ]
    site = replace(
        blog, posts=blog.posts + drafts, corpus=blog.corpus.concatenate(unrelated.corpus)
    )
    results = PostAuditor(site, Settings()).audit_posts(range(len(blog.posts), len(site.posts)))
    return {"Drafts on an unrelated subject: confident share": mean(r.confident for r in results)}


def measure_reported_accuracy(blog: Site) -> dict[str, float]:
    """Compare the balanced accuracy that an audit reports with that of posts it did not have."""
    labels = get_labels(blog)
    folds = [evaluate_split(blog, assign_folds(labels) == fold) for fold in range(FOLD_COUNT)]
    reported = mean(metrics.balanced_accuracy or 0 for metrics, _ in folds)
    actual = ConfusionMatrix(pair for _, pairs in folds for pair in pairs).metrics.balanced_accuracy
    is_covered = []
    for seed in range(SEED_COUNT):
        order = np.lexsort((np.random.default_rng(seed).random(len(labels)), np.array(labels)))
        metrics, pairs = evaluate_split(blog, np.argsort(order) % 2 == seed % 2)
        low, high = metrics.balanced_accuracy_interval or (0, 0)
        is_covered.append(low <= (ConfusionMatrix(pairs).metrics.balanced_accuracy or -1) <= high)
    return {
        "Reported balanced accuracy less that of new posts": reported - (actual or 0),
        "Coverage of the other half by one half's 95% interval": mean(is_covered),
    }


def evaluate_split(blog: Site, is_test: BoolArray) -> tuple[Metrics, list[tuple[str, str]]]:
    """Return the training posts' leave-one-out metrics, and the (actual, predicted) test pairs."""
    trial = create_draft_trial(
        Protocol.FOLDS, blog, np.flatnonzero(~is_test), np.flatnonzero(is_test)
    )
    results = audit_site(trial.site)
    confusion = build_confusion_matrix(results)
    return confusion.metrics, [
        (label, results[index].suggestions[0].category)
        for index, label in zip(trial.test_indices, trial.expected, strict=True)
        if label in confusion.actual
    ]


if __name__ == "__main__":
    main()
