import pytest

from pelican_nbcategory.generators.detection import locate_site
from pelican_nbcategory.generators.pelican.parser_cache import ParserCache
from pelican_nbcategory.generators.pelican.reader import SiteReader

SOURCES = {
    "md": (
        "Title: A\nDate: 2024-01-01\nSummary: *s*\n\nText[^1] CSS <b>x</b>\n\n[^1]: Note\n\n"
        "*[CSS]: Style\n[link]: /a",
        "Title: B\nDate: 2024-01-02\nTags: b\n\nText[^1] CSS [link]",
    ),
    "rst": (
        "A\n==\n\n:date: 2024-01-01\n\nText link_ [#]_\n\n.. _link: /a\n.. [#] Note",
        "B\n==\n\n:date: 2024-01-02\n:tags: b\n\nText [#]_\n\n.. [#] Other",
    ),
}


@pytest.mark.parametrize("extension", SOURCES)
def test_parser_cache_keeps_no_state_between_posts(empty_blog, extension):
    reader, path = SiteReader.open(locate_site(empty_blog.root)), f"a.{extension}"

    def parse_all():
        return [
            reader.converter.create_post_state(reader.parse_article(path, t.encode()), path, t)
            for t in SOURCES[extension] * 2
        ]

    with reader.activate():
        expected = parse_all()
        with ParserCache(reader.settings).activate():
            assert parse_all() == expected
