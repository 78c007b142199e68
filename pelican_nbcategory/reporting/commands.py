"""Paths and commands that a user can paste into a shell."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Self

from ..content.labels import find_allowed_name
from ..content.posts import Post, find_edit_blocker, find_locked_terms
from ..content.taxonomy import Taxonomy, TermId, get_term_key
from ..errors import UserError
from ..text.escaping import escape_unprintable
lazy from ..analysis.results import PostResult
lazy from ..application.workspace import Workspace
lazy from ..generators.base import Generator
lazy from ..generators.detection import get_site_arguments

_SAFE_ARGUMENT = re.compile(r"[\w./][\w./=-]*|--?\w[\w./=-]*|--")
_VALUE_OPTIONS = ("--format", "--category", "--from", "--to", "--accept", "--as")
_FLAG_OPTIONS = (
    *("--all", "--doubts", "--new", "--tag", "--tags", "--twins", "--web", "--discard"),
    *("--keep-url", "--redirect", "--change-url"),
)
_TERM_COMMANDS = ("apply", "rename", "add", "remove", "convert")


def quote_argument(argument: str) -> str:
    if os.name == "nt" and not _SAFE_ARGUMENT.fullmatch(argument):
        # PowerShell also treats typographic single quotes as quotes.
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", argument) + "'"
    encoding = getattr(sys.__stdout__, "encoding", "utf-8")
    if os.name != "nt" and escape_unprintable(argument, encoding) != argument:
        # The terminal cannot display these characters, so printf produces their bytes.
        encoded = argument.encode(errors="surrogateescape")
        escaped = "".join(chr(b) if bytes([b]).isalnum() else f"\\{b:03o}" for b in encoded)
        return f"\"$(printf '{escaped}')\""
    return argument if _SAFE_ARGUMENT.fullmatch(argument) else shlex.quote(argument)


def format_path(path: Path, working_directory: Path) -> str:
    """Return a relative path that neither the shell nor the argument parser misreads."""
    try:
        relative_path = Path(os.path.relpath(path, working_directory)).as_posix()
    except ValueError:  # It is on another Windows drive.
        return str(path)
    return f"./{relative_path}" if relative_path.startswith(("-", ":", "=", "~")) else relative_path


@dataclass(frozen=True)
class CommandFormatter:
    """Formats commands to run in `working_directory`. A command that cannot work is ""."""

    content_directory: Path
    working_directory: Path
    site_options: Mapping[str, Path] = field(default_factory=dict)
    allowed_categories: Sequence[str] | None = None
    urls_have_category: bool = False  # whether a change of category can change a post's URL
    # The taxonomy and key of each term that some post has and cannot lose.
    locked_terms: Set[TermId] = frozenset()
    # Whether the site accepts edits to a taxonomy. None if that is not known, as in a build.
    accepts_edits: Callable[[Taxonomy], bool] | None = None

    def for_posts(self, posts: Iterable[Post]) -> Self:
        posts = list(posts)
        return replace(
            self,
            urls_have_category=any(post.url_has_category for post in posts),
            locked_terms=find_locked_terms(posts),
        )

    def format_post_path(self, post: Post) -> str:
        if self._content_path == ".":
            return format_path(self.content_directory / post.path, self.working_directory)
        return f"{self._content_path}/{post.path}"

    def format_apply_command(
        self, result: PostResult, names: Sequence[str] = (), old_name: str | None = None
    ) -> str:
        """Return the command that replaces `old_name` with `names`, and keeps other categories.

        The defaults are the flagged category and the best suggestion.
        """
        post, old_name = result.post, old_name or result.flagged_category
        names = names or ([result.best_category] if result.best_category else [])
        if not names or find_edit_blocker(post, self.content_directory):
            return ""
        arguments = [self.format_post_path(post)]
        if old_name and len(post.categories) > 1:
            arguments += ["--from", old_name]
        for name in names:
            arguments += ["--category", name]
        changes_url = post.url_has_category and not result.is_draft
        return replace(self, urls_have_category=changes_url).format_command("apply", *arguments)

    def format_keep_command(self, result: PostResult) -> str:
        if find_edit_blocker(result.post, self.content_directory, changes_category=False):
            return ""
        return self.format_command("keep", self.format_post_path(result.post))

    def format_command(self, command: str, *arguments: str) -> str:
        """Quote and order `arguments`, and add the site's options and, if needed, --keep-url."""
        is_about_tags = not {"--tag", "--tags"}.isdisjoint(arguments)
        taxonomy = Taxonomy.TAG if is_about_tags else Taxonomy.CATEGORY
        positionals: list[str] = []
        options: list[str] = []
        remaining = iter(arguments)
        for argument in remaining:
            if argument in _VALUE_OPTIONS:
                value = next(remaining)
                names_category = argument in ("--to", "--accept") and command != "convert"
                if names_category and not is_about_tags and not self._is_allowed(value):
                    return ""
                options += [f"{argument}={value}"] if value.startswith("-") else [argument, value]
            else:
                (options if argument in _FLAG_OPTIONS else positionals).append(argument)
        if command == "rename" and any(
            (taxonomy, get_term_key(name)) in self.locked_terms for name in positionals
        ):
            return ""
        changes_terms = command in _TERM_COMMANDS or "--accept" in arguments
        if changes_terms and self.accepts_edits and not self.accepts_edits(taxonomy):
            return ""
        if changes_terms and self.urls_have_category and not is_about_tags:
            options.append("--keep-url")
        for option, path in self.site_options.items():
            options += [option, format_path(path, self.working_directory)]
        if any(positional.startswith("-") for positional in positionals):
            words = [*options, "--", *positionals]
        else:
            words = [*positionals, *options]
        return " ".join(map(quote_argument, ["nbcategory", command, *words]))

    def _is_allowed(self, category: str) -> bool:
        allowed = self.allowed_categories
        return allowed is None or find_allowed_name(category, allowed) is not None

    @cached_property
    def _content_path(self) -> str:
        return format_path(self.content_directory, self.working_directory)


def create_command_formatter(workspace: Workspace, working_directory: Path) -> CommandFormatter:
    """Return a formatter of commands for `workspace` that run in `working_directory`."""
    generator = workspace.generator
    site_arguments = get_site_arguments(generator.location, working_directory)
    formatter = CommandFormatter(
        generator.content_directory, working_directory, site_arguments, generator.options.allowed
    )
    formatter = replace(formatter, accepts_edits=cache(partial(_accepts_edits, generator)))
    return formatter.for_posts(workspace.site.posts)


def _accepts_edits(generator: Generator, taxonomy: Taxonomy) -> bool:
    try:
        with generator.enter_site():
            generator.validate_editing({taxonomy})
    except UserError:
        return False
    return True
