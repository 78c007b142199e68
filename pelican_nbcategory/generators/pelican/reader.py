"""Read posts through Pelican's own readers, under one settings file."""

import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any, Self

from pelican.contents import SkipStub

from ...content.posts import Post, ReadResult
from ...content.taxonomy import Taxonomy, Term
from ...errors import UserError
from ...filesystem import compute_digest, compute_file_digest
from ...runtime import get_safe_sys_path
from ..location import SiteLocation
from . import internals, sources
from .articles import ArticleConverter, create_error_result
from .fingerprint import compute_settings_fingerprint
from .internals import ParsedArticle
from .isolation import SiteContext, reimport_site_modules
from .settings import (
    MISSING_PACKAGE_HINT,
    describe_import_error,
    disable_language_guessing,
    has_category_in_production_url,
    load_settings,
    start_plugins,
    translate_settings_errors,
)


class SiteReader:
    """Wraps `generator`, an ArticlesGenerator that has not read anything yet."""

    def __init__(self, location: SiteLocation, generator: Any) -> None:
        self.location, self.generator = location, generator
        self.settings: dict[str, Any] = generator.settings
        self.content_directory = Path(os.path.abspath(generator.path))
        self.article_reader = internals.ArticleReader(generator)
        self.category_class = internals.find_category_class()
        has_category_url = has_category_in_production_url(location)
        self.converter = ArticleConverter(self.settings, has_category_url)
        self.fingerprint = compute_settings_fingerprint(self.settings, has_category_url)
        # A build is already in the site's context, and has reported its plugins' failures.
        self.activate: Callable[[], AbstractContextManager[object]] = nullcontext
        self.settings_dependencies: Mapping[str, str] = {}
        self._plugin_failures = ""

    @classmethod
    def open(cls, location: SiteLocation) -> Self:
        """Load the settings and plugins for a command, which never builds the site."""
        assert location.settings_file
        context = SiteContext(location.root)
        with context.activate(), reimport_site_modules(location.settings_file):
            with translate_settings_errors(location), internals.suppress_logging():
                settings, dependencies = load_settings(location)
                plugin_failures = start_plugins(settings)
                settings |= {"CACHE_CONTENT": False, "LOAD_CONTENT_CACHE": False}
                generator = internals.create_articles_generator(settings)
            reader = cls(location, generator)
            context.import_path = get_safe_sys_path()
        reader.activate, reader.settings_dependencies = context.activate, dependencies
        reader._plugin_failures = plugin_failures
        reader.fingerprint += plugin_failures  # They are part of each cached read error.
        # After the fingerprint, so that commands still share the build's cache.
        settings["MARKDOWN"] = disable_language_guessing(settings["MARKDOWN"])
        return reader

    def create_term(self, taxonomy: Taxonomy, name: str) -> Term:
        if taxonomy is Taxonomy.TAG:
            return self.converter.create_tag(name)
        return self.converter.create_category(name, self.category_class)

    def get_skip_reason(self, path: str) -> str:
        skip_reason = sources.get_skip_reason(self.generator, path)
        return skip_reason and self._add_plugin_hint(skip_reason)

    def read_post(self, path: str, source: bytes) -> ReadResult:
        if skip_reason := self.get_skip_reason(path):
            return ReadResult(Post(path, read_error=skip_reason), is_cacheable=False)
        try:
            with internals.suppress_logging():
                # A reader may need more of a file object than the override provides.
                is_saved = compute_file_digest(self.content_directory / path) == compute_digest(
                    source
                )
                parsed = self.parse_article(path, source, is_saved)
                result = self.converter.create_read_result(parsed, path, source)
        except ImportError as error:
            raise UserError(describe_import_error(f"Reading {path}", error)) from error
        except Exception as error:  # Pelican drops a post on any error.
            result = create_error_result(path, error)
        if result.post.read_error:
            error_message = self._add_plugin_hint(result.post.read_error)
            return result._replace(post=Post(path, read_error=error_message))
        return result

    def parse_article(self, path: str, source: bytes, is_saved: bool = False) -> ParsedArticle:
        """Parse `source` as the file at `path`. A skipped post keeps its metadata if possible."""
        file = self.content_directory / path
        with nullcontext() if is_saved else internals.override_file_content(file, source):
            parsed = self.article_reader.read_article(path)
            if isinstance(parsed.article, SkipStub):
                with suppress(Exception), internals.disable_skip_stubs():
                    return self.article_reader.read_article(path)
        return parsed

    def _add_plugin_hint(self, problem: str) -> str:
        if not self._plugin_failures:
            return problem
        return f"{problem}. The cause may be that {self._plugin_failures}. {MISSING_PACKAGE_HINT}"
