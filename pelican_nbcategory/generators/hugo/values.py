"""Hugo's conversions of front matter values: YAML 1.2 scalars, booleans, paths and globs."""

import re
import unicodedata
from functools import cache
from typing import Any

lazy from wcmatch import fnmatch

from ...headers.scalars import UnquotedScalar

_YAML_INTEGER = re.compile(r"[-+]?(?:0x[\da-fA-F]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)", re.A)
_YAML_FLOAT = re.compile(r"[-+]?(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?", re.A)
_TRUE_STRINGS = ("1", "t", "T", "true", "True", "TRUE")
_PERCENT_ESCAPE = re.compile(r"%[\da-fA-F]{2}")
_SANITIZED = re.compile(r"[a-zA-Z0-9./_-]*")
_GLOB_TOKEN = re.compile(r"\\.|\[[^\]]+\]|\*\*|[*?{},()|]", re.S)
_FNMATCH_TOKENS = {"**": "*", "*": "*([!/])", "?": "[!/]", "{": "@(", "}": ")"}


def resolve_scalar(value: Any) -> Any:
    """Apply YAML 1.2 types: `yes` and `no` are strings, and `010` is an octal number."""
    if not isinstance(value, UnquotedScalar):
        return value
    if value.lower() in ("true", "false") and value in (
        value.lower(),
        value.title(),
        value.upper(),
    ):
        return value.lower() == "true"
    digits = value if value.startswith("_") else value.replace("_", "")
    if _YAML_INTEGER.fullmatch(digits):
        return int(digits, 8 if re.fullmatch(r"[-+]?0\d+", digits) else 0)
    return float(digits) if _YAML_FLOAT.fullmatch(digits) else str(value)


def to_string(value: Any) -> str:
    """Return Go's formatting of a scalar: "1.1" for 1.10, "true" for True, "" for None."""
    value = resolve_scalar(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None or isinstance(value, list | dict) else str(value)


def to_bool(value: Any) -> bool:
    value = resolve_scalar(value)
    return bool(value) if isinstance(value, int | float) else value in _TRUE_STRINGS


def to_lower(text: str) -> str:
    """Go maps each character on its own, so there is no final sigma, and "İ" becomes "i"."""
    return text.lower() if text.isascii() else "".join(c.lower()[0] for c in text)


def normalize_path(path: str) -> str:
    """Return the form of a content path that identifies a page."""
    return to_lower(path).replace(" ", "-")


def sanitize_path(path: str, *, remove_accents: bool = False) -> str:
    """Drop the characters that Hugo disallows in URLs, and turn whitespace into one hyphen."""
    if _SANITIZED.fullmatch(path):
        return path
    if remove_accents:
        decomposed = unicodedata.normalize("NFD", path)
        letters = (c for c in decomposed if unicodedata.category(c) != "Mn")
        path = unicodedata.normalize("NFC", "".join(letters))
    result, follows_space = "", False
    for offset, character in enumerate(path):
        is_alphanumeric = unicodedata.category(character).startswith(("L", "M", "Nd"))
        if is_alphanumeric or character in "./\\_#+~-@" or _PERCENT_ESCAPE.match(path, offset):
            if follows_space and result and "-" not in (result[-1], character):
                result += "-"
            result, follows_space = result + character, False
        elif character.isspace():
            follows_space = True
    return result


def matches_glob(glob: str, text: str) -> bool:
    """Match Hugo's dialect: case-insensitive, with `{a,b}`, and `**` crossing "/" anywhere."""
    prefix, separator, suffix = glob.lower().partition("**")
    if not _GLOB_TOKEN.search(prefix + suffix):
        if not separator:
            return text.lower() == prefix
        # In Hugo, the prefix and the suffix may overlap: /**/a.md matches /a.md.
        return text.lower().startswith(prefix) and text.lower().endswith(suffix)
    flags = fnmatch.EXTMATCH | fnmatch.DOTMATCH | fnmatch.IGNORECASE | fnmatch.FORCEUNIX
    return fnmatch.fnmatch(text, _translate_glob(glob), flags=flags)


@cache
def _translate_glob(glob: str) -> str:
    brace_depth = 0

    def translate(match: re.Match[str]) -> str:
        nonlocal brace_depth
        token = match[0]
        brace_depth += (token == "{") - (token == "}")
        if token == ",":
            return "|" if brace_depth else token
        return "\\" + token if token in "()|" else _FNMATCH_TOKENS.get(token, token)

    return _GLOB_TOKEN.sub(translate, glob)
