"""The workbench's screens. Each function renders one from the parameters of its URL."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlencode

from ..analysis.results import PostResult
from ..application import editing
from ..application.queries import read_body_source, select_terms
from ..content.taxonomy import Taxonomy
from ..errors import UserError
from ..reporting.post_table import STATUS_LABELS
from ..verdict import Verdict
from .page import WorkbenchPage, format_url, parse_query, select_query_parameters
from .post_text import format_snippet, sanitize_html

# The sections of the review, in order, with their page sizes. "groups" is paged by group.
_SECTION_PAGE_SIZES = {
    "suspects": 20,
    "safe": 200,
    "groups": 30,
    "undecided": 20,
    "drafts": 20,
    "incomplete": 20,
    "doubts": 20,
    "untagged": 20,
}
_POSTS_PER_PAGE = 50
_TERMS_PER_PAGE = 100
_ENTRIES_PER_PAGE = 25
# Timeline bar widths in months. The narrowest that gives at most `_MAX_BARS` is used.
_BAR_WIDTHS = (1, 3, 6, 12, 24, 60, 120, 1200, 12000)
_MAX_BARS = 30
_MIN_BAR_HEIGHT = 0.12


class PostNotFoundError(UserError):
    def __init__(self, path: str) -> None:
        super().__init__(f"The site has no post {path[:200]}")


class Pagination[T](NamedTuple):
    items: Sequence[T]
    number: int  # starting at 1
    page_count: int
    start: int  # the index of the first item
    total_count: int


class Neighbors(NamedTuple):
    """A post's position in the list that the reader was opened from."""

    list_url: str
    number: int | None  # starting at 1; None if the post is not in the list
    total_count: int
    previous_url: str | None
    next_url: str | None


class TimelineBar(NamedTuple):
    label: str
    post_count: int
    height: float  # relative to the term's tallest bar


class Timeline:
    """One time axis for all the terms of a site. Dates are YYYY-MM-DD."""

    def __init__(self, first_date: str, last_date: str) -> None:
        first_month, last_month = _get_month_index(first_date), _get_month_index(last_date)
        self._width = next(w for w in _BAR_WIDTHS if last_month // w - first_month // w < _MAX_BARS)
        self._bar_indices = range(first_month // self._width, last_month // self._width + 1)
        self.first_label, self.last_label = first_date[:4], last_date[:4]

    def count_posts(self, dates: Iterable[str]) -> list[TimelineBar]:
        counts = Counter(_get_month_index(date) // self._width for date in dates if date)
        max_count = max(counts.values(), default=1)
        return [
            TimelineBar(
                self._format_label(i), counts[i], max(counts[i] / max_count, _MIN_BAR_HEIGHT)
            )
            for i in self._bar_indices
        ]

    def _format_label(self, bar_index: int) -> str:
        first_month = bar_index * self._width
        months = (first_month, first_month + self._width - 1)
        if self._width >= 12:
            labels = [str(month // 12) for month in months]
        else:
            labels = [f"{month // 12}-{month % 12 + 1:02}" for month in months]
        return " to ".join(dict.fromkeys(labels))


def render_review(page: WorkbenchPage) -> str:
    archive = page.archive
    counts = {key: len(archive.queue.get_section(key)) for key in _SECTION_PAGE_SIZES}
    section = page.parameters.get("queue", "")
    if section not in counts:
        section = next((key for key, count in counts.items() if count), "suspects")
        page = replace(page, parameters={"queue": section})
    results = archive.find_posts(parse_query({"queue": section}))
    items: Sequence[object] = archive.queue.groups if section == "groups" else results
    pagination = _paginate(page, items, _SECTION_PAGE_SIZES[section])
    visible_results = results[pagination.start : pagination.start + len(pagination.items)]
    has_evidence = section not in ("safe", "groups", "incomplete", "untagged")
    return page.render(
        "review.html",
        section=section,
        section_counts=counts,
        pagination=pagination,
        positions={result.post.path: index for index, result in enumerate(results)},
        evidence=archive.collect_evidence(visible_results) if has_evidence else {},
        tag_suggestions=archive.suggest_tags(visible_results) if section == "untagged" else {},
    )


def render_posts(page: WorkbenchPage) -> str:
    archive, query = page.archive, parse_query(page.parameters)
    pagination = _paginate(page, archive.find_posts(query), _POSTS_PER_PAGE)
    snippets = {}
    if search_terms := query.search_terms:
        for result in pagination.items:
            body = read_body_source(page.session.workspace.site, result.post)
            snippets[result.post.path] = format_snippet(body, search_terms)
    categories = select_terms(archive.get_term_usage(Taxonomy.CATEGORY), "", "name")
    authors = {author for result in archive.results for author in result.post.authors}
    return page.render(
        "posts.html",
        query=query,
        pagination=pagination,
        snippets=snippets,
        category_options=[(usage.name, usage.name) for usage in categories],
        author_options=[(author, author) for author in sorted(authors, key=str.casefold)],
        verdict_options=[item for item in STATUS_LABELS.items() if isinstance(item[0], Verdict)],
    )


def render_post(page: WorkbenchPage) -> str:
    archive, path = page.archive, page.parameters.get("path", "")
    if path not in page.session.post_indices:
        raise PostNotFoundError(path)
    result = archive.get_result(path)
    return page.render(
        "post.html",
        result=result,
        body=sanitize_html(page.session.read_document(path).html),
        is_pending=path in archive.pending_paths,
        evidence=archive.collect_evidence([result]).get(path),
        tag_suggestions=archive.suggest_tags([result])[path],
        similar_results=archive.find_similar_posts(result),
        neighbors=_find_neighbors(page, result),
    )


def render_terms(page: WorkbenchPage) -> str:
    taxonomy = Taxonomy.TAG if page.view == "tags" else Taxonomy.CATEGORY
    sort = page.parameters.get("sort") or "-posts"
    usages = page.archive.get_term_usage(taxonomy)
    matches = select_terms(usages, page.parameters.get("name", ""), sort)
    dates = list(filter(None, (result.post.calendar_date for result in page.archive.results)))
    shows_tips = page.parameters.get("tab") == "tips"
    merges = editing.get_duplicate_merges(page.session.workspace, taxonomy) if shows_tips else []
    return page.render(
        "terms.html",
        taxonomy=taxonomy,
        sort=sort,
        pagination=_paginate(page, matches, _TERMS_PER_PAGE),
        timeline=Timeline(min(dates), max(dates)) if dates else None,
        has_certain_duplicates=bool(merges),
    )


def render_history(page: WorkbenchPage) -> str:
    entries = editing.list_history(page.session.workspace)
    return page.render("history.html", pagination=_paginate(page, entries, _ENTRIES_PER_PAGE))


def render_accuracy(page: WorkbenchPage) -> str:
    return page.render("metrics.html")


VIEWS: dict[str, Callable[[WorkbenchPage], str]] = {
    "review": render_review,
    "posts": render_posts,
    "post": render_post,
    "categories": render_terms,
    "tags": render_terms,
    "history": render_history,
    "accuracy": render_accuracy,
}


def _get_month_index(date: str) -> int:
    return int(date[:4]) * 12 + int(date[5:7]) - 1


def _parse_index(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() and len(text) < 10 else None


def _paginate[T](page: WorkbenchPage, items: Sequence[T], page_size: int) -> Pagination[T]:
    """A page number beyond the end gives the last page, since decisions shorten a list."""
    page_count = max(-(-len(items) // page_size), 1)
    number = min(_parse_index(page.parameters.get("page")) or 1, page_count)
    start = (number - 1) * page_size
    return Pagination(items[start : start + page_size], number, page_count, start, len(items))


def _find_neighbors(page: WorkbenchPage, result: PostResult) -> Neighbors:
    """If a decision has removed the post from the list, its successor now has its `index`."""
    view = "review" if page.parameters.get("list") == "review" else "posts"
    filters = select_query_parameters(page.parameters)
    paths = [match.post.path for match in page.archive.find_posts(parse_query(filters))]
    is_listed = result.post.path in paths
    if is_listed:
        index = paths.index(result.post.path)
    else:
        index = min(_parse_index(page.parameters.get("index")) or 0, len(paths))

    def format_post_url(list_index: int) -> str | None:
        if not 0 <= list_index < len(paths):
            return None
        return format_url("post", path=paths[list_index], list=view, index=list_index, **filters)

    section = filters.get("queue", "") if view == "review" else ""
    page_number = index // _SECTION_PAGE_SIZES.get(section, _POSTS_PER_PAGE) + 1
    is_paged = page_number > 1 and section != "groups"
    list_url = format_url(view, **filters, page=page_number if is_paged else "")
    if paths:
        list_url += "#" + urlencode({"post": paths[min(index, len(paths) - 1)]}, errors="replace")
    previous_url, next_url = format_post_url(index - 1), format_post_url(index + is_listed)
    return Neighbors(list_url, index + 1 if is_listed else None, len(paths), previous_url, next_url)
