"""List the files of a Hugo site, Jekyll site or plain directory, and parse their headers."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import UserError, describe_error
from ..headers import diagnostics, front_matter
from ..headers.scalars import Syntax

_CONFIG_SYNTAXES: dict[str, Syntax] = {
    ".toml": "TOML",
    ".yaml": "YAML",
    ".yml": "YAML",
    ".json": "JSON",
}
CONFIG_SUFFIXES = tuple(_CONFIG_SYNTAXES)
_TEXT_SUFFIXES = (
    *CONFIG_SUFFIXES,
    *(".md", ".markdown", ".mdown", ".mkd", ".adoc", ".org", ".rst", ".textile", ".txt", ".csv"),
    *(".html", ".htm", ".xml", ".gotmpl", ".liquid", ".rb"),
)
_SERVER_CONFIG_NAMES = ("_redirects", ".htaccess")
_DEPENDENCY_NAMES = ("node_modules", "vendor", "_vendor", "package-lock.json")


def walk_files(
    directory: Path, should_enter: Callable[[Path], bool], *, follow_symlinks: bool = True
) -> Iterator[Path]:
    """Yield the files under `directory` in sorted order, without following symlink cycles."""

    def walk(directory: Path, real_ancestors: tuple[str, ...]) -> Iterator[Path]:
        for entry in _list_entries(directory):
            is_symlink = entry.is_symlink()
            if is_symlink and not follow_symlinks:
                continue
            path = directory / entry.name
            if not (os.path.isdir(path) if is_symlink else entry.is_dir()):
                if is_symlink or entry.is_file():  # A broken symlink is reported as unreadable.
                    yield path
                continue
            real_path = os.path.realpath(path) if is_symlink else real_ancestors[-1] + entry.name
            real_path = os.path.join(real_path, "")
            is_cycle = any(ancestor.startswith(real_path) for ancestor in real_ancestors)
            if not is_cycle and should_enter(path):
                yield from walk(path, (*real_ancestors, real_path))

    return walk(directory, (os.path.join(os.path.realpath(directory), ""),))


def walk_text_files(directory: Path, should_enter: Callable[[Path], bool]) -> Iterator[Path]:
    """Yield the files that may link to a page, except hidden ones and vendored dependencies."""

    def is_own(path: Path) -> bool:
        return not path.name.startswith(".") and path.name not in _DEPENDENCY_NAMES

    for file in walk_files(directory, lambda path: is_own(path) and should_enter(path)):
        if file.name in _SERVER_CONFIG_NAMES or (is_text_file(file) and is_own(file)):
            yield file


def is_text_file(file: Path) -> bool:
    return file.suffix.lower() in _TEXT_SUFFIXES


def _list_entries(directory: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(directory) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except FileNotFoundError, NotADirectoryError:
        return []
    except OSError as error:
        raise UserError(f"Could not list {directory}: {describe_error(error)}") from error


def read_prefix(file: Path, size: int = 4000) -> str:
    """Return the first `size` characters of `file`, or "" if it cannot be read."""
    with suppress(OSError), file.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(size)
    return ""


def load_config(file: Path) -> dict[str, Any]:
    syntax = _CONFIG_SYNTAXES[file.suffix.lower()]
    try:
        return front_matter.parse_mapping(file.read_text("utf-8-sig"), syntax)
    except UnicodeError as error:
        raise UserError(f"Could not load {file}: it is not UTF-8") from error
    except ValueError as error:
        raise UserError(f"Could not load {file}: it is {error}") from error
    except OSError as error:
        raise UserError(f"Could not load {file}: {describe_error(error)}") from error


def split_front_matter(
    text: str, header: front_matter.FrontMatter | None
) -> tuple[dict[str, Any] | None, str]:
    """Return the fields of `header` (None if there is none) and the body of `text`.

    Raise ValueError if the header is invalid, or if `text` starts with an unmatched delimiter.
    """
    if not header:
        if delimiter := diagnostics.find_unsupported_delimiter(text):
            is_supported = delimiter in ("---", "+++")
            cause = "has no closing delimiter" if is_supported else "has an unsupported format"
            raise ValueError(f"the header that starts with {delimiter} {cause}")
        return None, text
    try:
        return header.parse_fields(), text[header.body_start :]
    except ValueError as error:
        raise ValueError(f"its header is {error}") from error
