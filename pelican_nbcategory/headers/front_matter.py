"""Locate and parse YAML, TOML and JSON front matter. The parsers are imported on first use."""

import re
from typing import Any, NamedTuple
lazy import json

from .scalars import Syntax, UnquotedScalar
lazy from . import parsers

# As in Hugo, any line that starts with the delimiter closes the block, and the rest of that
# line is body text unless it is only padding.
_DELIMITED_BLOCKS: dict[Syntax, re.Pattern[str]] = {
    "YAML": re.compile(
        r"\s*-{3,}[ \t]*(?:#[^\n]*)?\r?\n(.*?)"
        r"^(?:---(?:[- \t]*+\r?$\n?)?|\.\.\.[ \t]*\r?$\n?)",
        re.S | re.M,
    ),
    "TOML": re.compile(
        r"\s*\+\+\+[ \t]*(?:#[^\n]*)?\r?\n(.*?)^\+\+\+(?:[+ \t]*+\r?$\n?)?", re.S | re.M
    ),
}
_UNFENCED_BLOCK = re.compile(r"([\w-]+:.*?\n)-{3,}[ \t]*\r?$\n?", re.S | re.M)
_MAX_UNFENCED_LENGTH = 4000
_JSON_OPENING = re.compile(r'\s*(?=\{\s*["}])')


class FrontMatter(NamedTuple):
    syntax: Syntax
    source: str
    """The text between the delimiters, or the whole object for JSON."""
    start: int
    """The offset of `source` in the file."""
    first_line: int
    body_start: int

    def parse_fields(self) -> dict[str, Any]:
        return parse_mapping(self.source, self.syntax, self.first_line)

    def find_value_offset(self, key: str, *, exact_key: bool = False) -> int | None:
        """Return the probable offset in the file just past `key` and its colon or equals sign."""
        prefix = "^" if self.syntax == "YAML" else "(?:^|[{,])[ \t]*"
        pattern = rf"""{prefix}["']?{re.escape(key)}["']?[ \t]*[:=]"""
        match = re.search(pattern, self.source, re.M if exact_key else re.M | re.I)
        return self.start + match.end() if match else None


def find_front_matter(text: str) -> FrontMatter | None:
    """Locate the front matter. Malformed JSON has no end, so it extends to the end of `text`."""
    start = int(text.startswith("\ufeff"))
    for syntax, pattern in _DELIMITED_BLOCKS.items():
        if match := pattern.match(text, start):
            return _slice_front_matter(text, syntax, *match.span(1), match.end())
    if not (opening := _JSON_OPENING.match(text, start)):
        return None
    try:
        _, end = json.JSONDecoder().raw_decode(text, opening.end())
    except ValueError, RecursionError:
        end = len(text)
    return _slice_front_matter(text, "JSON", opening.end(), end, end)


def find_unfenced_front_matter(text: str) -> FrontMatter | None:
    """Locate a YAML mapping with a closing `---` and no opening one, as Hexo allows."""
    start = int(text.startswith("\ufeff"))
    if not (match := _UNFENCED_BLOCK.match(text, start, _MAX_UNFENCED_LENGTH)):
        return None
    header = _slice_front_matter(text, "YAML", *match.span(1), match.end())
    try:
        header.parse_fields()
    except ValueError:
        return None
    return header


def _slice_front_matter(
    text: str, syntax: Syntax, start: int, end: int, body_start: int
) -> FrontMatter:
    return FrontMatter(syntax, text[start:end], start, text.count("\n", 0, start) + 1, body_start)


def parse_mapping(source: str, syntax: Syntax, first_line: int = 1) -> dict[str, Any]:
    """Parse `source`. YAML scalars other than null stay strings, so `no` is a valid name.

    Raises ValueError, with a message that completes the sentence "its header is ...".
    """
    return parsers.load_mapping(source, syntax, first_line)


def resolve_scalar(value: Any) -> Any:
    """Convert an `UnquotedScalar` to its YAML type. Other values are returned unchanged."""
    return parsers.load_scalar(value) if isinstance(value, UnquotedScalar) else value


def read_list_items(text: str, key: str) -> list[str]:
    """Return the items of the list under `key`. The header is parsed only if it may have one."""
    header = find_front_matter(text)
    list_opening = rf"""{re.escape(key)}["']?[ \t]*[:=](?:\s|#.*|[&!]\S*)*+[-\[*]"""
    if not header or not re.search(list_opening, header.source, re.I):
        return []
    try:
        values = {name.lower(): value for name, value in header.parse_fields().items()}
    except ValueError:
        return []
    return to_name_list(value) if isinstance(value := values.get(key.lower()), list) else []


def flatten_names(value: Any) -> list[str]:
    """Return the non-empty names in `value`, which may have nested lists, depth first."""
    if not isinstance(value, list):
        return to_name_list(value)
    return [name for item in value for name in flatten_names(item)]


def to_name_list(value: Any) -> list[str]:
    """Return the non-empty names in `value`, which is a scalar or a list of scalars."""
    items = value if isinstance(value, list) else [value]
    names = (str(item).strip() for item in items if isinstance(item, str | int | float))
    return [name for name in names if name]
