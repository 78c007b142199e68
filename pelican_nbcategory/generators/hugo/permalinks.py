"""The URLs of Hugo pages, relative to `baseURL`."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote_plus

from ...headers.front_matter import to_name_list
from ..field_values import as_mapping, get_string
from .config import HugoConfig
from .content_tree import ContentPath
from .metadata import MetadataResolver, PageMetadata, matches_target
from .values import sanitize_path, to_bool, to_lower, to_string

_TOKEN = re.compile(r"\\:|:(\w+)(?:\[(.+?)\])?", re.A)
_DATE_FORMATS = {
    **{"year": "%Y", "month": "%m", "day": "%d", "monthname": "%B", "weekdayname": "%A"},
    **{"weekday": "%w", "yearday": "%j", "2006": "%Y", "06": "%y", "01": "%m", "1": "%m"},
    **{"02": "%d", "2": "%d", "Jan": "%b", "January": "%B", "Mon": "%a", "Monday": "%A"},
    **{"15": "%H", "04": "%M", "05": "%S"},
}
_UNPADDED_TOKENS = ("yearday", "1", "2")
_URL_PUNCTUATION = "/@+$&,:;="


class OutputFormat(NamedTuple):
    suffix: str
    base_name: str = "index"
    directory: str = ""
    is_ugly: bool | None = None  # None follows the `uglyURLs` setting

    @property
    def is_html(self) -> bool:
        return self.suffix == "html"


HTML = OutputFormat("html")
_OUTPUT_FORMATS = {
    "html": HTML,
    "amp": OutputFormat("html", directory="amp"),
    "rss": OutputFormat("xml", is_ugly=False),
    "calendar": OutputFormat("ics"),
    "csv": OutputFormat("csv"),
    "json": OutputFormat("json"),
    "markdown": OutputFormat("md"),
}
_MEDIA_TYPE_SUFFIXES = {
    "text/html": "html",
    "text/plain": "txt",
    "text/markdown": "md",
    "application/json": "json",
    "application/xml": "xml",
    "application/rss+xml": "xml",
}


class UnknownUrlError(Exception):
    """A URL depends on a setting that is not modelled."""

    def __init__(self, message: str, pattern: str = "") -> None:
        super().__init__(message)
        self.pattern = pattern


def get_language_prefix(config: HugoConfig, lang: str) -> str:
    """Return what precedes a language's URLs: "", "/fr", or the URL of its own host."""
    if is_multihost(config):
        is_default = lang == config.default_lang
        return "" if is_default else get_string(config.languages[lang], "baseurl").rstrip("/")
    is_in_subdirectory = to_bool(config.values.get("defaultcontentlanguageinsubdir"))
    return f"/{lang}" if is_in_subdirectory or lang != config.default_lang else ""


def is_multihost(config: HugoConfig) -> bool:
    tables = as_mapping(config.values.get("languages")).values()
    return len(config.languages) > 1 and any("baseurl" in as_mapping(table) for table in tables)


def list_output_formats(config: HugoConfig, page: PageMetadata) -> Iterator[OutputFormat]:
    """Yield the formats in which a term page is written."""
    settings = config.languages[page.path.lang]
    names = page.fields.get("outputs", as_mapping(settings.get("outputs")).get("term"))
    for name in map(str.lower, ["html", "rss"] if names is None else to_name_list(names)):
        if name == "rss" and not config.is_kind_enabled(page.path.lang, name):
            continue
        options = as_mapping(as_mapping(settings.get("outputformats")).get(name))
        default = _OUTPUT_FORMATS.get(name, OutputFormat(""))
        media_type = get_string(options, "mediatype").lower()
        media_options = as_mapping(as_mapping(settings.get("mediatypes")).get(media_type))
        suffix = _MEDIA_TYPE_SUFFIXES.get(media_type, "") if media_type else default.suffix
        suffix = get_string(media_options, "suffixes") or suffix
        if not suffix or to_bool(options.get("root")):
            raise UnknownUrlError(f"`outputs` lists {name}, whose file name is unknown")
        is_ugly = True if to_bool(options.get("ugly")) else default.is_ugly
        yield OutputFormat(
            suffix,
            get_string(options, "basename") or default.base_name,
            get_string(options, "path") or default.directory,
            False if to_bool(options.get("nougly")) else is_ugly,
        )


class UrlBuilder:
    """Computes the URLs of one page."""

    def __init__(self, resolver: MetadataResolver, page: PageMetadata) -> None:
        self._resolver, self._page = resolver, page
        self._settings = resolver.config.languages[page.path.lang]
        self._keeps_case = to_bool(self._settings.get("disablepathtolower"))

    def get_url(self, output: OutputFormat = HTML) -> str:
        """Raises UnknownUrlError."""
        page, config = self._page, self._resolver.config
        prefix = get_language_prefix(config, page.path.lang)
        file_name = f"{output.base_name}.{output.suffix}"
        if url := to_string(page.fields.get("url")):
            path = self._expand(url) if ":" in url else url
            if path.endswith("/") or "." not in path:
                path += f"/{file_name}"
            if url.startswith("/") and not is_multihost(config):
                prefix = ""
        else:
            pattern = self._find_pattern()
            segments = self._expand(pattern).split("/") if pattern else self._get_default_segments()
            path = "/".join(segments)
            is_ugly = self._is_ugly(output) and bool(path.strip("/"))
            path = f"{path.rstrip('/')}.{output.suffix}" if is_ugly else path
            path = "/".join(map(self._sanitize, path.split("/")))
            path += "" if is_ugly else f"/{file_name}"
        path = posixpath.normpath("/" + f"{output.directory}/{path}".lstrip("/"))
        if path.endswith("/index.html"):
            path = path.removesuffix("index.html")
        return prefix + quote(path, safe=_URL_PUNCTUATION + "%", errors="replace")

    def _is_ugly(self, output: OutputFormat) -> bool:
        if output.is_ugly is not None:
            return output.is_ugly
        value = self._settings.get("uglyurls")
        is_ugly = to_bool(value.get(self._page.path.section) if isinstance(value, dict) else value)
        return is_ugly and self._page.kind in ("page", "term")

    def _get_default_segments(self) -> list[str]:
        page = self._page
        segments = [segment.replace(" ", "-") for segment in page.path.segments]
        if page.slug and page.kind == "page":
            segments[-1] = "" if page.slug == "index" else page.slug
        return segments

    def _find_pattern(self) -> str:
        page, rules = self._page, self._settings.get("permalinks")
        if page.kind == "home":
            return ""
        if isinstance(rules, list):
            for rule in map(as_mapping, rules):
                if matches_target(as_mapping(rule.get("target")), page.path, page.kind):
                    return get_string(rule, "pattern")
            return ""
        rules = as_mapping(rules)
        tables = [as_mapping(rules.get(page.kind))] + [rules] * (page.kind in ("page", "term"))
        patterns = {
            pattern
            for table in tables
            for section, pattern in table.items()
            if isinstance(pattern, str) and _is_in_section(page.path, section)
        }
        if len(patterns) > 1:  # Hugo picks one at random.
            message = f"`permalinks` has several patterns for {page.path.logical_path}"
            raise UnknownUrlError(message, min(patterns))
        return next(iter(patterns), "")

    def _expand(self, pattern: str) -> str:
        def replace(match: re.Match[str]) -> str:
            value = self._get_token_value(match[1], match[2]) if match[1] else ":"
            if value is None:
                message = f"`permalinks` has {pattern}, in which {match[0]} cannot be predicted"
                raise UnknownUrlError(message, pattern)
            return value

        return unquote_plus(_TOKEN.sub(replace, pattern))

    def _get_token_value(self, token: str, index: str | None) -> str | None:
        page = self._page
        base_name = "".join(page.path.segments[-1:])
        if token in _DATE_FORMATS:
            # A branch page without a date takes it from its newest descendant.
            value = page.date.strftime(_DATE_FORMATS[token]) if page.date else None
            return value.lstrip("0") if value and token in _UNPADDED_TOKENS else value
        if token.startswith("slug") and page.slug:
            return self._urlize(page.slug)
        match token:
            case "section":
                return page.path.section
            case "sections":
                return _slice_sections(self._list_sections(), index)
            case "title" | "slug":
                return self._get_title_slug()
            case "contentbasename" | "slugorcontentbasename":
                return self._urlize(base_name)
            case "filename" | "slugorfilename" if page.kind == "page":
                return self._urlize(base_name)
        return None

    def _get_title_slug(self) -> str | None:
        page = self._page
        has_file = (page.path.logical_path, page.path.lang) in self._resolver.branch_fields
        if page.kind == "page" or has_file or "title" in page.fields:
            return self._urlize(to_string(page.fields.get("title")))
        # Hugo capitalizes a generated title by a style guide, and pluralizes that of a section.
        if page.kind != "term" or self._keeps_case:
            return None
        return self._urlize("/".join(page.path.segments[1:]))

    def _list_sections(self) -> list[str]:
        """Return the segments of the nearest section: a top-level directory or a branch bundle."""
        path = self._page.path
        segments = path.logical_path.split("/")[1:]
        if path.is_branch:
            return segments
        segments.pop()
        while len(segments) > 1:
            if ("/" + "/".join(segments), path.lang) in self._resolver.branch_fields:
                break
            segments.pop()
        return segments

    def _urlize(self, text: str) -> str:
        """Hugo parses the text as a URL, which drops an empty fragment: "C#" becomes "c"."""
        head, separator, fragment = self._sanitize(text).partition("#")
        return head + separator + fragment if fragment else head

    def _sanitize(self, text: str) -> str:
        text = sanitize_path(text, remove_accents=to_bool(self._settings.get("removepathaccents")))
        return text if self._keeps_case else to_lower(text)


def _is_in_section(path: ContentPath, section: str) -> bool:
    if not (section := section.strip(" /")):
        return len(path.segments) == 1
    return f"{path.logical_path}/".startswith(f"/{section}/")


def _slice_sections(sections: list[str], index: str | None) -> str | None:
    """Apply Hugo's `[1]`, `[last]`, `[1:]` or `[:last]`."""
    bounds = (index or ":").replace("last", "-1").split(":")
    if len(bounds) > 2 or not all(re.fullmatch(r"-1|\d*", bound) for bound in bounds):
        return None
    if len(bounds) == 1:
        return "".join(sections[int(bounds[0]) :][:1])
    start, stop = (int(bound) if bound else None for bound in bounds)
    return "/".join(sections[start:stop])
