"""The field registry, and the term counts of a document in each field."""

import math
import re
import string
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

from .tokenizer import (
    count_tokens,
    extract_plain_text,
    extract_text_and_elements,
    find_link_hosts,
    has_unspaced_script,
    normalize_text,
    remove_code_blocks,
    remove_urls,
    tokenize_prefix,
    tokenize_text,
)

# The fields of the baseline classifier in `nbcategory evaluate`.
BASELINE_FIELDS = ("prose", "body", "chunks")
OPENING_TOKEN_COUNT = 40

_NON_PUNCTUATION_BYTES = bytes(set(range(256)) - set(string.punctuation.encode()))
_NON_ASCII_PUNCTUATION = "‘’“”«»–—…¿¡。、「」《》【】"
_TITLE_SYMBOL = re.compile(r"[^\w\s]")
_NUMBER = re.compile(r"\d{1,8}")
_MEDIA_ELEMENT = re.compile(r"<(?:img|iframe|video|audio|object|embed|svg)\b", re.I)
_STARTS_WITH_TEXT = re.compile(r"<(?:p|h\d)>\w")
_TAG_PREFIX = "#"


@dataclass(frozen=True)
class Document:
    """A text with its title and tags. If `is_html` is true, `body` is rendered HTML."""

    body: str
    title: str = ""
    tags: Sequence[str] = ()
    is_html: bool = False

    @property
    def html(self) -> str:
        return self.body if self.is_html else escape(self.body, quote=False)


class ParsedDocument(NamedTuple):
    """The intermediate results that all fields share. `text` and `title` are normalized."""

    html: str
    elements: list[str]
    text: str
    token_counts: Counter[str]  # of the text and the title
    title: str
    title_tokens: list[str]
    tags: Sequence[str]


class Field(NamedTuple):
    name: str
    label: str  # shown in explanations
    # A term that is not a word starts with a symbol, so the two kinds never collide.
    extract_terms: Callable[[ParsedDocument], Iterable[str] | Counter[str]]
    feature_kinds: tuple[str, ...]  # its features in the classifier: see docs/method.md
    similarity_weight: float = 0  # its weight in the nearest-neighbor search
    is_main: bool = False  # the one field that represents the whole post
    is_optional: bool = False  # a post without it is scored as if no post had it
    is_topical: bool = True  # it describes the topic, not the style


FIELD_REGISTRY = (
    Field(
        "text",
        "the whole text",
        lambda document: document.token_counts,
        ("multinomial", "presence", "name"),
        similarity_weight=1,
        is_main=True,
    ),
    Field(
        "opening",
        "the opening words",
        lambda document: (
            document.title_tokens + tokenize_prefix(document.text, OPENING_TOKEN_COUNT)
        ),
        ("complement", "presence"),
    ),
    Field(
        "title",
        "the title",
        lambda document: document.title_tokens + _extract_title_shape(document),
        ("multinomial", "presence", "name"),
        similarity_weight=0.5,
    ),
    Field(
        "tags",
        "the tags",
        lambda document: _extract_tag_terms(document.tags),
        ("complement", "presence", "name"),
        similarity_weight=0.5,
        is_optional=True,
    ),
    Field(
        "layout",
        "layout, links and length",
        lambda document: _count_layout_terms(document),
        ("presence",),
        is_topical=False,
    ),
)
FIELD_NAMES = tuple(field.name for field in FIELD_REGISTRY)
SIMILARITY_WEIGHTS = {
    field.name: field.similarity_weight for field in FIELD_REGISTRY if field.similarity_weight
}


def count_fields(
    document: Document, fields: Sequence[Field] = FIELD_REGISTRY
) -> dict[str, Counter[str]]:
    html = document.html
    visible_text, elements = extract_text_and_elements(html)
    text = remove_urls(normalize_text(visible_text))
    title = remove_urls(normalize_text(document.title))
    token_counts, title_tokens = count_tokens(text), tokenize_text(title)
    token_counts.update(title_tokens)
    parsed = ParsedDocument(html, elements, text, token_counts, title, title_tokens, document.tags)
    terms = {field.name: field.extract_terms(parsed) for field in fields}
    return {name: t if isinstance(t, Counter) else Counter(t) for name, t in terms.items()}


def count_baseline_fields(document: Document) -> dict[str, Counter[str]]:
    html = document.html
    body, prose = (
        remove_urls(normalize_text(extract_text_and_elements(markup)[0]))
        for markup in (html, remove_code_blocks(html))
    )
    return {
        "prose": count_tokens(prose),
        "body": count_tokens(body),
        "chunks": Counter(prose.split()),
    }


def is_blank(html: str) -> bool:
    """Return whether `html` has no text and no media. Usually only its start is read."""
    if _STARTS_WITH_TEXT.match(html):
        return False
    has_text = extract_plain_text(html[:200] + ">").rstrip(">") or extract_plain_text(html)
    return not has_text and not _MEDIA_ELEMENT.search(html)


def get_display_word(term: str) -> str | None:
    """Return the word or tag that `term` represents, or None for a style feature."""
    if term.startswith(_TAG_PREFIX):
        return term[1:] or None
    return term if term[0].isalpha() or has_unspaced_script(term[0]) else None


def _extract_tag_terms(tags: Iterable[str]) -> list[str]:
    terms = []
    for tag in tags:
        if name := " ".join(normalize_text(tag).split()):
            terms += [*tokenize_text(name), _TAG_PREFIX + name]
    return terms


def _extract_title_shape(document: ParsedDocument) -> list[str]:
    """Return the features of a series title: its first word, symbols and number lengths."""
    return [
        *("^" + token for token in document.title_tokens[:1]),
        *("!" + symbol for symbol in _TITLE_SYMBOL.findall(document.title)),
        *("0" * len(number) for number in _NUMBER.findall(document.title)),
    ]


def _count_layout_terms(document: ParsedDocument) -> Counter[str]:
    counts = Counter({"<" + name: count for name, count in Counter(document.elements).items()})
    counts.update("@" + host for host in find_link_hosts(document.html))
    # Counting in the punctuation alone avoids 32 passes over the whole text.
    punctuation = document.text.encode("ascii", "ignore").translate(None, _NON_PUNCTUATION_BYTES)
    searches = [(string.punctuation, punctuation.decode()), (_NON_ASCII_PUNCTUATION, document.text)]
    for symbols, text in searches:
        for symbol in filter(text.__contains__, symbols):
            counts["!" + symbol] = text.count(symbol)
    # Two offset binnings, so that posts of nearly equal length share at least one bin.
    log_length = math.log2(document.token_counts.total() - len(document.title_tokens) + 1)
    counts[f"={int(log_length)}"] = counts[f"~{round(log_length)}"] = 1
    return counts
