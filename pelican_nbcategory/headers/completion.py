"""Find the name that the cursor is on in a header field, and the edits that complete it."""

import re
from dataclasses import dataclass
from html import escape

from .locations import FieldLocation, ItemLocation, locate_field
from .scalars import escape_string, format_scalar_variants
from .text_edits import FieldChange, TextEdit, split_value


@dataclass(frozen=True)
class CompletionSlot:
    """The `item` of a field that a completion replaces. It is empty where a name can be added."""

    text: str
    field: FieldChange
    location: FieldLocation
    item: ItemLocation

    @property
    def other_items(self) -> list[ItemLocation]:
        return [item for item in self.location.items if item.start != self.item.start]

    def format_edits(self, name: str, *, parses_yaml: bool) -> list[TextEdit]:
        """Return the edit that replaces `item` with `name`, then any that the syntax also needs.

        `parses_yaml` is false if the site's reader takes YAML quotes as part of a name. The
        result is empty if this field cannot hold `name`.
        """
        location, field = self.location, self.field
        syntax = location.syntax
        is_parsed = syntax in ("TOML", "JSON") or (syntax == "YAML" and parses_yaml)
        is_split = location.layout == "scalar" or not is_parsed
        needs_other_separator = is_split and split_value(name, field.separator) != [name]
        if is_parsed and location.layout == "scalar" and field.as_list:
            is_unstarted = not self.other_items and not self.item.quote
            is_unstarted &= syntax != "YAML" or not self.item.name
            if needs_other_separator or is_unstarted:
                return self._convert_to_list(name)
        if not needs_other_separator:
            return self._replace_item(name, is_parsed=is_parsed)
        if field.separator != "," or ";" in name or location.layout != "scalar":
            return []
        # Pelican splits at semicolons if the value has any, so that a name can have a comma.
        if ";" in self.text[location.start : location.end]:
            return self._replace_item(name, is_parsed=is_parsed)
        commas = [
            TextEdit(offset, offset + 1, ";")
            for offset in range(location.start, location.end)
            if self.text[offset] == "," and not self.item.start <= offset < self.item.end
        ]
        return self._replace_item(name if commas else f"{name};", is_parsed=is_parsed) + commas

    def _replace_item(self, name: str, *, is_parsed: bool) -> list[TextEdit]:
        text, location = self.text, self.location
        start, end, _, quote = self.item
        if not quote:
            if location.syntax == "HTML":
                name = escape(name)
            elif is_parsed and location.layout == "scalar" and self.other_items:
                # One part of an unquoted scalar cannot be quoted on its own.
                if self._format_literal(f"a {name}") != f"a {name}":
                    return []
            elif is_parsed:
                name = self._format_literal(name)
            space = " " if text[start - 1] in ":=-" else ""
            return [TextEdit(start, end, space + name)]
        rest = text[end : location.end] if location.layout == "scalar" else text[end : end + 1]
        is_closed = quote in rest
        if is_parsed and not self._format_literal(name, quote).startswith(quote):
            return self._replace_range(
                start - 1, end + is_closed, "", self._format_literal(name), ""
            )
        content = escape_string(name, quote) if is_parsed else name
        return [TextEdit(start, end, content if is_closed else content + quote)]

    def _convert_to_list(self, name: str) -> list[TextEdit]:
        """Rewrite the whole scalar as a flow list."""
        literals = [
            (item, self._format_literal(item.name, in_flow=True)) for item in self.other_items
        ]
        prefix = "".join(f"{text}, " for item, text in literals if item.start < self.item.start)
        suffix = "".join(f", {text}" for item, text in literals if item.start > self.item.start)
        start, end = self.location.start, self.location.end
        end = max(start + len(self.text[start:end].rstrip()), self.item.end)
        literal = self._format_literal(name, in_flow=True)
        if self.text[start : self.item.start].isspace():
            return self._replace_range(self.item.start, end, f"[{prefix}", literal, f"{suffix}]")
        return self._replace_range(start, end, f" [{prefix}", literal, f"{suffix}]")

    def _replace_range(
        self, start: int, end: int, prefix: str, literal: str, suffix: str
    ) -> list[TextEdit]:
        """Replace `text[start:end]` with edits that do not overlap, the first of them on `item`."""
        item, edits = self.item, []
        if start < item.start:
            edits.append(TextEdit(start, item.start, prefix))
        else:
            literal = prefix + literal
        if item.end < end:
            edits.append(TextEdit(item.end, end, suffix))
        else:
            literal += suffix
        return [TextEdit(item.start, item.end, literal), *edits]

    def _format_literal(self, name: str, quote: str = "", *, in_flow: bool = False) -> str:
        syntax = self.location.syntax
        assert syntax in ("YAML", "TOML", "JSON")
        in_flow = in_flow or self.location.layout != "scalar"
        return format_scalar_variants(name, quote, syntax, in_flow=in_flow)[0]


def find_completion_slot(
    text: str, extension: str, field: FieldChange, offset: int
) -> CompletionSlot | None:
    """Return the slot of `field` at `offset`, or None. `text` has LF line endings."""
    location = locate_field(text, extension, field)
    if not location or not location.start <= offset <= location.end:
        return None
    item = _find_item(text, location, field.separator, offset)
    if not item or "\n" in text[item.start : item.end]:
        return None
    return CompletionSlot(text, field, location, item)


def _find_item(
    text: str, location: FieldLocation, separator: str, offset: int
) -> ItemLocation | None:
    """Return the item at `offset`, an empty item if a name can start there, or None."""
    splits_at_space = separator == " " and location.layout == "scalar"
    for item in location.items:
        if item.start <= offset <= item.end:
            return item
        # A space after a word can be part of a name that is being typed.
        if not splits_at_space and item.end < offset and not text[item.end : offset].strip(" "):
            return item._replace(end=offset)
        if not item.quote and offset < item.start and not text[offset : item.start].strip(" "):
            return item._replace(start=offset) if text[offset - 1] in ":=-,;[" else None
    before = text[location.start : offset]
    if re.search(r"(?:^|\s)#[^\n]*\Z", before) and location.syntax in ("YAML", "TOML"):
        return None
    if location.layout == "scalar":
        quote = location.items[0].quote if location.items and offset < location.end else ""
        follows_separator = splits_at_space or (separator and before.rstrip().endswith((",", ";")))
        is_slot = not location.items or (follows_separator and before.strip())
        return ItemLocation(offset, offset, "", quote) if is_slot else None
    openings = ("[", ",", "-") if location.layout == "block" else ("[", ",")
    previous = re.sub(r"(?:^|\s)#[^\n]*", "", before).rstrip()
    return ItemLocation(offset, offset, "") if previous.endswith(openings) else None
