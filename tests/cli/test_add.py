from in_process import create_hugo_site, read_terms, run_command

from pelican_nbcategory.content.taxonomy import Taxonomy


def test_add_category_keeps_the_others(tmp_path):
    site = create_hugo_site(tmp_path, a="Baking", b="travel, Baking", c="", d="Travel", e="Travel")
    run_command(site, "add", "TRAVEL", *(f"content/posts/{stem}.md" for stem in "abc"))
    assert list(read_terms(site).values())[:3] == ["Baking, Travel", "travel, Baking", "Travel"]


def test_add_tag_from_category_needs_confirmation(blog):
    arguments = ("add", "nature", "--from", "Birds", "--tag")
    assert "Add --yes to change 3 posts" in run_command(blog, *arguments, status=2).stderr
    run_command(blog, *arguments, "--yes")
    tagged = {stem: tags for stem, tags in read_terms(blog, Taxonomy.TAG).items() if tags}
    assert tagged == dict.fromkeys(["birds0", "birds1", "birds2"], "nature")


def test_add_refuses_second_category_on_pelican(blog):
    error = run_command(blog, "add", "Python", "content/birds0.md", status=2).stderr
    assert "Pelican allows one category per post" in error
    assert read_terms(blog)["birds0"] == "Birds"


def test_add_requires_posts(blog):
    assert "Name the posts" in run_command(blog, "add", "nature", "--tag", status=2).stderr
