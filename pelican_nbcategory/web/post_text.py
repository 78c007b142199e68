"""A post's text as inert HTML: the whole body for the reader, and snippets for search results."""

import re
from bisect import bisect_right
from collections.abc import Sequence

import nh3
from markupsafe import Markup, escape

from ..application.queries import normalize_search_text

_ALLOWED_TAGS = {
    *("a", "b", "blockquote", "br", "code", "dd", "del", "div", "dl", "dt", "em", "figcaption"),
    *("figure", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "i", "img", "ins", "kbd", "li", "ol"),
    *("p", "pre", "rp", "rt", "ruby", "s", "strong", "sub", "sup", "table", "tbody", "td", "th"),
    *("thead", "tr", "tt", "ul"),
}
# No attribute that holds a URL is allowed, so nothing can be fetched or followed.
_CLEANER = nh3.Cleaner(tags=_ALLOWED_TAGS, attributes={"*": set(), "img": {"alt"}}, link_rel=None)
# These two patterns apply to the cleaner's normalized output.
_IMAGE = re.compile(r'<img(?: alt="([^"]*)")?>')
_HEADING_TAG = re.compile(r"<(/?)h([1-6])>")
_SNIPPET_CONTEXT_LENGTH = 50
_LEADING_WORD_PART = re.compile(r"^\S{0,15} ")
_TRAILING_WORD_PART = re.compile(r" \S{0,15}$")


def sanitize_html(html: str) -> Markup:
    """Return `html` without scripts, styles and URLs. An image is replaced by its alt text."""
    cleaned = _CLEANER.clean(html.encode(errors="replace").decode())
    cleaned = _IMAGE.sub(_format_image_placeholder, cleaned)
    # The reader's own h1 is the title, and a post's heading levels often have gaps.
    cleaned = _HEADING_TAG.sub(lambda m: "</h2>" if m[1] else f'<h2 class="level-{m[2]}">', cleaned)
    return Markup(cleaned.strip())


def _format_image_placeholder(match: re.Match[str]) -> str:
    alt_text = Markup(match[1] or "").unescape()
    return f'<span class="image">{escape(f"Image: {alt_text}" if alt_text else "Image")}</span>'


def format_snippet(text: str, search_terms: Sequence[str]) -> Markup | None:
    """Return the context of the first of `search_terms` that occurs in `text`, with it marked."""
    text = " ".join(text.split())
    normalized = normalize_search_text(text)
    for search_term in search_terms:
        if (offset := normalized.find(search_term)) < 0:
            continue
        start = _find_source_offset(text, normalized, offset)
        end = _find_source_offset(text, normalized, offset + len(search_term))
        before, after = text[:start], text[end:]
        if len(before) > _SNIPPET_CONTEXT_LENGTH:
            before = "…" + _LEADING_WORD_PART.sub("", before[-_SNIPPET_CONTEXT_LENGTH:])
        if len(after) > _SNIPPET_CONTEXT_LENGTH:
            after = _TRAILING_WORD_PART.sub("", after[:_SNIPPET_CONTEXT_LENGTH]) + "…"
        return Markup("{}<mark>{}</mark>{}").format(before, text[start:end], after)
    return None


def _find_source_offset(text: str, normalized: str, offset: int) -> int:
    """Map `offset` in `normalized` to `text`, whose length normalization may have changed."""
    if len(text) == len(normalized):
        return offset
    return bisect_right(
        range(1, len(text) + 1), offset, key=lambda end: len(normalize_search_text(text[:end]))
    )
