"""The root directory, settings file and generator of a site."""

from pathlib import Path
from typing import NamedTuple

SETTINGS_FILE = "pelicanconf.py"


class SiteLocation(NamedTuple):
    """Absolute paths. `content_directory` is set only by `--content`."""

    root: Path
    settings_file: Path | None = None
    content_directory: Path | None = None
    generator_name: str = "Pelican"  # a `Generator.name`; "" for a plain directory


def find_settings_file(start: Path) -> Path | None:
    candidates = (directory / SETTINGS_FILE for directory in (start, *start.parents))
    return next((file for file in candidates if file.is_file()), None)
