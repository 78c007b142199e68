"""What the workbench's screens say, without a browser."""

import html
import re

import pytest
from blog import generate_text
from in_process import create_hugo_site

from pelican_nbcategory.web.views import Timeline

slow = pytest.mark.slow


def get_text(server, url):
    status, page = server.get_resource(url)
    assert status == 200, page
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


def test_timeline_counts_posts_on_shared_axis():
    bars = Timeline("2001-12-31", "2024-01-01").count_posts(
        ["2002-01-01", "2002-12-31", "2024-01-01", ""]
    )
    assert len(bars) == 24
    assert [bar for bar in bars if bar.post_count] == [("2002", 2, 1), ("2024", 1, 0.5)]
    assert [bar.label for bar in Timeline("2024-12-01", "2025-01-09").count_posts([])] == [
        "2024-12",
        "2025-01",
    ]


@slow
def test_review_gives_reason_for_unsure_suggestion(blog, start_workbench):
    for length in (10, 20, 30):
        body = " ".join(generate_text(topic, length, length) for topic in ("Baking", "Python"))
        blog.write_post(f"mixed{length}.md", "Baking", body=body, title=f"Mixed {length}")
    text = get_text(start_workbench(blog), "review?queue=undecided")
    assert re.search(r"May be \w+ \d+%.*? Not sure: \w+", text), text


@slow
def test_views_show_several_categories_and_sections_left_out(tmp_path, start_workbench):
    stems = {f"p{number}": "Baking" for number in range(6)}
    site = create_hugo_site(tmp_path, typo="Travel, Bakign", **stems)
    for number in range(3):
        site.write_post(f"content/authors/a{number}.md", f"title: Author {number}")
    server = start_workbench(site)
    assert "Replace Bakign with Baking" in get_text(server, "post?path=posts/typo.md")
    assert "authors" in get_text(server, "accuracy").partition("What was left out")[2]


@slow
def test_tags_view_separates_duplicates_guesses_and_collisions(blog, start_workbench):
    for number in range(6):
        blog.write_post(f"bread{number}.md", "Baking", "Baking", tags="sourdough, C, loaf tin")
    blog.write_post("odd.md", "Baking", "Baking", tags="sourdoguh, C++, loaf-tin", title="Odd one")
    text = get_text(start_workbench(blog), "tags?tab=tips")
    assert re.search(
        r"several ways.*loaf-tin.*one address.*C\+\+.*A guess.*sourdoguh.*Odd one", text
    )


@slow
def test_confirmation_says_that_urls_are_unknown(empty_blog, start_workbench):
    (empty_blog.root / "pelicanconf.py").unlink()
    empty_blog.write_file("a.md", "---\ntitle: A\ncategories: [Baking]\n---\nRye.\n")
    server = start_workbench(empty_blog, None, "content")
    reply = server.submit_decision("rename", old_names=["Baking"], names=["Bread"])
    assert "URLs were not checked" in " ".join(reply["details"])
