"""The audit page: one HTML file that is complete without its script."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from html import escape
from pathlib import Path
from pickle import PickleError
from typing import Any
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from .._version import __version__
from ..analysis.results import (
    MAX_EXPLAINED_POSTS,
    Advice,
    Audit,
    CategoryProposal,
    PostResult,
    filter_displayable_tags,
)
from ..application.diagnostics import FixKind, get_fixes
from ..application.work_queue import (
    WorkQueue,
    get_display_status,
    group_by_suggestion,
)
from ..content.posts import Post, find_edit_blocker
from ..content.taxonomy import Taxonomy
from ..text.formatting import format_count, format_percent, format_probability
from ..verdict import Verdict
from . import messages
from .commands import CommandFormatter, quote_argument
from .heatmap import HeatMap, build_heat_map
from .post_table import (
    STATUS_LABELS,
    PostTable,
    build_post_table,
    list_category_names,
)

GENERATOR_META_TAG = '<meta name="generator" content="pelican-nbcategory">'
ASSETS_DIRECTORY = Path(__file__).with_name("assets")
_STYLESHEETS = ("base.css", "page.css", "cards.css", "tables.css")
_MAX_TITLE_LENGTH = 160
_SCRIPTS = ("copy.js", "post_table.js", "position.js")
_HAN_LANGUAGE = re.compile(r"(ja|ko|zh)(-(cn|tw|hk|hans|hant))?")
_TAG_ADVICE_KIND = "joined-tags"
_ADVICE_TITLES = {
    "small-class": "Small categories",
    "confused": "Hard to tell apart",
    "similar-names": "Nearly the same name",
    "joined-names": "Two names, one address",
    _TAG_ADVICE_KIND: "Two tags, one address",
    "list-as-name": "A list as one name",
    "unpredictable": "A mixed bag",
    "large-catch-all": "A crowded catch-all",
    "not-predictive": "Categories that are not about subject",
}


@dataclass(frozen=True)
class AuditPage:
    """The templates' view of an audit. Each property is computed on first use."""

    audit: Audit
    commands: CommandFormatter | None  # None for the published page
    site_url: str = ""

    def render(self, template: str = "page.html", **variables: Any) -> str:
        context = {"page": self, "audit": self.audit}
        return _get_environment().get_template(template).render(context | variables)

    def format_title(self, post: Post) -> Markup:
        return Markup(self._format_title_html(post))

    def format_list_url(self, **filters: str) -> str:
        """Return the URL of the post table with `filters`, as post_table.js parses it."""
        return f"?{urlencode(filters, errors='replace')}#all"

    def build_post_table(self, format_commands: Callable[[PostResult], str]) -> PostTable:
        def format_post(post: Post) -> str:
            path_html = f"<small>{escape(post.path)}</small>" if self.commands else ""
            return f"<span>{self._format_title_html(post)}{path_html}</span>"

        return build_post_table(self.audit, self.queue, format_post, format_commands)

    def get_fix_commands(self, result: PostResult) -> list[tuple[str, str]]:
        """Return the label and the command of each fix. The published page has none."""
        if not (commands := self.commands):
            return []
        labeled_commands = []
        path = commands.format_post_path(result.post)
        fixes = get_fixes(result, commands.content_directory, include_alternatives=True)
        best_fix = next((fix for fix in fixes if fix.kind is FixKind.APPLY), None)
        for fix in fixes:
            if fix is best_fix:
                command = commands.format_apply_command(result, fix.names, fix.old_name)
                labeled_commands.append(
                    ("File it" if result.needs_category else "Move it", command)
                )
            elif fix.kind is FixKind.ADD:
                labeled_commands.append(
                    ("Add it", commands.format_command("add", *fix.names, path))
                )
            elif fix.kind is FixKind.KEEP and not result.is_draft:
                labeled_commands.append(("Keep it", commands.format_keep_command(result)))
        return labeled_commands

    def get_advice(self, taxonomy: str) -> list[Advice]:
        """Return the advice about categories or about tags, with guesses last."""
        is_tag = taxonomy == Taxonomy.TAG
        advice = (item for item in self.audit.warnings if (item.kind == _TAG_ADVICE_KIND) == is_tag)
        return sorted(advice, key=lambda item: item.is_guess)

    def is_editable(self, post: Post, *, changes_category: bool = False) -> bool:
        return self.commands is not None and not find_edit_blocker(
            post, self.commands.content_directory, changes_category=changes_category
        )

    def find_group_blocker(self, group: CategoryProposal) -> str | None:
        """Return the reason why `group` cannot be accepted, or None if it can."""
        if self.commands:
            for post in group.posts:
                if blocker := find_edit_blocker(post, self.commands.content_directory):
                    return blocker
        return None

    @cached_property
    def headline(self) -> str:
        """Count the catch-all posts if there is no finding."""
        if self.queue.uncategorized and not self.audit.findings:
            subject = format_count(len(self.queue.uncategorized), "post is", "posts are")
            return f"{subject} still to be filed."
        return messages.format_headline(self.audit)

    @property
    def timestamp(self) -> str:
        """Omit the time from the published page, so that it changes at most once a day."""
        now = datetime.now()
        return f"{now:%Y-%m-%d %H:%M}" if self.commands else f"{now:%Y-%m-%d}"

    @cached_property
    def queue(self) -> WorkQueue:
        return WorkQueue(self.audit)

    @cached_property
    def heat_map(self) -> HeatMap:
        return build_heat_map(self.audit)

    @cached_property
    def results_by_status(self) -> defaultdict[str, list[PostResult]]:
        results_by_status = defaultdict(list)
        for result in self.audit.posts:
            results_by_status[get_display_status(result)].append(result)
        return results_by_status

    @cached_property
    def posts_by_category(self) -> defaultdict[str, list[Post]]:
        posts_by_category = defaultdict(list)
        for result in self.audit.posts:
            for category in list_category_names(result):
                posts_by_category[category].append(result.post)
        return posts_by_category

    @property
    def left_out(self) -> list[tuple[str, Verdict, Sequence[PostResult]]]:
        """The label, verdict and posts of each non-empty set that was not checked."""
        results = self.results_by_status
        unjudged = [
            result
            for result in results[Verdict.UNJUDGED]
            if not result.repeats_notice and not result.has_catch_all_category
        ]
        sets = [
            ("Could not be read", Verdict.UNREADABLE, results[Verdict.UNREADABLE]),
            ("Confirmed by their author", Verdict.CONFIRMED, results[Verdict.CONFIRMED]),
            ("Too little to go on", Verdict.UNJUDGED, unjudged),
        ]
        return [(label, verdict, members) for label, verdict, members in sets if members]

    def _format_title_html(self, post: Post) -> str:
        text = post.title or (post.path if self.commands else "Untitled")
        text = text if len(text) <= _MAX_TITLE_LENGTH else text[:_MAX_TITLE_LENGTH] + "…"
        attribute = f' lang="{language}"' if (language := get_glyph_language(post)) else ""
        title = f"<bdi{attribute}>{escape(text)}</bdi>"
        if self.commands:
            return title
        url = f"{self.site_url}/" + post.url.lstrip("/\\")
        return f'<a href="{escape(url)}">{title}</a>'


def render_private_page(audit: Audit, commands: CommandFormatter) -> str:
    """Render the author's page, with drafts, source paths and commands."""
    return AuditPage(audit, commands).render()


def render_public_page(audit: Audit, site_url: str) -> str:
    """Render the page for the published site: published posts only, and no local paths."""
    return AuditPage(audit.filter_published(), None, site_url).render()


def preload_templates() -> None:
    for file in ASSETS_DIRECTORY.glob("*.html"):
        _get_environment().get_template(file.name)


def get_glyph_language(post: Post) -> str | None:
    """Return the post's language if a browser needs it to choose the glyphs of Han characters."""
    return post.lang if _HAN_LANGUAGE.fullmatch(post.lang) else None


@cache
def _get_environment() -> jinja2.Environment:
    environment = create_environment()
    environment.globals |= {
        "GENERATOR_META_TAG": Markup(GENERATOR_META_TAG),
        "MAX_EXPLAINED_POSTS": MAX_EXPLAINED_POSTS,
        "script": _concatenate_assets(_SCRIPTS),
        "style": _concatenate_assets(_STYLESHEETS),
    }
    return environment


def create_environment(*override_directories: Path) -> jinja2.Environment:
    """Templates in `override_directories` take precedence over the audit page's."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*override_directories, ASSETS_DIRECTORY]),
        bytecode_cache=_create_bytecode_cache(),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "filter_displayable_tags": filter_displayable_tags,
        "format_count": format_count,
        "format_percent": format_percent,
        "format_probability": format_probability,
        "format_sentence": messages.format_sentence,
        "get_display_status": get_display_status,
        "group_by_suggestion": group_by_suggestion,
        "quote_argument": quote_argument,
    }
    environment.globals |= {"ADVICE_TITLES": _ADVICE_TITLES, "STATUS_LABELS": STATUS_LABELS}
    return environment


class _TolerantBytecodeCache(jinja2.FileSystemBytecodeCache):
    """Treats a corrupt or unwritable cache file as a cache miss."""

    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError, EOFError, PickleError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def _create_bytecode_cache() -> jinja2.BytecodeCache | None:
    """Compiling the templates takes longer than a small site's whole audit."""
    try:
        return _TolerantBytecodeCache(pattern=f"nbcategory-{__version__}-{jinja2.__version__}-%s")
    except OSError, RuntimeError:
        return None


def _concatenate_assets(names: Sequence[str]) -> Markup:
    return Markup("".join((ASSETS_DIRECTORY / name).read_text("utf-8") for name in names))
