"""Redirect pages in real builds."""

import re

import pytest
from blog import snapshot_directory
from in_process import run_command

from pelican_nbcategory.generators.pelican.redirects import REDIRECTS_FILE

pytestmark = pytest.mark.slow
CATEGORY_URLS = {"ARTICLE_URL": "{category}/{slug}/"}
CATEGORY_URLS["ARTICLE_SAVE_AS"] = "{category}/{slug}/index.html"


@pytest.fixture
def blog(empty_blog):
    empty_blog.configure(**CATEGORY_URLS)
    empty_blog.write_post("wren.md", "Birds", "Birds", slug="wren")
    empty_blog.write_post("rye.md", "Baking", "Baking", slug="rye")
    return empty_blog


def read_redirects(blog):
    """Return the refresh URL and the canonical URL of each redirect page, by path."""
    pattern = re.compile(r'rel="canonical" href="(.*)">\n.*content="0; url=(.*)"')
    files = snapshot_directory(blog.root / "output")
    matches = {path: pattern.search(source.decode()) for path, source in files.items()}
    return {path: (match[2], match[1]) for path, match in matches.items() if match}


def write_rules(blog, *lines):
    (blog.root / REDIRECTS_FILE).write_text("\n".join(lines), "utf-8")


def test_write_pages_replaces_stale_pages_and_follows_chain(blog):
    blog.configure(SITEURL="https://example.org/blog")
    blog.build()
    run_command(blog, "rename", "Birds", "--to", "Fowl", "--redirect", "--yes")
    run_command(blog, "rename", "Fowl", "--to", "Aves", "--redirect", "--yes")
    blog.build("--fatal", "warnings")
    post_url = "https://example.org/blog/aves/wren/"
    category_url = "https://example.org/blog/category/aves.html"
    assert read_redirects(blog) == {
        "birds/wren/index.html": (post_url, post_url),
        "fowl/wren/index.html": (post_url, post_url),
        "category/birds.html": (category_url, category_url),
        "category/fowl.html": (category_url, category_url),
    }
    for _ in range(2):
        run_command(blog, "undo")
    assert not (blog.root / REDIRECTS_FILE).exists()


def test_write_pages_leads_browser_to_new_page(blog, browser):
    blog.configure(ARTICLE_URL="{category}/{slug}/index.html", SLUGIFY_USE_UNICODE=True)
    run_command(blog, "rename", "Birds", "--to", "Vögel", "--redirect", "--yes")
    blog.build()
    with browser.new_context() as context:
        page = context.new_page()
        page.goto((blog.root / "output/birds/wren/index.html").as_uri(), wait_until="commit")
        page.wait_for_url((blog.root / "output/vögel/wren/index.html").as_uri())
        assert "wren" in page.title()


def test_write_pages_preserves_real_pages(blog):
    blog.configure(FEED_ALL_ATOM="all.xml", SITEURL="https://example.org", STATIC_PATHS=["a.txt"])
    blog.configure(STATIC_CHECK_IF_MODIFIED=True, OUTPUT_RETENTION=["kept"])
    blog.write_file("a.txt", "static")
    blog.write_file("pages/about.md", "Title: About\n\nText")
    (blog.root / "output/kept").mkdir(parents=True)
    (blog.root / "output/kept/index.html").write_text("retained")
    blog.build()
    expected = snapshot_directory(blog.root / "output")
    paths = ("baking/rye/", "index.html", "all.xml", "a.txt", "pages/about.html", "kept/")
    write_rules(blog, *(f"{path} birds/wren/" for path in paths))
    assert "redirect" not in blog.build().stdout
    assert snapshot_directory(blog.root / "output") == expected


@pytest.mark.parametrize("status", ["draft", "hidden"])
def test_write_pages_never_targets_unpublished_post(blog, status):
    location = {"url": "secret.html", "save_as": "secret.html"}
    file = blog.write_post("secret.md", "Birds", "Birds", **location)
    file.write_text(file.read_text().replace("Save-As", "Save_as"))
    write_rules(blog, "old/a.html secret.html")
    blog.build()
    assert read_redirects(blog) == {"old/a.html": ("../secret.html", "../secret.html")}
    file.write_text(f"Status: {status}\n{file.read_text()}")
    assert f"{REDIRECTS_FILE}:1: no redirect" in blog.build("--fatal", "warnings").stdout
    assert read_redirects(blog) == {}


def test_write_pages_reports_invalid_lines_and_writes_the_others(blog):
    lines = ("\ufeff# comment", "one-column", "../outside.html birds/wren/", "")
    write_rules(blog, *(f"{line}\r" for line in lines), " /a%20b/  /birds/wren/index.html # note")
    log = blog.build("--fatal", "warnings").stdout
    assert re.findall(r"\.txt:(\d): no redirect", log) == ["2", "3"]
    assert list(read_redirects(blog)) == ["a b/index.html"]
    assert not (blog.root / "outside.html").exists()


def test_write_pages_in_subsite(blog):
    blog.configure(PLUGINS=["i18n_subsites", "nbcategory"], I18N_SUBSITES={"de": {}})
    blog.write_post("wren.md", "Birds", "Birds", slug="wren", lang="en")
    blog.write_post("owl.md", "Birds", "Birds", slug="owl")
    blog.write_post("wren-de.md", "Birds", "Birds", slug="wren", lang="de")
    run_command(blog, "rename", "Birds", "--to", "Fowl", "--redirect", "--yes")
    blog.build()
    assert {path: urls[0].lstrip("./") for path, urls in read_redirects(blog).items()} == {
        "birds/wren/index.html": "fowl/wren/",
        "de/birds/wren/index.html": "de/fowl/wren/",
        "birds/owl/index.html": "fowl/owl/",
        "de/birds/owl/index.html": "de/fowl/owl/",
        "category/birds.html": "category/fowl.html",
        "de/category/birds.html": "de/category/fowl.html",
    }


def test_write_pages_reports_missing_target_only_in_production(blog):
    (blog.root / "publishconf.py").write_text((blog.root / "pelicanconf.py").read_text())
    write_rules(blog, "old.html missing.html")
    assert "no redirect" not in blog.build().stdout
    assert "no page at missing.html" in blog.build("-s", "publishconf.py").stdout
