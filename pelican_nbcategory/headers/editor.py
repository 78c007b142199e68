"""Select the header format of a source file and edit it, preserving its BOM and line endings."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from .front_matter import read_list_items
from .metadata_formats import MarkdownFormat, RstFormat, find_any_front_matter, get_metadata_format
from .text_edits import FieldChange, Rewrite, TextEdit, apply_edits, find_line_end, find_line_start
lazy from .front_matter_edit import FrontMatterEditor
lazy from .locations import locate_field

_LINE_ENDING = re.compile(r"\r\n?|\n")


class Position(NamedTuple):
    """A 0-based line, and a 0-based column in code points."""

    line: int
    column: int


class TextRange(NamedTuple):
    start: Position
    end: Position


class SourceText:
    """A file's text and its `normalized` form, which has no BOM and only LF line endings."""

    def __init__(self, text: str) -> None:
        self._text, self._bom_length = text, int(text.startswith("\ufeff"))
        self.normalized = text[self._bom_length :].replace("\r\n", "\n").replace("\r", "\n")
        self._crlf_offsets = [
            match.start() - self._bom_length - index
            for index, match in enumerate(re.finditer("\r\n", text))
        ]

    def to_source_offset(self, offset: int) -> int:
        """Convert an `offset` in `normalized` to one in the original text."""
        return self._bom_length + offset + bisect_left(self._crlf_offsets, offset)

    def get_range(self, start: int, end: int) -> TextRange:
        """Convert two offsets in `normalized` to positions in the original text."""
        return TextRange(self._get_position(start), self._get_position(end))

    def apply_rewrite(self, rewrite: Rewrite) -> str:
        """Return the original text after `rewrite`, whose offsets refer to `normalized`."""
        return apply_edits(self._text, map(self._to_source_edit, rewrite))

    def _get_position(self, offset: int) -> Position:
        line = self.normalized.count("\n", 0, offset)
        column = offset - find_line_start(self.normalized, offset)
        return Position(line, column if line else column + self._bom_length)

    def _to_source_edit(self, edit: TextEdit) -> TextEdit:
        start = self.to_source_offset(edit.start)
        line_ending = _LINE_ENDING.search(self._text, start) or _LINE_ENDING.search(self._text)
        replacement = edit.replacement.replace("\n", line_ending[0] if line_ending else "\n")
        return TextEdit(start, self.to_source_offset(edit.end), replacement)


def generate_rewrites(text: str, extension: str, change: FieldChange) -> Iterator[str]:
    """Yield candidate versions of the whole file with `change` applied, most likely first.

    Which one is correct depends on the site's reader, so the caller must verify each.
    """
    source, seen = SourceText(text), set()
    for rewrite in _generate_edits(source.normalized, extension, change):
        if tuple(rewrite) not in seen:
            seen.add(tuple(rewrite))
            yield source.apply_rewrite(rewrite)


def is_editable(text: str, extension: str) -> bool:
    if get_metadata_format(extension):
        return True
    return find_any_front_matter(SourceText(text).normalized, extension) is not None


def find_term_range(
    text: str, extension: str, fields: Iterable[FieldChange], matches_name: Callable[[str], bool]
) -> TextRange:
    """Return the range of the first item under `fields` for which `matches_name` is true.

    Falls back to the value of the first of `fields` in the header, and then to the first line.
    """
    source = SourceText(text)
    normalized = source.normalized
    locations = list(filter(None, (locate_field(normalized, extension, f) for f in fields)))
    for location in locations:
        for item in location.items:
            if matches_name(item.name):
                return source.get_range(item.start, item.end)
    if locations and (items := locations[0].items):
        return source.get_range(items[0].start, items[-1].end)
    offset = locations[0].start if locations else 0
    return source.get_range(find_line_start(normalized, offset), find_line_end(normalized, offset))


def find_header_end(text: str, extension: str) -> int | None:
    """Return the offset just past the header, or None if no header is recognized."""
    source, metadata_format = SourceText(text), get_metadata_format(extension)
    header = find_any_front_matter(source.normalized, extension)
    # In reST, `---` can also be a title's overline.
    is_rst = isinstance(metadata_format, RstFormat)
    if header and (not is_rst or FrontMatterEditor.from_header(source.normalized, header)):
        return source.to_source_offset(header.body_start)
    end = metadata_format.find_header_end(source.normalized) if metadata_format else None
    return None if end is None else source.to_source_offset(end)


def read_list_values(text: str, key: str) -> list[str]:
    """Return the items of the front matter list under `key`, matched case-insensitively."""
    if text[:1].isalnum():  # Front matter starts with a delimiter.
        return []
    return read_list_items(text if "\n" in text else SourceText(text).normalized, key)


def _generate_edits(text: str, extension: str, change: FieldChange) -> Iterator[Rewrite]:
    header, metadata_format = find_any_front_matter(text, extension), get_metadata_format(extension)
    line_edits = metadata_format.generate_rewrites(text, change) if metadata_format else iter(())
    if not header or not (editor := FrontMatterEditor.from_header(text, header)):
        yield from line_edits
        return
    is_unfenced = header.start == 0 and header.syntax == "YAML"
    if is_unfenced and "\n\n" in header.source:  # Probably Pelican's header, text and a rule.
        yield from line_edits
    yield from editor.generate_rewrites(change)
    # Pelican's built-in reader does not parse YAML: it keeps quotes as part of a name.
    is_markdown = isinstance(metadata_format, MarkdownFormat) and not change.exact_key
    if is_markdown and (is_unfenced or editor.can_overwrite_line(change)):
        yield from line_edits
