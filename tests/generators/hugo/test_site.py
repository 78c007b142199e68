"""Hugo sites, against the real `hugo`."""

import shlex
import sys
from urllib.parse import unquote

import pytest
from blog import CATEGORY_SIZES, run_process, snapshot_directory
from generator_sites import GeneratorSite, filter_by_status, omit_keys
from in_process import audit_posts, run_command

from pelican_nbcategory.application.workspace import Workspace
from pelican_nbcategory.generators.detection import locate_site, open_generator

pytestmark = pytest.mark.generator

CONFIG = 'baseURL = "https://example.org/"\n'
EDITED = ("categories", "tags", "category-confirmed")


@pytest.fixture
def site(tmp_path):
    site = GeneratorSite(tmp_path / "site")
    site.write_file("hugo.toml", CONFIG)
    return site


def get_slugs(urls, key="categories"):
    return {unquote(url).partition(f"/{key}/")[2].strip("/") for url in urls}


def assert_matches_hugo(site, key="categories", min_version=0):
    expected, actual = site.build_hugo(key=key, min_version=min_version), site.read_posts()
    assert {
        path: ({c.slug for c in post.categories}, {tag.slug for tag in post.tags}, post.lang)
        for path, post in filter_by_status("published", actual).items()
    } == {
        path: (get_slugs(page["categories"], key), get_slugs(page["tags"], "tags"), page["lang"])
        for path, page in expected.items()
    }
    assert all(
        post.date == expected[p]["date"]
        for p, post in actual.items()
        if post.date and p in expected
    )
    assert set(actual) == set(site.build_hugo("-D", "-E", "-F", key=key))
    return actual


def test_read_post_matches_hugo(site):
    site.write_file("hugo.toml", CONFIG + "ignoreFiles = ['\\.skip\\.md$', 'posts/old/']\n")
    for path, header in {
        "list.md": "categories: [Baking, C++, Café, 語]\ntags: [a b]",
        "zoned.md": "date: 2020-03-04T10:00:00+02:00",
        "one name.markdown": "Categories: Home Baking, etc\ntags: a b\ndate: 2020-03-04",
        "singular.md": "category: Baking",
        "toml.md": '+++\ncategories = ["Baking"]\ndate = 2020-01-02T03:04:05Z\n+++',
        "json.md": '{\n"categories": ["Baking"], "date": "02 Jan 2020"\n}',
        "Cycling/in-a-folder.md": "title: T",
        "buns/index.md": "title: T",
        "buns/recipe.md": "categories: [Resource]",
        "buns/more/index.md": "categories: [Resource]",
        "parts/index.md": "headless: true",
        "_index.md": "categories: [List]",
        "_under.md": "title: T",
        "draft.md": "Draft: true",
        "quoted-draft.md": 'draft: "true"',
        "future.md": "date: 2999-01-01",
        "early.md": "date: 2999-01-01\npublishDate: 2020-01-01",
        "expired.md": "expiryDate: 2001-01-01",
        **dict.fromkeys([".hidden.md", "#lock.md", "a.skip.md", "old/a.md", "a.Rmd"], "title: T"),
    }.items():
        site.write_post(f"content/posts/{path}", header)
    site.write_file("content/posts/bare.md", "No header.")
    site.write_file("content/posts/windows.md", "\ufeff\r\n---\r\ncategories: [A]\r\n---\r\nText")
    site.write_file("content/posts/emacs.org", "#+TITLE: T\n#+CATEGORIES[]: a b\n\nText")
    actual = assert_matches_hugo(site)
    assert len(filter_by_status("draft", actual)) == 4
    assert "the key is “categories”" in actual["content/posts/singular.md"].header_warning


def test_read_post_cascades(site):
    rule = '[[cascade]]\ncategories = ["Site"]\n[cascade.target]\npath = "/{notes,x}/*"\n'
    site.write_file("hugo.toml", CONFIG + rule)
    site.write_post("content/a/_index.md", "cascade:\n  categories: [Outer]\n  tags: [t]")
    rules = "- {target: {kind: section}, draft: true}\n- params: {categories: [Inner]}"
    site.write_post("content/a/b/_index.md", f"cascade:\n{rules}")
    site.write_post("content/later/_index.md", "cascade: {draft: true}")
    for path in ("a/p", "a/b/p", "a/c/index", "notes/p", "notes/deep/p", "later/p"):
        site.write_post(f"content/{path}.md", "title: T")
    site.write_post("content/a/own.md", "categories: [Own]")
    site.write_post("content/a/none.md", "categories: []")
    site.write_post("content/a/params.md", "params: {categories: [P]}")
    site.write_post("content/later/now.md", "draft: false")
    assert assert_matches_hugo(site, min_version=156)["content/a/params.md"].category_lock_reason


@pytest.mark.parametrize(
    ("files", "key", "paths"),
    [
        ({"config.yaml": "contentDir: src\nbuildDrafts: true"}, "categories", ["src/p/a.md"]),
        (
            {"hugo.json": '{"taxonomies": {"Category": "topics", "tag": "tags"}}'},
            "topics",
            ["content/p/a.md"],
        ),
        (
            {
                "config/_default/config.toml": 'defaultContentLanguage = "de"',
                "config/_default/languages.yaml": "de: {weight: 1}\nfr: {weight: 2}",
                "config/_default/taxonomies.toml": 'kategorie = "kategorien"\ntag = "tags"',
                "config/production/config.toml": "buildDrafts = true",
            },
            "kategorien",
            ["content/p/a.md", "content/p/a.fr.md", "content/p/b/index.fr.md", "content/p/c.es.md"],
        ),
        (
            {"hugo.yml": "languages: {en: {contentDir: content/en}, fr: {contentDir: french}}"},
            "categories",
            ["content/en/p/a.md", "french/p/a.md"],
        ),
        (
            {"hugo.yaml": "module: {mounts: [{source: notes, target: content/p}]}"},
            "categories",
            ["notes/a.md"],
        ),
        (
            {"hugo.toml": '[frontmatter]\ndate = [":filename"]\npublishDate = [":filename"]'},
            "categories",
            ["content/p/2020-05-06-a.md", "content/p/2999-05-06-b.md"],
        ),
    ],
)
def test_list_paths_configurations(site, files, key, paths):
    (site.root / "hugo.toml").unlink()
    for name, text in files.items():
        site.write_file(name, text)
    for path in paths:
        site.write_post(path, f"{key}: [Baking]\ntags: [t]")
    site.write_post(paths[0].replace("a.md", "draft.md"), "draft: true")
    actual = assert_matches_hugo(site, key)
    assert len(actual) == len(paths) + 1
    if len({post.lang for post in actual.values()}) > 1:
        assert actual[paths[0]].translation_id == actual[paths[1]].translation_id


def test_read_post_skips_non_post_pages(site):
    for path in ("about", "cv/index", "page/a", "docs/a", "posts/a", "posts/b", "posts/c"):
        site.write_post(f"content/{path}.md", "title: T")
    site.write_post("content/filed.md", "categories: [A]")
    site.write_post("content/posts/d.md", "title: T")
    posts = {f"content/{name}.md" for name in ("filed", *(f"posts/{n}" for n in "abcd"))}
    assert set(site.read_posts()) == posts | {"content/docs/a.md"}
    site.write_file("hugo.toml", 'mainSections = ["posts"]')
    assert set(site.read_posts()) == posts


def test_edit_preserves_other_content_and_undoes(site):
    site.write_posts("content/posts/{}/index.md")
    site.write_post("content/rides/_index.md", "cascade: {categories: [Python]}")
    wrong = {
        "posts/yaml.md": "date: 2020-01-01\nCategories:\n  - Python # why\n  - Birds\ntags: [old]",
        "posts/toml.md": '+++\ncategories = ["Python"]\ntags = "old"\n[extra]\nx = 1\n+++',
        "posts/json.md": '{\n  "title": "T",\n  "categories": "Python"\n}',
        "posts/singular.md": "category: Python",
        "rides/cascaded.md": "title: T",
    }
    files = [
        site.write_post(f"content/{path}", header, "Cycling") for path, header in wrong.items()
    ]
    sources, before = snapshot_directory(site.root / "content"), site.build_hugo()
    run_command(site, "apply", *files, "--category", "Cycling")
    run_command(site, "keep", *files)
    run_command(site, "rename", "Cycling", "--to", "no", "--yes")
    run_command(site, "rename", "old", "--to", "a: b", "--tag", "--yes")
    after = site.build_hugo()
    assert omit_keys(after, *EDITED) == omit_keys(before, *EDITED)
    filed = [get_slugs(after[f"content/{path}"]["categories"]) for path in wrong]
    assert filed == [{"no", "birds"}, *[{"no"}] * 4]
    assert after["content/posts/toml.md"]["params"]["tags"] in ("a: b", ["a: b"])
    for _ in range(4):
        run_command(site, "undo")
    assert snapshot_directory(site.root / "content") == sources


def test_check_from_parent_directory_prints_runnable_fix(site):
    site.write_posts("content/posts/{}.md")
    site.write_post("content/posts/x-buns/index.md", '{"title": "Buns"}')
    top = site.root.parent
    result = site.run_cli("check", "site/content/posts/x-buns/index.md", cwd=top, status=1).stdout
    command = next(line for line in result.splitlines() if "nbcategory apply" in line)
    site.run_cli(*shlex.split(command.partition("nbcategory")[2]), cwd=top)
    assert get_slugs(site.build_hugo()["content/posts/x-buns/index.md"]["categories"]) == {"baking"}
    assert not list((site.root / "public").rglob("audit*"))


def test_rename_reports_remaining_references(site):
    site.write_post("content/rides/_index.md", "cascade: {categories: [Long Rides]}")
    site.write_post("content/categories/long-rides/_index.md", "title: Long rides")
    site.write_post("content/rides/a.md", "title: T")
    output = run_command(site, "rename", "Long Rides", "--to", "Tours", "--yes").stdout
    assert "/categories/long-rides/ is still written, but no longer lists these posts" in output
    assert "content/categories/long-rides/_index.md:2" in output
    assert "content/rides/_index.md:2" in output


def test_check_pelican_header_fails(site):
    file = site.write_file("content/posts/a.md", "Title: T\nCategory: A\n\nText")
    assert "line 2 names a category" in run_command(site, "check", file, status=2).stderr


def test_audit_detects_changed_cascade(site):
    site.write_posts("content/posts/{}.md").write_post("content/rides/a.md", "title: T")
    for name in ("Cycling", "Birds"):
        site.write_post("content/rides/_index.md", f"cascade: {{categories: [{name}]}}")
        assert site.audit_posts()["rides/a.md"]["category"] == name


@pytest.mark.parametrize(
    ("config", "header", "cause"),
    [
        ("", "category: A", "the key is “categories”"),
        ("title = ", "categories: [A]", "hugo.toml: it is not valid TOML on line 1"),
        ("NBCATEGORY_THRESHOLD = 7", "categories: [A]", "expected a number from 0 to 1"),
    ],
)
def test_check_invalid_site_fails(site, config, header, cause):
    site.write_file("hugo.toml", config)
    file = site.write_post("content/posts/a.md", header)
    assert cause in run_command(site, "check", file, status=2).stderr


def test_check_does_not_import_pelican(site):
    site.write_posts("content/posts/{}.md")
    command = [sys.executable, "-X", "importtime", "-m", "pelican_nbcategory", "check"]
    imported = [
        line.split("|")[-1].strip() for line in run_process(command, site.root).stderr.split("\n")
    ]
    assert "markdown" in imported
    assert "pelican" not in imported


def load_site(site):
    return Workspace(locate_site(site.root)).site


def test_exclude_non_post_sections(site):
    site.write_posts("content/posts/{}.md")
    for path in ("authors/a", "authors/b/index", "talks/a", "2027/new", "posts/new", "about"):
        site.write_post(f"content/{path}.md", "tags: [old]")
    assert load_site(site).non_post_sections == {"authors": 2, "talks": 1}
    missing = {path for path, post in audit_posts(site).items() if post["verdict"] == "missing"}
    assert missing == {"2027/new.md", "posts/new.md"}
    assert "authors" in run_command(site, "audit").stdout

    site.write_file("hugo.toml", CONFIG + "[params]\nmainSections = ['posts', 'talks']")
    assert load_site(site).non_post_sections == {"authors": 2}
    assert audit_posts(site)["talks/a.md"]["verdict"] == "missing"


def test_rename_covers_every_page_with_term(site):
    site.write_post("content/posts/a.md", "categories: [A]\ntags: [old]")
    site.write_post("content/posts/b/index.md", "categories: [A]")
    paths = ("_index", "posts/_index", "authors/a", "about", "posts/b/resource", "tags/x/_index")
    files = [site.write_post(f"content/{path}.md", "tags: [old]") for path in paths]
    output = run_command(site, "rename", "old", "--to", "new", "--tag", "--yes").stdout
    assert all("tags: [new]" in file.read_text() for file in files)
    site.build_hugo()
    assert "/tags/old/" in output
    assert not (site.root / "public/tags/old").exists()


def test_rename_in_subdirectory_keeps_page_that_other_posts_use(site):
    for section in ("posts", "notes"):
        site.write_post(f"content/{section}/a.md", "categories: [Old]")
    arguments = ("rename", "Old", "--to", "New", "--yes", "--content", "content/posts")
    assert "No longer published" not in run_command(site, *arguments).stdout


def test_get_term_pages_covers_only_given_posts(site):
    site.write_post("content/posts/a.md", "categories: [A]")
    assert open_generator(locate_site(site.root)).get_term_pages([]) == []


def test_rename_to_url_of_page_is_refused(site):
    site.write_file("hugo.toml", "[permalinks.term]\ncategories = '/:slug/'")
    site.write_post("content/about.md", "title: About")
    site.write_post("content/posts/a.md", "categories: [Old]")
    result = run_command(site, "rename", "Old", "--to", "About", "--yes", status=2)
    assert "about.md would share the URL /about/" in result.stderr


def test_tag_commands_without_category_taxonomy(site):
    site.write_file("hugo.toml", CONFIG + "[taxonomies]\ntag = 'tags'")
    for topic, size in CATEGORY_SIZES.items():
        for number in range(size):
            header = f"title: Post {number}\ntags: [{topic}]\ncategories: [Ignored]"
            site.write_post(f"content/posts/{topic}{number}.md", header, topic)
    file = site.write_post("content/posts/new.md", "title: New", "Baking")
    assert "Baking" in run_command(site, "suggest", "--tags", file).stdout
    run_command(site, "apply", "--tags", file)
    run_command(site, "add", "Baking", file, "--tag")
    run_command(site, "rename", "Baking", "--to", "Bread", "--tag", "--yes")
    run_command(site, "add", "Python", file, "--tag")
    run_command(site, "remove", "Birds", "--tag", "--yes")
    assert get_slugs(site.build_hugo()["content/posts/new.md"]["tags"], "tags") == {
        "bread",
        "python",
    }
    assert "missing" not in {post["verdict"] for post in audit_posts(site).values()}
    result = run_command(site, "apply", file, "--category", "Baking", status=2)
    assert "taxonomies" in result.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\ncategories: [A]\n...\nText", "requires ---"),
        ("----\ncategories: [A]\n---\nText", "requires ---"),
        ("- An item\n", "as a delimiter"),
    ],
)
def test_read_post_header_that_hugo_rejects_is_error(site, text, cause):
    site.write_file(path := "content/posts/a.md", text)
    assert cause in site.read_posts()[path].read_error
    site.run_generator("hugo", status=1)


def test_is_post_path_unsaved_file(site):
    site.write_file("hugo.toml", "ignoreFiles = ['old']")
    site.write_post("content/posts/buns/index.md", "title: T")
    generator = open_generator(locate_site(site.root))
    paths = ["posts/a.md", "new/b/index.md", "posts/buns/a.md", "old/a.md", "a.txt", "../a.md"]
    assert list(filter(generator.is_post_path, paths)) == paths[:2]
