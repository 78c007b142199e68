"""The wording of a review's questions and outcomes, for the terminal and the browser."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from ..application.decisions import Outcome
from ..editing.change_set import ChangeSet
from ..text.formatting import format_count, format_list
from .changes import describe_side_effects


def format_outcome(outcome: Outcome) -> str:
    change_set = outcome.change_set
    if not (change_set.file_changes if outcome.is_undo else change_set.edits):
        return "Nothing was changed."
    title = outcome.title
    if outcome.is_dry_run:
        return f"Dry run, so nothing was {'undone' if outcome.is_undo else 'written'}: {title}."
    if outcome.is_undo:
        return f"{'Partly undone' if outcome.conflicts else 'Undone'}: {title}."
    return f"Saved: {title}."


def describe_outcome(outcome: Outcome, format_file: Callable[[Path], str]) -> list[str]:
    """Return the notes that follow `format_outcome`."""
    notes = [f"{format_file(file)}: left alone: {why}" for file, why in outcome.conflicts.items()]
    if outcome.missing_paths:
        notes.append(f"No longer on the site: {format_list(outcome.missing_paths)}")
    return notes + describe_change_set(outcome.change_set, format_file)


def describe_change_set(change_set: ChangeSet, format_file: Callable[[Path], str]) -> list[str]:
    """Return the effects on the published site, and the posts that are left alone."""
    lines = describe_side_effects(change_set, format_file)
    for skipped_posts, is_refusal in ((change_set.refused, True), (change_set.unchanged, False)):
        paths_by_reason = defaultdict(list)
        for post, reason in skipped_posts:
            paths_by_reason[reason].append(post.path)
        for reason, paths in paths_by_reason.items():
            is_named = is_refusal or len(paths) == 1
            subject = ", ".join(paths) if is_named else format_count(len(paths), "post")
            lines.append(f"{subject}: left alone: {reason}")
    return lines
