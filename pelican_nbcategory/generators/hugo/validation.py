"""Detect the Hugo features that affect posts, terms or URLs and are not modelled."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..field_values import Fields, as_mapping, get_string
from ..site_files import read_prefix, walk_text_files
from .config import HugoConfig, Module
from .content_tree import ContentTree, list_content_mounts
from .values import to_bool

_UNSUPPORTED_SETTINGS = ("versions", "roles", "renderSegments")
# The settings that the adapter reads to predict posts, terms and URLs.
_MODELLED_SETTINGS = (
    *("buildDrafts", "buildExpired", "buildFuture", "cascade", "contentDir", "contentTypes"),
    *("defaultContentLanguage", "defaultContentLanguageInSubdir", "disableAliases"),
    *("disableKinds", "disableLanguages", "disablePathToLower", "frontmatter", "ignoreFiles"),
    *("languages", "mediaTypes", "module", "outputFormats", "outputs", "permalinks"),
    *("removePathAccents", "taxonomies", "theme", "themesDir", "uglyURLs"),
)
# The tables that Hugo takes from a theme only if `_merge` says so.
_MERGEABLE_TABLES = (
    *("cascade", "contenttypes", "frontmatter", "languages", "outputs", "permalinks", "taxonomies"),
)


def iter_unsupported_features(config: HugoConfig, tree: ContentTree) -> Iterator[str]:
    """Yield a phrase that names each such setting or file."""
    for lang, settings in config.languages.items():
        yield from (f"`{name}`" for name in _UNSUPPORTED_SETTINGS if settings.get(name.lower()))
        if not config.is_kind_enabled(lang, "page"):
            yield "“page” in `disableKinds`"
    names = {name.upper() for name in (*_MODELLED_SETTINGS, *_UNSUPPORTED_SETTINGS)}
    for variable in sorted(os.environ):
        # The character after HUGO separates the levels of a nested key.
        if variable.startswith("HUGO") and variable[5:].split(variable[4:5] or "_")[0] in names:
            yield f"the environment variable {variable}"
    for file in tree.content_adapters:
        yield f"the content adapter {os.path.relpath(file, config.root)}"
    for module in config.modules:
        for key in _MERGEABLE_TABLES:
            if key in module.config and _is_merged(config.values, key):
                yield f"`_merge`, which takes `{key}` from {module.name}"
        if description := _find_module_content(config, module):
            yield f"content from `{module.setting}` ({description})"


def _is_merged(values: Fields, key: str) -> bool:
    strategy = get_string(as_mapping(values.get(key)), "_merge") or get_string(values, "_merge")
    return strategy.lower() in ("deep", "shallow")


def _find_module_content(config: HugoConfig, module: Module) -> str:
    """Return a file of `module` that may give terms, or its name if it cannot be inspected."""
    if to_bool(module.options.get("nomounts")):
        return ""
    table = module.options if module.options.get("mounts") else module.config.get("module")
    mounts = list_content_mounts(as_mapping(table))
    if not module.directory:
        return module.name if mounts else ""
    sources = [get_string(mount, "source") for mount in mounts]
    if not as_mapping(table).get("mounts"):
        sources = ["content"]
    keys = {key for lang in config.languages for key in config.get_taxonomies(lang).values()}
    alternatives = "|".join(map(re.escape, ["cascade", *keys]))
    pattern = re.compile(rf"(?im)^\W*(?:{alternatives})[\]\"' ]*(?:[:=]|$)")
    for source in (module.directory / source for source in sources):
        files = [source] if source.is_file() else walk_text_files(source, lambda _: True)
        for file in files:
            if _may_give_terms(file, source, pattern, keys):
                return os.path.relpath(file, config.root)
    return ""


def _may_give_terms(file: Path, source: Path, pattern: re.Pattern[str], keys: set[str]) -> bool:
    directories = file.relative_to(source).parts[:-1]
    is_term_page = len(directories) > 1 and directories[0] in keys
    return is_term_page or file.suffix == ".gotmpl" or bool(pattern.search(read_prefix(file)))
