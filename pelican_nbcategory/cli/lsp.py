"""nbcategory lsp"""

import argparse
from functools import partial
from importlib.util import find_spec

from ..errors import UserError
from ..generators.detection import find_site_in, locate_site
from .session import Session
lazy from ..lsp.server import serve_stdio

EXAMPLES = ("", "-s blog/pelicanconf.py")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stdio", action="store_true", help="ignored: some editors add it to the command"
    )


def run(session: Session, arguments: argparse.Namespace) -> int:
    if not find_spec("pygls"):
        raise UserError("The language server needs pygls: pip install 'pelican-nbcategory[lsp]'")
    if arguments.settings or arguments.content:
        locate = partial(locate_site, settings=arguments.settings, content=arguments.content)
        serve_stdio(locate, session.working_directory)
    else:
        # Pelican's settings are code, so no directory above or below the root is searched.
        serve_stdio(find_site_in, None)
    return 0
