import pytest
from in_process import create_hugo_site, read_terms, run_command

from pelican_nbcategory.content.taxonomy import Taxonomy


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ([], {"a": "Travel", "b": "", "c": "Foodies"}),
        (["content/posts/a.md"], {"a": "Travel", "b": "Food/Bread", "c": "Foodies"}),
    ],
)
def test_remove_category_and_its_children(tmp_path, files, expected):
    site = create_hugo_site(tmp_path, a="Food, Travel", b="Food/Bread", c="Foodies")
    run_command(site, "remove", "food", *files, "--yes")
    assert read_terms(site) == expected


def test_remove_last_tag_deletes_only_its_line(blog):
    file = blog.write_post("a.md", "Birds", "Birds", tags="wren", slug="a")
    expected = file.read_text().replace("Tags: wren\n", "")
    run_command(blog, "remove", "wren", "--tag", "--yes")
    assert (file.read_text(), read_terms(blog, Taxonomy.TAG)["a"]) == (expected, "")


def test_remove_announces_fallback_to_directory(empty_blog):
    empty_blog.write_posts(use_directories=True)
    file = empty_blog.write_post("Birds/a.md", "Birds", "Wrens")
    assert "so in Birds by its path" in run_command(empty_blog, "remove", "Wrens", file).stdout
    assert (
        "comes from its path" in run_command(empty_blog, "remove", "Birds", file, status=2).stderr
    )
    assert read_terms(empty_blog)["a"] == "Birds"


def test_remove_unknown_name_is_an_error(blog):
    error = run_command(blog, "remove", "Bird", "content/birds0.md", status=2).stderr
    assert "No post has the category 'Bird'" in error
