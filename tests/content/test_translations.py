import pytest

from pelican_nbcategory.content.posts import Post
from pelican_nbcategory.content.translations import TranslationIndex

VERSIONS = [("a", "en"), ("a", "ja"), ("a", "en"), ("a", "de"), ("", "en"), ("", "ja"), ("b", "ja")]


@pytest.mark.parametrize(
    ("post_index", "expected"),
    [
        pytest.param(0, [0, 1], id="same language is no translation"),
        pytest.param(1, [1, 0, 2], id="all other languages"),
        pytest.param(3, [0, 1, 2], id="query is not indexed"),
        pytest.param(4, [4], id="empty id matches nothing"),
    ],
)
def test_get_held_out_posts(post_index, expected):
    posts = [Post("post.md", translation_id=key, lang=language) for key, language in VERSIONS]
    assert TranslationIndex(posts, [0, 1, 2, 4, 5, 6]).get_held_out_posts(post_index) == expected
