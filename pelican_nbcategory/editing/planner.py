"""Turn operations into a verified change set. Nothing is written."""

import os
from collections.abc import Iterable
from functools import partial

from ..content.labels import assign_labels
from ..content.posts import find_edit_blocker
from ..content.taxonomy import Taxonomy
from ..errors import UserError
from ..filesystem import find_write_blocker
from ..generators.base import Generator
from .change_set import ChangeSet, FileChange, PostEdit, SkippedPost, UrlPolicy
from .operations import ConfirmCategory, ConvertTerm, Operation
from .post_editor import EditTask, PostEditor, run_edit_tasks
from .requests import EditRequest, RequestBuilder
from .side_effects import SideEffectAnalyzer
from .snapshot import SiteSnapshot

_RESTATED = "given its directory's category, since most of the directory now has others"


class Planner:
    """Plans one change set. Use it inside `generator.enter_site()`."""

    def __init__(self, snapshot: SiteSnapshot, url_policy: UrlPolicy) -> None:
        self._snapshot, self._generator = snapshot, snapshot.generator
        self._url_policy = url_policy
        self._change_set = ChangeSet()
        self._planned_files: set[str] = set()

    def plan_changes(self, operations: Iterable[Operation]) -> ChangeSet:
        """Raise `UserError` if the change as a whole would damage the published site."""
        operations = list(operations)
        change_set, builder = self._change_set, RequestBuilder(self._snapshot)
        if not operations:
            return change_set
        taxonomies = {t for operation in operations for t in _get_taxonomies(operation)}
        self._generator.validate_editing(taxonomies)
        for operation in operations:
            builder.add_operation(operation)
        change_set.refused += builder.unreadable.values()
        change_set.warnings += builder.warnings
        self._add_requests(builder.requests.values(), taxonomies)
        if not change_set.edits:
            return change_set
        self._add_requests(self._find_posts_losing_directory_label(), taxonomies)

        analyzer = SideEffectAnalyzer(self._snapshot, change_set, builder.successors)
        analyzer.reject_output_conflict()
        analyzer.reject_term_collisions()
        if change_set.url_changes and self._url_policy is None:
            raise analyzer.create_url_change_error(change_set.url_changes)
        analyzer.find_removed_pages()
        analyzer.plan_redirects(self._url_policy)
        analyzer.find_references()
        for change in change_set.file_changes:
            if blocker := find_write_blocker(change.file):
                raise UserError(f"Nothing was changed: cannot write {change.file}: {blocker}")
        return change_set

    def _add_requests(self, requests: Iterable[EditRequest], taxonomies: set[Taxonomy]) -> None:
        change_set, content_directory = self._change_set, self._snapshot.site.content_directory
        requests = [request for request in requests if self._claim_file(request.post.path)]
        tasks: dict[str, EditTask] = {}
        outcomes: dict[str, PostEdit | str] = {}  # an edit or a refusal, by path
        for request in requests:
            try:
                if task := self._create_task(request):
                    tasks[request.post.path] = task
            except UserError as error:
                outcomes[request.post.path] = str(error)
        outcomes |= run_edit_tasks(self._generator, tasks, taxonomies)
        for request in requests:
            post, outcome = request.post, outcomes.get(request.post.path)
            if isinstance(outcome, str):
                change_set.refused.append(SkippedPost(post, outcome))
            elif outcome is None or outcome.after == outcome.before:
                change_set.unchanged.append(SkippedPost(post, f"already {request.description}"))
            else:
                change_set.edits.append(outcome)
                file = content_directory / post.path
                change_set.file_changes.append(FileChange(file, outcome.before, outcome.after))

    def _claim_file(self, path: str) -> bool:
        """Return False if the file is already planned, such as through another link to it."""
        real_path = os.path.realpath(self._snapshot.site.content_directory / path)
        is_new = real_path not in self._planned_files
        self._planned_files.add(real_path)
        return is_new

    def _create_task(self, request: EditRequest) -> EditTask | None:
        """Return None if the post needs no edit, or raise `UserError` if it cannot have one."""
        snapshot, post = self._snapshot, request.post
        # A directory's name must be stated once the directory no longer counts as a category.
        restate = post.has_directory_category and (
            not snapshot.has_label(post) or request.descriptions == [_RESTATED]
        )
        if not restate and _is_satisfied(request):
            return None
        # The editor applies the category lock, which covers only the first category.
        content_directory = snapshot.site.content_directory
        if blocker := find_edit_blocker(post, content_directory, changes_category=False):
            raise UserError(blocker)
        text, keep_url = snapshot.read_text(post), self._url_policy == "keep"
        return partial(_edit_post, request, text, restate=restate, keep_url=keep_url)

    def _find_posts_losing_directory_label(self) -> list[EditRequest]:
        """A directory whose posts mostly state other categories is storage, and labels no post."""
        snapshot, edits = self._snapshot, self._change_set.edits
        if not any(edit.post.has_directory_category for edit in edits):
            return []
        edited_posts = {edit.post.path: edit.edited_post for edit in edits}
        posts = [edited_posts.get(post.path, post) for post in snapshot.posts]
        labels = assign_labels(posts, self._generator.options.catch_all).labels
        return [
            EditRequest(
                post, {Taxonomy.CATEGORY: tuple(t.name for t in post.categories)}, None, [_RESTATED]
            )
            for post, label in zip(posts, labels, strict=True)
            if post.has_directory_category and snapshot.has_label(post) and not label
        ]


def _edit_post(
    request: EditRequest, text: str, generator: Generator, *, restate: bool, keep_url: bool
) -> PostEdit:
    editor = PostEditor(generator, request.post, text)
    return editor.plan_edit(request, restate=restate, keep_url=keep_url)


def _get_taxonomies(operation: Operation) -> set[Taxonomy]:
    if isinstance(operation, ConfirmCategory):
        return set()
    return set(Taxonomy) if isinstance(operation, ConvertTerm) else {operation.taxonomy}


def _is_satisfied(request: EditRequest) -> bool:
    post = request.post
    confirmed_name = post.confirmed_category and post.confirmed_category.name
    return (
        not post.read_error
        and request.confirmed_category in (None, confirmed_name)
        and all(
            names == tuple(term.name for term in post.get_terms(taxonomy))
            for taxonomy, names in request.names.items()
        )
    )
