"""Locate the top-level keys and values of well-formed front matter in its source text."""

import json
import re
import tomllib
from collections import deque
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

lazy import yaml

from .front_matter import FrontMatter, to_name_list

_YAML_PROPERTIES = re.compile(r"(?:[&!][^\s,\]]*\s*)*")
_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}|'
    r"'''.*?'{3,5}|"
    r""""(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*|[][{},=:]|[^][{},=:\s"'#][^][{},=\n"'#]*(?<!\s)""",
    re.S,
)


class ValueSpan(NamedTuple):
    """The value at `text[start:end]`, without any YAML anchor or tag."""

    start: int
    end: int
    kind: Literal["scalar", "flow", "block", "other"]
    name: str = ""
    items: tuple[ValueSpan, ...] = ()


class FieldSpan(NamedTuple):
    key: str
    start: int
    value: ValueSpan


def locate_fields(header: FrontMatter) -> list[FieldSpan]:
    is_yaml = header.syntax == "YAML"
    return list(_locate_yaml_fields(header) if is_yaml else _locate_token_fields(header))


def _locate_yaml_fields(header: FrontMatter) -> Iterator[FieldSpan]:
    # A tab between tokens is valid YAML, but PyYAML's Python scanner rejects it.
    source = header.source.replace("\t", " ")
    try:
        events = deque(yaml.parse(source, Loader=yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise ValueError("not valid YAML") from error
    while events and not isinstance(events.popleft(), yaml.MappingStartEvent):
        pass
    anchors = {e.anchor: e.value for e in events if isinstance(e, yaml.ScalarEvent) and e.anchor}
    while events and not isinstance(events[0], yaml.MappingEndEvent):
        key = _consume_yaml_value(events, header, anchors)
        yield FieldSpan(key.name, key.start, _consume_yaml_value(events, header, anchors))


def _consume_yaml_value(
    events: deque[Any], header: FrontMatter, anchors: dict[str, str]
) -> ValueSpan:
    event = events.popleft()
    properties = _YAML_PROPERTIES.match(header.source, event.start_mark.index, event.end_mark.index)
    start = header.start + (properties.end() if properties else 0)
    end = header.start + event.end_mark.index
    if isinstance(event, yaml.AliasEvent):
        return ValueSpan(start, end, "other", anchors.get(event.anchor or "", ""))
    if isinstance(event, yaml.ScalarEvent):
        if event.style in ("|", ">"):
            end = header.start + len(header.source[: end - header.start].rstrip())
        is_null = not event.style and event.value in ("~", "null", "Null", "NULL")
        return ValueSpan(start, end, "scalar", "" if is_null else event.value.strip())
    items = []
    while not isinstance(events[0], yaml.CollectionEndEvent):
        items.append(_consume_yaml_value(events, header, anchors))
    end = header.start + events.popleft().end_mark.index
    if isinstance(event, yaml.MappingStartEvent):
        return ValueSpan(start, end if event.flow_style else items[-1].end, "other")
    if event.flow_style:
        return ValueSpan(start, end, "flow", items=tuple(items))
    return ValueSpan(start, items[-1].end, "block", items=tuple(items))


def _locate_token_fields(header: FrontMatter) -> Iterator[FieldSpan]:
    """Locate the fields of TOML or JSON, whose values have the same tokens."""
    tokens = deque(token for token in _TOKEN.finditer(header.source) if token[0][0] != "#")
    if header.syntax == "JSON":
        tokens.popleft()
    while tokens and tokens[0][0] not in ("[", "}"):  # Stop at the first TOML table.
        key_tokens = []
        while (token := tokens.popleft())[0] not in ("=", ":"):
            if token[0] != ",":
                key_tokens.append(token)
        key = "".join(key_token[0].strip("\"'") for key_token in key_tokens)
        start = header.start + key_tokens[0].start()
        yield FieldSpan(key, start, _consume_token_value(tokens, header))


def _consume_token_value(tokens: deque[re.Match[str]], header: FrontMatter) -> ValueSpan:
    first = tokens.popleft()
    start = header.start + first.start()
    if first[0] not in ("[", "{"):
        name = _decode_scalar(first[0], header)
        return ValueSpan(start, header.start + first.end(), "scalar", name)
    items = []
    while tokens[0][0] not in ("]", "}"):
        if tokens[0][0] in (",", "=", ":"):
            tokens.popleft()
        else:
            items.append(_consume_token_value(tokens, header))
    end = header.start + tokens.popleft().end()
    return ValueSpan(start, end, "flow" if first[0] == "[" else "other", items=tuple(items))


def _decode_scalar(token: str, header: FrontMatter) -> str:
    try:
        value = json.loads(token) if header.syntax == "JSON" else tomllib.loads(f"v={token}")["v"]
    except ValueError:  # The token is a key of an inline table.
        return ""
    return "".join(to_name_list(value))
