import os
import re

import pytest
from blog import generate_text, run_process, snapshot_directory
from in_process import audit_posts, create_hugo_site, read_terms, run_command

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and a shell")


def test_apply_writes_confident_suggestion(blog):
    file = blog.write_post("wrong.md", "Baking", "Python")
    before = file.read_text()
    assert (
        "-Category: Python\n+Category: Baking"
        in run_command(blog, "apply", file, "--dry-run").stdout
    )
    assert file.read_text() == before
    run_command(blog, "apply", file)
    assert file.read_text() == before.replace("Category: Python", "Category: Baking")
    run_command(blog, "check")


@pytest.mark.parametrize(("topic", "category"), [("Pottery", None), ("Baking", "Sourdough")])
def test_apply_refuses_unconfident_suggestion(blog, topic, category):
    file = blog.write_post("new.md", topic, category)
    before = snapshot_directory(blog.content)
    assert "Choose with --category" in run_command(blog, "apply", file, status=2).stderr
    assert snapshot_directory(blog.content) == before


def test_apply_in_category_directory_preserves_other_labels(empty_blog):
    empty_blog.write_posts(use_directories=True)
    paths = set(snapshot_directory(empty_blog.content))
    for number in range(2):
        run_command(empty_blog, "apply", f"content/Birds/birds{number}.md", "--category", "Fowl")
    posts = audit_posts(empty_blog)
    assert [posts[f"Birds/birds{n}.md"]["category"] for n in range(3)] == ["Fowl", "Fowl", "Birds"]
    assert set(snapshot_directory(empty_blog.content)) == paths


@posix_only
@pytest.mark.parametrize("cause", ["read-only", "hard links"])
def test_apply_refuses_protected_post_and_check_offers_no_command(blog, cause):
    file = blog.write_post("wrong.md", "Baking", "Python")
    file.chmod(0o444) if cause == "read-only" else (blog.root / "twin").hardlink_to(file)
    assert "nbcategory " not in run_command(blog, "check", status=1).stdout
    assert cause in run_command(blog, "apply", file, status=2).stderr
    assert "Category: Python" in file.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["apply", "", "--category", "Baking"], "it is empty"),
        (["keep", ""], "it is empty"),
        (["apply", "--all", "--from", "", "--yes"], "it is empty"),
        (["apply", "content/birds0.md", "--category", " "], "it is empty"),
        (["apply", "--category", "Baking", "--yes"], "Name the posts"),
        (["apply", "content", "--category", "Baking"], "Add --yes to change 18 posts"),
        (["keep", "."], "Add --yes to change 30 posts"),
        (["apply", "content/birds0.md", "--category", "Pythn"], "a typo of Python"),
        (["apply", "content/birds0.md", "--category", "???"], "empty slug"),
    ],
)
def test_apply_invalid_arguments_change_nothing(blog, arguments, message):
    before = snapshot_directory(blog.content)
    assert message in run_command(blog, *arguments, status=2).stderr
    assert snapshot_directory(blog.content) == before


def test_apply_new_accepts_similar_name(blog):
    run_command(blog, "apply", "content/birds0.md", "--category", "Biking", "--new")
    assert audit_posts(blog)["birds0.md"]["category"] == "Biking"


def test_apply_writes_only_allowed_categories(blog):
    blog.configure(NBCATEGORY_ALLOWED=["Baking", "Clay Work"])
    file = blog.content / "birds0.md"
    assert (
        "not in NBCATEGORY_ALLOWED"
        in run_command(blog, "apply", file, "--category=Python", status=2).stderr
    )
    run_command(blog, "apply", file, "--category", "claywork")
    assert "Category: Clay Work\n" in file.read_text()


@pytest.fixture
def unfiled_blog(blog):
    for number in range(7):
        blog.write_post(f"none{number}.md", "Baking")
    blog.write_post("misc.md", "Python", "Misc")
    blog.write_post("strange.md", "Pottery", "Misc")
    blog.write_post("wrong.md", "Baking", "Python")
    blog.write_post("meant.md", "Baking", category_confirmed="none")
    return blog


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--all"], {f"none{n}.md" for n in range(7)} | {"misc.md"}),
        (["content"], {f"none{n}.md" for n in range(7)} | {"misc.md"}),
        (["--all", "--from", "misc"], {"misc.md"}),
        (["--from", "misc", "--category", "Pottery"], {"misc.md", "strange.md"}),
    ],
)
def test_apply_bulk_selects_uncategorized_posts(unfiled_blog, arguments, expected):
    before = snapshot_directory(unfiled_blog.content)
    output = run_command(unfiled_blog, "apply", *arguments, "--yes").stdout
    assert {
        path
        for path, source in snapshot_directory(unfiled_blog.content).items()
        if source != before[path]
    } == expected
    assert len(output.splitlines()) <= 8


@pytest.mark.slow
def test_apply_preserves_plugin_subcategory(blog):
    (blog.root / "subcategory.py").write_text(
        "from pelican import signals, urlwrappers\n"
        "def split(generator, metadata):\n"
        "    first, *metadata['subcategories'] = str(metadata['category']).split('/')\n"
        "    metadata['category'] = urlwrappers.Category(first, generator.settings)\n"
        "def register(): signals.article_generator_context.connect(split)\n"
    )
    blog.configure(PLUGINS=["subcategory"], PLUGIN_PATHS=["."])
    run_command(blog, "apply", file := blog.write_post("a.md", "Baking", "Python/Cakes"))
    assert "Category: Baking/Cakes\n" in file.read_text()


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize(
    "locale", [{}, {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}]
)
def test_printed_commands_run_in_shell(empty_blog, locale):
    empty_blog.configure(
        ARTICLE_URL="{category}/{slug}.html", ARTICLE_SAVE_AS="{category}/{slug}.html"
    )
    for topic, name in {"Baking": "Pâtisserie $1", "Python": "-py", "Cycling": "it's"}.items():
        for number in range(14):
            empty_blog.write_post(f"{topic}{number}.md", topic, name)
    expected = {"-notes.md": "Pâtisserie $1", "né.md": "-py", "~a b.md": "it's"}
    for path, topic in zip(expected, ("Baking", "Python", "Cycling"), strict=True):
        empty_blog.write_post(path, topic, title=f"About {topic} {len(path)}")
    empty_blog.write_post("strange.md", "Pottery")
    empty_blog.write_file(
        "list.md",
        f"---\ntitle: L\ndate: 2024-01-01\ncategory:\n- it's\n---\n{generate_text('Cycling')}",
    )
    output = empty_blog.run_cli("check", cwd=empty_blog.content, status=1, env=locale).stdout
    commands = re.findall(r"^  (?:fix|keep): +(.*)", output, re.M)
    assert len(commands) == 8
    for command in commands:
        run_process(["sh", "-c", command], empty_blog.content, env=locale)
    posts = audit_posts(empty_blog)
    assert {path: posts[path]["category"] for path in expected} == expected
    run_command(empty_blog, "check")


def test_apply_from_selects_exact_term(empty_blog):
    for name in ("C", "C++", "C#"):
        empty_blog.write_post(f"{name}.md", "Python", name)
    run_command(empty_blog, "apply", "--all", "--from", "c++", "--category", "Cpp", "--yes")
    assert read_terms(empty_blog) == {"C": "C", "C++": "Cpp", "C#": "C#"}


def test_apply_from_covers_secondary_categories_and_children(tmp_path):
    site = create_hugo_site(tmp_path, a="Baking, Cycling", b="Cycling/Road", c="Baking")
    run_command(site, "apply", "--all", "--from", "Cycling", "--category", "Bikes", "--yes")
    assert read_terms(site) == {"a": "Baking, Bikes", "b": "Bikes", "c": "Baking"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--category Travel", "Travel, Cycling"),
        ("--category Travel --from Cycling", "Baking, Travel"),
        ("--category Travel --category Food", "Travel, Food"),
        ("--category Travel --category Food --from Baking", "Travel, Food, Cycling"),
        ("--category Travel --from Birds", "Baking, Cycling"),
        ("--category Tea,Milk --new", "Tea,Milk, Cycling"),
    ],
)
def test_apply_category_on_post_with_several(tmp_path, options, expected):
    site = create_hugo_site(tmp_path, a="Baking, Cycling", b="Birds")
    run_command(site, "apply", "content/posts/a.md", *options.split())
    assert read_terms(site) == {"a": expected, "b": "Birds"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--category", "Baking", "--category", "Python"], "Pelican allows one category"),
        (["--category", "Baking, Python"], "one category or 2?"),
    ],
)
def test_apply_refuses_second_category_on_pelican(blog, options, message):
    before = snapshot_directory(blog.content)
    assert message in run_command(blog, "apply", "content/birds0.md", *options, status=2).stderr
    assert snapshot_directory(blog.content) == before


def test_apply_accepts_existing_name_with_comma(blog):
    blog.write_post("law.md", "Pottery", "Policy, Law")
    run_command(blog, "apply", "content/birds0.md", "--category", "policy, law")
    assert read_terms(blog)["birds0"] == "Policy, Law"
