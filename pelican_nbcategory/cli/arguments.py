"""Arguments that several commands share."""

import os
from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from functools import partial

from ..content.taxonomy import Taxonomy


def add_site_options(parser: ArgumentParser, default: str | None) -> None:
    add_option = partial(parser.add_argument, type=parse_non_empty, default=default)
    add_option("-s", "--settings", help="settings file (default: the site's, here or above)")
    add_option(
        "--content", metavar="DIR", help="a plain directory of posts; with -s, replaces its PATH"
    )


def add_files_argument(parser: ArgumentParser, nargs: str | int, help_text: str) -> None:
    parser.add_argument("files", nargs=nargs, type=parse_non_empty, metavar="FILE", help=help_text)


def add_format_option(parser: ArgumentParser, *extra_formats: str) -> None:
    parser.add_argument(
        "--format", choices=["text", "json", *extra_formats], default="text", help="default: text"
    )


def add_from_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--from", dest="source", type=parse_name, metavar="C", help="only the posts now in C"
    )


def add_tag_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--tag",
        dest="taxonomy",
        action="store_const",
        const=Taxonomy.TAG,
        default=Taxonomy.CATEGORY,
        help="the names are tags, not categories",
    )


def add_new_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--new", action="store_true", help="allow a new name that looks like a typo or has a comma"
    )


def add_edit_arguments(parser: ArgumentParser) -> None:
    """Add the options of a command that can change URLs: the URL policy, --dry-run and --yes."""
    add_option = partial(
        parser.add_mutually_exclusive_group().add_argument, dest="url_policy", action="store_const"
    )
    add_option("--keep-url", const="keep", help="pin a post's URL that would change")
    add_option("--redirect", const="redirect", help="redirect each old URL to the new one")
    add_option("--change-url", const="change", help="let a post's URL change with no redirect")
    add_write_options(parser)


def add_write_options(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="show the diff and write nothing")
    parser.add_argument(
        "-y", "--yes", action="store_true", help="change many posts without confirmation"
    )


def parse_non_empty(text: str) -> str:
    """Reject blank text, so that an unset shell variable cannot mean the working directory."""
    if not text.strip():
        raise ArgumentTypeError("it is empty")
    return text


def parse_name(text: str) -> str:
    """Decode a term name as UTF-8 in any locale, like posts and the commands that we print."""
    with suppress(UnicodeError):
        text = os.fsencode(text).decode()
    return parse_non_empty(text).strip()
