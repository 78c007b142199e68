"""Bounded reads of source files, and atomic writes that survive a crash or a full disk."""

import hashlib
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
lazy import shutil

from .errors import UserError, describe_error

MAX_POST_BYTES = 20_000_000
POST_TOO_LARGE_MESSAGE = f"over the limit of {MAX_POST_BYTES // 10**6} MB for a post"
TEMPORARY_FILE_PATTERN = ".nbcategory-*.tmp"
_STALE_AGE_SECONDS = 3600


def to_posix_path(path: str) -> str:
    return os.path.normpath(path).replace(os.sep, "/")


def read_source(file: str | Path, max_bytes: int = MAX_POST_BYTES) -> bytes:
    """Return at most `max_bytes + 1` bytes, so that the caller can detect an oversize file."""
    with open(file, "rb", buffering=0) as source:
        size = os.fstat(source.fileno()).st_size
        return source.read(min(size, max_bytes) + 1)


def compute_digest(source: bytes) -> str:
    return hashlib.sha1(source, usedforsecurity=False).hexdigest()


def compute_file_digest(file: str | Path) -> str:
    """Return the digest of the file's content, or "" if it cannot be read."""
    try:
        return compute_digest(read_source(file))
    except OSError:
        return ""


def find_write_blocker(file: Path) -> str | None:
    """Return the reason why `file` must not be replaced by an edited copy, or None."""
    with suppress(OSError):
        status = file.stat()
        if not (status.st_mode & stat.S_IWUSR and os.access(file, os.W_OK)):
            return "it is read-only"
        if status.st_nlink > 1:
            return "it has other hard links, which an edit would split from it"
    return None


@contextmanager
def create_temporary_path(target: Path) -> Iterator[Path]:
    """Yield a sibling path to write and rename over `target`. Generators ignore its name."""
    temporary_path = target.with_name(TEMPORARY_FILE_PATTERN.replace("*", os.urandom(6).hex()))
    try:
        yield temporary_path
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def write_atomically(target: Path, text: str) -> None:
    with create_temporary_path(target) as temporary_path:
        temporary_path.write_bytes(text.encode(errors="replace"))
        temporary_path.replace(target)


def write_private_file(file: Path, data: bytes) -> None:
    """Create `file` with mode 0600, and flush it to disk."""
    with open(file, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())


def replace_text(file: Path, before: str, after: str, *, preserve_mtime: bool) -> None:
    """Atomically replace the content `before` with `after`, or raise `UserError`.

    The owner, mode and extended attributes are preserved, and a symbolic link is followed.
    """
    target = file.resolve()
    if blocker := find_write_blocker(target):
        raise UserError(blocker)
    try:
        with create_temporary_path(target) as temporary_path:
            write_private_file(temporary_path, after.encode())
            # chown exists only on POSIX, and only root can change the user.
            with suppress(OSError, AttributeError):
                os.chown(temporary_path, -1, target.stat().st_gid)
                os.chown(temporary_path, target.stat().st_uid, -1)
            shutil.copystat(target, temporary_path)
            if not preserve_mtime:
                os.utime(temporary_path)
            if read_source(target) != before.encode():
                raise UserError("it has changed since it was read")
            temporary_path.replace(target)
    except OSError as error:
        raise UserError(f"it could not be written: {describe_error(error)}") from error


def remove_stale_temporary_files(
    directory: Path, min_age_seconds: float = _STALE_AGE_SECONDS
) -> None:
    """Delete what killed processes left. A newer file may belong to a running process."""
    for temporary_path in directory.glob(TEMPORARY_FILE_PATTERN):
        with suppress(OSError):
            if time.time() - temporary_path.stat().st_ctime >= min_age_seconds:
                temporary_path.unlink()
