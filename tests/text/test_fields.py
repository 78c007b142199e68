import random
import unicodedata

import pytest

from pelican_nbcategory.text.fields import Document, count_fields, get_display_word, is_blank


def get_tokens(html):
    return list(count_fields(Document(html, is_html=True))["text"].elements())


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("C# and C++, not C", ["c#", "and", "c++", "not", "c"]),
        ("é: C# C++", ["é", "c#", "c++"]),
        ("Straße STRASSE", ["strasse", "strasse"]),
        (unicodedata.normalize("NFD", "Café việt"), ["café", "việt"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("كَتَبَ", ["كَتَبَ"]),
        ("日本語のPython入門", ["日本", "本語", "語の", "python", "入門"]),
        ("한국어 글", ["한국", "국어", "글"]),
        (unicodedata.normalize("NFD", "한국 がん"), ["한국", "がん"]),
        ("ไทย", ["ไท", "ทย"]),
        ("ＰＹＴＨＯＮ ｶﾞｽ ﬁne", ["python", "ガス", "fine"]),
        ("see https://example.org/a_b?q=word or www.example.org/x", ["see", "or"]),
        ("https://example.org/café日本", ["日本"]),
        ("<td>one</td><td>two</td>", ["one", "two"]),
        ("un<em>believ</em>able hy&shy;phen", ["unbelievable", "hyphen"]),
        ("<script>no()</script><style>p{}</style><!-- no -->yes", ["yes"]),
        ("&lt;div&gt; caf&eacute;", ["div", "café"]),
        ("<pre><code>import os</code></pre>", ["import", "os"]),
    ],
)
def test_count_fields_tokenizes_html(html, expected):
    assert sorted(get_tokens(html)) == sorted(expected)


@pytest.mark.parametrize(
    "html",
    [
        "a" * 1_000_000,
        "é" * 1_000_000,
        '<img src="data:image/png;base64,' + "QUJD/" * 200_000 + '">',
        "data:image/png;base64," + "QUJD/" * 200_000,
        "<div>" * 200_000,
        "<!--" * 200_000,
        "<script " * 200_000,
        "<" + "a" * 1_000_000,
        "&#" + "9" * 100_000 + ";",
        "e" + "\u0301\u0323" * 200_000,
    ],
    ids=range(10),
)
def test_count_fields_ignores_huge_and_unclosed_input(html):
    assert get_tokens(f"<p>start</p>{html}") == ["start"]


def test_count_fields_random_input_gives_serializable_terms():
    pieces = [*"<>&#;\n\r\0\t \"'aé語\u0301\ud800\U0010ffff", "<b>", "<!--", "http://", "&#x"]
    rng = random.Random(1)
    for _ in range(2000):
        title, tag, html = ("".join(rng.choices(pieces, k=12)) for _ in range(3))
        terms = [
            term
            for field in count_fields(Document(html, title, [tag], True)).values()
            for term in field
        ]
        assert all(term and "\n" not in term and get_display_word(term) != "" for term in terms)


@pytest.mark.parametrize(
    ("html", "blank"),
    [("", True), ("<p> </p><!-- later -->", True), ('<img src="a.png">', False), ("hi", False)],
)
def test_is_blank(html, blank):
    assert is_blank(html) is blank
