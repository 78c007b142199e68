"""The posts of an audit that need a decision, partitioned and ordered for review."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from ..analysis.results import Audit, CategoryProposal, PostResult
from ..verdict import FINDING_VERDICTS, Verdict
from .diagnostics import Fix, FixKind, needs_suggestion

DRAFT_STATUS = "draft"
FILEABLE_STATUS = "fileable"
_SUSPECT_VERDICTS = (Verdict.MISSPELT, Verdict.UNLISTED, Verdict.MISMATCH)


class SuggestionGroup(NamedTuple):
    """Posts that are safe to file under the same categories."""

    categories: tuple[str, ...]
    results: list[PostResult]


def get_safe_fix(result: PostResult) -> Fix | None:
    """Return the fix that a bulk action may apply unread. It never moves a doubt."""
    if result.needs_category:
        names = result.confident_categories if result.is_safe_to_apply else ()
    elif result.verdict in (Verdict.MISMATCH, Verdict.MISSPELT) and result.best_category:
        names = (result.best_category,)
    else:
        names = tuple(name for name, _ in result.missing_categories)
        return Fix(FixKind.ADD, names) if names else None
    return Fix(FixKind.APPLY, names, result.flagged_category) if names else None


def needs_review(result: PostResult, *, include_doubts: bool) -> bool:
    is_included_doubt = include_doubts and result.verdict is Verdict.DOUBT
    return result.verdict in FINDING_VERDICTS or result.needs_category or is_included_doubt


def get_display_status(result: PostResult) -> str:
    """Return the verdict, except for drafts and for catch-all posts with a confident suggestion."""
    if result.is_draft:
        return DRAFT_STATUS
    if result.has_catch_all_category and result.verdict is Verdict.DOUBT:
        return FILEABLE_STATUS
    return result.verdict


def get_probability_sort_key(result: PostResult) -> tuple[float, str]:
    """Sort by descending probability of the best suggestion."""
    suggestions = result.displayed_suggestions
    return -suggestions[0].probability if suggestions else 0, result.post.path


def get_review_sort_key(result: PostResult) -> tuple[int, object]:
    """Sort suspect posts first, then posts that need a category, then doubts."""
    if result.needs_category:
        return 1, get_probability_sort_key(result)
    return 0 if result.verdict in FINDING_VERDICTS else 2, result.sort_key


def group_by_suggestion(results: Sequence[PostResult]) -> list[SuggestionGroup]:
    """Return the groups by descending size."""
    results_by_categories = defaultdict(list)
    for result in sorted(results, key=get_probability_sort_key):
        results_by_categories[result.confident_categories].append(result)
    groups = map(SuggestionGroup._make, results_by_categories.items())
    return sorted(groups, key=lambda group: (-len(group.results), group.categories))


class WorkQueue:
    """`deferred_paths` are posts that the user left out of a batch. No batch includes them."""

    def __init__(self, audit: Audit, deferred_paths: Collection[str] = ()) -> None:
        self._audit, self._deferred_paths = audit, deferred_paths

    def get_section(self, key: str) -> list[PostResult]:
        """Return the posts of the section `key`. An unknown key has none."""
        match key:
            case "suspects":
                return self.suspects
            case "safe":
                return self.safe
            case "groups":
                return self.grouped
            case "undecided":
                return self.undecided
            case "drafts":
                return self.drafts
            case "incomplete":
                return self.incomplete
            case "doubts":
                return self.doubts
            case "untagged":
                return self.untagged
            case "scored":
                return self.scored
            case "catch-all":
                return [result for result in self.uncategorized if result.has_catch_all_category]
        return []

    @cached_property
    def suspects(self) -> list[PostResult]:
        filter_by_verdict = self._audit.filter_by_verdict
        return [result for verdict in _SUSPECT_VERDICTS for result in filter_by_verdict(verdict)]

    @cached_property
    def doubts(self) -> list[PostResult]:
        doubts = self._audit.filter_by_verdict(Verdict.DOUBT)
        return [result for result in doubts if not result.has_catch_all_category]

    @cached_property
    def drafts(self) -> list[PostResult]:
        return sorted(filter(needs_suggestion, self._audit.drafts), key=get_probability_sort_key)

    @cached_property
    def uncategorized(self) -> list[PostResult]:
        """Posts with no category or a catch-all, excluding drafts."""
        return [result for result in self._needing_category if not result.is_draft]

    @cached_property
    def safe(self) -> list[PostResult]:
        """The posts that `apply --all` files, which include drafts, grouped by suggestion."""
        results = [
            result
            for result in self._batchable_results.values()
            if result.is_safe_to_apply
            and result.post.has_editable_header
            and not result.post.category_lock_reason
        ]
        return [result for group in group_by_suggestion(results) for result in group.results]

    @cached_property
    def groups(self) -> list[CategoryProposal]:
        groups = []
        for group in self._audit.groups:
            if posts := tuple(post for post in group.posts if post.path in self._batchable_results):
                groups.append(group._replace(posts=posts))
        return groups

    @cached_property
    def grouped(self) -> list[PostResult]:
        """The members of `groups`, in the same order."""
        return [self._batchable_results[post.path] for group in self.groups for post in group.posts]

    @cached_property
    def undecided(self) -> list[PostResult]:
        """The posts of `uncategorized` that are neither safe nor in a group."""
        batched_paths = {result.post.path for result in (*self.safe, *self.grouped)}
        remaining = (r for r in self.uncategorized if r.post.path not in batched_paths)
        return sorted(remaining, key=get_probability_sort_key)

    @cached_property
    def incomplete(self) -> list[PostResult]:
        """Posts that very probably lack a further category, most probable first."""
        results = (result for result in self._audit.posts if result.missing_categories)
        return sorted(results, key=lambda result: -result.missing_categories[0].probability)

    @cached_property
    def untagged(self) -> list[PostResult]:
        """Editable posts without tags, newest first. Empty if the site uses no tags."""
        if not self._audit.tag_report.tag_count:
            return []
        results = (r for r in self._audit.posts if not r.post.tags and not r.post.read_error)
        editable = (result for result in results if result.post.has_editable_header)
        return sorted(editable, key=lambda result: (-(result.post.date or 0), result.post.path))

    @cached_property
    def scored(self) -> list[PostResult]:
        """The posts that the metrics and the confusion matrix count."""
        return [result for result in self._audit.posts if result.predicted_category]

    @cached_property
    def _batchable_results(self) -> dict[str, PostResult]:
        results = (r for r in self._needing_category if r.post.path not in self._deferred_paths)
        return {result.post.path: result for result in results}

    @cached_property
    def _needing_category(self) -> list[PostResult]:
        return [result for result in self._audit.posts if result.needs_category]
