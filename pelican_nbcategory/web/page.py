"""What every workbench template can use: the archive, the current URL, and links."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from ..analysis.results import PostResult
from ..application.archive import Archive
from ..application.decisions import Decision
from ..application.diagnostics import Fix, get_fixes
from ..application.queries import PostQuery, get_stated_terms
from ..application.review import ReviewSession
from ..application.work_queue import WorkQueue
from ..content.posts import Post
from ..content.taxonomy import Taxonomy, Term
from ..reporting.html import AuditPage, create_environment, get_glyph_language
from ..reporting.post_table import QUEUE_LABELS, STATUS_LABELS
from ..text.formatting import format_count, format_list

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
_QUERY_FIELDS = [field.name for field in fields(PostQuery)]


def format_url(view: str, /, **parameters: object) -> str:
    """Return a URL relative to the workbench's root. Empty parameters are omitted."""
    non_empty = {name: value for name, value in parameters.items() if value != ""}
    return f"{view}?{urlencode(non_empty, errors='replace')}" if non_empty else view


def select_query_parameters(parameters: Mapping[str, str]) -> dict[str, str]:
    return {name: parameters[name] for name in _QUERY_FIELDS if name in parameters}


def parse_query(parameters: Mapping[str, str]) -> PostQuery:
    return PostQuery(**select_query_parameters(parameters))


def render_template(name: str, **variables: Any) -> str:
    return _get_environment().get_template(name).render(variables)


@dataclass(frozen=True, kw_only=True)
class WorkbenchPage(AuditPage):
    """`view` and `parameters` are the page's URL."""

    session: ReviewSession
    archive: Archive
    view: str
    parameters: Mapping[str, str]

    def render(self, template: str = "layout.html", **variables: Any) -> str:
        return render_template(template, page=self, audit=self.audit, **variables)

    def format_url(self, **changes: object) -> str:
        return format_url(self.view, **{**self.parameters, **changes})

    def format_list_url(self, **filters: str) -> str:
        show = filters.pop("show", "")
        filter_name = "verdict" if show in STATUS_LABELS else "queue"
        return format_url("posts", **filters, **{filter_name: show})

    def format_title(self, post: Post, list_index: int | None = None) -> Markup:
        """Link to the reader. With `list_index`, it can step through this page's list."""
        context: dict[str, object] = {}
        if list_index is not None:
            context = {"list": self.view, "index": list_index}
            context |= select_query_parameters(self.parameters)
        url = format_url("post", path=post.path, **context)
        return Markup('<a class="title" href="{}">{}</a>').format(url, super().format_title(post))

    def get_fixes(self, result: PostResult) -> tuple[Fix, ...]:
        content_directory = self.session.workspace.site.content_directory
        return get_fixes(result, content_directory, include_alternatives=True)

    def get_terms(self, result: PostResult, taxonomy: str) -> tuple[Term, ...]:
        return get_stated_terms(result, Taxonomy(taxonomy))

    def get_digest(self, path: str) -> str:
        return self.session.workspace.site.digests[self.session.post_indices[path]]

    def count_terms(self, taxonomy: str) -> int:
        return len(self.archive.get_term_usage(Taxonomy(taxonomy)))

    @cached_property
    def queue(self) -> WorkQueue:
        return self.archive.queue

    @property
    def state(self) -> dict[str, object]:
        """What view.js needs to know about this rendering."""
        return {
            "url": self.format_url(),
            "revision": self.session.revision,
            "version": self.archive.version,
            "is_audit_pending": self.archive.is_audit_pending,
        }

    @cached_property
    def headline(self) -> str:
        """Count catch-all posts too, as the menu does."""
        if self.review_count:
            return f"{format_count(self.review_count, 'post needs', 'posts need')} a look."
        return super().headline

    @property
    def review_count(self) -> int:
        return len(self.queue.suspects) + len(self.queue.uncategorized)

    @property
    def draft_count(self) -> int:
        return sum(result.post.status == "draft" for result in self.archive.results)

    @property
    def has_categories(self) -> bool:
        return self.session.workspace.site.has_categories

    @property
    def allows_several_categories(self) -> bool:
        return self.session.workspace.generator.allows_multiple_categories


def _serialize_fix(fix: Fix) -> dict[str, object]:
    decision = Decision.from_fix("", fix)
    return {"action": decision.action, "old_names": decision.old_names, "names": fix.names}


@cache
def _get_environment() -> jinja2.Environment:
    environment = create_environment(TEMPLATE_DIRECTORY)
    environment.filters |= {
        "format_list": format_list,
        "get_glyph_language": get_glyph_language,
        "serialize_fix": _serialize_fix,
    }
    environment.globals |= {"QUEUE_LABELS": QUEUE_LABELS, "format_url": format_url}
    return environment
