"""An open document, and conversions between its offsets and the client's positions."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from ..headers import TextRange
from ..headers.editor import Position, SourceText

# pygls splits with str.splitlines, which also breaks at form feeds and U+2028. LSP does not.
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")


@dataclass(frozen=True)
class Buffer:
    """One version of a document. An offset refers to `source.normalized`."""

    uri: str
    file: Path
    text: str
    version: int | None
    codec: PositionCodec

    @property
    def extension(self) -> str:
        return self.file.suffix.removeprefix(".")

    @cached_property
    def content(self) -> bytes:
        return self.text.encode(errors="surrogatepass")

    @cached_property
    def source(self) -> SourceText:
        return SourceText(self.text)

    @cached_property
    def _lines(self) -> list[str]:
        return _LINE.findall(self.text)

    def get_offset(self, position: types.Position) -> int:
        """Convert `position`, clamped to its line and to the document."""
        if position.line >= len(self._lines):
            return len(self.source.normalized)
        line = self._lines[position.line].rstrip("\r\n")
        character = min(position.character, self.codec.client_num_units(line))
        column = self.codec.position_from_client_units([line], types.Position(0, character))
        prefix = "".join(self._lines[: position.line]) + line[: column.character]
        return len(SourceText(prefix).normalized)

    def get_range(self, start: int, end: int) -> types.Range:
        return self.convert_range(self.source.get_range(start, end))

    def convert_range(self, text_range: TextRange) -> types.Range:
        return types.Range(*map(self._convert_position, text_range))

    def compute_edit(self, new_text: str) -> types.TextEdit:
        """Return the edit that gives `new_text`, from the first to the last changed line."""
        old_lines, new_lines = self._lines, _LINE.findall(new_text)
        start, old_end, new_end = 0, len(old_lines), len(new_lines)
        while start < min(old_end, new_end) - 1 and old_lines[start] == new_lines[start]:
            start += 1
        while start < min(old_end, new_end) and old_lines[old_end - 1] == new_lines[new_end - 1]:
            old_end, new_end = old_end - 1, new_end - 1
        end = Position(old_end, 0)
        if start < old_end and not old_lines[old_end - 1].endswith(("\r", "\n")):
            end = Position(old_end - 1, len(old_lines[old_end - 1]))
        text_range = self.convert_range(TextRange(Position(start, 0), end))
        return types.TextEdit(text_range, "".join(new_lines[start:new_end]))

    def _convert_position(self, position: Position) -> types.Position:
        prefix = self._lines[position.line][: position.column]
        return types.Position(position.line, self.codec.client_num_units(prefix))
