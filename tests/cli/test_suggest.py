import json

import pytest
from blog import generate_text
from in_process import run_command

pytestmark = pytest.mark.slow


def suggest_json(blog, *arguments, stdin=""):
    process = blog.run_cli("suggest", "--format", "json", *arguments, stdin=stdin)
    return json.loads(process.stdout)["posts"]


@pytest.mark.parametrize("options", [[], ["--tags"]])
def test_suggest_stdin_filename_replaces_the_saved_post(blog, options):
    blog.write_post("tagged.md", "Cycling", "Cycling", tags="bikes")
    file = blog.write_post("a.md", "Pottery", "Python", tags="clay")
    unsaved = f"Title: Ride\nDate: 2024-01-01\nCategory: Python\n\n{generate_text('Cycling')}\n"
    saved = file.read_bytes()
    actual = suggest_json(blog, "-", "--stdin-filename", "content/a.md", *options, stdin=unsaved)
    assert file.read_bytes() == saved
    file.write_text(unsaved)
    assert actual == suggest_json(blog, "content/a.md", *options)
    assert actual[0]["suggested_categories"] == []
    assert actual[0]["suggestions"][0]["category"] == "Cycling"


def test_suggest_prints_one_category_for_a_draft(blog):
    blog.write_post("draft.md", "Baking", status="draft")
    assert run_command(blog, "suggest").stdout.startswith("content/draft.md: Baking 9")
    (post,) = json.loads(run_command(blog, "suggest", "--format", "json").stdout)["posts"]
    assert (post["categories"], post["suggested_categories"]) == ([], ["Baking"])
