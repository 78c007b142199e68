"""Which posts use a category or tag name in their title or text."""

import numpy as np

from ..content.names import get_name_variants
from ..model.sparse import BoolArray, Corpus, CsrMatrix
from ..text.fields import FIELD_REGISTRY
from ..text.tokenizer import normalize_text, tokenize_text

MAIN_FIELD = next(field.name for field in FIELD_REGISTRY if field.is_main)


def find_mentions(
    corpus: Corpus, name: str, texts: CsrMatrix | None = None, *, match_stems: bool = True
) -> BoolArray:
    """Return, for each row of `texts`, whether it has every word of `name` or its plural.

    `texts` holds rows of the main field of `corpus`; the default is all of them. With
    `match_stems`, a word also matches its singular and its spelling without accents.
    """
    texts = corpus.fields[MAIN_FIELD] if texts is None else texts
    words = set(tokenize_text(normalize_text(name)))
    has_all_words = np.full(len(texts), bool(words))
    for word in words:
        has_word = np.zeros(len(texts), bool)
        for form in {word, f"{word}s", *(get_name_variants(word) if match_stems else ())}:
            if (term := corpus.find_term(form)) is not None:
                entries = np.flatnonzero(texts.indices == term)
                has_word[np.searchsorted(texts.indptr, entries, side="right") - 1] = True
        has_all_words &= has_word
    return has_all_words
