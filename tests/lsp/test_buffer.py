import random
import re
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.workspace import PositionCodec

from pelican_nbcategory.lsp.buffer import Buffer

PIECES = [*"a語😀\f\u2028", "\n", "\r\n", "\n"]
ENCODINGS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def get_index(text, position, encoding):
    """Decode `position` as the specification defines it."""
    codec, unit_size = ENCODINGS[encoding]
    lines = re.findall(r"[^\n]*\n?", text)
    prefix = lines[position.line].encode(codec)[: position.character * unit_size].decode(codec)
    return len("".join(lines[: position.line]) + prefix)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_buffer_positions_and_edits_round_trip(encoding):
    rng = random.Random(encoding)
    for _ in range(300):
        old, new = ("".join(rng.choices(PIECES, k=rng.randrange(8))) for _ in range(2))
        old = rng.choice(["", "\ufeff"]) + old
        buffer = Buffer("", Path("a.md"), old, 1, PositionCodec(encoding))
        offset = rng.randint(0, len(buffer.source.normalized))
        position = buffer.get_range(offset, offset).start
        assert get_index(old, position, encoding) == buffer.source.to_source_offset(offset)
        assert buffer.get_offset(position) == offset
        for expected in (new, old + new, new + old):
            edit = buffer.compute_edit(expected)
            start, end = (get_index(old, p, encoding) for p in (edit.range.start, edit.range.end))
            assert old[:start] + edit.new_text + old[end:] == expected


def test_get_offset_clamps_position():
    buffer = Buffer("", Path("a.md"), "ab\r\nc", 1, PositionCodec())
    assert [buffer.get_offset(types.Position(*p)) for p in [(0, 99), (99, 0)]] == [2, 4]
