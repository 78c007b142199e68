"""The directory for the audit, the cache and the journal. It names drafts, so it stays private."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
lazy import shutil

lazy import platformdirs

from .filesystem import (
    TEMPORARY_FILE_PATTERN,
    compute_digest,
    remove_stale_temporary_files,
    write_atomically,
)

AUDIT_PAGE_FILE = "audit.html"
AUDIT_JSON_FILE = "audit.json"
JOURNAL_DIRECTORY = "undo"
CONTENT_PATH_FILE = "content-path"
CACHE_FILE_PATTERN = "cache-*.npz"
PROPOSALS_FILE = "offers.json"
_GITIGNORE_FILE = ".gitignore"
_OWNED_PATTERNS = (
    AUDIT_PAGE_FILE,
    AUDIT_JSON_FILE,
    JOURNAL_DIRECTORY,
    CONTENT_PATH_FILE,
    CACHE_FILE_PATTERN,
    PROPOSALS_FILE,
    TEMPORARY_FILE_PATTERN,
    _GITIGNORE_FILE,
)


def resolve_state_directory(configured: Path, published_paths: Iterable[Path] = ()) -> Path:
    """Return `configured`, or a per-user directory if it overlaps one of `published_paths`.

    The relocation is permanent: only a build sees `pelican -o .`, and commands must follow it.
    """
    configured = Path(os.path.abspath(configured))
    real_path = Path(os.path.realpath(configured))
    is_published = any(
        real_path.is_relative_to(path) or path.is_relative_to(real_path)
        for path in map(Path, map(os.path.realpath, published_paths))
    )
    is_in_use = any((configured / name).exists() for name in (_GITIGNORE_FILE, JOURNAL_DIRECTORY))
    if is_in_use and not is_published:
        return configured
    name = f"{real_path.parent.name}-{compute_digest(os.fsencode(real_path))[:12]}"
    fallback = platformdirs.user_state_path("pelican-nbcategory", appauthor=False) / name
    if is_published:
        _move_owned_files(configured, fallback)
    return fallback if is_published or os.path.isdir(fallback) else configured


def prepare_state_directory(directory: Path) -> None:
    """Create `directory` and its .gitignore. The next write reports any `OSError`."""
    rules = "".join(f"/{pattern}\n" for pattern in _OWNED_PATTERNS)
    ignore_file = directory / _GITIGNORE_FILE
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
        current_rules = ignore_file.read_text("utf-8", "replace") if ignore_file.exists() else ""
        if rules not in current_rules:
            write_atomically(ignore_file, f"{current_rules}\n{rules}".lstrip())
        remove_stale_temporary_files(directory)


def mark_audit_outdated(directory: Path) -> None:
    """Reveal the saved audit page's notice that posts have changed since it was written."""
    file, start_tag = directory / AUDIT_PAGE_FILE, '<div id="outdated" hidden>'
    with suppress(OSError, UnicodeError):
        if start_tag in (page := file.read_text("utf-8")):
            write_atomically(file, page.replace(start_tag, '<div id="outdated">', 1))


def _move_owned_files(source: Path, target: Path) -> None:
    """Leave other files in `source`: NBCATEGORY_DIR may name a shared directory."""
    with suppress(OSError):
        for file in [file for pattern in _OWNED_PATTERNS for file in source.glob(pattern)]:
            target.mkdir(parents=True, exist_ok=True)
            destination = target / file.name
            if file.is_dir() and destination.exists():
                destination = destination.with_name(f"{file.name}-{os.urandom(3).hex()}")
            shutil.move(file, destination)
        source.rmdir()
