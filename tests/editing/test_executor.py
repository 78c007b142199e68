import os

import pytest
from blog import generate_text
from in_process import run_command

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and a shell")


@posix_only
def test_execute_preserves_mode_and_symbolic_link(blog, tmp_path):
    target = blog.write_post("wrong.md", "Baking", "Python").rename(tmp_path / "elsewhere.md")
    target.chmod(0o640)
    (link := blog.content / "link.md").symlink_to(target)
    run_command(blog, "apply", link)
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)
    assert "Category: Baking" in target.read_text()


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="needs extended attributes")
def test_execute_preserves_extended_attributes(blog):
    file = blog.write_post("wrong.md", "Baking", "Python")
    try:
        os.setxattr(file, "user.colour", b"red")
    except OSError:
        pytest.skip("the file system has no extended attributes")
    for command in (["apply", file], ["undo"]):
        run_command(blog, *command)
        assert os.getxattr(file, "user.colour") == b"red"


def test_dry_run_creates_no_temporary_file(blog):
    blog.write_post("wrong.md", "Baking", "Python")
    run_command(blog, "check", status=1)
    directories = blog.content, blog.root / ".nbcategory"
    mtimes = [directory.stat().st_mtime_ns for directory in directories]
    for command in (
        ["apply", "content/wrong.md"],
        ["keep", "content"],
        ["rename", "Birds", "--to=Fowl"],
    ):
        assert "Would change" in run_command(blog, *command, "--dry-run").stdout
    assert [directory.stat().st_mtime_ns for directory in directories] == mtimes


@pytest.mark.slow
def test_execute_preserves_file_date_and_invalidates_pelican_cache(blog):
    blog.configure(DEFAULT_DATE="fs", ARTICLE_SAVE_AS="{date:%Y}/{slug}.html")
    blog.configure(CACHE_CONTENT=True, LOAD_CONTENT_CACHE=True, DELETE_OUTPUT_DIRECTORY=True)
    file = blog.write_file("old.md", f"Title: Old\nCategory: Python\n\n{generate_text('Baking')}")
    os.utime(file, (1_560_000_000,) * 2)
    for command, category in (
        (["keep", file], "Python"),
        (["apply", file, "--category=Birds"], "Birds"),
        (["undo"], "Python"),
    ):
        run_command(blog, *command)
        blog.build("-e", "PLUGINS=[]")
        assert (
            f"category/{category.lower()}.html"
            in (blog.root / "output/2019/old.html").read_text().partition("<article")[2]
        )
