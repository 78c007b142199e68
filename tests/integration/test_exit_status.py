"""Exit 0 means that the posts were read and audited."""

import shutil

import pytest
from blog import generate_text

pytestmark = pytest.mark.slow

DISABLED_READER = (
    "from pelican.readers import BaseReader\n"
    "class Adoc(BaseReader):\n"
    "    enabled, file_extensions = False, ['adoc']\n"
    "    def disabled_message(self): return 'asciidoctor is not installed'\n"
    "def register(): pass\n"
)


@pytest.mark.parametrize(
    ("settings", "arguments"),
    [
        ({"ARTICLE_PATHS": ["content"]}, []),
        ({"ARTICLE_PATHS": ["content/"], "PAGE_PATHS": ["content/pages"]}, []),
        ({}, ["content"]),
        ({"ARTICLE_PATHS": ["."]}, ["content"]),
    ],
)
def test_check_without_path_setting_matches_build(blog, settings, arguments):
    del blog.settings["PATH"]
    blog.configure(**settings)
    blog.write_post("wrong.md", "Baking", "Python")
    assert "content/wrong.md:3: mismatch" in blog.run_cli("check", status=1).stdout
    before_any_build = blog.run_audit()
    blog.run_pelican(*arguments)
    assert blog.read_saved_audit() == before_any_build


@pytest.mark.parametrize("arguments", [[], ["posts"]])
def test_audit_uses_content_directory_of_last_build(blog, arguments):
    del blog.settings["PATH"]
    blog.configure(ARTICLE_EXCLUDES=["output"])
    shutil.copytree(blog.content, blog.root / "posts", ignore=shutil.ignore_patterns("[bc]*"))
    for file in blog.content.glob("python*"):
        file.unlink()
    blog.run_pelican(*arguments)
    built = blog.read_saved_audit()
    assert len(built["posts"]) == (9 if arguments else 30)
    assert blog.run_audit() == built


@pytest.mark.parametrize("command", [["check"], ["check", "content"], ["audit"], ["suggest"]])
def test_main_no_posts_fails_and_keeps_saved_audit(blog, command):
    saved_audit = blog.run_audit()
    blog.configure(ARTICLE_PATHS=["typo"])
    assert "No post was found in" in blog.run_cli(*command, status=2).stderr
    assert blog.read_saved_audit() == saved_audit


def test_check_no_readable_posts_fails(empty_blog):
    empty_blog.write_file("a.md", "Title: Undated\n\nText")
    assert "a.md: Pelican finds no date" in empty_blog.run_cli("check", status=2).stderr


@pytest.mark.parametrize(
    ("name", "plugins", "cause"),
    [
        ("a.adoc", ["asciidoc_reader"], "disabled: asciidoctor is not installed"),
        ("a.adoc", [], "no reader for .adoc"),
        ("a.custom", ["custom"], "the plugin custom is absent"),
    ],
)
def test_check_named_post_without_reader_fails(blog, name, plugins, cause):
    (blog.root / "asciidoc_reader.py").write_text(DISABLED_READER)
    blog.configure(PLUGINS=plugins, PLUGIN_PATHS=["."])
    assert (
        cause in blog.run_cli("check", blog.write_file(name, "Title: T\n\nText"), status=1).stdout
    )


def test_check_non_post_files_pass(blog):
    blog.configure(READERS={"html": None}, STATIC_PATHS=["extra"], NBCATEGORY_EXCLUDE=["old"])
    names = ["raw.html", "extra/a.ipynb", "pages/a.adoc", "old/a.adoc", "robots.txt"]
    process = blog.run_cli("check", *(blog.write_file(name, "Text") for name in names))
    assert process.stdout + process.stderr == ""


def test_check_reports_reader_plugin_error(blog):
    (blog.root / "my_reader.py").write_text("def register(): raise RuntimeError('no licence')")
    blog.configure(PLUGINS=["my_reader"], PLUGIN_PATHS=["."])
    output = blog.run_cli("check", status=2).stderr
    assert "RuntimeError: no licence" in output
    assert "absent" not in output


@pytest.mark.parametrize(("fail_on", "status"), [([], 0), (["mismatch"], 1)])
def test_build_audit_error_fails_only_with_fail_on(blog, tmp_path, fail_on, status):
    blog.configure(NBCATEGORY_FAIL_ON=fail_on)
    (tmp_path / "numpy.py").write_text("raise ImportError('broken NumPy')")
    log = blog.build(status=status, env={"PYTHONPATH": str(tmp_path)}).stdout
    assert "the audit failed (ImportError: broken NumPy)" in log
    assert (blog.root / "output/index.html").exists()


@pytest.mark.parametrize("settings", [{"NBCATEGORY_FAIL_ON": "mismatch"}, {"ARTICLE_PATHS": ["x"]}])
def test_build_fail_on_fails_if_nothing_was_audited(blog, settings):
    blog.configure(**{"NBCATEGORY_FAIL_ON": ["mismatch"]} | settings)
    assert "nbcategory: NBCATEGORY_FAIL_ON is" in blog.build(status=1).stdout


def test_unlabeled_site_fails_only_on_missing(empty_blog):
    for number in range(3):
        empty_blog.write_post(f"{number}.md", "Baking")
    empty_blog.run_cli("check")
    assert ": missing: " in empty_blog.run_cli("check", "--fail-on", "missing", status=1).stdout
    empty_blog.configure(NBCATEGORY_FAIL_ON=["mismatch"])
    empty_blog.build()
    empty_blog.configure(NBCATEGORY_FAIL_ON=["missing"])
    assert "3 posts fail NBCATEGORY_FAIL_ON (missing)" in empty_blog.build(status=1).stdout


def test_audit_renders_theme_macro(blog):
    (macros := blog.root / "theme/templates/macros.html").parent.mkdir(parents=True)
    blog.configure(PLUGINS=["jinja2content", "nbcategory"], THEME="theme")
    for name in "ab":
        body = "{% from 'macros.html' import text %}{{ text() }}"
        blog.write_post(f"{name}.md", "Python", "Python", body=f"\n{body}", title=name)
    for topic, verdict in (("Python", "ok"), ("Baking", "mismatch")):
        macros.write_text(f"{{% macro text() %}}{generate_text(topic)}{{% endmacro %}}")
        posts = blog.audit_posts()
        assert [posts[f"{name}.md"]["suggestions"][0]["category"] for name in "ab"] == [topic] * 2
        assert (posts["a.md"]["verdict"] == "ok") is (verdict == "ok")
