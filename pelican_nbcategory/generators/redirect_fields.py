"""Edit the front matter lists that create redirects: Hugo's `aliases`, Jekyll's `redirect_from`."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import headers
from ..errors import UserError
from ..headers import front_matter
from ..headers.text_edits import FieldChange
from .front_matter_page import TermField

# Identifies a page that exists only for its redirects, which a later edit may move or delete.
GENERATED_COMMENT = "# Written by nbcategory to redirect a renamed category or tag."


class PlannedFiles:
    """The site's files with the changes that are planned so far."""

    def __init__(self, read_text: Callable[[Path], str | None]) -> None:
        self._read_text = read_text
        self.changes: dict[Path, str | None] = {}  # None deletes the file

    def read_text(self, file: Path) -> str | None:
        return self.changes[file] if file in self.changes else self._read_text(file)

    def read_list(self, file: Path, syntax: FieldChange) -> tuple[str, ...]:
        text = self.read_text(file) or ""
        return _read_field(text, syntax).names if syntax.key in text.lower() else ()

    def write_list(self, file: Path, syntax: FieldChange, items: Iterable[str]) -> None:
        """Set the key of `syntax` to `items`, and change no other field."""
        text, expected = self.read_text(file) or "", tuple(dict.fromkeys(items))
        field = _read_field(text, syntax)
        if field.names == expected:
            return
        if parse_header(text) is not None:
            change = field.create_change(expected)
            for rewritten in headers.generate_rewrites(text, file.suffix[1:], change):
                if _is_exact_rewrite(text, rewritten, syntax, expected):
                    self.changes[file] = rewritten
                    return
        raise UserError(f"Cannot redirect: `{syntax.key}` cannot be written in {file}")


def parse_header(text: str) -> dict[str, Any] | None:
    """Return the front matter fields of `text`, or None if it has no valid front matter."""
    with suppress(ValueError):
        if header := front_matter.find_front_matter(text):
            return header.parse_fields()
    return None


def is_generated_page(text: str, keys: Sequence[str]) -> bool:
    """Return whether nbcategory wrote `text`, and its author has added no body or other key."""
    header = front_matter.find_front_matter(text) if GENERATED_COMMENT in text else None
    if not header or text[header.body_start :].strip():
        return False
    fields = parse_header(text)
    return fields is not None and set(fields) <= set(keys)


def _read_field(text: str, syntax: FieldChange) -> TermField:
    fields = parse_header(text) or {}
    values = [value for key, value in fields.items() if syntax.matches_key(key)]
    return TermField.read(syntax, values[-1] if values else None)


def _is_exact_rewrite(
    text: str, rewritten: str, syntax: FieldChange, expected: tuple[str, ...]
) -> bool:
    before, after = (
        {k: v for k, v in (parse_header(version) or {}).items() if not syntax.matches_key(k)}
        for version in (text, rewritten)
    )
    return _read_field(rewritten, syntax).names == expected and repr(before) == repr(after)
