import pytest
from blog import snapshot_directory
from in_process import create_hugo_site, read_terms
from markdown import Markdown

from pelican_nbcategory.application.editing import (
    execute_changes,
    execute_undo,
    get_history_changes,
    list_history,
    plan_changes,
    plan_text_edit,
    plan_undo,
)
from pelican_nbcategory.application.workspace import Workspace
from pelican_nbcategory.content.taxonomy import Taxonomy
from pelican_nbcategory.editing.operations import AddTerms, RemoveTerm, RenameTerms, ReplaceTerms
from pelican_nbcategory.errors import UserError
from pelican_nbcategory.generators.detection import locate_site

RENAME = RenameTerms(Taxonomy.CATEGORY, ["Birds"], ["Fowl"])


def open_workspace(site):
    return Workspace(locate_site(site.root))


def test_plan_changes_composes_operations_in_order(tmp_path):
    site = create_hugo_site(tmp_path, a="Birds, Travel", b="Travel")
    workspace = open_workspace(site)
    operations = [
        AddTerms(Taxonomy.CATEGORY, ["posts/b.md"], ["Birds"]),
        RENAME,
        RemoveTerm(Taxonomy.CATEGORY, "Travel", ["posts/a.md"]),
    ]
    execute_changes(workspace, plan_changes(workspace, operations), "all")
    assert read_terms(site) == {"a": "Fowl", "b": "Travel, Fowl"}
    assert len(list_history(workspace)) == 1


def test_plan_text_edit_pins_url_and_writes_nothing(blog):
    blog.configure(ARTICLE_URL="{category}/{slug}.html", ARTICLE_SAVE_AS="{category}/{slug}.html")
    before, workspace = snapshot_directory(blog.content), open_workspace(blog)
    text = "Title: New\r\nDate: 2024-01-01\r\nCategory: Birds\r\n\r\nUnsaved."
    workspace.set_overlay({"birds0.md": text.encode()})
    operation = ReplaceTerms(Taxonomy.CATEGORY, ["birds0.md"], ["Baking"])
    edit = plan_text_edit(workspace, [operation], "birds0.md", text)
    pinned = "Baking\r\nUrl: birds/new.html\r\nSave_as: birds/new.html"
    assert (edit.after, edit.pins_url) == (text.replace("Birds", pinned), True)
    assert snapshot_directory(blog.content) == before


def test_execute_changes_skips_post_modified_after_planning(blog):
    workspace = open_workspace(blog)
    change_set = plan_changes(workspace, [RENAME])
    blog.write_post("birds0.md", "Birds", "Wrens")
    result = execute_changes(workspace, change_set, "rename")
    assert [(post.path, reason) for post, reason in result.failed] == [
        ("birds0.md", "it has changed since it was read")
    ]
    changes = get_history_changes(workspace, result.entry_id)
    assert [change.file.name for change in changes] == ["birds1.md", "birds2.md"]
    assert changes[0].after == changes[0].before.replace("Birds", "Fowl")


def test_execute_undo_runs_once_for_entries_with_equal_titles(blog):
    workspace = open_workspace(blog)
    for path in ("birds0.md", "birds1.md"):
        operation = ReplaceTerms(Taxonomy.CATEGORY, [path], ["Fowl"])
        result = execute_changes(workspace, plan_changes(workspace, [operation]), "apply")
        workspace.refresh()
    plan = plan_undo(workspace, result.entry_id)
    execute_undo(workspace, plan)
    with pytest.raises(UserError, match="has no change"):
        execute_undo(workspace, plan)
    assert [read_terms(blog)[stem] for stem in ("birds0", "birds1")] == ["Fowl", "Birds"]


@pytest.mark.parametrize("is_cache_current", [False, True])
def test_plan_undo_renders_no_body(blog, monkeypatch, is_cache_current):
    blog.configure(ARTICLE_URL="{category}/{slug}.html", ARTICLE_SAVE_AS="{category}/{slug}.html")
    before, workspace = snapshot_directory(blog.content), open_workspace(blog)
    edits = execute_changes(workspace, plan_changes(workspace, [RENAME], "change"), "rename").edits
    if is_cache_current:
        assert open_workspace(blog).site.posts
    source_lengths, convert = [], Markdown.convert

    def record_source(markdown, source):
        source_lengths.append(len(source))
        return convert(markdown, source)

    monkeypatch.setattr(Markdown, "convert", record_source)
    workspace = open_workspace(blog)
    plan = plan_undo(workspace)
    assert max(source_lengths) < min(len(edit.before) for edit in edits) / 2
    moves = {(post.url, new_url) for post, new_url in plan.change_set.url_changes}
    assert moves == {(edit.edited_post.url, edit.post.url) for edit in edits}
    assert {page.term.name for page in plan.change_set.removed_pages} == {"Fowl"}
    execute_undo(workspace, plan)
    assert snapshot_directory(blog.content) == before


def test_undo_dry_run_does_not_cache_outdated_posts(blog):
    workspace = open_workspace(blog)
    execute_changes(workspace, plan_changes(workspace, [RENAME]), "rename")
    for index in range(3):  # enough changes for the cache to be saved
        blog.write_post(f"new{index}.md", "Baking", "Baking")
    workspace = open_workspace(blog)
    plan_undo(workspace)
    assert read_terms(blog)["birds0"] == "Fowl"
    assert workspace.refresh()
    assert "Birds" not in workspace.term_index.list_names(Taxonomy.CATEGORY)
