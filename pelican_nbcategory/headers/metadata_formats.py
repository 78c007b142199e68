"""Header formats other than front matter: Pelican's Markdown, reST and HTML, and Org mode.

Text has LF line endings and no BOM.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from html import escape, unescape
from itertools import islice

from .front_matter import FrontMatter, find_front_matter, find_unfenced_front_matter
from .text_edits import FieldChange, Rewrite, TextEdit, find_line_end, find_line_start, remove_lines
lazy from .values import PlainValue, format_values

_MARKDOWN_OPENING = re.compile(r"(?:---[^\n]*\n)?")
_MARKDOWN_CLOSING = re.compile(r"\n(?:(?:---|\.\.\.)[^\n]*\n?)?")
_MARKDOWN_FIELD = re.compile(
    r" {0,3}(?P<key>[A-Za-z0-9_-]+):[ \t]*(?P<value>(?:[^\n]*\S)?)[^\n]*"
    r"(?P<continuation>(?:\n(?: {4}| {0,3}\t)[ \t]*\S[^\n]*)*)"
)
_YAML_LIST_START = re.compile(r"\n\s{0,78}[-#]\s")

_RST_FIELD_LIST = re.compile(
    r"^:([\w -]+):(?: [^\n]*)?$(?:\n:[\w -]+:(?: [^\n]*)?$|\n\s*?^[ \t]+\S[^\n]*)*", re.M
)
_RST_VALUE = r"[ \t]*(?:\n[ \t]+(?=\S))?((?:[^\n]*\S)?(?:[ \t]*\n[ \t]+[^\n]*\S)*)"
_RST_UNDERLINE = re.compile(r"^([^\w\s])\1{2,}[ \t]*(?=\n[ \t]*\n|\n?\Z)", re.M)
_MAX_RST_CANDIDATES = 3

_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_HTML_HEAD_END = re.compile(r"</head\s*>", re.I)
_HTML_META = re.compile(r"""<meta\s(?:"[^"]*+"|'[^']*+'|[^"'<>])*+>""", re.I)
_HTML_ATTRIBUTE = re.compile(r"""(?<=[\s"'])([\w-]++)\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]++)""")

_ORG_KEYWORD = re.compile(r"\s*#\+([\w-]+)(\[\])?:([^\n]*)")


class MetadataFormat(ABC):
    @abstractmethod
    def generate_rewrites(self, text: str, change: FieldChange) -> Iterator[Rewrite]:
        """Yield candidate edits that apply `change`, most likely first."""

    @abstractmethod
    def find_value_span(self, text: str, key: str) -> tuple[int, int] | None:
        """Return the start and end of the value of `key`, with surrounding spaces, or None."""

    @abstractmethod
    def find_header_end(self, text: str) -> int | None:
        """Return the offset just past the header, or None if `text` has no header."""


class MarkdownFormat(MetadataFormat):
    """`Key: value` lines. Pelican also reads them between two `---` lines."""

    def generate_rewrites(self, text: str, change: FieldChange) -> Iterator[Rewrite]:
        fields = list(_iterate_markdown_fields(text))
        matches = [field for field in fields if change.matches_key(field["key"])]
        for field in matches:
            if change.before and not change.after and field["value"] and not field["continuation"]:
                yield [remove_lines(text, *field.span())]
            yield from PlainValue(text, *field.span("value")).generate_rewrites(change)
            if field["continuation"] and change.separator:
                multiline = PlainValue(text, field.start("value"), field.end())
                yield from multiline.generate_rewrites(change)
        if matches or change.before or not fields:
            return
        key, last = change.format_key(fields[0]["key"]), fields[-1]
        # A last key with no value may be followed by its YAML list, which must stay adjacent.
        precedes_list = not last["value"] and _YAML_LIST_START.match(text, last.end())
        for value in format_values(change):
            if precedes_list:
                yield [TextEdit.insert(last.start(), f"{key}: {value}\n")]
            else:
                yield [TextEdit.insert(last.end(), f"\n{key}: {value}")]

    def find_value_span(self, text: str, key: str) -> tuple[int, int] | None:
        for field in _iterate_markdown_fields(text):
            if field["key"].lower() == key.lower():
                return field.end("key") + 1, field.end()
        return None

    def find_header_end(self, text: str) -> int | None:
        if not (fields := list(_iterate_markdown_fields(text))):
            return None
        closing = _MARKDOWN_CLOSING.match(text, fields[-1].end())
        return closing.end() if closing else len(text)


class RstFormat(MetadataFormat):
    """A reStructuredText field list."""

    def generate_rewrites(self, text: str, change: FieldChange) -> Iterator[Rewrite]:
        for field in islice(_iterate_rst_fields(text, change.key), _MAX_RST_CANDIDATES):
            if change.before and not change.after:
                yield [remove_lines(text, *field.span())]
            value = PlainValue(text, *field.span(1), _format_rst_value, _unescape_rst)
            yield from value.generate_rewrites(change)
        if change.before:
            return
        underlines = islice(_RST_UNDERLINE.finditer(text), _MAX_RST_CANDIDATES)
        insertion_points = [(underline.end(), "") for underline in underlines]
        if field_list := _RST_FIELD_LIST.search(text):
            insertion_points.insert(0, (field_list.end(), field_list[1]))
        for offset, adjacent_key in insertion_points:
            for encoding in format_values(change, _format_rst_value):
                yield [TextEdit.insert(offset, f"\n:{change.format_key(adjacent_key)}: {encoding}")]

    def find_value_span(self, text: str, key: str) -> tuple[int, int] | None:
        if not (field := next(_iterate_rst_fields(text, key), None)):
            return None
        return field.start() + len(f":{key}:"), find_line_end(text, field.end())

    def find_header_end(self, text: str) -> int | None:
        field_list = _RST_FIELD_LIST.search(text)
        return min(field_list.end() + 1, len(text)) if field_list else None


class HtmlFormat(MetadataFormat):
    """`<meta>` elements in the `<head>`."""

    def generate_rewrites(self, text: str, change: FieldChange) -> Iterator[Rewrite]:
        text = _mask_html_comments(text)
        if not (head_end := _HTML_HEAD_END.search(text)):
            return
        if content := self._find_content_attribute(text, change.key):
            if change.before and not change.after:
                yield [_remove_html_element(text, content.pos, content.endpos)]
            yield from self._rewrite_attribute(text, *content.span(2), change)
            return
        head, _, last_line = text[: head_end.start()].rpartition("\n")
        offset, prefix = head_end.start(), ""
        if head and not last_line.strip():
            previous_line = head.rpartition("\n")[2]
            indent_length = len(previous_line) - len(previous_line.lstrip(" \t"))
            offset, prefix = len(head), "\n" + previous_line[:indent_length]
        for value in format_values(change, _format_html_value):
            element = f'<meta name="{change.key.lower()}" content="{value}" />'
            yield [TextEdit.insert(offset, prefix + element)]

    def find_value_span(self, text: str, key: str) -> tuple[int, int] | None:
        if not (content := self._find_content_attribute(_mask_html_comments(text), key)):
            return None
        start, end = content.span(2)
        return (start + 1, end - 1) if text[start] in "\"'" else (start, end)

    def find_header_end(self, text: str) -> int | None:
        head_end = _HTML_HEAD_END.search(_mask_html_comments(text))
        return head_end.end() if head_end else None

    def _find_content_attribute(self, text: str, key: str) -> re.Match[str] | None:
        for element in _HTML_META.finditer(text, 0, self.find_header_end(text) or 0):
            matches = _HTML_ATTRIBUTE.finditer(text, *element.span())
            attributes = {match[1].lower(): match for match in matches}
            if "name" in attributes and attributes["name"][2].strip("\"'").lower() == key.lower():
                return attributes.get("content") or attributes.get("contents")
        return None

    def _rewrite_attribute(
        self, text: str, start: int, end: int, change: FieldChange
    ) -> Iterator[Rewrite]:
        if text[start] in "\"'":
            value = PlainValue(text, start + 1, end - 1, _format_html_value, unescape)
            yield from value.generate_rewrites(change)
            return
        value = PlainValue(text, start, end, _format_html_value, unescape)
        for rewrite in value.generate_rewrites(change):
            yield [TextEdit.insert(start, '"'), *rewrite, TextEdit.insert(end, '"')]


PELICAN_MARKDOWN_EXTENSIONS = ("md", "markdown", "mkd", "mdown")
_FORMAT_BY_EXTENSION: dict[str, MetadataFormat] = {
    **dict.fromkeys(PELICAN_MARKDOWN_EXTENSIONS, MarkdownFormat()),
    **dict.fromkeys(["htm", "html"], HtmlFormat()),
    "rst": RstFormat(),
}
PELICAN_EXTENSIONS = tuple(_FORMAT_BY_EXTENSION)


def get_metadata_format(extension: str) -> MetadataFormat | None:
    return _FORMAT_BY_EXTENSION.get(extension.lower())


def find_any_front_matter(text: str, extension: str) -> FrontMatter | None:
    """Locate fenced or unfenced front matter, except where it is the markup of a reST title."""
    if extension.lower() == "rst":
        return None if text.lstrip().startswith("----") else find_front_matter(text)
    return find_front_matter(text) or find_unfenced_front_matter(text)


def parse_markdown_fields(text: str) -> dict[str, str]:
    """Return the first line of each key's first occurrence, as Pelican does."""
    fields = reversed(list(_iterate_markdown_fields(text)))
    return {field["key"].lower(): field["value"] for field in fields}


def parse_org_keywords(text: str) -> dict[str, str | list[str]]:
    """Parse Org mode's `#+KEY: value` lines as Hugo does. This format is read-only."""
    keywords: dict[str, str | list[str]] = {}
    offset = 0
    while match := _ORG_KEYWORD.match(text, offset):
        key, is_list, value = match.groups()
        keywords[key] = value.split() if is_list else value.strip()
        offset = match.end()
    return keywords


def _iterate_markdown_fields(text: str) -> Iterator[re.Match[str]]:
    opening = _MARKDOWN_OPENING.match(text)
    offset = opening.end() if opening else 0
    while field := _MARKDOWN_FIELD.match(text, offset):
        yield field
        offset = field.end() + 1


def _iterate_rst_fields(text: str, key: str) -> Iterator[re.Match[str]]:
    return re.finditer(rf"^:{re.escape(key)}:{_RST_VALUE}", text, re.I | re.M)


def _format_rst_value(value: str) -> list[str]:
    escaped = re.sub(r"([^\w\s]|_)", r"\\\1", value)
    # An escaped space is dropped, and keeps a run of backslashes from parsing as a transition.
    return [value, escaped, "\\ " + escaped]


def _unescape_rst(value: str) -> str:
    return re.sub(r"\\ |\\(.)", r"\1", value)


def _mask_html_comments(text: str) -> str:
    return _HTML_COMMENT.sub(lambda comment: "\0" * len(comment[0]), text)


def _remove_html_element(text: str, start: int, end: int) -> TextEdit:
    """Remove `text[start:end]`, with its line if nothing else is on it."""
    rest = text[find_line_start(text, start) : start] + text[end : find_line_end(text, end)]
    return TextEdit(start, end) if rest.strip() else remove_lines(text, start, end)


def _format_html_value(value: str) -> list[str]:
    return [escape(value)]
