"""Related posts: the published posts in the same language that are most similar to a post."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..content.posts import Post, Site
from ..model.similarity import SimilarityFields, SimilarityIndex
from ..text.fields import SIMILARITY_WEIGHTS

DEFAULT_RELATED_COUNT = 5
_FIELDS = SimilarityFields(text="text", title="title", tags="tags")


class RelatedPost(NamedTuple):
    post_index: int
    post: Post
    score: float  # from 0 to 1
    is_confident: bool  # similar enough to show to readers


class RelatedPostIndex:
    """One index for a site. The part for each language is built on first use."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._indexes: dict[str, SimilarityIndex] = {}
        self._published_by_language: defaultdict[str, list[int]] = defaultdict(list)
        self._published_by_translation_id: defaultdict[str, list[int]] = defaultdict(list)
        for post_index, post in enumerate(site.posts):
            if post.status == "published":
                self._published_by_language[post.lang].append(post_index)
                if post.translation_id:
                    self._published_by_translation_id[post.translation_id].append(post_index)

    def find_related(
        self,
        post_indices: Sequence[int],
        count: int = DEFAULT_RELATED_COUNT,
        *,
        confident_only: bool = False,
    ) -> list[list[RelatedPost]]:
        """Return up to `count` related posts for each of `post_indices`, best first."""
        posts = self._site.posts
        queries_by_language: defaultdict[str, list[int]] = defaultdict(list)
        for post_index in post_indices:
            if posts[post_index].lang in self._published_by_language:
                queries_by_language[posts[post_index].lang].append(post_index)
        related: defaultdict[int, list[RelatedPost]] = defaultdict(list)
        for language, queries in queries_by_language.items():
            translations = [
                self._published_by_translation_id.get(posts[query].translation_id, [])
                for query in queries
            ]
            all_matches = self.get_index(language).find_matches(queries, translations, count)
            for query, matches in zip(queries, all_matches, strict=True):
                related[query] = [
                    RelatedPost(match.row, posts[match.row], match.score, match.is_confident)
                    for match in matches
                    if match.is_confident or not confident_only
                ]
        return [related[post_index] for post_index in post_indices]

    def get_index(self, language: str) -> SimilarityIndex:
        if language not in self._indexes:
            self._indexes[language] = SimilarityIndex(
                self._site.corpus,
                self._published_by_language[language],
                np.array(list(map(_get_ranking_date, self._site.posts)), float),
                _FIELDS,
                SIMILARITY_WEIGHTS,
            )
        return self._indexes[language]


def _get_ranking_date(post: Post) -> float:
    """An undated draft counts as newer than every published post."""
    if post.date is not None:
        return post.date
    return np.inf if post.status == "draft" else np.nan
