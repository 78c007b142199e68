"""The `suggest` command: rank categories or tags for posts or for external text."""

import argparse
import sys
from collections.abc import Sequence

from ..analysis.results import TagSuggestion, filter_displayable_tags
from ..application.diagnostics import describe_suggestions
from ..errors import EXIT_ERROR, UserError
from ..filesystem import MAX_POST_BYTES, read_source
from ..reporting import json_output
from ..reporting.terminal import Terminal
from ..text.formatting import format_probability
from .arguments import add_files_argument, add_format_option, add_from_option
from .session import Session
from .stdin import STDIN_ARGUMENT, add_stdin_filename_option, apply_stdin_overlay

EXAMPLES = ("content/draft.md", "- < notes.txt", "- --stdin-filename content/post.md < new.md")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_files_argument(
        parser,
        "*",
        "posts, other files, or - for standard input (default: all that lack one, catch-alls too)",
    )
    add_format_option(parser)
    parser.add_argument(
        "--tags", action="store_true", help="rank the site's tags (default: drafts, untagged posts)"
    )
    add_from_option(parser)
    add_stdin_filename_option(parser)


def run(session: Session, arguments: argparse.Namespace) -> int:
    files = apply_stdin_overlay(session, arguments)
    workspace = session.workspace
    if not arguments.tags and not workspace.site.has_categories:
        command = session.commands.format_command("suggest", "--tags")
        raise UserError(f"The site's taxonomies setting has no categories. For tags: {command}")
    if not files:
        session.require_posts()
    display_names = _resolve_files(session, files)
    if arguments.source:
        members = workspace.find_uncategorized_posts(arguments.source, list(display_names) or None)
        display_names = _get_display_names(session, members)
    elif not files:
        find = (
            workspace.find_untagged_posts if arguments.tags else workspace.find_uncategorized_posts
        )
        display_names = _get_display_names(session, find())

    if arguments.format == "json":
        _print_json(session, list(display_names), with_tags=arguments.tags)
    elif arguments.tags:
        _print_tags(session, display_names)
    else:
        _print_categories(session, display_names)
    has_errors = any(workspace.site.posts[index].read_error for index in display_names)
    return EXIT_ERROR if has_errors else 0


def _resolve_files(session: Session, files: list[str]) -> dict[int, str]:
    """Return display names by post index. A file outside the site is added as a draft."""
    display_names: dict[int, str] = {}
    for name in files:
        if name == STDIN_ARGUMENT:
            source = sys.stdin.buffer.read(MAX_POST_BYTES + 1)
            display_names[session.workspace.add_external_draft(name, source)] = name
        elif post_indices := session.find_posts(name):
            display_names |= _get_display_names(session, post_indices)
        else:
            display_names[session.workspace.add_external_draft(name, read_source(name))] = name
    return display_names


def _get_display_names(session: Session, post_indices: list[int]) -> dict[int, str]:
    posts = session.workspace.site.posts
    return {index: session.commands.format_post_path(posts[index]) for index in post_indices}


def _print_json(session: Session, post_indices: list[int], *, with_tags: bool) -> None:
    posts = list(map(json_output.serialize_post, session.workspace.audit_posts(post_indices)))
    if with_tags:
        for post, tags in zip(posts, session.workspace.suggest_tags(post_indices), strict=True):
            post["tag_suggestions"] = json_output.serialize_tag_suggestions(tags)
    session.print_json({"posts": posts})


def _print_categories(session: Session, display_names: dict[int, str]) -> None:
    workspace = session.workspace
    if display_names and not workspace.auditor.has_labels:
        discover = session.commands.format_command("discover")
        session.stderr.print_line(
            f"The site has no categories to suggest. To find some: {discover}"
        )
        return
    for name, result in zip(
        display_names.values(), workspace.audit_posts(list(display_names)), strict=True
    ):
        session.stdout.print_line((name, "bold"), ": ", describe_suggestions(result))
    if not display_names:
        session.stderr.print_line("No post is waiting for a category.")


def _print_tags(session: Session, display_names: dict[int, str]) -> None:
    workspace = session.workspace
    if not any(post.tags for post in workspace.site.posts):
        session.stderr.print_line("The site has no tags to suggest.")
        return
    for post_index, tags in zip(
        display_names, workspace.suggest_tags(list(display_names)), strict=True
    ):
        if read_error := workspace.site.posts[post_index].read_error:
            session.stdout.print_line((display_names[post_index], "bold"), f": {read_error}")
        else:
            print_tag_suggestions(session.stdout, display_names[post_index], tags)
    if not display_names:
        session.stderr.print_line("Every post has tags. Name one to see what else would fit it.")


def print_tag_suggestions(
    terminal: Terminal, name: str, suggestions: Sequence[TagSuggestion]
) -> None:
    terminal.print_line((name, "bold"))
    displayed = filter_displayable_tags(suggestions)
    for tag, probability, confident, reason in displayed:
        mark = " (confident)" if confident else ""
        terminal.print_line(
            f"  {format_probability(probability):>3}  {tag}",
            (mark, "green"),
            (f": {reason}", "dim"),
        )
    if not displayed:
        terminal.print_line("  no tag to suggest")
