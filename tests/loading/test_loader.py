"""Overlays, partial reloads and changed settings in one process."""

import copy
import os
import random

import pytest
from blog import TOPICS, generate_text, snapshot_directory
from in_process import create_hugo_site, run_command

from pelican_nbcategory.application.workspace import Workspace
from pelican_nbcategory.errors import UserError
from pelican_nbcategory.generators.detection import locate_site
from pelican_nbcategory.loading.cache import serialize_counts

RETITLE_PLUGIN = """
from pelican import signals
def set_title(_, metadata): metadata["title"] = {!r}
def register(): signals.article_generator_context.connect(set_title)
"""


@pytest.fixture
def blog(empty_blog):
    return empty_blog.write_posts({"Baking": 3, "Python": 2})


def open_workspace(blog):
    return Workspace(locate_site(blog.root))


def describe_site(site):
    counts = {name: bytes(data) for name, data in serialize_counts(site.corpus).items()}
    return site.posts, site.digests, site.excluded_count, counts


def create_source(rng):
    topic = rng.choice(list(TOPICS))
    status = rng.choice(["published", "published", "draft", "skip", "invalid"])
    header = f"Title: {topic}\nDate: 2024-01-01\nCategory: {topic}\nStatus: {status}"
    return f"{header}\n\n{generate_text(topic, rng.randrange(2), 5)}".encode()


@pytest.mark.parametrize("seed", range(3))
def test_set_overlay_equals_saving_the_files(blog, seed):
    blog.configure(NBCATEGORY_EXCLUDE=["old*"], ARTICLE_EXCLUDES=["notes"])
    rng, workspace = random.Random(seed), open_workspace(blog)
    paths = ["baking0.md", "python1.md", "a/new.md", "old.md", "notes/a.md", ".a.md", "a.txt"]
    for _ in range(4):
        overlay = {path: create_source(rng) for path in rng.sample(paths, rng.randrange(5))}
        workspace.set_overlay(overlay)
        originals = snapshot_directory(blog.content)
        for path, source in overlay.items():
            blog.write_file(path, source)
        assert describe_site(workspace.site) == describe_site(open_workspace(blog).site)
        for path in overlay:
            (blog.content / path).unlink()
        for path, source in originals.items():
            blog.write_file(path, source)


def test_set_overlay_reads_no_other_file_and_is_not_cached(blog):
    workspace = open_workspace(blog)
    saved_site, overlay = workspace.site, {"baking0.md": b"Title: Unsaved\n\nText"}
    state = snapshot_directory(blog.root / ".nbcategory")
    blog.write_post("python0.md", "Python", "Changed")
    assert workspace.set_overlay(overlay)
    assert not workspace.set_overlay(overlay)
    assert workspace.site.posts[1:] == saved_site.posts[1:]
    assert workspace.refresh()
    assert workspace.site.read_source("baking0.md") == overlay["baking0.md"]
    workspace.set_overlay({})
    assert workspace.site.posts[0] == saved_site.posts[0]
    assert snapshot_directory(blog.root / ".nbcategory") == state


def test_set_overlay_of_unsaved_file_with_fs_dates(blog):
    blog.configure(DEFAULT_DATE="fs")
    workspace = open_workspace(blog)
    workspace.set_overlay({"a.md": b"Title: New\n\nText"})
    assert (workspace.site.posts[0].title, workspace.site.posts[0].status) == ("New", "published")


def test_refresh_with_paths_reads_only_those(blog):
    workspace = open_workspace(blog)
    original_site, view = workspace.site, copy.copy(workspace)
    for path in ("baking0.md", "baking1.md"):
        blog.write_post(path, "Birds", "Birds")
    assert workspace.refresh(["baking0.md"])
    assert [post.categories[0].name for post in workspace.site.posts[:2]] == ["Birds", "Baking"]
    assert view.site is original_site
    assert workspace.refresh()
    assert describe_site(workspace.site) == describe_site(open_workspace(blog).site)


@pytest.mark.parametrize(
    ("code", "file", "text"),
    [
        ("from local import *", "local.py", "SITENAME = 'New'"),
        ("SITENAME = open('local.py').read()", "local.py", "New"),
        ("import os\nif os.path.exists('flag'): SITENAME = 'New'", "flag", ""),
        ("", "pelicanconf.py", "SITENAME = 'New'\nPLUGINS = []"),
    ],
)
def test_refresh_reloads_changed_settings(blog, code, file, text):
    (blog.root / "local.py").write_text("")
    blog.configure(f"import sys\nsys.path.append('.')\n{code}")
    workspace = open_workspace(blog)
    assert workspace.site.name != "New"
    run_command(blog, "audit")
    assert not workspace.has_stale_settings()
    (blog.root / file).write_text(text)
    assert workspace.has_stale_settings()
    assert workspace.refresh()
    assert (workspace.site.name, workspace.has_stale_settings()) == ("New", False)


def test_refresh_reloads_and_disconnects_plugin(blog):
    (plugin := blog.root / "retitle.py").write_text(RETITLE_PLUGIN.format("One"))
    blog.configure(PLUGINS=["retitle"], PLUGIN_PATHS=["."])
    workspace = open_workspace(blog)
    assert workspace.site.posts[0].title == "One"
    plugin.write_text(RETITLE_PLUGIN.format("Two"))
    workspace.refresh()
    assert workspace.site.posts[0].title == "Two"
    blog.configure(PLUGINS=[])
    workspace.refresh()
    assert workspace.site.posts[0].title.endswith("baking0")


def test_refresh_keeps_state_while_settings_are_broken(blog):
    workspace, working_directory = open_workspace(blog), os.getcwd()
    site = workspace.site
    blog.configure("SITENAME = (")
    for _ in range(2):
        with pytest.raises(UserError, match=r"pelicanconf\.py:\d+.*SyntaxError"):
            workspace.refresh()
    assert (workspace.site, os.getcwd()) == (site, working_directory)
    blog.configure(SITENAME="Fixed")
    workspace.refresh()
    assert workspace.site.name == "Fixed"


def test_has_stale_settings_on_hugo_site(tmp_path):
    site = create_hugo_site(tmp_path, a="Birds")
    workspace = open_workspace(site)
    assert workspace.site.posts
    site.write_post("content/posts/b.md", "title: b")
    assert not workspace.has_stale_settings()
    site.write_file("hugo.toml", 'title = "New"\n')
    assert workspace.has_stale_settings()


def test_load_site_does_not_open_oversize_post(blog, monkeypatch):
    os.truncate(blog.content / "baking0.md", 600_000_000)
    original_open = open

    def open_other_file(file, *args, **kwargs):
        assert not str(file).endswith("baking0.md")
        return original_open(file, *args, **kwargs)

    monkeypatch.setattr("builtins.open", open_other_file)
    assert "limit of 20 MB" in open_workspace(blog).site.posts[0].read_error
