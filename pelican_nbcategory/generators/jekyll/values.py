"""Ruby's conversions of front matter values: YAML 1.1 scalars, truthiness, dates and slugs."""

import json
import re
import unicodedata
from datetime import UTC, datetime
from typing import Any

from ...headers.scalars import UnquotedScalar
from ..field_values import parse_date

_INTEGER = re.compile(
    r"[-+]?(?:0b[01][01_,]*|0[0-7_,]*|[1-9](?:[,_]?\d)*|0x[\da-fA-F][\da-fA-F_,]*)", re.A
)
_FLOAT = re.compile(r"[-+]?(?:\d[\d_,]*\.\d*|\.\d+)(?:[eE][-+]\d+)?", re.A)
_TIMESTAMP = re.compile(
    r"\d{4}-\d\d?-\d\d?(?:[Tt]|\s+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:\s*(?:Z|[-+]\d\d?:?(?:\d\d)?))?"
)
# The formats that Ruby's Time.parse and dateutil are known to read alike.
_UNAMBIGUOUS_DATE = re.compile(
    r"(?:\d{4}([-/])\d\d?\1\d\d?|[A-Za-z]{3,9} \d\d?, \d{4}|\d\d? [A-Za-z]{3,9} \d{4})"
    r"(?:(?:T| +)\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)?)?"
)
# The characters that each slug mode keeps besides letters, marks and digits.
_SLUG_PUNCTUATION = {"default": "", "pretty": "._~!$&'()+,;=@"}
SLUG_MODES = tuple(_SLUG_PUNCTUATION)


def resolve_scalar(value: Any) -> Any:
    """Apply Psych's types: `no` is false, `010` is octal and `1,000` is an integer."""
    if not isinstance(value, UnquotedScalar):
        return value
    if value.lower() in ("yes", "true", "on", "no", "false", "off"):
        return value.lower() in ("yes", "true", "on")
    digits = re.sub("[_,]", "", value)
    if _INTEGER.fullmatch(value):
        return int(digits, 8 if re.fullmatch(r"[-+]?0\d+", digits) else 0)
    return float(digits) if _FLOAT.fullmatch(value) else str(value)


def to_string(value: Any) -> str:
    """Return Ruby's `to_s` of a scalar or list. Raise ValueError for a mapping."""
    value = resolve_scalar(value)
    if isinstance(value, dict):
        raise ValueError("a category is a mapping, where Jekyll expects a name")
    if isinstance(value, list):
        return f"[{', '.join(map(_inspect, value))}]"
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def is_truthy(value: Any) -> bool:
    return value is not None and resolve_scalar(value) is not False


def to_lower(text: str) -> str:
    """Ruby has no rule for a final sigma."""
    return "".join(map(str.lower, text))


def slugify(text: str, mode: str = "default", *, keep_case: bool = False) -> str:
    def is_kept(character: str) -> bool:
        is_alphanumeric = unicodedata.category(character).startswith(("L", "M", "Nd"))
        return is_alphanumeric or character in _SLUG_PUNCTUATION[mode]

    slug = "-".join("".join(c if is_kept(c) else " " for c in text).split())
    return slug if keep_case else to_lower(slug)


def parse_front_matter_date(value: Any) -> datetime | None:
    """A YAML timestamp is in UTC. Any other date without an offset is local, and so naive."""
    is_timestamp = isinstance(value, UnquotedScalar) and _TIMESTAMP.fullmatch(value)
    return parse_date(value, UTC if is_timestamp else None)


def is_unambiguous_date(value: Any) -> bool:
    return bool(_UNAMBIGUOUS_DATE.fullmatch(str(value)))


def _inspect(value: Any) -> str:
    if isinstance(resolve_scalar(value), str):
        return json.dumps(value, ensure_ascii=False)
    return "nil" if value is None else to_string(value)
