"""Predict the production build, which uses publishconf.py if the site has one."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from ... import headers
from ...content.posts import Post, Status
from ...errors import UserError
from ...filesystem import MAX_POST_BYTES, compute_digest, read_source, to_posix_path
from ..base import OutputLocation, PostState, Redirect, TermPage
from ..dependencies import DependencyRecorder
from . import internals
from .articles import describe_read_error, normalize_language
from .fingerprint import normalize_setting
from .outputs import OutputModel, select_listed_posts
from .parser_cache import ParserCache
from .reader import SiteReader
from .settings import find_production_settings
from .sources import SourceFinder

# The settings that decide whether Pelican publishes a post, where, and with which terms.
_POST_SETTING = re.compile(
    "ARTICLE_(LANG_)?(URL|SAVE_AS)|ARTICLE_(PATHS|EXCLUDES|TRANSLATION_ID)|IGNORE_FILES|READERS"
    "|SLUG.*|.*_REGEX_SUBSTITUTIONS|.*_METADATA|DEFAULT_(LANG|DATE|CATEGORY)|TIMEZONE|LOCALE"
    "|AUTHOR|USE_FOLDER_AS_CATEGORY|CATEGORY_SAVE_AS|WITH_FUTURE_DATES|TYPOGRIFY.*"
)
_SOURCE_SETTINGS = ("ARTICLE_PATHS", "ARTICLE_EXCLUDES", "IGNORE_FILES")


class _Subsite(NamedTuple):
    """A language that i18n-subsites builds separately."""

    url_prefix: str
    settings: dict[str, Any]


class _Publication(NamedTuple):
    status: Status
    location: OutputLocation
    has_stated_lang: bool


class ProductionBuild:
    """If the production settings fail to load, `load_error` is set and `development` is used."""

    def __init__(self, development: SiteReader) -> None:
        self.reader = self._development = development
        self.load_error: UserError | None = None
        self._publications: dict[tuple[str, str], _Publication] = {}  # by path and digest
        self._extra_posts: dict[tuple[str, str], Post] = {}  # by path and digest
        self._output_models: dict[int, OutputModel] = {}  # by the identity of their settings
        self._has_stated_lang: dict[str, bool] = {}
        location = development.location
        if (file := find_production_settings(location)) not in (None, location.settings_file):
            content_directory = development.content_directory
            try:
                self.reader = SiteReader.open(
                    location._replace(settings_file=file, content_directory=content_directory)
                )
            except UserError as error:
                self.load_error = error
        self._parser_cache = ParserCache(self.reader.settings)
        self._finder = SourceFinder(self.reader.generator, "ARTICLE")

    def is_stale(self) -> bool:
        """The caller already follows changes to the development settings."""
        if self.reader is self._development:
            return self.load_error is not None
        return not DependencyRecorder().are_unchanged(self.reader.settings_dependencies)

    def is_in_subsite(self, post: Post) -> bool:
        return post.lang in self._subsites

    def parse_post_state(self, path: str, text: str) -> PostState:
        reader = self.reader
        try:
            with reader.activate(), self._parser_cache.activate(), internals.suppress_logging():
                parsed = reader.parse_article(path, text.encode())
                state = reader.converter.create_post_state(parsed, path, text)
                if self._subsites:
                    return state._replace(location=self._locate(parsed.article))
                return state
        except Exception as error:  # A reader may raise anything.
            raise UserError(describe_read_error(error)) from error

    def get_posts(self, posts: Sequence[Post]) -> Sequence[Post]:
        """Read a post again only if production can publish it differently."""
        reads_alike = _describe_reading(self.reader) == _describe_reading(self._development)
        if reads_alike and not self._subsites:
            return posts
        with self.reader.activate(), self._parser_cache.activate():
            return list(map(self._read_again, posts))

    def list_extra_paths(self) -> list[str]:
        """Return the posts that the development settings exclude, and that no edit covers."""
        settings = (self.reader.settings, self._development.settings)
        if all(settings[0][key] == settings[1][key] for key in _SOURCE_SETTINGS):
            return []
        development_paths = SourceFinder(self._development.generator, "ARTICLE").list_paths()
        return sorted(set(self._finder.list_paths()) - set(development_paths))

    def get_subsite_moves(self, moves: Sequence[Redirect]) -> Iterator[Redirect]:
        """Each subsite also publishes a copy of a post that states no language."""
        for old, new, path, *_ in moves:
            if new and not self._has_stated_lang.get(path, True):
                for prefix, _ in self._subsites.values():
                    yield Redirect(_add_prefix(old, prefix), _add_prefix(new, prefix), path)

    def get_term_pages(self, posts: Sequence[Post]) -> Iterator[TermPage]:
        posts, main_settings = [*posts, *self._read_extra_posts()], self.reader.settings
        main_lang = normalize_language(main_settings["DEFAULT_LANG"])
        sites = {main_lang: _Subsite("", main_settings), **self._subsites}
        for lang, (url_prefix, settings) in sites.items():
            # A post that states no language has the default language of each site.
            site_posts = (
                post if self._has_stated_lang.get(post.path, True) else post._replace(lang=lang)
                for post in posts
            )
            listed_posts = select_listed_posts(site_posts, lang)
            if settings.get("I18N_UNTRANSLATED_ARTICLES") != "keep":
                listed_posts = [p for p in listed_posts if p.lang == lang or p.lang not in sites]
            for page in self._get_output_model(self.reader, settings).get_term_pages(listed_posts):
                yield page._replace(location=_add_prefix(page.location, url_prefix), lang=lang)

    def find_output_conflict(self, before: Sequence[Post], after: Sequence[Post]) -> str:
        """Neither the production build nor the development build may fail."""
        extra_posts = self._read_extra_posts()
        before, after = [*before, *extra_posts], [*after, *extra_posts]
        for reader in dict.fromkeys((self.reader, self._development)):
            model = self._get_output_model(reader, reader.settings)
            if conflict := model.find_conflict(before, after):
                return conflict
        return ""

    def _get_output_model(self, reader: SiteReader, settings: dict[str, Any]) -> OutputModel:
        if id(settings) not in self._output_models:
            self._output_models[id(settings)] = OutputModel(reader, settings)
        return self._output_models[id(settings)]

    @cached_property
    def _subsites(self) -> dict[str, _Subsite]:
        settings, subsites = self.reader.settings, {}
        if not any("i18n_subsites" in plugin for plugin in settings["PLUGINS"] or ()):
            return {}
        for lang, overrides in settings.get("I18N_SUBSITES", {}).items():
            output_path = overrides.get("OUTPUT_PATH", os.path.join(settings["OUTPUT_PATH"], lang))
            output_directory = self.reader.location.root / output_path
            prefix = to_posix_path(os.path.relpath(output_directory, settings["OUTPUT_PATH"]))
            subsite_settings = settings | overrides | {"DEFAULT_LANG": lang}
            subsites[normalize_language(lang)] = _Subsite(f"{prefix}/", subsite_settings)
        return subsites

    def _read_extra_posts(self) -> list[Post]:
        posts = []
        for path in self.list_extra_paths():
            with suppress(OSError), self.reader.activate():
                source = read_source(self.reader.content_directory / path)
                key = path, compute_digest(source)
                if key not in self._extra_posts and len(source) <= MAX_POST_BYTES:
                    self._extra_posts[key] = self.reader.read_post(path, source).post
                posts.append(self._extra_posts.get(key, Post(path)))
        return posts

    def _read_again(self, post: Post) -> Post:
        reader, path = self.reader, post.path
        if post.read_error or post.status == "skip":
            return post
        with suppress(OSError, UserError):
            source = read_source(reader.content_directory / path)
            key = path, compute_digest(source)
            if key not in self._publications:
                self._publications[key] = self._read_publication(
                    path, source.decode(errors="replace")
                )
            status, (url, save_as), self._has_stated_lang[path] = self._publications[key]
            return post._replace(status=status, url=url, save_as=save_as)
        return post._replace(status="draft")

    def _read_publication(self, path: str, text: str) -> _Publication:
        """Rendering dominates the cost, so the body is omitted unless the reader needs it."""
        if self._finder.includes_path(path):
            header = text[: headers.find_header_end(text, path.rpartition(".")[2])]
            for source in dict.fromkeys((header, text)):
                with suppress(Exception), internals.suppress_logging():
                    article = self.reader.parse_article(path, source.encode()).article
                    if article.is_valid() and article.status != "skip":
                        has_stated_lang = "lang" in article.metadata
                        return _Publication(article.status, self._locate(article), has_stated_lang)
        raise UserError(f"production does not publish {path}")

    def _locate(self, article: Any) -> OutputLocation:
        url_prefix = ""
        if subsite := self._subsites.get(normalize_language(article.lang)):
            url_prefix, article.settings = subsite
            article.in_default_lang = True
        return _add_prefix(OutputLocation(str(article.url), str(article.save_as or "")), url_prefix)


def _describe_reading(reader: SiteReader) -> object:
    """Return a value that is equal for two readers if they publish each post at the same URL."""
    settings = {k: v for k, v in reader.settings.items() if _POST_SETTING.fullmatch(k)}
    with reader.activate():
        return normalize_setting(settings), internals.list_reading_receivers()


def _add_prefix(location: OutputLocation, prefix: str) -> OutputLocation:
    return OutputLocation(prefix + location.url, location.save_as and prefix + location.save_as)
