"""Proposed categories, as JSON and for the terminal."""

from collections.abc import Sequence
from typing import Any

from ..analysis.results import CategoryProposal
from ..content.posts import find_edit_blocker
from ..text.formatting import format_count
from .commands import CommandFormatter
from .json_output import round_floats
from .terminal import Terminal

_MAX_POSTS_SHOWN = 3
_LABEL_WIDTH = 11
_NOT_ALLOWED = "first add its name to NBCATEGORY_ALLOWED"


def serialize_proposals(proposals: Sequence[CategoryProposal]) -> dict[str, Any]:
    groups = [
        {
            "name": proposal.name,
            "from": proposal.source_category,
            "words": list(proposal.words),
            "posts": [post.path for post in proposal.posts],
            "recognised": round_floats(proposal.recall),
        }
        for proposal in proposals
    ]
    return {"groups": groups}


def print_proposals(
    terminal: Terminal,
    proposals: Sequence[CategoryProposal],
    commands: CommandFormatter,
    category_name: str | None,
    *,
    list_all: bool = False,
) -> None:
    """`category_name` is the argument of `discover`, if it had one."""
    if not proposals:
        scope = f" in {category_name}" if category_name else ""
        terminal.print_line(f"No group of posts{scope} stands out as a new category.")
        return
    count = format_count(len(proposals), "possible category", "possible categories")
    terminal.print_line(
        (f"{count} from {category_name}." if category_name else f"{count}.", "bold")
    )
    arguments = [category_name] if category_name else []
    accept_commands = [_format_accept_command(p, commands, arguments) for p in proposals]
    for proposal, accept_command in zip(proposals, accept_commands, strict=True):
        origin = f" from {proposal.source_category}" if proposal.source_category else " to file"
        size = format_count(len(proposal.posts), "post")
        terminal.print_line()
        terminal.print_line((proposal.name, "bold"), f": {size}{'' if category_name else origin}")
        terminal.print_line(_format_label("words:"), ", ".join(proposal.words))
        label = "posts:" if list_all else "typical:"
        for post in proposal.posts[: None if list_all else _MAX_POSTS_SHOWN]:
            path = commands.format_post_path(post)
            terminal.print_line(_format_label(label), f"{post.title}  ", (path, "dim"))
            label = ""
        terminal.print_line(
            _format_label("accept:"),
            accept_command or _describe_blocker(proposal, commands) or _NOT_ALLOWED,
        )
    terminal.print_line()
    if not list_all:
        terminal.print_line(
            "To list every post: ", commands.format_command("discover", *arguments, "--all")
        )
    if any(accept_commands):
        terminal.print_line(
            "--accept takes --as NEW for another name, and --except FILE to skip a post."
        )


def _format_label(text: str) -> tuple[str, str]:
    return f"  {text}".ljust(_LABEL_WIDTH), "dim"


def _format_accept_command(
    proposal: CategoryProposal, commands: CommandFormatter, arguments: Sequence[str]
) -> str:
    if _describe_blocker(proposal, commands):
        return ""
    return commands.format_command("discover", *arguments, "--accept", proposal.name)


def _describe_blocker(proposal: CategoryProposal, commands: CommandFormatter) -> str:
    """Return why a post of `proposal` cannot be edited, or "" if all can."""
    for post in proposal.posts:
        if reason := find_edit_blocker(post, commands.content_directory):
            return f"by hand. {commands.format_post_path(post)} cannot be edited: {reason}"
    return ""
