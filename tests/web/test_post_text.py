import pytest

from pelican_nbcategory.web.post_text import format_snippet, sanitize_html


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<p id="undo" onclick="x()" style="a">Hi</p><script>x()</script>', "<p>Hi</p>"),
        ('<a href="https://example.org/">a</a><svg><image href="b"/></svg>', "<a>a</a>"),
        ('<img src="a" alt="<h1> &quot;b">', '<span class="image">Image: &lt;h1&gt; &#34;b</span>'),
        (
            "<h1>A</h1><pre>  &lt;img&gt;</pre>",
            '<h2 class="level-1">A</h2><pre>  &lt;img&gt;</pre>',
        ),
        ("</div></main><b>open", "<b>open</b>"),
    ],
)
def test_sanitize_html_keeps_only_inert_markup(html, expected):
    assert sanitize_html(html) == expected


@pytest.mark.parametrize(
    ("text", "search_term", "expected"),
    [
        ("A <b>\nCrème</b>", "creme", "A &lt;b&gt; <mark>Crème</mark>&lt;/b&gt;"),
        ("Maße… der Straße hier", "strasse", "Maße… der <mark>Straße</mark> hier"),
        ("Nothing", "wren", None),
    ],
)
def test_format_snippet_marks_match_in_original_spelling(text, search_term, expected):
    assert format_snippet(text, [search_term]) == expected
