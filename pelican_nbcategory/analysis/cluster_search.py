"""Cluster some of a site's posts, one language at a time, and describe each cluster."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..content.posts import Site
from ..content.taxonomy import Term
from ..content.translations import TranslationIndex
from ..model.cluster_space import ClusterSpace
from ..model.clustering import (
    MIN_CLUSTER_SIZE,
    ClusterFinder,
    ClusterHints,
    ClusterSettings,
    Markers,
)
from ..model.coefficients import Coefficients
from ..model.sparse import BoolArray
from .cluster_names import ClusterLabeler, NameCandidate
from .mentions import MAIN_FIELD

UNLABELED_SITE_SETTINGS = ClusterSettings(size_exponent=0, min_membership=0.6)
SPLIT_SETTINGS = ClusterSettings(size_exponent=0.3, min_membership=0.5)
UNCATEGORIZED_SETTINGS = ClusterSettings(size_exponent=0.45, min_membership=0.5)
_MIN_SEARCH_POSTS = 5
# A category is broader than a post's nearest neighbors, so the title has less weight than there.
_FIELD_WEIGHTS = {"text": 1, "opening": 0.55, "title": 0.3, "tags": 0.5}
# Clusters are found in a sample, and the remaining posts are then assigned to them.
_MAX_MEMBERS = 800
_MAX_BACKGROUND_POSTS = 400
_MAX_MARKERS = 50
# A cluster is the uncategorized part of a category if either measure reaches its limit.
_MIN_CATEGORY_AFFINITY = 0.9
_MIN_CATEGORY_NEIGHBOR_RATIO = 3
_MAX_AFFINITY_POSTS = 100
_MIN_RECALL_NEIGHBOR_SHARE = 0.5
_MIN_SHARED_NAME_SCORE = 0.6


class Cluster(NamedTuple):
    post_indices: list[int]  # the most typical first
    names: list[NameCandidate]
    words: list[str]
    recall: float  # the share of its posts whose nearest neighbors are mostly in it


class ClusterSearch(NamedTuple):
    """`topics` has the categories, other than catch-alls, of each post in `published`."""

    site: Site
    published: Sequence[int]
    topics: Mapping[int, Sequence[Term]]
    coefficients: Coefficients

    def find_clusters(
        self, post_indices: Sequence[int], settings: ClusterSettings
    ) -> Iterator[Cluster]:
        for translations, others in self.split_by_language(post_indices):
            for cluster in self._search_language(list(translations), others, settings):
                translated = [i for index in cluster.post_indices for i in translations[index]]
                yield cluster._replace(post_indices=cluster.post_indices + translated)

    def split_by_language(
        self, post_indices: Sequence[int]
    ) -> Iterator[tuple[dict[int, list[int]], list[int]]]:
        """Yield each language's posts with their translations, and its posts not searched.

        A translation follows the post in the more frequent language, and is not yielded again.
        """
        posts, searched, pending = self.site.posts, set(post_indices), set(post_indices)
        translation_index = TranslationIndex(posts, post_indices)
        for language, _ in Counter(posts[index].lang for index in post_indices).most_common():
            members = [i for i in post_indices if i in pending and posts[i].lang == language]
            if len(members) < _MIN_SEARCH_POSTS:
                continue
            pending.difference_update(members)
            translations = {}
            for index in members:
                pending_translations = pending.intersection(
                    translation_index.get_translations(index)
                )
                translations[index] = sorted(pending_translations, key=lambda i: posts[i].path)
                pending -= pending_translations
            others = [i for i in self.published if i not in searched and posts[i].lang == language]
            yield translations, others

    def create_finder(
        self, post_indices: Sequence[int], others: Sequence[int], settings: ClusterSettings
    ) -> tuple[ClusterFinder, ClusterLabeler]:
        """Sample `post_indices`, the posts to cluster, and `others`, the rest of the site."""
        members = sample_evenly(post_indices, _MAX_MEMBERS)
        background = sample_evenly(others, _MAX_BACKGROUND_POSTS)
        labeler = ClusterLabeler(self.site, members + background)
        first_tags = {index: tags[:1] for index, tags in labeler.tags.items()}
        title_words = {
            index: [phrase.key for phrase in phrases if phrase.is_word]
            for index, phrases in labeler.phrases.items()
        }
        dates = np.array([self.site.posts[index].date for index in members], float)
        hints = ClusterHints(
            tags=_build_markers(labeler.tags, members),
            first_tags=_build_markers(first_tags, members),
            title_words=_build_markers(title_words, members),
            date_order=np.argsort(dates, kind="stable")[: np.count_nonzero(~np.isnan(dates))],
        )
        space = ClusterSpace(
            self.site.corpus,
            _FIELD_WEIGHTS,
            MAIN_FIELD,
            members,
            background,
            contrasts_background=not self.topics[members[0]] and len(others) >= _MIN_SEARCH_POSTS,
        )
        return ClusterFinder(space, hints, settings, self.coefficients), labeler

    def _search_language(
        self, post_indices: Sequence[int], others: Sequence[int], settings: ClusterSettings
    ) -> list[Cluster]:
        finder, labeler = self.create_finder(post_indices, others, settings)
        space, masks = finder.space, finder.find_clusters()
        if space.contrasts_background:
            masks = masks[[not self._is_existing_category(space, mask, others) for mask in masks]]
        sampled = set(space.member_rows)
        unsampled = [index for index in post_indices if index not in sampled]

        def describe_clusters(masks: BoolArray) -> list[Cluster]:
            is_recalled = space.compute_neighbor_shares(masks) > _MIN_RECALL_NEIGHBOR_SHARE
            recalls = is_recalled.mean(axis=1, where=masks).tolist()
            return [
                Cluster(rows, *labeler.describe_cluster(rows), recall)
                for rows, recall in zip(finder.rank_rows(masks, unsampled), recalls, strict=True)
            ]

        clusters = describe_clusters(masks)
        merged_masks = _merge_same_names(masks, clusters)
        return clusters if len(merged_masks) == len(masks) else describe_clusters(merged_masks)

    def _is_existing_category(
        self, space: ClusterSpace, mask: BoolArray, others: Sequence[int]
    ) -> bool:
        """Return whether a cluster has the subject of the category that is nearest to it."""
        # A small cluster has too few posts to fill a whole list of neighbors.
        neighbor_rows = space.neighbor_rows[mask, : max(2, int(mask.sum()) // 2)].ravel()
        votes = Counter(term for row in neighbor_rows.tolist() for term in self.topics.get(row, ()))
        if not votes:
            return False
        category, vote_count = votes.most_common(1)[0]
        own_count = np.isin(neighbor_rows, np.array(space.member_rows)[mask]).sum()
        if vote_count >= _MIN_CATEGORY_NEIGHBOR_RATIO * own_count:
            return True
        rows = sample_evenly([i for i in others if category in self.topics[i]], _MAX_AFFINITY_POSTS)
        return len(rows) > 1 and (
            space.compute_background_affinity(mask, rows) >= _MIN_CATEGORY_AFFINITY
        )


def sample_evenly(items: Sequence[int], max_count: int) -> list[int]:
    """Return at most `max_count` of `items`, at equal intervals."""
    count = min(max_count, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def _merge_same_names(masks: BoolArray, clusters: Sequence[Cluster]) -> BoolArray:
    """Merge the clusters that have the same best name, such as two parts of one series."""
    masks_by_name: dict[str | int, BoolArray] = {}
    for index, (mask, cluster) in enumerate(zip(masks, clusters, strict=True)):
        names = [name.text for name in cluster.names[:1] if name.score >= _MIN_SHARED_NAME_SCORE]
        key = names[0] if names else index
        masks_by_name[key] = masks_by_name.get(key, mask) | mask
    return np.array(list(masks_by_name.values()))


def _build_markers(keys_by_post: Mapping[int, Iterable[str]], members: Sequence[int]) -> Markers:
    """Keep the markers that most members, and fewest other posts, have."""
    positions = {post_index: position for position, post_index in enumerate(members)}
    sizes: Counter[str] = Counter()
    marked: defaultdict[str, list[int]] = defaultdict(list)
    for post_index, keys in keys_by_post.items():
        sizes.update(keys)
        if post_index in positions:
            for key in keys:
                marked[key].append(positions[post_index])
    frequent_keys = [key for key in marked if len(marked[key]) >= MIN_CLUSTER_SIZE - 1]
    frequent_keys.sort(key=lambda key: (-(len(marked[key]) ** 2) / sizes[key], key))
    del frequent_keys[_MAX_MARKERS:]
    masks = np.zeros((len(frequent_keys), len(members)), bool)
    for mask, key in zip(masks, frequent_keys, strict=True):
        mask[marked[key]] = True
    return Markers(masks, np.array([sizes[key] for key in frequent_keys], np.intp))
