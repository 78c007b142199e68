"""nbcategory related"""

import argparse

from ..analysis.related import RelatedPostIndex
from ..errors import UserError
from ..reporting.related import print_related_posts, serialize_related_posts
from .arguments import add_files_argument, add_format_option
from .session import Session

EXAMPLES = ("content/drafts/new-post.md", "--format json > data/related.json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_files_argument(parser, "*", "posts, drafts or directories (default: every published post)")
    add_format_option(parser)


def run(session: Session, arguments: argparse.Namespace) -> int:
    session.require_posts()
    posts = session.workspace.site.posts
    if arguments.files:
        post_indices = session.resolve_posts(arguments.files)
    else:  # The JSON can become a site's data file, so it names no unpublished post.
        post_indices = [index for index, post in enumerate(posts) if post.status == "published"]
    for post in map(posts.__getitem__, post_indices):
        if post.read_error:
            raise UserError(f"{session.commands.format_post_path(post)}: {post.read_error}")
    all_related = RelatedPostIndex(session.workspace.site).find_related(post_indices)
    related_by_post = dict(zip(map(posts.__getitem__, post_indices), all_related, strict=True))
    if arguments.format == "json":
        session.print_json(serialize_related_posts(related_by_post))
    else:
        print_related_posts(session.stdout, related_by_post, session.commands)
    return 0
