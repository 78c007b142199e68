"""nbcategory rename"""

import argparse

from ..application.editing import get_duplicate_merges
from ..editing.operations import RenameTerms
from ..errors import UserError
from .arguments import add_edit_arguments, add_new_option, add_tag_option, parse_name
from .edit_command import run_edit_command, validate_new_names
from .session import Session

EXAMPLES = (
    "Cycling --to Bikes --redirect",
    "Bread Cakes --to Baking --keep-url",
    "'Food and drink' --to Food --to Drink",
    "--twins --tag",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "old_names", nargs="*", type=parse_name, metavar="OLD", help="in any letter case"
    )
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument(
        "--to",
        dest="new_names",
        action="append",
        type=parse_name,
        metavar="NEW",
        help="a new or existing name; repeat it to give each post several",
    )
    target.add_argument(
        "--twins",
        action="store_true",
        help="merge all names that differ only in case, spacing or a plural ending",
    )
    add_tag_option(parser)
    add_new_option(parser)
    add_edit_arguments(parser)


def run(session: Session, arguments: argparse.Namespace) -> int:
    taxonomy, old_names, new_names = arguments.taxonomy, arguments.old_names, arguments.new_names
    if bool(old_names) == arguments.twins:
        raise UserError("Give OLD names with --to, or --twins with no names")
    session.require_posts()
    if arguments.twins:
        title = f"merge duplicate {taxonomy.plural}"
        operations = get_duplicate_merges(session.workspace, taxonomy)
        if not operations:
            session.stdout.print_line(f"No {taxonomy.plural} are certain duplicates.")
            return 0
        for merge in operations:
            variants = ", ".join(name for name in merge.old_names if name not in merge.new_names)
            session.stdout.print_line(f"{variants} -> ", (merge.new_names[0], "bold"))
    else:
        validate_new_names(
            session, arguments, taxonomy, new_names, option="--to", replaced_names=old_names
        )
        title = f"rename {', '.join(old_names)} to {', '.join(new_names)}"
        operations = [RenameTerms(taxonomy, old_names, new_names)]
    return run_edit_command(session, arguments, operations, title, is_bulk=True)
