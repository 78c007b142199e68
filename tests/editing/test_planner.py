import pytest
from in_process import run_command

FEEDS = {"CATEGORY_FEED_ATOM": "feeds/{slug}.atom.xml"}
FLAT = {"CATEGORY_SAVE_AS": "{slug}.html"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("All", FEEDS | {"FEED_ALL_ATOM": "feeds/all.atom.xml"}),
        ("all-en", FEEDS | {"TRANSLATION_FEED_ATOM": "feeds/all-{lang}.atom.xml"}),
        ("wren", FEEDS | {"AUTHOR": "Wren", "AUTHOR_FEED_ATOM": "feeds/{slug}.atom.xml"}),
        ("Archives", FLAT),
        ("About", FLAT | {"PAGE_SAVE_AS": "{slug}.html"}),
        ("Mugs", FLAT),
        ("Clay", FLAT | {"TAG_SAVE_AS": "{slug}.html"}),
        ("2024", FLAT | {"YEAR_ARCHIVE_SAVE_AS": "{date:%Y}.html"}),
        ("Python2", {"DEFAULT_PAGINATION": 5}),
    ],
)
def test_plan_refuses_output_conflict(blog, name, settings):
    blog.configure(**settings)
    blog.write_file("pages/about.md", "Title: About\n\nHello")
    blog.write_post("mugs.md", "Birds", "Birds", slug="mugs", tags="clay")
    output = run_command(
        blog, "apply", "content/birds0.md", "--category", name, "--new", status=2
    ).stderr
    assert "which stops Pelican" in output
    run_command(blog, "apply", "content/birds0.md", "--category", "Harmless")
    blog.write_post("birds0.md", "Birds", name)
    blog.build(status=1)


@pytest.mark.slow
def test_plan_refuses_conflict_with_production_feed(blog):
    (blog.root / "publishconf.py").write_text(
        "import sys\nsys.path.append('.')\nfrom pelicanconf import *\n"
        "FEED_ALL_ATOM, CATEGORY_FEED_ATOM = 'all.xml', '{slug}.xml'"
    )
    assert (
        "all.xml"
        in run_command(blog, "apply", "content/birds0.md", "--category=All", status=2).stderr
    )


@pytest.mark.slow
def test_plan_refuses_edit_that_changes_other_metadata(blog):
    (blog.root / "series.py").write_text(
        "from pelican import signals\n"
        "def add(_, metadata): metadata['series'] = str(metadata['category'])\n"
        "def register(): signals.article_generator_context.connect(add)\n"
    )
    blog.configure(PLUGINS=["series"], PLUGIN_PATHS=["."])
    process = run_command(blog, "apply", "content/birds0.md", "--category=Baking", status=2)
    assert "would also change its series" in process.stderr
