"""Suggest tags for posts, from the tags that the site already uses."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from ..content.duplicates import DuplicateIndex, count_tag_spellings
from ..content.names import DistinctNames
from ..content.posts import Post, Site
from ..content.taxonomy import Term
from ..content.translations import TranslationIndex
from ..model.coefficients import COEFFICIENTS
from ..model.sparse import Corpus, CsrMatrix
from ..model.tag_classifier import TagClassifier, TagPrediction
from ..model.tag_features import TagDataset
from ..text.fields import SIMILARITY_WEIGHTS
from ..text.tokenizer import normalize_text, tokenize_text
from .results import RankedTerm, TagSuggestion

_MAX_SUGGESTIONS = 5
_MAX_CANDIDATES = 10  # includes replacements for candidates whose slugs collide
_MIN_CONFIDENT_PROBABILITY = 0.8
_MIN_TRAINING_POSTS = 10
# Below this fraction of tagged posts, an untagged post may be untagged on purpose.
_MIN_TAGGED_FRACTION = 0.8
_DECIMALS = 4


class TagSuggester:
    """Trains on published posts that have tags. Duplicate spellings count as the canonical one."""

    def __init__(
        self,
        site: Site,
        distinct: DistinctNames = (),
        coefficients: Mapping[str, float] = COEFFICIENTS["tags"],
    ) -> None:
        self._site, self._distinct, self._coefficients = site, distinct, coefficients
        published = [
            post_index
            for post_index, post in enumerate(site.posts)
            if post.status == "published" and not post.is_blank
        ]
        self.training_indices = [index for index in published if site.posts[index].tags]
        self._is_mostly_tagged = len(self.training_indices) >= _MIN_TAGGED_FRACTION * len(published)

    def suggest_tags(self, post_indices: Sequence[int]) -> list[tuple[TagSuggestion, ...]]:
        """Return, for each post, the most probable tags that it does not have."""
        posts = self._site.posts
        readable = [index for index in post_indices if not posts[index].read_error]
        if not self.training_indices or not readable:
            return [()] * len(post_indices)
        predictions = self.classifier.predict_tags(readable, _MAX_CANDIDATES)
        suggestions = {
            index: self._select_suggestions(posts[index], candidates)
            for index, candidates in zip(readable, predictions, strict=True)
        }
        return [suggestions.get(index, ()) for index in post_indices]

    def rank_tags(self, post_index: int, query: Corpus | None = None) -> list[RankedTerm]:
        """Return all tags, including those that the post has, by descending probability.

        `query` is one row over the site's vocabulary, which replaces the post's term counts.
        """
        probabilities = {}
        has_text = query is not None or not self._site.posts[post_index].read_error
        if self.training_indices and has_text:
            probabilities = self.classifier.predict_probabilities(post_index, query)
        ranked = [
            RankedTerm(tag.name, probabilities.get(tag_index, 0), self._post_counts[tag_index])
            for tag_index, tag in enumerate(self._tags)
        ]
        return sorted(ranked, key=lambda term: (-term.probability, -term.post_count))

    @cached_property
    def classifier(self) -> TagClassifier:
        corpus, posts = self._site.corpus, self._site.posts
        dataset = TagDataset(
            corpus,
            similarity_weights={
                field: weight for field, weight in SIMILARITY_WEIGHTS.items() if field != "tags"
            },
            text_field="text",
            opening_field="opening",
            title_field="title",
            tag_names=[tokenize_text(normalize_text(tag.name)) for tag in self._tags],
            tag_matrix=self._tag_matrix,
            # An undated post sorts as the newest.
            dates=np.array([math.inf if post.date is None else post.date for post in posts]),
            training_rows=np.array(self.training_indices),
            get_held_out_rows=TranslationIndex(posts, self.training_indices).get_held_out_posts,
        )
        return TagClassifier(dataset, self._coefficients)

    def _select_suggestions(
        self, post: Post, predictions: list[TagPrediction]
    ) -> tuple[TagSuggestion, ...]:
        # Tags with one slug (c, c++) share a page, which would list the post twice.
        used_slugs = {tag.slug or tag.name for tag in post.tags}
        suggestions = []
        for prediction in predictions:
            tag = self._tags[prediction.tag_index]
            if (slug := tag.slug or tag.name) in used_slugs:
                continue
            used_slugs.add(slug)
            probability = round(prediction.probability, _DECIMALS)
            confident = probability >= _MIN_CONFIDENT_PROBABILITY and self._has_direct_evidence(
                post, prediction
            )
            suggestions.append(
                TagSuggestion(tag.name, probability, confident, _format_reason(prediction))
            )
        return tuple(suggestions[:_MAX_SUGGESTIONS])

    def _has_direct_evidence(self, post: Post, prediction: TagPrediction) -> bool:
        """The probabilities are calibrated on tagged posts only, so other posts need a mention."""
        if post.is_blank or len(self.training_indices) < _MIN_TRAINING_POSTS:
            return False
        if self._is_mostly_tagged:
            return prediction.is_in_text or prediction.is_in_distribution
        return prediction.is_in_title or (prediction.is_in_text and prediction.is_in_distribution)

    @cached_property
    def _spellings(self) -> DuplicateIndex:
        return DuplicateIndex(count_tag_spellings(self._site.posts), self._distinct)

    @cached_property
    def _tags(self) -> list[Term]:
        """The canonical tags, in the column order of `_tag_matrix`."""
        published = (post for post in self._site.posts if post.status == "published")
        by_name = {tag.name: tag for post in published for tag in post.tags}
        return [by_name[name] for name in sorted(set(self._spellings.canonical_names.values()))]

    @cached_property
    def _tag_matrix(self) -> CsrMatrix:
        tag_indices = {tag.name: index for index, tag in enumerate(self._tags)}
        rows = []
        for post in self._site.posts:
            names = {self._spellings.find_canonical_name(tag.name) for tag in post.tags}
            rows.append(sorted(tag_indices[name] for name in names if name is not None))
        return CsrMatrix.from_lists(rows)

    @cached_property
    def _post_counts(self) -> list[int]:
        is_published = [post.status == "published" for post in self._site.posts]
        published_tags = self._tag_matrix.take_rows(np.flatnonzero(is_published))
        return list(map(int, published_tags.sum_columns(len(self._tags))))


def _format_reason(prediction: TagPrediction) -> str:
    reasons = []
    if prediction.is_in_title or prediction.is_in_text:
        reasons.append(f"named in the {'title' if prediction.is_in_title else 'text'}")
    tagged_count, neighbor_count = prediction.tagged_neighbor_count, prediction.neighbor_count
    if neighbor_count > 1 and tagged_count:
        reasons.append(f"on {tagged_count} of the {neighbor_count} most similar posts")
    if prediction.is_on_date_neighbor and len(reasons) < 2:
        reasons.append("on a post of about the same date")
    return ", and ".join(reasons) or "only faint signs"
