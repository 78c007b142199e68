"""The context of one command: its workspace, output streams and FILE arguments."""

import argparse
import sys
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

lazy from rich.console import Console
lazy from rich.progress import track

from ..application.workspace import Workspace
from ..errors import UserError
from ..generators.detection import locate_site, make_absolute
from ..loading.loader import CountedPost
from ..reporting import json_output
from ..reporting.commands import CommandFormatter, create_command_formatter
from ..reporting.terminal import Terminal

_MIN_POSTS_FOR_PROGRESS_BAR = 50


class Session:
    def __init__(self, arguments: argparse.Namespace, stdout: TextIO) -> None:
        self._stdout, self.working_directory = stdout, Path.cwd()
        self.stdout, self.stderr = Terminal(stdout), Terminal(sys.stderr)
        self._arguments = arguments

    @cached_property
    def workspace(self) -> Workspace:
        arguments = self._arguments
        location = locate_site(
            self.working_directory, arguments.settings, arguments.content, arguments.files
        )
        return Workspace(
            location,
            include_evaluation_fields=arguments.command == "evaluate",
            progress=_track_progress,
        )

    @cached_property
    def commands(self) -> CommandFormatter:
        return create_command_formatter(self.workspace, self.working_directory)

    def require_posts(self) -> None:
        """Raise `UserError` if no post of the site could be read."""
        if message := self.workspace.get_load_error():
            raise UserError(message)

    def resolve_path(self, name: str) -> Path:
        return make_absolute(name, self.working_directory)

    def find_posts(self, name: str) -> list[int]:
        """Return the indices of the posts that the FILE argument `name` refers to, if any."""
        finder = self.workspace.finder
        post_indices = finder.find_post_indices(self.resolve_path(name))
        if not post_indices and not self.resolve_path(name).exists():
            # audit.json has paths relative to the content directory.
            post_indices = finder.find_post_indices(
                make_absolute(name, self.workspace.site.content_directory)
            )
            if not post_indices:
                raise UserError(f"{name} does not exist")
        return post_indices

    def resolve_posts(self, names: Iterable[str]) -> list[int]:
        """Return the post indices for `names`. Raise `UserError` if a name matches no post."""
        post_indices = []
        for name in names:
            if not (matches := self.find_posts(name)):
                skipped_post = self.workspace.find_skipped_post(self.resolve_path(name))
                cause = f": {skipped_post.read_error}" if skipped_post else ", or is excluded"
                raise UserError(f"{name} is not one of the site's articles{cause}")
            post_indices += matches
        return list(dict.fromkeys(post_indices))

    def includes_directory(self, names: Iterable[str]) -> bool:
        for name in names:
            path = self.resolve_path(name)
            if not path.exists():
                path = make_absolute(name, self.workspace.site.content_directory)
            if path.is_dir():
                return True
        return False

    def flush(self) -> None:
        """Flush standard output, which is block-buffered on a pipe, before blocking."""
        self._stdout.flush()

    def print_json(self, content: dict[str, Any]) -> None:
        self._stdout.write(json_output.format_json(content))


def _track_progress(posts: Iterable[CountedPost], post_count: int) -> Iterable[CountedPost]:
    if post_count < _MIN_POSTS_FOR_PROGRESS_BAR or not sys.stderr.isatty():
        return posts
    return track(
        posts, "Reading posts", post_count, console=Console(file=sys.stderr), transient=True
    )
