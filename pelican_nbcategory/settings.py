"""Parse and validate the NBCATEGORY_ settings."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple
lazy import difflib

from .filesystem import to_posix_path
from .verdict import FAIL_ON_VERDICTS, Verdict

PREFIX = "NBCATEGORY_"
FAIL_ON_CHOICES = ", ".join(verdict for verdict in Verdict if verdict in FAIL_ON_VERDICTS)
MAX_RELATED_POSTS = 20
# A setting with one of these prefixes is meant for this plugin, even if it is misspelled.
_RECOGNIZED_PREFIXES = ("NBCATEGOR", "NB_CATEGOR")


@dataclass(frozen=True)
class Settings:
    state_directory: str = ".nbcategory"
    audit_save_as: str | None = None
    fail_on: frozenset[Verdict] = frozenset()
    threshold: float = 0.55
    small_class: int = 5
    catch_all: tuple[str, ...] = ("misc", "miscellaneous", "uncategorized", "uncategorised", "none")
    exclude: tuple[str, ...] = ()
    allowed: tuple[str, ...] | None = None
    distinct: tuple[tuple[str, ...], ...] = ()  # groups of names that only look alike
    related_posts: int = 0

    def is_excluded(self, path: str) -> bool:
        """Return whether a glob in `exclude` matches `path` or one of its parent directories."""
        for glob in self.exclude:
            for pattern in map(to_posix_path, (glob, glob.removeprefix("**/"))):
                if fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*"):
                    return True
        return False

    def filter_included(self, paths: list[str]) -> list[str]:
        return [path for path in paths if not self.is_excluded(path)] if self.exclude else paths


class _SettingSpec(NamedTuple):
    field: str  # of `Settings`
    parse: Callable[[Any], Any]  # raises TypeError or ValueError for an invalid value
    expected: str


def parse_settings(site_settings: Mapping[str, Any]) -> tuple[Settings, list[str]]:
    """Return the settings, with defaults for invalid values, and one message for each error."""
    values, errors = {}, []
    for name in sorted(site_settings):
        if not name.startswith(_RECOGNIZED_PREFIXES):
            continue
        if (spec := _SPECS.get(name)) is None:
            errors.append(_describe_unknown_setting(name))
            continue
        try:
            values[spec.field] = spec.parse(site_settings[name])
        except TypeError, ValueError:
            errors.append(f"{name} is {site_settings[name]!r}: expected {spec.expected}")
    return Settings(**values), errors


def parse_failing_verdicts(names: Any) -> frozenset[Verdict]:
    verdicts = frozenset(Verdict(name.strip().lower()) for name in _parse_strings(names))
    _require_valid(verdicts <= FAIL_ON_VERDICTS)
    return verdicts


def _describe_unknown_setting(name: str) -> str:
    if matches := difflib.get_close_matches(name, _SPECS, 1, cutoff=0.8):
        return f"{name} is not a setting: did you mean {matches[0]}?"
    return f"{name} is not a setting: expected one of {', '.join(_SPECS)}"


def _require_valid(condition: object) -> None:
    if not condition:
        raise ValueError


def _parse_string(value: Any) -> str:
    """Accept a non-blank string or path object."""
    text = os.fspath(value)
    _require_valid(isinstance(text, str) and text.strip() and "\0" not in text)
    return str(text)


def _parse_strings(value: Any) -> tuple[str, ...]:
    _require_valid(isinstance(value, list | tuple | set | frozenset))
    return tuple(sorted(map(_parse_string, value)))


def _parse_names(value: Any, min_count: int) -> tuple[str, ...]:
    names = tuple(name.strip() for name in _parse_strings(value))
    _require_valid(len(names) >= min_count)
    return names


def _parse_allowed_names(value: Any) -> tuple[str, ...] | None:
    return None if value is None else _parse_names(value, min_count=1)


def _parse_name_groups(value: Any) -> tuple[tuple[str, ...], ...]:
    _require_valid(isinstance(value, list | tuple))
    return tuple(_parse_names(group, min_count=2) for group in value)


def _parse_output_path(value: Any) -> str | None:
    if value in (None, False, ""):
        return None
    path = PureWindowsPath(_parse_string(value))
    _require_valid(not path.anchor and ".." not in path.parts and path.suffix in (".html", ".htm"))
    return str(PurePosixPath(*path.parts))


def _parse_probability(value: Any) -> float:
    _require_valid(not isinstance(value, bool) and 0 <= value <= 1)
    return float(value)


def _parse_count(value: Any) -> int:
    _require_valid(type(value) is int and value >= 0)
    return int(value)


def _parse_related_count(value: Any) -> int:
    _require_valid(_parse_count(value) <= MAX_RELATED_POSTS)
    return int(value)


_SPECS = {
    "NBCATEGORY_DIR": _SettingSpec("state_directory", _parse_string, "a directory path"),
    "NBCATEGORY_AUDIT_SAVE_AS": _SettingSpec(
        "audit_save_as",
        _parse_output_path,
        "None, or a path inside the output such as 'audit.html'",
    ),
    "NBCATEGORY_FAIL_ON": _SettingSpec(
        "fail_on", parse_failing_verdicts, f"a list of verdicts from: {FAIL_ON_CHOICES}"
    ),
    "NBCATEGORY_THRESHOLD": _SettingSpec("threshold", _parse_probability, "a number from 0 to 1"),
    "NBCATEGORY_SMALL_CLASS": _SettingSpec("small_class", _parse_count, "a whole number of posts"),
    "NBCATEGORY_CATCH_ALL": _SettingSpec("catch_all", _parse_strings, "a list of category names"),
    "NBCATEGORY_EXCLUDE": _SettingSpec(
        "exclude", _parse_strings, "a list of path globs such as ['imported/*']"
    ),
    "NBCATEGORY_ALLOWED": _SettingSpec(
        "allowed", _parse_allowed_names, "None, or a list of one category name or more"
    ),
    "NBCATEGORY_DISTINCT": _SettingSpec(
        "distinct", _parse_name_groups, "lists of two names or more, such as [['Java', 'Lava']]"
    ),
    "NBCATEGORY_RELATED_POSTS": _SettingSpec(
        "related_posts", _parse_related_count, f"a whole number from 0 to {MAX_RELATED_POSTS}"
    ),
}
