"""The terms that a site uses, their spellings, and the validation of a name to write."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from ..content.labels import assign_labels, find_allowed_name
from ..content.posts import Site
from ..content.taxonomy import Taxonomy, Term, get_term_key
from ..errors import UserError
from ..generators.base import Generator

_MAX_NAME_LENGTH = 200
_WORD_SEPARATORS = re.compile(r"[\s_-]+")


class TermIndex:
    """Reads no file, so it is valid for as long as `site` is."""

    def __init__(self, generator: Generator, site: Site) -> None:
        self.generator, self.site = generator, site
        self.labels = assign_labels(site.posts, generator.options.catch_all)
        self._term_counts: dict[Taxonomy, Counter[Term]] = {}
        self._spellings: dict[Taxonomy, defaultdict[tuple[str, ...], list[str]]] = {}

    def get_stated_terms(self, post_index: int, taxonomy: Taxonomy) -> tuple[Term, ...]:
        """Return the post's terms, omitting a category that is a storage directory's name."""
        if taxonomy is Taxonomy.TAG:
            return self.site.posts[post_index].tags
        return self.labels.get_stated_categories(post_index)

    def count_terms(self, taxonomy: Taxonomy) -> Counter[Term]:
        """Return the number of posts, of any status, with each spelling of each term."""
        if taxonomy not in self._term_counts:
            self._term_counts[taxonomy] = Counter(
                term
                for post_index in range(len(self.site.posts))
                for term in self.get_stated_terms(post_index, taxonomy)
            )
        return self._term_counts[taxonomy]

    def list_names(self, taxonomy: Taxonomy) -> list[str]:
        """Return every spelling in use, most common first."""
        return [term.name for term, _ in self.count_terms(taxonomy).most_common()]

    def find_site_spelling(self, taxonomy: Taxonomy, name: str) -> str | None:
        """Return the allowed or most common spelling of the term `name`, if the site has it.

        Failing that, return a name that has the same slug and differs only in word separators.
        """
        if taxonomy not in self._spellings:
            self._spellings[taxonomy] = defaultdict(list)
            for spelling in (*self._get_allowed_names(taxonomy), *self.list_names(taxonomy)):
                self._spellings[taxonomy][_split_words(spelling)].append(spelling)
        candidates = self._spellings[taxonomy].get(_split_words(name), ())
        for candidate in candidates:
            if get_term_key(candidate) == get_term_key(name):
                return candidate
        create_term = self.generator.create_term
        for candidate in candidates:
            if create_term(taxonomy, candidate).slug == create_term(taxonomy, name).slug:
                return candidate
        return None

    def resolve_name(self, taxonomy: Taxonomy, name: str, *, keep_spelling: bool = False) -> str:
        """Return the spelling to write for `name`, or raise `UserError` if it cannot be written."""
        name = name.strip()
        if len(name.splitlines()) != 1 or len(name) > _MAX_NAME_LENGTH or not _is_printable(name):
            raise UserError(
                f"{name[:40]!r} is not a {taxonomy} name: expected one line of text with at most "
                f"{_MAX_NAME_LENGTH} characters"
            )
        site_spelling = self.find_site_spelling(taxonomy, name)
        allowed_names = self._get_allowed_names(taxonomy)
        resolved = name if keep_spelling else site_spelling or name
        if allowed_names:
            if (allowed_name := find_allowed_name(resolved, allowed_names)) is None:
                raise UserError(f"{name} is not in NBCATEGORY_ALLOWED")
            if get_term_key(allowed_name) != get_term_key(resolved):
                return allowed_name
        if site_spelling is None and not self.generator.create_term(taxonomy, name).slug:
            raise UserError(f"{name} has an empty slug, so the {taxonomy}'s page would have no URL")
        return resolved

    def _get_allowed_names(self, taxonomy: Taxonomy) -> Sequence[str]:
        return (self.generator.options.allowed or ()) if taxonomy is Taxonomy.CATEGORY else ()


def _split_words(name: str) -> tuple[str, ...]:
    return tuple(_WORD_SEPARATORS.split(get_term_key(name)))


def _is_printable(name: str) -> bool:
    """Reject control characters, and the surrogates of bytes that the locale could not decode."""
    return not any(c < " " or "\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff" for c in name)
