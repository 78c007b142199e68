"""Edits are planned against publishconf.py."""

import pytest
from blog import snapshot_directory
from in_process import run_command

from pelican_nbcategory.application.editing import plan_changes
from pelican_nbcategory.application.workspace import Workspace
from pelican_nbcategory.content.taxonomy import Taxonomy
from pelican_nbcategory.editing.change_set import UrlChangeError
from pelican_nbcategory.editing.operations import RenameTerms
from pelican_nbcategory.generators.detection import locate_site

RENAME = ("rename", "Birds", "--to", "Fowl", "--yes")
CATEGORY_URLS = 'ARTICLE_URL = ARTICLE_SAVE_AS = "{category}/{slug}.html"'


@pytest.fixture
def blog(empty_blog):
    empty_blog.write_post("wren.md", "Birds", "Birds", slug="wren")
    empty_blog.write_post("rye.md", "Baking", "Baking", slug="rye")
    return empty_blog


def write_publishconf(blog, *lines):
    imports = ("import os, sys", "sys.path.append(os.curdir)", "from pelicanconf import *")
    (blog.root / "publishconf.py").write_text("\n".join((*imports, *lines)))


@pytest.mark.slow
def test_rename_pins_production_url(blog):
    blog.configure(ARTICLE_URL="dev/{slug}.html", ARTICLE_SAVE_AS="dev/{slug}.html")
    write_publishconf(blog, CATEGORY_URLS)
    assert "birds/wren.html to fowl/wren.html" in run_command(blog, *RENAME, status=2).stderr
    run_command(blog, *RENAME, "--keep-url")
    blog.build("-s", "publishconf.py")
    files = snapshot_directory(blog.root / "output")
    assert [path for path in files if "wren" in path] == ["birds/wren.html"]


def test_rename_uses_plugin_that_only_production_loads(blog):
    (blog.root / "slugs.py").write_text(
        "from pelican import signals\n"
        "def set_url(_, metadata): metadata['url'] = f\"{metadata['category']}-post.html\"\n"
        "def register(): signals.article_generator_context.connect(set_url)\n"
    )
    write_publishconf(blog, "PLUGINS += ['slugs']", "PLUGIN_PATHS = ['.']")
    assert "Birds-post.html to Fowl-post.html" in run_command(blog, *RENAME, status=2).stderr


def test_rename_ignores_url_of_post_that_production_withholds(blog):
    blog.write_post("wren.md", "Birds", "Birds", date="2999-01-01")
    write_publishconf(blog, CATEGORY_URLS, "WITH_FUTURE_DATES = False")
    assert ".html" not in run_command(blog, *RENAME).stdout


def test_read_post_detects_category_in_production_url(blog):
    for line, expected in ((f"# {CATEGORY_URLS}", False), (CATEGORY_URLS, True)):
        write_publishconf(blog, line, "raise SystemExit")
        assert Workspace(locate_site(blog.root)).site.posts[0].url_has_category is expected


def test_validate_editing_names_error_in_production_settings(blog):
    write_publishconf(blog, "SITEURL = os.environ['NO_SUCH_VARIABLE']")
    before = snapshot_directory(blog.content)
    stderr = run_command(blog, *RENAME, status=2).stderr
    assert "publishconf.py:4" in stderr
    assert "NO_SUCH_VARIABLE" in stderr
    assert snapshot_directory(blog.content) == before
    run_command(blog, "keep", "content/wren.md")  # It cannot change a URL.


def test_validate_editing_reloads_module_that_production_imports(blog):
    write_publishconf(blog, "from urls import *")
    (blog.root / "urls.py").write_text("")
    workspace = Workspace(locate_site(blog.root))
    operations = [RenameTerms(Taxonomy.CATEGORY, ("Birds",), ("Fowl",))]
    assert plan_changes(workspace, operations).edits
    (blog.root / "urls.py").write_text(CATEGORY_URLS)
    with pytest.raises(UrlChangeError):
        plan_changes(workspace, operations)


def test_redirect_requires_plugin_in_production(blog):
    write_publishconf(blog, "PLUGINS = []")
    assert "PLUGINS in publishconf.py" in run_command(blog, *RENAME, "--redirect", status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "plugins", ["[]", "['more_categories']", "['yaml_metadata']", "['i18n_subsites']"]
)
def test_get_term_pages_matches_build(blog, plugins):
    write_publishconf(
        blog,
        f"PLUGINS = {plugins}",
        "I18N_SUBSITES = {'de': {'TAG_SAVE_AS': 'tag/de-{slug}.html'}}",
        "SITEURL = 'https://example.org'",
        "DEFAULT_PAGINATION = 2",
        "CATEGORY_FEED_ATOM = 'category/{slug}.xml'",
        "TAG_FEED_RSS = 'tag/{slug}.xml'",
    )
    for index, tags in enumerate(("C", "C++", "c")):
        blog.write_post(f"c{index}.md", "Python", "Code/C, Birds", tags=tags)
    blog.write_post("none.md", "Baking")
    blog.write_post("wren.md", "Birds", "Wrens", slug="wren", lang="en")
    blog.write_post("translation.md", "Birds", "Vogel", slug="wren", lang="de", tags="Nest")
    blog.write_post("french.md", "Birds", "Oiseau", lang="fr")
    for status in ("draft", "hidden", "skip"):
        blog.write_post(f"{status}.md", "Birds", status, tags=status, status=status)
    blog.write_file("list.md", "---\ntitle: L\ndate: 2024-01-01\ncategory: [Pots, Pans]\n---\nA")
    blog.build("-s", "publishconf.py")
    written = {p for p in snapshot_directory(blog.root / "output") if "tag/" in p or "ory/" in p}

    workspace = Workspace(locate_site(blog.root, "publishconf.py"))
    generator, posts = workspace.generator, workspace.site.posts
    with generator.enter_site():
        pages = generator.get_term_pages(generator.get_production_posts(posts))
        assert {page.location.save_as for page in pages} == written


def test_rename_lists_references_in_site_files(blog):
    blog.configure(
        "MENUITEMS = [('B', open('menu').read())]",
        STATIC_PATHS=["extra"],
        THEME_TEMPLATES_OVERRIDES=["theme"],
    )
    (blog.root / "menu").write_text("/category/birds.html")
    (blog.root / "theme").mkdir()
    (blog.root / "theme/nav.html").write_text("\n{% if category == 'Birds' %}{% endif %}")
    blog.write_file("extra/robots.txt", "\n\nDisallow: /category/birds.html")
    blog.write_file("pages/a.md", "Title: A\n\n[a]({category}Baking)\n[b]({category}birds)")
    stdout = run_command(blog, *RENAME).stdout
    for line in ("menu:1", "theme/nav.html:2", "extra/robots.txt:3", "pages/a.md:4"):
        assert line in stdout
    assert "a.md:3" not in stdout


def test_rename_does_not_announce_term_page_that_a_page_replaces(blog):
    blog.write_file("pages/a.md", "Title: A\nSave_as: category/birds.html\n\nText")
    assert "category/birds.html" not in run_command(blog, *RENAME).stdout


def test_rename_edits_skipped_post_and_html_keywords(blog):
    skipped = blog.write_file("skip.md", "Title: S\nStatus: skip\nTags: nest\n\nText")
    head = '<title>H</title><meta name="date" content="2024-01-01">'
    head += '<meta name="keywords" content="nest, egg">'
    html = blog.write_file("h.html", f"<html><head>{head}</head><body>Text</body></html>")
    run_command(blog, "rename", "nest", "--to", "home", "--tag", "--yes")
    assert "Tags: home\n" in skipped.read_text()
    assert '"keywords" content="home, egg"' in html.read_text()


def test_rename_names_post_that_only_production_lists(blog):
    blog.configure(ARTICLE_EXCLUDES=["old"])
    write_publishconf(blog, "ARTICLE_EXCLUDES = []")
    blog.write_post("old/owl.md", "Birds", "Birds")
    stdout = run_command(blog, *RENAME).stdout
    assert "old/owl.md:3" in stdout
    assert "category/birds.html is still written" in stdout
