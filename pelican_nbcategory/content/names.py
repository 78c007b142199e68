"""Normalization and comparison of category and tag names.

A term's identity is `Term.key`. The functions here find names that are different terms but may
mean the same, from the strictest to the loosest:

- `remove_separators` ignores case and spacing. Names that it makes equal are certain duplicates.
- `normalize_name` also ignores accents and quotes.
- `get_name_variants` also ignores plural endings and a `.js` suffix.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import takewhile

from ..text.tokenizer import has_unspaced_script, normalize_text, tokenize_text
from .taxonomy import get_term_key

DistinctNames = Iterable[Sequence[str]]  # the value of NBCATEGORY_DISTINCT

_MIN_TYPO_TARGET_LENGTH = 4
_MIN_STEM_LENGTH = 3
_MAX_ABBREVIATION_LENGTH = 5
_SUFFIX_REPLACEMENTS = {"s": "", "es": "", "ies": "y", "js": ""}
# A separator between two digits is significant (3.1, 31), and so is a leading dot (.net).
_SEPARATOR = re.compile(r"(?<!\d)[\s_-]|[\s_-](?!\d)|(?<=[^\W\d])\.|(?<=\d)\.(?!\d)")
_IGNORED_CHARACTER = re.compile(r"""[\s_\-"'\[\]\u0300-\u036f]""")
# Excludes the characters that form names of their own: C++, C#, .NET.
_STRAY_PUNCTUATION = " !\"$%&'()*,-/:;<=>?@[\\]^_`{|}~´‘’“”，。、；：」』）"


def remove_separators(name: str) -> str:
    """Return `name` in lower case, without the spaces, hyphens and dots between its words."""
    return _SEPARATOR.sub("", get_term_key(name))


@lru_cache(maxsize=4096)
def normalize_name(name: str) -> str:
    """Return `name` in lower case, without accents, quotes, brackets, spaces or hyphens."""
    decomposed = unicodedata.normalize("NFKD", name).casefold()
    return unicodedata.normalize("NFC", _IGNORED_CHARACTER.sub("", decomposed))


@lru_cache(maxsize=4096)
def get_name_variants(name: str) -> frozenset[str]:
    """Return the normalized `name` without dots, and each stem that it may have."""
    normalized = normalize_name(name).replace(".", "")
    stems = (
        normalized.removesuffix(suffix) + replacement
        for suffix, replacement in _SUFFIX_REPLACEMENTS.items()
        if normalized.endswith(suffix)
    )
    return frozenset([normalized, *(stem for stem in stems if len(stem) >= _MIN_STEM_LENGTH)])


@lru_cache(maxsize=1024)
def tokenize_name(name: str) -> frozenset[str]:
    """Return the words and numbers of `name`."""
    return frozenset(tokenize_text(normalize_text(name)) + re.findall(r"\b\d+\b", name))


def split_name_list(name: str) -> list[str]:
    """Split `name` at commas and semicolons, for a list that was read as one name."""
    parts = (part.strip("\"'[] ") for part in re.split(r"[,;，、]", name))
    return [part for part in parts if part]


def are_declared_distinct(first: str, second: str, distinct: DistinctNames) -> bool:
    """Return whether one list of `distinct` has both names.

    Letter case is ignored, unless it is the only difference between `first` and `second`.
    """
    pair = {get_term_key(first), get_term_key(second)}
    if len(pair) == 1:
        return any(first in names and second in names for names in distinct)
    return any(pair.issubset(map(get_term_key, names)) for names in distinct)


def is_typo(typed: str, intended: str) -> bool:
    """Return whether `typed` is `intended` with stray punctuation or a one-letter edit.

    An edit is an insertion, deletion, substitution or transposition. A different first letter,
    a digit or a + makes another name (Preact, Vue3, C++), and so does any character of a
    script in which each character is a word or a syllable.
    """
    if has_stray_punctuation(typed, intended):
        return True
    typed, intended = normalize_name(typed), normalize_name(intended)
    if typed == intended or abs(len(typed) - len(intended)) > 1:
        return False
    if len(intended) < _MIN_TYPO_TARGET_LENGTH:
        return False
    prefix = _get_common_prefix(typed, intended)
    inserted, deleted = typed.removeprefix(prefix), intended.removeprefix(prefix)
    suffix = _get_common_prefix(inserted[::-1], deleted[::-1])[::-1]
    inserted, deleted = inserted.removesuffix(suffix), deleted.removesuffix(suffix)
    if not (inserted + deleted).isalpha() or has_unspaced_script(inserted + deleted):
        return False
    if len(inserted) == 2 and inserted == deleted[::-1]:
        return True
    return len(inserted) <= 1 and len(deleted) <= 1 and bool(prefix or not inserted)


def has_stray_punctuation(typed: str, intended: str) -> bool:
    """Return whether `typed` is `intended` with punctuation at its start or end."""
    stripped = typed.lstrip(_STRAY_PUNCTUATION).rstrip(_STRAY_PUNCTUATION + ".")
    return stripped != typed.strip() and normalize_text(stripped) == normalize_text(intended)


def is_stem_substitution(typed: str, intended: str) -> bool:
    """Return whether a typo replaces a letter of the stem, which often gives another word.

    Biking and Baking are an example.
    """
    typed, intended = normalize_name(typed), normalize_name(intended)
    is_substitution = len(typed) == len(intended) and sorted(typed) != sorted(intended)
    return is_substitution and typed[:_MIN_STEM_LENGTH] != intended[:_MIN_STEM_LENGTH]


def is_abbreviation(short: str, long: str) -> bool:
    """Return whether `short` is a prefix, a numeronym or a short subsequence of `long`."""
    short, long = normalize_name(short), normalize_name(long)
    if short[:1] != long[:1] or len(short) < 2 or len(long) < len(short) + 2:
        return False
    if short == f"{long[0]}{len(long) - 2}{long[-1]}":  # k8s, i18n
        return True
    if len(short) > _MAX_ABBREVIATION_LENGTH and not long.startswith(short):
        return False
    remaining_letters = iter(long)
    return all(letter in remaining_letters for letter in short if letter.isalnum())


def _get_common_prefix(first: str, second: str) -> str:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    return "".join(character for character, _ in pairs)
