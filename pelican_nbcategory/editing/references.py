"""Search a site's own text files for URLs and term names that a change removes."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ..filesystem import MAX_POST_BYTES, read_source
from ..generators.base import Reference

_MAX_URL_SEGMENTS = 20
# Up to this many URLs, a substring test rejects a file faster than the link pattern does.
_MAX_PREFILTER_URLS = 20
_DELIMITERS = r"""\s"'<>()\[\]{}`|="""
# A whole token that contains a slash or a file extension. The lookbehind keeps the scan linear.
_LINK = re.compile(
    rf"(?<![^{_DELIMITERS}])(?=[^{_DELIMITERS}]*?(?:/|\.(?:html?|xml)\b))[^{_DELIMITERS}]++"
)
_HOST = re.compile(r"(?:[a-z]+:)?//(?:www\.)?([^/:]*)[^/]*", re.I)
_TEMPLATE_TAG = re.compile(r"\{[{%]")
# A name is a reference if it is a whole value, a list item or a key of the taxonomy's table.
# Elsewhere it is an ordinary word of prose or code.
_VALUE_START = re.compile(r"""(?:["'`\[(,:=>]|^\s*[-*])\s*$""")
_VALUE_END = re.compile(r"""\s*(?:["'`\]),<}|]|[-%>]+\}|\s#|$)""")
_MEMBER_START = re.compile(r"(?:categories|tags)\.$", re.I)
_MARKUP_ATTRIBUTE = re.compile(r"""\b(?:class|id|rel|role|type)=["']$""")
_DATA_DIRECTORIES = frozenset({"data", "_data", "i18n"})
_CONTEXT_LENGTH = 80


class RemovedName(NamedTuple):
    """`is_case_sensitive` is true if another letter case of `name` remains in use."""

    name: str
    description: str
    is_case_sensitive: bool = False


def read_site_text(file: Path) -> str | None:
    """Return the text of `file` for searching, or None if it is absent, oversize or binary."""
    try:
        if file.stat().st_size > MAX_POST_BYTES:
            return None
        source = read_source(file)
    except OSError:
        return None
    return None if b"\0" in source[:1024] else source.decode(errors="replace")


def find_url_references(
    texts: Mapping[Path, str], urls: Iterable[str], site_url: str
) -> Iterator[Reference]:
    """Yield each link that ends in one of `urls`, unless its host differs from `site_url`'s."""
    urls_by_path = {path: url for url in urls if (path := _normalize_url(url))}
    site_host = _get_host(site_url)
    stems = {path.rpartition("/")[2] for path in urls_by_path}
    can_prefilter = len(stems) <= _MAX_PREFILTER_URLS and all(map(_is_unescaped, stems))
    for file, text in texts.items() if urls_by_path else ():
        if can_prefilter and not any(stem in text for stem in stems):
            continue
        get_line_number = _create_line_counter(text)
        for link in _LINK.finditer(text):
            segments = _normalize_url(link[0]).split("/")[-_MAX_URL_SEGMENTS:]
            if segments[-1] not in stems or (
                site_host and _get_host(link[0]) not in ("", site_host)
            ):
                continue
            suffixes = ("/".join(segments[start:]) for start in range(len(segments)))
            if url := next(filter(None, map(urls_by_path.get, suffixes)), None):
                yield Reference(file, get_line_number(link.start()), url)


def find_name_references(
    texts: Mapping[Path, str], post_files: Iterable[Path], names: Iterable[RemovedName]
) -> Iterator[Reference]:
    """Yield each whole-name use of `names`. In `post_files`, only template tags are searched."""
    names_by_text = {removed.name.lower(): removed for removed in names if removed.name}
    if not names_by_text:
        return
    alternatives = "|".join(map(re.escape, sorted(names_by_text, key=len, reverse=True)))
    pattern = re.compile(rf"(?<!\w)(?:{alternatives})(?![\w+#])", re.I)
    post_files = set(post_files)
    for file, text in texts.items():
        is_post, is_data = file in post_files, not _DATA_DIRECTORIES.isdisjoint(file.parts[-3:])
        if not (_TEMPLATE_TAG if is_post else pattern).search(text):
            continue
        for line_number, line in enumerate(text.split("\n"), 1):
            if is_post and not _TEMPLATE_TAG.search(line):
                continue
            for match in pattern.finditer(line := unicodedata.normalize("NFC", line)):
                removed = names_by_text.get(match[0].lower())
                if removed is None or (removed.is_case_sensitive and match[0] != removed.name):
                    continue
                if _is_whole_value(line, match, allow_key=is_data):
                    yield Reference(file, line_number, removed.description)


def _is_whole_value(line: str, match: re.Match[str], *, allow_key: bool) -> bool:
    prefix = line[max(match.start() - _CONTEXT_LENGTH, 0) : match.start()]
    suffix = line[match.end() : match.end() + _CONTEXT_LENGTH]
    if _MEMBER_START.search(prefix):
        return not re.match(r"-\w", suffix)
    if allow_key and not prefix.strip(" \t[") and suffix.lstrip().startswith((":", "=", "]")):
        return True
    if _MARKUP_ATTRIBUTE.search(prefix):
        return False
    return bool(_VALUE_START.search(prefix) and _VALUE_END.match(suffix))


def _normalize_url(url: str) -> str:
    """Return the decoded path, without the parts that a link may add or omit."""
    path = re.split("[#?]", url, maxsplit=1)[0].rstrip(".,;:!")
    if host := _HOST.match(path):
        path = path[host.end() :]
    path = unicodedata.normalize("NFC", unquote(path))
    return f"/{path}".removesuffix("/index.html").removesuffix(".html").strip("/")


def _get_host(url: str) -> str:
    host = _HOST.match(url)
    return host[1].lower() if host else ""


def _is_unescaped(segment: str) -> bool:
    """Return whether every link spells `segment` the same way, with no percent-encoding."""
    return re.fullmatch(r"[A-Za-z0-9._-]+", segment) is not None


def _create_line_counter(text: str) -> Callable[[int], int]:
    """Return a function from increasing offsets in `text` to line numbers, linear in total."""
    previous_offset, line_number = 0, 1

    def get_line_number(offset: int) -> int:
        nonlocal previous_offset, line_number
        line_number += text.count("\n", previous_offset, offset)
        previous_offset = offset
        return line_number

    return get_line_number
