"""reStructuredText and HTML outside any Pelican site, through Pelican's readers."""

from pathlib import Path
from typing import Any

from pelican.readers import HTMLReader, RstReader
from pelican.settings import DEFAULT_CONFIG

from . import internals
from .articles import get_name

_SETTINGS = DEFAULT_CONFIG | {
    "DOCUTILS_SETTINGS": {"halt_level": 5, "report_level": 5, "language_code": "en"}
}


def read_document(file: Path, text: str) -> tuple[dict[str, Any], str]:
    """Return the header, with strings and lists of strings as values, and the body's HTML."""
    reader_class = RstReader if file.suffix.lower() == ".rst" else HTMLReader
    try:
        with internals.suppress_logging(), internals.override_file_content(file, text.encode()):
            html, header = reader_class(_SETTINGS).read(str(file))
    except Exception as error:  # A reader may raise anything.
        raise ValueError(f"it could not be read: {error}") from error
    return {key: _to_plain_value(value) for key, value in header.items()}, html or ""


def _to_plain_value(value: Any) -> str | list[str]:
    if isinstance(value, list):
        return list(map(get_name, value))
    return value.isoformat() if hasattr(value, "isoformat") else get_name(value)
