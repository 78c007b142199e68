"""The journal's record of one changed file, and the reversal of that change."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple, Self

from .. import headers
from ..errors import UserError
from ..filesystem import compute_digest


class FileRecord(NamedTuple):
    """`before` and `after` run up to the last changed line, and are None for an absent file.

    The digests are of the whole file. `is_post` is false for a file that implements redirects.
    """

    path: str
    before: str | None
    after: str | None
    before_digest: str
    after_digest: str
    is_post: bool = True

    @classmethod
    def from_texts(
        cls, path: str, before: str | None, after: str | None, *, is_post: bool = True
    ) -> Self:
        digests = _compute_text_digest(before), _compute_text_digest(after)
        if before is not None and after is not None:
            old_lines, new_lines = _split_lines(before), _split_lines(after)
            while len(old_lines) > 1 and len(new_lines) > 1 and old_lines[-1] == new_lines[-1]:
                del old_lines[-1], new_lines[-1]
            before, after = "".join(old_lines), "".join(new_lines)
        return cls(path, before, after, *digests, is_post)

    @property
    def removed_lines(self) -> list[str]:
        new_lines = set(_split_bare_lines(self.after or ""))
        return [line for line in _split_bare_lines(self.before or "") if line not in new_lines]

    def is_unmodified(self, text: str | None) -> bool:
        """Return whether the file's current `text` is exactly what the change wrote."""
        return _compute_text_digest(text) == self.after_digest

    def revert_text(self, text: str | None) -> str | None:
        """Return `text` without this change but with all later ones; None is an absent file.

        Return `text` itself if it does not have the change. Raise `UserError` on a conflict.
        """
        before, after = self.before, self.after
        if text is None:
            if after is not None and before is not None:
                raise UserError("it has been moved or deleted")
            return before
        if self.is_unmodified(text) and after is not None:
            return None if before is None else before + text[len(after) :]
        if _compute_text_digest(text) == self.before_digest:
            return text
        if before is None or after is None:
            raise UserError("it has been edited since")
        if text.startswith(before) and not after.startswith(before):
            return text
        return self._revert_lines(text, _split_bare_lines(before), _split_bare_lines(after))

    def _revert_lines(self, text: str, old_lines: Sequence[str], new_lines: Sequence[str]) -> str:
        """Apply the reverse diff to the lines of `text` that still match `new_lines`."""
        extension = self.path.rpartition(".")[2]
        header_end = headers.find_header_end(text, extension) if self.is_post else None
        lines, header_lines = _split_lines(text), _split_bare_lines(text[:header_end])
        blocks = SequenceMatcher(None, new_lines, header_lines, False).get_matching_blocks()
        current_index = {block.a + i: block.b + i for block in blocks for i in range(block.size)}
        opcodes = SequenceMatcher(None, new_lines, old_lines, False).get_opcodes()
        for action, start, stop, old_start, old_stop in reversed(opcodes):
            if action == "equal":
                continue
            if start == stop:  # A removed line is reinserted below its former predecessor.
                indices = [current_index[start - 1] + 1] if start - 1 in current_index else []
            else:
                indices = [current_index[i] for i in range(start, stop) if i in current_index]
            if len(indices) < max(stop - start, 1) or indices[-1] - indices[0] >= len(indices):
                if action == "delete" and not indices:
                    continue  # The author has deleted or rewritten the added line.
                raise UserError("the same lines have been edited since")
            line_ending = lines[0][len(lines[0].rstrip("\r\n")) :]
            restored_lines = [line + line_ending for line in old_lines[old_start:old_stop]]
            lines[indices[0] : indices[0] + stop - start] = restored_lines
        return "".join(lines)


def _compute_text_digest(text: str | None) -> str:
    return "" if text is None else compute_digest(text.encode())


def _split_lines(text: str) -> list[str]:
    """Split at CR, LF and CRLF only. `str.splitlines` also splits at form feeds and U+2028."""
    return [line.decode() for line in text.encode().splitlines(keepends=True)]


def _split_bare_lines(text: str) -> list[str]:
    return [line.rstrip("\r\n") for line in _split_lines(text)]
