"""The audit names drafts, so no arrangement of paths publishes it."""

import re
from pathlib import Path

import pytest
from blog import snapshot_directory
from in_process import run_audit, run_command

pytestmark = pytest.mark.slow

AT_ROOT = {"PATH": ".", "ARTICLE_PATHS": ["content"], "STATIC_EXCLUDES": ["output"]}
AT_ROOT |= {"IGNORE_FILES": ["output", "__pycache__"]}


@pytest.mark.parametrize(
    ("settings", "arguments"),
    [
        (AT_ROOT | {"STATIC_PATHS": ["."]}, []),
        (AT_ROOT | {"STATIC_PATHS": ["./"]}, []),
        (AT_ROOT | {"STATIC_PATHS": [".nbcategory"]}, []),
        ({"OUTPUT_PATH": "."}, []),
        ({}, ["-o", "."]),
        ({"THEME_STATIC_PATHS": ["../.nbcategory"], "THEME": "theme"}, []),
    ],
)
def test_state_directory_moves_out_of_published_paths(blog, settings, arguments):
    (blog.root / "theme").mkdir()
    run_audit(blog)  # An earlier folder moves too.
    blog.configure(**settings)
    for _ in range(2):
        log = blog.run_pelican(*arguments).stdout
    page = (blog.root / re.search(r"Audit: (.*)", log)[1]).resolve()
    assert page.is_file()
    assert not page.is_relative_to(blog.root)
    assert (
        blog.root / re.search(r"Audit: (.*)", run_command(blog, "audit").stdout)[1]
    ).resolve() == page
    assert not [name for name in snapshot_directory(blog.root) if Path(name).stem == "audit"]


def test_undo_follows_moved_state_directory(blog):
    before = snapshot_directory(blog.content)
    run_command(blog, "keep", "content/birds0.md")
    blog.configure(OUTPUT_PATH=".")
    run_command(blog, "undo")
    assert snapshot_directory(blog.content) == before


def test_static_symlink_does_not_publish_state_directory(blog):
    run_audit(blog)
    (blog.content / "images").mkdir()
    (blog.content / "images/link").symlink_to("../../.nbcategory")
    blog.build()
    assert not (blog.root / "output/images").exists()


@pytest.mark.parametrize(
    ("signal", "action"),
    [
        ("article_generator_pretaxonomy", "generator.articles.remove(post)"),
        ("article_generator_finalized", "generator.articles.remove(post)"),
        ("article_generator_pretaxonomy", "post.override_save_as = ''"),
        (
            "article_generator_pretaxonomy",
            "generator.articles.remove(post); generator.hidden_articles.append(post)",
        ),
    ],
)
def test_published_audit_omits_post_withheld_by_plugin(blog, signal, action):
    (blog.root / "embargo.py").write_text(
        "from pelican import signals\n"
        "def withhold(generator):\n"
        "    for post in [a for a in generator.articles if 'Secret' in a.title]:\n"
        f"        {action}\n"
        f"def register(): signals.{signal}.connect(withhold)\n"
    )
    blog.configure(PLUGINS=["embargo", "nbcategory"], PLUGIN_PATHS=["."])
    blog.configure(NBCATEGORY_AUDIT_SAVE_AS="audit.html")
    blog.write_post("wrong.md", "Baking", "Python")
    blog.build()
    before = (blog.root / "output/audit.html").read_text("utf-8")
    blog.write_post("a.md", "Baking", "Takeover", title="Secret")
    blog.build()
    assert (blog.root / "output/audit.html").read_text("utf-8") == before
