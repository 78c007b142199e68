"""Categories and tags: the two taxonomies, their terms, and the identity of a term."""

import unicodedata
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple


class Taxonomy(StrEnum):
    CATEGORY = "category"
    TAG = "tag"

    @property
    def plural(self) -> str:
        return "categories" if self is Taxonomy.CATEGORY else "tags"

    @property
    def other(self) -> Taxonomy:
        return Taxonomy.TAG if self is Taxonomy.CATEGORY else Taxonomy.CATEGORY


# A term's taxonomy and key, which identify it within a site.
type TermId = tuple[Taxonomy, str]


class Term(NamedTuple):
    """A category or tag. `key` is its identity; distinct terms can share a `slug`."""

    name: str
    slug: str
    is_nested: bool = False  # whether the generator reads "/" in `name` as a hierarchy

    @property
    def key(self) -> str:
        return get_term_key(self.name)

    @property
    def ancestor_names(self) -> tuple[str, ...]:
        """Outermost first: ("A", "A/B") for the nested term "A/B/C"."""
        if not self.is_nested:
            return ()
        segments = self.name.split("/")
        return tuple("/".join(segments[:depth]) for depth in range(1, len(segments)))

    @property
    def ancestor_keys(self) -> tuple[str, ...]:
        return tuple(map(get_term_key, self.ancestor_names))

    def is_within(self, key: str) -> bool:
        """Return whether this term is the term `key` or one of its descendants."""
        return self.key == key or key in self.ancestor_keys


@lru_cache(maxsize=65536)
def get_term_key(name: str) -> str:
    """Return the identity of the term called `name`.

    Letter case, Unicode normalization form, repeated whitespace, and the YAML quotes and brackets
    that Pelican's reader leaves on a name are ignored. Accents and punctuation are significant.
    """
    key = " ".join(name.split())
    while len(key) > 2 and key[0] + key[-1] in ('""', "''", "[]"):
        key = key[1:-1].strip()
    # str.casefold would equate distinct words (Maße, Masse). str.lower maps İ to i plus U+0307.
    return unicodedata.normalize("NFC", key.lower().replace("i\u0307", "i"))
