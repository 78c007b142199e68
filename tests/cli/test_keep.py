import pytest
from in_process import audit_posts, create_hugo_site, run_command


@pytest.mark.parametrize(("category", "line"), [("Python", "Python"), (None, "none")])
def test_keep_confirms_until_category_changes(blog, category, line):
    file = blog.write_post("odd.md", "Baking", category)
    run_command(blog, "keep", file)
    assert f"\nCategory-Confirmed: {line}\n\n" in file.read_text()
    assert audit_posts(blog)["odd.md"]["verdict"] == "confirmed"
    run_command(blog, "apply", file, "--category", "Cycling")
    assert audit_posts(blog)["odd.md"]["verdict"] == "mismatch"
    run_command(blog, "keep", file)
    assert file.read_text().count("Category-Confirmed") == 1


def test_keep_lists_every_category_and_follows_rename(tmp_path):
    site = create_hugo_site(tmp_path, a="Baking, Rye", b="Baking")
    run_command(site, "keep", file := site.root / "content/posts/a.md")
    run_command(site, "rename", "Rye", "--to", "Bread", "--yes")
    assert "Baking, Bread" in file.read_text().partition("confirmed:")[2]
    assert audit_posts(site)["posts/a.md"]["verdict"] == "confirmed"
    run_command(site, "add", "Travel", file)
    assert audit_posts(site)["posts/a.md"]["verdict"] != "confirmed"
