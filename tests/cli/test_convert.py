from blog import snapshot_directory
from in_process import create_hugo_site, read_terms, run_command

from pelican_nbcategory.content.taxonomy import Taxonomy


def test_convert_in_both_directions(tmp_path):
    site = create_hugo_site(tmp_path, a="Rye, Baking", b="Rye", c="Baking")
    run_command(site, "convert", "rye", "--to", "tag", "--yes")
    assert read_terms(site) == {"a": "Baking", "b": "", "c": "Baking"}
    assert read_terms(site, Taxonomy.TAG) == {"a": "Rye", "b": "Rye", "c": ""}
    run_command(site, "convert", "rye", "--to", "category", "--yes")
    assert read_terms(site) == {"a": "Baking, Rye", "b": "Rye", "c": "Baking"}
    assert set(read_terms(site, Taxonomy.TAG).values()) == {""}


def test_convert_to_second_category_on_pelican_changes_nothing(blog):
    blog.write_post("a.md", "Pottery", tags="clay")
    blog.write_post("b.md", "Pottery", "Baking", tags="clay")
    before = snapshot_directory(blog.content)
    error = run_command(blog, "convert", "clay", "--to", "category", "--yes", status=2).stderr
    assert "b.md would have the categories Baking and clay" in error
    assert snapshot_directory(blog.content) == before
