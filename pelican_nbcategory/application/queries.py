"""Search, filter and sort the posts of an archive, and count the use of its terms."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..analysis.results import PostResult
from ..content.posts import Post, Site
from ..content.taxonomy import Taxonomy, Term, get_term_key
from ..headers import find_header_end

_QUERY_TOKEN = re.compile(r'"([^"]+)"|([^\s"]+)')
_COMBINING_ACCENT = re.compile("[\u0300-\u036f]")
_MAX_SEARCH_TERMS = 20
_SORT_KEYS: dict[str, Callable[[PostResult], Any]] = {
    "date": lambda result: result.post.date or 0,
    "title": lambda result: normalize_search_text(result.post.title or result.post.path),
    "category": lambda result: normalize_search_text(result.category or ""),
    "tags": lambda result: len(result.post.tags),
    "suspicion": lambda result: (result.is_finding, result.suspicion or 0),
}


def normalize_search_text(text: str) -> str:
    """Return `text` without distinctions of letter case, accents and character width."""
    if text.isascii():
        return text.lower()
    decomposed = _COMBINING_ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", decomposed).casefold()


def read_body_source(site: Site, post: Post) -> str:
    """Return the source of `post` after its header, or "" if it is unreadable."""
    text = "" if post.read_error else site.read_source_text(post)
    return text[find_header_end(text, post.path.rpartition(".")[2]) or 0 :]


class SearchIndex:
    """The normalized title, path and body of each post, as UTF-8 to save memory."""

    def __init__(self) -> None:
        self._entries: dict[str, tuple[str, bytes]] = {}  # digest and text by path

    def update(self, site: Site) -> None:
        """Read the posts whose digest has changed since the last update."""
        entries = {}
        for post, digest in zip(site.posts, site.digests, strict=True):
            entry = self._entries.get(post.path)
            if entry is None or entry[0] != digest:
                text = f"{post.title}\0{post.path}\0{read_body_source(site, post)}"
                entry = digest, _encode(" ".join(normalize_search_text(text).split()))
            entries[post.path] = entry
        self._entries = entries

    def find_paths(self, search_terms: Sequence[str]) -> set[str]:
        """Return the posts that contain every one of the normalized `search_terms`."""
        entries = self._entries
        paths = set(entries)
        for search_term in map(_encode, search_terms):
            paths = {path for path in paths if search_term in entries[path][1]}
        return paths


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


@dataclass(frozen=True)
class PostQuery:
    """An empty field does not filter. Dates are inclusive, as YYYY-MM-DD or a prefix of it."""

    text: str = ""  # words and "quoted phrases" that must all occur
    category: str = ""  # includes its descendants
    tag: str = ""
    author: str = ""
    status: str = ""
    verdict: str = ""
    start_date: str = ""
    end_date: str = ""
    prediction: str = ""  # a column of the confusion matrix
    queue: str = ""  # a key of `WorkQueue.get_section`
    sort: str = ""  # a key of `_SORT_KEYS`, with a leading "-" for descending order

    @property
    def has_filters(self) -> bool:
        return self != PostQuery(sort=self.sort)

    @property
    def search_terms(self) -> list[str]:
        tokens = _QUERY_TOKEN.findall(normalize_search_text(self.text))
        terms = (" ".join((phrase or word).split()) for phrase, word in tokens)
        return list(dict.fromkeys(filter(None, terms)))[:_MAX_SEARCH_TERMS]

    def filter_results(self, results: Sequence[PostResult], index: SearchIndex) -> list[PostResult]:
        matches = list(results)
        for predicate in self._build_predicates(index):
            matches = list(filter(predicate, matches))
        return matches

    def sort_results(self, results: Sequence[PostResult]) -> list[PostResult]:
        """Without `sort`, keep a queue's order; otherwise title matches first, then newest."""
        sort_key = _SORT_KEYS.get(self.sort.removeprefix("-"))
        if self.queue and not sort_key:
            return list(results)
        ordered = sorted(results, key=_SORT_KEYS["date"], reverse=True)
        if sort_key:
            ordered.sort(key=sort_key, reverse=self.sort.startswith("-"))
        elif search_terms := self.search_terms:
            ordered.sort(key=lambda result: -_count_title_matches(result.post, search_terms))
        return ordered

    def _build_predicates(self, index: SearchIndex) -> Iterator[Callable[[PostResult], bool]]:
        if self.category:
            category_key = get_term_key(self.category)
            yield lambda result: _has_term(result, Taxonomy.CATEGORY, category_key)
        if self.tag:
            tag_key = get_term_key(self.tag)
            yield lambda result: _has_term(result, Taxonomy.TAG, tag_key)
        if self.author:
            yield lambda result: self.author in result.post.authors
        if self.status:
            yield lambda result: result.post.status == self.status
        if self.verdict:
            yield lambda result: result.verdict == self.verdict
        if self.prediction:
            yield lambda result: result.predicted_category == self.prediction
        if self.start_date:
            yield lambda result: result.post.calendar_date >= self.start_date
        if end_date := self.end_date:
            yield lambda result: "" < result.post.calendar_date[: len(end_date)] <= end_date
        if search_terms := self.search_terms:
            paths = index.find_paths(search_terms)
            yield lambda result: result.post.path in paths


def _count_title_matches(post: Post, search_terms: Sequence[str]) -> int:
    title = normalize_search_text(post.title)
    return sum(search_term in title for search_term in search_terms)


def get_stated_terms(result: PostResult, taxonomy: Taxonomy) -> tuple[Term, ...]:
    """Return the post's terms, omitting a default category and a storage directory's name."""
    if taxonomy is Taxonomy.CATEGORY and not result.categories:
        return ()
    return result.post.get_terms(taxonomy)


def _has_term(result: PostResult, taxonomy: Taxonomy, key: str) -> bool:
    return any(term.is_within(key) for term in get_stated_terms(result, taxonomy))


class TermUsage(NamedTuple):
    """Counts include drafts and the posts of descendant terms."""

    name: str  # the most common spelling
    key: str
    ancestor_keys: tuple[str, ...]
    dates: list[str]  # the `calendar_date` of each post

    @property
    def post_count(self) -> int:
        return len(self.dates)

    @property
    def last_date(self) -> str:
        return max(self.dates)


def count_term_usage(results: Sequence[PostResult], taxonomy: Taxonomy) -> list[TermUsage]:
    """Return every term of `results` and its ancestors, by descending post count."""
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    ancestor_keys: dict[str, tuple[str, ...]] = {}
    dates = defaultdict(list)
    for result in results:
        names = {}
        for term in get_stated_terms(result, taxonomy):
            lineage = (*term.ancestor_keys, term.key)
            for depth, name in enumerate((*term.ancestor_names, term.name)):
                names[lineage[depth]] = name
                ancestor_keys[lineage[depth]] = lineage[:depth]
        for key, name in names.items():
            spellings[key][name] += 1
            dates[key].append(result.post.calendar_date)
    usages = [
        TermUsage(max(counts, key=counts.__getitem__), key, ancestor_keys[key], dates[key])
        for key, counts in spellings.items()
    ]
    return sorted(usages, key=lambda usage: (-usage.post_count, usage.key))


def select_terms(usages: Sequence[TermUsage], text: str, sort: str) -> list[TermUsage]:
    """Return the terms whose name contains `text`, each parent before its children.

    `sort` is "name", "posts" or "date", with a leading "-" for descending order.
    """
    sort_keys: dict[str, Callable[[TermUsage], Any]] = {
        "name": lambda usage: normalize_search_text(usage.name),
        "date": lambda usage: usage.last_date,
    }
    sort_key = sort_keys.get(sort.removeprefix("-"), lambda usage: usage.post_count)
    ordered = sorted(usages, key=sort_key, reverse=sort.startswith("-"))
    ranks = {usage.key: rank for rank, usage in enumerate(ordered)}
    search_text = normalize_search_text(text.strip())
    matches = (usage for usage in ordered if search_text in normalize_search_text(usage.name))
    return sorted(matches, key=lambda u: [ranks[key] for key in (*u.ancestor_keys, u.key)])
