"""Features of (post, tag) pairs: neighbor votes, date proximity and mentions of the tag's name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .neighbors import NeighborIndex, Neighbors
from .scorers import find_inflection_range
from .sparse import Corpus, CsrMatrix, FloatArray, IntArray, find_run_boundaries

_NEIGHBOR_COUNT = 30
_TOP_NEIGHBOR_COUNT = 10
_VOTE_SMOOTHING = 0.06  # a cosine; neighbors that are less similar get little weight
_DATE_WINDOW = 4  # training posts on each side
_DATE_DECAY = 1.5  # in training posts
_FREQUENT_TAG_COUNT = 8  # the most frequent tags are candidates for every post


@dataclass(frozen=True)
class TagDataset:
    """A site's posts and their tags. A post is identified by its row in `corpus`."""

    corpus: Corpus
    similarity_weights: Mapping[str, float]  # by field, for the neighbor search
    text_field: str
    opening_field: str
    title_field: str
    tag_names: Sequence[Sequence[str]]  # the tokens of each tag's name
    tag_matrix: CsrMatrix  # (posts, tags): 1 where the post has the tag
    dates: FloatArray
    training_rows: IntArray
    get_held_out_rows: Callable[[int], Sequence[int]]  # the training rows to exclude for a post


class TagFeatures(NamedTuple):
    """Each field has one value per candidate pair, and one coefficient of the same name."""

    intercept: FloatArray
    inverse_post_count: FloatArray
    log_post_count: FloatArray
    top_neighbor_vote: FloatArray
    neighbor_vote: FloatArray
    recent_neighbor_vote: FloatArray
    date_vote: FloatArray
    neighbor_title_mentions: FloatArray  # a name in all similar titles is not discriminative
    text_mention_log_odds: FloatArray
    text_mention_deficit: FloatArray  # relative to the mean of the posts that have the tag
    title_mention_log_odds: FloatArray
    exact_match_in_text: FloatArray
    partial_match_in_text: FloatArray
    exact_match_in_opening: FloatArray
    exact_match_in_title: FloatArray
    mention_vote_interaction: FloatArray  # mentions and votes are correlated evidence


class CandidatePairs(NamedTuple):
    """Sorted (post, tag) pairs. `posts` are indices into the batch of query rows."""

    posts: IntArray
    tags: IntArray

    def get_values(self, matrix: CsrMatrix) -> FloatArray:
        """Return each pair's entry in `matrix`, which has shape (batch, tags)."""
        return matrix.get_values(self.posts, self.tags)

    def subtract_held_out(
        self, totals: FloatArray, matrix: CsrMatrix, held_out_rows: IntArray
    ) -> FloatArray:
        """Return `totals[tag]` for each pair, less the entries of its post's `held_out_rows`."""
        held_out = matrix.combine_rows(held_out_rows, np.ones(held_out_rows.shape))
        return totals[self.tags] - self.get_values(held_out)


class CandidateBatch(NamedTuple):
    pairs: CandidatePairs
    features: TagFeatures
    top_neighbors: Neighbors


class MentionCounter:
    """Finds the words of tag names in posts."""

    def __init__(self, corpus: Corpus, tag_names: Sequence[Sequence[str]]) -> None:
        words = sorted({word for name in tag_names for word in name})
        word_indices = {word: index for index, word in enumerate(words)}
        self._word_count = len(words)
        self._words_by_tag = CsrMatrix.from_lists(
            [[word_indices[word] for word in name] for name in tag_names]
        )
        self._word_by_term = np.full(len(corpus.vocabulary), -1)
        terms_by_word = []
        for word_index, word in enumerate(words):
            term_range = (0, 0)
            if (term := corpus.find_term(word)) is not None:
                self._word_by_term[term] = word_index
                term_range = (term, term + 1)
            if word.isalpha():  # python2 is not an inflection of python3
                term_range = find_inflection_range(corpus.vocabulary, word)
            terms_by_word.append(range(*term_range))
        inflections = CsrMatrix.from_lists(terms_by_word)
        # (terms, words): the words that each term is an inflection of.
        self._words_by_term = CsrMatrix.from_entries(
            inflections.indices, inflections.row_indices, None, len(corpus.vocabulary)
        )

    def count_mentions(self, field: CsrMatrix) -> CsrMatrix:
        """Return (posts, tags): the minimum count of a name's words, in any inflection."""
        matches = field.filter_entries((self._words_by_term.row_lengths > 0)[field.indices])
        words = self._words_by_term.take_rows(matches.indices)
        posts, counts = matches.row_indices[words.row_indices], matches.data[words.row_indices]
        posts_by_word = CsrMatrix.from_entries(words.indices, posts, counts, self._word_count)

        # Only a post that has the rarest word of a name can have all of its words.
        names = self._words_by_tag
        document_frequencies = posts_by_word.row_lengths[names.indices]
        words_by_rarity = names.indices[np.lexsort((document_frequencies, names.row_indices))]
        tags = np.flatnonzero(names.row_lengths)
        candidates = posts_by_word.take_rows(words_by_rarity[names.indptr[tags]])
        tags, posts = tags[candidates.row_indices], candidates.indices

        name_words = names.take_rows(tags)
        word_counts = posts_by_word.get_values(name_words.indices, posts[name_words.row_indices])
        counts = np.minimum.reduceat(word_counts, name_words.indptr[:-1])
        is_mentioned = counts > 0
        return CsrMatrix.from_entries(
            posts[is_mentioned], tags[is_mentioned], counts[is_mentioned], len(field)
        )

    def compute_exact_match_fraction(self, field: CsrMatrix, pairs: CandidatePairs) -> FloatArray:
        """Return, for each pair, the fraction of the name's words that `field` has uninflected."""
        matches = field.filter_entries(self._word_by_term[field.indices] >= 0)
        word_counts = CsrMatrix.from_entries(
            matches.row_indices, self._word_by_term[matches.indices], None, len(field)
        )
        name_words = self._words_by_tag.take_rows(pairs.tags)
        counts = word_counts.get_values(pairs.posts[name_words.row_indices], name_words.indices)
        match_counts = name_words.sum_rows((counts > 0).astype(float))
        return match_counts / np.maximum(name_words.row_lengths, 1)


class _MentionModel:
    """A Poisson model of the log mention counts in one field, for posts with and without a tag."""

    def __init__(self, dataset: TagDataset, log_counts: CsrMatrix, prior_mean: float) -> None:
        """`prior_mean` is the expected log count in a post that has the tag."""
        self.log_counts = log_counts
        has_tag = dataset.tag_matrix.get_values(log_counts.row_indices, log_counts.indices)
        self._tagged_log_counts = log_counts.with_data(log_counts.data * has_tag)
        rows, tag_count = dataset.training_rows, len(dataset.tag_names)
        self._totals = self.log_counts.take_rows(rows).sum_columns(tag_count)
        self._tagged_totals = self._tagged_log_counts.take_rows(rows).sum_columns(tag_count)
        self._training_count, self._prior_mean = len(rows), prior_mean

    def score_mentions(
        self,
        log_counts: FloatArray,
        pairs: CandidatePairs,
        post_counts: FloatArray,
        held_out_rows: IntArray,
    ) -> tuple[FloatArray, FloatArray]:
        """Return the arcsinh of the log likelihood ratio, and the deficit below the tagged mean."""
        totals = pairs.subtract_held_out(self._totals, self.log_counts, held_out_rows)
        tagged_totals = pairs.subtract_held_out(
            self._tagged_totals, self._tagged_log_counts, held_out_rows
        )
        held_out_counts = (held_out_rows >= 0).sum(axis=1)[pairs.posts]
        untagged_counts = self._training_count - held_out_counts - post_counts
        tagged_mean = (tagged_totals + self._prior_mean) / (post_counts + 1)
        untagged_mean = (totals - tagged_totals + 0.1) / (untagged_counts + 1)
        log_odds = log_counts * np.log(tagged_mean / untagged_mean) - tagged_mean + untagged_mean
        return np.arcsinh(log_odds), np.maximum(tagged_mean - log_counts, 0)


class TagFeatureExtractor:
    def __init__(self, dataset: TagDataset) -> None:
        self._dataset = dataset
        training_rows = dataset.training_rows
        self._index = NeighborIndex(dataset.corpus, dataset.similarity_weights, training_rows)
        self._mentions = MentionCounter(dataset.corpus, dataset.tag_names)
        text_mentions, title_mentions = self._count_log_mentions(dataset.corpus)
        self._text = _MentionModel(dataset, text_mentions, prior_mean=1)
        self._title = _MentionModel(dataset, title_mentions, prior_mean=0.3)
        training_tags = dataset.tag_matrix.take_rows(training_rows)
        self._post_counts = training_tags.sum_columns(len(dataset.tag_names))
        self._frequent_tags = np.argsort(-self._post_counts, kind="stable")[:_FREQUENT_TAG_COUNT]
        # A date rank counts training rows. Any other row ranks halfway between two of them.
        order = np.argsort(dataset.dates, kind="stable")
        is_training = np.isin(order, training_rows)
        self._rows_by_date = order[is_training]
        ranks = np.cumsum(is_training) - np.where(is_training, 1, 0.5)
        self._date_ranks = ranks[np.argsort(order)]

    def extract_features(self, rows: IntArray, queries: Corpus | None = None) -> CandidateBatch:
        """Return the candidate tags of each of `rows`, with their leave-one-out features.

        `queries` replaces the term counts of `rows`, over the same vocabulary.
        """
        dataset, tag_matrix = self._dataset, self._dataset.tag_matrix
        held_out_lists = [dataset.get_held_out_rows(row) for row in rows.tolist()]
        held_out_rows = _pad_rows(held_out_lists)
        if queries is None:
            queries = dataset.corpus.take_rows(rows)
        neighbor_rows, cosines = self._index.query_neighbors(
            queries, _NEIGHBOR_COUNT, held_out_lists
        )
        top = Neighbors(neighbor_rows[:, :_TOP_NEIGHBOR_COUNT], cosines[:, :_TOP_NEIGHBOR_COUNT])
        top_weights = _normalize_votes(top.cosines, 2)
        date_distances = np.abs(self._date_ranks[neighbor_rows] - self._date_ranks[rows, None])
        recency = np.sqrt(10 / (date_distances + _DATE_DECAY))
        votes = tag_matrix.combine_rows(neighbor_rows, _normalize_votes(cosines, 3))
        recent_votes = tag_matrix.combine_rows(
            neighbor_rows, _normalize_votes(cosines * recency, 2)
        )
        date_votes = tag_matrix.combine_rows(*self._find_date_neighbors(rows, held_out_rows))
        mentions, title_mentions = self._count_log_mentions(queries)

        pairs = self._collect_candidates([votes, date_votes, mentions])
        post_counts = pairs.subtract_held_out(self._post_counts, tag_matrix, held_out_rows)
        is_trained = post_counts > 0
        pairs = CandidatePairs(pairs.posts[is_trained], pairs.tags[is_trained])
        post_counts = post_counts[is_trained]

        text_counts = pairs.get_values(mentions)
        title_counts = pairs.get_values(title_mentions)
        text_log_odds, deficits = self._text.score_mentions(
            text_counts, pairs, post_counts, held_out_rows
        )
        title_log_odds, _ = self._title.score_mentions(
            title_counts, pairs, post_counts, held_out_rows
        )
        text_match, opening_match, title_match = (
            self._mentions.compute_exact_match_fraction(queries.fields[field], pairs)
            for field in (dataset.text_field, dataset.opening_field, dataset.title_field)
        )
        neighbor_vote = np.sqrt(pairs.get_values(votes))
        features = TagFeatures(
            intercept=np.ones(len(post_counts)),
            inverse_post_count=1 / post_counts,
            log_post_count=np.log(post_counts),
            top_neighbor_vote=pairs.get_values(tag_matrix.combine_rows(top.rows, top_weights)),
            neighbor_vote=neighbor_vote,
            recent_neighbor_vote=np.sqrt(pairs.get_values(recent_votes)),
            date_vote=np.sqrt(pairs.get_values(date_votes)),
            neighbor_title_mentions=pairs.get_values(
                self._title.log_counts.combine_rows(top.rows, top_weights)
            ),
            text_mention_log_odds=text_log_odds,
            text_mention_deficit=deficits,
            title_mention_log_odds=title_log_odds,
            exact_match_in_text=np.floor(text_match),
            partial_match_in_text=text_match % 1,
            exact_match_in_opening=np.floor(opening_match),
            exact_match_in_title=np.floor(title_match),
            mention_vote_interaction=neighbor_vote * (text_counts > 0),
        )
        return CandidateBatch(pairs, features, top)

    def _count_log_mentions(self, corpus: Corpus) -> list[CsrMatrix]:
        """Return log(1 + mention count) as (posts, tags), for the text and for the title."""
        fields = self._dataset.text_field, self._dataset.title_field
        all_counts = (self._mentions.count_mentions(corpus.fields[field]) for field in fields)
        return [counts.with_data(np.log1p(counts.data)) for counts in all_counts]

    def _collect_candidates(self, matrices: Sequence[CsrMatrix]) -> CandidatePairs:
        """Return the pairs that have an entry in any of `matrices`, or a frequent tag."""
        tag_count = len(self._dataset.tag_names)
        row_offsets = np.arange(len(matrices[0])) * tag_count
        key_parts = [row_offsets[matrix.row_indices] + matrix.indices for matrix in matrices]
        key_parts.append((row_offsets[:, None] + self._frequent_tags).ravel())
        keys = np.sort(np.concatenate(key_parts))
        return CandidatePairs(*np.divmod(keys[find_run_boundaries(keys)[:-1]], tag_count))

    def _find_date_neighbors(
        self, rows: IntArray, held_out_rows: IntArray
    ) -> tuple[IntArray, FloatArray]:
        """Return the training rows next to each of `rows` by date (-1: none), and their weights."""
        ranks = self._date_ranks[rows, None]
        window = np.ceil(ranks).astype(int) + np.arange(-_DATE_WINDOW, _DATE_WINDOW + 1)
        neighbors = self._rows_by_date.take(window, mode="clip")
        is_excluded = (window < 0) | (window >= len(self._rows_by_date))
        is_excluded |= (neighbors[:, :, None] == held_out_rows[:, None, :]).any(axis=2)
        weights = np.where(is_excluded, 0, np.exp(-np.abs(window - ranks) / _DATE_DECAY))
        return np.where(is_excluded, -1, neighbors), _normalize_votes(weights, 1)


def _pad_rows(row_lists: Sequence[Sequence[int]]) -> IntArray:
    """Return `row_lists` as one rectangular array, padded with -1."""
    padded = np.full((len(row_lists), max(map(len, row_lists))), -1)
    for target, rows in zip(padded, row_lists, strict=True):
        target[: len(rows)] = rows
    return padded


def _normalize_votes(similarities: FloatArray, power: int) -> FloatArray:
    weights = similarities**power
    normalized: FloatArray = weights / (weights.sum(axis=1, keepdims=True) + _VOTE_SMOOTHING**power)
    return normalized
