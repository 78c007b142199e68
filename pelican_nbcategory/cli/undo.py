"""nbcategory undo"""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path

from ..application.editing import discard_history_entry, execute_undo, list_history, plan_undo
from ..editing.change_set import UrlChangeError
from ..errors import EXIT_ERROR, UserError
from ..reporting.changes import ChangePrinter
from ..text.formatting import format_count
from .arguments import add_edit_arguments, parse_non_empty
from .edit_command import explain_url_options, read_answer
from .session import Session

EXAMPLES = ("", "--dry-run", "--list")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "entry_id",
        nargs="?",
        type=parse_non_empty,
        metavar="ID",
        help="a change that --list shows (default: the last)",
    )
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--list", action="store_true", help="list the changes, newest first")
    action.add_argument(
        "--discard", action="store_true", help="forget the change, and leave the posts as they are"
    )
    parser.add_argument(
        "--force", action="store_true", help="undo even if the check of the published site fails"
    )
    add_edit_arguments(parser)


def run(session: Session, arguments: argparse.Namespace) -> int:
    if arguments.list:
        _print_history(session)
        return 0
    if arguments.discard:
        if arguments.dry_run:
            raise UserError("--discard does not take --dry-run: undo --list shows each change")
        entry = discard_history_entry(session.workspace, arguments.entry_id)
        session.stdout.print_line(f"Discarded the record of: {entry.title}. No post was changed.")
        return 0
    return _undo_entry(session, arguments)


def _print_history(session: Session) -> None:
    entries = list_history(session.workspace)
    if not entries:
        session.stdout.print_line("There is nothing to undo.")
    for entry in entries:
        time, files = entry.time.astimezone(), format_count(entry.file_count, "file")
        session.stdout.print_line(
            (f"{entry.id}  {time:%Y-%m-%d %H:%M}  ", "dim"), (entry.title, "bold"), f" ({files})"
        )


def _undo_entry(session: Session, arguments: argparse.Namespace) -> int:
    try:
        plan = plan_undo(
            session.workspace, arguments.entry_id, arguments.url_policy, force=arguments.force
        )
    except UrlChangeError as error:
        raise explain_url_options(error) from error
    printer = ChangePrinter(session.stdout, session.stderr, session.commands)
    change_set, title, print_line = plan.change_set, plan.entry.title, session.stdout.print_line
    if arguments.dry_run:
        printer.print_diffs(change_set.file_changes)
    printer.print_side_effects(change_set)
    if arguments.dry_run:
        printer.print_conflicts(plan.conflicts)
        files = format_count(len(change_set.file_changes), "file")
        print_line((f"Would undo a change to {files}: {title}.", "bold"))
        return EXIT_ERROR if plan.conflicts else 0
    breaks_links = bool(change_set.url_changes or change_set.references)
    if breaks_links and not arguments.yes and sys.stdin.isatty():
        answer = read_answer(session, f"Undo “{title}”? Type y and press Enter.")
        if answer not in ("y", "yes"):
            raise UserError("Nothing was changed")

    result = execute_undo(session.workspace, plan)
    printer.print_conflicts(result.conflicts)
    if result.restored_post_count or not result.conflicts:
        posts = format_count(result.restored_post_count, "post")
        print_line((f"Undid a change to {posts}: {title}.", "bold"))
    if result.conflicts:
        _print_retry_advice(session, plan.entry.id, title, result.conflicts)
        return EXIT_ERROR
    if result.remaining_entry_count:
        print_line(
            f"{format_count(result.remaining_entry_count, 'other change')} can be undone too."
        )
    return 0


def _print_retry_advice(
    session: Session, entry_id: str, title: str, conflicts: Mapping[Path, str]
) -> None:
    print_line, format_command = session.stderr.print_line, session.commands.format_command
    print_line(f"The record of “{title}” is kept for {format_count(len(conflicts), 'file')}.")
    print_line(("To try again: ", "dim"), format_command("undo", entry_id))
    print_line(("To forget it: ", "dim"), format_command("undo", entry_id, "--discard"))
