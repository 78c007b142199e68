"""Estimate the probability that a post has a tag, with one logistic model shared by all tags."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import batched, islice
from typing import NamedTuple

import numpy as np

from .optimization import fit_logistic_regression, sigmoid
from .sparse import Corpus, FloatArray, IntArray, compute_offsets
from .tag_features import CandidatePairs, TagDataset, TagFeatureExtractor, TagFeatures

_PRIOR_PRECISION = 6.0
_MAX_FIT_POSTS = 200
_BATCH_SIZE = 256
# A fraction of the median cosine between a training post and its nearest neighbor.
_MIN_RELATIVE_SIMILARITY = 0.8


class TagPrediction(NamedTuple):
    """A tag's probability for a post, with the evidence that a user can verify."""

    tag_index: int
    probability: float
    is_in_title: bool
    is_in_text: bool
    tagged_neighbor_count: int
    neighbor_count: int
    is_on_date_neighbor: bool
    is_in_distribution: bool  # the post is about as similar to the training set as its members


class TagSample(NamedTuple):
    """The leave-one-out candidate pairs that a site's weights are fitted on."""

    posts: IntArray  # (pairs,)
    features: FloatArray  # (pairs, features)
    targets: FloatArray  # (pairs,): 1 if the post has the tag


class TagClassifier:
    """Fits the weights to one site, under a Gaussian prior centered on `coefficients`."""

    def __init__(self, dataset: TagDataset, coefficients: Mapping[str, float]) -> None:
        self._tag_matrix, self._extractor = dataset.tag_matrix, TagFeatureExtractor(dataset)
        rows = dataset.training_rows
        sample = rows[np.linspace(0, len(rows) - 1, min(len(rows), _MAX_FIT_POSTS), dtype=int)]
        pairs, features, neighbors = self._extractor.extract_features(sample)
        targets = pairs.get_values(dataset.tag_matrix.take_rows(sample))
        self.sample = TagSample(pairs.posts, np.transpose(features), targets)
        # The tag list of a post that has tags may be complete, so a further tag is less probable.
        self._tagged_post_offset = coefficients["tagged_post_offset"]
        prior_mean = np.array([coefficients[name] for name in TagFeatures._fields])
        self._weights = fit_logistic_regression(
            self.sample.features, targets, prior_mean, _PRIOR_PRECISION
        )
        cosines = np.sort(neighbors.cosines[:, 0])  # np.median would import numpy.ma.
        median_cosine = cosines[[(len(cosines) - 1) // 2, len(cosines) // 2]].mean()
        self._min_cosine = _MIN_RELATIVE_SIMILARITY * float(median_cosine)

    def predict_tags(self, rows: Sequence[int], max_count: int) -> Iterator[list[TagPrediction]]:
        """Yield, for each of `rows`, the `max_count` most probable tags that it does not have."""
        for batch in batched(rows, _BATCH_SIZE, strict=False):
            yield from self._predict_batch(np.array(batch), max_count)

    def predict_probabilities(self, row: int, query: Corpus | None = None) -> dict[int, float]:
        """Return the probability of each candidate tag of `row`, whichever tags it has.

        `query` is one row over the same vocabulary, which replaces the term counts of `row`.
        """
        pairs, features, _ = self._extractor.extract_features(np.array([row]), query)
        probabilities = sigmoid(self._compute_log_odds(features))
        return dict(zip(pairs.tags.tolist(), probabilities.tolist(), strict=True))

    def _compute_log_odds(self, features: TagFeatures) -> FloatArray:
        # Unlike a matrix product, this rounds the same way for every batch size.
        log_odds: FloatArray = np.sum(np.array(features) * self._weights[:, None], axis=0)
        return log_odds

    def _predict_batch(self, rows: IntArray, max_count: int) -> Iterator[list[TagPrediction]]:
        pairs, features, neighbors = self._extractor.extract_features(rows)
        stated_tags = self._tag_matrix.take_rows(rows)
        log_odds = self._compute_log_odds(features)
        log_odds[stated_tags.row_lengths[pairs.posts] > 0] += self._tagged_post_offset
        probabilities = sigmoid(log_odds)

        unstated = np.flatnonzero(pairs.get_values(stated_tags) == 0)
        order = unstated[np.lexsort((-probabilities[unstated], pairs.posts[unstated]))]
        counts = np.bincount(pairs.posts[order], minlength=len(rows))
        ranks = np.arange(len(order)) - compute_offsets(counts)[pairs.posts[order]]
        top = order[ranks < max_count]
        top_pairs = CandidatePairs(pairs.posts[top], pairs.tags[top])

        neighbor_tags = self._tag_matrix.combine_rows(neighbors.rows, np.ones(neighbors.rows.shape))
        columns = (
            top_pairs.tags,
            probabilities[top],
            features.exact_match_in_title[top] > 0,
            features.exact_match_in_text[top] > 0,
            top_pairs.get_values(neighbor_tags).astype(int),
            (neighbors.rows >= 0).sum(axis=1)[top_pairs.posts],
            features.date_vote[top] > 0,
            neighbors.cosines[top_pairs.posts, 0] > self._min_cosine,
        )
        predictions = map(TagPrediction, *(column.tolist() for column in columns), strict=True)
        for count in counts.tolist():
            yield list(islice(predictions, min(count, max_count)))
