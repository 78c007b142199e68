import pytest
from blog import CATEGORY_SIZES, generate_text
from in_process import run_command

from pelican_nbcategory.generators.detection import locate_site, open_generator

pytestmark = pytest.mark.slow

CONTENT_OPTION = ("--content", "content")
META = '<meta name="category" content="Cycling" />\n'


@pytest.fixture
def site(empty_blog):
    (empty_blog.root / "pelicanconf.py").unlink()
    for topic, size in CATEGORY_SIZES.items():
        for number in range(size):
            header = f"title: Post {number}\ncategories:\n  - {topic}"
            empty_blog.write_file(
                f"posts/{topic}{number}/index.md",
                f"---\n{header}\n---\n{generate_text(topic, number)}",
            )
    return empty_blog


def test_audit_header_variants(site):
    headers = {
        "string": "---\ncategory: Baking\n---",
        "flow": "---\nCategories: ['Python', Baking]\n...",
        "windows": "\ufeff---\r\ncategories:\t\r\n- baking\t \r\ncontent: x\r\n---\r",
        "toml": '+++\ncategories = ["Baking"]\n+++',
        "json": '{"categories": ["Baking"]}',
        "pelican": "Title: T\nCategory: Baking\n",
        "date": "---\ncategory: Baking\ndate: 2020-01-01 10:00 +9999\n---",
        "no": "---\ncategory: no\n---",
        "empty": "---\ncategories: []\n---",
        "draft": "---\ndraft: true\n---",
        "broken": "---\ntitle: a: b\n---",
        "README": "# Read me\n",
        "_index": "---\ntitle: Posts\n---",
    }
    for name, header in headers.items():
        site.write_file(f"posts/{name}.md", f"{header}\n{generate_text('Baking', name)}")
    posts = site.audit_posts(*CONTENT_OPTION)
    result = {name: posts.get(f"posts/{name}.md", {}).get("verdict") for name in headers}
    assert result == dict.fromkeys(list(headers)[:7], "ok") | {
        "no": "unjudged",
        "empty": "missing",
        "draft": "missing",
        "broken": "unreadable",
        "README": None,
        "_index": None,
    }
    assert posts["posts/draft.md"]["status"] == "draft"
    assert "not valid YAML on line 2" in posts["posts/broken.md"]["message"]


def test_audit_distinct_names_with_shared_slug(site):
    for number, name in enumerate(["C", "C++", "c++"]):
        site.write_file(f"{number}.md", f"---\ncategory: {name}\n---\ntext")
    sizes = {c["name"]: c["posts"] for c in site.run_audit(*CONTENT_OPTION)["categories"]}
    assert (sizes["C"], sizes["C++"]) == (1, 2)


def test_apply_uses_most_common_key(site):
    file = site.write_file(
        "posts/new/index.md", f"---\ntitle: New\n---\n{generate_text('Cycling')}"
    )
    run_command(site, "apply", file, *CONTENT_OPTION)
    assert file.read_text().startswith("---\ntitle: New\ncategories: [Cycling]\n---\n")


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.md", '+++\ntitle = "A"\n{}+++\n', 'categories = ["Cycling"]\n'),
        ("a.md", "Title: A\n{}\n", "Category: Cycling\n"),
        ("a.rst", "A\n===\n\n:date: 2020-01-01\n{}\n", ":category: Cycling\n"),
        ("a.html", "<head>\n<title>A</title>\n{}</head><body>", META),
    ],
)
def test_apply_each_header_format(site, name, before, after):
    file = site.write_file(name, before.format("") + generate_text("Cycling"))
    run_command(site, "apply", file, "--category", "Cycling", *CONTENT_OPTION)
    assert file.read_text() == before.format(after) + generate_text("Cycling")


def test_rename_under_both_keys(site):
    header = "---\ncategory: {0}\ncategories: [Python, {0}]\ntags: a, b\n---\nText"
    file = site.write_file("a.md", header.format("Birds"))
    run_command(site, "rename", "Birds", "--to", "Wrens", "--yes", *CONTENT_OPTION)
    assert file.read_text() == header.format("Wrens")


def test_rename_bracketed_list_in_metadata_header(site):
    file = site.write_file("a.md", "Title: T\nTags: [old, b]\n\nText")
    run_command(site, "rename", "old", "--to", "new", "--tag", "--yes", *CONTENT_OPTION)
    assert "Tags: [new, b]" in file.read_text()


def test_read_post_directory_categories(site):
    for path in ("Baking/a", "Baking/b", "x/_posts/a", "_drafts/a", "_site/a", "pages/a", ".a/a"):
        site.write_file(f"{path}.md", "---\ntitle: T\n---\nText")
    (site.content / "Baking/loop").symlink_to(site.content)
    posts = {path: post for path, post in read_posts(site).items() if not path.startswith("posts/")}
    assert {p: (post.status, [c.name for c in post.categories]) for p, post in posts.items()} == {
        "Baking/a.md": ("published", ["Baking"]),
        "Baking/b.md": ("published", ["Baking"]),
        "x/_posts/a.md": ("published", []),
        "_drafts/a.md": ("draft", []),
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\ntitle: T\ncategory: A\n\nText", "no closing delimiter"),
        ("---js\n{category: 'A'}\n---\n", "an unsupported format"),
        ("+++\ncategory: A\n+++\n", "not valid TOML on line 2"),
        ('{"category": "A",}\n', "not valid JSON on line 1"),
        ("\nTitle: T\nCategory: A\n\nText", "line 3 names a category"),
        ("<!--\n.. title: T\n.. category: A\n-->", "line 3 names a category"),
        ("---\ncategory: é\n---\n".encode("cp1252"), "not UTF-8"),
        ("---\ncategory: A\n---\n".encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_read_post_unparsed_header_is_error(site, text, cause):
    site.write_file("a.md", text)
    assert cause in read_posts(site)["a.md"].read_error


def test_check_unreadable_post_fails(site):
    file = site.write_file("a.md", "---\ntitle: a: b\n---\nText")
    for named in ([], [file]):
        assert (
            "not valid YAML on line 2"
            in run_command(site, "check", *named, *CONTENT_OPTION, status=2).stdout
        )


def test_check_nested_category_key_fails(empty_blog):
    empty_blog.write_file("blog/a.md", '+++\n[taxonomies]\ncategories = ["A"]\n+++\nText')
    assert (
        "“taxonomies.categories” is not read"
        in run_command(empty_blog, "check", *CONTENT_OPTION, status=2).stderr
    )
    for path in ("Baking/a", "Baking/b", "Birds/a", "Birds/b", "Python/a", "Python/b"):
        empty_blog.write_file(f"{path}.md", "---\ntitle: T\n---\nText")
    assert empty_blog.audit_posts(*CONTENT_OPTION)["Birds/a.md"]["category"] == "Birds"


def read_posts(blog):
    site = open_generator(locate_site(blog.root, content="content"))
    return {
        p: site.read_post(p, (site.content_directory / p).read_bytes()).post
        for p in site.list_paths()
    }


def test_apply_aliased_value_is_refused(site):
    file = site.write_file(
        "a.md", text := "---\ntitle: A\ncategory: &c Birds\nseries: *c\n---\nText\n"
    )
    result = run_command(site, "apply", file, "--category=Baking", "--content=content", status=2)
    assert "cannot be edited" in result.stderr
    assert file.read_text() == text


@pytest.mark.parametrize("opening", ["", "---\n"])
def test_rename_hexo_header(site, opening):
    text = opening + "title: T\ncategories:\n- [{0}, Games]\n- [{0}, Life]\ntags:\n- a\n---\nText\n"
    file = site.write_file("a.md", text.format("Diary"))
    post = read_posts(site)["a.md"]
    assert [term.name for term in post.categories] == ["Diary", "Games", "Life"]
    assert [term.name for term in post.tags] == ["a"]
    run_command(site, "rename", "Diary", "--to", "Journal", "--yes", *CONTENT_OPTION)
    assert file.read_text() == text.format("Journal")
    result = run_command(site, "remove", "Journal", "--yes", *CONTENT_OPTION, status=2)
    assert "is a parent in its nested list" in result.stderr


def test_add_second_category(site):
    file = site.write_file("a.md", "---\ncategory: Birds\n---\nText")
    run_command(site, "add", "Baking", file, *CONTENT_OPTION)
    assert [term.name for term in read_posts(site)["a.md"].categories] == ["Birds", "Baking"]
    assert "category: Birds\n" in file.read_text()

    file = site.write_file("b.md", "Title: B\nCategory: Birds\n\nText")
    result = run_command(site, "add", "Baking", file, *CONTENT_OPTION, status=2)
    assert "holds only one category" in result.stderr
