"""A sample of posts as dense TF-IDF vectors and as a nearest-neighbor graph, for clustering.

A cluster is a boolean mask over the members. Methods take `masks` of shape (clusters, members),
so that one matrix product measures many clusters.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import lgamma
from typing import NamedTuple

import numpy as np

from .neighbors import NeighborIndex
from .sparse import BoolArray, Corpus, CsrMatrix, FloatArray, IntArray, sum_by_index

EPSILON = 1e-9
_MAX_TERMS = 3000
_HALF_WEIGHT_FREQUENCY = 3  # a term in this many members has half of its weight
_NEIGHBOR_COUNT = 10
_COMPONENT_COUNT = 32
_POWER_ITERATIONS = 4
# Term weights are capped, so that one word shared by two very short posts is no evidence.
_MAX_TERM_WEIGHT = 0.2
_COMMON_TERM_SHARE = 0.6
# A term is characteristic of a cluster if enough of its posts use it at this multiple of the
# rate elsewhere, and the log-likelihood ratio of its counts is high enough.
_MIN_RATE_RATIO = 2.5
_MIN_CHARACTERISTIC_POSTS = 3
_MIN_CHARACTERISTIC_SHARE = 0.15
_MIN_LOG_LIKELIHOOD_RATIO = 10


class Cohesion(NamedTuple):
    """How far each cluster's sum of pairwise cosines exceeds that of random texts."""

    z_scores: FloatArray
    relative_z_scores: FloatArray  # divided by the expected maximum over all sets of that size


class ClusterSpace:
    """`member_rows` are the corpus rows to cluster. `background_rows` show what is usual.

    With `contrasts_background`, a cluster need only differ from the background, and may hold
    every member. Without it, a cluster must differ from the other members.
    """

    def __init__(
        self,
        corpus: Corpus,
        field_weights: Mapping[str, float],
        main_field: str,
        member_rows: list[int],
        background_rows: list[int],
        *,
        contrasts_background: bool,
    ) -> None:
        self.contrasts_background = contrasts_background
        self.member_rows, self.size = member_rows, len(member_rows)
        self._corpus, self._rows = corpus, member_rows + background_rows
        self._index = NeighborIndex(corpus, field_weights, self._rows)
        sample, vocabulary_size = corpus.take_rows(self._rows), len(corpus.vocabulary)
        self._unit_vectors = self._vectorize_sparse(sample)
        self._term_weights, self._terms = self._select_terms(len(field_weights) * vocabulary_size)
        dense_vectors = self._project(self._unit_vectors)
        self.vectors, self._vector_sum = dense_vectors[: self.size], dense_vectors.sum(axis=0)
        main_start = list(field_weights).index(main_field) * vocabulary_size
        start, end = np.searchsorted(self._terms, [main_start, main_start + vocabulary_size])
        self._text_vectors = dense_vectors[:, start:end]
        self._text_frequencies = np.count_nonzero(self._text_vectors, axis=0)
        self._contrast_size = len(self._rows) if contrasts_background else self.size
        self._text_counts = sample.fields[main_field].take_rows(range(self._contrast_size))
        self._squared_norms = np.einsum("ij,ij->i", self.vectors, self.vectors)
        self._build_knn_graph()

    def vectorize_rows(self, rows: Sequence[int]) -> FloatArray:
        """Return vectors comparable with `vectors` for corpus rows outside the sample."""
        return self._project(self._vectorize_sparse(self._corpus.take_rows(rows)))

    def sum_vectors(self, masks: BoolArray) -> FloatArray:
        """Return (clusters, terms): the sum of each cluster's vectors."""
        sums: FloatArray = masks.astype(np.float32) @ self.vectors
        return sums

    def compute_outside_means(self, masks: BoolArray, sums: FloatArray) -> FloatArray:
        """Return (clusters, terms): the mean vector of the sample outside each cluster."""
        outside_counts = np.maximum(len(self._rows) - masks.sum(axis=1, keepdims=True), 1)
        means: FloatArray = (self._vector_sum - sums) / outside_counts.astype(np.float32)
        return means

    def compute_similarities(self, masks: BoolArray, sums: FloatArray) -> FloatArray:
        """Return (clusters, members): the cosine with the centroid of the cluster's other posts."""
        own_products = masks * self._squared_norms
        products = sums @ self.vectors.T - own_products
        squared_norms = np.square(sums).sum(axis=1, keepdims=True)
        squared_norms = squared_norms - 2 * masks * products - own_products
        similarities: FloatArray = products / np.sqrt(np.maximum(squared_norms, 1e-3))
        return similarities

    def compute_contrasts(self, masks: BoolArray, sums: FloatArray) -> FloatArray:
        """Return (clusters, members): mean cosine inside against outside, from -1 to 1."""
        other_counts = np.maximum(masks.sum(axis=1, keepdims=True) - masks, 1)
        inside = (sums @ self.vectors.T - masks * self._squared_norms) / other_counts
        outside = self.compute_outside_means(masks, sums) @ self.vectors.T
        contrasts: FloatArray = (inside - outside) / (inside + outside + 1e-6)
        return contrasts

    def compute_affinities(self, masks: BoolArray) -> FloatArray:
        """Return (clusters, clusters): the mean cosine over pairs of different posts."""
        weights, sums = masks.astype(np.float32), self.sum_vectors(masks)
        sizes = weights.sum(axis=1)
        totals = sums @ sums.T - weights * self._squared_norms @ weights.T
        affinities: FloatArray = np.maximum(totals, EPSILON) / (
            np.outer(sizes, sizes) - weights @ weights.T
        )
        return affinities

    def compute_background_affinity(self, mask: BoolArray, rows: Sequence[int]) -> float:
        """Return a cluster's mean cosine with the corpus `rows`, over that within the cluster.

        The result is about 1 if they have one subject. Terms are not reweighted as in `vectors`,
        which suppresses what members share with the background.
        """
        width, vectors = len(self._term_weights), self._unit_vectors.take_rows(np.flatnonzero(mask))
        total = vectors.sum_columns(width)
        other_total = self._index.vectorize(self._corpus.take_rows(rows)).sum_columns(width)
        within = (total @ total - vectors.data @ vectors.data) / (len(vectors) - 1)
        return float(total @ other_total / len(rows) / (within + EPSILON))

    def compute_votes(self, masks: BoolArray) -> FloatArray:
        """Return (clusters, members): the share of each member's edges that enter the cluster."""
        votes = np.empty(masks.shape)
        for cluster_votes, mask in zip(votes, masks, strict=True):
            is_inside = mask[self._edge_sources]
            targets, weights = self._edge_targets[is_inside], self._edge_weights[is_inside]
            cluster_votes[:] = sum_by_index(targets, weights, self.size)
        return votes

    def compute_neighbor_shares(self, masks: BoolArray) -> FloatArray:
        """Return (clusters, members): the share of each member's neighbors in the cluster.

        Unlike in `compute_votes`, neighbors in the background count against every cluster.
        """
        is_inside = np.pad(masks, ((0, 0), (0, 1)))[:, self._neighbor_members]
        shares: FloatArray = np.einsum("cmk,mk->cm", is_inside, self.neighbor_weights)
        return shares

    def compute_best_term_f1(self, masks: BoolArray) -> FloatArray:
        """Return the F1 with which the best single word selects each cluster from the sample."""
        has_term = self._text_vectors[: self.size] > 0
        return compute_best_f1(masks, has_term.T, self._text_frequencies)

    def has_characteristic_term(self, mask: BoolArray) -> bool:
        """Return whether many posts of a cluster use some word far more than other posts do.

        Leftover posts resemble one another too, but only in the words that they lack.
        """
        counts, totals = self._text_counts.take_rows(np.flatnonzero(mask)), self._term_totals
        cluster_totals = counts.sum_columns(len(totals))
        outside_rates = (totals - cluster_totals + 0.5) / (totals.sum() - cluster_totals.sum() + 1)
        expected = counts.sum_rows(counts.data)[counts.row_indices] * outside_rates[counts.indices]
        post_counts = np.bincount(counts.indices[counts.data >= _MIN_RATE_RATIO * expected])
        min_posts = max(_MIN_CHARACTERISTIC_POSTS, _MIN_CHARACTERISTIC_SHARE * len(counts))
        terms = np.flatnonzero(post_counts >= min_posts)
        # The binomial log-likelihood ratio of each word's occurrences inside and outside.
        inside, overall = cluster_totals[terms], totals[terms]
        outside, share = overall - inside, cluster_totals.sum() / (totals.sum() + 1)
        ratios = inside * np.log(inside / (share * overall))
        ratios += outside * np.log(np.maximum(outside, 1) / ((1 - share) * overall))
        return bool((ratios >= _MIN_LOG_LIKELIHOOD_RATIO).any())

    def compute_cohesion(self, masks: BoolArray) -> Cohesion:
        """Test each cluster against the null hypothesis that words are assigned at random.

        Under it, the sum of a set's cosines is nearly normal, and the maximum over all N sets
        of its size is about sqrt(2 log N) standard deviations.
        """
        post_count, sizes = self._contrast_size, masks.sum(axis=1)
        residuals = np.minimum(self._text_vectors[:post_count], _MAX_TERM_WEIGHT)
        residuals -= _compute_expected_weights(residuals, self._text_counts.row_lengths)
        weights = masks.astype(np.float32)
        pair_sums = _sum_pair_products(weights, residuals[: self.size])
        squares = np.square(residuals, out=residuals)
        # The mean of the estimates for any posts and for these, which a few words cannot inflate.
        pooled_variances = np.square(squares.mean(axis=0)).sum() * sizes * (sizes - 1)
        own_variances = np.maximum(_sum_pair_products(weights, squares[: self.size]), 0)
        deviations = (np.sqrt(2 * pooled_variances) + np.sqrt(2 * own_variances)) / 2 + EPSILON
        log_set_counts = [
            lgamma(post_count + 2) - lgamma(size + 1) - lgamma(post_count - size + 1)
            for size in sizes
        ]
        z_scores = pair_sums / deviations
        return Cohesion(z_scores, z_scores / np.sqrt(2 * np.array(log_set_counts)))

    def get_embedding(self, component_count: int) -> FloatArray:
        """Return (members, components): unit rows of the leading singular vectors."""
        return normalize_rows(self._components[:, : min(component_count, max(3, self.size // 5))])

    @cached_property
    def _components(self) -> FloatArray:
        """The leading singular vectors of the degree-normalized `vectors`, by power iteration."""
        degrees = self.vectors @ self.vectors.sum(axis=0)
        scales = 1 / np.sqrt(degrees + EPSILON)[:, None]
        # A fixed pseudo-random start, which avoids importing numpy.random.
        indices = np.arange(1, self.size + 1)
        basis = np.cos(np.outer(indices**2, indices[:_COMPONENT_COUNT])).astype(np.float32)
        for _ in range(_POWER_ITERATIONS):
            basis = np.linalg.qr(scales * (self.vectors @ (self.vectors.T @ (scales * basis)))).Q
        reduced = (self.vectors.T @ (scales * basis)).astype(float)
        eigenvalues, rotation = np.linalg.eigh(reduced.T @ reduced)
        components: FloatArray = (basis @ rotation * np.sqrt(np.abs(eigenvalues)))[:, ::-1]
        return components

    @cached_property
    def _term_totals(self) -> FloatArray:
        return self._text_counts.sum_columns(len(self._corpus.vocabulary))

    def _vectorize_sparse(self, corpus: Corpus) -> CsrMatrix:
        vectors = self._index.vectorize(corpus)
        return vectors.with_data(vectors.data.astype(np.float32))

    def _select_terms(self, width: int) -> tuple[FloatArray, IntArray]:
        """Return a weight for each of `width` terms, and the terms with the most total weight."""
        entry_count = self._unit_vectors.indptr[self.size]
        terms, values = self._unit_vectors.indices, self._unit_vectors.data
        frequencies = np.bincount(terms[:entry_count], minlength=width)
        weights = np.where(frequencies > 1, frequencies / (frequencies + _HALF_WEIGHT_FREQUENCY), 0)
        if self.contrasts_background:
            # A new subject has words that the background lacks. A stray post does not.
            sample_frequencies = np.bincount(terms, minlength=width)
            weights *= (frequencies + self.size / len(self._rows)) / (sample_frequencies + 1)
        totals = sum_by_index(terms[:entry_count], values[:entry_count], width) * weights
        used_terms = np.flatnonzero(totals)
        ranking = np.argsort(-totals[used_terms], kind="stable")
        return weights.astype(np.float32), np.sort(used_terms[ranking[:_MAX_TERMS]])

    def _project(self, unit_vectors: CsrMatrix) -> FloatArray:
        """Reweight and normalize `unit_vectors`, and keep the selected terms as dense columns."""
        weighted = unit_vectors.with_data(
            unit_vectors.data * self._term_weights[unit_vectors.indices]
        )
        norms = np.sqrt(weighted.sum_rows(weighted.data**2)) + EPSILON
        columns_by_term = np.full(len(self._term_weights), -1, np.int32)
        columns_by_term[self._terms] = np.arange(len(self._terms))
        kept = weighted.filter_entries(columns_by_term[weighted.indices] >= 0)
        vectors = np.zeros((len(kept), len(self._terms)), np.float32)
        vectors[kept.row_indices, columns_by_term[kept.indices]] = (
            kept.data / norms[kept.row_indices]
        )
        return vectors

    def _build_knn_graph(self) -> None:
        """Edges join members only, and are symmetric. Those into each member sum to 1."""
        neighbor_count = min(_NEIGHBOR_COUNT, max(3, self.size // 4))
        self.neighbor_rows, cosines = self._index.find_neighbors(self.member_rows, neighbor_count)
        self.neighbor_weights = cosines**2 / (np.square(cosines).sum(1, keepdims=True) + EPSILON)
        members_by_row = np.full(len(self._corpus) + 1, -1)  # the last is for the padding row -1
        members_by_row[self.member_rows] = np.arange(self.size)
        self._neighbor_members = members_by_row[self.neighbor_rows]
        is_edge = self._neighbor_members >= 0
        sources, targets = np.nonzero(is_edge)[0], self._neighbor_members[is_edge]
        self._edge_sources = np.concatenate((sources, targets))
        self._edge_targets = np.concatenate((targets, sources))
        weights = np.tile((cosines / (cosines.sum(axis=1, keepdims=True) + EPSILON))[is_edge], 2)
        degrees = sum_by_index(self._edge_targets, weights, self.size)
        self._edge_weights = weights / degrees[self._edge_targets]


def normalize_rows(vectors: FloatArray) -> FloatArray:
    normalized: FloatArray = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + EPSILON)
    return normalized


def compute_f1_matrix(masks: BoolArray, references: BoolArray, sizes: IntArray) -> FloatArray:
    """Return (masks, references). `sizes` of the references may count posts beyond the members."""
    overlaps = masks.astype(np.float32) @ references.T.astype(np.float32)
    f1: FloatArray = 2 * overlaps / (masks.sum(axis=1, keepdims=True) + sizes)
    return f1


def compute_best_f1(masks: BoolArray, references: BoolArray, sizes: IntArray) -> FloatArray:
    """Return each mask's F1 with the reference that matches it best, or 0 if there is none."""
    best: FloatArray = compute_f1_matrix(masks, references, sizes).max(axis=1, initial=0)
    return best


def _compute_expected_weights(texts: FloatArray, lengths: IntArray) -> FloatArray:
    """Return the weights expected if words were assigned at random, given the post `lengths`."""
    absence_rates = 1 - (texts > 0).sum(axis=0, dtype=np.float32) / (len(texts) + 1)
    relative_lengths = (lengths / (lengths.mean() + EPSILON)).astype(np.float32)
    expected: FloatArray = np.outer(relative_lengths, np.log(absence_rates))
    np.subtract(1, np.exp(expected, out=expected), out=expected)
    for axis in (0, 1, 0, 1):  # iterative proportional fitting to the word and post totals
        expected *= texts.sum(axis, keepdims=True) / (expected.sum(axis, keepdims=True) + EPSILON)
    # Most posts have the common words, so their weights are fitted as a cubic in log length.
    is_common = absence_rates < 1 - _COMMON_TERM_SHARE
    design = np.vander(np.log(relative_lengths + 0.01), 4).astype(float)
    expected[:, is_common] = design @ (np.linalg.pinv(design) @ texts[:, is_common])
    return expected


def _sum_pair_products(weights: FloatArray, vectors: FloatArray) -> FloatArray:
    """Return each cluster's sum of dot products over ordered pairs of different rows."""
    squared_norms = np.einsum("ij,ij->i", vectors, vectors)
    sums: FloatArray = np.square(weights @ vectors).sum(axis=1) - weights @ squared_norms
    return sums
