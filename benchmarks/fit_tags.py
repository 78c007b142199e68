"""Fit the tag model's prior coefficients across blogs. `benchmarks.fit` calls this."""

from collections.abc import Sequence

import numpy as np

from pelican_nbcategory.analysis.tag_suggestions import TagSuggester
from pelican_nbcategory.content.posts import Site
from pelican_nbcategory.model.optimization import fit_logistic_regression
from pelican_nbcategory.model.sparse import BoolArray, FloatArray
from pelican_nbcategory.model.tag_classifier import TagSample
from pelican_nbcategory.model.tag_features import TagFeatures

MIN_TAGGED_POSTS = 20
PRIOR_PRECISION = 0.1
OFFSET_PRECISION = 1e-3
PINNED_PRECISION = 1e9


def fit_tag_coefficients(sites: Sequence[Site]) -> dict[str, float]:
    """Return the "tags" section of the coefficients file. Sites with few tags are skipped."""
    return fit_samples(collect_samples(sites))


def collect_samples(sites: Sequence[Site]) -> list[TagSample]:
    return [
        suggester.classifier.sample
        for suggester in map(TagSuggester, sites)
        if len(suggester.training_indices) >= MIN_TAGGED_POSTS
    ]


def fit_samples(samples: Sequence[TagSample]) -> dict[str, float]:
    if not samples:
        raise ValueError(f"sites must include one with {MIN_TAGGED_POSTS} tagged posts")
    weights = fit_logistic_regression(
        np.concatenate([sample.features for sample in samples]),
        np.concatenate([sample.targets for sample in samples]),
        np.zeros(len(TagFeatures._fields)),
        PRIOR_PRECISION,
    )
    coefficients = dict(zip(TagFeatures._fields, weights.tolist(), strict=True))
    return coefficients | {"tagged_post_offset": fit_tagged_post_offset(samples, weights)}


def fit_tagged_post_offset(samples: Sequence[TagSample], weights: FloatArray) -> float:
    """Return the shift in log odds that predicts the hidden tags of partly tagged posts."""
    rng = np.random.default_rng(0)
    log_odds, targets = [], []
    for sample in samples:
        is_candidate = select_unstated_pairs(sample, rng)
        log_odds.append(sample.features[is_candidate] @ weights)
        targets.append(sample.targets[is_candidate])
    all_log_odds = np.concatenate(log_odds)
    offset, _ = fit_logistic_regression(
        np.column_stack([np.ones(len(all_log_odds)), all_log_odds]),
        np.concatenate(targets),
        np.array([0.0, 1.0]),
        np.diag([OFFSET_PRECISION, PINNED_PRECISION]),
    )
    return float(offset)


def select_unstated_pairs(sample: TagSample, rng: np.random.Generator) -> BoolArray:
    """Keep from one to all of each post's tags, and return the mask of its other pairs."""
    is_unstated = np.ones(len(sample.targets), bool)
    positives = np.flatnonzero(sample.targets)
    for post in np.unique(sample.posts[positives]):
        pairs = rng.permutation(positives[sample.posts[positives] == post])
        is_unstated[pairs[: rng.integers(1, len(pairs) + 1)]] = False
    return is_unstated
