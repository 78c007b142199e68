"""nbcategory convert"""

import argparse

from ..content.taxonomy import Taxonomy
from ..editing.operations import ConvertTerm
from .arguments import add_edit_arguments, parse_name
from .edit_command import run_edit_command
from .session import Session

EXAMPLES = ("Sourdough --to tag", "travel --to category --dry-run")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", type=parse_name, metavar="NAME", help="in any letter case")
    parser.add_argument(
        "--to",
        dest="target",
        required=True,
        choices=[taxonomy.value for taxonomy in Taxonomy],
        help="what it becomes",
    )
    add_edit_arguments(parser)


def run(session: Session, arguments: argparse.Namespace) -> int:
    session.require_posts()
    name, target = arguments.name, Taxonomy(arguments.target)
    operation, title = ConvertTerm(target.other, name), f"convert {name} to a {target}"
    return run_edit_command(session, arguments, [operation], title, is_bulk=True)
