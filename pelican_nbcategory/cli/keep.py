"""nbcategory keep"""

import argparse

from ..editing.operations import ConfirmCategory
from .arguments import add_files_argument, add_write_options
from .edit_command import resolve_post_paths, run_edit_command
from .session import Session

EXAMPLES = ("content/post.md",)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_files_argument(parser, "+", "posts to confirm")
    add_write_options(parser)


def run(session: Session, arguments: argparse.Namespace) -> int:
    operation = ConfirmCategory(resolve_post_paths(session, arguments.files))
    is_bulk = session.includes_directory(arguments.files)
    return run_edit_command(session, arguments, [operation], "keep", is_bulk=is_bulk)
