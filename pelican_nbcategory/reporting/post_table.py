"""The audit page's table of all posts, and the sets that it can be filtered by."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from html import escape
from typing import NamedTuple

from markupsafe import Markup

from ..analysis.results import Audit, PostResult
from ..application.work_queue import (
    DRAFT_STATUS,
    FILEABLE_STATUS,
    WorkQueue,
    get_display_status,
    needs_review,
)
from ..content.posts import Post
from ..text.formatting import format_probability
from ..verdict import Verdict

# The values of `get_display_status`, in the order of the table's rows.
STATUS_LABELS: dict[str, str] = {
    Verdict.MISMATCH: "Probably misfiled",
    Verdict.MISSPELT: "Misspelt",
    Verdict.UNLISTED: "Not on the list",
    Verdict.UNREADABLE: "Unreadable",
    Verdict.MISSING: "No category",
    FILEABLE_STATUS: "Can be filed",
    Verdict.DOUBT: "Doubt",
    DRAFT_STATUS: "Draft",
    Verdict.UNJUDGED: "Not judged",
    Verdict.CONFIRMED: "Confirmed",
    Verdict.OK: "Fine",
}
# The keys of `WorkQueue.get_section`.
QUEUE_LABELS = {
    "suspects": "To look at",
    "catch-all": "In a catch-all",
    "safe": "Safe to file",
    "groups": "Possible categories",
    "undecided": "Left to decide",
    "drafts": "Drafts to file",
    "incomplete": "May lack a category",
    "doubts": "Doubts",
    "untagged": "No tags",
    "scored": "Counted in the figures",
}
# The statuses "draft" and "doubt" already filter the table in this way.
_TABLE_QUEUE_LABELS = {k: v for k, v in QUEUE_LABELS.items() if k not in ("drafts", "doubts")}
_STATUS_RANKS = {status: rank for rank, status in enumerate(STATUS_LABELS)}
# These limits keep the page under 3 MB for any number of posts.
_MAX_TABLE_BYTES = 1_700_000
_MAX_ROWS_WITH_COMMANDS = 500


class FilterOption(NamedTuple):
    key: str
    label: str
    post_count: int


class PostTable(NamedTuple):
    rows_html: Markup
    row_count: int
    filter_options: list[FilterOption]


def build_post_table(
    audit: Audit,
    queue: WorkQueue,
    format_post: Callable[[Post], str],
    format_commands: Callable[[PostResult], str],
) -> PostTable:
    """Return the rows by descending urgency, truncated at `_MAX_TABLE_BYTES`.

    The two functions return HTML. The rows are most of the page, and a template would take twice
    as long to render them.
    """
    queue_keys = _get_queue_keys_by_path(queue)
    results = sorted(audit.posts, key=lambda r: (_STATUS_RANKS[get_display_status(r)], r.sort_key))
    rows, byte_count, command_row_count, filter_keys = [], 0, 0, []
    for result in results:
        post_html = format_post(result.post)
        if command_row_count < _MAX_ROWS_WITH_COMMANDS and needs_review(
            result, include_doubts=True
        ):
            post_html = f"{post_html}{format_commands(result)}"  # Adding a Markup would escape.
            command_row_count += 1
        keys = [get_display_status(result), *queue_keys.get(result.post.path, ())]
        row = _format_row(result, keys, post_html)
        byte_count += len(row.encode(errors="replace"))
        if byte_count > _MAX_TABLE_BYTES:
            break
        rows.append(row)
        filter_keys += keys
    counts, labels = Counter(filter_keys), STATUS_LABELS | _TABLE_QUEUE_LABELS
    options = [
        FilterOption(key, label, counts[key]) for key, label in labels.items() if counts[key]
    ]
    return PostTable(Markup("\n".join(rows)), len(rows), options)


def _format_row(result: PostResult, filter_keys: list[str], post_html: str) -> str:
    """The first of `filter_keys` is the post's display status."""
    names = list_category_names(result)
    attribute = f' data-categories="{escape(json.dumps(names))}"' if len(names) > 1 else ""
    prediction, probability = _get_prediction(result)
    return (
        f'<tr data-in="{" ".join(filter_keys)}"{attribute}><td>{post_html}'
        f"<td>{STATUS_LABELS[filter_keys[0]]}<td>{escape(', '.join(result.categories))}"
        f"<td>{escape(prediction)}"
        f"<td>{'' if probability is None else format_probability(probability)}"
        f"<td>{'' if result.suspicion is None else format_probability(result.suspicion)}</td>"
    )


def list_category_names(result: PostResult) -> list[str]:
    """Return the post's categories, followed by their ancestors."""
    ancestors = (name for term in result.post.categories for name in term.ancestor_names)
    return list(dict.fromkeys([*result.categories, *ancestors])) if result.categories else []


def _get_queue_keys_by_path(queue: WorkQueue) -> dict[str, list[str]]:
    keys_by_path = defaultdict(list)
    for key in _TABLE_QUEUE_LABELS:
        for result in queue.get_section(key):
            keys_by_path[result.post.path].append(key)
    return keys_by_path


def _get_prediction(result: PostResult) -> tuple[str, float | None]:
    """Return the category to show and its probability. For a scored post, its heat map column."""
    name = result.predicted_category or ""
    if not name and (result.needs_category or result.verdict is not Verdict.UNJUDGED):
        name = result.best_category or ""
    # The probability does not account for a different stated category, as the suspicion does.
    if name != result.category and not result.needs_category:
        return name, None
    return name, dict(result.suggestions).get(name)
