"""Pelican's signals, and the error boundary that keeps a failed audit from failing the build."""

import atexit
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pelican import signals
from pelican.log import console

from ..errors import UserError, describe_error
from ..runtime import get_safe_sys_path, override_sys_path
from ..text.escaping import escape_unprintable
lazy from ..generators.pelican.internals import get_pelican_arguments
lazy from .build import Build

_log = logging.getLogger(__name__)
# The current run. It outlives the runs that i18n-subsites nests inside it.
_build: Build | None = None


def connect_signals() -> None:
    signals.get_generators.connect(_start_run)
    signals.article_generator_init.connect(_add_articles_generator)
    signals.page_generator_init.connect(_exclude_state_directory)
    signals.static_generator_init.connect(_exclude_state_directory)
    signals.all_generators_finalized.connect(_send_requests)
    signals.get_writer.connect(_set_related_posts)
    signals.content_written.connect(_record_written_page)
    signals.page_writer_finalized.connect(_write_redirects)
    signals.finalized.connect(_finish_run)


def _start_run(pelican: Any) -> None:
    """Only a build sends this signal. A command never does."""
    global _build
    if _build is None or not _build.has_subsite(pelican.settings):
        _abandon_run()
        with _error_boundary(), override_sys_path(get_safe_sys_path()):
            _build = Build(pelican.settings, _print_line)
            _build.load_redirects()


def _add_articles_generator(generator: Any) -> None:
    if _build:
        with _error_boundary():
            _build.add_articles_generator(generator)


def _exclude_state_directory(generator: Any) -> None:
    if _build:
        with _error_boundary():
            _build.exclude_state_directory(generator)


def _send_requests(generators: list[Any]) -> None:
    if _build:
        with _error_boundary():
            _build.send_requests(generators)


def _set_related_posts(pelican: Any) -> None:
    if _build:
        with _error_boundary():
            _build.set_related_posts()


def _record_written_page(_path: str, context: dict[str, Any]) -> None:
    if _build and _build.needs_written_pages:
        with _error_boundary():
            _build.record_written_page(context)


def _write_redirects(generator: Any, writer: Any) -> None:
    if _build:
        with _error_boundary():
            _build.write_redirects(generator)


def _finish_run(pelican: Any) -> None:
    global _build
    if _build and _build.settings is not pelican.settings:
        return
    build, _build = _build, None
    failure = "NBCATEGORY_FAIL_ON is set, and the posts could not be judged."
    if build:
        with _error_boundary():
            build.finish_audit()
        failure = build.get_failure() if build.audit_response.log_lines else failure
    if failure and pelican.settings.get("NBCATEGORY_FAIL_ON"):
        _print_line(f"nbcategory: {failure}")
        # The preview server has to keep running, so that the author can fix the post.
        if not getattr(get_pelican_arguments(), "autoreload", False):
            raise SystemExit(1)


@atexit.register
def _abandon_run() -> None:
    """Pelican sends no signal when a run fails."""
    global _build
    build, _build = _build, None
    if build:
        build.close()


@contextmanager
def _error_boundary() -> Iterator[None]:
    """Errors are printed and not logged: a warning would fail a build run with --fatal."""
    try:
        yield
    except UserError as error:
        _print_line(f"nbcategory: {error}.")
        for note in filter(None, getattr(error, "__notes__", ())):
            _log.debug("The worker's stderr:\n%s", note)
    except Exception as error:
        problem = f"{type(error).__name__}: {describe_error(error)}"
        _print_line(f"nbcategory: the audit failed ({problem}). Run pelican --debug to see where.")
        _log.debug("The audit failed", exc_info=True)


def _print_line(line: str) -> None:
    console.out(escape_unprintable(line, console.encoding), highlight=False)
