import pytest
from blog import generate_text, snapshot_directory
from generator_sites import GeneratorSite
from in_process import create_hugo_site, read_terms, run_command

RENAME = ("rename", "Birds", "--to", "Fowl")


@pytest.fixture
def category_url_blog(blog):
    blog.configure(ARTICLE_URL="{category}/{slug}/", ARTICLE_SAVE_AS="{category}/{slug}/index.html")
    blog.write_post("wrong.md", "Baking", "Python", slug="wrong")
    body = f"{generate_text('Birds')} [a](https://a.org/python/wrong/#x)"
    blog.write_post("link.md", "Birds", "Birds", body=body)
    return blog


def test_url_change_without_policy_is_refused(category_url_blog):
    blog, before = category_url_blog, snapshot_directory(category_url_blog.content)
    error = run_command(blog, "apply", "content/wrong.md", status=2).stderr
    expected = ("python/wrong/", "baking/wrong/", "--keep-url", "--redirect", "--change-url")
    assert all(text in error for text in expected)
    assert snapshot_directory(blog.content) == before


def test_url_change_of_draft_needs_no_policy(category_url_blog):
    file = category_url_blog.write_post("draft.md", "Baking", status="draft")
    run_command(category_url_blog, "apply", file)
    assert read_terms(category_url_blog)["draft"] == "Baking"


def test_change_url_lists_move_and_references(category_url_blog):
    output = run_command(category_url_blog, "apply", "content/wrong.md", "--change-url").stdout
    assert "  python/wrong/ -> baking/wrong/\n" in output
    assert "  content/link.md:5: python/wrong/\n" in output


def test_removed_pages_feeds_and_references_are_listed(blog):
    blog.configure(CATEGORY_FEED_ATOM="feeds/{slug}.xml", MENUITEMS=[("B", "/category/birds.html")])
    blog.write_file("pages/about.md", "Title: About\n\n[mine]({category}birds)")
    blog.write_post("other.md", "Python", "Python", body="Birds, [mine]({category}Python)")
    lines = run_command(blog, *RENAME, "--yes").stdout.splitlines()
    assert lines[4:8] == [
        "No longer published: 2 URLs",
        "  category/birds.html",
        "  feeds/birds.xml (a feed, which cannot be redirected)",
        "To update by hand: 2 references",
    ]
    locations = [line.split(": ")[0].strip() for line in lines[8:10]]
    assert locations == ["content/pages/about.md:3", f"pelicanconf.py:{len(blog.settings)}"]


def test_removed_default_category_page_is_listed(blog):
    blog.configure(DEFAULT_CATEGORY="misc")
    output = run_command(blog, "apply", blog.write_post("a.md", "Baking")).stdout
    assert "  category/misc.html\n" in output


def test_page_of_excluded_post_is_not_listed_as_removed(blog):
    blog.configure(NBCATEGORY_EXCLUDE=["old.md"])
    blog.write_post("old.md", "Birds", "Birds")
    assert "category/birds.html" not in run_command(blog, *RENAME, "--yes").stdout


@pytest.mark.parametrize("status", ["published", "draft"])
def test_new_term_collision_is_refused(blog, status):
    blog.write_post("c.md", "Python", "C")
    blog.write_post("cpp.md", "Python", "cpp", status=status)
    error = run_command(blog, "rename", "cpp", "--to", "C++", "--yes", status=2).stderr
    assert "would share the page category/c.html" in error
    assert "CATEGORY_REGEX_SUBSTITUTIONS" in error


def test_existing_term_collision_blocks_neither_edit_nor_undo(blog):
    blog.write_post("c.md", "Python", "C")
    blog.write_post("cpp.md", "Python", "C++")
    run_command(blog, "apply", "content/birds0.md", "--category", "C++")
    run_command(blog, "rename", "C++", "--to", "Cpp", "--yes")
    run_command(blog, "undo")
    assert read_terms(blog)["birds0"] == "C++"


def test_reference_that_stops_build_is_refused(tmp_path):
    site = create_hugo_site(tmp_path, a="Birds")
    site.write_file("content/about.md", '---\ntitle: A\n---\n{{< relref "/categories/birds" >}}\n')
    assert "content/about.md:4" in run_command(site, *RENAME, "--yes", status=2).stderr
    assert read_terms(site)["a"] == "Birds"


def test_unknown_urls_are_announced_and_cannot_be_kept(tmp_path):
    site = GeneratorSite(tmp_path / "site")
    site.write_post("a.md", "title: A\ncategory: Birds")
    command = (*RENAME, "--content", ".")
    assert "URLs were not checked" in run_command(site, *command, status=2).stdout
    assert "unknown" in run_command(site, *command, "--keep-url", "--yes", status=2).stderr
    assert "unknown" in run_command(site, *command, "--redirect", "--yes", status=2).stderr


@pytest.mark.parametrize(("answers", "status"), [("y\n", 0), ("r\ny\n", 0), ("\n", 2)])
def test_confirmation_offers_redirects(blog, answers, status):
    output = run_command(blog, *RENAME, answers=answers, status=status).stdout
    assert output.index("category/birds.html") < output.index("or r to add redirects")
    assert ("category/birds.html -> category/fowl.html" in output) is answers.startswith("r")
    assert read_terms(blog)["birds0"] == ("Birds" if status else "Fowl")


def test_page_with_own_file_is_named_and_not_redirected(tmp_path):
    site = create_hugo_site(tmp_path, a="Birds")
    site.write_post("content/categories/birds/_index.md", "description: Feathers")
    site.write_post("content/about.md", "link: /categories/birds/")
    output = run_command(site, *RENAME, "--redirect", "--yes").stdout
    assert "Move or delete its file, categories/birds/_index.md" in output
    assert "/categories/birds/ is not redirected" in output
    assert "content/about.md:2: /categories/birds/" in output
