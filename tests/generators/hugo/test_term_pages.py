"""Term pages and their aliases, against the real `hugo`."""

import pytest
from blog import snapshot_directory
from in_process import create_hugo_site, run_command

from pelican_nbcategory.generators.detection import locate_site, open_generator

pytestmark = pytest.mark.generator

BASE_URL = 'baseURL = "https://example.org/"\n'
LANGUAGES = "[languages.en]\nweight = 1\n[languages.fr]\nweight = 2\n"


def rename(site, old_name, new_name, *options, status=0):
    return run_command(site, "rename", old_name, "--to", new_name, "--yes", *options, status=status)


def build_redirects(site):
    site.build_hugo()
    redirects = site.read_redirects("public")
    redirects.pop("en/index.html", None)  # Hugo's own, on a multilingual site
    return redirects


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("", {"categories/c#/index.html": "/categories/café-life/"}),
        ("uglyURLs = true", {"categories/c#.html": "/categories/café-life.html"}),
        ("[permalinks.term]\ncategories = '/c/:slug/'", {"c/c/index.html": "/c/café-life/"}),
        ("disablePathToLower = true", {"categories/C#/index.html": "/categories/Café-Life/"}),
        (
            LANGUAGES,
            {
                "categories/c#/index.html": "/categories/café-life/",
                "fr/categories/c#/index.html": "/fr/categories/café-life/",
            },
        ),
    ],
)
def test_plan_aliases_redirects_old_page_and_undoes(tmp_path, config, expected):
    site = create_hugo_site(tmp_path, **{"a": "'C#'", "a.fr": "'C#'"})
    site.write_file("hugo.toml", BASE_URL + config)
    sources = snapshot_directory(site.root / "content")
    rename(site, "C#", "Café Life", "--redirect")
    assert build_redirects(site) == expected
    run_command(site, "undo", "--yes")
    assert snapshot_directory(site.root / "content") == sources


@pytest.mark.parametrize("config", ["", "defaultContentLanguageInSubdir = true"])
def test_plan_aliases_collapses_chain(tmp_path, config):
    site, prefix = create_hugo_site(tmp_path, a="One"), "en/" if config else ""
    site.write_file("hugo.toml", BASE_URL + config)

    def build_term_redirects():
        pairs = (pair for pair in build_redirects(site).items() if pair[0] != "index.html")
        return {
            old.removeprefix(f"{prefix}categories/").removesuffix("/index.html"): new.split("/")[-2]
            for old, new in pairs
        }

    rename(site, "One", "Two", "--redirect")
    rename(site, "Two", "Three", "--redirect")
    assert build_term_redirects() == {"one": "three", "two": "three"}
    rename(site, "Three", "One")
    assert build_term_redirects() == {"two": "one"}
    assert [file.parent.name for file in site.root.glob("content/categories/*/*")] == ["one"]


def test_plan_aliases_replaces_stale_alias(tmp_path):
    site = create_hugo_site(tmp_path, a="One")
    rename(site, "One", "Two", "--redirect")
    site.write_post("content/posts/b.md", "categories: [One]")
    rename(site, "One", "Other", "--redirect")
    assert build_redirects(site) == {"categories/one/index.html": "/categories/other/"}
    assert "/one/" not in (site.root / "content/categories/two/_index.md").read_text()


def test_plan_aliases_extends_existing_term_file(tmp_path):
    site = create_hugo_site(tmp_path, a="Old", b="New")
    text = '+++\ntitle = "Mine"\naliases = ["/x/"{}]\n+++\nText\n'
    file = site.write_file("content/categories/new/_index.md", text.format(""))
    rename(site, "Old", "New", "--redirect")
    assert file.read_text() == text.format(', "/categories/old/"')
    assert set(build_redirects(site)) == {"x/index.html", "categories/old/index.html"}


@pytest.mark.parametrize(
    ("config", "cause"),
    [("disableAliases = true", "disableAliases"), ("ignoreFiles = ['_index']", "ignoreFiles")],
)
def test_plan_aliases_impossible_redirect_is_refused(tmp_path, config, cause):
    site = create_hugo_site(tmp_path, a="Old")
    site.write_file("hugo.toml", BASE_URL + config)
    assert cause in rename(site, "Old", "New", "--redirect", status=2).stderr


def test_list_pages_unknown_url_is_refused(tmp_path):
    site = create_hugo_site(tmp_path, a="Old")
    site.write_file("hugo.toml", "[permalinks]\ncategories = '/:year/:slug/'")
    assert "`permalinks` has /:year/:slug/" in rename(site, "Old", "New", status=2).stderr


def test_create_term_slug_follows_url(tmp_path):
    site = create_hugo_site(tmp_path)

    def get_slugs():
        generator = open_generator(locate_site(site.root))
        return [generator.create_category(name).slug for name in ("C", "C#", "Food/Rye Bread")]

    assert get_slugs() == ["c", "c#", "food/rye-bread"]
    site.write_file("hugo.toml", "[permalinks]\ncategories = '/c/:slug/'")
    assert get_slugs() == ["c", "c", "food/rye-bread"]
    site.write_post("content/categories/c#/_index.md", "url: /c/c-sharp/")
    assert get_slugs() == ["c", "c-sharp", "food/rye-bread"]
