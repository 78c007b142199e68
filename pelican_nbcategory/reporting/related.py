"""Related posts as JSON and as terminal text."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..analysis.related import RelatedPost
from ..content.posts import Post
from .commands import CommandFormatter
from .terminal import Terminal

type RelatedByPost = Mapping[Post, Sequence[RelatedPost]]
_SCORE_DECIMALS = 4


def serialize_related_posts(related_by_post: RelatedByPost) -> dict[str, Any]:
    posts = [
        {"path": post.path, "related": list(map(_serialize_related_post, related_posts))}
        for post, related_posts in related_by_post.items()
    ]
    return {"posts": posts}


def _serialize_related_post(related: RelatedPost) -> dict[str, Any]:
    return {
        "path": related.post.path,
        "title": related.post.title,
        "url": related.post.url or None,
        "score": round(related.score, _SCORE_DECIMALS),
        "confident": related.is_confident,
    }


def print_related_posts(
    terminal: Terminal, related_by_post: RelatedByPost, commands: CommandFormatter
) -> None:
    for post, related_posts in related_by_post.items():
        terminal.print_line((commands.format_post_path(post), "bold"))
        for related in related_posts:
            terminal.print_line(
                f"  {related.score:.2f}  {commands.format_post_path(related.post)}",
                (f"  {related.post.title}", "dim"),
                ("" if related.is_confident else "  (weak match)", "yellow"),
            )
        if not related_posts:
            terminal.print_line("  no published post in its language has words in common with it")
