"""The `audit` command: audit the site without building it."""

import argparse
lazy import webbrowser

from ..reporting import json_output
from ..reporting.audit_files import save_workspace_audit
from ..reporting.commands import format_path
from .arguments import add_format_option
from .session import Session
lazy from ..reporting.audit_text import print_audit

EXAMPLES = ("--open", "--format json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_format_option(parser)
    parser.add_argument("--open", action="store_true", help="open the page in a browser")


def run(session: Session, arguments: argparse.Namespace) -> int:
    if not session.workspace.site.posts:  # An empty audit must not replace a saved one.
        session.require_posts()
    audit = session.workspace.audit
    try:
        page = save_workspace_audit(session.workspace)
    finally:
        if arguments.format == "json":
            session.print_json(json_output.serialize_audit(audit))
        else:
            print_audit(session.stdout, audit, session.commands)
    if arguments.format == "text":
        session.stdout.print_heading(f"Audit: {format_path(page, session.working_directory)}")
    if arguments.open and not webbrowser.open(page.as_uri()):
        session.stderr.print_line(f"No browser was found. Open {page} yourself.")
    session.require_posts()
    return 0
