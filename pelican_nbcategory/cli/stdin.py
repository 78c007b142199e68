"""`--stdin-filename`: read a post's unsaved text from standard input."""

import argparse
import sys

from ..errors import UserError
from ..filesystem import MAX_POST_BYTES
from .arguments import parse_non_empty
from .session import Session
lazy from ..application.unsaved import find_post_path

STDIN_ARGUMENT = "-"


def add_stdin_filename_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stdin-filename",
        type=parse_non_empty,
        metavar="PATH",
        help="treat standard input as the text of the post at PATH, which need not exist",
    )


def apply_stdin_overlay(session: Session, arguments: argparse.Namespace) -> list[str]:
    """Replace the post `--stdin-filename` with standard input, and return the FILE arguments.

    The result has that path instead of `-`. Without the option, nothing is read or replaced.
    """
    name: str | None = arguments.stdin_filename
    if name is None:
        return list(arguments.files)
    if arguments.files and STDIN_ARGUMENT not in arguments.files:
        raise UserError("--stdin-filename applies to standard input: add - to the files")
    # The session searches for a site around the files, as when it is in a subdirectory.
    arguments.files = [name if file == STDIN_ARGUMENT else file for file in arguments.files] or [
        name
    ]
    workspace, file = session.workspace, session.resolve_path(name)
    if file.is_dir():
        raise UserError(f"--stdin-filename must name a file, but {name} is a directory")
    source = sys.stdin.buffer.read(MAX_POST_BYTES + 1)
    if path := find_post_path(workspace, file):
        workspace.set_overlay({path: source})
    if not file.exists() and not workspace.finder.find_post_indices(file):
        raise UserError(f"A file at {name} would not be one of the site's articles")
    return list(arguments.files)
