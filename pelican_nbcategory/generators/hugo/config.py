"""Find and merge a Hugo site's production configuration."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from ...content.taxonomy import Taxonomy
from ...errors import UserError
from ...headers.front_matter import to_name_list
from ..field_values import Fields, as_list, as_mapping, get_string, lowercase_keys, merge_mappings
from ..site_files import CONFIG_SUFFIXES, load_config, read_prefix, walk_files
from .values import resolve_scalar, to_bool

_ROOT_STEMS = ("hugo", "config")
_ENVIRONMENTS = ("_default", "production")
_KEY_PATTERN = r"""(?im)(?:^|[{{,])[ \t\[]*["']?(?:{})["']?[ \t]*[:=\].]"""
_ZOLA_OR_WORKFLOW_KEY = re.compile(r"^(?:base_url[ \t]*=|jobs:)", re.M)
_CONTENT_KEY = re.compile(_KEY_PATTERN.format(r"contentDir|module\.mounts|mounts"))
_HUGO_KEY = re.compile(
    _KEY_PATTERN.format(
        "baseURL|languageCode|defaultContentLanguage|taxonomies|permalinks|params|theme"
    )
)
_DEFAULT_TAXONOMIES = {"category": "categories", "tag": "tags"}
_TAXONOMY_PATTERNS = {Taxonomy.CATEGORY: r"[ck]at[eé]gor", Taxonomy.TAG: r"tags?$"}
# By default, Hugo takes the entries of these tables from a theme if the site lacks them.
_THEME_TABLES = ("params", "outputformats", "mediatypes")


class Module(NamedTuple):
    """A theme or other imported module."""

    name: str
    setting: str  # the setting that imports it
    options: Fields  # its entry in `module.imports`
    directory: Path | None  # None if it is not in the site's source tree
    config: Fields


class HugoConfig:
    """Keys are in lower case."""

    def __init__(self, settings_file: Path) -> None:
        self.root = get_site_root(settings_file)
        self.files = _list_config_files(self.root, settings_file)
        self.values = _merge_config_files(self.root, self.files)
        self.modules = _load_modules(self.root, self.values)
        for module in self.modules:
            for key in _THEME_TABLES:
                if table := as_mapping(module.config.get(key)):
                    self.values[key] = table | as_mapping(self.values.get(key))
        # Each language's effective settings, ordered by weight.
        self.languages = _get_languages(self.values)
        self.default_lang = _get_default_lang(self.values, list(self.languages))
        # The front matter key of each taxonomy, or "" if the language does not have it.
        self.taxonomy_keys = {
            (lang, taxonomy): self._find_taxonomy_key(lang, taxonomy)
            for lang in self.languages
            for taxonomy in Taxonomy
        }

    def is_language_enabled(self, lang: str) -> bool:
        disabled = [name.lower() for name in to_name_list(self.values.get("disablelanguages"))]
        return lang not in disabled and not to_bool(self.languages[lang].get("disabled"))

    def is_kind_enabled(self, lang: str, kind: str) -> bool:
        return kind not in map(str.lower, to_name_list(self.languages[lang].get("disablekinds")))

    def get_taxonomies(self, lang: str) -> dict[str, str]:
        """Return the plural name of each taxonomy by its singular name."""
        table = as_mapping(self.languages[lang].get("taxonomies", _DEFAULT_TAXONOMIES))
        return {key: str(name).lower() for key, name in table.items() if name and key != "_merge"}

    def _find_taxonomy_key(self, lang: str, taxonomy: Taxonomy) -> str:
        taxonomies, pattern = self.get_taxonomies(lang), _TAXONOMY_PATTERNS[taxonomy]
        similar = (
            plural
            for singular, plural in taxonomies.items()
            if re.match(pattern, singular) or re.match(pattern, plural)
        )
        return taxonomies.get(taxonomy) or next(similar, "")

    def get_main_sections(self, lang: str) -> list[str]:
        settings = self.languages[lang]
        value = settings.get("mainsections", settings["params"].get("mainsections"))
        return [name.lower() for name in to_name_list(value)]


def find_config_file(directory: Path) -> Path | None:
    """Return the configuration file if `directory` is the root of a Hugo site."""
    for file in _list_root_files(directory):
        if _is_hugo_config(file):
            return file
    default_directory = directory / "config" / "_default"
    files = [f for f in _list_environment_files(default_directory) if f.parent == default_directory]
    return min(files, key=lambda file: (file.stem not in _ROOT_STEMS, file), default=None)


def get_site_root(settings_file: Path) -> Path:
    directory = settings_file.parent
    is_split = directory.name in _ENVIRONMENTS and directory.parent.name == "config"
    return directory.parents[1] if is_split else directory


def _is_hugo_config(file: Path) -> bool:
    """Zola, Nanoc and many other tools also use the name config.toml or config.yaml."""
    text, directory = read_prefix(file, 200_000), file.parent
    if _ZOLA_OR_WORKFLOW_KEY.search(text) or os.path.exists(directory / "Rules"):
        return False
    if file.stem == "hugo":
        return True
    has_content = os.path.isdir(directory / "content") or _CONTENT_KEY.search(text)
    has_templates = any(os.path.isdir(directory / name) for name in ("archetypes", "layouts"))
    return bool(has_content and (has_templates or _HUGO_KEY.search(text)))


def _list_root_files(directory: Path) -> list[Path]:
    files = (directory / (stem + suffix) for stem in _ROOT_STEMS for suffix in CONFIG_SUFFIXES)
    return [file for file in files if os.path.isfile(file)]


def _list_environment_files(directory: Path) -> list[Path]:
    files = walk_files(directory, lambda _: True) if os.path.isdir(directory) else ()
    return [f for f in files if f.suffix.lower() in CONFIG_SUFFIXES and f.name[0] != "."]


def _list_config_files(root: Path, settings_file: Path | None = None) -> list[Path]:
    """Return the files that `hugo` reads for production, lowest precedence first."""
    is_root_file = settings_file and settings_file.parent == root
    files = [settings_file] if settings_file and is_root_file else _list_root_files(root)[:1]
    for environment in _ENVIRONMENTS:
        files += _list_environment_files(root / "config" / environment)
    return files


def _merge_config_files(root: Path, files: list[Path]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for file in files:
        table = lowercase_keys(load_config(file))
        if file.parent != root and file.stem not in _ROOT_STEMS:
            table = _nest_under_file_name(table, file.stem.lower())
        values = merge_mappings(values, table)
    return values


def _nest_under_file_name(table: dict[str, Any], stem: str) -> dict[str, Any]:
    """`params.fr` fills `languages.fr.params`. Any other `NAME.fr` fills `languages.fr` itself."""
    name, _, lang = stem.rpartition(".") if "." in stem else (stem, "", "")
    if list(table) == [name]:
        table = table[name]
    if not lang:
        return {name: table}
    return {"languages": {lang: {name: table} if name in ("params", "menu", "menus") else table}}


def _get_languages(values: Fields) -> dict[str, dict[str, Any]]:
    tables = as_mapping(values.get("languages"))
    tables = {lang: as_mapping(table) for lang, table in tables.items() if lang != "_merge"}
    default_lang = get_string(values, "defaultcontentlanguage").lower()
    if default_lang or not tables:
        tables.setdefault(default_lang or "en", {})

    def get_sort_key(lang: str) -> tuple[float, str]:
        weight = resolve_scalar(tables[lang].get("weight"))
        return weight if isinstance(weight, int | float) else 0, lang

    languages = {}
    for lang in sorted(tables, key=get_sort_key):
        # A language's table replaces the site's, except for `params`.
        params = as_mapping(values.get("params")) | as_mapping(tables[lang].get("params"))
        languages[lang] = {**values, **tables[lang], "params": params}
    return languages


def _get_default_lang(values: Fields, langs: list[str]) -> str:
    implicit_lang = "en" if "en" in langs else langs[0]
    return get_string(values, "defaultcontentlanguage").lower() or implicit_lang


def _load_modules(root: Path, values: Fields) -> list[Module]:
    """Return the imported modules, transitively, in order of precedence."""
    themes_directory = root / (get_string(values, "themesdir") or "themes")
    replacements = {}
    for value in to_name_list(as_mapping(values.get("module")).get("replacements")):
        for name, _, path in (pair.partition("->") for pair in value.split(",")):
            replacements[name.strip()] = path.strip()
    modules: dict[str, Module] = {}

    def load_imports(config: Fields) -> None:
        imports = as_list(as_mapping(config.get("module")).get("imports"))
        entries = [("module.imports", as_mapping(options)) for options in imports]
        entries += [("theme", {"path": name}) for name in to_name_list(config.get("theme"))]
        for setting, options in entries:
            name = get_string(options, "path")
            if not name or name in modules or to_bool(options.get("disable")):
                continue
            candidates = (root / "_vendor" / name, themes_directory / replacements.get(name, name))
            directory = next(filter(os.path.isdir, candidates), None)
            module_config = {}
            if directory and not to_bool(options.get("ignoreconfig")):
                module_config = _load_module_config(directory)
            modules[name] = Module(name, setting, options, directory, module_config)
            load_imports(module_config)

    load_imports(values)
    return list(modules.values())


def _load_module_config(directory: Path) -> dict[str, Any]:
    try:
        return _merge_config_files(directory, _list_config_files(directory))
    except UserError as error:
        raise UserError(f"The configuration of a theme is invalid. {error}") from error
