"""Jekyll sites, against the real `jekyll`."""

import shlex

import pytest
from blog import snapshot_directory
from generator_sites import GeneratorSite, filter_by_status, omit_keys
from in_process import run_command

from pelican_nbcategory.generators.detection import locate_site, open_generator

pytestmark = pytest.mark.generator

DEFAULTS = """
defaults:
  - {scope: {path: _posts/rides, type: posts}, values: {category: Long Rides, tags: [bike]}}
  - {scope: {path: _posts/ri}, values: {category: Outranked}}
  - {scope: {path: "_posts/*/more"}, values: {categories: More, permalink: "/:categories/:slug/"}}
  - {scope: {path: _posts/held}, values: {published: false}}
  - {scope: {path: "", type: pages}, values: {category: Page}}
"""
HEADERS = {
    "_posts/2020-01-01-spaces.md": "categories: Servers Cycling\ntags: a b",
    "_posts/2020-1-2-one name.markdown": "category: Home Baking\ntag: a b\ntags: [unread]",
    "_posts/2020-01-03-both.mkd": "category: Servers\ncategories: [C#, Café, ΟΔΟΣ, Servers]",
    "_posts/2020-01-04-list.html": "category: [Servers, B]\nslug: Hello, World!\nextra: {a: 1}",
    "_posts/2020-01-05-case.md": "Categories: [Unread]\ndraft: true\npublished: 'false'",
    "_posts/2020-01-06-utc.md": "categories: [Servers]\ndate: 2019-12-31 23:30:00",
    "_posts/2020-01-07-zoned.md": "categories: [Servers]\ndate: 2020-01-01 00:30:00 +0100",
    "_posts/2020-01-08-local.md": "categories: [Servers]\ndate: 2019-12-31 23:30",
    "_posts/2020-01-09-words.md": "categories: [Servers]\ndate: March 3, 2020",
    "_posts/2020-01-10-own.md": "categories: [Servers]\npermalink: /x/:slugified_categories/:name",
    "_posts/2020-01-11-fixed.md": "categories: [Servers]\npermalink: /fixed/",
    "_posts/rides/2020-01-12-default.md": "title: T",
    "_posts/rides/2020-01-13-own.md": "category: Servers",
    "_posts/rides/more/2020-01-14-added.md": "categories: [Servers]",
    "Baking/Bread/_posts/2020-01-15-folders.md": "title: T",
    "_posts/2020-01-16-held.md": "published: false",
    "_posts/held/2020-01-17-held.md": "title: T",
    "_posts/2999-01-01-future.md": "title: T",
    "_drafts/undated.md": "categories: [Servers]",
    "Baking/_drafts/undated.md": "title: T",
}
NON_POST_PATHS = [
    "_posts/undated.md",
    "_posts/_2020-01-01-hidden.md",
    "_posts/2020-01-01-backup.md~",
    "_posts/old/2020-01-01-excluded.md",
    "node_modules/_posts/2020-01-01-a.md",
    "_site/_posts/2020-01-01-a.md",
    "_layouts/post.html",
    "about.md",
]


@pytest.fixture
def site(tmp_path):
    site = GeneratorSite(tmp_path / "site")
    site.write_file("_config.yml", "title: T")
    return site


def write_varied_site(site, config):
    site.write_file("_config.yml", f"{config}\nexclude: [_posts/old]{DEFAULTS}")
    for path, header in (HEADERS | dict.fromkeys(NON_POST_PATHS, "category: No post")).items():
        site.write_post(path, header)
    site.write_file("_posts/2020-02-01-bare.md", "No header.")
    site.write_file("_posts/2020-02-02-windows.md", "\ufeff---\r\ncategory: Servers\r\n---\r\nText")
    site.write_file("_drafts/picture.png", b"\x89PNG\xff")
    return site


def get_names(terms):
    return [term.name for term in terms]


@pytest.mark.parametrize(
    "permalink",
    [
        "",
        "permalink: weekdate",
        "collections: {posts: {permalink: '/:short_year/:i_month/:i_day-:y_day/:hour/:title'}}",
    ],
)
def test_read_post_matches_jekyll(site, permalink):
    write_varied_site(site, f"timezone: Asia/Tokyo\n{permalink}")
    expected, actual = site.build_jekyll(), site.read_posts()
    assert {
        path: (get_names(post.categories), get_names(post.tags), post.url, post.date)
        for path, post in filter_by_status("published", actual).items()
    } == {p: (t["categories"], t["tags"], t["url"], t["date"]) for p, t in expected.items()}
    everything = site.build_jekyll("--drafts", "--future", "--unpublished")
    assert {path: get_names(post.categories) for path, post in actual.items()} == {
        path: post["categories"] for path, post in everything.items()
    }


def test_list_paths_source_setting(site):
    site.write_file("_config.yml", "source: src\nfuture: true\nshow_drafts: true\ninclude: [_more]")
    paths = {"src/_posts/2999-01-01-a.md", "src/_drafts/b.md", "src/_more/_posts/2020-01-01-c.md"}
    for path in (*paths, "_posts/2020-01-01-outside.md"):
        site.write_post(path, "title: T")
    assert (
        set(filter_by_status("published", site.read_posts()))
        == set(site.build_jekyll(source="src/"))
        == paths
    )


def test_list_paths_collections_dir(site):
    site.write_file("_config.yml", "collections_dir: all")
    site.write_post("all/_posts/2020-01-01-a.md", "category: A")
    site.write_post("_posts/2020-01-01-b.md", "category: B")
    assert [p.url for p in site.read_posts().values()] == [
        p["url"] for p in site.build_jekyll().values()
    ]


def test_rename_in_named_collection(site):
    recipes = "{output: true, permalink: '/:collection/:categories/:name/'}"
    site.write_file("_config.yml", f"collections: {{recipes: {recipes}}}")
    site.write_post("_posts/2020-01-01-a.md", "category: Bread")
    file = site.write_post("_recipes/buns.md", "categories: Bread Sweet")
    assert list(site.read_posts(content="_recipes")) == ["_recipes/buns.md"]
    run_command(
        site, "rename", "Bread", "--to", "Buns", "--yes", "--keep-url", "--content", "_recipes"
    )
    assert "categories: Buns Sweet" in file.read_text()
    assert site.build_jekyll()["_posts/2020-01-01-a.md"]["categories"] == ["Bread"]
    assert (site.root / "_site/recipes/bread/sweet/buns/index.html").exists()


def test_rename_from_enclosing_directory_is_refused(site):
    file = site.write_post("_posts/2020-01-01-a.md", "category: A")
    rename = ("rename", "A", "--to", "Baking", "--yes", "--content", ".")
    assert "the Jekyll site in site" in site.run_cli(*rename, cwd=site.root.parent, status=2).stderr
    assert "category: A" in file.read_text()


@pytest.mark.parametrize("config", ["", "timezone: America/Lima\npermalink: pretty"])
def test_keep_url_in_any_timezone(site, config):
    write_varied_site(site, config)
    zones = ("Pacific/Auckland", "America/Los_Angeles")
    before, sources = (
        [site.build_jekyll(zone=zone) for zone in zones],
        snapshot_directory(site.root / "_posts"),
    )
    rename = ("rename", "Servers", "--to", "Home Lab", "--yes")
    assert "--keep-url" in run_command(site, *rename, status=2).stderr
    run_command(site, *rename, "--keep-url")
    for zone, old in zip(zones, before, strict=True):
        for post in old.values():
            post["categories"] = [{"Servers": "Home Lab"}.get(c, c) for c in post["categories"]]
        assert site.build_jekyll(zone=zone) == old
    run_command(site, "undo")
    assert snapshot_directory(site.root / "_posts") == sources


def test_edit_preserves_other_content(site):
    site.write_file("_config.yml", f"permalink: /:year/:title/{DEFAULTS}")
    site.write_posts("_posts/2020-01-01-{}.md")
    wrong = {
        "_posts/2021-01-01-spaces.md": "categories: Python Birds\ntags: old b",
        "_posts/2021-01-01-single.md": "category: Python\ntag: old",
        "_posts/2021-01-01-none.md": "title: T\nCategories: unread",
        "_posts/rides/2021-01-01-default.md": "title: T",
    }
    files = [site.write_post(path, header, "Cycling") for path, header in wrong.items()]
    before = site.build_jekyll()
    run_command(site, "apply", *files, "--category", "Road Cycling", "--new")
    run_command(site, "keep", *files)
    run_command(site, "rename", "old", "bike", "--to", "a b", "--tag", "--yes")
    after = site.build_jekyll()
    assert omit_keys(after, "categories", "tags") == omit_keys(before, "categories", "tags")
    assert [(after[path]["categories"], after[path]["tags"]) for path in wrong] == [
        (["Road Cycling", "Birds"], ["a b", "b"]),
        (["Road Cycling"], ["a b"]),
        (["Road Cycling"], []),
        (["Road Cycling"], ["a b"]),
    ]


def test_apply_shared_directory_category_stays_in_url(site):
    site.write_posts("blog/_posts/2020-01-01-{}.md")
    site.write_post(path := "blog/_posts/2021-01-01-new.md", "title: T", "Cycling")
    before = site.build_jekyll()[path]["url"]
    result = run_command(site, "check", path, status=1).stdout
    command = next(line for line in result.splitlines() if "nbcategory apply" in line)
    run_command(site, *shlex.split(command.partition("nbcategory")[2]))
    after = site.build_jekyll()[path]
    assert (after["url"], after["categories"]) == (before, ["blog", "Cycling"])
    assert not list((site.root / "_site").rglob("audit*"))


@pytest.mark.parametrize(
    ("config", "path", "header", "cause"),
    [
        ("", "Python/_posts", "title: T", "its directory's name"),
        (DEFAULTS, "_posts/a/more", "title: T", "is in `defaults`"),
        ("permalink: /:topic/:title", "_posts", "category: Python", "`permalink` has :topic"),
        ("", "_posts", "category: 'a:b'", "the colon in “a:b”"),
    ],
)
def test_apply_unsafe_edit_is_refused(site, config, path, header, cause):
    site.write_file("_config.yml", config)
    file = site.write_posts("_posts/2020-01-01-{}.md").write_post(f"{path}/2021-01-01-a.md", header)
    before = file.read_bytes()
    assert (
        cause
        in run_command(site, "apply", file, "--category", "Baking", "--keep-url", status=2).stderr
    )
    assert file.read_bytes() == before


def test_rename_url_collision_is_refused(site):
    site.write_file("_config.yml", "permalink: none")
    site.write_post("_posts/2020-01-01-a.md", "category: Python")
    site.write_post("_posts/2021-01-01-a.md", "category: Baking")
    refusal = run_command(
        site, "rename", "Python", "--to", "Baking", "--change-url", "--yes", status=2
    )
    assert "would share the URL /baking/a.html" in refusal.stderr


def test_check_reports_misread_files(site):
    site.write_posts("_posts/2020-01-01-{}.md").write_post("_posts/undated.md", "category: A")
    site.write_file("_posts/2021-01-01-late.md", "\n---\ncategory: A\n---\nText")
    result = run_command(site, "check", "_posts/undated.md", "_posts/2021-01-01-late.md", status=2)
    assert "start its name with a date" in result.stdout
    assert "on the first line" in result.stdout


def test_audit_state_directory_is_not_published(site, tmp_path):
    site.write_file("_config.yml", "include: ['.*']")
    site.write_posts("_posts/2020-01-01-{}.md").run_cli(
        "audit", env={"XDG_STATE_HOME": str(tmp_path)}
    )
    assert not list(site.root.rglob("audit.html"))
    assert list(tmp_path.rglob("audit.html"))


@pytest.mark.parametrize(
    ("header", "arguments", "expected"),
    [
        ("categories: [A]", ("rename", "News", "--to", "B"), ["A", "B"]),
        ("categories: [A]", ("remove", "News"), ["A"]),
        ("category: A", ("add", "B", "--from", "A", "--new"), ["A", "B"]),
        ("category: A\ncategories: A B", ("rename", "A", "--to", "B"), ["B"]),
        ("category: 1.10\ncategories: [010]", ("rename", "1.1", "--to", "B"), ["8", "B"]),
    ],
)
def test_edit_with_both_category_keys(site, header, arguments, expected):
    site.write_file("_config.yml", "defaults: [{scope: {path: ''}, values: {category: News}}]")
    site.write_post(path := "_posts/2020-01-01-a.md", header)
    before = site.build_jekyll()[path]["url"]
    run_command(site, *arguments, "--yes", "--keep-url")
    after = site.build_jekyll()[path]
    assert list(dict.fromkeys(map(str, after["categories"]))) == expected
    assert after["url"] == before


@pytest.mark.parametrize(
    ("files", "new_name", "option", "cause"),
    [
        ({"b/a.html": "A static file"}, "B", "--change-url", "b/a.html would share the URL"),
        ({"p.md": "---\npermalink: /b/a\n---\n"}, "B", "--change-url", "p.md would share the URL"),
        ({}, "My food: bread", "--change-url", "Jekyll cannot put"),
        ({"_config.yml": "permalink: /:title/:categories"}, "B", "--keep-url", "for a file name"),
        ({"_posts/2020-01-01-a.md": "---\ncategories: [[v1.2]]\n---"}, "B", "--keep-url", "nested"),
    ],
)
def test_rename_unsafe_url_is_refused(site, files, new_name, option, cause):
    site.write_file("_config.yml", "permalink: none")
    site.write_post("_posts/2020-01-01-a.md", "category: v1.2")
    for path, text in files.items():
        site.write_file(path, text)
    result = run_command(site, "rename", "v1.2", "--to", new_name, "--yes", option, status=2)
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\ncategory: A\n----\nText", "exactly ---"),
        ("--- # A comment\ncategory: A\n---\n", "alone on the first line"),
        ("---\ncategory: A\ncategories: 2020\n---\n", "must be a string or a list"),
    ],
)
def test_read_post_header_that_jekyll_ignores_is_error(site, text, cause):
    site.write_file(path := "_posts/2020-01-01-a.md", text)
    assert site.build_jekyll()[path]["categories"] == []
    assert cause in site.read_posts()[path].read_error


def test_is_post_path_agrees_with_list_paths(site):
    write_varied_site(site, "")
    generator = open_generator(locate_site(site.root))
    paths = [*HEADERS, *NON_POST_PATHS]
    assert set(filter(generator.is_post_path, paths)) == set(generator.list_paths()) & set(paths)
    assert generator.is_post_path("new/_posts/2020-01-01-unsaved.md")
