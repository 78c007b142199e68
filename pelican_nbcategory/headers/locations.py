"""Locate a field and its items in a header, which may be incomplete or malformed.

Nothing here parses the header, so the results are for display and completion, not for edits.
"""

import re
from collections.abc import Iterator
from html import unescape
from typing import Literal, NamedTuple

from .front_matter import FrontMatter
from .metadata_formats import HtmlFormat, find_any_front_matter, get_metadata_format
from .scalars import Syntax, get_quote_character, unescape_string
from .text_edits import ITEM_BY_DELIMITER, FieldChange, find_line_end, select_delimiter

type Layout = Literal["scalar", "flow", "block"]

# A line that starts the next key, or a TOML table.
_NEXT_FIELD = re.compile(r"""\n(?:[ \t]*["']?\w[\w.-]*["']?[ \t]*(?::(?!\S)|:["[]|=)|\[)""")
_COMMENT = re.compile(r"(?:^|[ \t])#", re.M)
_QUOTED = r""""(?:\\.|[^"\\\n])*+"|'(?:''|[^'\n])*+'"""
_QUOTED_SCALAR = re.compile(_QUOTED)
_FLOW_TOKEN = re.compile(
    rf"(?P<comment>(?<!\S)#[^\n]*)|(?P<bracket>[][])|(?:{_QUOTED})(?=[ \t]*(?:[],#]|$))"
    r"|[^][,\s](?:[^][,\s]|[ \t]+(?=[^][,\s#]))*",
    re.M,
)
_BLOCK_ITEM = re.compile(r"^[ \t]*(?:-(?:[ \t]+|$))+", re.M)


class ItemLocation(NamedTuple):
    """One name at `text[start:end]`, excluding the `quote` that encloses it."""

    start: int
    end: int
    name: str
    quote: str = ""


class FieldLocation(NamedTuple):
    """A field whose value is `text[start:end]`, starting right after the key's delimiter."""

    syntax: Syntax | Literal["HTML", "plain"]
    layout: Layout
    start: int
    end: int
    items: list[ItemLocation]


def locate_field(text: str, extension: str, field: FieldChange) -> FieldLocation | None:
    """Locate `field.key` in `text`, which has LF line endings, and split it at its separator."""
    if header := find_any_front_matter(text, extension):
        if location := _locate_in_front_matter(text, header, field):
            return location
        if extension.lower() != "rst":  # In reST, `---` can also be a title's overline.
            return None
    metadata_format = get_metadata_format(extension)
    if not metadata_format or not (span := metadata_format.find_value_span(text, field.key)):
        return None
    start, end = span
    if isinstance(metadata_format, HtmlFormat):
        # The semicolon of an entity is not a separator.
        masked = re.sub(r"&#?\w+;", lambda entity: "_" * len(entity[0]), text[:end])
        items = [
            item._replace(name=unescape(text[item.start : item.end]))
            for item in _split_scalar(masked, start, end, field.separator)
        ]
        return FieldLocation("HTML", "scalar", start, end, items)
    if field.separator and text[start:end].lstrip().startswith("["):
        return FieldLocation("plain", "flow", start, *_scan_flow_list(text, start, end))
    items = list(_split_scalar(text, start, end, field.separator))
    return FieldLocation("plain", "scalar", start, end, items)


def _locate_in_front_matter(
    text: str, header: FrontMatter, field: FieldChange
) -> FieldLocation | None:
    if (start := header.find_value_offset(field.key, exact_key=field.exact_key)) is None:
        return None
    header_end = header.start + len(header.source.removesuffix("\n"))
    next_field = _NEXT_FIELD.search(text, start, header_end)
    end = next_field.start() if next_field else header_end
    if text[start:end].lstrip().startswith("["):
        return FieldLocation(header.syntax, "flow", start, *_scan_flow_list(text, start, end))
    line_end = min(find_line_end(text, start), end)
    if header.syntax == "YAML" and (markers := list(_BLOCK_ITEM.finditer(text, line_end, end))):
        items = []
        for marker in markers:
            item_end = find_line_end(text, marker.end())
            if text.startswith("[", marker.end()):
                items += _scan_flow_list(text, marker.end(), item_end)[1]
            else:
                items += _scan_scalar(text, marker.end(), item_end, "")[1]
        return FieldLocation("YAML", "block", start, end, items)
    scalar_end, items = _scan_scalar(text, start, line_end, field.separator)
    return FieldLocation(header.syntax, "scalar", start, scalar_end, items)


def _scan_flow_list(text: str, start: int, end: int) -> tuple[int, list[ItemLocation]]:
    """Return the offset of the closing bracket, or `end` if it is missing, and the items."""
    items: list[ItemLocation] = []
    depth = 0
    for token in _FLOW_TOKEN.finditer(text, start, end):
        if token["bracket"]:
            depth += 1 if token[0] == "[" else -1
            if not depth:
                return token.start(), items
        elif not token["comment"]:
            items.append(_locate_item(text, *token.span()))
    return end, items


def _scan_scalar(text: str, start: int, end: int, separator: str) -> tuple[int, list[ItemLocation]]:
    """Return the end of the scalar on the line `text[start:end]`, and the names in it."""
    start = end - len(text[start:end].lstrip())
    if quoted := _QUOTED_SCALAR.match(text, start, end):
        end = quoted.end()
    elif comment := _COMMENT.search(text[start:end]):
        end = start + comment.start()
    if not (literal := text[start:end].rstrip()):
        return end, []
    item = _locate_item(text, start, start + len(literal))
    if not separator or not item.name:
        return end, [item]
    parts = _split_scalar(text, item.start, item.end, separator)
    return end, [part._replace(quote=part.quote or item.quote) for part in parts]


def _split_scalar(text: str, start: int, end: int, separator: str) -> Iterator[ItemLocation]:
    pattern = ITEM_BY_DELIMITER[select_delimiter(text[start:end], separator)]
    for match in pattern.finditer(text, start, end):
        yield _locate_item(text, *match.span())


def _locate_item(text: str, start: int, end: int) -> ItemLocation:
    if quote := get_quote_character(text[start:end]):
        start += 1
        if end > start and text[end - 1] == quote:
            end -= 1
    return ItemLocation(start, end, unescape_string(text[start:end], quote), quote)
