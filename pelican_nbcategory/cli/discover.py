"""nbcategory discover"""

import argparse

from ..application.proposals import discover_proposals, resolve_proposal
from ..content.taxonomy import Taxonomy
from ..editing.operations import ReplaceTerms
from ..errors import UserError
from ..reporting.proposals import print_proposals, serialize_proposals
from .arguments import (
    add_edit_arguments,
    add_format_option,
    add_new_option,
    parse_name,
    parse_non_empty,
)
from .edit_command import resolve_post_paths, run_edit_command, validate_new_names
from .session import Session

EXAMPLES = (
    "",
    "Python",
    "--accept Links --as 'Link lists'",
    "--accept Links --except content/post.md",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "category", nargs="?", type=parse_name, metavar="CATEGORY", help="a category to split"
    )
    parser.add_argument("--accept", type=parse_name, metavar="NAME", help="file this group's posts")
    parser.add_argument(
        "--as", dest="new_name", type=parse_name, metavar="NEW", help="under this name"
    )
    parser.add_argument(
        "--except",
        dest="excluded_files",
        action="extend",
        nargs="+",
        default=[],
        type=parse_non_empty,
        metavar="FILE",
        help="leave these posts as they are",
    )
    parser.add_argument("--all", action="store_true", help="list every post of each group")
    add_format_option(parser)
    add_new_option(parser)
    add_edit_arguments(parser)


def run(session: Session, arguments: argparse.Namespace) -> int:
    if not arguments.accept and (arguments.new_name or arguments.excluded_files):
        raise UserError(f"{'--as' if arguments.new_name else '--except'} goes with --accept NAME")
    session.require_posts()
    if arguments.accept:
        return _accept_proposal(session, arguments)
    proposals = discover_proposals(session.workspace, arguments.category)
    if arguments.format == "json":
        session.print_json(serialize_proposals(proposals))
    else:
        print_proposals(
            session.stdout, proposals, session.commands, arguments.category, list_all=arguments.all
        )
    return 0


def _accept_proposal(session: Session, arguments: argparse.Namespace) -> int:
    proposal = resolve_proposal(session.workspace, arguments.accept, arguments.category)
    excluded_paths = set()
    for file in arguments.excluded_files:
        paths = set(resolve_post_paths(session, [file]))
        if paths.isdisjoint(proposal.paths):
            raise UserError(f"{file} is not in the group {proposal.name}. Nothing was changed")
        excluded_paths |= paths
    accepted_paths = [path for path in proposal.paths if path not in excluded_paths]
    if not accepted_paths:
        raise UserError(f"--except leaves no post of the group {proposal.name}")
    if arguments.new_name:
        validate_new_names(session, arguments, Taxonomy.CATEGORY, [arguments.new_name])
    name = arguments.new_name or proposal.name
    operation = ReplaceTerms(Taxonomy.CATEGORY, accepted_paths, [name], proposal.source_category)
    return run_edit_command(session, arguments, [operation], f"accept {name}", is_bulk=True)
