"""Site detection."""

import pytest
from generator_sites import GeneratorSite

from pelican_nbcategory.errors import UserError
from pelican_nbcategory.generators.detection import get_site_arguments, locate_site, open_generator

POST = "---\ncategories: [A]\n---\nText"


def write_site(tmp_path, files):
    site = GeneratorSite(tmp_path / "site")
    for path, text in files.items():
        site.write_file(path, text)
    return site.root


@pytest.mark.parametrize(
    ("files", "directory", "generator"),
    [
        ({"hugo.yaml": ""}, "content/posts", "Hugo"),
        ({"config.toml": 'baseurl = "/"'}, "content", "Hugo"),
        ({"config.json": '{"title": "T", "baseURL": "/"}'}, "content", "Hugo"),
        ({"config.toml": "", "archetypes/default.md": ""}, "content", "Hugo"),
        ({"config/_default/hugo.toml": ""}, "content", "Hugo"),
        ({"hugo.toml": ""}, "notes", ""),
        ({"config.toml": 'base_url = "/"\ntheme = "zola"'}, "content", ""),
        ({"config.toml": "[server]\nport = 1"}, "content", ""),
        ({"config.json": '{"baseURL": "/api"}'}, "posts", ""),
        ({"_config.yml": ""}, "_posts", "Jekyll"),
        ({"_config.toml": ""}, "blog/_posts", "Jekyll"),
        ({"_config.yml": "", "_posts/2020-01-01-a.md": POST}, "notes", ""),
        ({"_config.yml": "source_dir: source"}, "source/_posts", ""),
        ({"_config.yml": "title: A book", "_toc.yml": ""}, "chapters", ""),
        ({"pelicanconf.py": "", "hugo.toml": ""}, "content", ""),
    ],
)
def test_open_generator_content_directory(tmp_path, files, directory, generator):
    root = write_site(tmp_path, files | {f"{directory}/2020-01-01-a.md": POST})
    site = open_generator(locate_site(tmp_path, content=f"site/{directory}"))
    assert (site.name, site.list_paths()) == (generator, ["2020-01-01-a.md"])
    assert get_site_arguments(site.location, tmp_path) == {"--content": root / directory}


@pytest.mark.parametrize("config", ["hugo.toml", "config/_default/hugo.toml", "_config.yml"])
def test_locate_site_from_any_directory(tmp_path, config):
    others = {"themes/t/hugo.toml": "", "../.github/workflows/hugo.yml": "jobs:"}
    root = write_site(tmp_path, {config: "", "content/a.md": POST, "_posts/a.md": POST} | others)
    result = locate_site(root / "content")
    assert (result.root, result.settings_file) == (root, root / config)
    assert (
        locate_site(tmp_path, files=["site/content/a.md", ".github/workflows/hugo.yml"]) == result
    )
    assert locate_site(tmp_path, files=["README.md"]) == result
    assert locate_site(tmp_path, f"site/{config}") == result
    assert get_site_arguments(result, root) == {}
    assert get_site_arguments(result, tmp_path) == {"-s": root / config}


def test_locate_site_no_site(tmp_path):
    with pytest.raises(UserError, match="--content"):
        locate_site(
            write_site(tmp_path, {"_config.yml": "theme: jekyll-theme-cayman", "a.md": POST})
        )
