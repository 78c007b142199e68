"""nbcategory remove"""

import argparse

from ..editing.operations import RemoveTerm
from .arguments import add_edit_arguments, add_files_argument, add_tag_option, parse_name
from .edit_command import resolve_post_paths, run_edit_command
from .session import Session

EXAMPLES = ("Travel content/post.md", "misc --tag")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", type=parse_name, metavar="NAME", help="in any letter case")
    add_files_argument(parser, "*", "posts to change (default: all that have it)")
    add_tag_option(parser)
    add_edit_arguments(parser)


def run(session: Session, arguments: argparse.Namespace) -> int:
    taxonomy, name, files = arguments.taxonomy, arguments.name, arguments.files
    session.require_posts()
    operation = RemoveTerm(taxonomy, name, resolve_post_paths(session, files) if files else None)
    is_bulk = not files or session.includes_directory(files)
    title = f"remove the {taxonomy} {name}"
    return run_edit_command(session, arguments, [operation], title, is_bulk=is_bulk)
