"""Edits are refused, and the cause is named, where a Hugo feature is not modelled."""

import pytest
from blog import snapshot_directory
from in_process import create_hugo_site, run_command

POST = "---\ncategories: [Old]\n---\n"
IMPORT = "[[module.imports]]\npath = 'example.org/posts'\n"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"hugo.toml": "[versions.v1]\n[versions.v2]"}, "`versions`"),
        ({"hugo.toml": "renderSegments = ['a']"}, "`renderSegments`"),
        ({"content/books/_content.gotmpl": ""}, "content/books/_content.gotmpl"),
        (
            {"content/posts/a.en.md": POST.replace("Old", "Other")},
            "content/posts/a.en.md and content/posts/a.md",
        ),
        ({"hugo.toml": "theme = 't'", "themes/t/content/p/b.md": POST}, "themes/t/content/p/b.md"),
        (
            {"hugo.toml": IMPORT + "[[module.imports.mounts]]\nsource = 'a'\ntarget = 'content'"},
            "`module.imports` (example.org/posts)",
        ),
        (
            {
                "hugo.toml": "theme = 't'\n_merge = 'deep'",
                "themes/t/hugo.toml": "[permalinks]\ncategories = '/c/:slug'",
            },
            "`_merge`",
        ),
        ({"hugo.toml": "[outputs]\nterm = ['html', 'custom']"}, "`outputs` lists custom"),
        ({"content/posts/a.md": POST.replace("]", "]\nsites: {matrix: {}}")}, "`sites`"),
        ({"content/posts/a.md": POST.replace("]", "]\nCategories: [Old]")}, "twice"),
        (
            {
                "hugo.toml": "enableGitInfo = true\n[frontmatter]\ndate = [':git']\n"
                "[permalinks]\nposts = '/:year/:slug'"
            },
            "`frontmatter`",
        ),
    ],
)
def test_validate_editing_unsupported_feature(tmp_path, files, cause):
    site = create_hugo_site(tmp_path, a="Old")
    for path, text in files.items():
        site.write_file(path, text)
    sources = snapshot_directory(site.root / "content")
    assert cause in run_command(site, "rename", "Old", "--to", "New", "--yes", status=2).stderr
    assert snapshot_directory(site.root / "content") == sources


@pytest.mark.parametrize("name", ["HUGO_CONTENTDIR", "HUGO_PERMALINKS_TAGS", "HUGOxUGLYURLS"])
def test_validate_editing_environment_variable(tmp_path, monkeypatch, name):
    site = create_hugo_site(tmp_path, a="Old")
    monkeypatch.setenv(name, "x")
    assert name in run_command(site, "rename", "Old", "--to", "New", "--yes", status=2).stderr


def test_rename_edits_both_files_for_one_page(tmp_path):
    site = create_hugo_site(tmp_path, **{"a": "Old", "a.en": "Old"})
    run_command(site, "rename", "Old", "--to", "New", "--yes")
    assert all("[New]" in file.read_text() for file in site.root.glob("content/posts/*"))
    result = run_command(site, "check", "content/posts/a.md", status=2)
    assert "Hugo publishes another file at /posts/a" in result.stdout + result.stderr


def test_validate_editing_accepts_ordinary_themes(tmp_path, monkeypatch):
    site = create_hugo_site(tmp_path, a="Old")
    site.write_file("hugo.toml", f"theme = 't'\n{IMPORT}")
    site.write_file("themes/t/hugo.toml", "[permalinks]\ncategories = '/ignored/:slug'")
    site.write_file("themes/t/content/search.md", "---\ntitle: Search\n---\n")
    monkeypatch.setenv("HUGO_VERSION", "0.162.1")
    assert "/categories/old/" in run_command(site, "rename", "Old", "--to", "New", "--yes").stdout
