"""Quote and escape a name so that every YAML, TOML or JSON parser reads it as a string."""

import re
from typing import Literal
lazy import json

type Syntax = Literal["YAML", "TOML", "JSON"]

# Plain scalars that at least one of YAML 1.1, YAML 1.2, Ruby and Go resolves to another type.
NON_STRING_SCALAR = re.compile(
    r"y|n|yes|no|on|off|true|false|null|~|=|<<|\.nan|[-+]?\.inf"
    r"|[-+]?[\d.][\d_.,:]*(?:e[-+]?\d+)?|[-+]?0[xob][\da-f_,]+|\d{4}-\d\d?-\d\d?(?:[t ].*)?",
    re.I,
)
_YAML_INDICATOR = re.compile(r"""^[][\s{}#&*!|>'"%@`,?:-]|:\s|\s#|[:\s]$""")
_FLOW_INDICATOR = re.compile(r"[][{},:?]")


class UnquotedScalar(str):
    """The source of a YAML scalar that some parser resolves to a number, a date or a boolean."""

    __slots__ = ()


def format_scalar_variants(
    name: str, adjacent: str, syntax: Syntax, *, in_flow: bool = False
) -> list[str]:
    """Return the string literals for `name`, starting with the quoting style of `adjacent`."""
    literals = {'"': f'"{escape_string(name, '"')}"'}
    if name.isprintable() and (syntax == "YAML" or (syntax == "TOML" and "'" not in name)):
        literals["'"] = f"'{escape_string(name, "'")}'"
    if (
        syntax == "YAML"
        and is_plain_scalar(name)
        and not (in_flow and _FLOW_INDICATOR.search(name))
    ):
        literals[""] = name
    quotes = dict.fromkeys([get_quote_character(adjacent), "", '"'])
    return [literals[quote] for quote in quotes if quote in literals]


def get_quote_character(literal: str) -> str:
    return literal[0] if literal.startswith(("'", '"')) else ""


def is_plain_scalar(name: str) -> bool:
    """Return whether every YAML parser reads `name`, unquoted, as the same string."""
    needs_quotes = NON_STRING_SCALAR.fullmatch(name) or _YAML_INDICATOR.search(name)
    return bool(name) and name.isprintable() and not needs_quotes


def escape_string(name: str, quote: str) -> str:
    """Escape `name` for use between two `quote` characters. `quote` may be empty."""
    if quote != '"':
        return name.replace("'", "''") if quote else name
    escaped = json.dumps(name, ensure_ascii=False)[1:-1]
    return "".join(c if c.isprintable() or c > "\uffff" else f"\\u{ord(c):04x}" for c in escaped)


def unescape_string(content: str, quote: str) -> str:
    """Invert `escape_string`. An invalid escape sequence leaves `content` unchanged."""
    if quote != '"' or "\\" not in content:
        return content.replace("''", "'") if quote == "'" else content
    try:
        return str(json.loads(f'"{content}"'))
    except ValueError:
        return content
