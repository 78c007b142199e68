"""What generators/pelican/internals.py relies on. A new Pelican that breaks it fails here first."""

import logging
import types

import pytest
from pelican import signals
from pelican.contents import Article
from pelican.generators import StaticGenerator
from pelican.settings import read_settings
from pelican.urlwrappers import Tag

from pelican_nbcategory.generators.pelican import internals


@pytest.fixture
def create_generator(empty_blog, monkeypatch):
    monkeypatch.chdir(empty_blog.root)
    empty_blog.write_post("a.md", "Baking", "misc", body="[b]({filename}b.md)", slug="a")
    empty_blog.write_post("b.md", "Baking", slug="b")
    settings = {"PATH": str(empty_blog.content), "PLUGINS": []}
    return lambda **overrides: internals.create_articles_generator(
        read_settings(override=settings | overrides)
    )


def test_read_article_header_omits_default_category(create_generator):
    reader = internals.ArticleReader(create_generator())
    stated, unstated = reader.read_article("a.md"), reader.read_article("b.md")
    assert stated.article.category == unstated.article.category == "misc"
    assert ("category" in stated.header, "category" in unstated.header) == (True, False)


def test_get_rendered_html_leaves_links_unresolved(create_generator):
    article = internals.ArticleReader(create_generator()).read_article("a.md").article
    assert internals.get_rendered_html(article) == '<p><a href="{filename}b.md">b</a></p>'


@pytest.mark.parametrize("layer", ["reader", "generator"])
def test_intercept_reads_bypasses_pelican_cache(create_generator, empty_blog, layer):
    caching = {"CACHE_CONTENT": True, "LOAD_CONTENT_CACHE": True, "CONTENT_CACHING_LAYER": layer}
    create_generator(**caching).generate_context()
    generator, headers = create_generator(**caching), {}

    def intercept(path, read):
        article, headers[path] = read()
        return article

    internals.ArticleReader(generator).intercept_reads(lambda path: path == "b.md", intercept)
    generator.generate_context()
    assert headers["a.md"]["slug"] == "a"
    assert len(generator.articles) == 2

    internals.drop_article_cache(generator.settings, empty_blog.root)
    assert not list((empty_blog.root / "cache").iterdir())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "Title: Other\n\nText"),
        ("a.rst", "Other\n=====\n\nText"),
        ("a.html", "<html><head><title>Other</title></head><body>Text</body></html>"),
    ],
)
def test_override_file_content_with_built_in_readers(create_generator, empty_blog, name, text):
    reader = internals.ArticleReader(create_generator())
    with internals.override_file_content(empty_blog.content / name, text.encode()):
        assert reader.read_article(name).article.title == "Other"


def test_copy_article_leaves_slug_uncomputed(create_generator):
    article = (
        internals.ArticleReader(create_generator(ARTICLE_URL="{category}/{path}"))
        .read_article("a.md")
        .article
    )
    duplicate = internals.copy_article(article, lambda name, kind: kind(name, article.settings))
    assert duplicate.url == "misc/a.md"
    assert article.category._slug is None


def test_compute_slug_silently_preserves_empty_slug_warning(create_generator, caplog):
    good, bad = (Tag(name, create_generator().settings) for name in ("Rye bread", "???"))
    caplog.clear()
    assert list(map(internals.compute_slug_silently, (good, bad))) == ["rye-bread", ""]
    assert list(map(internals.needs_slug, (good, bad))) == [False, True]
    assert (caplog.text, bad.slug) == ("", "")
    assert "Unable to generate valid slug" in caplog.text


@pytest.mark.parametrize("path", [".", "./", ""])
def test_exclude_directory_hides_files_and_symlinks(create_generator, empty_blog, path):
    empty_blog.write_file("ours/audit.html", "")
    (empty_blog.content / "link").symlink_to("ours")
    articles = create_generator()
    static = StaticGenerator({}, articles.settings, articles.path, articles.theme, "output")
    assert len(static.get_files([path], extensions=False)) == 4
    internals.exclude_directory(static, empty_blog.content / "ours")
    assert static.get_files([path], extensions=False) == {"./a.md", "./b.md"}


def test_start_plugins_reports_failures(create_generator):
    broken = types.ModuleType("broken")
    broken.register = lambda: 1 / 0
    handlers = list(logging.root.handlers)
    assert internals.start_plugins(create_generator(PLUGINS=[broken, "nowhere"]).settings) == {
        "nowhere": "is absent (Cannot import plugin `nowhere`)",
        "broken": "fails to start (ZeroDivisionError: division by zero)",
    }
    assert logging.root.handlers == handlers


def test_get_pelican_arguments_inside_and_outside_main(empty_blog, monkeypatch):
    import pelican

    monkeypatch.chdir(empty_blog.root)
    arguments = []

    def record_arguments(_):
        arguments.append(internals.get_pelican_arguments())
        raise SystemExit

    with (
        signals.initialized.connected_to(record_arguments),
        pytest.raises(SystemExit),
        internals.suppress_logging(),
    ):
        pelican.main(["content", "-e", "PLUGINS=[]"])
    assert (arguments[0].settings, arguments[0].path, arguments[0].autoreload) == (
        "pelicanconf.py",
        "content",
        False,
    )
    assert internals.get_pelican_arguments() is None


def test_set_article_descriptor_sets_and_removes():
    internals.set_article_descriptor("given", 1)
    assert Article.given == 1
    internals.set_article_descriptor("given", None)
    assert not hasattr(Article, "given")
