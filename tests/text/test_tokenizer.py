import random
from collections import Counter

import pytest

from pelican_nbcategory.text.tokenizer import count_tokens, tokenize_prefix, tokenize_text

LATIN_PIECES = [*"ab3é_'’-.+#\n\u00a0\u0301\ud800²я", " ", " ", "++", "x" * 39]


@pytest.mark.parametrize("pieces", [LATIN_PIECES, [*LATIN_PIECES, *"日本のไทย〇"]])
def test_count_tokens_and_tokenize_prefix_agree_with_tokenize_text(pieces):
    rng = random.Random(1)
    for _ in range(500):
        text = "".join(rng.choices(pieces, k=rng.randrange(80)))
        tokens = tokenize_text(text)
        assert count_tokens(text) == Counter(tokens)
        assert tokenize_prefix(text, 3) == tokens[:3]
