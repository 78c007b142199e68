"""Short phrases of post titles, which are candidate names for a cluster."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from ..text.keywords import CHINESE_PARTICLES
from ..text.tokenizer import normalize_text

_HAN = "\u3005\u3400-\u9fff\U00020000-\U0003134f"
_THAI_TO_KHMER = "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"
_KATAKANA = "\u30a1-\u30fa\u30fc"
_COMBINING_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0980-\u0dff"
_LETTER = rf"(?:[^\W_\u3041-\u30ff{_HAN}{_THAI_TO_KHMER}]|[{_COMBINING_MARKS}])"
# In a script without spaces, each character is a token. Hiragana is skipped as function words.
_TOKEN = re.compile(
    rf"(?P<character>[{_HAN}{_THAI_TO_KHMER}])|[{_KATAKANA}]+"
    rf"|(?!\d+(?!{_LETTER})){_LETTER}+(?:[.'’-]{_LETTER}+)*(?:\+\+|#(?!\w))?"
)
_PHRASE_SEPARATORS = {"", " ", "&", " &", "& ", " & ", "'", " '", "' ", " ' "}
_MAX_TITLE_LENGTH = 200
_MAX_PHRASE_LENGTH = 9  # in characters of a script without spaces
_WORD_LENGTH = 3  # what a word counts toward that limit
_MIN_FRAGMENT_SHARE = 0.8


class Phrase(NamedTuple):
    key: str  # the normalized text
    first_token: str
    last_token: str
    token_count: int

    @property
    def is_word(self) -> bool:
        """Whether this is one word or a pair of characters."""
        return self.token_count == 1 or len(self.key) == 2


def extract_phrases(title: str) -> dict[Phrase, str]:
    """Return each phrase of `title` with its spelling."""
    title = " ".join(title[:_MAX_TITLE_LENGTH].split())
    tokens = list(_TOKEN.finditer(title))
    keys = [normalize_text(token[0]) for token in tokens]
    lengths = [1 if token["character"] else _WORD_LENGTH for token in tokens]
    can_be_boundary = [token[0] not in CHINESE_PARTICLES for token in tokens]
    separators = [title[left.end() : right.start()] for left, right in pairwise(tokens)]
    spellings = {}
    for start, first in enumerate(tokens):
        key, length = "", 0
        for end in range(start, len(tokens)):
            separator = separators[end - 1] if end > start else ""
            length += lengths[end]
            if length > _MAX_PHRASE_LENGTH or separator not in _PHRASE_SEPARATORS:
                break
            key += separator + keys[end]
            if length > 1 and can_be_boundary[start] and can_be_boundary[end]:
                phrase = Phrase(key, keys[start], keys[end], end - start + 1)
                spellings[phrase] = title[first.start() : tokens[end].end()]
    return spellings


def drop_fragments(counts: Mapping[Phrase, int]) -> list[Phrase]:
    """Return the phrases, except those that nearly always occur inside one longer phrase."""
    enclosed_counts: Counter[str] = Counter()
    for phrase, count in counts.items():
        if phrase.token_count > 1:
            tail = phrase.key.removeprefix(phrase.first_token)
            head = phrase.key.removesuffix(phrase.last_token)
            for key in (tail.strip(" '&"), head.strip(" '&")):
                enclosed_counts[key] = max(enclosed_counts[key], count)
    return [
        phrase
        for phrase, count in counts.items()
        if enclosed_counts[phrase.key] < _MIN_FRAGMENT_SHARE * count
    ]
