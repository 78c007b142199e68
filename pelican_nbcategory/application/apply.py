"""Decide which posts `apply` changes, and to what."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..analysis.results import PostResult
from ..content.posts import find_edit_blocker
from ..content.taxonomy import Taxonomy
from ..editing.change_set import SkippedPost
from ..editing.operations import AddTerms, Operation, ReplaceTerms, SetTerms
from ..errors import UserError
from ..verdict import Verdict
from .proposals import get_proposed_destinations
from .workspace import Workspace


@dataclass(frozen=True)
class ApplyScope:
    """`post_indices` is None for the whole site. `source` limits the scope to one category.

    `is_bulk` is false if the user named each post.
    """

    post_indices: Sequence[int] | None
    source: str | None
    is_bulk: bool


@dataclass
class ApplySelection:
    operations: list[Operation] = field(default_factory=list)
    unchanged: list[SkippedPost] = field(default_factory=list)
    refused: list[SkippedPost] = field(default_factory=list)
    # Posts for which no suggestion is confident.
    undecided: list[PostResult] = field(default_factory=list)
    # The names of the proposed groups whose posts are left to `discover`.
    group_names: set[str] = field(default_factory=set)


def select_given_categories(
    workspace: Workspace, scope: ApplyScope, names: Sequence[str]
) -> ApplySelection:
    """One name replaces the first label, and several replace all, unless `scope.source` is set."""
    post_indices = scope.post_indices
    if post_indices is None and scope.source is None:
        post_indices = _filter_uncategorized(workspace, scope)
    elif scope.is_bulk and post_indices is not None:
        post_indices = filter_by_source(workspace, scope)
    paths = None if post_indices is None else [workspace.site.posts[i].path for i in post_indices]
    if scope.source is None and len(names) > 1:
        return ApplySelection([SetTerms(Taxonomy.CATEGORY, paths or (), names)])
    return ApplySelection([ReplaceTerms(Taxonomy.CATEGORY, paths, names, scope.source)])


def select_suggested_categories(workspace: Workspace, scope: ApplyScope) -> ApplySelection:
    """Select the confident suggestions. A bulk change skips the posts of proposed groups."""
    if scope.is_bulk and scope.source is None:
        post_indices = _filter_uncategorized(workspace, scope)
    else:
        post_indices = filter_by_source(workspace, scope)
    selection = ApplySelection()
    group_names = get_proposed_destinations(workspace) if scope.is_bulk else {}
    for result in workspace.audit_posts(post_indices):
        post = result.post
        if result.verdict in (Verdict.OK, Verdict.CONFIRMED) or not _concerns_source(
            workspace, result, scope.source
        ):
            cause = "the category fits" if scope.is_bulk or scope.source else result.message
            selection.unchanged.append(SkippedPost(post, f"nothing to change: {cause}"))
        elif group_name := group_names.get(post.path):
            selection.unchanged.append(SkippedPost(post, f"in the proposed category {group_name}"))
            selection.group_names.add(group_name)
        elif blocker := find_edit_blocker(post, workspace.site.content_directory):
            skipped_posts = selection.unchanged if scope.is_bulk else selection.refused
            skipped_posts.append(SkippedPost(post, blocker))
        elif result.is_safe_to_apply and result.confident_categories:
            old_name = None if result.needs_category else result.flagged_category
            selection.operations.append(
                ReplaceTerms(Taxonomy.CATEGORY, [post.path], result.confident_categories, old_name)
            )
        else:
            selection.undecided.append(result)
    return selection


def select_suggested_tags(workspace: Workspace, scope: ApplyScope) -> ApplySelection:
    """Select the confident tags. A bulk change covers drafts and untagged posts."""
    if scope.is_bulk and scope.source is None:
        post_indices = workspace.find_untagged_posts(scope.post_indices)
    else:
        post_indices = filter_by_source(workspace, scope)
    selection, site = ApplySelection(), workspace.site
    for post_index, suggestions in zip(
        post_indices, workspace.suggest_tags(post_indices), strict=True
    ):
        post = site.posts[post_index]
        names = [suggestion.tag for suggestion in suggestions if suggestion.confident]
        if blocker := find_edit_blocker(post, site.content_directory, changes_category=False):
            skipped_posts = selection.unchanged if scope.is_bulk else selection.refused
            skipped_posts.append(SkippedPost(post, blocker))
        elif names:
            selection.operations.append(AddTerms(Taxonomy.TAG, [post.path], names))
        else:
            selection.unchanged.append(SkippedPost(post, "no confident tag"))
    return selection


def _find_posts_in_category(workspace: Workspace, name: str) -> list[int]:
    """Return the indices of the posts that state the category `name` or a descendant of it."""
    labels, key = workspace.term_index.labels, workspace.generator.create_category(name).key
    post_indices = [i for i in range(len(labels.posts)) if labels.has_category(i, key)]
    if not post_indices:
        raise UserError(f"No post has the category {name!r}")
    return post_indices


def filter_by_source(workspace: Workspace, scope: ApplyScope) -> list[int]:
    """Return the indices of the posts in `scope`."""
    if scope.source is None:
        return list(scope.post_indices or ())
    members = _find_posts_in_category(workspace, scope.source)
    if scope.post_indices is None:
        return members
    return sorted(set(members).intersection(scope.post_indices))


def _filter_uncategorized(workspace: Workspace, scope: ApplyScope) -> list[int]:
    labels, post_indices = workspace.term_index.labels, scope.post_indices
    candidates = range(len(labels.posts)) if post_indices is None else post_indices
    return [post_index for post_index in candidates if labels.needs_category(post_index)]


def _concerns_source(workspace: Workspace, result: PostResult, source: str | None) -> bool:
    """Return whether the verdict is about `source`, and not about another category of the post."""
    if source is None or result.flagged_category is None:
        return True
    flagged = workspace.generator.create_category(result.flagged_category)
    return flagged.is_within(workspace.generator.create_category(source).key)
