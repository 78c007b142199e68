"""The redirects file, which edits maintain and the plugin turns into pages."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from ..base import Redirect

REDIRECTS_FILE = "nbcategory-redirects.txt"
_HEADER = (
    "# pelican-nbcategory writes a redirect page for each line. Commit this file with the site.",
    "# Columns: the old file in the output directory, and the new URL relative to SITEURL.",
)
_RULE = re.compile(r"\ufeff?\s*([^\s#\ufeff]\S*)\s+([^\s#]\S*)(\s+#.*)?\s*")
_COMMENT = re.compile(r"\ufeff?\s*(#.*)?\s*")
_ESCAPED_CHARACTER = re.compile(r"[\s%#]")


class RedirectRule(NamedTuple):
    old_path: str  # relative to the output directory
    new_url: str  # relative to SITEURL


def is_comment(line: str) -> bool:
    return _COMMENT.fullmatch(line) is not None


def parse_rule(line: str) -> RedirectRule | None:
    if not (match := _RULE.fullmatch(line)):
        return None
    old_path = unquote(match[1])
    if old_path.endswith("/"):
        old_path += "index.html"
    return RedirectRule(old_path.lstrip("/"), unquote(match[2]).lstrip("/"))


def normalize_url(url: str) -> str:
    """Return a key that is equal for the spellings of one directory's URL."""
    return f"/{url}".removesuffix("/index.html").strip("/")


def update_redirects(text: str | None, moves: Sequence[Redirect], *, create: bool) -> str | None:
    """Return the file's `text` after `moves`, or None if there is to be no file.

    Existing rules follow their targets, and a rule is removed if a page moves to its old path.
    With `create`, each move gets a rule. All other lines are preserved.
    """
    pairs = [(move.old, move.new) for move in moves if move.new is not None]
    new_urls = {normalize_url(old.url): new.url for old, new in pairs}
    occupied_paths = {new.save_as for _, new in pairs}
    new_rules = {}
    if create:
        new_rules = {old.save_as: new.url for old, new in pairs if old.save_as}
    obsolete_paths = occupied_paths | new_rules.keys()

    newline = "\r\n" if "\r\n" in (text or "") else "\n"
    old_lines = list(_HEADER) if text is None else text.removesuffix(newline).split(newline)
    lines = []
    for line in old_lines:
        if (rule := parse_rule(line)) is None:
            lines.append(line)
        elif rule.old_path not in obsolete_paths:
            new_url = new_urls.get(normalize_url(rule.new_url))
            lines.append(line if new_url is None else _format_rule(rule.old_path, new_url))
    for old_path in sorted(new_rules.keys() - occupied_paths):
        lines.append(_format_rule(old_path, new_rules[old_path]))
    if lines == old_lines:
        return text
    return None if tuple(lines) == _HEADER else "".join(line + newline for line in lines)


def _format_rule(old_path: str, new_url: str) -> str:
    columns = (old_path, new_url or "/")
    return " ".join(_ESCAPED_CHARACTER.sub(lambda m: quote(m[0]), column) for column in columns)
