"""The Jekyll plugins that a site loads: the term pages of known ones, and the unknown ones."""

import os
import re
from collections.abc import Iterable, Iterator, Set
from pathlib import Path

from ...content.taxonomy import Taxonomy, Term
from ...headers.front_matter import to_name_list
from ..base import OutputLocation, TermPage
from ..field_values import as_mapping, get_string
from ..site_files import CONFIG_SUFFIXES, load_config, read_prefix, walk_files
from .config import JekyllConfig
from .permalink import escape_path, sanitize_url
from .values import SLUG_MODES, is_truthy, slugify

_GEMFILE_GROUP = re.compile(r"^\s*group\b[^\n#]*jekyll_plugins.*?^\s*end\b", re.M | re.S)
_GEMFILE_GEM = re.compile(r"""^\s*gem[ (]+["']([^"']+)["']([^\n#]*)""", re.M)
_UNRELATED_GEMS = ("jekyll-archives", "jekyll-seo-tag")
_URL_GEM = re.compile(r"archive|permalink|slug|polyglot|multiple-languages")
_TERM_GEMS = {
    Taxonomy.CATEGORY: re.compile(r"categor"),
    Taxonomy.TAG: re.compile(r"tagging|(?:jekyll|auto)[-_]tags?\b|tag[-_](?:pages?|generator)"),
}
# A Liquid filter or tag cannot add a page or change a post; these constructs can.
_BUILD_HOOK = re.compile(
    r"\bGenerator\b|Hooks\.register|class\s+(?:\w+::)*(?:Document|Post|Site)\b"
)
_URL_CODE = re.compile(r"""UrlDrop|def url(?:_template|_placeholders)\b|permalink["']\]\s*\|*=""")
_TERM_CODE = {
    Taxonomy.CATEGORY: re.compile(r"""\.categories\b|["']categor(?:y|ies)["']"""),
    Taxonomy.TAG: re.compile(r"""\.tags\b|["']tags?["']"""),
}
_PRODUCTION_NAME = re.compile(r"prod|publish|deploy|release|live")
_MODELLED_SETTINGS = (
    *("collections", "collections_dir", "defaults", "future", "jekyll-archives", "limit_posts"),
    *("permalink", "show_drafts", "source", "timezone", "unpublished"),
)


class Plugins:
    def __init__(self, config: JekyllConfig) -> None:
        self._config, values = config, config.values
        self._is_safe = is_truthy(values.get("safe"))
        gems = {*to_name_list(values.get("plugins")), *to_name_list(values.get("gems"))}
        # A theme's gem loads its dependencies, and the Gemfile need not name them.
        if values.get("theme") and "jekyll-archives" in values:
            gems.add("jekyll-archives")
        if self._is_safe:
            gems &= set(to_name_list(values.get("whitelist")))
        self.gems = gems | _read_gemfile_plugins(config.file.parent / "Gemfile")
        self._archives = as_mapping(values.get("jekyll-archives"))

    def has_archives(self, taxonomy: Taxonomy) -> bool:
        """Return whether jekyll-archives writes a page for each term of `taxonomy`."""
        enabled = self._archives.get("enabled")
        is_all = not isinstance(enabled, list) and str(enabled).lower() in ("all", "true")
        is_listed = isinstance(enabled, list) and taxonomy.plural in enabled
        return "jekyll-archives" in self.gems and (is_all or is_listed)

    def get_archive_slug(self, name: str) -> str:
        mode = get_string(self._archives, "slug_mode")
        return slugify(name, mode if mode in SLUG_MODES else "default")

    def iter_term_pages(self, taxonomy: Taxonomy, terms: Iterable[Term]) -> Iterator[TermPage]:
        """Jekyll itself writes none. jekyll-feed's category feeds do not depend on the posts."""
        template = get_string(as_mapping(self._archives.get("permalinks")), taxonomy)
        template = (template or "/:type/:name/").replace(":type", taxonomy)
        for term in terms:
            if self.has_archives(taxonomy):
                url = sanitize_url(template.replace(":name", escape_path(term.slug)))
                yield TermPage(taxonomy, term, OutputLocation(url))
            if taxonomy is Taxonomy.TAG and (url := self._get_tag_feed_url(term.name)):
                yield TermPage(taxonomy, term, OutputLocation(url), is_feed=True)

    def iter_unsupported_features(self, taxonomies: Set[Taxonomy]) -> Iterator[str]:
        """Yield a phrase that names each setting or plugin whose effect is not modelled."""
        values = self._config.values
        if get_string(values, "limit_posts") not in ("", "0"):
            yield "`limit_posts`"
        if get_string(values, "encoding").lower() not in ("", "utf-8", "utf8", "bom|utf-8"):
            yield f"`encoding: {values['encoding']}`"
        if is_truthy(as_mapping(values.get("autopages")).get("enabled")):
            yield "`autopages`"
        slug_mode = get_string(self._archives, "slug_mode")
        if any(map(self.has_archives, taxonomies)) and slug_mode not in ("", *SLUG_MODES):
            yield f"`slug_mode: {slug_mode}` in `jekyll-archives`"
        for gem in sorted(self.gems.difference(_UNRELATED_GEMS)):
            if _URL_GEM.search(gem) or any(_TERM_GEMS[t].search(gem) for t in taxonomies):
                yield f"the plugin {gem}"
        for file in self._iter_plugin_files():
            code = re.sub(r"(?m)^\s*#.*", "", read_prefix(file, -1))
            uses_terms = any(_TERM_CODE[taxonomy].search(code) for taxonomy in taxonomies)
            if _URL_CODE.search(code) or (uses_terms and _BUILD_HOOK.search(code)):
                yield f"the plugin {os.path.relpath(file, self._config.file.parent)}"
        yield from self._iter_production_overrides()

    def _get_tag_feed_url(self, name: str) -> str:
        value = as_mapping(self._config.values.get("feed")).get("tags")
        options = as_mapping(value)
        is_selected = name in to_name_list(options.get("only", name))
        is_selected = is_selected and name not in to_name_list(options.get("except"))
        is_enabled = "jekyll-feed" in self.gems and is_truthy(value)
        if is_enabled and is_selected and re.fullmatch(r"\w+", name, re.A):
            return sanitize_url(f"{get_string(options, 'path') or '/feed/by_tag/'}{name}.xml")
        return ""

    def _iter_plugin_files(self) -> Iterator[Path]:
        config = self._config
        directories = [
            config.file.parent / d for d in to_name_list(config.values.get("plugins_dir"))
        ]
        for directory in () if self._is_safe else {*directories, config.source / "_plugins"}:
            yield from (f for f in walk_files(directory, lambda _: True) if f.suffix == ".rb")

    def _iter_production_overrides(self) -> Iterator[str]:
        """Only the build command says whether a second configuration file is used."""
        config = self._config
        for file in sorted(config.file.parent.glob("_config?*")):
            is_production = file.suffix in CONFIG_SUFFIXES and _PRODUCTION_NAME.search(file.stem)
            overrides = load_config(file) if is_production else {}
            for key in _MODELLED_SETTINGS:
                if key in overrides and _differs(overrides[key], config.values.get(key)):
                    yield f"a different `{key}` in {file.name}"


def _differs(first: object, second: object) -> bool:
    return first != second and (is_truthy(first) or is_truthy(second))


def _read_gemfile_plugins(file: Path) -> set[str]:
    """Return the gems of the :jekyll_plugins group, which load without being configured."""
    text = read_prefix(file, -1)
    gems = {name for name, options in _GEMFILE_GEM.findall(text) if "jekyll_plugins" in options}
    for group in _GEMFILE_GROUP.findall(text):
        gems.update(name for name, _ in _GEMFILE_GEM.findall(group))
    return gems
