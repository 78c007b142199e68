"""nbcategory apply"""

import argparse

from ..analysis.results import PostResult
from ..application.apply import (
    ApplyScope,
    select_given_categories,
    select_suggested_categories,
    select_suggested_tags,
)
from ..application.diagnostics import describe_suggestions
from ..content.taxonomy import Taxonomy
from ..editing.change_set import SkippedPost
from ..errors import UserError
from ..verdict import Verdict
from .arguments import (
    add_edit_arguments,
    add_files_argument,
    add_from_option,
    add_new_option,
    parse_name,
)
from .edit_command import run_edit_command, validate_new_names
from .session import Session

EXAMPLES = ("content/draft.md", "content/post.md --category Travel", "--all --dry-run")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_files_argument(parser, "*", "posts to change")
    parser.add_argument(
        "--all", action="store_true", help="every post with no category or a catch-all"
    )
    target = parser.add_mutually_exclusive_group()
    target.add_argument("--tags", action="store_true", help="add the confident tags instead")
    target.add_argument(
        "--category",
        dest="categories",
        action="append",
        type=parse_name,
        metavar="C",
        help="repeat it for several (default: the suggestion, if it is confident)",
    )
    add_from_option(parser)
    add_new_option(parser)
    add_edit_arguments(parser)


def run(session: Session, arguments: argparse.Namespace) -> int:
    workspace, files, names = session.workspace, arguments.files, arguments.categories
    if (files and arguments.all) or not (files or arguments.all or arguments.source):
        raise UserError("Name the posts to change, or give --all, but not both")
    if not files:
        session.require_posts()
    scope = ApplyScope(
        post_indices=session.resolve_posts(files) if files else None,
        source=arguments.source,
        is_bulk=not files or session.includes_directory(files),
    )
    if arguments.tags:
        title, selection = "apply --tags", select_suggested_tags(workspace, scope)
    elif names:
        validate_new_names(
            session,
            arguments,
            Taxonomy.CATEGORY,
            names,
            option="--category",
            replaced_names=[scope.source] if scope.source else (),
        )
        title = f"apply {', '.join(names)}"
        selection = select_given_categories(workspace, scope, names)
    else:
        title, selection = "apply", select_suggested_categories(workspace, scope)
    for result in selection.undecided:
        if scope.is_bulk:
            selection.unchanged.append(SkippedPost(result.post, "no confident suggestion"))
        else:
            selection.refused.append(SkippedPost(result.post, _explain_undecided(result)))
    status = run_edit_command(
        session,
        arguments,
        selection.operations,
        title,
        is_bulk=scope.is_bulk,
        refused=selection.refused,
        unchanged=selection.unchanged,
    )
    if scope.is_bulk and not arguments.dry_run:
        print_line, format_command = session.stdout.print_line, session.commands.format_command
        if selection.group_names:
            print_line(("To see the proposed categories: ", "dim"), format_command("discover"))
        if selection.undecided:
            source_option = ["--from", scope.source] if scope.source else []
            print_line(("To decide the rest: ", "dim"), format_command("review", *source_option))
    return status


def _explain_undecided(result: PostResult) -> str:
    if result.verdict is Verdict.UNJUDGED:
        return f"{result.message}. Choose with --category"
    return f"no confident suggestion: {describe_suggestions(result)}. Choose with --category"
