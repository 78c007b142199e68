"""Storage of the undo journal, and the lock for writers. docs/editing.md specifies the format."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from ..errors import UserError, describe_error
from ..filesystem import create_temporary_path, remove_stale_temporary_files, write_private_file
from ..generators.base import Generator
from ..state_directory import JOURNAL_DIRECTORY, prepare_state_directory
from .file_record import FileRecord

VERSION = 2
MAX_ENTRY_COUNT = 200
MAX_TOTAL_BYTES = 50_000_000
LOCK_TIMEOUT_SECONDS = 30
_ENTRY_PATTERN = "[0-9]" * 8 + "-*.json"


class JournalEntry(NamedTuple):
    """The record of one change set. Each record's path is relative to `content_directory`."""

    id: str
    title: str
    time: datetime
    content_directory: Path
    preserve_mtime: bool
    records: Sequence[FileRecord]
    # The old and new URL of each post that the change moved. Version 1 did not record them.
    url_changes: Sequence[tuple[str, str]] | None = ()
    created_directories: Sequence[str] = ()
    # Whether a write or an undo was interrupted, so that some records may not be in effect.
    is_incomplete: bool = False

    def get_file(self, path: str) -> Path:
        return Path(os.path.normpath(self.content_directory / path))


class Journal:
    def __init__(self, generator: Generator) -> None:
        self._root, self._state_directory = generator.location.root, generator.state_directory
        self._directory = generator.state_directory / JOURNAL_DIRECTORY

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        """Exclude other processes that edit posts or undo edits."""
        with ExitStack() as stack:
            try:
                prepare_state_directory(self._state_directory)
                self._directory.mkdir(mode=0o700, exist_ok=True)
                lock_file = self._directory / "lock"
                stack.enter_context(FileLock(lock_file, LOCK_TIMEOUT_SECONDS, mode=0o600))
            except Timeout as error:
                raise UserError(
                    "Nothing was changed: another nbcategory command has been writing for more "
                    f"than {LOCK_TIMEOUT_SECONDS} seconds. Try again when it has finished"
                ) from error
            except OSError as error:
                raise self.create_write_error(error) from error
            yield

    def create_write_error(self, error: OSError) -> UserError:
        return UserError(
            "Nothing was changed: the undo journal could not be written to "
            f"{self._state_directory}: {describe_error(error)}"
        )

    def list_entry_ids(self) -> list[str]:
        """Return the ids, newest first."""
        return sorted((file.stem for file in self._directory.glob(_ENTRY_PATTERN)), reverse=True)

    def create_entry_id(self) -> str:
        """The random suffix keeps an id unique after its number is reused."""
        number = max((int(entry_id[:8]) for entry_id in self.list_entry_ids()), default=0) + 1
        return f"{number:08}-{os.urandom(4).hex()}"

    def find_entry_id(self, entry_id: str | None) -> str:
        """Return `entry_id`, or the newest id if it is None. Raise if there is no such entry."""
        entry_ids = self.list_entry_ids()
        if entry_id is None and not entry_ids:
            raise UserError("There is nothing to undo")
        if entry_id is not None and entry_id not in entry_ids:
            raise UserError(f"The history has no change {entry_id}. It may have been undone")
        return entry_id or entry_ids[0]

    def load_entry(self, entry_id: str) -> JournalEntry:
        file = self._get_entry_file(self.find_entry_id(entry_id))
        try:
            data = json.loads(file.read_bytes())
            if data["version"] > VERSION:
                raise UserError(f"{file} was written by a later release: upgrade to undo it")
            return self._deserialize_entry(entry_id, data)
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{file} is damaged. Delete it to undo earlier changes") from error

    def save_entry(self, entry: JournalEntry) -> None:
        """Create or replace the entry's file, atomically and durably."""
        remove_stale_temporary_files(self._directory)
        file = self._get_entry_file(entry.id)
        with create_temporary_path(file) as temporary_path:
            write_private_file(temporary_path, json.dumps(self._serialize_entry(entry)).encode())
            temporary_path.replace(file)

    def delete_entry(self, entry_id: str) -> None:
        self._get_entry_file(entry_id).unlink(missing_ok=True)
        self._get_marker_file(entry_id).unlink(missing_ok=True)

    def begin_writes(self, entry_id: str) -> None:
        """Mark the entry as incomplete until `finish_writes`, in case the process is killed."""
        self._get_marker_file(entry_id).touch(mode=0o600)

    def finish_writes(self, entry: JournalEntry, records_in_effect: Sequence[FileRecord]) -> None:
        """Reduce the entry to `records_in_effect`. On a full disk it stays incomplete."""
        with suppress(OSError):
            if not records_in_effect:
                self.delete_entry(entry.id)
            elif len(records_in_effect) < len(entry.records):
                self.save_entry(entry._replace(records=records_in_effect))
            self._get_marker_file(entry.id).unlink(missing_ok=True)

    def prune_entries(self) -> None:
        """Delete the oldest entries beyond the limits. The newest entry always stays."""
        with suppress(OSError):
            entry_ids = self.list_entry_ids()
            sizes = [self._get_entry_file(entry_id).stat().st_size for entry_id in entry_ids]
            for age, total_bytes in enumerate(accumulate(sizes)):
                if age >= MAX_ENTRY_COUNT or (age and total_bytes > MAX_TOTAL_BYTES):
                    self.delete_entry(entry_ids[age])

    def _get_entry_file(self, entry_id: str) -> Path:
        return self._directory / f"{entry_id}.json"

    def _get_marker_file(self, entry_id: str) -> Path:
        return self._directory / f"{entry_id}.incomplete"

    def _serialize_entry(self, entry: JournalEntry) -> dict[str, Any]:
        return {
            "version": VERSION,
            "title": entry.title,
            "time": entry.time.isoformat(),
            "content": Path(os.path.relpath(entry.content_directory, self._root)).as_posix(),
            "keep_time": entry.preserve_mtime,
            "url_changes": entry.url_changes,
            "directories": entry.created_directories,
            "files": [
                {
                    "path": record.path,
                    "before": record.before,
                    "after": record.after,
                    "before_digest": record.before_digest,
                    "after_digest": record.after_digest,
                    "is_post": record.is_post,
                }
                for record in entry.records
            ],
        }

    def _deserialize_entry(self, entry_id: str, data: dict[str, Any]) -> JournalEntry:
        """The keys that version 1 lacks are optional."""
        if "time" in data:
            time = datetime.fromisoformat(data["time"])
        else:
            time = datetime.fromtimestamp(self._get_entry_file(entry_id).stat().st_mtime, UTC)
        url_changes = data.get("url_changes")
        return JournalEntry(
            id=entry_id,
            title=data["title"],
            time=time,
            content_directory=Path(os.path.abspath(self._root / data["content"])),
            preserve_mtime=data["keep_time"],
            records=[
                FileRecord(
                    path=record["path"],
                    before=record["before"],
                    after=record["after"],
                    before_digest=record["before_digest"],
                    after_digest=record["after_digest"],
                    is_post=record.get("is_post", True),
                )
                for record in data["files"]
            ],
            url_changes=None if url_changes is None else [(old, new) for old, new in url_changes],
            created_directories=data.get("directories", ()),
            is_incomplete=self._get_marker_file(entry_id).exists(),
        )
