"""The list of commands and the argument parser.

Only the selected command's module is imported. It defines `EXAMPLES`, `add_arguments(parser)` and
`run(session, arguments)`.
"""

import argparse
from collections.abc import Callable
from types import ModuleType
from typing import Any, override

from .._version import __version__
from .arguments import add_site_options
lazy from . import (
    add,
    apply,
    audit,
    check,
    convert,
    discover,
    evaluate,
    explain,
    keep,
    lsp,
    related,
    remove,
    rename,
    review,
    suggest,
    undo,
)

# Each lambda defers its module's lazy import.
_COMMANDS: dict[str, tuple[Callable[[], ModuleType], str]] = {
    "audit": (lambda: audit, "audit the whole site without building it"),
    "check": (lambda: check, "report misfiled, misspelt and uncategorised posts"),
    "suggest": (lambda: suggest, "rank categories or tags for posts or text"),
    "discover": (lambda: discover, "propose the categories that the site is missing"),
    "explain": (lambda: explain, "show the words and fields behind a verdict"),
    "related": (lambda: related, "list the most similar published posts"),
    "apply": (lambda: apply, "write a category into posts' headers"),
    "rename": (lambda: rename, "rename, merge or split categories or tags everywhere"),
    "add": (lambda: add, "add a category or tag to posts, and keep their others"),
    "remove": (lambda: remove, "remove a category or tag from some posts, or from all"),
    "convert": (lambda: convert, "turn a category into a tag, or a tag into a category"),
    "keep": (lambda: keep, "confirm a post's category, so that it is not flagged"),
    "review": (lambda: review, "walk through the findings, one key per decision"),
    "undo": (lambda: undo, "take back the last change; again for the one before"),
    "evaluate": (lambda: evaluate, "measure the classifier, beside textbook naive Bayes"),
    "lsp": (lambda: lsp, "run a language server on standard input and output"),
}
_EPILOG = """\
examples:
  nbcategory audit --open               see the whole site's audit in a browser
  nbcategory check content/new-post.md  check one post, as the commit hook does
  nbcategory review                     fix or dismiss each finding with one key
  nbcategory discover                   propose categories for unfiled posts
  nbcategory rename Bread --to Baking   rename or merge a category
  nbcategory undo                       take back the last change
  nbcategory audit --content posts      audit a directory with no pelicanconf.py

exit status: 0 clean, 1 check found something, 2 the job could not be done"""


class _CommandParser(argparse.ArgumentParser):
    """A subparser that declares its arguments when its command is selected."""

    def __init__(self, *, import_command: Callable[[], ModuleType], **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **options)
        self._import_command = import_command

    @override
    def parse_known_args(self, *arguments: Any, **options: Any) -> Any:
        if self.get_default("run") is None:
            command = self._import_command()
            examples = (f"{self.prog} {example}".strip() for example in command.EXAMPLES)
            self.epilog = "\n  ".join(["examples:", *examples])
            self.set_defaults(run=command.run)
            add_site_options(self, default=argparse.SUPPRESS)
            command.add_arguments(self)
        return super().parse_known_args(*arguments, **options)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="nbcategory",
        description="Find misfiled posts on a Pelican, Hugo or Jekyll blog, and tidy it.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    add_site_options(parser, default=None)
    parser.set_defaults(files=[])
    subparsers = parser.add_subparsers(
        dest="command", required=True, metavar="COMMAND", parser_class=_CommandParser
    )
    for name, (import_command, summary) in _COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        subparsers.add_parser(
            name, help=summary, description=description, import_command=import_command
        )
    return parser
