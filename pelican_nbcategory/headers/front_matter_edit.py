"""Edit YAML, TOML and JSON front matter. Each candidate edit is verified by parsing the result."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from .front_matter import FrontMatter, find_front_matter, find_unfenced_front_matter, flatten_names
from .front_matter_spans import FieldSpan, ValueSpan, locate_fields
from .scalars import escape_string, format_scalar_variants, get_quote_character, is_plain_scalar
from .text_edits import (
    FieldChange,
    Rewrite,
    TextEdit,
    apply_edits,
    find_line_end,
    find_line_start,
    remove_lines,
    split_value,
)
from .values import ListItem, ListLayout, ListValue, PlainValue, format_values

_MAX_INSERTION_POINTS = 40


@dataclass(frozen=True)
class FrontMatterEditor:
    text: str
    header: FrontMatter
    values: dict[str, Any]
    fields: list[FieldSpan]

    @classmethod
    def from_header(cls, text: str, header: FrontMatter) -> FrontMatterEditor | None:
        """Return None unless `header`, the front matter of `text`, is well-formed."""
        try:
            return cls(text, header, header.parse_fields(), locate_fields(header))
        except ValueError:
            return None

    def generate_rewrites(self, change: FieldChange) -> Iterator[Rewrite]:
        fields = self._find_fields(change)
        for field in reversed(fields):  # Most readers use the last of duplicate keys.
            removals = self._remove_field(field, change) if not change.after else ()
            for rewrite in chain(removals, self._rewrite_value(field.value, change)):
                if self._verify_rewrite(rewrite, field.key, change):
                    yield rewrite
        if not fields:
            key = change.format_key(self.fields[0].key if self.fields else "")
            for rewrite in self._insert_field(key, change):
                if self._verify_rewrite(rewrite, key, change):
                    yield rewrite

    def can_overwrite_line(self, change: FieldChange) -> bool:
        """Return whether replacing the key's YAML line loses no comment, anchor or other item."""
        for field in self._find_fields(change):
            value = field.value
            prefix = self.text[field.start : value.start].partition(":")[2]
            suffix = self.text[value.end : find_line_end(self.text, value.end)]
            is_enclosed = value.kind == "flow" or get_quote_character(self._get_source(value))
            if (
                (prefix + suffix).strip()
                or value.kind in ("block", "other")
                or len(value.items) > 1
            ):
                return False
            if is_enclosed and change.separator and change.before:
                return False
        return self.header.syntax == "YAML"

    def _find_fields(self, change: FieldChange) -> list[FieldSpan]:
        return [field for field in self.fields if change.matches_key(field.key)]

    def _get_source(self, value: ValueSpan) -> str:
        return self.text[value.start : value.end]

    def _rewrite_value(self, value: ValueSpan, change: FieldChange) -> Iterator[Rewrite]:
        if value.kind in ("flow", "block") and value.items:
            yield from self._to_list_value(value).generate_rewrites(change)
            return
        source = self._get_source(value)
        if value.kind == "flow":
            yield [TextEdit.insert(value.start + 1, self._join_flow_items(change, ""))]
        elif value.kind == "scalar" or source.startswith("*"):
            if value.name and change.separator:
                yield from self._rewrite_delimited_scalar(value, change)
            space = "" if source else " "
            prefer_list = change.as_list and (not value.name or len(change.after) != 1)
            for new_value in self._format_whole_values(change, source, prefer_list=prefer_list):
                yield [TextEdit(value.start, value.end, space + new_value)]

    def _remove_field(self, field: FieldSpan, change: FieldChange) -> Iterator[Rewrite]:
        """Yield the removal of `field`, unless it has a comment or an item not in `change`."""
        value = field.value
        names = self._to_list_value(value).list_names() if value.items else [value.name]
        if value.kind == "other" or len(set(names)) > len(change.before):
            return
        if self.header.syntax != "JSON":
            removal = remove_lines(self.text, field.start, value.end)
            if not self._has_comment(removal.start, removal.end, value.items or [value]):
                yield [removal]
        elif index := self.fields.index(field):
            yield [TextEdit(self.fields[index - 1].value.end, value.end)]
        else:
            yield [TextEdit(field.start, self.fields[1].start if self.fields[1:] else value.end)]

    def _has_comment(self, start: int, end: int, items: Iterable[ValueSpan]) -> bool:
        """Return whether `text[start:end]` has a comment outside of `items`."""
        deletions = (TextEdit(item.start, item.end) for item in items)
        return "#" in apply_edits(self.text[:end], deletions)[start:]

    def _to_list_value(self, value: ValueSpan) -> ListValue:
        items = [ListItem(item.start, item.end, item.name) for item in value.items]
        nested = {
            index: self._to_list_value(item)
            for index, item in enumerate(value.items)
            if item.kind in ("flow", "block") and item.items
        }
        if value.kind == "block":
            return ListValue(self.text, items, self._format_scalar, layout="block", nested=nested)
        has_comment = self._has_comment(value.start, value.end, value.items)
        layout: ListLayout = "commented" if has_comment else "plain"
        return ListValue(self.text, items, self._format_flow_item, layout=layout, nested=nested)

    def _rewrite_delimited_scalar(self, value: ValueSpan, change: FieldChange) -> Iterator[Rewrite]:
        quote = get_quote_character(self._get_source(value))
        start, end = value.start + len(quote), value.end - len(quote)
        content = PlainValue(self.text, start, end, lambda name: [escape_string(name, quote)])
        for rewrite in content.generate_rewrites(change):
            replacement = rewrite[0].replacement
            if quote or not replacement or is_plain_scalar(" ".join(replacement.split())):
                yield rewrite

    def _format_whole_values(
        self, change: FieldChange, adjacent: str, *, prefer_list: bool
    ) -> list[str]:
        scalars = list(format_values(change, lambda value: self._format_scalar(value, adjacent)))
        if not change.as_list:
            return scalars
        flow_list = f"[{self._join_flow_items(change, adjacent)}]"
        return [flow_list, *scalars] if prefer_list else [*scalars, flow_list]

    def _join_flow_items(self, change: FieldChange, adjacent: str) -> str:
        return ", ".join(self._format_flow_item(name, adjacent)[0] for name in change.after)

    def _insert_field(self, key: str, change: FieldChange) -> Iterator[Rewrite]:
        for value in self._format_whole_values(change, "", prefer_list=True):
            if self.header.syntax == "JSON":
                yield [self._insert_json_member(f'"{key}": {value}')]
                continue
            first_offset = self.fields[0].start if self.fields else self.header.start
            indent = self.text[find_line_start(self.text, first_offset) : first_offset]
            line = f"{indent}{key}{': ' if self.header.syntax == 'YAML' else ' = '}{value}"
            for offset in self._get_insertion_points():
                yield [TextEdit.insert(offset, "\n" + line)]

    def _get_insertion_points(self) -> list[int]:
        """Return line ends, last first. Pelican's built-in reader may stop before the last."""
        if self.header.syntax == "TOML":  # A top-level key must precede the first table.
            offset = self.fields[-1].value.end if self.fields else self.header.start - 1
            return [find_line_end(self.text, offset)]
        fields = [field for field in self.fields[:_MAX_INSERTION_POINTS] if field.start]
        before_keys = [find_line_start(self.text, field.start) - 1 for field in reversed(fields)]
        return [self.header.start + len(self.header.source) - 1, *before_keys]

    def _insert_json_member(self, member: str) -> TextEdit:
        if not self.fields:
            return TextEdit.insert(self.header.start + 1, member)
        last = self.fields[-1]
        whitespace = self.text[len(self.text[: last.start].rstrip()) : last.start]
        return TextEdit.insert(last.value.end, f",{whitespace}{member}")

    def _format_scalar(self, name: str, adjacent: str) -> list[str]:
        return format_scalar_variants(name, adjacent, self.header.syntax)

    def _format_flow_item(self, name: str, adjacent: str) -> list[str]:
        return format_scalar_variants(name, adjacent, self.header.syntax, in_flow=True)

    def _verify_rewrite(self, rewrite: Rewrite, key: str, change: FieldChange) -> bool:
        """Return whether `key` gains the new names and no other value, or alias, changes."""
        text = apply_edits(self.text[: self.header.body_start], rewrite)
        header = find_front_matter(text) or find_unfenced_front_matter(text)
        if not header or header.body_start < len(text):
            return False
        try:
            values = header.parse_fields()
        except ValueError:
            return False
        value = values.pop(key, None)
        names = flatten_names(value)
        if not isinstance(value, list):
            names = split_value("".join(names), change.separator)
        expected_values = {name: value for name, value in self.values.items() if name != key}
        added_names = set(change.after) - set(change.before)
        return repr(values) == repr(expected_values) and added_names <= set(names)
