"""Deterministic clustering of posts into possible categories, with no preset cluster count.

Generate overlapping candidates, select the best nearly disjoint ones, and trim each to its core.
docs/discover.md describes the method.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import batched
from typing import NamedTuple

import numpy as np

from .cluster_space import (
    EPSILON,
    ClusterSpace,
    compute_best_f1,
    compute_f1_matrix,
    normalize_rows,
)
from .coefficients import Coefficients
from .optimization import sigmoid
from .sparse import BoolArray, FloatArray, IntArray

MIN_CLUSTER_SIZE = 4
# Candidates come from k-means, and from label propagation that starts at each tag or title word.
_CLUSTER_COUNTS = (2, 3, 4, 5, 6, 8, 10, 13, 17, 24)
_FINE_CLUSTER_COUNTS = (2, 3, 4, 6, 8)
_K_MEANS_ITERATIONS = 8
_PROPAGATION_ITERATIONS = 2
_MIN_PROPAGATION_VOTE = 0.5
_SEED_VOTE = 0.15
_MAX_CLUSTER_SHARE = 0.9
# There are no clusters unless one candidate passes either test. See `Cohesion`.
_MIN_RELATIVE_Z_SCORE = 0.62
_MIN_TAG_Z_SCORE = 4
# Selection.
_FOCUS_COMPONENT_COUNT = 8
_MIN_QUALITY = 0.01
_MAX_OVERLAP = 0.3  # as a share of the smaller cluster
_SWAP_COUNT = 40
_MIN_MERGE_AFFINITY = 0.89
_MIN_TAG_F1 = 0.5
# Assignment. The similarities are relative to the mean of the cluster's posts.
_CURRENT_CLUSTER_BONUS = 1.5
_MIN_SIMILARITY_TO_STAY = 0.3
_MIN_SIMILARITY_TO_JOIN = 0.7
_ASSIGNMENT_BATCH_SIZE = 500
# Trimming.
_CONSENSUS_EXPONENT = 4
_DATE_KERNEL = np.exp(-np.abs(np.arange(-12, 13)) / 3) * (np.arange(-12, 13) != 0)
_MIN_UNASSIGNED_SHARE = 0.6  # of a candidate, for it to be tried again on the trimmed posts


class Markers(NamedTuple):
    """The sets of posts that share a tag or a title word."""

    masks: BoolArray  # (markers, members)
    sizes: IntArray  # the post count of each marker, including the background


class ClusterHints(NamedTuple):
    """What is known of the members besides their text."""

    tags: Markers
    first_tags: Markers
    title_words: Markers
    date_order: IntArray  # the indices of the dated members, oldest first


class ClusterSettings(NamedTuple):
    size_exponent: float  # a higher value prefers one large cluster to its parts
    min_membership: float  # the probability below which a post is trimmed from its cluster


class ClusterFinder:
    def __init__(
        self,
        space: ClusterSpace,
        hints: ClusterHints,
        settings: ClusterSettings,
        coefficients: Coefficients,
    ) -> None:
        self.space, self._hints, self._settings = space, hints, settings
        self.coefficients = coefficients  # The fit assigns others before it selects clusters.

    def find_clusters(self) -> BoolArray:
        """Return the masks of disjoint clusters. Members that fit none are left out."""
        if not self._has_cohesive_candidate():
            return self.candidates[:0]
        cores = self._trim(self.select_clusters())
        cores = np.concatenate((cores, self._select_among_unassigned(cores)))
        has_term = np.array(list(map(self.space.has_characteristic_term, cores)), bool)
        # Once the text confirms one cluster, a tag is enough evidence for the others.
        tag_masks = self._hints.tags.masks
        matches_tag = compute_best_f1(cores, tag_masks, tag_masks.sum(axis=1)) >= _MIN_TAG_F1
        confirmed: BoolArray = cores[has_term | (matches_tag & has_term.any())]
        return confirmed

    @cached_property
    def candidates(self) -> BoolArray:
        space = self.space
        parts = [np.ones((1, space.size), bool)]
        for count in _CLUSTER_COUNTS:
            if count <= max(2, space.size / 3):
                parts.append(_run_k_means(space.get_embedding(count + 1), count))
                if space.contrasts_background and count in _FINE_CLUSTER_COUNTS:
                    parts.append(_run_k_means(space.get_embedding(2 * count + 4), count))
        seeds = np.concatenate((self._hints.tags.masks, self._hints.title_words.masks))
        for _ in range(_PROPAGATION_ITERATIONS):
            seeds = space.compute_votes(seeds) + _SEED_VOTE * seeds > _MIN_PROPAGATION_VOTE
            parts.append(seeds)
        masks = _deduplicate(_drop_small(np.concatenate(parts)))
        if not space.contrasts_background:
            masks = masks[masks.mean(axis=1) < _MAX_CLUSTER_SHARE]
        return masks

    def select_clusters(self) -> BoolArray:
        """Return disjoint clusters before trimming."""
        masks, (_, values) = self.candidates, self._candidate_scores
        selected = _select_disjoint(masks, values)
        if self.space.contrasts_background and len(selected) > 1:
            # A missing category often spans two subjects, which are found separately.
            pairs = _deduplicate(self._join_closest_pairs(selected))
            values = np.concatenate((values, self._score_clusters(pairs)[1]))
            selected = _select_disjoint(np.concatenate((masks, pairs)), values)
        if not len(selected):
            return selected
        selected = self._merge_similar(selected)
        sums = self.space.sum_vectors(selected)
        similarities = self.space.compute_similarities(selected, sums)
        mean_similarities, min_to_join = self._get_thresholds(selected, sums, similarities)
        weighted = similarities * np.where(selected, _CURRENT_CLUSTER_BONUS, 1)
        thresholds = np.where(selected, _MIN_SIMILARITY_TO_STAY * mean_similarities, min_to_join)
        return _drop_small(_get_argmax_masks(weighted) & (similarities > thresholds))

    def rank_rows(self, masks: BoolArray, unsampled_rows: Sequence[int]) -> list[list[int]]:
        """Return each cluster's corpus rows, most typical first, with similar `unsampled_rows`."""
        if not len(masks):
            return []
        sums = self.space.sum_vectors(masks)
        similarities = self.space.compute_similarities(masks, sums)
        _, min_to_join = self._get_thresholds(masks, sums, similarities)
        for batch in batched(unsampled_rows, _ASSIGNMENT_BATCH_SIZE, strict=False):
            cosines = normalize_rows(sums) @ self.space.vectorize_rows(batch).T
            masks = np.hstack((masks, _get_argmax_masks(cosines) & (cosines > min_to_join)))
            similarities = np.hstack((similarities, cosines))
        rows = np.array([*self.space.member_rows, *unsampled_rows])
        return [
            rows[mask][np.argsort(-cosines[mask].round(5), kind="stable")].tolist()
            for mask, cosines in zip(masks, similarities, strict=True)
        ]

    def compute_quality_features(self, masks: BoolArray) -> dict[str, FloatArray]:
        """Return the features, of shape (clusters,), that predict a match with a real category."""
        space, sizes, shares = self.space, masks.sum(axis=1), masks.mean(axis=1)
        embedding_sums = masks @ space.get_embedding(_FOCUS_COMPONENT_COUNT)
        mean_cosines = np.square(space.sum_vectors(masks)).sum(axis=1) / sizes**2
        overall_cosine = np.square(space.vectors.mean(axis=0)).sum() + EPSILON
        return {
            "intercept": np.ones(len(masks)),
            "sqrt_share": np.sqrt(shares),
            "share": shares,
            "closure": (space.compute_votes(masks) * masks).sum(axis=1) / sizes,
            "focus": np.linalg.norm(embedding_sums, axis=1) / sizes,
            "log_density": np.log(mean_cosines / overall_cosine + 0.01),
            "word_f1": space.compute_best_term_f1(masks),
            "first_tag_f1": compute_best_f1(masks, *self._hints.first_tags),
            "title_word_f1": compute_best_f1(masks, *self._hints.title_words),
        }

    def compute_membership_features(self, masks: BoolArray) -> dict[str, FloatArray]:
        """Return the features, of shape (clusters, members), that predict that a post belongs."""
        sums, candidates = self.space.sum_vectors(masks), self.candidates
        # Each candidate votes for its posts, weighted by its quality and its match with the mask.
        matches = compute_f1_matrix(masks, candidates, candidates.sum(axis=1))
        weights = matches**_CONSENSUS_EXPONENT * self._candidate_scores[0]
        return {
            "intercept": np.ones(masks.shape),
            "similarity": self.space.compute_similarities(masks, sums),
            "contrast": self.space.compute_contrasts(masks, sums),
            "consensus": weights @ candidates / (weights.sum(axis=1, keepdims=True) + EPSILON),
            "neighbor_share": self.space.compute_neighbor_shares(masks),
            "date_lift": _compute_date_lifts(masks, self._hints.date_order),
        }

    @cached_property
    def _candidate_scores(self) -> tuple[FloatArray, FloatArray]:
        return self._score_clusters(self.candidates)

    def _score_clusters(self, masks: BoolArray) -> tuple[FloatArray, FloatArray]:
        """Return each cluster's quality, and its value for selection.

        The quality is the expected cube of its F1 with a category that the author would make.
        The value weights that by size, and adds the cluster's modularity in the graph.
        """
        features = self.compute_quality_features(masks)
        qualities = _predict(features, self.coefficients["cluster_quality"])
        shares = features["share"]
        modularities = shares * (features["closure"] - shares)
        size_weights = shares**self._settings.size_exponent
        return qualities, (qualities - _MIN_QUALITY) * size_weights + modularities

    def _has_cohesive_candidate(self) -> bool:
        """The text played no part in forming the tag sets, so they need a lower z-score."""
        tag_masks = _drop_small(self._hints.tags.masks)
        cohesion = self.space.compute_cohesion(np.concatenate((self.candidates, tag_masks)))
        return bool(
            (cohesion.relative_z_scores >= _MIN_RELATIVE_Z_SCORE).any()
            or (cohesion.z_scores[len(self.candidates) :] >= _MIN_TAG_Z_SCORE).any()
        )

    def _join_closest_pairs(self, masks: BoolArray) -> BoolArray:
        """Return the union of each cluster with the one that it has the most edge weight to."""
        links = self.space.compute_votes(masks) @ masks.T / masks.sum(axis=1)
        np.fill_diagonal(links, -1)
        unions: BoolArray = masks | masks[(links + links.T).argmax(axis=1)]
        return unions

    def _merge_similar(self, masks: BoolArray) -> BoolArray:
        """Merge clusters whose posts are nearly as similar across them as within each."""
        while len(masks) > 1:
            affinities = self.space.compute_affinities(masks)
            within = np.sqrt(np.outer(affinities.diagonal(), affinities.diagonal()))
            ratios = np.triu(affinities / within, 1)
            if ratios.max() < _MIN_MERGE_AFFINITY:
                break
            first, second = np.unravel_index(ratios.argmax(), ratios.shape)
            masks[first] |= masks[second]
            masks = np.delete(masks, second, axis=0)
        return masks

    def _get_thresholds(
        self, masks: BoolArray, sums: FloatArray, similarities: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return each cluster's mean similarity and the minimum to join it, as columns."""
        inside = np.maximum(similarities.mean(axis=1, keepdims=True, where=masks), EPSILON)
        outside_means = self.space.compute_outside_means(masks, sums)
        outside = (normalize_rows(sums) * outside_means).sum(axis=1, keepdims=True)
        return inside, outside + _MIN_SIMILARITY_TO_JOIN * (inside - outside)

    def _trim(self, masks: BoolArray) -> BoolArray:
        features = self.compute_membership_features(masks)
        probabilities = _predict(features, self.coefficients["cluster_membership"])
        return _drop_small(masks & (probabilities > self._settings.min_membership))

    def _select_among_unassigned(self, cores: BoolArray) -> BoolArray:
        """A diffuse cluster hides small ones, which become available once it is trimmed."""
        masks = self.candidates & ~cores.any(axis=0)
        is_mostly_unassigned = masks.sum(1) > _MIN_UNASSIGNED_SHARE * self.candidates.sum(1)
        masks = self._trim(_drop_small(masks[is_mostly_unassigned]))
        selected = _select_disjoint(masks, self._score_clusters(masks)[1])
        return _drop_small(selected & (selected.cumsum(axis=0) == 1))


def _predict(features: Mapping[str, FloatArray], weights: Mapping[str, float]) -> FloatArray:
    return sigmoid(np.sum([weights[name] * values for name, values in features.items()], axis=0))


def _drop_small(masks: BoolArray) -> BoolArray:
    large: BoolArray = masks[masks.sum(axis=1) >= MIN_CLUSTER_SIZE]
    return large


def _deduplicate(masks: BoolArray) -> BoolArray:
    return masks[list({mask.tobytes(): index for index, mask in enumerate(masks)}.values())]


def _get_argmax_masks(scores: FloatArray) -> BoolArray:
    """Return (clusters, posts): true where the cluster has the post's highest score."""
    masks: BoolArray = scores.argmax(axis=0) == np.arange(len(scores))[:, None]
    return masks


def _run_k_means(points: FloatArray, count: int) -> BoolArray:
    """Spherical k-means. Each initial centroid is the point that best explains the residual."""
    residuals, initial_indices = points.copy(), []
    for _ in range(count):
        explained = np.square(residuals @ (residuals.T @ residuals)).sum(axis=1)
        initial_indices.append(explained.round(9).argmax())
        direction = normalize_rows(residuals[initial_indices[-1:]])
        residuals -= (residuals @ direction.T) * direction
    centroids = points[initial_indices]
    for _ in range(_K_MEANS_ITERATIONS):
        masks = _get_argmax_masks(centroids @ points.T)
        centroids = normalize_rows(masks @ points)
    return masks


def _select_disjoint(masks: BoolArray, values: FloatArray) -> BoolArray:
    """Return nearly disjoint masks of high total value, by greedy packing and single swaps."""
    sizes, weights = masks.sum(axis=1), masks.astype(np.float32)
    conflicts = weights @ weights.T > _MAX_OVERLAP * np.minimum.outer(sizes, sizes)
    order = np.argsort(-values / np.sqrt(sizes), kind="stable")

    def fill_greedily(selected: list[int]) -> list[int]:
        is_available = ~conflicts[selected].any(axis=0) & (values > 0)
        while is_available.any():
            selected.append(order[is_available[order].argmax()])
            is_available &= ~conflicts[selected[-1]]
        return selected

    best = fill_greedily([])
    for inserted in np.argsort(values, kind="stable")[-_SWAP_COUNT:]:
        trial = fill_greedily([inserted, *(kept for kept in best if not conflicts[inserted, kept])])
        if values[trial].sum() > values[best].sum():
            best = trial
    return masks[sorted(best)]


def _compute_date_lifts(masks: BoolArray, date_order: IntArray) -> FloatArray:
    """Return the cluster's share of the posts written around each post, less its overall share."""

    def smooth(values: FloatArray) -> FloatArray:
        return np.convolve(np.pad(values, len(_DATE_KERNEL) // 2), _DATE_KERNEL, "valid")

    lifts = np.zeros(masks.shape)
    if len(date_order) > 1:
        totals = smooth(np.ones(len(date_order)))
        for cluster_lifts, is_inside in zip(lifts, masks[:, date_order], strict=True):
            cluster_lifts[date_order] = smooth(is_inside.astype(float)) / totals - is_inside.mean()
    return lifts
