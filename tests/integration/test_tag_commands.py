import json

import pytest
from blog import TOPICS, index_by_path
from in_process import run_command

pytestmark = pytest.mark.slow


@pytest.fixture
def tagged_blog(empty_blog):
    for topic in TOPICS:
        for number in range(14):
            empty_blog.write_post(
                f"{topic}{number}.md", topic, topic, tags=TOPICS[topic].split()[0]
            )
    empty_blog.write_post("draft.md", "Baking", "Baking", status="draft", tags="mine; a, b")
    empty_blog.write_post("untagged_post.md", "Cycling", "Cycling")
    return empty_blog


def test_apply_tags_adds_the_suggested_tags(tagged_blog):
    posts = index_by_path(
        json.loads(run_command(tagged_blog, "suggest", "--tags", "--format=json").stdout)
    )
    best = {path: post["tag_suggestions"][0]["tag"] for path, post in posts.items()}
    assert best == {"draft.md": "dough", "untagged_post.md": "saddle"}
    run_command(tagged_blog, "apply", "--tags", "--all", "--yes")
    assert "\nTags: mine; a, b; dough\n" in (tagged_blog.content / "draft.md").read_text()
    assert "\nTags: saddle\n" in (tagged_blog.content / "untagged_post.md").read_text()


def test_build_reports_confident_tags_of_a_draft(tagged_blog):
    assert "content/draft.md: draft: tags: dough\n" in tagged_blog.build().stdout
    (suggestion,) = index_by_path(tagged_blog.read_saved_audit())["draft.md"]["tag_suggestions"]
    assert suggestion["tag"] == "dough"


def test_audit_duplicate_tag_has_a_command_and_passes_check(tagged_blog):
    tagged_blog.write_post("duplicate.md", "Baking", "Baking", tags="doughs")
    assert "nbcategory rename doughs --to dough --tag\n" in run_command(tagged_blog, "audit").stdout
    assert run_command(tagged_blog, "check").stdout == ""


def test_build_omits_tags_on_an_untagged_site(blog):
    blog.write_post("draft.md", "Baking", status="draft")
    assert "tag" not in blog.build().stdout
    assert "tag_" not in json.dumps(audit := blog.read_saved_audit())
    assert "tags" not in audit
