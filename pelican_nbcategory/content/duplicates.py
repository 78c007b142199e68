"""Groups of spellings that may be one category or one tag, found from the names alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

from ..text.tokenizer import MAX_TOKEN_LENGTH, has_unspaced_script
from .names import (
    DistinctNames,
    are_declared_distinct,
    get_name_variants,
    is_typo,
    normalize_name,
    remove_separators,
)
from .posts import Post
from .taxonomy import get_term_key

_ACRONYM = re.compile(r"[b-df-hj-np-tv-xz\d]+")
_ES_PLURAL_STEM_ENDINGS = ("s", "x", "z", "ch", "sh", "o", "or", "al", "ion", "ión", "dad")
_NOT_PLURALS = {"canvas", "imaps", "ldaps", "news", "pandas", "rails", "windows"}
# Shorter words are one edit apart by chance: trail and trial, plant and planet, Iceland and
# Ireland.
_MIN_TRANSPOSITION_LENGTH = 6
_MIN_INSERTION_LENGTH = 7
_MIN_SUBSTITUTION_LENGTH = 10
_MAX_TYPO_POSTS = 4


class DuplicateKind(StrEnum):
    """How two spellings differ, from the most certain duplicate to the least."""

    CASE = "case"
    SPACING = "spacing"
    ACCENTS = "accents"
    PLURAL = "plural"
    SUFFIX = "suffix"
    TYPO = "slip"

    @property
    def is_certain(self) -> bool:
        """Whether such spellings can be merged without reading their posts."""
        return self in (DuplicateKind.CASE, DuplicateKind.SPACING, DuplicateKind.PLURAL)


class NameUsage(NamedTuple):
    name: str
    post_count: int


class DuplicateGroup(NamedTuple):
    canonical: NameUsage  # the spelling to keep
    variants: tuple[NameUsage, ...]
    kind: DuplicateKind  # the least certain of the variants' differences
    posts: tuple[Post, ...] = ()  # those that have a variant, unless `kind` is certain


class TagReport(NamedTuple):
    """`tag_count` and `single_use_count` ignore letter case."""

    tag_count: int = 0
    single_use_count: int = 0
    duplicates: tuple[DuplicateGroup, ...] = ()


class DuplicateIndex:
    """Maps each spelling in `post_counts` to the most frequent spelling that it duplicates."""

    def __init__(
        self,
        post_counts: Mapping[str, int],
        distinct: DistinctNames = (),
        *,
        include_guesses: bool = True,
    ) -> None:
        self.post_counts = Counter(post_counts)
        self.canonical_names: dict[str, str] = {}
        self._distinct, self._include_guesses = distinct, include_guesses
        self._names_by_key: defaultdict[str, list[str]] = defaultdict(list)
        for name in sorted(post_counts, key=self._get_precedence):
            self.canonical_names[name] = self.find_canonical_name(name) or self._add_name(name)

    def find_canonical_name(self, name: str) -> str | None:
        """Return the canonical spelling of `name`, which need not be in the index."""
        if name in self.canonical_names:
            return self.canonical_names[name]
        candidates = set()
        keys = self._get_keys(name, with_deletions=self._include_guesses)
        for key in keys & self._names_by_key.keys():
            candidates.update(self._names_by_key[key])
        if not candidates:
            return None
        ranked = sorted(candidates, key=self._get_precedence)
        return next((canonical for canonical in ranked if self.classify(name, canonical)), None)

    def classify(self, name: str, canonical: str) -> DuplicateKind | None:
        """Return how `name` duplicates `canonical`, or None if they are different names."""
        kind = _classify_difference(name, canonical)
        if kind is DuplicateKind.TYPO:
            max_count = min(self.post_counts[canonical] / 2, _MAX_TYPO_POSTS)
            if max(self.post_counts[name], 1) > max_count:
                return None
        if kind is None or are_declared_distinct(name, canonical, self._distinct):
            return None
        return kind if kind.is_certain or self._include_guesses else None

    def get_groups(self) -> list[DuplicateGroup]:
        """Return the groups of two spellings or more, first those that reunite the most posts."""
        variants: defaultdict[str, list[NameUsage]] = defaultdict(list)
        for name, canonical in self.canonical_names.items():
            if name != canonical:
                variants[canonical].append(NameUsage(name, self.post_counts[name]))
        groups = []
        for canonical, usages in variants.items():
            kinds = {self.classify(usage.name, canonical) for usage in usages}
            kind = next(kind for kind in reversed(DuplicateKind) if kind in kinds)
            kept = NameUsage(canonical, self.post_counts[canonical])
            groups.append(DuplicateGroup(kept, tuple(usages), kind))
        return sorted(groups, key=_get_group_rank)

    def _add_name(self, name: str) -> str:
        can_have_typos = self._include_guesses and self.post_counts[name] > 1
        for key in self._get_keys(name, with_deletions=can_have_typos):
            self._names_by_key[key].append(name)
        return name

    def _get_precedence(self, name: str) -> tuple[int, bool, str]:
        return -self.post_counts[name], name.isascii(), name

    @staticmethod
    def _get_keys(name: str, *, with_deletions: bool) -> set[str]:
        """Return keys of which any two duplicates share one, which avoids comparing all pairs."""
        keys, normalized = set(get_name_variants(name)), normalize_name(name)
        if with_deletions and _MIN_TRANSPOSITION_LENGTH <= len(normalized) <= MAX_TOKEN_LENGTH:
            keys.add(normalized)
            # Only a letter can be a typo. Skipping digits keeps "part 1" ... "part 999" apart.
            is_spaced = not has_unspaced_script(normalized)
            for index, character in enumerate(normalized):
                if character.isalpha() and (is_spaced or not has_unspaced_script(character)):
                    keys.add(normalized[:index] + normalized[index + 1 :])
        return keys


def find_certain_duplicates(
    post_counts: Mapping[str, int], distinct: DistinctNames = ()
) -> list[DuplicateGroup]:
    """Return the groups of spellings that differ only in case, spacing or a plural ending."""
    return DuplicateIndex(post_counts, distinct, include_guesses=False).get_groups()


def count_tag_spellings(posts: Iterable[Post]) -> Counter[str]:
    """Return the number of published posts that have each spelling of a tag."""
    published = (post for post in posts if post.status == "published")
    return Counter(name for post in published for name in {tag.name for tag in post.tags})


def _get_group_rank(group: DuplicateGroup) -> tuple[bool, int, int]:
    # Most generators give case variants one page, so merging those reunites no posts.
    variant_post_count = sum(variant.post_count for variant in group.variants)
    return group.kind is DuplicateKind.CASE, -variant_post_count, -group.canonical.post_count


def _classify_difference(name: str, canonical: str) -> DuplicateKind | None:
    if get_term_key(name) == get_term_key(canonical):
        return DuplicateKind.CASE
    first, second = remove_separators(name), remove_separators(canonical)
    if first == second:
        return DuplicateKind.SPACING if first else None
    # Two names that both have accents, but not the same ones, are different words.
    has_same_accents = first.isascii() == second.isascii()
    if first.isascii() or second.isascii():
        first, second = " ".join(_split_words(first)), " ".join(_split_words(second))
    if first == second:
        return DuplicateKind.ACCENTS
    if get_name_variants(name) & get_name_variants(canonical):
        kind = _classify_suffix(*sorted((first, second), key=len))
        return kind if has_same_accents or kind is None else DuplicateKind.ACCENTS
    return DuplicateKind.TYPO if _is_interior_typo(name, canonical) else None


def _classify_suffix(stem: str, suffixed: str) -> DuplicateKind | None:
    if suffixed == stem + "js":
        return DuplicateKind.SUFFIX
    plurals = {stem.removesuffix("y") + "ies"} if stem.endswith("y") else set()
    if stem.endswith(_ES_PLURAL_STEM_ENDINGS):
        plurals.add(stem + "es")
    # After an acronym, the s stands for a word: http, https.
    if not stem.endswith("s") and not _ACRONYM.fullmatch(stem):
        plurals.add(stem + "s")
    return DuplicateKind.PLURAL if suffixed in plurals - _NOT_PLURALS else None


def _is_interior_typo(typed: str, intended: str) -> bool:
    """Return whether the edit is inside a long word. At an end it gives another: systemd."""
    if not is_typo(typed, intended):
        return False
    typed_words, intended_words = set(_split_words(typed)), set(_split_words(intended))
    wrong = "".join(sorted(typed_words - intended_words))
    right = "".join(sorted(intended_words - typed_words))
    if not wrong or not right:
        return False
    if sorted(wrong) == sorted(right):
        return len(right) >= _MIN_TRANSPOSITION_LENGTH
    min_length = _MIN_SUBSTITUTION_LENGTH if len(wrong) == len(right) else _MIN_INSERTION_LENGTH
    return len(right) >= min_length and (wrong[0], wrong[-1]) == (right[0], right[-1])


def _split_words(name: str) -> list[str]:
    return [normalize_name(word) for word in re.split(r"[\s_-]+", name)]
