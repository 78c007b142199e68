import sys

import pytest
from blog import INTERRUPTED_CLI_TEMPLATE, run_process, snapshot_directory
from in_process import read_terms, run_command

RENAME = ("rename", "Birds", "--to", "Fowl", "--yes")
FAULTS = {"kill": ("os._exit(9)", 9), "full disk": ("raise OSError(28, 'No space')", 2)}
CATEGORY_URLS = dict.fromkeys(["ARTICLE_URL", "ARTICLE_SAVE_AS"], "{category}/{slug}.html")


def test_undo_restores_each_change_byte_for_byte(blog):
    file = blog.content / "birds0.md"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b" \r\n"))
    states = []
    for command in (RENAME, ("keep", file), ("apply", file, "--category=Python")):
        states.append(snapshot_directory(blog.content))
        run_command(blog, *command)
    assert "-Category: Python" in run_command(blog, "undo", "--dry-run").stdout
    for state in reversed(states):
        run_command(blog, "undo")
        assert snapshot_directory(blog.content) == state
    assert "nothing to undo" in run_command(blog, "undo", status=2).stderr


@pytest.mark.parametrize("command", [RENAME, ("keep", "content/birds0.md")])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b".\n", b". A new ending.\n"),
        (b"Title:", b"Summary: New\nTitle: My"),
        (b"2024-01-01\n", b"2025-01-01\nTags: new\n"),
        (b"\n", b"\r\n"),
    ],
)
def test_undo_preserves_later_edits(blog, command, old, new):
    file = blog.content / "birds0.md"
    original = file.read_bytes()
    run_command(blog, *command)
    file.write_bytes(file.read_bytes().replace(old, new))
    run_command(blog, "undo")
    assert file.read_bytes() == original.replace(old, new)


def test_undo_reports_conflicts(blog):
    before = snapshot_directory(blog.content)
    run_command(blog, *RENAME)
    edited = blog.write_post("birds0.md", "Birds", "Garden").read_bytes()
    (blog.content / "birds1.md").unlink()
    output = run_command(blog, "undo", status=2).stderr
    assert "birds0.md: left alone: the same lines have been edited since" in output
    assert "It used to have “Category: Birds”" in output
    del before["birds1.md"]
    assert snapshot_directory(blog.content) == before | {"birds0.md": edited}


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("write", [1, 2, 4])
def test_undo_after_interrupted_write(blog, fault, write):
    run_command(blog, "check")
    before, (action, status) = snapshot_directory(blog.content), FAULTS[fault]
    run_process(
        [sys.executable, "-c", INTERRUPTED_CLI_TEMPLATE.format(action), write, *RENAME],
        blog.root,
        status=status,
    )
    posts = {
        path: data for path, data in snapshot_directory(blog.content).items() if path in before
    }
    assert {path: data.replace(b"Fowl", b"Birds") for path, data in posts.items()} == before
    assert sum(b"Fowl" in data for data in posts.values()) == max(write - 2, 0)
    run_command(blog, "undo", status=None)
    assert snapshot_directory(blog.content) == before


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_undo_resumes_after_interruption(blog, fault):
    before, (action, status) = snapshot_directory(blog.content), FAULTS[fault]
    run_command(blog, *RENAME)
    run_process(
        [sys.executable, "-c", INTERRUPTED_CLI_TEMPLATE.format(action), 2, "undo"],
        blog.root,
        status=status,
    )
    run_command(blog, "undo")
    assert snapshot_directory(blog.content) == before


@pytest.mark.parametrize("cause", ["stash", "move"])
def test_undo_keeps_record_of_post_that_it_cannot_restore(blog, cause):
    before, file = snapshot_directory(blog.content), blog.content / "birds0.md"
    run_command(blog, *RENAME)
    edited = file.read_bytes()
    file.write_bytes(before["birds0.md"]) if cause == "stash" else file.unlink()
    for _ in range(2):
        assert "kept for 1 file" in run_command(blog, "undo", status=2).stderr
    file.write_bytes(edited)
    run_command(blog, "undo")
    assert snapshot_directory(blog.content) == before


def test_undo_list_id_and_discard(blog):
    run_command(blog, *RENAME)
    run_command(blog, "rename", "Cycling", "--to", "Bikes", "--yes")
    newest, oldest = run_command(blog, "undo", "--list").stdout.splitlines()
    assert newest.endswith("rename Cycling to Bikes (6 files)")
    run_command(blog, "undo", entry_id := oldest.split()[0])
    assert "has no change" in run_command(blog, "undo", entry_id, status=2).stderr
    run_command(blog, "undo", "--discard")
    assert "nothing to undo" in run_command(blog, "undo", "--list").stdout
    assert set(read_terms(blog).values()) == {"Baking", "Python", "Bikes", "Birds"}


def test_undo_announces_reversal_of_its_own_move(blog):
    blog.configure(**CATEGORY_URLS)
    file = blog.write_post("rye.md", "Baking", "Cycling", slug="rye")
    run_command(blog, "apply", file, "--category=Baking", "--change-url")
    run_command(blog, "undo", answers="n\n", status=2)
    assert "baking/rye.html -> cycling/rye.html" in run_command(blog, "undo").stdout
    assert read_terms(blog)["rye"] == "Cycling"


@pytest.mark.parametrize("option", ["--keep-url", "--change-url"])
def test_undo_needs_url_policy_for_post_published_since(blog, option):
    blog.configure(**CATEGORY_URLS)
    file = blog.write_post("rye.md", "Baking", "Cycling", slug="rye", status="draft")
    run_command(blog, "apply", file, "--category=Baking")
    file.write_text(file.read_text().replace("Status: draft", "Status: published"))
    assert "from baking/rye.html to cycling/rye.html" in run_command(blog, "undo", status=2).stderr
    run_command(blog, "undo", option)
    assert read_terms(blog)["rye"] == "Cycling"
    assert ("Url: baking/rye.html" in file.read_text()) is (option == "--keep-url")


def test_undo_force_skips_failed_check(blog):
    before = snapshot_directory(blog.content)
    run_command(blog, *RENAME)
    (blog.root / "publishconf.py").write_text("raise KeyError('SITE_URL')")
    assert "publishconf.py" in run_command(blog, "undo", status=2).stderr
    assert "not checked" in run_command(blog, "undo", "--force").stdout
    assert snapshot_directory(blog.content) == before


def test_undo_keeps_redirects_until_every_post_is_restored(blog):
    blog.configure(**CATEGORY_URLS)
    run_command(blog, *RENAME, "--redirect")
    redirects_file, file = blog.root / "nbcategory-redirects.txt", blog.content / "birds0.md"
    moved_file = file.rename(blog.root / "moved.md")
    run_command(blog, "undo", status=2)
    assert redirects_file.exists()
    moved_file.rename(file)
    run_command(blog, "undo")
    assert not redirects_file.exists()
