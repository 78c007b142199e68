"""The effective metadata of a Hugo page: its front matter, cascades, dates and build options."""

import re
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import UserError
from ...headers import front_matter, metadata_formats
from ..field_values import (
    Fields,
    as_list,
    as_mapping,
    get_string,
    load_timezone,
    lowercase_keys,
    parse_date,
)
from ..site_files import read_prefix, split_front_matter
from .config import HugoConfig
from .content_tree import ContentPath, ContentTree, get_language_globs, matches_language
from .values import matches_glob, resolve_scalar, to_bool, to_string

_PUBLISH_KEYS = ["publishdate", "pubdate", "published"]
_DATE_KEY_ALIASES = {
    "publishdate": _PUBLISH_KEYS,
    "lastmod": ["lastmod", "modified"],
    "expirydate": ["expirydate", "unpublishdate"],
}
_DEFAULT_DATE_SOURCES = {
    "date": ["date", "publishdate", "lastmod"],
    "publishdate": ["publishdate", "date"],
    "expirydate": ["expirydate"],
}
_DATED_NAME = re.compile(r"(\d{4}-\d\d-\d\d)(?:[-_T ](\d\d)-(\d\d)-(\d\d))?(.*)", re.S | re.A)


class PageMetadata(NamedTuple):
    path: ContentPath
    kind: str  # "page", "home", "section", "taxonomy" or "term"
    fields: Fields  # its own over the cascaded ones
    params: Fields  # the same for custom keys, including those under `params`
    slug: str
    date: datetime | None
    date_source: str  # a front matter key, or a token such as ":git"
    is_draft: bool  # also if it is scheduled or expired
    depends_on_time: bool

    def get_build_option(self, name: str) -> str:
        """Return "always", "never", "link" or "local"."""
        if to_bool(self.fields.get("headless")):
            return "never"
        options = as_mapping(self.fields.get("build", self.fields.get("_build")))
        value = to_string(options.get(name))
        if value in ("false", "0"):
            return "never"
        return value if value in ("never", "link", "local") else "always"

    @property
    def publishes_terms(self) -> bool:
        return not self.is_draft and self.get_build_option("render") != "never"


def parse_header(text: str) -> tuple[dict[str, Any] | None, str]:
    """Return the YAML, TOML or JSON front matter (None if there is none) and the body.

    Raise ValueError for delimiters that Hugo rejects.
    """
    header = front_matter.find_front_matter(text)
    fields, body = split_front_matter(text, header)
    opening = text.lstrip()
    if header is None:
        if opening.startswith(("-", "+", "{")):
            raise ValueError(f"Hugo reads its first character, {opening[0]}, as a delimiter")
    elif header.syntax == "YAML":
        closing = text[header.start + len(header.source) :]
        if opening.startswith("----") or closing.startswith("..."):
            raise ValueError("Hugo requires --- before and after YAML front matter")
    return fields, body


def get_own_fields(header: Fields | None, text: str) -> dict[str, Any]:
    """Return `header`, or else the Org keywords of `text`, with keys in lower case."""
    fields = metadata_formats.parse_org_keywords(text) if header is None else header
    return dict(lowercase_keys(fields))


def matches_target(target: Fields, path: ContentPath, kind: str) -> bool:
    """Return whether the `target` of a cascade or permalink rule selects a page."""
    properties = {"path": path.logical_path, "kind": kind, "environment": "production"}
    for key, value in properties.items():
        if not matches_glob(get_string(target, key) or "**", value):
            return False
    return matches_language(get_language_globs(target), path.lang)


class MetadataResolver:
    """Reads the front matter of every branch page once, for its cascade and its URL."""

    def __init__(self, config: HugoConfig, tree: ContentTree) -> None:
        self.config, self.tree = config, tree
        self.branch_fields: dict[tuple[str, str], Fields] = {}  # by logical path and language
        for file, paths in tree.paths_by_file.items():
            for path in (path for path in paths if path.is_branch):
                self.branch_fields[path.logical_path, path.lang] = read_own_fields(file)

    def resolve(self, path: ContentPath, own: Fields) -> PageMetadata:
        settings, kind = self.config.languages[path.lang], self._get_kind(path)
        fields, params = dict(own), {**own, **as_mapping(own.get("params"))}
        for rule in self._list_cascade_rules(path, own):
            if matches_target(as_mapping(rule.get("target", rule.get("_target"))), path, kind):
                fields = rule | fields
                params = rule | as_mapping(rule.get("params")) | params

        date, date_source = _find_date("date", fields, settings, path)
        dated_fields = {"date": date} | fields
        start, start_source = _find_date("publishdate", dated_fields, settings, path)
        end, _ = _find_date("expirydate", dated_fields, settings, path)
        slug = to_string(fields.get("slug")).strip("-")
        if ":filename" in (date_source, start_source) and "slug" not in fields:
            slug = _DATED_NAME.sub(r"\5", path.segments[-1]).strip(" -_")

        is_future, expires_later = _is_future(start), _is_future(end)
        is_unpublished = "draft" not in fields and resolve_scalar(fields.get("published")) is False
        exclusions = {
            "builddrafts": to_bool(fields.get("draft")) or is_unpublished,
            "buildfuture": is_future,
            "buildexpired": end is not None and not expires_later,
        }
        is_draft = any(exclusions[key] and not to_bool(settings.get(key)) for key in exclusions)
        depends_on_time = is_future or expires_later
        return PageMetadata(
            path, kind, fields, params, slug, date, date_source, is_draft, depends_on_time
        )

    def _get_kind(self, path: ContentPath) -> str:
        if not path.is_branch:
            return "page"
        if not path.segments:
            return "home"
        if path.segments[0].lower() in self.config.get_taxonomies(path.lang).values():
            return "term" if len(path.segments) > 1 else "taxonomy"
        return "section"

    def _list_cascade_rules(self, path: ContentPath, own: Fields) -> list[dict[str, Any]]:
        """Return the page's own rules, then its ancestors', then the configuration's."""
        rules = [*as_list(own.get("cascade"))]
        ancestor = path.logical_path
        while ancestor != "/":
            ancestor = ancestor.rpartition("/")[0] or "/"
            rules += as_list(self.branch_fields.get((ancestor, path.lang), {}).get("cascade"))
        rules += as_list(self.config.languages[path.lang].get("cascade"))
        return list(map(as_mapping, rules))


def read_own_fields(file: Path) -> Fields:
    """Return no fields for an invalid header, unless it has a cascade that other pages need."""
    text = read_prefix(file, -1)
    try:
        return get_own_fields(parse_header(text)[0], text)
    except ValueError as error:
        if "cascade" in text.lower():
            raise UserError(f"Could not load {file}: {error}") from error
        return {}


def _find_date(
    name: str, fields: Fields, settings: Fields, path: ContentPath
) -> tuple[datetime | None, str]:
    """Return the date `name` and its source. A date from Git or the file system is None."""
    configured = front_matter.to_name_list(as_mapping(settings.get("frontmatter")).get(name))
    sources = []
    for source in map(str.lower, configured or [":default"]):
        for key in _DEFAULT_DATE_SOURCES[name] if source == ":default" else [source]:
            sources += _DATE_KEY_ALIASES.get(key, [key])
    zone = load_timezone(settings.get("timezone")) or UTC
    for source in sources:
        value = resolve_scalar(fields.get(source))
        if source == ":filemodtime" or (
            source == ":git" and to_bool(settings.get("enablegitinfo"))
        ):
            return None, source
        if source == ":filename" and (match := _DATED_NAME.match("".join(path.segments[-1:]))):
            value = match.expand(r"\1T\2:\3:\4" if match[2] else r"\1")
        if type(value) is int and 0 <= value < 2**36:
            return datetime.fromtimestamp(value, UTC), source
        if value and (date := parse_date(value, zone)):
            return date, source
    return None, ""


def _is_future(date: datetime | None) -> bool:
    return date is not None and date.timestamp() > time.time()
