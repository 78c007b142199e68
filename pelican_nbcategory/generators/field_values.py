"""Accessors for the untyped values of parsed front matter and configuration files."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, tzinfo
from typing import Any
lazy import zoneinfo

lazy from dateutil import parser as dateutil

from ..headers.front_matter import to_name_list

type Fields = Mapping[str, Any]

_DEFAULT_DATE = datetime(2000, 1, 1)


def get_string(fields: Fields, *keys: str) -> str:
    """Return the first non-empty scalar or list item under `keys`, or ""."""
    return next((name for key in keys for name in to_name_list(fields.get(key))), "")


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def as_mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def flatten_list(value: Any) -> list[Any]:
    """Return the non-null leaves of `value`, depth first."""
    if not isinstance(value, list):
        return as_list(value)
    return [leaf for item in value for leaf in flatten_list(item)]


def lowercase_keys(value: Any) -> Any:
    """Return `value` with the keys of every nested mapping in lower case."""
    if isinstance(value, dict):
        return {str(key).lower(): lowercase_keys(item) for key, item in value.items()}
    return [lowercase_keys(item) for item in value] if isinstance(value, list) else value


def merge_mappings(base: Fields, overrides: Fields) -> dict[str, Any]:
    """Return `base` updated recursively with `overrides`."""
    merged = dict(base)
    for key, value in overrides.items():
        are_mappings = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge_mappings(merged[key], value) if are_mappings else value
    return merged


def deduplicate(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


def parse_date(value: object, zone: tzinfo | None = UTC) -> datetime | None:
    """Parse a date in any common format. `zone` applies if `value` has no UTC offset."""
    if not re.search(r"\d{4}", text := str(value)):
        return None
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        try:
            date = dateutil.parse(text, default=_DEFAULT_DATE, tzinfos=lambda _, offset: offset)
            date.utcoffset()  # dateutil accepts an offset above 24 hours, which raises here.
        except ValueError, OverflowError:
            return None
    if not 1 < date.year < 9999:  # A time zone conversion could overflow in these years.
        return datetime(9998, 1, 1, tzinfo=zone) if date.year > 1 else None
    return date if date.tzinfo else date.replace(tzinfo=zone)


def load_timezone(name: object) -> tzinfo | None:
    try:
        return zoneinfo.ZoneInfo(str(name)) if name else None
    except zoneinfo.ZoneInfoNotFoundError, ValueError, OSError:
        return None
