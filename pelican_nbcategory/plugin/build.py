"""The plugin's state during one run of Pelican."""

import json
import os
import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from pelican.readers import ensure_metadata_list

from ..errors import UserError
from ..filesystem import to_posix_path, write_atomically
from ..generators.detection import get_site_arguments
from ..generators.location import SiteLocation, find_settings_file
from ..generators.pelican import internals
from ..generators.pelican.articles import normalize_language
from ..generators.pelican.reader import SiteReader
from ..generators.pelican.redirects import REDIRECTS_FILE
from ..generators.pelican.settings import find_production_settings
from ..generators.pelican.site import PelicanSite
from ..reporting import audit_files
from ..reporting.commands import CommandFormatter
from ..state_directory import CONTENT_PATH_FILE, prepare_state_directory
from .client import WorkerClient
from .interceptor import ReadInterceptor
from .protocol import AuditRequest, PublishRequest, RelatedRequest, Response
lazy from .redirects import RedirectWriter

_RESULT_ATTRIBUTE = "nbcategory"
_MAX_REDIRECT_MESSAGES = 3


class Build:
    def __init__(self, settings: dict[str, Any], print_line: Callable[[str], None]) -> None:
        internals.set_article_descriptor(_RESULT_ATTRIBUTE, None)
        self.settings, self._print_line = settings, print_line
        self._location = _locate_site(settings)
        self._worker = WorkerClient()
        self._site: PelicanSite | None = None
        self._interceptor: ReadInterceptor | None = None
        self._generators: list[Any] = []
        self._written_sources: set[str] = set()
        self._pending_audit: Future[Response] | None = None
        self._pending_related: list[tuple[Any, Future[Response]]] = []
        self.needs_written_pages = bool(settings.get("NBCATEGORY_AUDIT_SAVE_AS"))
        self._redirects: RedirectWriter | None = None

    def has_subsite(self, settings: dict[str, Any]) -> bool:
        """i18n-subsites builds the same posts again, from a shallow copy of the settings."""
        subsites = settings.get("I18N_SUBSITES")
        is_shared = subsites is self.settings.get("I18N_SUBSITES")
        return bool(subsites) and is_shared and settings is not self.settings

    def load_redirects(self) -> None:
        if (file := self._location.root / REDIRECTS_FILE).exists():
            production_file = find_production_settings(self._location)
            is_production = production_file in (None, self._location.settings_file)
            self._redirects = RedirectWriter(file, self.settings, is_production=is_production)
            self.needs_written_pages = True

    def add_articles_generator(self, generator: Any) -> None:
        self._generators.append(generator)
        if generator.settings is self.settings and self._site is None:
            self._site = site = PelicanSite(SiteReader(self._location, generator))
            self._interceptor = ReadInterceptor(site, self._worker)
            for error in site.setting_errors:
                self._print_line(f"nbcategory: {error}. The setting is ignored.")

    def exclude_state_directory(self, generator: Any) -> None:
        if self._site:
            internals.exclude_directory(generator, self._site.state_directory)

    def send_requests(self, generators: list[Any]) -> None:
        """Called when the main site or a subsite has read all its content."""
        site, interceptor = self._site, self._interceptor
        generator = next((g for g in self._generators if g in generators), None)
        if not (site and generator) or (interceptor and generator is not self._generators[0]):
            return
        if interceptor:
            self._interceptor = None
            prepare_state_directory(site.state_directory)
            interceptor.finish_scan()
        if site.options.related_posts:  # before the audit, because Pelican waits for it
            articles = _list_published_articles(generator)
            request = RelatedRequest(frozenset(a.relative_source_path for a in articles))
            self._pending_related.append((generator, self._worker.send_request(request)))
        if interceptor:
            self._start_audit(site)
            if not (site.options.audit_save_as or self.settings.get("I18N_SUBSITES")):
                self._worker.stop_when_idle()

    def set_related_posts(self) -> None:
        """Called just before a site is written. Blocks until the worker has responded."""
        while self._site and self._pending_related:
            generator, future = self._pending_related.pop()
            related_paths = future.result().related_paths
            _assign_related_posts(generator, related_paths, self._site.options.related_posts)

    def write_redirects(self, pages_generator: Any) -> None:
        """Whatever Pelican and other plugins write afterwards replaces a redirect page."""
        if not self._redirects or pages_generator.settings is not self.settings:
            return
        static_files = pages_generator.context.get("staticfiles", ())
        problems = list(self._redirects.write_pages(str(file.save_as) for file in static_files))
        for problem in problems[:_MAX_REDIRECT_MESSAGES]:
            self._print_line(f"nbcategory: {problem}.")
        if other_count := len(problems[_MAX_REDIRECT_MESSAGES:]):
            self._print_line(f"nbcategory: {REDIRECTS_FILE}: {other_count} more gave no redirect.")

    def record_written_page(self, context: dict[str, Any]) -> None:
        if self._redirects:
            self._redirects.record_page(context)
        article = context.get("article")
        if getattr(article, "status", None) == "published":
            self._written_sources.add(getattr(article, "source_path", ""))

    @property
    def audit_response(self) -> Response:
        """Blocks until the audit is complete."""
        return self._pending_audit.result() if self._pending_audit else Response()

    @cached_property
    def results_by_source(self) -> dict[str, dict[str, Any]]:
        content_directory = self._site.content_directory if self._site else Path()
        posts = json.loads(self.audit_response.posts_json or "[]")
        return {str(content_directory / post["path"]): post for post in posts}

    def finish_audit(self) -> None:
        try:
            audit_response = self.audit_response
            for line in audit_response.log_lines:
                self._print_line(line)
            if self._site and (audit_response.error or not audit_response.log_lines):
                audit_files.remove_audit(self._site.state_directory)
            publish_response = self._publish_audit() if audit_response.log_lines else Response()
        finally:
            self.close()
        for response in (audit_response, publish_response):
            if response.error:
                hint = ". Run pelican --debug to see where" if response.traceback else ""
                error = UserError(response.error + hint)
                error.add_note(response.traceback)
                raise error

    def get_failure(self) -> str:
        """Why an audited build fails under NBCATEGORY_FAIL_ON, or ""."""
        if self._site and not self._site.options.fail_on:
            return "NBCATEGORY_FAIL_ON is wrong, so nothing was checked against it."
        return self.audit_response.failure

    def close(self) -> None:
        self._worker.close()
        self._generators.clear()  # The article descriptor keeps this object alive.

    def _start_audit(self, site: PelicanSite) -> None:
        with suppress(OSError, ValueError):
            content = to_posix_path(os.path.relpath(site.content_directory, site.location.root))
            write_atomically(site.state_directory / CONTENT_PATH_FILE, content)
        request = AuditRequest(
            site.state_directory,
            log_commands=_create_command_formatter(site, Path.cwd()),
            page_commands=_create_command_formatter(site, site.location.root),
        )
        self._pending_audit = self._worker.send_request(request)
        internals.set_article_descriptor(_RESULT_ATTRIBUTE, _ResultDescriptor(self))

    def _publish_audit(self) -> Response:
        site, settings = self._site, self.settings
        if not (site and (save_as := site.options.audit_save_as)):
            return Response()
        published_paths = frozenset(
            article.relative_source_path
            for generator in self._generators
            for article in (*generator.articles, *generator.translations)
            if article.source_path in self._written_sources
        )
        relative_root = posixpath.relpath(".", posixpath.dirname(save_as) or ".")
        site_url = relative_root if settings["RELATIVE_URLS"] else settings["SITEURL"]
        output_directory = Path(settings["OUTPUT_PATH"]).resolve()
        request = PublishRequest(published_paths, output_directory, site_url)
        return self._worker.send_request(request).result()


class _ResultDescriptor:
    """`article.nbcategory`. Only a build whose theme reads it waits for the audit."""

    def __init__(self, build: Build) -> None:
        self._build = build

    def __get__(self, article: Any, owner: type) -> Any:
        if article is None:
            return self
        if article.source_path not in self._build.results_by_source:
            raise AttributeError(_RESULT_ATTRIBUTE)
        return self._build.results_by_source[article.source_path]


def _locate_site(settings: dict[str, Any]) -> SiteLocation:
    content_directory = Path(os.path.abspath(settings["PATH"]))
    arguments = internals.get_pelican_arguments()
    if arguments is None:
        file = find_settings_file(content_directory)
    else:
        file = Path(os.path.abspath(arguments.settings)) if arguments.settings else None
    if file is None:
        return SiteLocation(Path.cwd(), content_directory=content_directory, generator_name="")
    # The commands cannot discover an unusual content directory on Pelican's command line.
    is_unusual = getattr(arguments, "path", None) and content_directory != file.parent / "content"
    return SiteLocation(file.parent, file, content_directory if is_unusual else None)


def _create_command_formatter(site: PelicanSite, working_directory: Path) -> CommandFormatter:
    site_arguments = get_site_arguments(site.location, working_directory)
    return CommandFormatter(
        site.content_directory, working_directory, site_arguments, site.options.allowed
    )


def _list_published_articles(generator: Any) -> list[Any]:
    """Other plugins can have removed an article, or left it without an output file."""
    articles = chain(generator.articles, generator.translations)
    return [article for article in articles if article.status == "published" and article.save_as]


def _assign_related_posts(
    generator: Any, related_paths: Mapping[str, Sequence[str]], max_count: int
) -> None:
    """`related_paths` maps a post's path to those of its related posts, best first."""
    published = _list_published_articles(generator)
    by_path = {article.relative_source_path: article for article in published}
    by_slug = {(article.slug, normalize_language(article.lang)): article for article in published}
    for article in _iter_all_articles(generator):
        lang = normalize_language(article.lang)
        candidates = chain(
            (by_slug.get((slug, lang)) for slug in _get_stated_slugs(article)),
            map(by_path.get, related_paths.get(article.relative_source_path, ())),
        )
        excluded = (None, article, *article.translations)
        related = dict.fromkeys(other for other in candidates if other not in excluded)
        article.related_posts = list(related)[:max_count]


def _iter_all_articles(generator: Any) -> Iterator[Any]:
    return chain(
        generator.articles,
        generator.translations,
        generator.hidden_articles,
        generator.hidden_translations,
        generator.drafts,
        generator.drafts_translations,
    )


def _get_stated_slugs(article: Any) -> list[str]:
    """Pelican's built-in reader leaves a YAML list's brackets and quotes in the value."""
    value = article.metadata.get("related_posts") or []
    items = map(str, value) if isinstance(value, list) else [str(value)]
    return [slug.strip("\"'[] ") for item in items for slug in ensure_metadata_list(item)]
