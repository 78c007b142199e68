"""Write a change set: first the journal entry, then each file atomically."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
lazy from concurrent.futures import ThreadPoolExecutor

from ..errors import UserError, describe_error
from ..filesystem import create_temporary_path, read_source, replace_text
from ..generators.base import Generator
from .change_set import ChangeSet, FileChange, PostEdit, SkippedPost
from .file_record import FileRecord
from .journal import Journal, JournalEntry

_WRITER_THREAD_COUNT = 8


class ExecutionResult(NamedTuple):
    edits: list[PostEdit]  # those that were written
    failed: list[SkippedPost]
    entry_id: str | None = None  # None if no file was written


def execute_change_set(generator: Generator, change_set: ChangeSet, title: str) -> ExecutionResult:
    if not change_set.edits:
        return ExecutionResult([], [])
    journal = Journal(generator)
    edits_by_file = {generator.content_directory / e.post.path: e for e in change_set.edits}
    post_changes = [c for c in change_set.file_changes if c.file in edits_by_file]
    redirect_changes = [c for c in change_set.file_changes if c.file not in edits_by_file]
    changes = redirect_changes + post_changes
    with journal.acquire_lock():
        entry = _create_entry(generator, journal.create_entry_id(), title, change_set, changes)
        try:
            journal.begin_writes(entry.id)
            journal.save_entry(entry)
        except OSError as error:
            journal.finish_writes(entry, [])
            raise journal.create_write_error(error) from error
        generator.invalidate_build_cache()
        # Redirects are written first, so that an interruption leaves no moved post without one.
        errors = write_file_changes(redirect_changes, preserve_mtime=entry.preserve_mtime)
        attempted = redirect_changes if errors else changes
        if not errors:
            errors = write_file_changes(post_changes, preserve_mtime=entry.preserve_mtime)
        written_files = {change.file for change in attempted} - errors.keys()
        records = zip(changes, entry.records, strict=True)
        journal.finish_writes(entry, [r for change, r in records if change.file in written_files])
        journal.prune_entries()
    if causes := [
        f"{file}: {cause}" for file, cause in errors.items() if file not in edits_by_file
    ]:
        raise UserError(f"No post was changed: {'; '.join(causes)}")
    return ExecutionResult(
        edits=[edit for file, edit in edits_by_file.items() if file in written_files],
        failed=[SkippedPost(edits_by_file[file].post, cause) for file, cause in errors.items()],
        entry_id=entry.id if written_files else None,
    )


def write_file_changes(changes: Sequence[FileChange], *, preserve_mtime: bool) -> dict[Path, str]:
    """Write each change atomically, and return the error message for each file that failed."""

    def try_write(change: FileChange) -> str | None:
        try:
            _write_file_change(change, preserve_mtime=preserve_mtime)
        except UserError as error:
            return str(error)
        return None

    if len(changes) <= _WRITER_THREAD_COUNT:
        errors = list(map(try_write, changes))
    else:  # Each write waits for fsync, and the file system commits concurrent ones together.
        with ThreadPoolExecutor(_WRITER_THREAD_COUNT) as pool:
            errors = list(pool.map(try_write, changes))
    return {change.file: error for change, error in zip(changes, errors, strict=True) if error}


def _write_file_change(change: FileChange, *, preserve_mtime: bool) -> None:
    """Create, replace or delete a file. Raise `UserError` unless its text is `change.before`."""
    file, before, after = change
    if before is not None and after is not None:
        replace_text(file, before, after, preserve_mtime=preserve_mtime)
        return
    try:
        current = read_source(file) if os.path.lexists(file) else None
        if current != (None if before is None else before.encode()):
            raise UserError("it has changed since it was read")
        if after is None:
            file.unlink(missing_ok=True)
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        with create_temporary_path(file) as temporary_path:
            temporary_path.write_bytes(after.encode())
            temporary_path.replace(file)
    except OSError as error:
        raise UserError(f"it could not be written: {describe_error(error)}") from error


def _create_entry(
    generator: Generator,
    entry_id: str,
    title: str,
    change_set: ChangeSet,
    changes: list[FileChange],
) -> JournalEntry:
    content_directory = generator.content_directory
    post_files = {content_directory / edit.post.path for edit in change_set.edits}

    def get_relative_path(file: Path) -> str:
        return file.relative_to(content_directory, walk_up=True).as_posix()

    created_directories = {
        directory
        for change in changes
        if change.before is None
        for directory in change.file.parents
        if not directory.exists()
    }
    return JournalEntry(
        id=entry_id,
        title=title,
        time=datetime.now(UTC),
        content_directory=content_directory,
        preserve_mtime=generator.uses_file_mtime,
        records=[
            FileRecord.from_texts(
                get_relative_path(file), before, after, is_post=file in post_files
            )
            for file, before, after in changes
        ],
        url_changes=[(post.url, new_url) for post, new_url in change_set.url_changes],
        created_directories=sorted(map(get_relative_path, created_directories), reverse=True),
    )
