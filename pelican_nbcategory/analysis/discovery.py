"""Propose the categories that a site is missing. docs/discover.md describes the method."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import sqrt
from typing import NamedTuple

from ..content.labels import is_confirmed
from ..content.posts import Post, find_edit_blocker
from ..content.taxonomy import Term
from ..verdict import Verdict
from .results import CategoryProposal, PostResult
from .verdicts import PostAuditor
lazy from ..model.clustering import MIN_CLUSTER_SIZE, ClusterFinder, ClusterSettings
lazy from .cluster_names import NameCandidate, NameFinder, NameSelector
lazy from .cluster_search import (
    SPLIT_SETTINGS,
    UNCATEGORIZED_SETTINGS,
    UNLABELED_SITE_SETTINGS,
    Cluster,
    ClusterSearch,
)

_MIN_NAME_COVERAGE = 0.5
_MAX_NAMES_PER_CLUSTER = 6
# Proposals among a labeled site's uncategorized posts appear in every audit, so they need
# either a good name or cohesive posts.
_MIN_GOOD_NAME_SCORE = 0.2
_MIN_COHESIVE_RECALL = 0.3
# Without a category argument, `discover` also offers clear clusters inside broad categories.
_MIN_BROAD_POSTS = 25
_MIN_BROAD_SHARE = 0.1
_MAX_BROAD_CATEGORIES = 4
_MAX_CLEAR_PROPOSALS = 5
_MIN_CLEAR_POSTS = 6
_MAX_CLEAR_SHARE = 0.5
_MIN_CLEAR_NAME_SCORE = 0.6
_MIN_CLEAR_RECALL = 0.7
# From this F1 with a child or a second category of its posts, a cluster is that category.
_MIN_REPEATED_CATEGORY_F1 = 0.7


class _ScoredProposal(NamedTuple):
    proposal: CategoryProposal
    score: float


def discover_categories(
    auditor: PostAuditor, category: Term | None = None
) -> tuple[CategoryProposal, ...]:
    """Return disjoint proposals, best first, that split `category`.

    Without it, return those among uncategorized posts, then the clearest in broad categories.
    """
    proposer = CategoryProposer(auditor)
    if category:
        return _rank(proposer.propose(category))
    uncategorized = _rank(proposer.propose())
    return uncategorized + _rank(proposer.split_broad_categories())[:_MAX_CLEAR_PROPOSALS]


def propose_for_uncategorized_posts(auditor: PostAuditor) -> tuple[CategoryProposal, ...]:
    """Return the first part of `discover_categories(auditor)`."""
    if not any(map(auditor.assignments.needs_category, range(len(auditor.site.posts)))):
        return ()  # without importing the clustering modules
    return _rank(CategoryProposer(auditor).propose())


def assign_proposals(
    results: Sequence[PostResult], proposals: Iterable[CategoryProposal]
) -> list[PostResult]:
    """Withdraw the confident suggestion of each post in a proposal: it has one destination."""
    names = {post.path: proposal.name for proposal in proposals for post in proposal.posts}
    return [
        _withdraw_suggestion(result, names[result.post.path])
        if result.post.path in names and _can_conflict(result)
        else result
        for result in results
    ]


def audit_with_proposals(auditor: PostAuditor, post_indices: Sequence[int]) -> list[PostResult]:
    """Return the results that a whole audit gives these posts. Searches only if that matters."""
    results = auditor.audit_posts(post_indices)
    if not any(map(_can_conflict, results)):
        return results
    return assign_proposals(results, propose_for_uncategorized_posts(auditor))


def _can_conflict(result: PostResult) -> bool:
    return result.confident and result.needs_category and result.post.status == "published"


def _withdraw_suggestion(result: PostResult, proposed_name: str) -> PostResult:
    if result.best_category == proposed_name:
        return result
    result = result._replace(confident=False, proposed_category=proposed_name)
    if result.verdict not in (Verdict.MISSING, Verdict.DOUBT):
        return result
    state = f"filed under {result.category}, a catch-all" if result.category else "no category"
    return result._replace(
        message=f"{state}; it belongs to {proposed_name}, which nbcategory discover proposes"
    )


def _rank(scored: Iterable[_ScoredProposal]) -> tuple[CategoryProposal, ...]:
    ranking = sorted(scored, key=lambda item: (-item.score, item.proposal.name))
    return tuple(item.proposal for item in ranking)


class CategoryProposer:
    """Makes proposals from published posts. No name is used twice."""

    def __init__(self, auditor: PostAuditor) -> None:
        self._site, self._assignments = auditor.site, auditor.assignments
        posts, labels = self._site.posts, self._assignments.labels
        published = [
            i for i, post in enumerate(posts) if post.status == "published" and not post.read_error
        ]
        published.sort(key=lambda index: posts[index].path)
        catch_all_keys = self._assignments.catch_all_keys
        self._topics = {
            index: [term for term in labels[index] if term.key not in catch_all_keys]
            for index in published
        }
        self._category_sizes = Counter(term for terms in self._topics.values() for term in terms)
        self._unconfirmed = [i for i in published if not is_confirmed(posts[i], labels[i])]
        self._search = ClusterSearch(
            self._site, published, self._topics, auditor.training.coefficients
        )
        # Pelican stops if a category's feed and an author's have the same path.
        authors = {author for index in published for author in posts[index].authors}
        reserved_names = [*auditor.settings.catch_all, *authors, self._site.name]
        self._selector = NameSelector([term.name for term in self._category_sizes], reserved_names)

    def propose(
        self, category: Term | None = None, min_name_score: float = 0
    ) -> list[_ScoredProposal]:
        """Search the posts of `category`, or by default all that need a category."""
        source = None if not category or self._is_catch_all(category) else category
        clusters = [
            self._drop_uneditable_posts(cluster)
            for cluster in self._search.find_clusters(*self._select_posts(category))
            if not self._repeats_category(cluster, source)
        ]
        candidates = [self._get_covering_names(cluster, min_name_score) for cluster in clusters]
        source_name, scored = source.name if source else None, []
        for index, name in self._selector.select_names(
            candidates, source_name, min_name_score
        ).items():
            post_indices, _, words, recall = clusters[index]
            is_weak = name.score < _MIN_GOOD_NAME_SCORE and recall < _MIN_COHESIVE_RECALL
            if is_weak and not source and self._category_sizes:
                continue
            posts = tuple(self._site.posts[post_index] for post_index in post_indices)
            full_name = self._qualify_name(name.text, source)
            proposal = CategoryProposal(full_name, source_name, tuple(words), posts, recall)
            scored.append(_ScoredProposal(proposal, name.score * recall * sqrt(len(posts))))
        return scored

    def create_finders(self, category: Term | None) -> Iterator[ClusterFinder]:
        """Yield the finder that `propose` uses for each language, for fitting its coefficients."""
        post_indices, settings = self._select_posts(category)
        for translations, others in self._search.split_by_language(post_indices):
            yield self._search.create_finder(list(translations), others, settings)[0]

    def split_broad_categories(self) -> list[_ScoredProposal]:
        """A post can be in several broad categories. It stays in the best of its proposals."""
        candidates = []
        for category, size in self._category_sizes.most_common(_MAX_BROAD_CATEGORIES):
            if size >= max(_MIN_BROAD_POSTS, _MIN_BROAD_SHARE * len(self._topics)):
                scored = self.propose(category, _MIN_CLEAR_NAME_SCORE)
                candidates += [item for item in scored if _is_clear(item.proposal, size)]
        disjoint: list[_ScoredProposal] = []
        proposed_posts: set[Post] = set()
        for item in sorted(candidates, key=lambda item: -item.score):
            if proposed_posts.isdisjoint(item.proposal.posts):
                disjoint.append(item)
                proposed_posts.update(item.proposal.posts)
        return disjoint

    def _select_posts(self, category: Term | None) -> tuple[list[int], ClusterSettings]:
        post_indices = self._unconfirmed
        if category:
            has_category = self._assignments.has_category
            post_indices = [index for index in post_indices if has_category(index, category.key)]
            if not self._is_catch_all(category):
                return post_indices, SPLIT_SETTINGS
        settings = UNCATEGORIZED_SETTINGS if self._category_sizes else UNLABELED_SITE_SETTINGS
        return [index for index in post_indices if not self._topics[index]], settings

    def _is_catch_all(self, category: Term) -> bool:
        return category.key in self._assignments.catch_all_keys

    def _repeats_category(self, cluster: Cluster, source: Term | None) -> bool:
        size = len(cluster.post_indices)
        overlaps = Counter(term for index in cluster.post_indices for term in self._topics[index])
        return any(
            2 * overlap / (size + self._category_sizes[term]) > _MIN_REPEATED_CATEGORY_F1
            for term, overlap in overlaps.items()
            if term != source
        )

    def _get_covering_names(self, cluster: Cluster, min_score: float) -> list[NameCandidate]:
        """Return the cluster's best candidate names that occur in enough of its posts."""
        finder = NameFinder(self._site, cluster.post_indices)
        covering_names = (
            name
            for name in sorted(cluster.names, key=lambda name: -name.score)
            if name.score >= min_score
            and finder.find_occurrences(name.text).mean() >= _MIN_NAME_COVERAGE
        )
        return list(islice(covering_names, _MAX_NAMES_PER_CLUSTER))

    def _qualify_name(self, name: str, source: Term | None) -> str:
        """A new category from a tree of nested categories becomes a child of its `source`."""
        if not source or any(term.name == name for term in self._category_sizes):
            return name
        has_children = any(source.key in term.ancestor_keys for term in self._category_sizes)
        return f"{source.name}/{name}" if has_children or source.is_nested else name

    def _drop_uneditable_posts(self, cluster: Cluster) -> Cluster:
        """Accepting must file every post shown. A cluster with too few editable posts is kept."""
        posts, directory = self._site.posts, self._site.content_directory
        editable = [i for i in cluster.post_indices if not find_edit_blocker(posts[i], directory)]
        has_enough = len(editable) >= MIN_CLUSTER_SIZE
        return cluster._replace(post_indices=editable) if has_enough else cluster


def _is_clear(proposal: CategoryProposal, source_size: int) -> bool:
    has_clear_size = _MIN_CLEAR_POSTS <= len(proposal.posts) <= _MAX_CLEAR_SHARE * source_size
    return has_clear_size and (proposal.recall or 0) >= _MIN_CLEAR_RECALL
