"""The Hugo adapter. No permalink token stands for a term, so an edit never moves a post."""

import os
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import cached_property
from pathlib import Path

from ...content.posts import Post
from ...content.taxonomy import Taxonomy, Term
from ...errors import UserError
from ...headers.front_matter import to_name_list
from ...headers.text_edits import FieldChange
from ..base import Redirect, Reference, TermPage
from ..field_values import get_string
from ..front_matter_page import Page
from ..front_matter_site import FrontMatterSite
from ..location import SiteLocation
from ..redirect_fields import PlannedFiles
from ..site_files import is_text_file, read_prefix, walk_text_files
from .config import HugoConfig
from .content_tree import ContentRules
from .pages import PageReader, create_syntax, describe_missing_taxonomy
from .values import to_bool
lazy from .references import PageId, ReferenceFinder
lazy from .validation import iter_unsupported_features

_OTHER_MARKUP_SUFFIXES = (".md", ".markdown", ".mkd", ".mkdn", ".mkdown", ".mdx", ".textile")
_SITE_DIRECTORIES = ("archetypes", "assets", "data", "i18n", "layouts", "static")
_HOSTING_FILES = ("netlify.toml", "vercel.json", "firebase.json")


class HugoSite(FrontMatterSite):
    name = "Hugo"
    nests_categories = True
    has_known_urls = True

    def __init__(self, location: SiteLocation) -> None:
        assert location.settings_file
        self._config = config = HugoConfig(location.settings_file)
        self._rules = ContentRules(config)
        self.edited_keys = set(config.taxonomy_keys.values())
        self.has_categories = self._has_taxonomy(Taxonomy.CATEGORY)
        date_sources = [settings.get("frontmatter") for settings in config.languages.values()]
        self.uses_file_mtime = ":filemodtime" in repr(date_sources).lower()
        super().__init__(location, self._rules.common_directory, config.values)

    @cached_property
    def _reader(self) -> PageReader:
        return PageReader(self._config, self._rules)

    # Reading

    def scan_source_files(self) -> list[Path]:
        self._reader = PageReader(self._config, self._rules)
        return self._reader.tree.list_files()

    def get_fingerprint_inputs(self) -> object:
        return self._reader.get_fingerprint_inputs()

    def get_published_directories(self) -> list[Path]:
        values = self._config.values
        output = get_string(values, "publishdir") or "public"
        static = to_name_list(values.get("staticdir")) or ["static"]
        return [self._config.root / directory for directory in (output, *static)]

    def reads_directory(self, directory: Path) -> bool:
        sources = [mount.source for mount in self._rules.mounts]
        return any(directory.is_relative_to(s) or s.is_relative_to(directory) for s in sources)

    def is_post_path(self, path: str) -> bool:
        return bool(self._reader.tree.get_paths(self.content_directory / path))

    def get_skip_reason(self, path: str) -> str:
        file, rules = self.content_directory / path, self._rules
        tree = self._reader.tree
        if file in tree.shadowed_paths and tree.is_unpublished(file):
            return f"Hugo publishes another file at {tree.shadowed_paths[file].logical_path}"
        extension = file.suffix[1:].lower()
        for mount in (mount for mount in rules.mounts if file.is_relative_to(mount.source)):
            if extension in rules.extensions:
                if file.resolve() != mount.source.resolve() / file.relative_to(mount.source):
                    return "Hugo does not follow symbolic links in the content directory"
            elif file.suffix.lower() in _OTHER_MARKUP_SUFFIXES and rules.is_mounted(mount, file):
                return f"Hugo does not read a {file.suffix} file as a page"
        return ""

    def create_category(self, name: str) -> Term:
        return self._reader.term_pages.create_term(Taxonomy.CATEGORY, name)

    def create_tag(self, name: str) -> Term:
        return self._reader.term_pages.create_term(Taxonomy.TAG, name)

    def parse_page(self, file: Path, text: str) -> Page:
        return self._reader.parse_page(file, text)

    def exclude_non_post_sections(self, posts: list[Post]) -> tuple[list[Post], dict[str, int]]:
        files = [self.content_directory / post.path for post in posts]
        return self._reader.exclude_non_post_sections(posts, files)

    # Editing

    def validate_editing(self, taxonomies: Set[Taxonomy]) -> None:
        for taxonomy in taxonomies:
            if not self._has_taxonomy(taxonomy):
                raise UserError(f"Nothing was changed: {describe_missing_taxonomy(taxonomy)}")
        features = iter_unsupported_features(self._config, self._reader.tree)
        if taxonomies and (feature := next(features, "")):
            raise self.create_unsupported_error(feature)

    def get_term_fields(self, path: str, taxonomy: Taxonomy) -> tuple[FieldChange, ...]:
        key = self._config.taxonomy_keys[
            self._reader.get_paths(self.content_directory / path)[0].lang, taxonomy
        ]
        return (create_syntax(key),) if key else ()

    # The production build

    def get_site_url(self) -> str:
        url = get_string(self._config.languages[self._config.default_lang], "baseurl")
        return url if "://" in url else ""

    def get_term_pages(self, posts: Sequence[Post]) -> list[TermPage]:
        used_terms = self._reader.iter_used_terms(self.add_outside_posts(posts))
        return list(self._reader.term_pages.list_pages(used_terms))

    def get_slug_setting(self, taxonomy: Taxonomy) -> str:
        key = self._config.taxonomy_keys[self._config.default_lang, taxonomy]
        return f"`url` in content/{key}/NAME/_index.md"

    def find_output_conflict(self, before: Sequence[Post], after: Sequence[Post]) -> str:
        old_urls = {page.location.url for page in self.get_term_pages(before)}
        pages = self.get_term_pages(after)
        removed_urls = old_urls.difference(page.location.url for page in pages)
        added = [page for page in pages if page.location.url not in old_urls]
        uncertainty = self._find_uncertain_removal(before, after, removed_urls)
        return uncertainty or self._find_conflict_with_pages(added, after)

    def _find_uncertain_removal(
        self, before: Sequence[Post], after: Sequence[Post], removed_urls: set[str]
    ) -> str:
        """Report a URL whose removal depends on which of two files for one page Hugo publishes."""
        reader = self._reader

        def list_urls(posts: Sequence[Post]) -> set[str]:
            swapped = reader.swap_ambiguous_files(self.add_outside_posts(posts))
            pages = reader.term_pages.list_pages(reader.iter_used_terms(swapped))
            return {page.location.url for page in pages}

        if not reader.tree.ambiguous_files:
            return ""
        if not (uncertain_urls := (list_urls(before) - list_urls(after)) ^ removed_urls):
            return ""
        first, second = (
            os.path.relpath(file, self._config.root) for file in reader.tree.ambiguous_files[0]
        )
        return (
            f"whether {min(uncertain_urls)} is removed depends on which file Hugo publishes where "
            f"two give the same page, as {first} and {second} do"
        )

    def _find_conflict_with_pages(self, added: Sequence[TermPage], after: Sequence[Post]) -> str:
        """Check new term pages against the URLs and the names of regular pages."""
        if not added:
            return ""
        posts = self.add_outside_posts(after)
        paths_by_url = {p.url: p.path for p in posts.values() if p.status != "draft"}
        for page in added:
            if path := paths_by_url.get(page.location.url):
                term = f"the {page.taxonomy} {page.term.name}"
                return f"{term} and {path} would share the URL {page.location.url}"
        finder, page_ids = self._create_reference_finder(), self._get_page_ids(added)
        if any((posixpath.basename(path), lang) in finder.page_names for path, lang in page_ids):
            texts = {file: read_prefix(file, -1) for file in self.source_files}
            for reference in finder.find_references(texts, page_ids, ambiguous=True):
                if reference.stops_build:
                    file = os.path.relpath(reference.file, self._config.root)
                    return (
                        f"Hugo would fail to build, because the reference to {reference.target} at "
                        f"{file}:{reference.line} would also match a new term page"
                    )
        return ""

    # References and redirects

    def list_site_files(self) -> Iterable[Path]:
        root, tree = self._config.root, self._reader.tree
        files = [*self._config.files, *tree.paths_by_file, *filter(is_text_file, tree.other_files)]
        files += [root / name for name in _HOSTING_FILES if (root / name).is_file()]
        for name in _SITE_DIRECTORIES:
            files += walk_text_files(root / name, lambda _: True)
        return files

    def find_term_references(
        self, texts: Mapping[Path, str], removed: Sequence[TermPage]
    ) -> Iterable[Reference]:
        return self._create_reference_finder().find_references(texts, self._get_page_ids(removed))

    def find_redirect_blocker(self, *, for_term_pages: bool) -> str | None:
        languages = self._config.languages.values()
        if any(to_bool(settings.get("disablealiases")) for settings in languages):
            return "`disableAliases` is set"
        return None

    def plan_redirects(
        self, moves: Sequence[Redirect], read_text: Callable[[Path], str | None], *, create: bool
    ) -> Mapping[Path, str | None]:
        files = PlannedFiles(read_text)
        self._reader.term_pages.plan_aliases(moves, files, create=create)
        return files.changes

    def _create_reference_finder(self) -> ReferenceFinder:
        return ReferenceFinder(self._config, self._reader.tree)

    def _get_page_ids(self, pages: Iterable[TermPage]) -> set[PageId]:
        paths = (self._reader.term_pages.get_path(p.taxonomy, p.term.name, p.lang) for p in pages)
        return {(path.logical_path, path.lang) for path in paths}

    def _has_taxonomy(self, taxonomy: Taxonomy) -> bool:
        return any(self._config.taxonomy_keys[lang, taxonomy] for lang in self._config.languages)
