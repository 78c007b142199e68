"""Real Pelican builds."""

import shutil
import sys

import pytest
from blog import generate_text, index_by_path, run_process, snapshot_directory
from in_process import run_audit, run_command

pytestmark = pytest.mark.slow

FINDINGS = ("mismatch", "misspelt", "missing")


def assert_same_output(blog, *arguments, other_plugins=(), status=0):
    blog.build(
        "-o",
        "plain",
        *arguments,
        "-e",
        f"PLUGINS={list(other_plugins)}".replace("'", '"'),
        status=status,
    )
    result = blog.build(*arguments, status=status)
    assert snapshot_directory(blog.root / "output") == snapshot_directory(blog.root / "plain")
    return result


def test_build_example_site(example_blog):
    log = example_blog.build("--fatal", "warnings").stdout
    audit = example_blog.read_saved_audit()
    published = [post for post in audit["posts"] if post["status"] == "published"]
    assert {p["path"]: p["verdict"] for p in published if p["verdict"] in FINDINGS} == {
        "2025/rye-starter.md": "mismatch",
        "2025/worn-chain.rst": "mismatch",
        "2026/dataclass-defaults.md": "misspelt",
        "2026/renewing-certificates.md": "missing",
    }
    assert "Audit: .nbcategory/audit.html" in log
    assert "  content/2025/rye-starter.md: mismatch: filed under Servers" in log
    assert "To fix or dismiss all 4: nbcategory review" in log
    assert max(map(len, log.splitlines()[1:])) < 120
    assert "focaccia.md: draft: Baking" in log
    drafts = b"".join(snapshot_directory(example_blog.root / "output/drafts").values()).decode()
    assert "Suggested category: Baking" in drafts
    assert "Fits none" in drafts
    shutil.rmtree(example_blog.root / ".nbcategory")
    assert run_audit(example_blog) == audit


def test_build_preserves_output_sources_and_exit_status(blog):
    blog.write_file("images/a.png", "png")
    blog.write_file("pages/about.md", "Title: About\n\nHello")
    links = " [a]({attach}images/a.png) [b]({filename}pages/about.md)"
    blog.write_post(
        "wrong.md", "Baking", "Python", body=generate_text("Baking") + links, summary=links
    )
    blog.write_post("none.md", "Baking")
    sources = snapshot_directory(blog.content)
    assert "mismatch" in assert_same_output(blog, "--fatal", "warnings").stdout
    assert snapshot_directory(blog.content) == sources


@pytest.mark.parametrize("key", ["category", "tags", "author"])
def test_build_preserves_empty_slug_warning(empty_blog, key):
    empty_blog.write_post("emoji.md", "Baking", **{key: "???"})
    for plugins in ("[]", '["nbcategory"]'):
        log = empty_blog.build("-e", f"PLUGINS={plugins}", env={"COLUMNS": "200"}).stdout
        assert log.count("Unable to generate valid slug") == 1


@pytest.mark.parametrize(
    "plugins", [None, ["pelican_nbcategory"], ["pelican_nbcategory", "nbcategory"]]
)
def test_register_is_idempotent_across_plugin_names(blog, plugins):
    blog.configure(PLUGINS=plugins)
    assert blog.build().stdout.count("nbcategory: 30 posts") == 1


def test_register_does_not_import_numpy(tmp_path):
    code = (
        "import sys, pelican.plugins.nbcategory as p; p.register(); print('numpy' in sys.modules)"
    )
    assert run_process([sys.executable, "-c", code], tmp_path).stdout.strip() == "False"


@pytest.mark.parametrize("layer", ["reader", "generator"])
def test_build_with_pelican_cache(blog, layer):
    blog.configure(CACHE_CONTENT=True, LOAD_CONTENT_CACHE=True, CONTENT_CACHING_LAYER=layer)
    blog.configure(DEFAULT_CATEGORY="Baking", THEME_TEMPLATES_OVERRIDES=["templates"])
    (blog.root / "templates").mkdir()
    (blog.root / "templates/article.html").write_text("{{ (article.nbcategory or {}).verdict }}")
    blog.write_post("default.md", "Baking")
    blog.write_post("new.md", "Pottery", "Pottery", slug="new")
    blog.build("-e", "PLUGINS=[]")  # a cache from before the plugin
    blog.build()
    posts = index_by_path(blog.read_saved_audit())
    assert (posts["default.md"]["verdict"], posts["baking0.md"]["verdict"]) == ("missing", "ok")
    assert (blog.root / "output/new.html").read_text() == "unjudged"

    blog.write_posts({"Pottery": 4}).build()
    assert (blog.root / "output/new.html").read_text() == "ok"
    build_audit = blog.read_saved_audit()
    shutil.rmtree(blog.root / ".nbcategory")
    assert run_audit(blog) == build_audit


def test_build_category_origins(empty_blog):
    empty_blog.write_posts(use_directories=True).configure(
        PATH_METADATA=r"by-path/(?P<category>\w+)-.*", DEFAULT_METADATA={"category": "Birds"}
    )
    empty_blog.write_post("Baking/stated.md", "Python", "Python")
    empty_blog.write_post("Baking/blank.md", "Baking", "")
    empty_blog.write_post("by-path/Cycling-1.md", "Cycling")
    empty_blog.write_post("2024/dated.md", "Baking")
    empty_blog.write_post("default.md", "Baking")
    empty_blog.write_post("stated-default.md", "Baking", "misc")
    empty_blog.write_post("skipped.md", "Baking", status="skip")
    empty_blog.build()
    audit = empty_blog.read_saved_audit()
    assert {p["path"]: p["category"] for p in audit["posts"] if not p["path"][-4].isdigit()} == {
        "Baking/stated.md": "Python",
        "Baking/blank.md": "Baking",
        "2024/dated.md": None,
        "default.md": None,
        "stated-default.md": "misc",
    }
    assert index_by_path(audit)["by-path/Cycling-1.md"]["category"] == "Cycling"
    assert audit["storage_folders"] == ["2024"]


def test_build_without_category_pages(blog):
    blog.configure(CATEGORY_SAVE_AS="")
    blog.write_post("none.md", "Baking")
    blog.build(status=None)
    assert index_by_path(blog.read_saved_audit())["none.md"]["verdict"] == "missing"


def test_build_leaves_unreadable_post_report_to_pelican(blog):
    blog.write_file("broken.md", "Title: No date\n\nText")
    log = assert_same_output(blog).stdout
    assert ": unreadable" not in log
    assert index_by_path(blog.read_saved_audit())["broken.md"]["verdict"] == "unreadable"


def test_build_empty_site(empty_blog):
    assert "no published posts" in empty_blog.build().stdout


def test_build_truncates_long_log(blog):
    for number in range(30):
        blog.write_post(f"none{number}.md", "Baking")
        blog.write_post(f"draft{number}.md", "Baking", status="draft")
    log = blog.build().stdout
    assert "30 with no category" in log
    assert "25 more drafts" in log
    assert len(log.splitlines()) < 12


def test_build_fail_on_writes_page_and_ignores_drafts(blog):
    blog.configure(NBCATEGORY_FAIL_ON=["mismatch"], DELETE_OUTPUT_DIRECTORY=True)
    blog.write_post("wrong.md", "Baking", "Python", status="draft")
    blog.build()
    blog.write_post("wrong.md", "Baking", "Python")
    assert "1 post fails NBCATEGORY_FAIL_ON" in blog.build(status=1).stdout
    assert "Probably misfiled" in (blog.root / ".nbcategory/audit.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("NBCATEGORY_TRESHOLD", 0.5, "did you mean NBCATEGORY_THRESHOLD"),
        ("NBCATEGORY_THRESHOLD", "high", "expected a number from 0 to 1"),
        ("NBCATEGORY_ALLOWED", "Baking", "expected None, or a list"),
        ("NBCATEGORY_AUDIT_SAVE_AS", "../audit.html", "inside the output"),
        ("NBCATEGORY_DIR", "output/audit", "outside the output"),
        ("NBCATEGORY_DIR", ".", "does not contain the content"),
    ],
)
def test_build_reports_invalid_setting(blog, setting, value, message):
    blog.configure(**{setting: value})
    for output in (
        blog.build("--fatal", "warnings").stdout,
        run_command(blog, "audit", status=2).stderr,
    ):
        assert setting in output
        assert message in output
    assert len(blog.read_saved_audit()["posts"]) == 30


def test_build_exclude_setting(blog):
    blog.configure(NBCATEGORY_EXCLUDE=["old", "birds*.md"])
    blog.write_post("old/deep/wrong.md", "Baking", "Python")
    blog.build()
    assert (len(blog.read_saved_audit()["posts"]), blog.read_saved_audit()["excluded"]) == (27, 4)


def test_build_state_directory_is_beside_settings_and_git_ignored(blog):
    run_process(["git", "init", "-q"], blog.root)
    run_process([sys.executable, "-m", "pelican", "-s", "site/pelicanconf.py"], blog.root.parent)
    assert blog.read_saved_audit()["schema"] == 1
    assert "nbcategory" not in run_process(["git", "status", "--short", "-uall"], blog.root).stdout


def test_build_excludes_state_directory_inside_content(blog):
    blog.configure(NBCATEGORY_DIR="content/audit", STATIC_PATHS=[""])
    for _ in range(2):
        blog.build("--fatal", "warnings")
    assert not (blog.root / "output/audit").exists()


def test_build_with_yaml_metadata(blog):
    blog.configure(PLUGINS=["yaml_metadata", "nbcategory"])
    for name, category in {"list": "[Python, Baking]", "quoted": '"Baking"', "no": "no"}.items():
        header = f"title: {name}\ndate: 2024-01-01\ntags:\n- a\ncategory: {category}"
        blog.write_file(f"{name}.md", f"---\n{header}\n---\n{generate_text('Baking', name)}")
    assert_same_output(blog, other_plugins=["yaml_metadata"])
    posts = index_by_path(blog.read_saved_audit())
    assert [posts[f"{n}.md"]["verdict"] for n in ("list", "quoted", "no")] == [
        "ok",
        "ok",
        "missing",
    ]
    assert posts["list.md"]["category"] == "Python"


def test_build_with_more_categories(blog):
    blog.configure(PLUGINS=["more_categories", "nbcategory"])
    blog.write_post("both.md", "Baking", "Python, Baking")
    blog.write_post("none.md", "Baking")
    assert_same_output(blog, other_plugins=["more_categories"])
    build_audit = blog.read_saved_audit()
    assert [index_by_path(build_audit)[p]["verdict"] for p in ("both.md", "none.md")] == [
        "ok",
        "missing",
    ]
    shutil.rmtree(blog.root / ".nbcategory")
    assert run_audit(blog) == build_audit
    run_command(blog, "apply", "content/both.md", "--category", "Birds")
    assert "Category: Birds, Baking\n" in (blog.content / "both.md").read_text()


def test_build_with_i18n_subsites(blog):
    blog.configure(PLUGINS=["i18n_subsites", "nbcategory"], I18N_SUBSITES={"de": {}, "fr": {}})
    blog.write_post("en.md", "Baking", "Baking", slug="twin", lang="en")
    blog.write_post("de.md", "Baking", "Baking", slug="twin", lang="de")
    log = assert_same_output(blog, other_plugins=["i18n_subsites"]).stdout
    assert log.count("nbcategory:") == 1
    assert "draft:" not in log
    build_audit = blog.read_saved_audit()
    assert [post["status"] for post in build_audit["posts"]] == ["published"] * 32
    shutil.rmtree(blog.root / ".nbcategory")
    assert run_audit(blog) == build_audit


def test_build_gives_subsite_theme_main_site_results(blog):
    blog.configure(PLUGINS=["i18n_subsites", "nbcategory"], I18N_SUBSITES={"de": {}})
    blog.configure(THEME_TEMPLATES_OVERRIDES=["templates"])
    (blog.root / "templates").mkdir()
    (blog.root / "templates/article.html").write_text("{{ article.nbcategory.verdict }}")
    blog.write_post("en.md", "Baking", "Baking", slug="twin", lang="en")
    blog.write_post("de.md", "Baking", "Pyhton", slug="twin", lang="de")
    blog.build()
    pages = [(blog.root / "output" / name).read_text() for name in ("twin.html", "de/twin.html")]
    assert pages == ["ok", "misspelt"]


def test_build_from_script(blog):
    code = "import pelican; pelican.Pelican(pelican.read_settings('site/pelicanconf.py')).run()"
    run_process([sys.executable, "-c", code], blog.root.parent)
    assert len(blog.read_saved_audit()["posts"]) == 30
