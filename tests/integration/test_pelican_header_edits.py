"""The header editor, verified with Pelican's readers."""

import difflib
import random

import pytest
from blog import Blog

from pelican_nbcategory.application.editing import (
    execute_changes,
    execute_undo,
    plan_changes,
    plan_undo,
)
from pelican_nbcategory.application.workspace import Workspace
from pelican_nbcategory.content.taxonomy import Taxonomy
from pelican_nbcategory.editing.operations import ReplaceTerms
from pelican_nbcategory.errors import UserError
from pelican_nbcategory.generators.detection import locate_site

pytestmark = pytest.mark.slow

YAML_READER = (
    "from pelican.plugins.yaml_metadata.yaml_metadata import YAMLMetadataReader\n"
    "READERS = {'md': YAMLMetadataReader}\n"
)
BODY = "Category: not this\n"
HTML = """<html>
<head>
  <title>T</title>
  <meta name="date" content="2024-01-01">
{}</head>
<body>x</body></html>"""
# (reader, extension, text with {} for the category line, that line)
HEADERS = [
    (
        "stock",
        "md",
        "Title: T\nDate: 2024-01-01\n{}Summary: a\n    b\n\n" + BODY,
        "CATEGORY:  Old \n",
    ),
    (
        "stock",
        "md",
        "---\ntitle: T\ndate: 2024-01-01\n{}tags:\n- a\n---\n" + BODY,
        "category: Old\n",
    ),
    ("stock", "md", "Title: T\n{}Date: 2024-01-01", "Category:\n"),
    (
        "yaml",
        "md",
        "---\n# note\ntitle: 'T'\n{}date: 2024-01-01\ntags:\n- a\n...\n" + BODY,
        'category: "Old" # why\n',
    ),
    ("yaml", "md", "---\ntitle: T\ndate: 2024-01-01\n{}---\n" + BODY, "category:\n  - Old\n"),
    (
        "stock",
        "rst",
        "T\n===\n\n:date: 2024-01-01\n{}:summary: a\n   b\n\nText\n\n:category: no\n",
        ":Category: Old\n",
    ),
    (
        "stock",
        "html",
        HTML,
        "  <!-- <meta name=category content=no> --><meta content=Old name='Category'>\n",
    ),
]
ALPHABET = [
    *"aZ9 é語😀:#*_`'\"\\<>&[]{}|,-.%!@~=?",
    "no",
    "null",
    "1.",
    "::",
    "&amp;",
    "http://a.b",
]


@pytest.fixture(scope="module")
def workspaces(tmp_path_factory):
    by_reader = {}
    for reader in ("stock", "yaml"):
        blog = Blog(tmp_path_factory.mktemp(reader) / "site", PLUGINS=[], DEFAULT_DATE=(2024, 1, 1))
        blog.configure(CATEGORY_REGEX_SUBSTITUTIONS=[("^", "c")])  # so that any name has a slug
        blog.configure(YAML_READER if reader == "yaml" else "")
        by_reader[reader] = Workspace(locate_site(blog.root))
    return by_reader


def plan_edit(workspace, extension, text, name):
    for old in workspace.generator.content_directory.iterdir():
        old.unlink()
    (workspace.generator.content_directory / f"post.{extension}").write_bytes(text.encode())
    workspace.refresh()
    return plan_changes(workspace, [ReplaceTerms(Taxonomy.CATEGORY, [f"post.{extension}"], [name])])


def apply_edit(workspace, extension, text, name):
    changes = plan_edit(workspace, extension, text, name)
    if changes.refused:
        raise UserError(changes.refused[0].reason)
    assert not execute_changes(workspace, changes, "test").failed
    (file,) = workspace.generator.content_directory.iterdir()
    return file.read_bytes().decode()


@pytest.mark.parametrize("has_category", [True, False])
@pytest.mark.parametrize(
    ("reader", "extension", "template", "line"), HEADERS, ids=range(len(HEADERS))
)
def test_replace_category_random_names_change_one_line(
    workspaces, reader, extension, template, line, has_category
):
    workspace, rng = workspaces[reader], random.Random(template)
    for _ in range(12):
        name = "".join(rng.choices(ALPHABET, k=rng.randint(1, 5))).strip() or "x"
        line_end, bom = rng.choice(["\n", "\r\n", "\r"]), rng.choice(["", "\ufeff"])
        before = bom + template.format(line * has_category).replace("\n", line_end)
        after = apply_edit(workspace, extension, before, name)
        (old,), counts = workspace.site.posts, workspace.site.corpus
        workspace.refresh()
        (new,) = workspace.site.posts

        assert [category.name for category in new.categories] == [name]
        assert (new.tags, new.title, new.date) == (old.tags, old.title, old.date)
        assert workspace.site.corpus is counts
        lines = [text.split(line_end) for text in (before, after)]
        opcodes = difflib.SequenceMatcher(None, *lines).get_opcodes()
        ((_, start, end, new_start, new_end),) = [
            opcode for opcode in opcodes if opcode[0] != "equal"
        ]
        assert (end - start, new_end - new_start) == (int(has_category), 1)
        assert execute_undo(workspace, plan_undo(workspace)).restored[0].after == before


YAML_POST = "---\ntitle: T\ndate: 2024-01-01\n{}\n---\nText\n"


@pytest.mark.parametrize(
    ("reader", "before", "after"),
    [
        ("yaml", 'category: "Old" # why', 'category: "New" # why'),
        ("yaml", "category:   'Old'", "category:   'New'"),
        ("yaml", "category: [Old, Other]", "category: [New, Other]"),
        ("yaml", 'category: ["Food, drink", Birds]', 'category: ["New", Birds]'),
        ("yaml", "category: [Old, New] # both", "category: [New] # both"),
        ("yaml", "category:\n  - Old # first\n  - Birds", "category:\n  - New # first\n  - Birds"),
        ("yaml", "category: &c Old", "category: &c New"),
        ("yaml", "category:", "category: New"),
        ("yaml", "categories: [Old]", "categories: [Old]\ncategory: New"),
        ("stock", 'category: "Old"', "category: New"),
        ("stock", "tags:\n- a", "category: New\ntags:\n- a"),
    ],
)
def test_replace_category_preserves_other_items(workspaces, reader, before, after):
    assert apply_edit(
        workspaces[reader], "md", YAML_POST.format(before), "New"
    ) == YAML_POST.format(after)


@pytest.mark.parametrize(
    ("reader", "lines"),
    [
        ("stock", "category:\n  - Old"),
        ("stock", "category: [Old, Other]"),
        ("stock", "category: Old # why"),
        ("yaml", "category: &c Old\nsection: *c"),
    ],
)
def test_replace_category_refuses_lossy_edit(workspaces, reader, lines):
    changes = plan_edit(workspaces[reader], "md", YAML_POST.format(lines), "New")
    assert (len(changes.edits), len(changes.refused)) == (0, 1)


@pytest.mark.parametrize("name", ["", "two\nlines", "a\u2028b", "a\x1b", "caf\udce9", "a" * 201])
def test_replace_category_rejects_invalid_name(workspaces, name):
    with pytest.raises(UserError, match="expected one line of text"):
        apply_edit(workspaces["stock"], "md", "Title: T\n\nText", name)


def test_execute_skips_file_modified_after_planning(workspaces):
    workspace = workspaces["stock"]
    changes = plan_edit(workspace, "md", "Title: T\n\nText", "New")
    (file := workspace.generator.content_directory / "post.md").write_bytes(b"Title: T\n\nMore")
    assert (
        "changed since it was read" in execute_changes(workspace, changes, "test").failed[0].reason
    )
    assert file.read_bytes() == b"Title: T\n\nMore"


@pytest.mark.parametrize(
    "text",
    [
        "<html><head><title>T</title><!-- </head><body>x</body></html>",
        "<html><head><title>T</title>/head><body>x</body></html>",
    ],
)
def test_replace_category_refuses_unterminated_header(workspaces, text):
    with pytest.raises(UserError, match="cannot be edited"):
        apply_edit(workspaces["stock"], "html", text, "New")
