"""`article.related_posts` in real builds."""

import json

import pytest
from blog import generate_text
from in_process import run_command

pytestmark = pytest.mark.slow
TEMPLATE = (
    "{{ article.related_posts|map(attribute='slug')|list|tojson"
    " if article.related_posts is defined else 'null' }}"
)


@pytest.fixture
def blog(empty_blog):
    (empty_blog.root / "article.html").write_text(TEMPLATE)
    empty_blog.configure(
        NBCATEGORY_RELATED_POSTS=3, THEME_TEMPLATES_OVERRIDES=["."], SLUGIFY_SOURCE="basename"
    )
    return empty_blog.write_posts()


def read_related(blog, page):
    return json.loads((blog.root / "output" / page).read_text())


def test_set_related_posts_matches_related_command(blog):
    blog.configure(CACHE_CONTENT=True, LOAD_CONTENT_CACHE=True, CONTENT_CACHING_LAYER="generator")
    blog.write_post("tax.md", "Baking", "Baking", title="Taxes", body="Returns are due in April.")
    output = json.loads(run_command(blog, "related", "--format=json").stdout)
    for _cold_then_warm in range(2):
        blog.build("--fatal", "warnings")
        for post in output["posts"]:
            expected = [other["path"][:-3] for other in post["related"] if other["confident"]]
            assert read_related(blog, post["path"][:-2] + "html") == expected[:3]
    assert read_related(blog, "tax.html") == []
    assert [slug[:6] for slug in read_related(blog, "baking0.html")] == ["baking"] * 3


def test_set_related_posts_is_off_by_default(blog):
    blog.configure(NBCATEGORY_RELATED_POSTS=0)
    blog.build()
    assert read_related(blog, "baking0.html") is None


def test_set_related_posts_puts_header_first_and_omits_unpublished_posts(blog):
    (blog.root / "embargo.py").write_text(
        "from pelican import signals\n"
        "def withhold(generators):\n"
        "    generators[0].articles[:] = [a for a in generators[0].articles if a.slug != 'held']\n"
        "def register(): signals.all_generators_finalized.connect(withhold)\n"
    )
    blog.configure(PLUGINS=["nbcategory", "embargo"], PLUGIN_PATHS=["."])
    shared = {"body": generate_text("Baking"), "title": "Rye loaf"}
    header = "draft, hidden, held, birds1, nowhere, rye, birds1, deutsch"
    blog.write_post("rye.md", "Baking", "Baking", related_posts=header, **shared)
    rye = blog.content / "rye.md"
    rye.write_text(rye.read_text().replace("Related-Posts", "Related_posts"))
    blog.write_post("draft.md", "Baking", "Baking", status="draft", **shared)
    blog.write_post("hidden.md", "Baking", "Baking", status="hidden", **shared)
    blog.write_post("held.md", "Baking", "Baking", **shared)
    blog.write_post("deutsch.md", "Baking", "Baking", lang="de", **shared)
    blog.write_post("rye-fr.md", "Baking", "Baking", lang="fr", slug="rye", **shared)
    blog.build()
    first, *others = read_related(blog, "rye.html")
    assert first == "birds1"
    assert {slug[:6] for slug in others} == {"baking"}
    assert read_related(blog, "drafts/draft.html")[0] == "rye"


def test_set_related_posts_in_subsite(blog):
    blog.configure(PLUGINS=["i18n_subsites", "nbcategory"], I18N_SUBSITES={"de": {}})
    for topic in ("Baking", "Python", "Cycling", "Birds"):
        for index in range(4):
            blog.write_post(f"de-{topic.lower()}{index}.md", topic, topic, lang="de")
    blog.build()
    assert {slug[:9] for slug in read_related(blog, "de/de-baking0.html")} == {"de-baking"}
    assert {slug[:6] for slug in read_related(blog, "baking0.html")} == {"baking"}
