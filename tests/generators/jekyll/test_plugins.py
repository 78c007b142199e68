"""Edits are refused, and the cause is named, where a Jekyll setting or plugin is not modelled."""

import pytest
from generator_sites import GeneratorSite
from in_process import run_command

GENERATOR_PLUGIN = "class Pages < Jekyll::Generator\n  def generate(site) = site.categories\nend"
FILTER_PLUGIN = "module Cloud\n  def cloud(site) = site.categories\nend"
RENAME = ("rename", "Old", "--to", "New", "--yes", "--change-url")


def create_site(tmp_path, files):
    site = GeneratorSite(tmp_path / "site")
    for path, text in ({"_config.yml": ""} | files).items():
        site.write_file(path, text)
    site.write_post("_posts/2020-01-01-a.md", "category: Old\ntags: [Old]")
    return site


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"_config.yml": "limit_posts: 5"}, "`limit_posts`"),
        ({"_config.yml": "encoding: windows-1252"}, "`encoding: windows-1252`"),
        ({"_config.yml": "autopages: {enabled: true}"}, "`autopages`"),
        ({"_config.yml": "plugins: [jekyll-category-pages]"}, "jekyll-category-pages"),
        ({"Gemfile": "group :jekyll_plugins do\n  gem 'jekyll-polyglot'\nend"}, "jekyll-polyglot"),
        ({"_plugins/pages.rb": GENERATOR_PLUGIN}, "_plugins/pages.rb"),
        ({"_config.production.yml": "permalink: pretty"}, "`permalink` in _config.production.yml"),
        (
            {"_config.yml": "theme: t\njekyll-archives: {enabled: all, slug_mode: latin}"},
            "`slug_mode: latin`",
        ),
    ],
)
def test_validate_editing_unsupported_feature(tmp_path, files, cause):
    site = create_site(tmp_path, files)
    assert cause in run_command(site, *RENAME, status=2).stderr
    assert "category: Old" in (site.root / "_posts/2020-01-01-a.md").read_text()


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"_config.yml": "plugins: [jekyll-seo-tag, jekyll-sitemap]"}, ["--tag"]),
        ({"_plugins/cloud.rb": FILTER_PLUGIN}, []),
        ({"_plugins/pages.rb": GENERATOR_PLUGIN}, ["--tag"]),
        ({"_config.prod.yml": "url: https://example.org\nfuture: false"}, []),
        ({"_config.dev.yml": "future: true"}, []),
    ],
)
def test_validate_editing_accepts_unrelated_plugins(tmp_path, files, options):
    site = create_site(tmp_path, files)
    run_command(site, *RENAME, *options)
    assert "New" in (site.root / "_posts/2020-01-01-a.md").read_text()
