"""Scan the site during a build: take each post as Pelican reads it, so none is read twice."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..content.posts import ReadResult
from ..generators.pelican.articles import create_error_result
from ..generators.pelican.internals import ParsedArticle
from ..generators.pelican.site import PelicanSite
from ..loading.cache import CacheFile
from ..loading.scanner import PostReader, SiteScanner
from ..text.fields import FIELD_NAMES
from .client import WorkerClient
from .protocol import ScanResult


class ReadInterceptor:
    """Sends `worker` the cached counts, and the document of each post that is not cached."""

    def __init__(self, site: PelicanSite, worker: WorkerClient) -> None:
        self._site, self._worker = site, worker
        self._cache_file = CacheFile.for_generator(site, FIELD_NAMES)
        index, stored_counts = self._cache_file.load()
        worker.send_stored_counts(stored_counts)
        self._scanner = SiteScanner(site, index)
        site.reader.article_reader.intercept_reads(self._needs_no_read, self._read_article)

    def finish_scan(self) -> None:
        """Read the posts that Pelican passed over, such as those with a disabled reader."""
        paths = self._site.list_paths()
        for path in self._scanner.find_uncached_paths(paths):
            self._add_post(path)
        manifest = self._scanner.build_manifest(paths)
        self._worker.send_scan_result(ScanResult(manifest, self._cache_file, self._site.options))

    def _needs_no_read(self, path: str) -> bool:
        return self._site.options.is_excluded(path) or self._scanner.is_cached(path)

    def _read_article(self, path: str, parse: Callable[[], ParsedArticle]) -> Any:
        """Return the article, or raise the error, that Pelican would get without the plugin."""
        outcome: ParsedArticle | Exception | None = None

        def read_post(path: str, source: bytes) -> ReadResult:
            nonlocal outcome
            try:
                outcome = parse()
                return self._site.reader.converter.create_read_result(outcome, path, source)
            except Exception as error:
                outcome = outcome or error
                return create_error_result(path, error)

        if not self._needs_no_read(path):
            with suppress(Exception):  # An error raised here would make Pelican drop the post.
                self._add_post(path, read_post)
        if isinstance(outcome, Exception):
            raise outcome
        return (outcome or parse()).article

    def _add_post(self, path: str, read: PostReader | None = None) -> None:
        entry, document = self._scanner.read_post(path, read)
        self._scanner.add_entry(entry)
        self._worker.send_document(document)
