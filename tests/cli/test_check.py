import json
import unicodedata

import pytest
from blog import generate_text
from in_process import run_command

pytestmark = pytest.mark.slow


def test_check_clean_posts_and_other_files_print_nothing(blog):
    blog.write_post("wrong.md", "Baking", "Python")
    blog.write_file("pages/about.md", "Title: About\n\nHello")
    (blog.root / "README.md").write_text("Read me")
    process = run_command(
        blog, "check", "content/baking0.md", "content/pages/about.md", "README.md"
    )
    assert process.stdout + process.stderr == ""


def test_check_ignores_category_line_in_body(empty_blog):
    body = f"{generate_text('Python')}\n\n    Category: sample\n\nCategories: what are they for?"
    file = empty_blog.write_posts(use_directories=True).write_post(
        "Python/headers.md", "Python", "", body=body
    )
    assert run_command(empty_blog, "check", file).stdout == ""


def test_check_prints_line_and_fix_commands(blog):
    blog.write_post("my post.md", "Baking", "Python")
    assert blog.run_cli("check", "my post.md", cwd=blog.content, status=1).stdout.splitlines() == [
        "my post.md:3: mismatch: filed under Python, but it reads like Baking",
        "  fix:  nbcategory apply 'my post.md' --category Baking",
        "  keep: nbcategory keep 'my post.md'",
    ]


def test_check_json_and_github_formats(blog):
    blog.write_post("a,b.md", "Baking", "Python")
    (post,) = json.loads(
        run_command(blog, "check", "content/a,b.md", "--format=json", status=1).stdout
    )["posts"]
    assert (post["verdict"], post["line"], post["fails"]) == ("mismatch", 3, True)
    (line,) = run_command(blog, "check", "--format=github", status=1).stdout.splitlines()
    assert line.startswith("::error file=content/a%2Cb.md,line=3,title=nbcategory mismatch::filed")
    assert "Baking%0AFix: " in line


def test_check_github_sorts_and_limits_annotations(blog):
    for number in range(12):
        blog.write_post(f"a{number}##[group].md", "Baking")
    blog.write_post("wrong.md", "Baking", "Python")
    lines = run_command(blog, "check", "--format=github", status=1).stdout.splitlines()
    assert not any("##[" in line for line in lines[10:])
    assert [line.startswith("::error") for line in lines] == [True] * 10 + [False] * 4
    assert "file=content/wrong.md" in lines[0]
    assert "::4 more are listed" in lines[9]


def test_check_fail_on_selects_verdicts(blog):
    blog.write_post("none.md", "Baking")
    assert "missing" in run_command(blog, "check", "--fail-on", "mismatch,misspelt").stdout
    run_command(blog, "check", "--fail-on", "missing", status=1)
    assert "expected some of" in run_command(blog, "check", "--fail-on", "wrong", status=2).stderr


def test_check_unreadable_post_fails_only_when_named(blog):
    blog.write_file("broken.md", "Title: No date\n\nText")
    assert "unreadable: Pelican finds no date" in run_command(blog, "check").stdout
    run_command(blog, "check", "content/broken.md", status=1)


HEADER = "Title: T\nDate: 2024-01-01\n"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.md", f"{HEADER}Categories: Baking\n\n", 'the key is "Category"'),
        ("a.md", f"{HEADER}Category : Baking\n\n", 'write "Category:"'),
        ("a.md", f"{HEADER}\nCategory: Baking\n\n", "ends at the first blank line"),
        ("a.md", f"---\n{HEADER}category:\n- Baking\n---\n", "install pelican-yaml-metadata"),
        ("a.md", f"---\n{HEADER}category: [Baking, Birds]\n---\n", "as one name"),
        ("a.md", f"---\n{HEADER}tags:\n- a\ncategory: Baking\n---\n", "list item"),
        ("a.md", f"\n{HEADER}\n", "starts with a blank line"),
        ("a.md", f"{HEADER}\ncafé ".encode("cp1252"), "not UTF-8"),
        ("a.md", f"{HEADER}\n".encode("utf-16"), "not UTF-8"),
        ("a.rst", "Café\n====\n\n:date: 2024-01-01\n\n".encode("cp1252"), "not UTF-8"),
        ("a.MD", f"{HEADER}\n", "lower case"),
    ],
)
def test_check_explains_header_problem(blog, name, text, cause):
    blog.write_file(
        name,
        (text if isinstance(text, bytes) else text.encode()) + generate_text("Baking").encode(),
    )
    assert cause in run_command(blog, "check", f"content/{name}", status=None).stdout


@pytest.mark.parametrize(
    "template",
    [
        "Title: Crème brûlée\nDate: 2024-01-01\nCategory: {}\n\n{}\n",
        "Crème brûlée\n===============\n\n:date: 2024-01-01\n:category: {}\n\n{}\n",
        '<html>\n<head>\n<title>Crème brûlée</title>\n<meta name="date" content="2024-01-01">\n'
        "<meta name='category' content='{}'>\n</head>\n<body>{}</body></html>\n",
    ],
    ids=["md", "rst", "html"],
)
def test_check_result_is_independent_of_file_encoding(blog, template, request):
    extension = request.node.callspec.id
    template = template.replace("Date:", "Status: hidden\nDate:").replace(
        ":date:", ":status: hidden\n:date:"
    )
    template = template.replace("</title>", '</title><meta name="status" content="hidden">')
    clean = template.format("Python", generate_text("Baking") + " pâté")
    variants = {
        "clean": clean,
        "crlf": clean.replace("\n", "\r\n"),
        "cr": clean.replace("\n", "\r"),
        "bom": "\ufeff" + clean,
        "decomposed é": unicodedata.normalize("NFD", clean),
        "spaces": clean.replace("Python", "  Python ").replace("\n", " \n"),
        "case": clean.replace("Python", "PYTHON").replace("ategory", "ATEGORY"),
        "quotes": clean.replace("Python", '"Python"'),
    }
    for name, text in variants.items():
        blog.write_file(f"{name}.{extension}", text)
    paths = [f"content/{unicodedata.normalize('NFD', name)}.{extension}" for name in variants]
    posts = json.loads(run_command(blog, "check", *paths, "--format=json", status=1).stdout)[
        "posts"
    ]
    results = [
        (p["verdict"], p["category"], p["suspicion"], p["suggestions"], p["line"]) for p in posts
    ]
    assert results == [results[0]] * len(variants)
    assert results[0][0] == "mismatch"
