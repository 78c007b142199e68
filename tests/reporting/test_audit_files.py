import re

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def published_blog(blog):
    blog.configure(NBCATEGORY_AUDIT_SAVE_AS="meta/audit.html", DELETE_OUTPUT_DIRECTORY=True)
    blog.write_post("source-name.md", "Baking", "Python", slug="wrong")
    return blog


def build_audit_page(blog):
    blog.build()
    return (blog.root / "output/meta/audit.html").read_text("utf-8")


def test_publish_audit_omits_unpublished_posts(published_blog):
    before = build_audit_page(published_blog)
    published_blog.write_post("secret/draft.md", "Pottery", "Pyhton", status="draft")
    published_blog.write_post("2020/waiting.md", "Baking", status="draft")
    published_blog.write_post("hidden.md", "Baking", "Python", status="hidden")
    for number in range(12):
        status = ("draft", "hidden")[number % 2]
        published_blog.write_post(
            f"pot{number}.md", "Pottery", tags=f"kiln{'s' * (number % 3 > 0)}", status=status
        )
    published_blog.write_file("broken.md", "Title: Secret\nStatus: secret\n\nText")
    assert build_audit_page(published_blog) == before


def test_publish_audit_has_no_commands(untidy_blog):
    untidy_blog.configure(NBCATEGORY_AUDIT_SAVE_AS="meta/audit.html")
    untidy_blog.write_post("twin.md", "Baking", "Baking", tags="Ceramic")
    html = build_audit_page(untidy_blog)
    assert all(part in html for part in ("safe to file", "possible category", "several ways"))
    assert not re.findall(r"nbcategory \w+|<code|\.md\b|content/", html)


def test_publish_audit_has_no_local_paths_and_is_not_indexed(published_blog):
    published_blog.configure(PLUGINS=["sitemap", "nbcategory"], SITEMAP={"format": "xml"})
    published_blog.configure(SITEURL="https://example.org", FEED_ALL_ATOM="all.xml")
    html = build_audit_page(published_blog)
    assert 'content="noindex"' in html
    assert not any(
        path in html for path in ("source-name.md", "content/", str(published_blog.root))
    )
    for listing in ("sitemap.xml", "all.xml"):
        assert "audit" not in (published_blog.root / "output" / listing).read_text("utf-8")


@pytest.mark.parametrize(
    ("settings", "link"),
    [
        ({"SITEURL": "https://example.org/blog"}, "https://example.org/blog/wrong.html"),
        ({"SITEURL": "https://example.org/blog", "RELATIVE_URLS": True}, "../wrong.html"),
        ({}, "/wrong.html"),
    ],
)
def test_publish_audit_post_links(published_blog, settings, link):
    published_blog.configure(**settings)
    assert link in re.findall(r'href="([^"]+)"', build_audit_page(published_blog))


def test_publish_audit_overwrites_only_its_own_build_audit_page(published_blog):
    published_blog.configure(DELETE_OUTPUT_DIRECTORY=False)
    assert "31 posts" in build_audit_page(published_blog)
    published_blog.write_post("new.md", "Birds", "Birds")
    assert "32 posts" in build_audit_page(published_blog)
    published_blog.configure(NBCATEGORY_AUDIT_SAVE_AS="wrong.html")
    assert "already has another page" in published_blog.build().stdout
    assert "Category audit" not in (published_blog.root / "output/wrong.html").read_text("utf-8")


def test_publish_audit_rejects_symlink_out_of_output(published_blog, tmp_path):
    published_blog.configure(DELETE_OUTPUT_DIRECTORY=False)
    (published_blog.root / "output").mkdir()
    (published_blog.root / "output/meta").symlink_to(tmp_path, target_is_directory=True)
    assert "outside the output" in published_blog.build().stdout
    assert not (tmp_path / "audit.html").exists()
