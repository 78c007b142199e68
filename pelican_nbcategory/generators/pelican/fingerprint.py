"""A digest of everything, other than a post's own files, that affects how it is read."""

import datetime
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from pelican.settings import DEFAULT_CONFIG

from ...filesystem import compute_digest
from ...settings import PREFIX
from ..environment import compute_environment_fingerprint, hash_module_source

# These differ between a build and a check, or a preview and production, and no reader uses them.
_IGNORED_SETTING = re.compile(
    rf"{PREFIX}.*|.*FEED.*|.*CACHE.*|.*_EXCLUDES|THEME.*|OUTPUT_.*|DELETE_OUTPUT_DIRECTORY|SITEURL"
    "|RELATIVE_URLS|CSS_FILE|DEBUG|PLUGINS|PORT|BIND|CONTENT_CACHING_LAYER|CHECK_MODIFIED_METHOD"
)
_SETTINGS_WITHOUT_DEFAULT = {"AUTHOR", "TIMEZONE", "DEFAULT_DATE"}
OWN_PLUGIN_NAMES = {"pelican_nbcategory", "pelican.plugins.nbcategory"}
_MAX_DEPTH = 8


def _has_custom_code(settings: Mapping[str, Any]) -> bool:
    """Whether code other than Pelican's and Markdown's own can take part in reading."""
    return bool(
        _list_other_plugins(settings) or settings["READERS"] or list_custom_extensions(settings)
    )


def compute_settings_fingerprint(settings: Mapping[str, Any], has_category_url: bool) -> str:
    plugins, has_custom_code = _list_other_plugins(settings), _has_custom_code(settings)
    relevant_settings = {
        name: value
        for name, value in settings.items()
        if not _IGNORED_SETTING.fullmatch(name)
        # Unknown settings are the theme's, unless there is other code that might read them.
        and (
            has_custom_code
            or name in DEFAULT_CONFIG
            or name in _SETTINGS_WITHOUT_DEFAULT
            or "_REGEX_" in name
        )
    }
    parts = (
        compute_environment_fingerprint(),
        [hash_module_source(name) for name in plugins],
        # A reader such as jinja2content's takes macros from the theme.
        has_custom_code and os.path.abspath(settings["THEME"]),
        [
            _hash_extension_source(name)
            for name in list_custom_extensions(settings)
            if isinstance(name, str)
        ],
        plugins,
        has_category_url,
        normalize_setting(relevant_settings),
    )
    return compute_digest(ascii(parts).encode())


def _list_other_plugins(settings: Mapping[str, Any]) -> list[str]:
    return sorted(set(settings["PLUGINS"] or ()) - OWN_PLUGIN_NAMES)


def list_custom_extensions(settings: Mapping[str, Any]) -> list[Any]:
    """The names or objects of Markdown extensions that do not come with Markdown."""
    extensions = settings["MARKDOWN"].get("extensions", ())
    return [
        item for item in extensions if not (isinstance(item, str) and item.startswith("markdown."))
    ]


def _hash_extension_source(name: str) -> list[str]:
    """A site's own Markdown extension is not imported until the first post is rendered."""
    module = name.partition(":")[0]
    with suppress(Exception):
        __import__(module)
    return hash_module_source(module)


def normalize_setting(value: Any, depth: int = _MAX_DEPTH) -> Any:
    """Return a form that is equal in every process: no memory addresses, no set order."""
    if isinstance(value, str | bytes | int | float | PurePath | re.Pattern | None):
        return value
    if isinstance(value, datetime.date) or depth == 0:
        return type(value).__name__  # NOW = datetime.now(), for a footer
    if isinstance(value, Mapping):
        return sorted(
            (ascii(normalize_setting(k, 1)), normalize_setting(v, depth - 1))
            for k, v in value.items()
        )
    if isinstance(value, set | frozenset):
        return sorted(ascii(normalize_setting(item, depth - 1)) for item in value)
    if isinstance(value, list | tuple):
        return [normalize_setting(item, depth - 1) for item in value]
    code = value if hasattr(value, "__qualname__") else type(value)
    config = getattr(value, "config", None)  # of a Markdown extension
    return (
        code.__qualname__,
        hash_module_source(code.__module__),
        config and normalize_setting(config, depth - 1),
    )
