"""Load a site's settings and plugins without building it.

Plugins are registered and initialised, since that is when they add readers and Markdown extensions.
"""

import os
import re
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from pelican.settings import DEFAULT_THEME, get_settings_from_file, read_settings

from ...errors import SettingsError, UserError, describe_error
from ...filesystem import read_source
from ...settings import parse_settings
from ...state_directory import CONTENT_PATH_FILE, resolve_state_directory
from ..dependencies import DependencyRecorder
from ..environment import is_library_path
from ..location import SETTINGS_FILE, SiteLocation
from . import internals

MISSING_PACKAGE_HINT = (
    "Run nbcategory in the site's own environment or, with the nbcategory-isolated hook, "
    "add the package to additional_dependencies"
)
# Without one of these, posts would be skipped or their categories misread.
_READING_PLUGIN = re.compile(
    r"reader|yaml|frontmark|commonmark|myst|pandoc|asciidoc|jupyter|ipynb|jinja2content"
    r"|more.?categories|subcategory|category.?meta",
    re.I,
)
_PRODUCTION_SETTINGS_FILE = "publishconf.py"
_CATEGORY_URL_LINE = re.compile(rb"^[^#\n]*\{(?:sub)?categor", re.M)
_HIGHLIGHTER_NAMES = ("codehilite", "markdown.extensions.codehilite")


def load_settings(location: SiteLocation) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the settings, and the fingerprints of the files that loading them accessed.

    The working directory must be the site's root, as settings files expect.
    """
    load_call = partial(get_settings_from_file, str(location.settings_file))
    file_settings, dependencies = DependencyRecorder().record_call(load_call)
    content_directory = location.root / (
        location.content_directory
        or file_settings.get("PATH")
        or _guess_content_path(location, file_settings)
    )
    if not content_directory.is_dir():
        raise UserError(
            f"{location.settings_file} gives {content_directory} as PATH, which is not a directory"
        )
    theme = location.root / os.path.expanduser(file_settings.get("THEME") or DEFAULT_THEME)
    built_in_theme = Path(DEFAULT_THEME).with_name(theme.name)
    # Few readers use the theme, so it need not be installed.
    theme = next(filter(Path.is_dir, (theme, built_in_theme)), Path(DEFAULT_THEME))
    overrides = {"PATH": os.path.abspath(content_directory), "THEME": os.path.abspath(theme)}
    overrides["OUTPUT_PATH"] = os.path.abspath(file_settings.get("OUTPUT_PATH") or "output")
    settings: dict[str, Any] = read_settings(override=file_settings | overrides)
    settings["PLUGIN_PATHS"] = [os.path.abspath(path) for path in settings["PLUGIN_PATHS"]]
    return settings, dependencies


def find_production_settings(location: SiteLocation) -> Path | None:
    """Return the publishconf.py that accompanies the site's settings file, if there is one."""
    file = location.settings_file
    if file is None or file.name not in (SETTINGS_FILE, _PRODUCTION_SETTINGS_FILE):
        return None
    production_file = file.with_name(_PRODUCTION_SETTINGS_FILE)
    return production_file if os.path.exists(production_file) else None


def has_category_in_production_url(location: SiteLocation) -> bool:
    """Search the text of publishconf.py, because reading posts must not execute it."""
    with suppress(OSError):
        if file := find_production_settings(location):
            return _CATEGORY_URL_LINE.search(read_source(file)) is not None
    return False


@contextmanager
def translate_settings_errors(location: SiteLocation) -> Iterator[None]:
    """Raise `SettingsError` for any exception, with the site's file and line that raised it."""
    try:
        yield
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        origin = _find_error_origin(error)
        subject = f"{location.settings_file}{f' (at {origin})' if origin else ''}"
        if isinstance(error, ImportError):
            raise SettingsError(describe_import_error(f"Loading {subject}", error)) from error
        description = f"{type(error).__name__}: {describe_error(error)}"
        raise SettingsError(f"Could not load {subject}: {description}") from error


def start_plugins(settings: dict[str, Any]) -> str:
    """Describe the plugins that failed to start. Raise if reading needs one of them."""
    failures = {
        name.removeprefix("pelican.plugins."): failure
        for name, failure in internals.start_plugins(settings).items()
        if "nbcategory" not in name
    }
    for name, failure in failures.items():
        if _READING_PLUGIN.search(name):
            hint = f". {MISSING_PACKAGE_HINT}" * failure.startswith("is absent")
            raise UserError(f"Reading the posts needs the plugin {name}, which {failure}{hint}")
    return "; ".join(f"the plugin {name} {failure}" for name, failure in failures.items())


def describe_import_error(task: str, error: ImportError) -> str:
    return (
        f"{task} needs {error.name or 'a module'}, which is absent "
        f"({describe_error(error)}). {MISSING_PACKAGE_HINT}"
    )


def disable_language_guessing(markdown: dict[str, Any]) -> dict[str, Any]:
    """Guessing a code block's language loads and tries every lexer, and affects only colors."""
    configs = dict(markdown.get("extension_configs", {}))
    for name in _HIGHLIGHTER_NAMES:
        config = configs.get(name, {})
        # A formatter of the site's own is told the language, and might print it.
        if name in markdown.get("extensions", ()) and "pygments_formatter" not in config:
            configs[name] = {**config, "guess_lang": False}
    return markdown | {"extension_configs": configs}


def _find_error_origin(error: BaseException) -> str:
    """Return `path:line` of the innermost frame in the site's own code, or ""."""
    frames = traceback.walk_tb(error.__traceback__)
    positions: list[tuple[str, int | None]] = [(f.f_code.co_filename, line) for f, line in frames]
    if isinstance(error, SyntaxError) and error.filename:
        positions.append((error.filename, error.lineno))
    for file, line_number in reversed(positions):
        if os.path.isfile(file) and not is_library_path(path := os.path.abspath(file)):
            return f"{path.removeprefix(os.path.join(os.getcwd(), ''))}:{line_number}"
    return ""


def _guess_content_path(location: SiteLocation, file_settings: Mapping[str, Any]) -> str:
    """With no PATH, a site is built with `pelican content`, or with `pelican` from its root.

    The last build records which. Without one, choose the base under which most paths exist.
    """
    state_directory = resolve_state_directory(
        location.root / parse_settings(file_settings)[0].state_directory
    )
    with suppress(OSError, ValueError):
        last_built_path = (state_directory / CONTENT_PATH_FILE).read_text("utf-8")
        if (location.root / last_built_path).is_dir():
            return last_built_path

    def score_candidate(content_directory: str) -> list[int]:
        base = location.root / content_directory
        score = [int(base.is_dir())]
        for key in ("ARTICLE_PATHS", "PAGE_PATHS", "STATIC_PATHS"):
            score.append(sum((base / path).exists() for path in file_settings.get(key, ())))
        return score

    return max("content", os.curdir, key=score_candidate)
