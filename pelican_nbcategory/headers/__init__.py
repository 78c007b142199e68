"""Header syntax: parsing, diagnostics and byte-exact edits. No other package knows this syntax."""

from .editor import (
    TextRange,
    find_header_end,
    find_term_range,
    generate_rewrites,
    is_editable,
    read_list_values,
)
from .metadata_formats import PELICAN_EXTENSIONS, PELICAN_MARKDOWN_EXTENSIONS

__all__ = [
    "PELICAN_EXTENSIONS",
    "PELICAN_MARKDOWN_EXTENSIONS",
    "TextRange",
    "find_header_end",
    "find_term_range",
    "generate_rewrites",
    "is_editable",
    "read_list_values",
]
