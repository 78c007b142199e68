from pathlib import Path

import pytest

from pelican_nbcategory.editing.references import (
    RemovedName,
    find_name_references,
    find_url_references,
)

FILE = Path("/site/menu.yml")


@pytest.mark.parametrize(
    ("url", "text", "is_match"),
    [
        ("category/ai.html", '<a href="{{ SITEURL }}/category/ai.html">', True),
        ("category/ai.html", "<a href=../category/ai.html#top>", True),
        ("category/ai.html", "See /category/ai.", True),
        ("category/ai.html", "[a](/category/ai.html)", True),
        ("category/ai.html", "/category/air.html /subcategory/ai.html /tag/ai.html", False),
        ("/tags/ai/", "https://www.example.org/tags/ai/index.html?page=1", True),
        ("/tags/ai/", "url = 'tags/ai'", True),
        ("/tags/ai/", "https://example.com/tags/ai/", False),
        ("/tags/ai/", "/tags/ai/post/ /tags/ai-tools/", False),
        ("/tags/café/", "(/tags/caf%C3%A9/)", True),
        ("/tags/caf%C3%A9/", "(/tags/café/)", True),
        ("ai.html", "`a <ai.html>`_", True),
        ("ai/", "ai is a word", False),
        ("feeds/ai.atom.xml", "href='/feeds/ai.atom.xml'", True),
    ],
)
def test_find_url_references(url, text, is_match):
    references = find_url_references({FILE: f"one\r\ntwo\n{text}"}, [url], "https://example.org/")
    assert [(r.line, r.target) for r in references] == ([(3, url)] if is_match else [])


@pytest.mark.parametrize(
    ("text", "is_match"),
    [
        ('MENUITEMS = [("AI", "#")]', True),
        ("  name: ai\r", True),
        ("featured: [go, AI, rye]", True),
        ("  - AI", True),
        ("{% if tag == 'AI' %}", True),
        ("{% for post in site.tags.AI %}", True),
        ("{{ range .Site.Taxonomies.tags.ai.Pages }}", True),
        ("[[menus.main]]", False),
        ("name = 'AI tools'", False),
        ("site.tags.ai-tools", False),
        ('<div class="ai">', False),
        ("I write about AI, mostly.", False),
    ],
)
def test_find_name_references_matches_whole_names(text, is_match):
    references = find_name_references({FILE: text}, [], [RemovedName("AI", "the tag AI")])
    assert bool(list(references)) is is_match


def test_find_name_references_searches_only_template_tags_of_posts():
    text = 'title: "C"\n{{< list tag="C" >}}\n{{< list tag="C++" >}}'
    references = find_name_references({FILE: text}, [FILE], [RemovedName("C", "the tag C")])
    assert [reference.line for reference in references] == [2]


def test_find_name_references_after_change_of_case_matches_old_spelling_only():
    names = [RemovedName("go", "the tag go", is_case_sensitive=True)]
    assert [r.line for r in find_name_references({FILE: "a: Go\nb: go"}, [], names)] == [2]
