"""Fit discovery's coefficients on blogs with hidden categories, and measure them left out.

    python -m benchmarks.fit_clustering BLOGS...

prints the accuracy of `discover` on each directory of blogs, with every blog left out of the fit
that it is measured with. `benchmarks.fit` calls `fit_clustering_coefficients`.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from pelican_nbcategory.analysis.discovery import CategoryProposer, discover_categories
from pelican_nbcategory.analysis.verdicts import PostAuditor
from pelican_nbcategory.content.posts import Site
from pelican_nbcategory.content.taxonomy import Term
from pelican_nbcategory.model.cluster_space import compute_best_f1
from pelican_nbcategory.model.clustering import ClusterFinder
from pelican_nbcategory.model.coefficients import Coefficients
from pelican_nbcategory.model.optimization import fit_logistic_regression
from pelican_nbcategory.model.sparse import FloatArray
from pelican_nbcategory.settings import Settings

from .sites import list_site_directories, read_site
from .trials import create_auditor

MIN_CATEGORY_POSTS = 5
STRAY_SHARE = 0.1
QUALITY_EXPONENT = 3
PRIOR_PRECISION = 0.005
FOLD_COUNT = 6


@dataclass
class Trial:
    """A site on which the posts of `hidden_categories`, and others, were moved to `source`."""

    kind: str
    site: Site
    true_labels: Sequence[Term]
    hidden_categories: Sequence[Term]
    source: Term | None

    @cached_property
    def finders(self) -> list[ClusterFinder]:
        return list(CategoryProposer(create_auditor(self.site, {})).create_finders(self.source))

    @cached_property
    def quality_samples(self) -> list[Samples]:
        return list(collect_quality_samples(self))


class Samples(NamedTuple):
    features: dict[str, FloatArray]
    targets: FloatArray
    weights: FloatArray


def fit_clustering_coefficients(sites: Sequence[Site]) -> dict[str, dict[str, float]]:
    """Return the sections "cluster_quality" and "cluster_membership"."""
    return fit_trials([trial for site in sites for trial in create_trials(site)])


def create_trials(site: Site) -> Iterator[Trial]:
    """Hide all categories; then twice hide three among strays, and two in the largest."""
    assignments = PostAuditor(site, Settings()).assignments
    rows = [
        row
        for row, (post, labels) in enumerate(zip(site.posts, assignments.labels, strict=True))
        if post.status == "published" and labels and not assignments.needs_category(row)
    ]
    labels, corpus = [assignments.labels[row][0] for row in rows], site.corpus.take_rows(rows)
    sizes = Counter(labels)

    def move_posts(is_moved: Sequence[bool], source: Term | None) -> Site:
        posts = []
        for row, label, moves in zip(rows, labels, is_moved, strict=True):
            categories = ((source,) if source else ()) if moves else (label,)
            posts.append(site.posts[row]._replace(categories=categories, category_origin="header"))
        return replace(site, posts=posts, corpus=corpus, digests=[""] * len(rows))

    categories = [term for term, size in sizes.most_common() if size >= MIN_CATEGORY_POSTS]
    if len(categories) < 2:
        return
    yield Trial("start", move_posts([True] * len(rows), None), labels, categories, None)
    for seed in range(2):
        rng, largest = random.Random(seed), categories[0]
        hidden = rng.sample(categories[1:], min(3, len(categories) - 1))
        is_pooled = [t in hidden or sizes[t] <= 2 or rng.random() < STRAY_SHARE for t in labels]
        yield Trial("pool", move_posts(is_pooled, None), labels, hidden, None)
        is_folded = [term in hidden[:2] for term in labels]
        yield Trial("split", move_posts(is_folded, largest), labels, hidden[:2], largest)


def fit_trials(trials: Sequence[Trial]) -> dict[str, dict[str, float]]:
    """The membership model is fitted on the clusters that the new quality model selects."""
    quality = fit_samples([s for trial in trials for s in trial.quality_samples])
    samples = [s for trial in trials for s in collect_membership_samples(trial, quality)]
    return {"cluster_quality": quality, "cluster_membership": fit_samples(samples)}


def collect_quality_samples(trial: Trial) -> Iterator[Samples]:
    """Each candidate cluster is a sample. Its target is a power of its F1 with a category."""
    for finder in trial.finders:
        labels = [trial.true_labels[row] for row in finder.space.member_rows]
        terms = [term for term, size in Counter(labels).items() if size >= MIN_CATEGORY_POSTS]
        masks = np.array([[label == term for label in labels] for term in terms], bool)
        masks = masks.reshape(len(terms), len(labels))
        f1 = compute_best_f1(finder.candidates, masks, masks.sum(axis=1))
        features = finder.compute_quality_features(finder.candidates)
        yield Samples(features, f1**QUALITY_EXPONENT, np.full(len(f1), 0.01))


def collect_membership_samples(trial: Trial, quality: dict[str, float]) -> Iterator[Samples]:
    """Each post of a cluster is a sample. It is positive if it has the majority category."""
    for finder in map(copy, trial.finders):
        finder.coefficients = {"cluster_quality": quality}
        masks = finder.select_clusters()
        keys = np.array([trial.true_labels[row].key for row in finder.space.member_rows])
        targets = [keys[mask] == Counter(keys[mask]).most_common(1)[0][0] for mask in masks]
        if targets:
            features = finder.compute_membership_features(masks)
            yield Samples(
                {name: values[masks] for name, values in features.items()},
                np.concatenate(targets).astype(float),
                np.full(masks.sum(), 1 / masks.sum()),
            )


def fit_samples(samples: Sequence[Samples]) -> dict[str, float]:
    if not samples:
        raise ValueError(f"a site must have two categories of {MIN_CATEGORY_POSTS} posts or more")
    names = list(samples[0].features)
    weights = fit_logistic_regression(
        np.column_stack([np.concatenate([s.features[name] for s in samples]) for name in names]),
        np.concatenate([sample.targets for sample in samples]),
        np.zeros(len(names)),
        PRIOR_PRECISION,
        np.concatenate([sample.weights for sample in samples]),
    )
    return dict(zip(names, weights.tolist(), strict=True))


def score_trial(trial: Trial, coefficients: Coefficients) -> dict[str, list[float]]:
    """Return the purity, and each hidden category's F1 with the proposal that it is paired with."""
    labels = dict(zip((post.path for post in trial.site.posts), trial.true_labels, strict=True))
    source_name = trial.source.name if trial.source else None
    groups = [
        Counter(labels[post.path] for post in proposal.posts)
        for proposal in discover_categories(create_auditor(trial.site, coefficients), trial.source)
        if proposal.source_category == source_name
    ]
    sizes = Counter(trial.true_labels)
    pairs = [
        (2 * group[term] / (group.total() + sizes[term]), index, term)
        for index, group in enumerate(groups)
        for term in trial.hidden_categories
    ]
    f1_by_term: dict[Term, float] = {}
    paired_groups = set()
    for f1, index, term in sorted(pairs, reverse=True):
        if term not in f1_by_term and index not in paired_groups:
            f1_by_term[term] = f1
            paired_groups.add(index)
    scores = {f"{trial.kind} F1": [f1_by_term.get(term, 0) for term in trial.hidden_categories]}
    if groups:
        majority_count = sum(max(group.values()) for group in groups)
        scores["purity"] = [majority_count / sum(group.total() for group in groups)]
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blogs", nargs="+", type=Path, help="a directory of blogs")
    parents = parser.parse_args().blogs
    directories = [directory for parent in parents for directory in list_site_directories(parent)]
    trials = {directory: list(create_trials(read_site(directory))) for directory in directories}
    site_means: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    for fold in range(FOLD_COUNT):
        held_out = directories[fold::FOLD_COUNT]
        fitted = fit_trials([t for d in directories if d not in held_out for t in trials[d]])
        for directory in held_out:
            scores: defaultdict[str, list[float]] = defaultdict(list)
            for trial in trials[directory]:
                for name, values in score_trial(trial, fitted).items():
                    scores[name] += values
            for name, values in scores.items():
                site_means[directory.parent.name, name].append(fmean(values))
    for (group_name, name), means in sorted(site_means.items()):
        print(f"{group_name}: {name} {fmean(means):.3f}")


if __name__ == "__main__":
    main()
