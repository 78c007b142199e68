"""python-frontmatter's handlers, configured to keep YAML scalars as strings."""

import json
import re
import tomllib
from typing import Any

import yaml
from frontmatter.default_handlers import BaseHandler, JSONHandler, SafeLoader, YAMLHandler

from .scalars import NON_STRING_SCALAR, UnquotedScalar

_MAX_ALIASED_NODES = 100_000


class _StringScalarLoader(SafeLoader, yaml.composer.Composer):  # type: ignore[misc]
    # The composer in C overflows the stack on deep nesting; Python's raises an error.
    get_single_node = yaml.composer.Composer.get_single_node

    def __init__(self, stream: str) -> None:
        SafeLoader.__init__(self, stream)
        self.anchors = {}

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if isinstance(node, yaml.ScalarNode):
            if node.tag.endswith(":null"):
                return None
            is_ambiguous = not node.style and NON_STRING_SCALAR.fullmatch(node.value)
            is_string = node.tag.endswith(":str") and not is_ambiguous
            return node.value if is_string else UnquotedScalar(node.value)
        node.tag = "tag:yaml.org,2002:seq"
        if isinstance(node, yaml.MappingNode):
            # A template's `{{ name }}` parses as a mapping used as a key, which is unhashable.
            node.value = [pair for pair in node.value if isinstance(pair[0], yaml.ScalarNode)]
            node.tag = "tag:yaml.org,2002:map"
        return super().construct_object(node, deep)

    def construct_document(self, node: yaml.Node) -> Any:
        """Limit alias expansion: nested aliases can expand to billions of nodes."""
        pending, seen, repeat_count = [node], set(), 0
        while pending:
            repeat_count += (current := pending.pop()) in seen
            seen.add(current)
            if repeat_count > _MAX_ALIASED_NODES:
                raise RecursionError
            if isinstance(current, yaml.MappingNode):
                pending += (part for pair in current.value for part in pair)
            elif isinstance(current, yaml.SequenceNode):
                pending += current.value
        return super().construct_document(node)


class _TOMLHandler(BaseHandler):  # type: ignore[misc]
    """python-frontmatter's handler needs the `toml` package, which predates TOML 1.0."""

    FM_BOUNDARY = re.compile(r"^\+{3,}\s*$", re.M)

    def load(self, fm: str) -> dict[str, Any]:
        return tomllib.loads(fm)


def load_scalar(scalar: str) -> Any:
    try:
        return YAMLHandler().load(str(scalar))
    except yaml.YAMLError, ValueError:
        return scalar


def load_mapping(source: str, syntax: str, first_line: int) -> dict[str, Any]:
    try:
        if syntax == "YAML":
            document = YAMLHandler().load(source, Loader=_StringScalarLoader)
        else:
            document = (_TOMLHandler() if syntax == "TOML" else JSONHandler()).load(source)
    except (tomllib.TOMLDecodeError, json.JSONDecodeError) as error:
        raise ValueError(f"not valid {syntax} on line {first_line + error.lineno - 1}") from error
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        location = f" on line {first_line + mark.line}" if mark else ""
        raise ValueError(f"not valid YAML{location}") from error
    except RecursionError as error:
        raise ValueError("nested too deeply") from error
    if not isinstance(document, dict | None):
        raise ValueError('not made of "key: value" lines')
    return {str(key): value for key, value in (document or {}).items()}
