"""Edit a field's value, a list or a delimited scalar, changing as few items as possible."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from .text_edits import (
    ITEM_BY_DELIMITER,
    FieldChange,
    Rewrite,
    TextEdit,
    apply_edits,
    find_line_end,
    find_line_start,
    get_indentation,
    select_delimiter,
    split_value,
)

type ListLayout = Literal["plain", "commented", "block"]
type ItemFormatter = Callable[[str, str], Sequence[str]]
"""Maps a name and an adjacent item's source text to encodings of the name, most likely first."""
type ValueFormatter = Callable[[str], Sequence[str]]
"""Maps a value to its encodings, most likely first."""

_MAX_ENCODINGS = 3
_ITEM_SUFFIX = re.compile(r"[ \t]*(?P<comma>,?)[ \t]*(?P<comment>#[^\n]*)?")
_QUOTED = re.compile(r"""(["']).+\1""")
_HTML_ENTITY = re.compile(r"&#?\w+;")


class ListItem(NamedTuple):
    start: int
    end: int
    name: str


@dataclass
class _ListDiff:
    """The operations that turn one list into another. Each integer is an item's index."""

    kept: list[int] = field(default_factory=list)
    """The items that the reader returns and that stay, unchanged or replaced."""
    replaced: dict[int, str] = field(default_factory=dict)
    removed: set[int] = field(default_factory=set)
    inserted: list[tuple[int, str]] = field(default_factory=list)
    appended: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ListValue:
    """A value with at least one item."""

    text: str
    items: Sequence[ListItem]
    format_item: ItemFormatter
    delimiter: str = ","
    layout: ListLayout = "plain"
    """A "commented" list has comments between its brackets, and may have a trailing comma."""
    nested: Mapping[int, ListValue] = field(default_factory=dict)
    """The items that are non-empty lists, by index. A reader sees their items depth first."""

    def generate_rewrites(self, change: FieldChange) -> Iterator[Rewrite]:
        names = _map_to_reader_names(self.list_names(), change.before)
        if names is not None:
            diff = _compute_diff(names, change)
            for encoding_index in range(_MAX_ENCODINGS):
                yield list(self._apply_diff(diff, 0, diff.appended, encoding_index))

    def list_names(self) -> list[str]:
        names = []
        for index, item in enumerate(self.items):
            names += self.nested[index].list_names() if index in self.nested else [item.name]
        return names

    def _apply_diff(
        self, flat_diff: _ListDiff, flat_index: int, appended: list[str], encoding_index: int
    ) -> Iterator[TextEdit]:
        """Apply the part of `flat_diff`, which indexes `list_names`, from `flat_index` on."""
        diff = _ListDiff(appended=appended)
        for index in range(len(self.items)):
            inner = self.nested.get(index)
            flat_indices = range(flat_index, flat_index + (len(inner.list_names()) if inner else 1))
            if flat_diff.removed.issuperset(flat_indices):
                diff.removed.add(index)
            elif inner:
                yield from inner._apply_diff(flat_diff, flat_index, [], encoding_index)
            elif flat_index in flat_diff.replaced:
                diff.replaced[index] = flat_diff.replaced[flat_index]
            if not inner:
                diff.inserted += [(index, n) for i, n in flat_diff.inserted if i == flat_index]
            if any(i in flat_indices for i in flat_diff.kept):
                diff.kept.append(index)
            flat_index = flat_indices.stop
        yield from self._write_items(diff, encoding_index)
        yield from self._remove_items(diff)

    def _write_items(self, diff: _ListDiff, encoding_index: int) -> Iterator[TextEdit]:
        def encode_name(name: str, adjacent: ListItem) -> str:
            encodings = self.format_item(name, self.text[adjacent.start : adjacent.end])
            return encodings[min(encoding_index, len(encodings) - 1)]

        for index, name in diff.inserted:
            item = self.items[index]
            yield TextEdit.insert(item.start, encode_name(name, item) + self._get_separator(item))
        for index, name in diff.replaced.items():
            item = self.items[index]
            yield TextEdit(item.start, item.end, encode_name(name, item))
        if diff.appended:
            last = self.items[diff.kept[-1] if diff.kept else -1]
            yield from self._append_items(last, [encode_name(name, last) for name in diff.appended])

    def _append_items(self, last: ListItem, encoded_names: list[str]) -> Iterator[TextEdit]:
        addition = "".join(self._get_separator(last) + name for name in encoded_names)
        suffix = self._match_suffix(last)
        if self.layout == "block":
            yield TextEdit.insert(find_line_end(self.text, last.end), addition)
        elif self.layout == "commented" and suffix["comment"] and "\n" in addition:
            yield TextEdit.insert(last.end, "" if suffix["comma"] else ",")
            yield TextEdit.insert(suffix.end(), addition.removeprefix(",") + suffix["comma"])
        else:
            yield TextEdit.insert(last.end, addition)

    def _get_separator(self, item: ListItem) -> str:
        """Return the text to put between `item` and a new adjacent item."""
        prefix = self._get_line_prefix(item)
        if self.layout == "block":
            return "\n" + prefix[: prefix.find("-") + 1] + get_indentation(prefix.partition("-")[2])
        if prefix.isspace():
            return f"{self.delimiter.strip()}\n{prefix}"
        if len(self.items) > 1:
            existing = self.text[self.items[0].end : self.items[1].start]
            if existing.strip(" ") == self.delimiter.strip():
                return existing
        return self.delimiter.strip() + " "

    def _remove_items(self, diff: _ListDiff) -> Iterator[TextEdit]:
        last_remaining = max(set(range(len(self.items))) - diff.removed, default=-1)
        # In `- - A`, the first line also starts the enclosing item, so it cannot be removed.
        is_compact = self._get_line_prefix(self.items[0]).split()[:2] == ["-", "-"]
        for index in diff.removed:
            item = self.items[index]
            if self.layout != "plain" and not is_compact:
                yield self._remove_preserving_comment(item)
            elif index > last_remaining >= 0:
                yield TextEdit(self.items[index - 1].end, item.end)
            elif index + 1 < len(self.items):
                yield TextEdit(item.start, self.items[index + 1].start)
            else:
                suffix = self._match_suffix(item)
                yield TextEdit(item.start, suffix.end("comma") if suffix["comma"] else item.end)

    def _remove_preserving_comment(self, item: ListItem) -> TextEdit:
        prefix, suffix = self._get_line_prefix(item), self._match_suffix(item)
        start = item.start - (len(prefix.lstrip()) if self.layout == "block" else 0)
        if suffix["comment"]:
            return TextEdit(start, suffix.start("comment"))
        starts_line = self.layout == "block" or not prefix.strip()
        if starts_line and suffix.end() == find_line_end(self.text, item.end):
            return TextEdit(item.start - len(prefix), suffix.end() + 1)
        return TextEdit(start, suffix.end())

    def _get_line_prefix(self, item: ListItem) -> str:
        return self.text[find_line_start(self.text, item.start) : item.start]

    def _match_suffix(self, item: ListItem) -> re.Match[str]:
        suffix = _ITEM_SUFFIX.match(self.text, item.end)
        assert suffix  # The pattern matches the empty string.
        return suffix


def _map_to_reader_names(names: list[str], reader_names: tuple[str, ...]) -> list[str] | None:
    """Return the reader's name for each of `names`, or None if the two cannot be paired.

    They differ where the reader decodes an escape or keeps a quote that this package does not.
    """
    if set(reader_names) <= set(names):
        return names
    distinct_names = [name for name in dict.fromkeys(names) if name]
    distinct_reader_names = dict.fromkeys(reader_names)
    if len(distinct_names) != len(distinct_reader_names):
        return None
    mapping = dict(zip(distinct_names, distinct_reader_names, strict=True))
    return [mapping.get(name, "") for name in names]


def _compute_diff(names: list[str], change: FieldChange) -> _ListDiff:
    """Diff `names` against `change.after`. Items that are not in `change.before` are kept."""
    diff, unmatched, pending = _ListDiff(), Counter(change.before), list(change.after)
    matched_indices = []
    for index, name in enumerate(names):
        if unmatched[name]:
            unmatched[name] -= 1
            matched_indices.append(index)
        elif name in change.before and name not in change.after:
            diff.removed.add(index)  # A duplicate, which the reader drops.
    for position, index in enumerate(matched_indices):
        name = names[index]
        while name in pending and pending[0] not in change.before:
            diff.inserted.append((index, pending.pop(0)))
        retained = (names[i] for i in matched_indices[position:] if names[i] in pending)
        if not pending or (name != pending[0] and next(retained, None) == pending[0]):
            diff.removed.add(index)
            continue
        diff.kept.append(index)
        if (new_name := pending.pop(0)) != name:
            diff.replaced[index] = new_name
    diff.appended = pending
    return diff


def format_verbatim(value: str) -> Sequence[str]:
    return [value]


def join_names(change: FieldChange) -> str | None:
    """Join `change.after` into a scalar, or return None if splitting it gives other names."""
    names = change.after
    if change.separator == "," and any("," in name for name in names):
        value = "; ".join(names) if len(names) > 1 else f"{names[0]};"
    else:
        value = (change.separator.strip() + " ").join(names)
    return value if tuple(split_value(value, change.separator)) == names else None


def format_values(
    change: FieldChange, format_value: ValueFormatter = format_verbatim
) -> Iterator[str]:
    """Yield the encodings of `change.after` as one scalar."""
    if (value := join_names(change)) is not None:
        yield from format_value(value)


@dataclass(frozen=True)
class PlainValue:
    """The scalar `text[start:end]`, without any quotes, which the reader may split into names."""

    text: str
    start: int
    end: int
    format_value: ValueFormatter = format_verbatim
    decode: Callable[[str], str] = str

    def generate_rewrites(self, change: FieldChange) -> Iterator[Rewrite]:
        if join_names(change) is None:
            return
        value = self.text[self.start : self.end]
        if change.separator == "," and _is_bracketed_list(value, change):
            inner = replace(self, start=self.start + 1, end=self.end - 1)
            yield from inner.generate_rewrites(change)
        elif value.strip() and change.separator:
            yield from self._rewrite_items(value, change)
        elif len(change.before) <= 1:
            space = " " if not value and self.text[self.start - 1] == ":" else ""
            for new_value in format_values(change, self.format_value):
                yield [TextEdit(self.start, self.end, space + new_value)]

    def _rewrite_items(self, value: str, change: FieldChange) -> Iterator[Rewrite]:
        delimiter = select_delimiter(self._mask_entities(value), change.separator)
        needs_semicolon = change.separator == "," and any("," in name for name in change.after)
        if needs_semicolon and delimiter == ",":
            value, delimiter = value.replace(",", ";"), ";"
        items = self._split_items(value, delimiter)
        if not items:
            for new_value in format_values(change, self.format_value):
                yield [TextEdit(self.start, self.end, new_value)]
            return
        keeps_quotes = _reader_keeps_quotes(change)
        if not keeps_quotes and any(value.count('"', item.start, item.end) == 1 for item in items):
            return  # A quoted name contains the delimiter, as in "Food, drink".

        def format_item(name: str, adjacent: str) -> list[str]:
            quote = adjacent[0] if _QUOTED.fullmatch(adjacent) and not keeps_quotes else ""
            return [quote + encoding + quote for encoding in self.format_value(name)]

        for rewrite in ListValue(value, items, format_item, delimiter).generate_rewrites(change):
            new_value = apply_edits(value, rewrite)
            if needs_semicolon and ";" not in self._mask_entities(new_value):
                new_value += ";"
            yield [TextEdit(self.start, self.end, new_value)]

    def _split_items(self, value: str, delimiter: str) -> list[ListItem]:
        items = []
        for match in ITEM_BY_DELIMITER[delimiter].finditer(self._mask_entities(value)):
            unfolded = re.sub(r"\s*\n\s*", " ", value[match.start() : match.end()])
            items.append(ListItem(*match.span(), self.decode(unfolded)))
        return items

    def _mask_entities(self, value: str) -> str:
        """Overwrite each entity that the reader decodes, so that its semicolon is no delimiter."""

        def mask_entity(match: re.Match[str]) -> str:
            return match[0] if self.decode(match[0]) == match[0] else "_" * len(match[0])

        return _HTML_ENTITY.sub(mask_entity, value)


def _reader_keeps_quotes(change: FieldChange) -> bool:
    """Return whether quotes are part of the names. Otherwise an edit must preserve them."""
    return any('"' in name or _QUOTED.fullmatch(name) for name in change.before)


def _is_bracketed_list(value: str, change: FieldChange) -> bool:
    is_part_of_name = any(name.startswith("[") for name in change.before)
    return bool(re.fullmatch(r"\[[^][]*\]", value)) and not is_part_of_name
