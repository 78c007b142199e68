"""Score category sets on the blogs that use several categories a post.

    python -m benchmarks.multilabel DIRECTORY

The coefficients are first refitted on the other blogs, so none is fitted on a blog that is scored.
Suggestions are scored by 5-fold cross-validation, with each fold as drafts that have no category.
Completion is scored by removing one category from a tenth of the posts that have several. The last
column is the CPU time of an audit, over that of the same blog with first categories only.
"""

import argparse
import random
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from pelican_nbcategory.analysis.audit import run_audit
from pelican_nbcategory.analysis.results import PostResult
from pelican_nbcategory.analysis.verdicts import PostAuditor
from pelican_nbcategory.content.posts import Post, Site
from pelican_nbcategory.model.coefficients import COEFFICIENTS, Coefficients
from pelican_nbcategory.reporting.json_output import format_json, serialize_audit
from pelican_nbcategory.settings import Settings

from .fit_classifier import ClassifierFitter
from .fit_multilabel import fit_membership_coefficients
from .sites import list_site_directories, read_site
from .trials import prepare_blogs

MIN_CATEGORY_POSTS = 5
MIN_POSTS = 50
FOLD_COUNT = 5
COMPLETION_SEEDS = range(10)
TIMING_REPEATS = 5


def select_labeled_posts(site: Site) -> Site:
    """Keep the training posts, and only their categories of `MIN_CATEGORY_POSTS` or more."""
    training = PostAuditor(site, Settings()).training
    post_indices, posts = [], []
    for row, post_index in enumerate(training.post_indices):
        categories = tuple(
            training.categories[class_index]
            for class_index in training.label_matrix.get_row(row)
            if training.class_sizes[class_index] >= MIN_CATEGORY_POSTS
        )
        if categories:
            post_indices.append(post_index)
            post = site.posts[post_index]
            posts.append(post._replace(categories=categories, category_origin="header"))
    digests = [site.digests[post_index] for post_index in post_indices]
    return replace(site, posts=posts, corpus=site.corpus.take_rows(post_indices), digests=digests)


def audit_posts(
    site: Site, posts: list[Post], post_indices: Sequence[int], coefficients: Coefficients
) -> list[PostResult]:
    auditor = PostAuditor(replace(site, posts=posts), Settings())
    auditor.training.coefficients = coefficients
    return auditor.audit_posts(post_indices)


def score_suggestions(site: Site, coefficients: Coefficients) -> dict[str, float]:
    order = random.Random(0).sample(range(len(site.posts)), len(site.posts))
    outcomes: list[tuple[set[str], PostResult]] = []
    for fold in range(FOLD_COUNT):
        posts, test_indices = list(site.posts), order[fold::FOLD_COUNT]
        expected_sets = [{term.name for term in posts[index].categories} for index in test_indices]
        for index in test_indices:
            posts[index] = posts[index]._replace(status="draft", categories=())
        results = audit_posts(site, posts, test_indices, coefficients)
        outcomes += zip(expected_sets, results, strict=True)

    expected_counts: Counter[str] = Counter()
    actual_counts: Counter[str] = Counter()
    hit_counts: Counter[str] = Counter()
    set_scores, first_hits, confident_hits = [], [], []
    for expected, result in outcomes:
        actual = result.suggested_categories
        hits = expected.intersection(actual)
        expected_counts.update(expected)
        actual_counts.update(actual)
        hit_counts.update(hits)
        set_scores.append(2 * len(hits) / (len(expected) + len(actual)))
        first_hits.append(not expected.isdisjoint(actual[:1]))
        confident_hits += [name in expected for name in result.confident_categories]
    return {
        "first": fmean(first_hits),
        "set F1": fmean(set_scores),
        "macro F1": fmean(
            2 * hit_counts[name] / (post_count + actual_counts[name])
            for name, post_count in expected_counts.items()
        ),
        "confident": fmean(result.confident for _, result in outcomes),
        "precision": fmean(confident_hits or [1]),
    }


def score_completion(site: Site, coefficients: Coefficients) -> dict[str, float]:
    candidates = [index for index, post in enumerate(site.posts) if len(post.categories) > 1]
    hits, false_positives = [], []
    for rng in map(random.Random, COMPLETION_SEEDS):
        posts, removed_names = list(site.posts), {}
        for index in rng.sample(candidates, max(5, len(candidates) // 10)):
            categories = list(posts[index].categories)
            removed_names[index] = categories.pop(rng.randrange(len(categories))).name
            posts[index] = posts[index]._replace(categories=tuple(categories))
        for index, result in enumerate(audit_posts(site, posts, range(len(posts)), coefficients)):
            if index in removed_names:
                hits.append(removed_names[index] in dict(result.missing_categories))
            else:
                false_positives.append(bool(result.missing_categories))
    return {"recall": fmean(hits), "noise": fmean(false_positives)}


def measure_time_ratio(site: Site) -> dict[str, float]:
    """Loading is excluded. It costs both the same, so a whole command has a lower ratio."""
    first_only = [post._replace(categories=post.categories[:1]) for post in site.posts]
    variants = site, replace(site, posts=first_only)
    seconds: tuple[list[float], list[float]] = [], []
    for _ in range(TIMING_REPEATS):
        for variant, durations in zip(variants, seconds, strict=True):
            start = time.process_time()
            format_json(serialize_audit(run_audit(PostAuditor(variant, Settings()))))
            durations.append(time.process_time() - start)
    return {"time ratio": min(seconds[0]) / min(seconds[1])}


def print_scores(sites: dict[str, Site]) -> None:
    training_sites, test_sites = {}, {}
    for name, site in sites.items():
        if not PostAuditor(site, Settings()).is_multilabel:
            training_sites[name] = site
            continue
        test_site = select_labeled_posts(site)
        if len(test_site.posts) >= MIN_POSTS and PostAuditor(test_site, Settings()).is_multilabel:
            test_sites[name] = test_site
    fitter = ClassifierFitter(prepare_blogs(training_sites))
    coefficients = {**COEFFICIENTS, **fitter.fit_coefficients()}
    coefficients["membership"] = fit_membership_coefficients(
        list(training_sites.values()), coefficients
    )
    print_score_table(
        {
            name: score_suggestions(site, coefficients)
            | score_completion(site, coefficients)
            | measure_time_ratio(site)
            for name, site in test_sites.items()
        }
    )


def print_score_table(scores_by_site: dict[str, dict[str, float]]) -> None:
    if not scores_by_site:
        raise SystemExit("No blog in the directory has enough posts of this kind to score")
    rows = list(scores_by_site.values())
    scores_by_site["mean"] = {column: fmean(row[column] for row in rows) for column in rows[0]}
    width = max(map(len, scores_by_site))
    print(" " * width, *(f"{column:>10}" for column in rows[0]))
    for name, scores in scores_by_site.items():
        print(f"{name:{width}}", *(f"{score:10.3f}" for score in scores.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description="Score category sets and missing categories.")
    parser.add_argument("directory", type=Path, help="has one subdirectory per blog")
    directories = list_site_directories(parser.parse_args().directory)
    print_scores({directory.name: read_site(directory) for directory in directories})


if __name__ == "__main__":
    main()
