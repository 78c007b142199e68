"""The `review` command: decide on findings in the terminal, or manage the archive in a browser."""

import argparse
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from html import escape
from pathlib import Path
lazy import tempfile
lazy import webbrowser

from ..reporting.audit_files import save_workspace_audit
from ..text.formatting import format_count
from .arguments import add_edit_arguments, add_from_option
from .session import Session
lazy from ..application.review import ReviewSession
lazy from ..web.page import format_url
lazy from ..web.server import WorkbenchServer
lazy from ..web.workbench import Workbench
lazy from .terminal_review import TerminalReview

EXAMPLES = ("", "--doubts", "--web", "--web --port 8765 --no-browser")
_MAX_PORT = 65535
# A request waits this long for the interpreter after each system call while an audit runs.
_THREAD_SWITCH_SECONDS = 0.0005


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--doubts", action="store_true", help="go through the doubts too")
    parser.add_argument("--web", action="store_true", help="open the workbench in the browser")
    parser.add_argument(
        "--port", type=_parse_port, help="serve the workbench on this port (default: a free one)"
    )
    parser.add_argument(
        "--no-browser", action="store_true", help="serve the workbench, and only print its address"
    )
    add_from_option(parser)
    add_edit_arguments(parser)


def run(session: Session, arguments: argparse.Namespace) -> int:
    session.require_posts()
    is_web = arguments.web or arguments.no_browser or arguments.port is not None
    review = ReviewSession(
        session.workspace,
        arguments.url_policy,
        is_dry_run=arguments.dry_run,
        # Keys that are piped in cannot anticipate an optional question.
        confirms_removed_pages=is_web or sys.stdin.isatty(),
    )
    if is_web:
        _serve_workbench(session, review, arguments)
    else:
        TerminalReview(session, review, arguments).run()
    if review.revision and not arguments.dry_run:
        save_workspace_audit(session.workspace)
    return 0


def _parse_port(text: str) -> int:
    if not text.isdecimal() or int(text) > _MAX_PORT:
        raise argparse.ArgumentTypeError(f"expected a number from 0 to {_MAX_PORT}, got {text!r}")
    return int(text)


def _serve_workbench(
    session: Session, review: ReviewSession, arguments: argparse.Namespace
) -> None:
    start_view = format_url("review", queue="doubts") if arguments.doubts else ""
    if arguments.source:
        session.workspace.find_uncategorized_posts(arguments.source)  # Rejects an unknown name.
        start_view = format_url("posts", category=arguments.source)
    workbench = Workbench(review)
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    with WorkbenchServer(workbench, arguments.port or 0) as server, suppress(KeyboardInterrupt):
        url = server.url + start_view
        state_directory = session.workspace.generator.state_directory
        session.stdout.print_line("The workbench is at ", (url, "bold"))
        saving = (
            "Dry run: nothing is saved" if review.is_dry_run else "Each decision is saved at once"
        )
        session.stdout.print_line(f"{saving}. Press Ctrl-C here when you are done.")
        session.flush()
        with nullcontext() if arguments.no_browser else _open_browser(url, state_directory):
            server.serve_forever()
    workbench.close()
    summary = f"{format_count(len(review.changes), 'decision')} made."
    session.stdout.print_heading("Nothing was written." if review.is_dry_run else summary)


@contextmanager
def _open_browser(url: str, directory: Path) -> Iterator[None]:
    """Pass `url` through a private file, since other users can read a process's arguments.

    The file is in `directory` because a sandboxed browser has its own temporary directory.
    """
    with tempfile.NamedTemporaryFile(
        "w",
        encoding="utf-8",
        prefix="workbench-",
        suffix=".html",
        dir=directory if os.access(directory, os.W_OK) else None,
        delete_on_close=False,
    ) as file:
        file.write(
            f'<!doctype html><meta http-equiv="refresh" content="0;url={escape(url)}">'
            f'<title>Workbench</title><a href="{escape(url)}">Open the workbench</a>'
        )
        file.close()
        # A browser that runs in the terminal does not return.
        file_url = Path(file.name).absolute().as_uri()
        threading.Thread(target=webbrowser.open, args=(file_url,), daemon=True).start()
        yield
