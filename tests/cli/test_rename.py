import pytest
from blog import generate_text, snapshot_directory
from in_process import audit_posts, create_hugo_site, read_terms, run_command

from pelican_nbcategory.content.taxonomy import Taxonomy


def test_rename_covers_every_case_status_format_and_confirmation(blog):
    blog.write_post("case.md", "Birds", "BIRDS")
    blog.write_post("draft.md", "Birds", "birds", status="draft")
    blog.write_post("de.md", "Birds", '"Birds"', lang="de", status="hidden")
    blog.write_post("odd.md", "Baking", "Birds", category_confirmed="birds")
    body = generate_text("Birds")
    blog.write_file("a.rst", f"A\n===\n\n:date: 2024-01-01\n:category: Birds\n\n{body}\n")
    output = run_command(blog, "rename", "birds", "--to", "Wild Life", "--yes").stdout
    assert output.splitlines()[:2] == ["Changed 8 posts:", "  8 filed under Wild Life"]
    posts = audit_posts(blog)
    assert sum(post["category"] == "Wild Life" for post in posts.values()) == 8
    assert posts["odd.md"]["verdict"] == "confirmed"


def test_rename_merge_uses_site_spelling_but_respelling_does_not(blog):
    run_command(blog, "rename", "Birds", "Cycling", "--to", "python", "--yes")
    assert set(read_terms(blog).values()) == {"Python", "Baking"}
    run_command(blog, "rename", "Python", "--to", "PYTHON", "--yes")
    assert set(read_terms(blog).values()) == {"PYTHON", "Baking"}


@pytest.mark.parametrize(
    ("old_name", "other_name"),
    [("C++", "C"), ("bàn", "bán"), ("python 3.1", "python 31"), ("clean code", "clean-code")],
)
def test_rename_leaves_term_that_shares_slug(empty_blog, old_name, other_name):
    empty_blog.write_post("a.md", "Python", "Notes", tags=old_name)
    empty_blog.write_post("b.md", "Python", "Notes", tags=other_name)
    output = run_command(empty_blog, "rename", old_name, "--to", "new", "--tag", "--yes").stdout
    assert read_terms(empty_blog, Taxonomy.TAG) == {"a": "new", "b": other_name}
    assert f"remains, for the posts of {other_name}" in output


def test_rename_accepts_typo_correction(blog):
    blog.write_post("a.md", "Pottery", "Pottary")
    run_command(blog, "rename", "Pottary", "--to", "Pottery", "--yes")
    assert read_terms(blog)["a"] == "Pottery"


def test_rename_names_each_post_that_keeps_the_term(blog):
    blog.configure(NBCATEGORY_EXCLUDE=["old/*"])
    blog.write_post("old/a.md", "Birds", "Birds", status="draft")
    blog.write_post("old/b.md", "Baking", "Baking")
    blog.write_file("latin.md", "Title: é\nCategory: Birds\n\nText".encode("latin-1"))
    blog.write_file("other.md", "Title: é\nCategory: Baking\n\nText".encode("latin-1"))
    process = run_command(blog, "rename", "Birds", "--to", "Fowl", "--yes", status=2)
    output = process.stdout + process.stderr
    named = [path for path in ("old/a.md", "old/b.md", "latin.md", "other.md") if path in output]
    assert named == ["old/a.md", "latin.md"]


@pytest.mark.slow
def test_rename_does_not_need_classifier(tmp_path):
    site = create_hugo_site(tmp_path, a="Old", **{f"p{n}": f"T{n // 2}" for n in range(1004)})
    run_command(site, "rename", "Old", "--to", "T1", "--yes")
    assert read_terms(site)["a"] == "T1"


def test_rename_split_gives_each_post_every_new_name(tmp_path):
    site = create_hugo_site(tmp_path, a="Meals, Travel", b="Drink, Meals", c="Meals/Cheap")
    run_command(site, "rename", "Meals", "--to", "Food", "--to", "Drink", "--yes")
    expected = {"a": "Food, Drink, Travel", "b": "Drink, Food", "c": "Food/Cheap, Drink/Cheap"}
    assert read_terms(site) == expected


def test_rename_twins_merges_certain_duplicates_as_one_change(empty_blog):
    tags = ["clean code, cakes, lighting"] * 3 + [
        "Clean-Code, cake, lightning",
        "cakes, Cakes, C++",
    ]
    for number, value in enumerate([*tags, "C, Java, JavaScript"]):
        empty_blog.write_post(f"{number}.md", "Python", "Notes", tags=value)
    before = snapshot_directory(empty_blog.content)
    run_command(empty_blog, "rename", "--twins", "--tag", "--yes")
    assert list(read_terms(empty_blog, Taxonomy.TAG).values())[3:] == [
        "clean code, cakes, lightning",
        "cakes, C++",
        "C, Java, JavaScript",
    ]
    assert "No tags are" in run_command(empty_blog, "rename", "--twins", "--tag").stdout
    run_command(empty_blog, "undo")
    assert snapshot_directory(empty_blog.content) == before


def test_rename_twins_merges_parents_and_children(tmp_path):
    site = create_hugo_site(
        tmp_path, a="Cake", b="Cake", c="Cakes", d="Cakes/Bun", e="Cakes/Bun", f="Cakes/Buns"
    )
    run_command(site, "rename", "--twins", "--yes")
    assert set(read_terms(site).values()) == {"Cake", "Cake/Bun"}


def test_rename_with_more_categories_plugin(blog):
    blog.configure(PLUGINS=["more_categories"])
    values = {
        "Baking, Birds": "Baking",
        "Birds, Python, Baking": "Baking, Python",
        "Python, Birds/Wrens": "Python, Baking/Wrens",
    }
    files = [blog.write_post(f"{n}.md", "Birds", value) for n, value in enumerate(values)]
    run_command(blog, "rename", "Birds", "--to", "Baking", "--yes")
    assert [file.read_text().splitlines()[2] for file in files] == [
        f"Category: {value}" for value in values.values()
    ]


def test_rename_directory_category_writes_headers(empty_blog):
    empty_blog.write_posts(use_directories=True).run_cli("rename", "Birds", "--to", "Fowl", "--yes")
    assert audit_posts(empty_blog)["Birds/birds0.md"]["category"] == "Fowl"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Birds", "--to", "Fowl"], "Add --yes"),
        (["Birds", "Fish", "--to", "Fowl", "--yes"], "No post has the category 'Fish'"),
        (["Birds", "--to", "Fowl", "--to", "Fish", "--yes"], "allows one category"),
        (["Birds", "--twins"], "--twins with no names"),
        (["Birds", "--to", "Pythn", "--yes"], "add --new"),
        (["Birds", "--to", "Fowl", "--tag", "--yes"], "No post has the tag 'Birds'"),
    ],
)
def test_rename_refusal_changes_nothing(blog, arguments, message):
    before = snapshot_directory(blog.content)
    assert message in run_command(blog, "rename", *arguments, status=2).stderr
    assert snapshot_directory(blog.content) == before


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a, cleancode, b", "a, clean code, b"),
        ("CleanCode; x, y", "clean code; x, y"),
        ("clean code, a, cleancode", "clean code, a"),
        ("[cleancode, b]", "[clean code, b]"),
    ],
)
def test_rename_tag_preserves_list_syntax(blog, before, after):
    file = blog.write_post("a.md", "Python", "Python", tags=before)
    text = file.read_text()
    run_command(blog, "rename", "cleancode", "--to", "clean code", "--tag", "--yes")
    assert file.read_text() == text.replace(f"Tags: {before}", f"Tags: {after}")


def test_rename_parent_into_own_child_leaves_other_children(tmp_path):
    site = create_hugo_site(tmp_path, a="Food", b="Food/Bread", c="Food/Other")
    run_command(site, "rename", "Food", "--to", "Food/Other", "--yes")
    assert read_terms(site) == {"a": "Food/Other", "b": "Food/Bread", "c": "Food/Other"}


def test_rename_refuses_child_outside_allowed_list(tmp_path):
    site = create_hugo_site(tmp_path, a="Food", b="Food/Bread")
    site.write_file("hugo.toml", 'baseURL = "/"\nnbcategory_allowed = ["Cooking"]\n')
    error = run_command(site, "rename", "Food", "--to", "Cooking", "--yes", status=2).stderr
    assert "Cooking/Bread is not in NBCATEGORY_ALLOWED" in error


def test_rename_names_posts_that_have_the_term_by_default(blog):
    blog.configure(DEFAULT_CATEGORY="misc")
    blog.write_post("unfiled.md", "Birds")
    command = ("rename", "misc", "--to", "General", "--yes")
    assert "use apply --all" in run_command(blog, *command, status=2).stderr
    blog.write_post("stated.md", "Birds", "misc")
    assert "state no category: unfiled.md" in run_command(blog, *command).stdout
