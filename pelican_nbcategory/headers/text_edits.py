"""A requested change to a header field, and the text edits that implement one."""

import re
from collections.abc import Iterable
from typing import NamedTuple

type Rewrite = list[TextEdit]

ITEM_BY_DELIMITER = {
    "": re.compile(r"\S(?:.*\S)?", re.S),
    ",": re.compile(r"[^\s,](?:[^,]*[^\s,])?"),
    ";": re.compile(r"[^\s;](?:[^;]*[^\s;])?"),
    " ": re.compile(r"\S+", re.ASCII),  # Ruby does not split at other whitespace.
}


class FieldChange(NamedTuple):
    key: str
    """Matched case-insensitively. A new key takes the letter case of the header's other keys."""
    before: tuple[str, ...]
    """The names that the site's reader currently returns for the key."""
    after: tuple[str, ...]
    """If empty, removing the key is the first candidate, and emptying its value the next."""
    separator: str = ""
    """Where the reader splits a scalar: "" (nowhere), " ", or "," (at ";" if it has one)."""
    as_list: bool = False
    """In front matter, write a list for a new or empty key, or where a scalar gains names."""
    exact_key: bool = False
    """The reader is case-sensitive: match and write `key` as given."""

    def matches_key(self, key: str) -> bool:
        return key == self.key if self.exact_key else key.lower() == self.key.lower()

    def format_key(self, adjacent_key: str) -> str:
        """Return `key` in the letter case of `adjacent_key`."""
        if self.exact_key:
            return self.key
        if adjacent_key.isupper():
            return self.key.upper()
        if adjacent_key[:1].isupper():
            return "-".join(part.capitalize() for part in self.key.split("-"))
        return self.key.lower()


class TextEdit(NamedTuple):
    """Replaces `text[start:end]` with `replacement`."""

    start: int
    end: int
    replacement: str = ""

    @classmethod
    def insert(cls, offset: int, replacement: str) -> TextEdit:
        return cls(offset, offset, replacement)


def apply_edits(text: str, edits: Iterable[TextEdit]) -> str:
    pieces, offset = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += [text[offset : edit.start], edit.replacement]
        offset = max(offset, edit.end)
    return "".join(pieces) + text[offset:]


def split_value(value: str, separator: str) -> list[str]:
    """Return the names in `value`. `separator` is as in `FieldChange`."""
    return ITEM_BY_DELIMITER[select_delimiter(value, separator)].findall(value)


def select_delimiter(value: str, separator: str) -> str:
    return ";" if separator == "," and ";" in value else separator


def find_line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def find_line_end(text: str, offset: int) -> int:
    end = text.find("\n", offset)
    return len(text) if end < 0 else end


def remove_lines(text: str, start: int, end: int) -> TextEdit:
    """Return the edit that removes every line that `text[start:end]` touches."""
    start, end = find_line_start(text, start), find_line_end(text, end)
    return TextEdit(start, end + 1) if end < len(text) else TextEdit(max(start - 1, 0), end)


def get_indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
