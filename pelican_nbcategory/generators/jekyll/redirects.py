"""Redirects through jekyll-redirect-from."""

import json
import posixpath
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

from ...errors import UserError
from ...filesystem import compute_digest
from ...headers.text_edits import FieldChange
from ..base import Redirect
from ..redirect_fields import GENERATED_COMMENT, PlannedFiles, is_generated_page, parse_header
from .config import JekyllConfig
from .values import slugify

_REDIRECT_FROM_SYNTAX = FieldChange("redirect_from", (), (), as_list=True, exact_key=True)
_GENERATED_KEYS = ("permalink", "redirect_to")
_GENERATED_DIRECTORY = "redirects"


def plan_post_redirects(
    files: PlannedFiles, added_urls: dict[Path, str], posts: Iterable[Path], live_urls: set[str]
) -> None:
    """Add `added_urls` to `redirect_from`, and drop older entries for them or for `live_urls`."""
    live_files = set(map(get_output_file, live_urls))
    taken_files = live_files | set(map(get_output_file, added_urls.values()))
    for file in posts:
        urls = files.read_list(file, _REDIRECT_FROM_SYNTAX)
        kept = [url for url in urls if get_output_file(url) not in taken_files]
        if file in added_urls and get_output_file(added_urls[file]) not in live_files:
            kept.append(added_urls[file])
        if urls or kept:
            files.write_list(file, _REDIRECT_FROM_SYNTAX, kept)


def plan_page_redirects(
    files: PlannedFiles,
    config: JekyllConfig,
    moves: Sequence[Redirect],
    live_urls: set[str],
    *,
    create: bool,
) -> None:
    """A generated archive page has no front matter, so each redirect is a page of its own."""
    directory = config.source / _GENERATED_DIRECTORY
    targets = {move.old.url: move.new and move.new.url for move in moves if move.old_page}
    for file in sorted(directory.glob("*.html")):
        text = files.read_text(file) or ""
        if not is_generated_page(text, _GENERATED_KEYS):
            continue
        fields = parse_header(text) or {}
        url, target = (str(fields.get(key)) for key in _GENERATED_KEYS)
        new_target = targets.get(target, target)
        if url in live_urls or not new_target or (create and targets.get(url)):
            files.changes[file] = None
        elif new_target != target:
            files.changes[file] = _format_page(url, new_target)
    for url, new_url in targets.items() if create else ():
        if new_url and url not in live_urls:
            file = (
                directory / f"{slugify(unquote(url))[:40]}-{compute_digest(url.encode())[:6]}.html"
            )
            is_read = config.accepts(directory, config.source) and config.accepts(file, directory)
            if not is_read or files.read_text(file) is not None:
                raise UserError(f"Cannot redirect {url}: {file} exists, or `exclude` omits it")
            files.changes[file] = _format_page(url, new_url)


def get_output_file(url: str) -> str:
    """Return the file that Jekyll writes for `url`: /a, /a.html and a.html are the same."""
    path = "/" + unquote(url).lstrip("/")
    if path.endswith("/"):
        return path + "index.html"
    return path if posixpath.splitext(path)[1] else path + ".html"


def _format_page(url: str, target: str) -> str:
    fields = f"permalink: {json.dumps(url)}\nredirect_to: {json.dumps(target)}"
    return f"---\n{GENERATED_COMMENT}\n{fields}\n---\n"
