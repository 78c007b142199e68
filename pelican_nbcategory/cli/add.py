"""nbcategory add"""

import argparse

from ..application.apply import ApplyScope, filter_by_source
from ..editing.operations import AddTerms
from ..errors import UserError
from .arguments import (
    add_edit_arguments,
    add_files_argument,
    add_from_option,
    add_new_option,
    add_tag_option,
    parse_name,
)
from .edit_command import run_edit_command, validate_new_names
from .session import Session

EXAMPLES = ("Travel content/post.md", "recipes --from Baking --tag")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", type=parse_name, metavar="NAME", help="a new or existing name")
    add_files_argument(parser, "*", "posts to change")
    add_from_option(parser)
    add_tag_option(parser)
    add_new_option(parser)
    add_edit_arguments(parser)


def run(session: Session, arguments: argparse.Namespace) -> int:
    taxonomy, name, files = arguments.taxonomy, arguments.name, arguments.files
    if not files and not arguments.source:
        raise UserError("Name the posts to change, or give --from with their category")
    session.require_posts()
    validate_new_names(session, arguments, taxonomy, [name])
    scope = ApplyScope(
        post_indices=session.resolve_posts(files) if files else None,
        source=arguments.source,
        is_bulk=not files or session.includes_directory(files),
    )
    posts = session.workspace.site.posts
    paths = [posts[post_index].path for post_index in filter_by_source(session.workspace, scope)]
    operation, title = AddTerms(taxonomy, paths, [name]), f"add the {taxonomy} {name}"
    return run_edit_command(session, arguments, [operation], title, is_bulk=scope.is_bulk)
