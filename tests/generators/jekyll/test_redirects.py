"""Redirects, against the real jekyll-redirect-from and jekyll-archives."""

import pytest
from blog import snapshot_directory
from generator_sites import GeneratorSite
from in_process import run_command

pytestmark = pytest.mark.generator

CONFIG = "url: https://example.org\npermalink: /:categories/:title/\n"
PLUGIN = "plugins: [jekyll-redirect-from]\n"
ARCHIVES = """plugins: [jekyll-redirect-from, jekyll-archives, jekyll-feed]
jekyll-archives: {enabled: [tags], permalinks: {tag: '/t/:name/'}}
feed: {tags: true}
"""


@pytest.fixture
def site(tmp_path):
    site = GeneratorSite(tmp_path / "site")
    site.write_file("_config.yml", CONFIG + PLUGIN)
    site.write_post("_posts/2020-01-01-rye.md", "category: One\ntags: [old]")
    return site


def rename(site, old_name, new_name, *options, status=0):
    return run_command(site, "rename", old_name, "--to", new_name, "--yes", *options, status=status)


def build_redirects(site):
    site.build_jekyll()
    return site.read_redirects("_site")


def test_plan_post_redirects_collapses_chain_and_undoes(site):
    site.write_post("_posts/2020-01-01-rye.md", "category: One\nredirect_from: /mine/")
    sources = snapshot_directory(site.root / "_posts")
    rename(site, "One", "Café Life", "--redirect")
    rename(site, "Café Life", "Three", "--redirect")
    rename(site, "Three", "One", "--redirect")
    old_files = ("mine/index.html", "café life/rye/index.html", "three/rye/index.html")
    assert build_redirects(site) == dict.fromkeys(old_files, "/one/rye/")
    for _ in range(3):
        run_command(site, "undo", "--yes")
    assert snapshot_directory(site.root / "_posts") == sources


def test_plan_page_redirects_archive_pages(site):
    site.write_file("_config.yml", CONFIG + ARCHIVES)
    output = rename(site, "old", "Rye & Co", "--tag", "--redirect").stdout
    assert "/feed/by_tag/old.xml" in output
    rename(site, "Rye & Co", "new", "--tag", "--redirect")
    assert build_redirects(site) == dict.fromkeys(
        ["t/old/index.html", "t/rye-co/index.html"], "/t/new/"
    )
    assert (site.root / "_site/t/new/index.html").exists()
    assert (site.root / "_site/feed/by_tag/new.xml").exists()
    rename(site, "new", "old", "--tag")
    assert build_redirects(site) == {"t/rye-co/index.html": "/t/old/"}


@pytest.mark.parametrize(
    ("config", "header", "cause"),
    [
        (CONFIG, "", "jekyll-redirect-from is not in `plugins`"),
        (CONFIG + PLUGIN + "safe: true", "", "jekyll-redirect-from is not in `plugins`"),
        (PLUGIN, "date: 2020-01-01 23:00:00 +0100", "Set `timezone`"),
        (PLUGIN + "timezone: UTC", "date: 03/04/2020", "write its `date`"),
    ],
)
def test_plan_redirects_impossible_redirect_is_refused(site, config, header, cause):
    site.write_file("_config.yml", config)
    site.write_post("_posts/2020-01-01-rye.md", f"category: One\n{header}")
    assert cause in rename(site, "One", "Two", "--redirect", status=2).stderr
