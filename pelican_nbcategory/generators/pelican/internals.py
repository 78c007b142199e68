"""Every use of Pelican that is not part of its plugin interface.

The tests of this module state what each function assumes of Pelican.
"""

import argparse
import builtins
import copy
import fnmatch
import io
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pelican import Pelican, readers, signals, urlwrappers
from pelican.contents import Article
from pelican.generators import ArticlesGenerator

from ...errors import describe_error
from ...filesystem import TEMPORARY_FILE_PATTERN, to_posix_path

_ARTICLE_CACHE_FILES = ("ArticlesGenerator", "ArticlesGenerator-Readers")

type Receivers = dict[Any, dict[str, Any]]  # the instance attributes of each signal


class ParsedArticle(NamedTuple):
    """An article as `Readers.read_file` returns it, and its header without any defaults."""

    article: Any
    header: dict[str, Any]


class ArticleReader:
    """An ArticlesGenerator's readers. An article alone does not show if its category is stated."""

    def __init__(self, generator: Any) -> None:
        self._generator = generator
        self._uncached_readers = copy.copy(generator.readers)
        self._uncached_readers.get_cached_data = lambda _path, default=None: default
        self._uncached_readers.cache_data = lambda _path, _data: None
        self._last_header: dict[str, Any] | None = None
        for reader in generator.readers.readers.values():
            reader.read = self._wrap_read(reader.read)

    def read_article(self, path: str) -> ParsedArticle:
        """Bypasses Pelican's cache, and leaves the generator's context unchanged."""
        generator = self._generator
        article = self._uncached_readers.read_file(
            base_path=generator.path,
            path=path,
            content_class=Article,
            context=generator.context | _create_empty_context(),
            preread_signal=signals.article_generator_preread,
            preread_sender=generator,
            context_signal=signals.article_generator_context,
            context_sender=generator,
        )
        return ParsedArticle(article, self._last_header or {})

    def parse_file(self, file: Path, extension: str) -> tuple[str, dict[str, Any]]:
        """Return the HTML and header from the reader for `extension`, without any signal."""
        html, header = self._uncached_readers.readers[extension].read(str(file))
        return html or "", dict(header)

    def intercept_reads(
        self,
        is_cached: Callable[[str], bool],
        intercept: Callable[[str, Callable[[], ParsedArticle]], Any],
    ) -> None:
        """Route the build's reads through `intercept(path, parse)`, which returns the article.

        Pelican's caches miss unless `is_cached(path)`: a second read would send signals twice.
        """
        generator, read_file = self._generator, self._generator.readers.read_file

        def get_relative_path(path: str) -> str:
            return to_posix_path(
                os.path.relpath(path, generator.path) if os.path.isabs(path) else path
            )

        def wrap_cache_lookup(get: Callable[[str, Any], Any]) -> Callable[[str, Any], Any]:
            def get_cached_data(path: str, default: Any = None) -> Any:
                data = get(path, default)
                return data if data is default or is_cached(get_relative_path(path)) else default

            return get_cached_data

        def intercept_read_file(*args: Any, **kwargs: Any) -> Any:
            if kwargs.get("preread_sender") is not generator:  # a read by another plugin
                return read_file(*args, **kwargs)

            def parse() -> ParsedArticle:
                return ParsedArticle(read_file(*args, **kwargs), self._last_header or {})

            return intercept(get_relative_path(kwargs["path"]), parse)

        for layer in (generator, generator.readers):
            layer.get_cached_data = wrap_cache_lookup(layer.get_cached_data)
        generator.readers.read_file = intercept_read_file

    def _wrap_read(self, read: Callable[..., Any]) -> Callable[..., Any]:
        def read_and_record_header(*args: Any, **kwargs: Any) -> Any:
            result = read(*args, **kwargs)
            self._last_header = result[1]
            return result

        return read_and_record_header


def create_articles_generator(settings: dict[str, Any]) -> Any:
    """The generator is never run, so no signal that writes or publishes is sent."""
    paths = (settings[key] for key in ("PATH", "THEME", "OUTPUT_PATH"))
    return ArticlesGenerator(settings | _create_empty_context(), settings, *paths)


def start_plugins(settings: dict[str, Any]) -> dict[str, str]:
    """Return the failure of each plugin that did not start. Pelican only logs these."""
    failures = {}

    class FailureHandler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            arguments: Any = record.args
            if str(record.msg).startswith("Cannot load plugin"):
                failures[arguments[0]] = f"is absent ({describe_error(arguments[1])})"
            elif str(record.msg).startswith("Cannot register plugin") and record.exc_info:
                error: Any = record.exc_info[1]
                failures[arguments[0]] = (
                    f"fails to start ({type(error).__name__}: {describe_error(error)})"
                )

    with suppress_logging(), disable_logging(logging.WARNING):
        handlers, logging.root.handlers = logging.root.handlers, [FailureHandler()]
        try:
            Pelican(settings)
        finally:
            logging.root.handlers = handlers
    return failures


def create_empty_receivers() -> Receivers:
    signal_class = type(signals.initialized)
    all_signals = (value for value in vars(signals).values() if isinstance(value, signal_class))
    return {signal: vars(signal_class(signal.name)) for signal in all_signals}


@contextmanager
def override_receivers(receivers: Receivers) -> Iterator[None]:
    """Use `receivers` for Pelican's signals. It also gets those that connect meanwhile."""
    outer_receivers: Receivers = {signal: signal.__dict__ for signal in receivers}
    try:
        for signal, state in receivers.items():
            signal.__dict__ = state
        yield
    finally:
        for signal, state in outer_receivers.items():
            signal.__dict__ = state


def list_reading_receivers() -> list[tuple[str, str]]:
    """Return the module and name of each receiver that can change an article's metadata."""
    hooks = (signals.readers_init, signals.article_generator_context, signals.content_object_init)
    return [
        (getattr(receiver, "__module__", ""), getattr(receiver, "__qualname__", ""))
        for signal in hooks
        for receiver in signal.receivers_for(None)
    ]


def find_category_class() -> type:
    """more-categories has its own, with lists, nesting and different slugs."""
    for receiver in signals.article_generator_context.receivers_for(None):
        module = sys.modules.get(getattr(receiver, "__module__", ""))
        category_class = getattr(module, "Category", None)
        if isinstance(category_class, type) and hasattr(category_class, "ancestors"):
            return category_class
    return urlwrappers.Category  # type: ignore[no-any-return]


@contextmanager
def disable_skip_stubs() -> Iterator[None]:
    """Make `read_file` return a whole article for `Status: skip`."""
    stub_class, readers.SkipStub = readers.SkipStub, Article
    try:
        yield
    finally:
        readers.SkipStub = stub_class


def exclude_directory(generator: Any, directory: Path) -> None:
    """Hide `directory` and temporary files. Pelican's excludes miss "./" paths and symlinks."""
    get_files, prefix = generator.get_files, os.path.join(os.path.realpath(directory), "")

    @cache
    def is_excluded(parent: str) -> bool:
        real_path = os.path.realpath(os.path.join(generator.path, parent))
        return os.path.join(real_path, "").startswith(prefix)

    def get_included_files(*args: Any, **kwargs: Any) -> Any:
        files = get_files(*args, **kwargs)
        excluded = [file for file in files if is_excluded(os.path.dirname(file))]
        for file in {*excluded, *fnmatch.filter(files, f"*{TEMPORARY_FILE_PATTERN}")}:
            files.remove(file)  # in place: a new set would be read in another order
        return files

    generator.get_files = get_included_files


@contextmanager
def override_file_content(file: Path, source: bytes) -> Iterator[None]:
    """Make `open(file)` read `source`. A copy elsewhere would break relative includes."""
    original_open, original_stat = builtins.open, os.stat

    def is_overridden(name: Any) -> bool:
        return isinstance(name, str | Path) and os.path.abspath(name) == str(file)

    def stat_with_fallback(name: Any, *args: Any, **options: Any) -> os.stat_result:
        # With DEFAULT_DATE = "fs", Pelican needs a modification time for a file that is not saved.
        is_missing = is_overridden(name) and not os.access(name, os.F_OK)
        return original_stat(os.curdir if is_missing else name, *args, **options)

    def open_with_override(name: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
        if not is_overridden(name):
            return original_open(name, mode, *args, **options)
        if "b" in mode:
            return io.BytesIO(source)
        options = (
            dict(zip(("buffering", "encoding", "errors", "newline"), args, strict=False)) | options
        )
        options.pop("buffering", None)
        return io.TextIOWrapper(io.BytesIO(source), **options)

    builtins.open = io.open = open_with_override  # type: ignore[assignment]
    os.stat = stat_with_fallback  # type: ignore[assignment]
    try:
        yield
    finally:
        builtins.open = io.open = original_open
        os.stat = original_stat


@contextmanager
def suppress_logging() -> Iterator[None]:
    """Under --fatal, an extra warning would fail the build. Docutils writes to stderr directly."""
    with disable_logging(logging.CRITICAL), redirect_stderr(io.StringIO()):
        yield


@contextmanager
def disable_logging(level: int) -> Iterator[None]:
    """Changing the level visits every logger, so a nested call with the same level does not."""
    previous_level = logging.root.manager.disable
    if level == previous_level:
        yield
        return
    logging.disable(level)
    try:
        yield
    finally:
        logging.disable(previous_level)


def get_rendered_html(article: Any) -> str:
    """`article.content` would memoize links that are not resolved yet."""
    return article._content or ""


def copy_article(article: Any, get_wrapper: Callable[[str, type], Any]) -> Any:
    """Return a shallow copy whose category and author come from `get_wrapper`.

    Pelican warns of an empty slug only when it first computes it, so the article's
    own wrappers must stay untouched.
    """
    duplicate = object.__new__(type(article))
    duplicate.__dict__ = vars(article).copy()
    for key in ("category", "author"):
        value: Any = getattr(article, key, None)
        if hasattr(value, "name"):
            setattr(duplicate, key, get_wrapper(value.name, type(value)))
    # Pelican recomputes this for each URL, which costs more than the rest of the conversion.
    duplicate.get_relative_source_path = lambda: article.relative_source_path
    return duplicate


def compute_slug_silently(wrapper: Any) -> str:
    """The wrapper memoizes the slug unless it is empty, so Pelican still warns of that."""
    logger = urlwrappers.logger
    logger.disabled, was_disabled = True, logger.disabled
    try:
        slug: str = wrapper.slug
    finally:
        logger.disabled = was_disabled
    wrapper._slug = slug or None
    return slug


def needs_slug(tag: Any) -> bool:
    return type(tag) is urlwrappers.Tag and tag._slug is None


def set_article_descriptor(name: str, descriptor: object | None) -> None:
    """Set it on the class, so that it is not pickled into Pelican's cache. None removes it."""
    if descriptor is not None:
        setattr(Article, name, descriptor)
    elif name in vars(Article):
        delattr(Article, name)


def drop_article_cache(settings: dict[str, Any], root: Path) -> None:
    for name in _ARTICLE_CACHE_FILES:
        with suppress(OSError):
            (root / settings["CACHE_PATH"] / name).unlink()


def get_pelican_arguments() -> argparse.Namespace | None:
    """Pelican passes plugins neither its settings file nor the --autoreload flag.

    sys.argv would be wrong under `invoke`, which calls pelican.main with arguments of its own.
    """
    frame: Any = sys._getframe()
    while frame:
        if frame.f_globals.get("__name__") == "pelican":
            arguments = frame.f_locals.get("args")
            if isinstance(arguments, argparse.Namespace):
                return arguments
        frame = frame.f_back
    return None


def _create_empty_context() -> dict[str, Any]:
    return {"generated_content": {}, "static_links": set(), "static_content": {}}
