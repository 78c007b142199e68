"""nbcategory check"""

import argparse
from collections import defaultdict

from ..analysis.results import PostResult
from ..application.diagnostics import Diagnostic, Severity, diagnose_post
from ..application.failure_policy import FailurePolicy
from ..errors import UserError
from ..reporting.terminal import print_diagnostic
from ..settings import FAIL_ON_CHOICES, parse_failing_verdicts
from ..verdict import Verdict
from .arguments import add_files_argument, add_format_option
from .session import Session
from .stdin import STDIN_ARGUMENT, add_stdin_filename_option, apply_stdin_overlay
lazy from ..reporting.json_output import serialize_post
lazy from ..reporting.messages import format_annotations

EXAMPLES = (
    "content/new-post.md",
    "- --stdin-filename content/new-post.md < unsaved.md",
    "--format github --fail-on mismatch,misspelt",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_files_argument(
        parser, "*", "posts or directories to report on (default: all); training uses all posts"
    )
    add_stdin_filename_option(parser)
    add_format_option(parser, "github")
    parser.add_argument(
        "--fail-on",
        type=_parse_verdicts,
        metavar="V,...",
        help=f"verdicts that give exit status 1, from: {FAIL_ON_CHOICES}; or none "
        "(default: mismatch, misspelt, unlisted, missing, and unreadable for a named file)",
    )


def run(session: Session, arguments: argparse.Namespace) -> int:
    files = apply_stdin_overlay(session, arguments)
    if STDIN_ARGUMENT in files:
        raise UserError("To check standard input, name its post with --stdin-filename PATH")
    workspace = session.workspace
    policy = FailurePolicy(arguments.fail_on, has_named_files=bool(files))
    results = _audit_files(session, files) if files else workspace.audit_posts()
    diagnostics = [d for result in results for d in diagnose_post(workspace, result, policy)]
    # A fix command would edit the saved file, and not the text from standard input.
    overlay = workspace.site.overlay
    diagnostics = [
        d._replace(fixes=()) if d.result.post.path in overlay else d for d in diagnostics
    ]
    if arguments.format == "json":
        _print_json(session, results, diagnostics)
    elif arguments.format == "github":
        for line in format_annotations(diagnostics, session.commands):
            session.stdout.print_line(line)
    else:
        for diagnostic in diagnostics:
            print_diagnostic(session.stdout, diagnostic, session.commands)
    if not files or session.includes_directory(files):
        session.require_posts()
        if notice := workspace.auditor.notice:
            session.stderr.print_line(f"nbcategory: {notice}")
    return policy.get_exit_status(results, workspace.site.generator_name)


def _audit_files(session: Session, files: list[str]) -> list[PostResult]:
    """Audit the posts that `files` name. A post that no reader accepts is `unreadable`."""
    post_indices, skipped = set[int](), []
    for name in dict.fromkeys(files):
        if matches := session.find_posts(name):
            post_indices.update(matches)
        elif post := session.workspace.find_skipped_post(session.resolve_path(name)):
            skipped.append(PostResult(post, Verdict.UNREADABLE, post.read_error))
    return session.workspace.audit_posts(sorted(post_indices)) + skipped


def _print_json(session: Session, results: list[PostResult], diagnostics: list[Diagnostic]) -> None:
    diagnostics_by_path = defaultdict(list)
    for diagnostic in diagnostics:
        diagnostics_by_path[diagnostic.result.post.path].append(diagnostic)
    posts = []
    for result in results:
        post = serialize_post(result) | {"line": None, "fails": False}
        if post_diagnostics := diagnostics_by_path.get(result.post.path):
            post["line"] = post_diagnostics[0].line_number
            post["fails"] = any(d.severity is Severity.ERROR for d in post_diagnostics)
            if len(post_diagnostics) == 1:  # Otherwise the result's message covers them all.
                post["message"] = post_diagnostics[0].message
        posts.append(post)
    session.print_json({"posts": posts})


def _parse_verdicts(text: str) -> frozenset[Verdict]:
    try:
        return parse_failing_verdicts([] if text.strip() in ("", "none") else text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected some of: {FAIL_ON_CHOICES}") from None
