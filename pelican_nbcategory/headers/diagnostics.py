"""Detect and explain header lines that the site's reader ignores or misreads."""

import re
from collections.abc import Sequence
from typing import NamedTuple

NOT_UTF8_MESSAGE = "the file is not UTF-8: save it again with that encoding"
_MAX_HEADER_LENGTH = 4000
_YAML_BLOCK = re.compile(r"\s*---[ \t]*\r?\n.*?^(?:---|\.\.\.)[ \t]*\r?$", re.S | re.M)
_YAML_LIST = re.compile(r"category[ \t]*:[ \t]*(?:\[|(?:#.*)?\r?\n[ \t]*- )", re.I)
_TITLE = re.compile(r"""^[^\w\n]{0,4}title["']?[ \t]*[:=]""", re.I | re.M)
_CATEGORY_LINE = re.compile(
    r"^ {0,3}:?(?P<key>categor(?:y|ies))(?P<gap>[ \t\u00a0]*)(?P<colon>[:：])[ \t]*(?P<value>\S?)",
    re.I | re.M,
)
_CATEGORIES_META = re.compile(r"""<meta\s+name=["']?categories\b""", re.I)
_DELIMITER_LINE = re.compile(r"\s*((?:---|\+\+\+|;;;)[a-z]*)[ \t]*\n\s*(?:\{|[^\n:=]{1,40}[:=])")
_CATEGORY_IN_ANY_FORMAT = re.compile(
    r"""^[^\w\n]{0,6}categor(?:y|ies)["'\][]*[ \t]*[:：=][ \t]*(?:\S|\n[ \t]*- )"""
    r"""|<meta\s+name=["']?categor(?:y|ies)\b(?!["']?\s+content=(?:""|''))""",
    re.I | re.M,
)
_YAML_PLUGIN_ADVICE = "name one category plainly, or install pelican-yaml-metadata"


class HeaderProblem(NamedTuple):
    note: str = ""
    blocks_edits: bool = False  # whether it must be fixed before a category can be written


def has_title(text: str) -> bool:
    """Return whether `text`, of an unknown format, has a title field near its start."""
    return bool(_TITLE.search(text[:_MAX_HEADER_LENGTH]))


def explain_missing_keys(keys: Sequence[str], path: str, text: str) -> str:
    problem = f"Pelican finds no {' and no '.join(keys)} in its header"
    if "\0" in text:
        return NOT_UTF8_MESSAGE
    if not path.endswith((".rst", ".html", ".htm")) and re.match(r"[ \t]*\r?\n\s*\S", text):
        return f"{problem}: the file starts with a blank line"
    if re.search(rf"^[ \t]*:?{keys[0]}\s*[:：]", text[:_MAX_HEADER_LENGTH], re.I | re.M):
        return f"{problem}: {_describe_header_syntax(path, text)}"
    return problem


def diagnose_category_line(path: str, text: str, parsed_name: str) -> HeaderProblem:
    """Diagnose a category line that Pelican misreads. `parsed_name` is what Pelican returned."""
    head = text[:_MAX_HEADER_LENGTH]
    if parsed_name.startswith("[") and parsed_name.endswith("]") and "," in parsed_name:
        return HeaderProblem(
            f"Pelican reads the list {parsed_name} as one name: {_YAML_PLUGIN_ADVICE}", True
        )
    if " #" in parsed_name and _YAML_BLOCK.match(head):
        note = "Pelican reads the comment as part of the name: put it below the header"
        return HeaderProblem(note, True)
    if parsed_name:
        return HeaderProblem()
    head = _get_header_region(path, head)
    line = _CATEGORY_LINE.search(head)
    if _CATEGORIES_META.search(head) or (line and line["key"].lower() == "categories"):
        return HeaderProblem('Pelican ignores "Categories": the key is "Category"')
    if not line:
        return HeaderProblem()
    is_yaml = bool(_YAML_BLOCK.match(head))  # In YAML, adding a duplicate key is an error.
    if line["gap"] or line["colon"] != ":":
        key_source = line["key"] + line["gap"] + line["colon"]
        return HeaderProblem(f'Pelican ignores "{key_source}": write "Category:"', is_yaml)
    if _YAML_LIST.match(head, line.start()):
        return HeaderProblem(f"Pelican does not read a YAML list: {_YAML_PLUGIN_ADVICE}", True)
    if not line["value"]:
        return HeaderProblem()
    note = f"Pelican does not see its Category line: {_describe_header_syntax(path, head)}"
    return HeaderProblem(note, is_yaml)


def _get_header_region(path: str, text: str) -> str:
    """Return the header and the next paragraph. A later "Category:" line is body text."""
    if header := _YAML_BLOCK.match(text):
        return header[0]
    block_count = 3 if path.endswith(".rst") else 2  # reST's title is a block of its own
    return "\n\n".join(
        re.split(r"\n[ \t\r]*\n", text.partition("```")[0], maxsplit=block_count)[:block_count]
    )


def _describe_header_syntax(path: str, text: str) -> str:
    if path.endswith(".rst"):
        return 'fields must be written ":key: value", together, right below the title'
    if _YAML_BLOCK.match(text):
        return (
            "the header must be valid YAML and, without pelican-yaml-metadata, "
            "ends at the first blank line, comment or list item"
        )
    return 'the header ends at the first blank line, or line that is not "Key: value"'


def find_unsupported_delimiter(text: str) -> str:
    """Return the first line of `text` if it resembles a front matter delimiter, or ""."""
    match = _DELIMITER_LINE.match(text[:_MAX_HEADER_LENGTH])
    return match[1] if match else ""


def find_unparsed_category_line(text: str) -> int:
    """Return the number of a line in the first three paragraphs that names a category, or 0."""
    blocks = re.split(r"(\n[ \t]*\n)", text[:_MAX_HEADER_LENGTH].partition("```")[0], maxsplit=3)
    match = _CATEGORY_IN_ANY_FORMAT.search("".join(blocks[:5]))
    return text.count("\n", 0, match.start()) + 1 if match else 0
