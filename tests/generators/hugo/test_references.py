"""An edit is refused exactly when a reference would make the real `hugo` fail."""

import pytest
from in_process import create_hugo_site, run_command

pytestmark = pytest.mark.generator


def assert_refused_if_build_fails(site, new_name, *, fails):
    site.build_hugo()
    result = run_command(site, "rename", "Rye Bread", "--to", new_name, "--yes", status=None)
    assert result.returncode == (2 if fails else 0), result.stdout + result.stderr
    site.write_post("content/posts/a.md", f"categories: [{new_name}]")
    assert bool(site.run_generator("hugo", status=None).returncode) == fails
    return result


@pytest.mark.parametrize(
    ("body", "fails"),
    [
        ('{{< relref "/categories/rye-bread" >}}', True),
        ('{{% ref "/Categories/Rye Bread/#top" %}}', True),
        ("{{< relref `../categories/rye-bread/_index.md` >}}", True),
        ('{{< ref lang="en" path="categories/rye-bread" >}}', True),
        ("```\n{{<ref rye-bread>}}\n```", True),
        ('{{</* ref "/categories/rye-bread" */>}}', False),
        ('{{< ref "/categories/rye-bread-2" >}}', False),
    ],
)
def test_find_references_shortcode(tmp_path, body, fails):
    site = create_hugo_site(tmp_path, a="Rye Bread", b="Rye Bread 2")
    site.write_file("content/posts/link.md", f"---\ntitle: Link\n---\n{body}\n")
    result = assert_refused_if_build_fails(site, "Loaves", fails=fails)
    assert ("content/posts/link.md:" in result.stderr) == fails


@pytest.mark.parametrize("directory", ["", "themes/t/"])
def test_find_references_template(tmp_path, directory):
    site = create_hugo_site(tmp_path, a="Rye Bread")
    site.write_file("hugo.toml", "theme = 't'" if directory else "")
    site.write_file(f"{directory}layouts/404.html", '\n{{ relref . "/categories/rye-bread" }}')
    assert "layouts/404.html:2" in assert_refused_if_build_fails(site, "Loaves", fails=True).stderr


def test_find_references_non_fatal_lookups_are_listed(tmp_path):
    site = create_hugo_site(tmp_path, a="Rye Bread")
    menu = "[[menus.main]]\nname = 'M'\npageRef = 'categories/Rye Bread'"
    site.write_file("hugo.toml", f"refLinksErrorLevel = 'WARNING'\n{menu}")
    site.write_file("content/posts/link.md", '---\ntitle: Link\n---\n{{< ref "rye-bread" >}}')
    output = assert_refused_if_build_fails(site, "Loaves", fails=False).stdout
    assert "hugo.toml:4" in output
    assert "content/posts/link.md:4" in output


@pytest.mark.parametrize(("directory", "fails"), [("notes", True), ("posts", False)])
def test_find_references_new_term_makes_name_ambiguous(tmp_path, directory, fails):
    site = create_hugo_site(tmp_path, a="Rye Bread", loaves="Other")
    site.write_file(f"content/{directory}/link.md", '---\ntitle: L\n---\n{{< ref "loaves" >}}')
    assert_refused_if_build_fails(site, "Loaves", fails=fails)
