"""Write a page for each rule in the site's redirects file."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..errors import UserError, describe_error
from ..filesystem import read_source, to_posix_path, write_atomically
from ..generators.pelican.redirects import RedirectRule, is_comment, normalize_url, parse_rule

_MARKER = "pelican-nbcategory redirect"
_MAX_MARKER_OFFSET = 300
_PAGE = f"""\
<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta name="generator" content="{_MARKER}">
<title>{{url}}</title>
<link rel="canonical" href="{{canonical_url}}">
<meta http-equiv="refresh" content="0; url={{url}}">
</head>
<body><a href="{{url}}">{{url}}</a></body>
</html>
"""


class RedirectWriter:
    """Create it before Pelican writes anything, and pass it each page that Pelican writes.

    A file at an old path is replaced only if it is left over from an earlier build. A
    development build can have other URLs, so a missing target is reported only if `is_production`.
    """

    def __init__(self, file: Path, settings: dict[str, Any], *, is_production: bool) -> None:
        self._file, self._settings, self._is_production = file, settings, is_production
        self._output_directory = Path(settings["OUTPUT_PATH"]).resolve()
        try:
            lines = file.read_text("utf-8").split("\n")
        except (OSError, UnicodeError) as error:
            raise UserError(f"{file.name} could not be read: {describe_error(error)}") from error
        self._rules = {
            n: parse_rule(line) for n, line in enumerate(lines, 1) if not is_comment(line)
        }
        self._initial_signatures = {
            rule.old_path: _get_signature(self._output_directory / rule.old_path)
            for rule in filter(None, self._rules.values())
        }
        self._written_paths: set[str] = set()
        self._public_urls: set[str] = set()

    def record_page(self, context: dict[str, Any]) -> None:
        """`context` is a written page's template context, of the main site or of a subsite."""
        prefix = to_posix_path(
            os.path.relpath(context["OUTPUT_PATH"], self._settings["OUTPUT_PATH"])
        )
        urls = [str(context["output_file"])]
        self._written_paths.add(posixpath.normpath(f"{prefix}/{urls[0]}"))
        content = context.get("article") or context.get("page")
        if getattr(content, "status", "published") != "published":
            return
        subject = content or context.get("category") or context.get("tag")
        urls.append(str(getattr(subject, "url", urls[0])))
        prefix = "" if prefix == "." else f"{prefix}/"
        self._public_urls.update(normalize_url(prefix + url.lstrip("/")) for url in urls)

    def write_pages(self, static_paths: Iterable[str]) -> Iterator[str]:
        """Yield a message for each line that gives no page, unless a real page has its path."""
        self._written_paths.update(map(to_posix_path, static_paths))
        for line_number, rule in self._rules.items():
            try:
                if rule is None:
                    raise UserError("expected an old path and a new URL")
                if not self._has_real_page(rule.old_path):
                    self._write_page(rule)
            except (UserError, OSError, ValueError) as error:
                yield f"{self._file.name}:{line_number}: no redirect: {describe_error(error)}"

    def _has_real_page(self, path: str) -> bool:
        """Feeds and plugins bypass `record_page`, so a file that this build changed counts too."""
        file = self._output_directory / path
        if posixpath.normpath(path) in self._written_paths:
            return True
        if _is_redirect_page(file) or (signature := _get_signature(file)) is None:
            return False
        is_retained = path.partition("/")[0] in self._settings["OUTPUT_RETENTION"]
        return is_retained or signature != self._initial_signatures[path]

    def _write_page(self, rule: RedirectRule) -> None:
        file = self._output_directory / rule.old_path
        if not file.resolve().is_relative_to(self._output_directory):
            raise UserError(f"{rule.old_path} is outside the output directory")
        if normalize_url(rule.new_url) not in self._public_urls:
            if _is_redirect_page(file):
                file.unlink()
            if self._is_production:
                raise UserError(f"this build publishes no page at {rule.new_url}")
            return
        url_path, site_url = quote(rule.new_url, safe="/%+,:=@"), self._settings["SITEURL"]
        depth = posixpath.normpath(rule.old_path).count("/")
        relative_url = ("../" * depth or "./") + url_path
        canonical_url = f"{site_url}/{url_path}" if site_url else relative_url
        url = relative_url if self._settings["RELATIVE_URLS"] else canonical_url
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, _PAGE.format(url=escape(url), canonical_url=escape(canonical_url)))


def _get_signature(file: Path) -> tuple[int, int, int] | None:
    with suppress(OSError, ValueError):
        status = file.stat()
        return status.st_ino, status.st_mtime_ns, status.st_ctime_ns
    return None


def _is_redirect_page(file: Path) -> bool:
    with suppress(OSError):
        return _MARKER.encode() in read_source(file, _MAX_MARKER_OFFSET)
    return False
