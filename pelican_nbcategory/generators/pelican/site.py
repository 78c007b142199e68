"""The `Generator` implementation for Pelican."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from ... import headers
from ...content.posts import CONFIRMED_KEY, Post, ReadResult
from ...content.taxonomy import Taxonomy, Term
from ...errors import UserError
from ...headers.text_edits import FieldChange
from ...settings import Settings, parse_settings
from ...state_directory import resolve_state_directory
from ...text.fields import Document
from ...text.tokenizer import extract_plain_text
from ..base import Generator, PostState, Redirect, Reference, TermPage
from ..environment import is_library_path
from ..location import SiteLocation
from . import internals
from .articles import get_name, get_tag_names, is_nesting_class
from .fingerprint import OWN_PLUGIN_NAMES
from .reader import SiteReader
from .redirects import REDIRECTS_FILE, update_redirects
from .sources import SourceFinder
lazy from .production import ProductionBuild

_INTRASITE_LINK = re.compile(r"""[{|](category|tag)[}|]([^)>"'`\n#?]+)""")
_ROOT_FILES = (REDIRECTS_FILE, ".htaccess", "_redirects", "netlify.toml", "vercel.json")
_STATIC_SUFFIXES = ("", ".conf", ".htm", ".html", ".json", ".md", ".toml", ".txt", ".xml", ".yaml")


class PelicanSite(Generator):
    name = "Pelican"
    has_known_urls = True

    def __init__(self, reader: SiteReader) -> None:
        self.reader, self.settings, self.location = reader, reader.settings, reader.location
        self.content_directory, self.fingerprint = reader.content_directory, reader.fingerprint
        self.site_name = str(self.settings["SITENAME"])
        self.options, self.setting_errors = parse_settings(self.settings)
        self.state_directory = self._resolve_state_directory()
        internals.exclude_directory(reader.generator, self.state_directory)
        self._finder = SourceFinder(reader.generator, "ARTICLE", self.state_directory)
        self.uses_file_mtime = self.settings.get("DEFAULT_DATE") == "fs"
        self.nests_categories = is_nesting_class(reader.category_class)
        self.allows_multiple_categories = self.nests_categories

    @classmethod
    def open(cls, location: SiteLocation) -> Self:
        site = cls(SiteReader.open(location))
        if site.setting_errors:
            raise UserError("; ".join(site.setting_errors))
        return site

    # Reading

    def enter_site(self) -> AbstractContextManager[object]:
        return self.reader.activate()

    def list_paths(self) -> list[str]:
        return self._finder.list_paths()

    def is_post_path(self, path: str) -> bool:
        return self._finder.includes_path(path)

    def read_post(self, path: str, source: bytes) -> ReadResult:
        return self.reader.read_post(path, source)

    def read_external_text(self, name: str, source: bytes) -> Document | None:
        file = self.content_directory / f"outside{Path(name).suffix or '.md'}"
        with (
            suppress(Exception),
            internals.suppress_logging(),
            internals.override_file_content(file, source),
        ):
            html, header = self.reader.article_reader.parse_file(file, file.suffix[1:])
            if title := extract_plain_text(str(header["title"])):
                return Document(html, title, get_tag_names(header.get("tags")), is_html=True)
        return None

    def get_skip_reason(self, path: str) -> str:
        return self.reader.get_skip_reason(path)

    def create_category(self, name: str) -> Term:
        return self.reader.create_term(Taxonomy.CATEGORY, name)

    def create_tag(self, name: str) -> Term:
        return self.reader.create_term(Taxonomy.TAG, name)

    # Editing

    def validate_editing(self, taxonomies: Set[Taxonomy]) -> None:
        if self._production.is_stale():
            del self._production
        if taxonomies and (error := self._production.load_error):
            message = f"Nothing was changed, because the production URLs are unknown. {error}"
            raise type(error)(message) from error.__cause__

    def parse_post_state(self, path: str, text: str) -> PostState:
        return self._production.parse_post_state(path, text)

    def get_term_fields(self, path: str, taxonomy: Taxonomy) -> tuple[FieldChange, ...]:
        if taxonomy is Taxonomy.CATEGORY:
            return (FieldChange("Category", (), (), "," if self.nests_categories else ""),)
        if path.endswith((".html", ".htm")):
            return FieldChange("Tags", (), (), ","), FieldChange("keywords", (), (), ",")
        reads_yaml = any("yaml" in plugin for plugin in self.settings["PLUGINS"] or ())
        return (FieldChange("Tags", (), (), ",", reads_yaml and not path.endswith(".rst")),)

    def get_header_changes(
        self, post: Post, text: str, current: PostState, expected: PostState
    ) -> list[FieldChange]:
        if expected.categories != current.categories:
            return [self._create_category_change(post, text, current, expected.categories)]
        if expected.tags != current.tags:
            fields = self.get_term_fields(post.path, Taxonomy.TAG)
            field = next((f for f in fields if _has_meta_element(text, f.key)), fields[0])
            return [field._replace(before=current.tags, after=expected.tags)]
        if expected.confirmed_category != current.confirmed_category:
            before = (current.confirmed_category,) if current.confirmed_category else ()
            return [FieldChange(CONFIRMED_KEY, before, (expected.confirmed_category,))]
        if self._production.is_in_subsite(post):
            raise UserError("its URL cannot be pinned, because I18N_SUBSITES builds it twice")
        values = zip(("Url", "Save_as"), current.location, expected.location, strict=True)
        return [FieldChange(key, (), (pinned,)) for key, value, pinned in values if value != pinned]

    def invalidate_build_cache(self) -> None:
        if self.uses_file_mtime:  # Pelican's cache compares mtimes, which an edit then preserves.
            for settings in (self.settings, self._production.reader.settings):
                internals.drop_article_cache(settings, self.location.root)

    # The production build

    def get_production_posts(self, posts: Sequence[Post]) -> Sequence[Post]:
        return self._production.get_posts(posts)

    def get_site_url(self) -> str:
        return str(self._production.reader.settings["SITEURL"])

    def get_term_pages(self, posts: Sequence[Post]) -> Iterable[TermPage]:
        return self._production.get_term_pages(posts)

    def get_slug_setting(self, taxonomy: Taxonomy) -> str:
        return f"{taxonomy.upper()}_REGEX_SUBSTITUTIONS"

    def find_output_conflict(self, before: Sequence[Post], after: Sequence[Post]) -> str:
        return self._production.find_output_conflict(before, after)

    # References and redirects

    def list_site_files(self) -> Iterable[Path]:
        readers = {self.reader, self._production.reader}
        files = {file for reader in readers for file in _list_site_files(reader)}
        return files | {self.content_directory / p for p in self._production.list_extra_paths()}

    def find_term_references(
        self, texts: Mapping[Path, str], removed: Sequence[TermPage]
    ) -> Iterable[Reference]:
        return _find_intrasite_links(self._production.reader, texts, removed)

    def find_redirect_blocker(self, *, for_term_pages: bool) -> str | None:
        reader = self._production.reader
        if OWN_PLUGIN_NAMES.isdisjoint(reader.settings["PLUGINS"] or ()):
            name = reader.location.settings_file and reader.location.settings_file.name
            return f'the plugin writes them, and PLUGINS in {name} does not list "nbcategory"'
        return None

    def plan_redirects(
        self, moves: Sequence[Redirect], read_text: Callable[[Path], str | None], *, create: bool
    ) -> Mapping[Path, str | None]:
        if create and (blocker := self.find_redirect_blocker(for_term_pages=False)):
            raise UserError(f"Redirects cannot be written: {blocker}")
        file = self.location.root / REDIRECTS_FILE
        moves = [*moves, *self._production.get_subsite_moves(moves)]
        return {file: update_redirects(read_text(file), moves, create=create)}

    @cached_property
    def _production(self) -> ProductionBuild:
        return ProductionBuild(self.reader)

    def _create_category_change(
        self, post: Post, text: str, current: PostState, names: tuple[str, ...]
    ) -> FieldChange:
        (field,) = self.get_term_fields(post.path, Taxonomy.CATEGORY)
        before = current.categories if post.category_origin == "header" else ()
        # The subcategory plugin reads "Servers/Cakes" as the category Servers.
        if len(before) == len(names) == 1 and not self.nests_categories:
            header = text[: headers.find_header_end(text, post.path.rpartition(".")[2])]
            if re.search(rf"{re.escape(before[0])}\s*/", header):
                with internals.suppress_logging():
                    parsed = self.reader.parse_article(post.path, text.encode())
                if (stated := get_name(parsed.header.get("category"))).startswith(f"{before[0]}/"):
                    before, names = (stated,), (names[0] + stated.removeprefix(before[0]),)
        return field._replace(before=before, after=names)

    def _resolve_state_directory(self) -> Path:
        settings, root = self.settings, self.location.root
        directory = root / self.options.state_directory
        output_directory = Path(settings["OUTPUT_PATH"]).resolve()
        is_root_published = root.resolve().is_relative_to(output_directory)
        expected = ""
        if self.content_directory.resolve().is_relative_to(directory.resolve()):
            expected = "a directory that does not contain the content"
        elif directory.resolve().is_relative_to(output_directory) and not is_root_published:
            expected = "a directory outside the output, because the audit names drafts"
        if expected:
            value = self.options.state_directory
            self.setting_errors.append(f"NBCATEGORY_DIR is {value!r}: expected {expected}")
            directory = root / Settings.state_directory
        published_paths = [
            output_directory,
            *(self.content_directory / path for path in settings["STATIC_PATHS"]),
            *(Path(settings["THEME"], path) for path in settings["THEME_STATIC_PATHS"]),
        ]
        return resolve_state_directory(directory, published_paths)


def _has_meta_element(text: str, name: str) -> bool:
    return re.search(rf"""<meta\s[^<>]*\bname\s*=\s*["']?{name}\b""", text, re.I) is not None


def _list_site_files(reader: SiteReader) -> Iterator[Path]:
    """Yield the pages, the static text files, the templates and the files that settings read."""
    settings, generator, root = reader.settings, reader.generator, reader.location.root
    content_directory = reader.content_directory
    yield from (content_directory / path for path in SourceFinder(generator, "PAGE").list_paths())
    yield from (content_directory / path for path in settings["TEMPLATE_PAGES"])
    yield from (root / name for name in _ROOT_FILES)
    for path in generator.get_files(settings["STATIC_PATHS"], settings["STATIC_EXCLUDES"], False):
        file = Path(os.path.normpath(content_directory / path))
        if file.suffix in _STATIC_SUFFIXES and not file.is_relative_to(settings["OUTPUT_PATH"]):
            yield file
    theme_templates = os.path.join(settings["THEME"], "templates")
    for directory in (theme_templates, *settings["THEME_TEMPLATES_OVERRIDES"]):
        if not is_library_path(directory := os.path.abspath(root / directory)):
            for extension in settings["TEMPLATE_EXTENSIONS"]:
                files = Path(directory).rglob(f"*{extension}")
                yield from (f for f in files if not f.is_relative_to(settings["OUTPUT_PATH"]))
    for dependency in reader.settings_dependencies:
        kind, _, name = dependency.partition(" ")
        if kind == "file":
            yield Path(name)


def _find_intrasite_links(
    reader: SiteReader, texts: Mapping[Path, str], removed: Sequence[TermPage]
) -> Iterator[Reference]:
    """Yield each `{category}name` or `{tag}name` link to a page in `removed`."""
    urls = {
        (page.taxonomy, page.term.slug): page.location.url
        for page in removed
        if page.page_number == 1 and not page.is_feed
    }
    for file, text in texts.items() if urls else ():
        if not _INTRASITE_LINK.search(text):
            continue
        for line_number, line in enumerate(text.split("\n"), 1):
            for kind, name in _INTRASITE_LINK.findall(line):
                term = reader.create_term(Taxonomy(kind), unquote(name).strip())
                if url := urls.get((Taxonomy(kind), term.slug)):
                    yield Reference(file, line_number, url)
