"""Escape untrusted text for a terminal or a log."""

import re

# Control characters, bidirectional overrides, line separators and surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_unprintable(text: str, encoding: str = "utf-8") -> str:
    """Escape control characters, line breaks and anything that `encoding` cannot represent."""
    text = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
    return text.encode(encoding, "backslashreplace").decode(encoding)
