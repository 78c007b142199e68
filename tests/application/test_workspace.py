"""Edit a site and audit it again in one process."""

import os

from blog import generate_text
from in_process import run_command

from pelican_nbcategory.application.workspace import Workspace
from pelican_nbcategory.generators.detection import locate_site
from pelican_nbcategory.reporting.json_output import format_json, serialize_audit


def test_refresh_after_edit_and_undo(blog, capsys):
    file, working_directory = blog.write_post("wrong.md", "Baking", "Python"), os.getcwd()
    blog.configure(PLUGINS=[])
    workspace = Workspace(locate_site(blog.root))
    (post_index,), corpus = workspace.finder.find_post_indices(file), workspace.site.corpus
    assert workspace.audit_posts([post_index])[0].verdict == "mismatch"
    assert not workspace.refresh()

    run_command(blog, "apply", file, "--category", "baking")
    assert workspace.refresh()
    assert workspace.audit_posts([post_index])[0].verdict == "ok"
    assert workspace.site.corpus is corpus

    run_command(blog, "undo")
    blog.write_post("new.md", "Birds")
    blog.write_post("birds0.md", "Birds", "Birds", body=generate_text("Cycling"))
    (blog.content / "baking0.md").unlink()
    workspace.refresh()
    assert (
        format_json(serialize_audit(workspace.audit))
        == run_command(blog, "audit", "--format=json").stdout
    )
    assert (os.getcwd(), *capsys.readouterr()) == (working_directory, "", "")


def test_add_external_draft_parses_tag_list_syntaxes(empty_blog):
    for name, tags in {
        "plain": "rye, C++ tips",
        "semi": "rye; C++ tips",
        "flow": "[rye, 'C++ tips']",
    }.items():
        empty_blog.write_post(f"{name}.md", "Baking", tags=tags)
    empty_blog.configure(PLUGINS=[])
    workspace = Workspace(locate_site(empty_blog.root))
    workspace.add_external_draft("-", (empty_blog.content / "flow.md").read_bytes())
    names = [[tag.name for tag in post.tags] for post in workspace.site.posts]
    assert names == [["rye", "C++ tips"]] * 4
