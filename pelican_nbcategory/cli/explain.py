"""The `explain` command: the words and fields behind one post's verdict."""

import argparse

from ..analysis.evidence import build_evidence
from ..application.diagnostics import describe_suggestions
from ..errors import UserError
from ..reporting import json_output
from ..reporting.terminal import print_explanation
from .arguments import add_files_argument, add_format_option
from .session import Session

EXAMPLES = ("content/post.md",)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_files_argument(parser, 1, "a post")
    add_format_option(parser)


def run(session: Session, arguments: argparse.Namespace) -> int:
    post_index, *other_indices = session.resolve_posts(arguments.files)
    if other_indices:
        raise UserError(f"{arguments.files[0]} is a directory: expected one post")
    (result,) = session.workspace.audit_posts([post_index])
    path = session.commands.format_post_path(result.post)
    if result.post.read_error:
        raise UserError(f"{path}: {result.post.read_error}")
    evidence = build_evidence(session.workspace.auditor, {post_index: result}).get(result.post.path)
    if arguments.format == "json":
        session.print_json(
            json_output.serialize_post(result) | json_output.serialize_evidence(evidence)
        )
        return 0
    session.stdout.print_verdict(path, result.verdict, result.message)
    session.stdout.print_line(f"Suggestions: {describe_suggestions(result)}")
    if evidence:
        print_explanation(session.stdout, evidence, session.commands)
    return 0
