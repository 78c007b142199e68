import json
import os
from pathlib import Path

import pytest
from blog import run_process, snapshot_directory
from in_process import run_command

from pelican_nbcategory.editing import journal
from pelican_nbcategory.generators.detection import locate_site, open_generator

RENAME = ("rename", "Birds", "--to", "Fowl", "--yes")
# Written by release 0.2.0 for `rename Birds --to Fowl --change-url` on VERSION_1_POSTS.
VERSION_1_ENTRY = Path(__file__).with_name("fixtures") / "journal_entry_version_1.json"
VERSION_1_POSTS = {
    "wren.md": b"Title: Wren\nDate: 2024-01-01\nCategory: Birds\nTags: song\n\nA small bird.\n",
    "heron.md": "\ufeffTitle: Héron\r\nDate: 2024-01-01\r\nCategory: birds\r\n\r\n".encode()
    + b"A tall bird.\r\n",
}


def write_version_1_site(blog, entry):
    blog.configure(ARTICLE_URL="{category}/{slug}.html", ARTICLE_SAVE_AS="{category}/{slug}.html")
    for path, source in VERSION_1_POSTS.items():
        blog.write_file(path, source.replace(b"Birds", b"Fowl").replace(b"birds", b"Fowl"))
    entry_file = blog.root / ".nbcategory/undo/00000001-00000000.json"
    entry_file.parent.mkdir(parents=True)
    entry_file.write_bytes(entry)
    return entry_file


def test_load_entry_version_1_restores_every_byte(empty_blog):
    entry_file = write_version_1_site(empty_blog, VERSION_1_ENTRY.read_bytes())
    assert "rename Birds to Fowl (2 files)" in run_command(empty_blog, "undo", "--list").stdout
    run_command(empty_blog, "undo")
    assert snapshot_directory(empty_blog.content) == VERSION_1_POSTS
    assert not entry_file.exists()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (json.dumps({"version": journal.VERSION + 1}), "upgrade"),
        ("{", "damaged"),
        ("[]", "damaged"),
    ],
)
def test_load_entry_keeps_unreadable_file(empty_blog, entry, message):
    entry_file = write_version_1_site(empty_blog, entry.encode())
    assert message in run_command(empty_blog, "undo", status=2).stderr
    assert entry_file.exists()


def test_prune_entries_keeps_newest(blog, monkeypatch):
    monkeypatch.setattr(journal, "MAX_ENTRY_COUNT", 2)
    for name in ("Ale", "Beer", "Cider"):
        run_command(blog, "apply", "content/birds0.md", "--category", name)
    lines = run_command(blog, "undo", "--list").stdout.splitlines()
    assert [line.split()[4] for line in lines] == ["Cider", "Beer"]


@pytest.mark.parametrize("command", [("rename", "Fowl", "--to", "Hens", "--yes"), ("undo",)])
def test_acquire_lock_excludes_other_writers(blog, monkeypatch, command):
    run_command(blog, *RENAME)
    before = snapshot_directory(blog.content)
    monkeypatch.setattr(journal, "LOCK_TIMEOUT_SECONDS", 0)
    with journal.Journal(open_generator(locate_site(blog.root))).acquire_lock():
        assert "another nbcategory command" in run_command(blog, *command, status=2).stderr
    assert snapshot_directory(blog.content) == before


@pytest.mark.slow
def test_save_entry_is_private(blog):
    run_process(["git", "init", "-q"], blog.root)
    (blog.root / ".nbcategory").mkdir()
    (blog.root / ".nbcategory/.gitignore").write_text("/.gitignore\n/audit.html\n")  # release 0.1
    run_command(blog, *RENAME)
    (entry_file,) = (blog.root / ".nbcategory/undo").glob("*.json")
    assert os.name != "posix" or entry_file.stat().st_mode & 0o077 == 0
    assert "nbcategory" not in run_process(["git", "status", "--short", "-uall"], blog.root).stdout
    assert (blog.content / "birds0.md").read_text().splitlines()[-1] not in entry_file.read_text()
