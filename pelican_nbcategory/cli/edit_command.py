"""The steps that every editing command shares: plan, confirm, write and report."""

import argparse
import sys
from collections.abc import Sequence

from ..application.editing import (
    execute_changes,
    find_similar_name,
    find_site_spelling,
    plan_changes,
)
from ..content.names import split_name_list
from ..content.taxonomy import Taxonomy
from ..editing.change_set import ChangeSet, SkippedPost, UrlChangeError, UrlPolicy
from ..editing.operations import Operation
from ..errors import EXIT_ERROR, UserError
from ..reporting.changes import ChangePrinter
from ..text.formatting import format_count
from .session import Session

_URL_OPTIONS: dict[UrlPolicy, str] = {
    "keep": "--keep-url to pin the present URL in the header",
    "redirect": "--redirect to redirect it to the new one",
    "change": "--change-url to let it change",
}


def run_edit_command(
    session: Session,
    arguments: argparse.Namespace,
    operations: Sequence[Operation],
    title: str,
    *,
    is_bulk: bool,
    refused: Sequence[SkippedPost] = (),
    unchanged: Sequence[SkippedPost] = (),
) -> int:
    """Return the exit status. A bulk change, to posts not named one by one, is confirmed first.

    `refused` and `unchanged` are posts for which the caller made no operation.
    """
    printer = ChangePrinter(session.stdout, session.stderr, session.commands)
    url_policy: UrlPolicy = getattr(arguments, "url_policy", None)
    while True:
        try:
            change_set = plan_changes(session.workspace, operations, url_policy)
        except UrlChangeError as error:
            raise explain_url_options(error) from error
        change_set.unchanged += unchanged
        change_set.refused[:0] = refused
        needs_confirmation = bool(change_set.edits) and not arguments.yes
        needs_confirmation &= is_bulk or (bool(change_set.references) and sys.stdin.isatty())
        if arguments.dry_run:
            printer.print_diffs(change_set.file_changes)
        if arguments.dry_run or needs_confirmation:
            printer.print_edits(change_set.edits, is_written=False)
            printer.print_side_effects(change_set)
            printer.print_skipped_posts(change_set.unchanged, change_set.refused)
        if arguments.dry_run:
            _offer_redirect(session, change_set, url_policy)
            return EXIT_ERROR if change_set.refused else 0
        if not needs_confirmation or _confirm_changes(session, change_set, url_policy) != "r":
            break
        url_policy = "redirect"

    result = execute_changes(session.workspace, change_set, title)
    printer.print_edits(result.edits, is_written=True)
    if needs_confirmation:
        printer.print_skipped_posts([], result.failed)
    else:
        printer.print_side_effects(change_set)
        _offer_redirect(session, change_set, url_policy, is_written=True)
        printer.print_skipped_posts(change_set.unchanged, [*change_set.refused, *result.failed])
    if len(result.edits) > 1 or (is_bulk and result.edits):
        undo_command = session.commands.format_command("undo")
        session.stdout.print_line(("To take it back: ", "dim"), undo_command)
    return EXIT_ERROR if change_set.refused or result.failed else 0


def resolve_post_paths(session: Session, files: Sequence[str]) -> list[str]:
    """Return the `Post.path` of each post that the FILE arguments name."""
    post_indices = session.resolve_posts(files)
    return [session.workspace.site.posts[post_index].path for post_index in post_indices]


def explain_url_options(error: UrlChangeError) -> UserError:
    options = [_URL_OPTIONS[policy] for policy in error.policies]
    return UserError(f"{error}. Nothing was changed. Add {', or '.join(options)}")


def validate_new_names(
    session: Session,
    arguments: argparse.Namespace,
    taxonomy: Taxonomy,
    names: Sequence[str],
    *,
    option: str | None = None,
    replaced_names: Sequence[str] = (),
) -> None:
    """Unless --new is given, reject a new name that looks like a typo or like a list.

    `option` is the repeatable option that supplied `names`, if there is one.
    """
    workspace = session.workspace
    for name in () if arguments.new else names:
        if similar_name := find_similar_name(workspace, taxonomy, name, replaced_names):
            raise UserError(
                f"{name} looks like a typo of {similar_name}. If you do mean a new name, add --new"
            )
        items = split_name_list(name)
        if len(items) > 1 and find_site_spelling(workspace, taxonomy, name) is None:
            method = f"give {option} once for each" if option else "run the command once for each"
            raise UserError(
                f"Is {name!r} one {taxonomy} or {len(items)}? For several {taxonomy.plural}, "
                f"{method}. For one name, add --new"
            )


def read_answer(session: Session, prompt: str) -> str:
    session.stdout.print_line((prompt, "cyan"))
    session.flush()
    return sys.stdin.readline().strip().lower()


def _confirm_changes(session: Session, change_set: ChangeSet, url_policy: UrlPolicy) -> str:
    """Return "y" to write the change, or "r" to plan it again with redirects. Raise otherwise."""
    posts = format_count(len(change_set.edits), "post")
    if not sys.stdin.isatty():
        _offer_redirect(session, change_set, url_policy)
        raise UserError(f"Nothing was changed. Add --yes to change {posts}")
    choices = "y, or r to add redirects," if change_set.can_redirect else "y"
    answer = read_answer(session, f"Change {posts}? Type {choices} and press Enter.")
    if answer in ("y", "yes") or (answer == "r" and change_set.can_redirect):
        return answer[0]
    raise UserError("Nothing was changed")


def _offer_redirect(
    session: Session, change_set: ChangeSet, url_policy: UrlPolicy, *, is_written: bool = False
) -> None:
    if change_set.can_redirect:
        action = "undo this change and repeat it with" if is_written else "use"
        replaced = f" in place of --{url_policy}-url" if url_policy else ""
        advice = f"To keep the old URLs working, {action} --redirect{replaced}."
        session.stdout.print_line((advice, "dim"))
