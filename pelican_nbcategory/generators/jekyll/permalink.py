"""Expand a Jekyll permalink template."""

import posixpath
import re
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone, tzinfo
from typing import NamedTuple
from urllib.parse import quote

from .values import slugify, to_lower

PERMALINK_STYLES = {
    "none": "/:categories/:title:output_ext",
    "date": "/:categories/:year/:month/:day/:title:output_ext",
    "ordinal": "/:categories/:year/:y_day/:title:output_ext",
    "pretty": "/:categories/:year/:month/:day/:title/",
    "weekdate": "/:categories/:year/W:week/:short_day/:title:output_ext",
}
_PLACEHOLDER = re.compile(r":([a-z]+(?:_[a-z]+)*)")
_DATE_FORMATS = {
    **{"year": "%Y", "short_year": "%y", "w_year": "%G", "week": "%V"},
    **{"month": "%m", "i_month": "%m", "short_month": "%b", "long_month": "%B"},
    **{"day": "%d", "i_day": "%d", "y_day": "%j", "w_day": "%u", "short_day": "%a"},
    **{"long_day": "%A", "hour": "%H", "minute": "%M", "second": "%S"},
}
_CATEGORY_PLACEHOLDERS = ("categories", "slugified_categories")
_PLACEHOLDERS = {
    *(*_DATE_FORMATS, *_CATEGORY_PLACEHOLDERS),
    *("title", "slug", "name", "path", "collection", "output_ext"),
}
# A date part that is equal at these offsets is equal in every time zone.
_EXTREME_ZONES = [timezone(timedelta(hours=hours)) for hours in (-12, 5.75, 14)]
# Jekyll parses each value as a URI, and aborts if it has an invalid scheme or an authority.
_INVALID_URI = re.compile(r"(?![a-z][a-z0-9+.-]*:)[^:/?#]+:|(?:[^:/?#]+:)?//|[^:/?#]+:$")


class Permalink(NamedTuple):
    template: str
    categories: Sequence[str]
    collection: str
    slug: str
    path: str  # from the collection's directory, without the extension
    output_ext: str | None
    date: datetime | None  # naive if it is local time; None if Ruby may parse it differently
    zone: tzinfo | None  # None if it is that of the machine that builds the site

    @property
    def has_category(self) -> bool:
        return any(name in _CATEGORY_PLACEHOLDERS for name in _PLACEHOLDER.findall(self.template))

    def find_unknown_placeholder(self) -> str:
        """Return the name of a placeholder that only a plugin can provide, or ""."""
        names = _PLACEHOLDER.findall(self.template)
        return next((name for name in names if name not in _PLACEHOLDERS), "")

    def get_url(self) -> str:
        """Return the URL in a build on this machine. An unknown part stays a placeholder."""
        return self._expand([self.zone])

    def get_portable_url(self) -> str:
        """Return the URL with a placeholder for each part that may differ on another machine."""
        return self._expand([self.zone] if self.zone else _EXTREME_ZONES)

    def is_certain(self) -> bool:
        return not _PLACEHOLDER.search(self.get_portable_url())

    def _expand(self, zones: Sequence[tzinfo | None]) -> str:
        def replace(match: re.Match[str]) -> str:
            value, *other_values = {self._get_value(match[1], zone) for zone in zones}
            if value is None or other_values:
                return match[0]
            if _INVALID_URI.match(value):
                raise ValueError(f"Jekyll cannot put “{value}” in its URL, as {match[0]}")
            return escape_path(value)

        return sanitize_url(_PLACEHOLDER.sub(replace, self.template))

    def _get_value(self, name: str, zone: tzinfo | None) -> str | None:
        if name in _DATE_FORMATS and self.date:
            date = self.date.astimezone(zone) if self.date.tzinfo else self.date
            return date.strftime(_DATE_FORMATS[name]).lstrip("0" * name.startswith("i_"))
        match name:
            case "categories":
                return "/".join(dict.fromkeys(map(to_lower, self.categories)))
            case "slugified_categories":
                return "/".join(dict.fromkeys(map(slugify, self.categories)))
            case "title":
                return slugify(self.slug, "pretty", keep_case=True)
            case "slug":
                return slugify(self.slug)
            case "name":
                return slugify(posixpath.basename(self.path))
            case "path":
                return self.path.rstrip(".")
        return {"output_ext": self.output_ext, "collection": self.collection}.get(name)


def escape_path(value: str) -> str:
    return quote(value, safe="/!$&'()*+,;=:@?", errors="replace")


def sanitize_url(url: str) -> str:
    return re.sub("/+", "/", f"/{url}".replace("..", "/").replace("./", ""))
