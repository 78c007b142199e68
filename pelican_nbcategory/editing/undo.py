"""Plan and execute the reversal of a journal entry."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..content.posts import Post
from ..errors import UserError, describe_error
from ..filesystem import compute_digest, read_source, remove_stale_temporary_files
from ..generators.base import Generator, OutputLocation
from .change_set import ChangeSet, FileChange, PostEdit, UrlChangeError, UrlPolicy
from .executor import write_file_changes
from .file_record import FileRecord
from .journal import Journal, JournalEntry
from .post_editor import EditTask, PostEditor, run_edit_tasks
from .side_effects import SideEffectAnalyzer
from .snapshot import SiteSnapshot

_MAX_QUOTED_LINE_LENGTH = 200
_NOT_IN_EFFECT = "it does not have this change now, as after git stash or a checkout"
_STILL_NEEDED = "it holds redirects for posts that were not restored"


class UndoPlan(NamedTuple):
    """`conflicts` gives the reason for each file of `entry` that cannot be restored."""

    entry: JournalEntry
    change_set: ChangeSet
    conflicts: dict[Path, str]


class UndoResult(NamedTuple):
    """The entry stays in the journal, with the records of `conflicts`, unless that is empty."""

    title: str
    restored: list[FileChange]
    conflicts: dict[Path, str]
    remaining_entry_count: int
    restored_post_count: int


def create_unchecked_plan(entry: JournalEntry) -> UndoPlan:
    """Read the files of `entry`, and revert them in memory."""
    return UndoPlan(entry, *_revert_files(entry))


def compute_restored_digests(plan: UndoPlan) -> dict[str, str]:
    """Return the digest that each file would have after `plan`, by its record's path."""
    entry, texts = plan.entry, {c.file: c.after for c in plan.change_set.file_changes}
    return {
        record.path: compute_digest(text.encode())
        for record in entry.records
        if (text := texts.get(entry.get_file(record.path)))
    }


def check_plan(
    snapshot: SiteSnapshot, plan: UndoPlan, url_policy: UrlPolicy, *, force: bool = False
) -> UndoPlan:
    """Check the reversal like any edit. A move that its entry made needs no `url_policy`.

    `snapshot` may have a post as it was before that entry. With `force`, a failed check becomes a
    warning, so that a change can always be undone.
    """
    try:
        if plan.change_set.file_changes:
            _check_side_effects(snapshot, plan, url_policy)
    except UrlChangeError:
        raise
    except UserError as error:
        if not force:
            raise UserError(f"{error}. To undo it unchecked, use undo --force") from error
        plan = create_unchecked_plan(plan.entry)
        plan.change_set.warnings.append("The effect on the published site was not checked")
    return plan


def execute_undo(generator: Generator, plan: UndoPlan) -> UndoResult:
    entry, journal = plan.entry, Journal(generator)
    conflicts, changes = dict(plan.conflicts), plan.change_set.file_changes
    records = {entry.get_file(record.path): record for record in entry.records}
    post_files = {file for file, record in records.items() if record.is_post}
    with journal.acquire_lock():
        if journal.load_entry(entry.id) != entry:
            raise UserError("Nothing was changed: another command has just undone part of it")
        try:
            journal.begin_writes(entry.id)
        except OSError as error:
            raise journal.create_write_error(error) from error
        generator.invalidate_build_cache()
        for directory in {file.resolve().parent for file in records}:
            remove_stale_temporary_files(directory, min_age_seconds=0)  # of a killed writer
        post_changes = [change for change in changes if change.file in post_files]
        redirect_changes = [change for change in changes if change.file not in post_files]
        conflicts |= write_file_changes(post_changes, preserve_mtime=entry.preserve_mtime)
        if post_files & conflicts.keys():
            needed_files = (change.file for change in redirect_changes if change.file in records)
            conflicts |= dict.fromkeys(needed_files, _STILL_NEEDED)
        redirect_changes = [change for change in redirect_changes if change.file not in conflicts]
        conflicts |= write_file_changes(redirect_changes, preserve_mtime=entry.preserve_mtime)
        for path in entry.created_directories:
            with suppress(OSError):  # It is not empty.
                entry.get_file(path).rmdir()
        journal.finish_writes(entry, [r for file, r in records.items() if file in conflicts])
        other_ids = set(journal.list_entry_ids()) - {entry.id}
    restored = [change for change in changes if change.file not in conflicts]
    restored_post_count = sum(change.file in post_files for change in restored)
    return UndoResult(entry.title, restored, conflicts, len(other_ids), restored_post_count)


def _check_side_effects(snapshot: SiteSnapshot, plan: UndoPlan, url_policy: UrlPolicy) -> None:
    entry, change_set = plan.entry, plan.change_set
    _add_post_edits(snapshot, plan, keep_url=url_policy == "keep")
    snapshot.generator.validate_editing({t for e in change_set.edits for t in e.changed_taxonomies})
    analyzer = SideEffectAnalyzer(snapshot, change_set, {})
    analyzer.reject_output_conflict()
    if url_policy is None:
        is_reversal = _create_reversal_test(entry)
        unexpected_paths = {
            edit.post.path
            for edit in change_set.edits
            if edit.changes_url and not is_reversal(edit)
        }
        if unexpected := [c for c in change_set.url_changes if c.post.path in unexpected_paths]:
            raise analyzer.create_url_change_error(unexpected)
    analyzer.find_removed_pages()
    # The entry's own records restore the existing redirects, byte for byte.
    analyzer.plan_redirects(url_policy, update_existing=False)
    analyzer.find_references()


def _revert_files(entry: JournalEntry) -> tuple[ChangeSet, dict[Path, str]]:
    """Redirect files are reverted only together with all the posts."""
    change_set, conflicts, has_post_conflict = ChangeSet(), {}, False
    for record in sorted(entry.records, key=lambda record: not record.is_post):
        file = entry.get_file(record.path)
        try:
            text = _read_current_text(file)
            reverted = record.revert_text(text)
            if reverted == text:
                if not entry.is_incomplete and (record.is_post or has_post_conflict):
                    raise UserError(_NOT_IN_EFFECT)
            elif has_post_conflict and not record.is_post:
                raise UserError(_STILL_NEEDED)
            else:
                change_set.file_changes.append(FileChange(file, text, reverted))
        except UserError as error:
            conflicts[file] = _describe_conflict(str(error), record)
            has_post_conflict = has_post_conflict or record.is_post
    return change_set, conflicts


def _add_post_edits(snapshot: SiteSnapshot, plan: UndoPlan, *, keep_url: bool) -> None:
    """Describe each reverted post as an edit, so that its side effects can be analyzed."""
    change_set, content_directory = plan.change_set, snapshot.site.content_directory
    posts: dict[Path, Post] = {content_directory / post.path: post for post in snapshot.posts}
    post_files = {plan.entry.get_file(r.path) for r in plan.entry.records if r.is_post}
    if not post_files <= posts.keys():
        posts |= {content_directory / post.path: post for post in snapshot.other_posts}
    tasks: dict[int, EditTask] = {}  # by index in `file_changes`
    for change_index, (file, text, reverted) in enumerate(change_set.file_changes):
        if file not in post_files or text is None or reverted is None:
            continue
        if file not in posts or posts[file].read_error:
            change_set.warnings.append(f"The URL of {file.name} was not checked: it was not read")
            continue
        is_outdated = snapshot.has_source(posts[file], reverted)
        tasks[change_index] = partial(
            _revert_post, posts[file], text, reverted, is_outdated=is_outdated, keep_url=keep_url
        )
    for change_index, outcome in run_edit_tasks(snapshot.generator, tasks).items():
        change = change_set.file_changes[change_index]
        if isinstance(outcome, str):
            path = posts[change.file].path
            raise UserError(f"Nothing was changed: cannot restore {path}: {outcome}")
        change_set.edits.append(outcome)
        change_set.file_changes[change_index] = change._replace(after=outcome.after)
    current_posts = {edit.post.path: edit.post for edit in change_set.edits}
    snapshot.posts = [current_posts.get(post.path, post) for post in snapshot.posts]


def _revert_post(
    post: Post, text: str, reverted: str, generator: Generator, *, is_outdated: bool, keep_url: bool
) -> PostEdit:
    """Return the edit from `text` to `reverted`. If `is_outdated`, `post` describes the latter."""
    editor = PostEditor(generator, post, reverted if is_outdated else text)
    if is_outdated:
        post = editor.predict_post(text)
    else:
        editor.set_text(reverted)
    edit = editor.create_edit("restored")._replace(post=post, before=text)
    if keep_url and edit.changes_url:
        return editor.pin_url(edit, OutputLocation(post.url, post.save_as))
    return edit


def _create_reversal_test(entry: JournalEntry) -> Callable[[PostEdit], bool]:
    """Return a predicate for whether an edit's URL change only reverses one that `entry` made."""
    if entry.url_changes is not None:
        url_changes = set(entry.url_changes)
        return lambda edit: (edit.edited_post.url, edit.post.url) in url_changes
    records = {record.path: record for record in entry.records}
    return lambda edit: (
        edit.post.path in records and records[edit.post.path].is_unmodified(edit.before)
    )


def _read_current_text(file: Path) -> str | None:
    try:
        return read_source(file).decode()
    except FileNotFoundError, NotADirectoryError:
        return None
    except UnicodeError as error:
        raise UserError("it is no longer UTF-8") from error
    except OSError as error:
        raise UserError(f"it could not be read: {describe_error(error)}") from error


def _describe_conflict(cause: str, record: FileRecord) -> str:
    lines = "; ".join(line.strip()[:_MAX_QUOTED_LINE_LENGTH] for line in record.removed_lines)
    if not lines or not record.is_post or cause == _NOT_IN_EFFECT:
        return cause
    return f"{cause}. It used to have “{lines}”"
