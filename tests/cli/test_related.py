import json
import re

import pytest
from blog import ROOT
from generator_sites import GeneratorSite

pytestmark = pytest.mark.slow


def read_documented_template(language):
    manual = (ROOT / "docs/related.md").read_text("utf-8")
    return re.search(rf"```{language}\n(.*?)```", manual, re.S)[1]


def test_related_json_lists_only_published_posts(blog):
    blog.write_post("secret.md", "Birds", status="draft")
    output = blog.run_cli("related", "--format", "json").stdout
    related_by_path = {post["path"]: post["related"] for post in json.loads(output)["posts"]}
    assert "secret" not in output
    assert [len(related) for related in related_by_path.values()] == [5] * 30
    best = related_by_path["birds0.md"][0]
    assert set(best) == {"path", "title", "url", "score", "confident"}
    assert best["path"] in ("birds1.md", "birds2.md")
    blog.build()
    assert (blog.root / "output" / best["url"]).is_file()


def test_related_text_for_named_draft(blog):
    blog.write_post("draft.md", "Birds", status="draft")
    heading, *lines = blog.run_cli("related", "content/draft.md").stdout.splitlines()
    assert heading == "content/draft.md"
    assert ["content/birds" in line for line in lines] == [True, True, True, False, False]
    assert ["weak match" in line for line in lines] == [False, False, False, True, True]


def test_related_unreadable_post_fails(blog):
    blog.write_file("broken.md", "No header")
    assert "content/broken.md: " in blog.run_cli("related", "content/broken.md", status=2).stderr


@pytest.mark.generator
def test_related_as_hugo_data_file(tmp_path):
    site = GeneratorSite(tmp_path / "site").write_posts("content/posts/{}.md")
    site.write_file("hugo.toml", 'baseURL = "https://example.org/blog/"\n')
    site.write_file("layouts/_default/single.html", read_documented_template("go-html-template"))
    site.write_file("data/related.json", site.run_cli("related", "--format", "json").stdout)
    site.run_generator("hugo")
    page = (site.root / "public/posts/birds0/index.html").read_text("utf-8")
    assert set(re.findall('href="(.*?)"', page)) == {"/blog/posts/birds1/", "/blog/posts/birds2/"}


@pytest.mark.generator
def test_related_as_jekyll_data_file(tmp_path):
    site = GeneratorSite(tmp_path / "site").write_posts("_posts/2024-01-01-{}.md")
    site.write_file(
        "_config.yml",
        "baseurl: /blog\npermalink: /:title/\n"
        "defaults: [{scope: {path: ''}, values: {layout: post}}]\n",
    )
    site.write_file("_layouts/post.html", read_documented_template("liquid"))
    site.write_file("_data/related.json", site.run_cli("related", "--format", "json").stdout)
    site.run_generator("jekyll", "build")
    page = (site.root / "_site/birds0/index.html").read_text("utf-8")
    assert set(re.findall('href="(.*?)"', page)) == {"/blog/birds1/", "/blog/birds2/"}
