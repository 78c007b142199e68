"""The pages that Hugo writes for terms, and the aliases that redirect to them."""

import json
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from ...content.taxonomy import Taxonomy, Term
from ...errors import UserError
from ...headers.text_edits import FieldChange
from ..base import OutputLocation, Redirect, TermPage
from ..redirect_fields import GENERATED_COMMENT, PlannedFiles, is_generated_page
from ..site_files import read_prefix
from .content_tree import ContentPath, ContentRules
from .metadata import MetadataResolver, PageMetadata
from .permalinks import (
    HTML,
    UnknownUrlError,
    UrlBuilder,
    get_language_prefix,
    list_output_formats,
)
from .values import normalize_path, sanitize_path, to_bool

_ALIASES_SYNTAX = FieldChange("aliases", (), (), " ", as_list=True)
_PLACEHOLDER_NAME = "\u01bb"  # a letter without case, which no URL setting changes
_GENERATED_KEYS = ("title", "aliases")
_LOWERCASE_TITLE_WORDS = "a an and at but by for in nor of on or so the to up yet"


class TermPages:
    def __init__(self, rules: ContentRules, resolver: MetadataResolver) -> None:
        self._rules, self._resolver = rules, resolver
        self._config, self._tree = resolver.config, resolver.tree
        self._terms: dict[tuple[Taxonomy, str], Term] = {}
        self._pages: dict[tuple[Taxonomy, Term, str], list[TermPage]] = {}
        # By logical path and language. A page that outlives its posts keeps their spelling.
        self._spellings: dict[tuple[str, str], Term] = {}
        default_lang = self._config.default_lang
        self._url_patterns = {
            t: self._get_url(t, _PLACEHOLDER_NAME, default_lang) for t in Taxonomy
        }

    def create_term(self, taxonomy: Taxonomy, name: str) -> Term:
        """The slug is the part of the term's URL that distinguishes it."""
        if (taxonomy, name) not in self._terms:
            is_nested = taxonomy is Taxonomy.CATEGORY and "/" in name.strip("/")
            self._terms[taxonomy, name] = Term(name, self._get_slug(taxonomy, name), is_nested)
        return self._terms[taxonomy, name]

    def get_file_slugs(self) -> dict[tuple[str, str], str]:
        """Return the slug of each term with a file by logical path and language, or "" if usual."""
        slugs = {}
        for _, taxonomy, path in self._iter_term_files():
            name = "/".join(path.segments[1:])
            slug = self.create_term(taxonomy, name).slug
            slugs[path.logical_path, path.lang] = "" if slug == _get_default_slug(name) else slug
        return slugs

    def get_path(self, taxonomy: Taxonomy, name: str, lang: str) -> ContentPath:
        key = self._config.taxonomy_keys[lang, taxonomy] or taxonomy.plural
        return ContentPath((key, *filter(None, name.split("/"))), lang, is_branch=True)

    def list_pages(self, used_terms: Iterable[tuple[Taxonomy, Term, str]]) -> Iterator[TermPage]:
        """Yield the pages of the terms in use by language, and of those with their own file.

        Hugo writes no page for a parent term that is neither.
        """
        terms = dict.fromkeys(used_terms)
        used = {
            (self.get_path(taxonomy, term.name, lang).logical_path, lang): term
            for taxonomy, term, lang in terms
        }
        self._spellings |= used
        for file, taxonomy, path in self._iter_term_files():
            page_id = path.logical_path, path.lang
            if page_id not in used and not _is_generated(file):
                default_term = self.create_term(taxonomy, "/".join(path.segments[1:]))
                terms[taxonomy, self._spellings.get(page_id, default_term), path.lang] = None
        for taxonomy, term, lang in terms:
            if (taxonomy, term, lang) not in self._pages:
                self._pages[taxonomy, term, lang] = self._create_pages(taxonomy, term, lang)
            yield from self._pages[taxonomy, term, lang]

    def plan_aliases(self, moves: Sequence[Redirect], files: PlannedFiles, *, create: bool) -> None:
        """Move the aliases of each removed page to its successor; with `create`, add its URL."""
        live_urls = {unquote(move.new.url) for move in moves if move.new}
        # An alias at one of these URLs is stale: a page or a new alias takes its place.
        taken_urls = live_urls | {unquote(move.old.url) for move in moves if create and move.new}
        for file, taxonomy, path in self._iter_term_files():
            if aliases := files.read_list(file, _ALIASES_SYNTAX):
                url = self._get_url(taxonomy, "/".join(path.segments[1:]), path.lang)
                kept = [a for a in aliases if self._to_url(a, url, path.lang) not in taken_urls]
                files.write_list(file, _ALIASES_SYNTAX, kept)
        for move in moves:
            if not move.old_page:
                continue
            urls = self._take_aliases(move.old_page, files)
            if create:
                urls.append(unquote(move.old.url))
            if move.new_page and move.new_page.lang == move.old_page.lang and urls:
                self._add_aliases(move.new_page, urls, files)
            elif move.new_page and create:
                raise UserError(
                    f"Cannot redirect {move.old.url} to {move.new_page.location.url}: "
                    "a Hugo alias cannot cross languages"
                )

    def _create_pages(self, taxonomy: Taxonomy, term: Term, lang: str) -> list[TermPage]:
        page = self._resolve(taxonomy, term.name, lang)
        if not (self._is_written(page) and term.slug):
            return []
        builder = UrlBuilder(self._resolver, page)
        try:
            urls = {o: builder.get_url(o) for o in list_output_formats(self._config, page)}
        except UnknownUrlError as error:
            raise UserError(f"The URL of the {taxonomy} {term.name} is unknown: {error}") from None
        return [
            TermPage(taxonomy, term, OutputLocation(url), is_feed=output != HTML, lang=lang)
            for output, url in urls.items()
        ]

    def _resolve(self, taxonomy: Taxonomy, name: str, lang: str) -> PageMetadata:
        path = self.get_path(taxonomy, name, lang)
        if existing := self._tree.get_file(path.logical_path, lang):
            path = existing[1]
        own = self._resolver.branch_fields.get((path.logical_path, lang), {})
        return self._resolver.resolve(path, own)

    def _get_url(self, taxonomy: Taxonomy, name: str, lang: str) -> str:
        """Return the unescaped URL of the term's HTML page, or "" if it is unknown."""
        try:
            return unquote(
                UrlBuilder(self._resolver, self._resolve(taxonomy, name, lang)).get_url()
            )
        except UnknownUrlError:
            return ""

    def _get_slug(self, taxonomy: Taxonomy, name: str) -> str:
        """Strip what the URL shares with that of any other term."""
        lang = self._config.default_lang
        default_slug = _get_default_slug(name)
        url = self._get_url(taxonomy, name, lang)
        prefix, found, suffix = self._url_patterns[taxonomy].partition(_PLACEHOLDER_NAME)
        if not (url and found and default_slug):
            return default_slug
        return url.removeprefix(prefix).removesuffix(suffix).strip("/") or default_slug

    def _is_written(self, page: PageMetadata) -> bool:
        is_rendered = not page.is_draft and page.get_build_option("render") == "always"
        is_enabled = self._config.is_kind_enabled(page.path.lang, "term")
        # A regular page at the term's path replaces the term page.
        return is_rendered and is_enabled and page.kind == "term"

    def _iter_term_files(self) -> Iterator[tuple[Path, Taxonomy, ContentPath]]:
        for logical_path, lang in self._resolver.branch_fields:
            for taxonomy in Taxonomy:
                key = normalize_path(self._config.taxonomy_keys[lang, taxonomy])
                existing = self._tree.get_file(logical_path, lang)
                if existing and key and logical_path.startswith(f"/{key}/"):
                    yield existing[0], taxonomy, existing[1]

    def _find_file(self, page: TermPage) -> Path | None:
        path = self.get_path(page.taxonomy, page.term.name, page.lang)
        existing = self._tree.get_file(path.logical_path, page.lang)
        return existing[0] if existing else None

    def _take_aliases(self, page: TermPage, files: PlannedFiles) -> list[str]:
        """Delete the generated file of a removed page, and return the URLs of its aliases."""
        file = self._find_file(page)
        if not file or not is_generated_page(files.read_text(file) or "", _GENERATED_KEYS):
            return []
        aliases = files.read_list(file, _ALIASES_SYNTAX)
        files.changes[file] = None
        return [self._to_url(alias, unquote(page.location.url), page.lang) for alias in aliases]

    def _add_aliases(self, page: TermPage, urls: list[str], files: PlannedFiles) -> None:
        file = self._find_file(page) or self._choose_new_file(page)
        aliases = [self._to_alias(url, unquote(page.location.url), page.lang) for url in urls]
        if files.read_text(file) is not None:
            existing = files.read_list(file, _ALIASES_SYNTAX)
            files.write_list(file, _ALIASES_SYNTAX, [*existing, *aliases])
            return
        title, listed = (
            json.dumps(value, ensure_ascii=False) for value in (self._get_title(page), aliases)
        )
        files.changes[file] = f"---\n{GENERATED_COMMENT}\ntitle: {title}\naliases: {listed}\n---\n"

    def _choose_new_file(self, page: TermPage) -> Path:
        path = self.get_path(page.taxonomy, page.term.name, page.lang)
        keeps_case = to_bool(self._config.languages[page.lang].get("disablepathtolower"))
        segments = [s.replace(" ", "-") if keeps_case else normalize_path(s) for s in path.segments]
        for name in ("_index.md", f"_index.{page.lang}.md"):
            for mount in self._rules.mounts:
                file = mount.source.joinpath(*segments[len(mount.target) :], name)
                pages = [(p.logical_path, p.lang) for p in self._tree.get_paths(file)]
                if pages == [(path.logical_path, page.lang)] and not mount.source.is_file():
                    return file
        raise UserError(
            f"Cannot redirect to {page.location.url}: Hugo would not read an _index.md at "
            f"{path.logical_path}. See `module.mounts` and `ignoreFiles`"
        )

    def _get_title(self, page: TermPage) -> str:
        """A term with a file gets no automatic title, so approximate the one that it had."""
        words = page.term.name.split(" ")
        if to_bool(self._config.languages[page.lang].get("capitalizelisttitles", True)):
            for index, word in enumerate(words):
                is_inner = 0 < index < len(words) - 1
                if not (is_inner and word in _LOWERCASE_TITLE_WORDS.split()):
                    initial = word[:1].upper()
                    words[index] = initial + word[1:] if len(initial) == 1 else word
        return " ".join(words)

    def _to_url(self, alias: str, page_url: str, lang: str) -> str:
        if alias.startswith("/"):
            return get_language_prefix(self._config, lang) + alias
        prefix = get_language_prefix(self._config, lang)
        directory = posixpath.dirname(page_url.removeprefix(prefix).rstrip("/"))
        url = prefix + posixpath.normpath(posixpath.join(directory, alias))
        return url if url.endswith(".html") else url + "/"

    def _to_alias(self, url: str, page_url: str, lang: str) -> str:
        """Hugo versions differ on whether an absolute alias gets the language prefix."""
        prefix = get_language_prefix(self._config, lang)
        if not prefix:
            return url
        if not page_url.startswith(prefix):
            return url.removeprefix(prefix)
        directory = posixpath.dirname(page_url.removeprefix(prefix).rstrip("/"))
        return posixpath.relpath(url.removeprefix(prefix), directory) + "/" * url.endswith("/")


def _get_default_slug(name: str) -> str:
    return sanitize_path(normalize_path(name)).strip("/")


def _is_generated(file: Path) -> bool:
    """A generated file is deleted with its term's last post, so it keeps no page alive."""
    return is_generated_page(read_prefix(file, -1), _GENERATED_KEYS)
