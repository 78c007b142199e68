"""The posts of a review session with their most recent audit results.

Auditing a large site takes far longer than an edit. An archive therefore shows an edit at once,
with the edited post marked as pending, while an audit of a frozen copy of the workspace runs.
"""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ..analysis.evidence import build_evidence
from ..analysis.results import CategoryProposal, Evidence, PostResult, TagSuggestion
from ..content.taxonomy import Taxonomy, get_term_key
from ..verdict import Verdict
from .queries import PostQuery, SearchIndex, TermUsage, count_term_usage
from .review import ReviewSession
from .work_queue import WorkQueue
from .workspace import Workspace

_PENDING_MESSAGE = "it has just changed, and is being checked again"


class GroupSearch(NamedTuple):
    revision: int
    paths: set[str]  # the posts that needed a category
    groups: Sequence[CategoryProposal]


class AuditSnapshot:
    """The audit of `workspace`, a frozen copy taken at the session's `revision`.

    The groups that `previous` found only lose members, until another post needs a category.
    """

    def __init__(
        self, revision: int, workspace: Workspace, previous: AuditSnapshot | None = None
    ) -> None:
        self.revision, self.workspace = revision, workspace
        self.post_indices = {post.path: index for index, post in enumerate(workspace.site.posts)}
        posts = workspace.site.posts
        paths = {posts[index].path for index in workspace.find_uncategorized_posts()}
        if previous and paths <= previous.group_search.paths:
            self.group_search: GroupSearch = previous.group_search
            self.audit = workspace.audit_with_groups(self.group_search.groups)
        else:
            self.audit = workspace.audit
            self.group_search = GroupSearch(revision, paths, self.audit.groups)


class Archive:
    """Not thread-safe, except for the function that `prepare_audit` returns."""

    def __init__(self, session: ReviewSession) -> None:
        self._session = session
        self._snapshot = AuditSnapshot(session.revision, copy(session.workspace))
        self._search_index = SearchIndex()
        self._search_index.update(session.workspace.site)
        self._section_ranks: dict[str, dict[str, int]] = {}
        self._inputs: object = None  # of the last `update_results`
        self.version = 0  # incremented whenever the results change
        self.update_results()

    @property
    def is_audit_pending(self) -> bool:
        return self._snapshot.revision != self._session.revision

    def prepare_audit(self) -> Callable[[], AuditSnapshot]:
        """Return a function that audits the posts as they are now."""
        session = self._session
        return partial(AuditSnapshot, session.revision, copy(session.workspace), self._snapshot)

    def set_snapshot(self, snapshot: AuditSnapshot) -> None:
        if snapshot.revision > self._snapshot.revision:
            self._snapshot = snapshot
            self.update_results()

    def rediscover_groups(self) -> None:
        """Search for groups again, if posts have changed since the last search."""
        session = self._session
        if self._snapshot.group_search.revision != session.revision:
            self._snapshot = AuditSnapshot(session.revision, copy(session.workspace))
            self.update_results()

    def update_results(self) -> None:
        """Combine the snapshot with the session's current posts."""
        inputs = self._session.revision, self._snapshot
        if inputs == self._inputs:
            return
        self._inputs, audit = inputs, self._snapshot.audit
        self.results, self.pending_paths = list(audit.posts), set[str]()
        if self.is_audit_pending:
            self._merge_current_posts()
            audited = (r for r in self.results if r.post.path not in self.pending_paths)
            audit = replace(audit, posts=tuple(audited))
        self.audit, self.queue = audit, WorkQueue(audit, self._session.deferred_paths)
        self._term_usage: dict[Taxonomy, list[TermUsage]] = {}
        self.version += 1

    def get_result(self, path: str) -> PostResult:
        return self.results[self._session.post_indices[path]]

    def find_posts(self, query: PostQuery) -> list[PostResult]:
        if query.text:
            self._search_index.update(self._session.workspace.site)
        results = self._get_section(query.queue) if query.queue else self.results
        return query.sort_results(query.filter_results(results, self._search_index))

    def get_term_usage(self, taxonomy: Taxonomy) -> list[TermUsage]:
        if taxonomy not in self._term_usage:
            self._term_usage[taxonomy] = count_term_usage(self.results, taxonomy)
        return self._term_usage[taxonomy]

    def collect_evidence(self, results: Sequence[PostResult]) -> dict[str, Evidence]:
        """Return the evidence by path. A pending post has none."""
        snapshot = self._snapshot
        evidence = dict(snapshot.audit.evidence)
        unexplained = {
            snapshot.post_indices[result.post.path]: result
            for result in results
            if result.best_category and result.post.path not in evidence
        }
        return evidence | build_evidence(snapshot.workspace.auditor, unexplained)

    def suggest_tags(self, results: Sequence[PostResult]) -> dict[str, list[TagSuggestion]]:
        """Return the suggestions by path, without tags that a post has gained since its audit."""
        post_indices = self._snapshot.post_indices
        posts = [result.post for result in results if result.post.path in post_indices]
        ranked = self._snapshot.workspace.suggest_tags([post_indices[post.path] for post in posts])
        suggestions: dict[str, list[TagSuggestion]] = {result.post.path: [] for result in results}
        for post, tags in zip(posts, ranked, strict=True):
            present_keys = {term.key for term in post.tags}
            suggestions[post.path] = [t for t in tags if get_term_key(t.tag) not in present_keys]
        return suggestions

    def find_similar_posts(self, result: PostResult) -> list[PostResult]:
        post_index = self._snapshot.post_indices.get(result.post.path)
        if post_index is None:
            return []
        [related] = self._snapshot.workspace.auditor.related_index.find_related([post_index])
        paths = (item.post.path for item in related)
        return [self.get_result(path) for path in paths if path in self._session.post_indices]

    def _get_section(self, key: str) -> list[PostResult]:
        """Keep the order in which posts were first listed, though each audit reranks them."""
        results, ranks = self.queue.get_section(key), self._section_ranks.setdefault(key, {})
        for result in results:
            ranks.setdefault(result.post.path, len(ranks))
        return sorted(results, key=lambda result: ranks[result.post.path])

    def _merge_current_posts(self) -> None:
        workspace, snapshot = self._session.workspace, self._snapshot
        site, audited_digests = workspace.site, snapshot.workspace.site.digests
        labels = workspace.term_index.labels.labels
        self.results = []
        for post, digest, label in zip(site.posts, site.digests, labels, strict=True):
            audited_index = snapshot.post_indices.get(post.path)
            if audited_index is not None and audited_digests[audited_index] == digest:
                self.results.append(snapshot.audit.posts[audited_index])
                continue
            names = tuple(term.name for term in label)
            self.results.append(PostResult(post, Verdict.UNJUDGED, _PENDING_MESSAGE, names))
            self.pending_paths.add(post.path)
