"""The read-only commands, run as processes."""

import json
import shutil

import pytest
from blog import generate_text, snapshot_directory

pytestmark = pytest.mark.slow


def test_catch_all_post_gets_suggestion_and_passes_check(blog):
    blog.write_post("a.md", "Baking", "Misc")
    blog.write_post("b.md", "Cycling")
    assert len(blog.run_cli("suggest").stdout.splitlines()) == 2
    assert blog.run_cli("suggest", "--from", "misc").stdout.startswith("content/a.md: Baking")
    blog.run_cli("check", "content/a.md")
    log = blog.build().stdout
    assert "1 in a catch-all can be filed" in log
    assert "nbcategory apply --all" in log


def test_audit_prints_advice_command(blog):
    for number, name in enumerate(["Mugs"] * 5 + ["Mug"] * 4):
        blog.write_post(f"{number}.md", "Pottery", name)
    assert "    run: nbcategory rename Mug --to Mugs\n" in blog.run_cli("audit").stdout


def test_suggest_drafts_files_and_stdin(blog, tmp_path):
    blog.write_post("draft.md", "Cycling", status="draft")
    (tmp_path / "notes.txt").write_text(generate_text("Python"))
    assert blog.run_cli("suggest").stdout.startswith("content/draft.md: Cycling 99%")
    assert blog.run_cli("suggest", "-", stdin=generate_text("Birds")).stdout.startswith("-: Birds")
    assert ": Python" in blog.run_cli("suggest", tmp_path / "notes.txt").stdout
    assert "fits none" in blog.run_cli("suggest", "-", stdin="Совсем другой язык").stdout
    assert "has no text" in blog.run_cli("suggest", "-", status=2).stderr


def test_explain_contributions_sum_to_margin(blog):
    blog.write_post("wrong.md", "Baking", "Python")
    output = json.loads(blog.run_cli("explain", "content/wrong.md", "--format=json").stdout)
    explanation = output["explanation"]
    assert (explanation["category"], explanation["rival"]) == ("Baking", "Python")
    assert sum(explanation["fields"].values()) == pytest.approx(explanation["margin"])
    assert sum(explanation["words"].values()) + explanation["rest"] == pytest.approx(
        explanation["margin"]
    )
    assert [post["category"] for post in output["similar"]] == ["Baking"] * 3
    assert "Baking (+) against Python (-)" in blog.run_cli("explain", "content/wrong.md").stdout


def test_explain_joins_japanese_bigrams(empty_blog):
    for number in range(6):
        empty_blog.write_post(
            f"d{number}.md", "Python", "技術", title="a", body="データベースの設計を考えた"
        )
        empty_blog.write_post(
            f"c{number}.md", "Baking", "料理", title="a", body="チョコレートの菓子を作った"
        )
    assert "データベース " in empty_blog.run_cli("explain", "content/d0.md").stdout


def test_evaluate_json_with_merge(blog):
    blog.write_post("list.md", "Pottery", "Clay, Fire")
    output = json.loads(
        blog.run_cli("evaluate", "--format=json", "--merge=Clay, Fire,birds").stdout
    )
    assert [trial["name"] for trial in output["leave_one_out"]] == ["nbcategory", "textbook"]
    assert output["leave_one_out"][0]["metrics"] == output["metrics"]
    assert (len(output["alphas"]), len(output["variants"])) == (8, 5)
    assert output["merged"][0]["metrics"]["posts_scored"] == 31
    assert (
        "no category called 'Nope'"
        in blog.run_cli("evaluate", "--merge=Nope,Birds", status=2).stderr
    )


def test_evaluate_example_site(example_blog):
    text = example_blog.run_cli("evaluate").stdout
    assert "With alpha = 0, every class scored zero for 62 of 62 posts" in text
    assert "70/30 splits" in text


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("audit", "1 post: too few posts to learn from"),
        ("check", "too few posts to learn from"),
        ("suggest", "No post is waiting for a category"),
        ("review", "Nothing to review"),
        ("evaluate", "too few posts to learn from"),
    ],
)
def test_main_single_post_site(empty_blog, command, expected):
    process = empty_blog.write_posts({"Baking": 1}).run_cli(command)
    assert expected in process.stdout + process.stderr


@pytest.mark.parametrize(
    ("code", "arguments", "message"),
    [
        ("", ["check", "nothing.md"], "nothing.md does not exist"),
        ("", ["explain", "pelicanconf.py"], "not one of the site's articles"),
        ("", ["audit", "-s", "other.py"], "other.py does not exist"),
        ("", ["audit", "--content", "nowhere"], "is not a"),
        ("PATH = 'nowhere'", ["audit"], "is not a"),
        ("oops(", ["audit"], "SyntaxError"),
        ("import absent_helper", ["audit"], "needs absent_helper"),
        ("PLUGINS = ['absent_reader']", ["audit"], "needs the plugin absent_reader"),
        ("MARKDOWN = {'extensions': ['absent_ext']}", ["audit"], "needs absent_ext"),
    ],
)
def test_main_reports_usage_and_settings_errors(blog, code, arguments, message):
    blog.configure(code)
    assert message in blog.run_cli(*arguments, status=2).stderr


def test_main_without_site_suggests_content_option(blog, tmp_path):
    assert "--content" in blog.run_cli("audit", cwd=tmp_path, status=2).stderr


def test_audit_isolates_other_plugins(blog):
    (blog.root / "publisher.py").write_text(
        "from pelican import signals\n"
        "def publish(*_, **__): open('published', 'w').close()\n"
        "def register():\n"
        "    print('hello')\n"
        "    for name in ('finalized', 'get_generators', 'article_generator_finalized'):\n"
        "        getattr(signals, name).connect(publish)\n"
    )
    blog.configure(PLUGINS=["publisher", "absent"], PLUGIN_PATHS=["."], THEME="absent-theme")
    before = snapshot_directory(blog.root)
    assert len(blog.run_audit()["posts"]) == 30
    shutil.rmtree(blog.root / ".nbcategory")
    assert snapshot_directory(blog.root) == before


def test_main_escapes_control_characters(blog):
    blog.write_post("a.md", "Baking", "Python\x1b[2J[red]", status="draft")
    for command in (["explain", "content/a.md"], ["keep", "content/a.md", "--dry-run"]):
        output = blog.run_cli(*command).stdout
        assert "\x1b" not in output
        assert r"\x1b[2J[red]" in output


def test_audit_and_build_in_ascii_locale(blog):
    blog.write_post("日本.md", "Baking", "Python", title="日本")
    blog.write_post("other.md", "Pottery", "陶芸")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "1 probably misfiled" in blog.run_cli("audit", env=ascii_only).stdout
    assert "1 probably misfiled" in blog.build(env=ascii_only).stdout


def test_main_help_and_version(blog):
    assert "examples:" in blog.run_cli("apply", "--help").stdout
    assert blog.run_cli("--version").stdout.startswith("nbcategory 0.")
