"""Format a change set: its edits, its effects on the published site, and its diffs."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..text.formatting import format_count, format_list
from .commands import CommandFormatter, format_path
from .terminal import Terminal
lazy from ..editing.change_set import ChangeSet, FileChange, PostEdit, SkippedPost

_MAX_LISTED_POSTS = 5
_MAX_DESCRIPTIONS = 20
_DIFF_STYLES = {"+": "green", "-": "red"}


class ChangePrinter(NamedTuple):
    stdout: Terminal
    stderr: Terminal
    commands: CommandFormatter

    def print_edits(self, edits: Sequence[PostEdit], *, is_written: bool) -> None:
        """Print one line per post for a few posts, and one per description for many."""
        print_line = self.stdout.print_line
        if not edits:
            print_line("No post was changed." if is_written else "No post would change.")
            return
        indent = ""
        if len(edits) > 1 or not is_written:
            verb, indent = "Changed" if is_written else "Would change", "  "
            print_line((f"{verb} {format_count(len(edits), 'post')}:", "bold"))
        if len(edits) <= _MAX_LISTED_POSTS:
            for edit in edits:
                path = self.commands.format_post_path(edit.post)
                print_line(indent, (path, "bold"), f": {edit.description}")
            return
        descriptions = Counter(edit.description for edit in edits).most_common()
        for description, post_count in descriptions[:_MAX_DESCRIPTIONS]:
            print_line(f"  {post_count:,} {description}")
        if other_count := sum(count for _, count in descriptions[_MAX_DESCRIPTIONS:]):
            print_line(f"  {other_count:,} more: --dry-run shows every one")

    def print_side_effects(self, change_set: ChangeSet) -> None:
        for line in describe_side_effects(change_set, self._format_file):
            self.stdout.print_line((line, "" if line.startswith(" ") else "yellow"))

    def print_skipped_posts(
        self, unchanged: Sequence[SkippedPost], refused: Sequence[SkippedPost]
    ) -> None:
        """Name every refused post. Unchanged posts are only counted if there are many."""
        for reason, paths in self._group_by_reason(unchanged).items():
            is_short = len(paths) <= _MAX_LISTED_POSTS
            subject = format_list(paths) if is_short else format_count(len(paths), "post")
            self.stdout.print_line((subject, "bold"), f": left alone: {reason}")
        for reason, paths in self._group_by_reason(refused).items():
            self._print_refusal(paths, reason)

    def print_conflicts(self, conflicts: Mapping[Path, str]) -> None:
        paths_by_reason = defaultdict(list)
        for file, reason in conflicts.items():
            paths_by_reason[reason].append(self._format_file(file))
        for reason, paths in paths_by_reason.items():
            self._print_refusal(paths, reason)

    def print_diffs(self, changes: Iterable[FileChange]) -> None:
        for file, before, after in changes:
            for line in format_diff(self._format_file(file), before, after):
                self.stdout.print_line((line.expandtabs(), _DIFF_STYLES.get(line[0], "")))

    def _print_refusal(self, paths: Sequence[str], reason: str) -> None:
        subject = ", ".join(paths)
        self.stderr.print_line((subject, "bold"), ": ", ("left alone", "red"), f": {reason}")

    def _format_file(self, file: Path) -> str:
        return format_path(file, self.commands.working_directory)

    def _group_by_reason(self, skipped_posts: Iterable[SkippedPost]) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for post, reason in skipped_posts:
            paths[reason].append(self.commands.format_post_path(post))
        return paths


def format_diff(path: str, before: str | None, after: str | None) -> list[str]:
    """Return the lines of a unified diff. None stands for an absent file."""
    old_path, new_path = (path if text is not None else "/dev/null" for text in (before, after))
    old_lines, new_lines = (before or "").splitlines(), (after or "").splitlines()
    return list(difflib.unified_diff(old_lines, new_lines, old_path, new_path, n=2, lineterm=""))


def describe_side_effects(change_set: ChangeSet, format_file: Callable[[Path], str]) -> list[str]:
    """Return the lines that announce every effect on the published site. Details are indented."""
    redirects = {redirect.old.url: redirect.new for redirect in change_set.redirects}
    redirected, moved, removed = list[str](), list[str](), list[str]()
    for post, new_url in change_set.url_changes:
        (redirected if post.url in redirects else moved).append(f"{post.url} -> {new_url}")
    for page in change_set.removed_pages:
        url = page.location.url
        if new_location := redirects.get(url):
            redirected.append(f"{url} -> {new_location.url}")
        else:
            removed.append(f"{url} (a feed, which cannot be redirected)" if page.is_feed else url)
    references = [f"{format_file(r.file)}:{r.line}: {r.target}" for r in change_set.references]
    lines = []
    for noun, heading, details in (
        ("URL", "Redirected: {}", redirected),
        ("post URL", "Moved with no redirect: {}", moved),
        ("URL", "No longer published: {}", removed),
        ("reference", "To update by hand: {}", references),
    ):
        if details:
            lines.append(heading.format(format_count(len(details), noun)))
            lines += [f"  {detail}" for detail in details]
    if pinned_count := sum(edit.pins_url for edit in change_set.edits):
        lines.append(f"Pinned in the header: {format_count(pinned_count, 'URL')}")
    post_count = len(change_set.edits)
    for file, before, after in change_set.file_changes[post_count:]:
        verb = "Created" if before is None else "Deleted" if after is None else "Updated"
        lines.append(f"{verb} for redirects: {format_file(file)}")
    return lines + [f"Note: {warning}." for warning in change_set.warnings]
