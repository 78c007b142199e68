import json

import pytest
from blog import generate_text, snapshot_directory

pytestmark = pytest.mark.slow
TEXT = f"Title: T\r\nDate: 2024-01-01\r\nCategory: Python\r\n\r\n{generate_text('Baking', 1, 25)}"


@pytest.mark.parametrize("command", ["check", "suggest"])
@pytest.mark.parametrize("name", ["baking0.md", "new directory/new.md"])
def test_stdin_filename_gives_result_of_saved_file(blog, command, name):
    before, arguments = snapshot_directory(blog.content), [command, "--format=json"]
    options = ["-", "--stdin-filename", f"content/{name}"]
    unsaved = blog.run_cli(*arguments, *options, stdin=TEXT, status=None)
    assert snapshot_directory(blog.content) == before
    saved = blog.run_cli(*arguments, blog.write_file(name, TEXT), status=unsaved.returncode)
    assert json.loads(unsaved.stdout) == json.loads(saved.stdout)
    assert json.loads(saved.stdout)["posts"][0]["suggestions"][0]["category"] == "Baking"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-"], "name its post with --stdin-filename"),
        (["content/baking0.md", "--stdin-filename=content/a.md"], "add - to the files"),
        (["-", "--stdin-filename=content"], "is a directory"),
        (["-", "--stdin-filename=elsewhere/a.md"], "would not be one of the site's articles"),
    ],
)
def test_stdin_filename_usage_errors(blog, arguments, message):
    assert message in blog.run_cli("check", *arguments, stdin=TEXT, status=2).stderr


def test_stdin_filename_prints_no_command_for_unsaved_text(blog):
    process = blog.run_cli("check", "--stdin-filename=content/baking0.md", stdin=TEXT, status=1)
    assert (
        process.stdout
        == "content/baking0.md:3: mismatch: filed under Python, but it reads like Baking\n"
    )
