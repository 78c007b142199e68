"""Extract the visible text of rendered HTML, normalize it and tokenize it, in any script."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import chain, filterfalse
from operator import add

MAX_TOKEN_LENGTH = 40
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, without their punctuation.
_UNSPACED_RANGES = (
    "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
)
_ASCII_WORD = re.compile(r"[a-z][a-z0-9]*+(?:\+\+|#|)")
# Maps each ASCII character that cannot be part of a token to a space.
_SEPARATORS_TO_SPACES = bytes(
    byte if byte >= 0x80 or chr(byte).isalnum() or chr(byte) in "+#" else ord(" ")
    for byte in range(256)
)
# A URL ends where an unspaced script starts. There is one pattern per prefix, because `re`
# searches much faster for a pattern that starts with a literal.
_URL_PREFIXES = {
    "http": "s?://",
    "ftp": "s?://",
    "://": "",
    "www.": r"(?=\w)",
    "data:": r"(?=\w{1,20}/)",
}
# NFC takes quadratic time on a long run of combining marks, so it is applied in slices.
_SLICE = re.compile(r".{1,1000}\S{0,200}", re.S)
# Ligatures, Arabic shapes, and wide or narrow forms. NFKC over all the text is far slower.
# `re` scans several times faster for a pattern that starts with a class than with a repetition.
_COMPATIBILITY_FORMS = re.compile("[\ufb00-\uffee][\ufb00-\uffee]{0,199}")

# Each HTML pattern runs in linear time, also on unclosed elements and comments.
_INVISIBLE = re.compile(r"<(?:!--.*?(?:-->|\Z)|(script|style)\b.*?(?:</\1\s*>|\Z))", re.S | re.I)
_INLINE_TAG = re.compile(r"</?(?:span|em|strong|b|i|u|mark|wbr)(?:\s[^<>]*+)?>")
_TAG = re.compile(r"<(?:([a-zA-Z][a-zA-Z0-9]*+)|[/!?])[^<>]*+>")
_CODE_BLOCK = re.compile(r"<pre\b.*?(?:</pre\s*>|\Z)", re.S | re.I)
_LINK_HOST = re.compile(r"""=["']https?://(?:www\.)?([\w.-]{1,80})""")
# html.unescape raises on a reference of thousands of digits.
_OVERLONG_REFERENCE = re.compile(r"&#\d{9,}")


def extract_text_and_elements(markup: str) -> tuple[str, list[str]]:
    """Return the visible text of `markup` and the names of its non-inline elements."""
    pieces = _TAG.split(_INLINE_TAG.sub("", _INVISIBLE.sub(" ", markup)))
    text = _OVERLONG_REFERENCE.sub(" ", " ".join(pieces[::2]))
    return html.unescape(text), list(filter(None, pieces[1::2]))


def extract_plain_text(markup: str) -> str:
    is_plain = "<" not in markup and "&" not in markup
    return " ".join((markup if is_plain else extract_text_and_elements(markup)[0]).split())


def remove_code_blocks(markup: str) -> str:
    return _CODE_BLOCK.sub(" ", markup)


def find_link_hosts(markup: str) -> list[str]:
    return [host.lower() for host in _LINK_HOST.findall(markup)]


def normalize_text(text: str) -> str:
    """Normalize letter case, character width and the composition of accents."""
    if text.isascii():
        return text.lower()
    text = _COMPATIBILITY_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)
    if not unicodedata.is_normalized("NFC", text):
        text = "".join([unicodedata.normalize("NFC", piece) for piece in _SLICE.findall(text)])
    return text.casefold().replace("\u00ad", "")


def remove_urls(text: str) -> str:
    for prefix in _URL_PREFIXES:
        if prefix in text:
            text = _compile_url_pattern(prefix).sub(" ", text)
    return text


def tokenize_text(text: str) -> list[str]:
    """Return the tokens of normalized `text`. Unspaced scripts give character bigrams."""
    if text.isascii():
        tokens = _ASCII_WORD.findall(text)
    else:
        tokens, word_pattern = [], _compile_word_pattern()
        for index, piece in enumerate(_compile_unspaced_pattern().split(text)):
            if index % 2:
                tokens += _split_bigrams(piece)
            elif len(piece) > 1 or piece.isalnum():
                tokens += (_ASCII_WORD if piece.isascii() else word_pattern).findall(piece)
    if max(map(len, tokens), default=0) > MAX_TOKEN_LENGTH:
        return [token for token in tokens if len(token) <= MAX_TOKEN_LENGTH]
    return tokens


def tokenize_prefix(text: str, token_count: int) -> list[str]:
    """Return `tokenize_text(text)[:token_count]`, reading only as much of `text` as it needs."""
    length = token_count * (2 if has_unspaced_script(text[:token_count]) else 8)
    while True:
        tokens = tokenize_text(text[:length])
        # The last token may be truncated.
        if len(tokens) > token_count or length >= len(text):
            return tokens[:token_count]
        length *= 2


def count_tokens(text: str) -> Counter[str]:
    """Return `Counter(tokenize_text(text))`, in about half the time.

    Splitting at ASCII separators needs no regular expression, and most chunks are whole tokens.
    """
    pieces = [text] if text.isascii() else _compile_unspaced_pattern().split(text)
    encoded = " ".join(pieces[::2]).encode(errors="surrogatepass").translate(_SEPARATORS_TO_SPACES)
    counts = Counter(encoded.decode(errors="surrogatepass").split())
    compound_chunks = list(filterfalse(str.isalpha, counts))
    remainder = "".join([f"{chunk} " * counts.pop(chunk) for chunk in compound_chunks])
    if max(map(len, counts), default=0) > MAX_TOKEN_LENGTH:
        counts = Counter({t: n for t, n in counts.items() if len(t) <= MAX_TOKEN_LENGTH})
    counts.update(tokenize_text(remainder))
    counts.update(chain.from_iterable(map(_split_bigrams, pieces[1::2])))
    return counts


def has_unspaced_script(text: str) -> bool:
    """Return whether `text` has a character of a script that is tokenized into bigrams."""
    return not text.isascii() and _compile_unspaced_pattern().search(text) is not None


def _split_bigrams(run: str) -> Iterable[str]:
    return map(add, run, run[1:], strict=False) if len(run) > 1 else run


@cache
def _compile_url_pattern(prefix: str) -> re.Pattern[str]:
    return re.compile(re.escape(prefix) + _URL_PREFIXES[prefix] + "[!-~\u00a1-\u0dff]*+")


@cache
def _compile_unspaced_pattern() -> re.Pattern[str]:
    return re.compile(f"([{_UNSPACED_RANGES}][{_UNSPACED_RANGES}]*)")


@cache
def _compile_word_pattern() -> re.Pattern[str]:
    # \w leaves out combining marks, which would split Hindi or vowelled Arabic into letters.
    characters = map(chr, range(0x300, 0x1E00))
    marks = "".join(c for c in characters if unicodedata.category(c)[0] == "M")
    return re.compile(rf"[^\W\d_][^\W_]*+(?:[{marks}]++[^\W_]*+)*+(?:\+\+|#|)")
