"""Behaviour that the Hugo and Jekyll adapters share."""

import pytest
from generator_sites import GeneratorSite

from pelican_nbcategory.generators.detection import locate_site, open_generator

TEXT = "---\ntitle: Rye\nseries: Loaves\ncategories: [Baking]\ntags: [a]\n---\nKnead it.\n"


@pytest.fixture(
    params=[
        ("hugo.toml", "content/posts/rye.md", "posts/rye.md"),
        ("_config.yml", "_posts/2020-01-01-rye.md", "_posts/2020-01-01-rye.md"),
    ],
    ids=["hugo", "jekyll"],
)
def get_other_content(request, tmp_path):
    config_name, file_path, post_path = request.param
    site = GeneratorSite(tmp_path / "site")
    site.write_file(config_name, "")
    site.write_file(file_path, TEXT)
    generator = open_generator(locate_site(site.root))
    return lambda text: generator.parse_post_state(post_path, text).other_content


@pytest.mark.parametrize(
    ("old", "new"),
    [("Knead", "Fold"), ("Loaves", "Buns"), ("series: Loaves\n", ""), ("Rye", "Spelt")],
)
def test_parse_post_state_detects_unrelated_change(get_other_content, old, new):
    assert get_other_content(TEXT.replace(old, new)) != get_other_content(TEXT)


@pytest.mark.parametrize(("old", "new"), [("Baking", "Bread"), ("[a]", "[a, b]")])
def test_parse_post_state_ignores_term_change(get_other_content, old, new):
    assert get_other_content(TEXT.replace(old, new)) == get_other_content(TEXT)
