import pytest

from pelican_nbcategory.text.keywords import aggregate_keyword_scores
from pelican_nbcategory.text.tokenizer import tokenize_text


def get_keywords(scores, text, *other_posts):
    posts = [set(tokenize_text(post)) for post in (text, *other_posts)]
    return aggregate_keyword_scores(
        scores, lambda: text, lambda term: sum(term in post for post in posts)
    )


@pytest.mark.parametrize(
    ("text", "scores", "expected"),
    [
        ("このデータベースを使う", {"デー": 2, "ータ": 1, "スを": 1}, {"データベース": 4}),
        ("我喜欢的机器学习的书", {"机器": 2, "器学": 1, "学习": 2}, {"机器学习": 5}),
        ("plain words", {"plain": 1, "words": -2}, {"plain": 1, "words": -2}),
    ],
)
def test_aggregate_keyword_scores_joins_bigrams(text, scores, expected):
    assert get_keywords(scores, text) == expected


@pytest.mark.parametrize("bigram", ["据库", "数据"])
def test_aggregate_keyword_scores_finds_chinese_word_boundaries(bigram):
    others = ["打开数据库", "数据库很大", "数据", "使用", "使用", "保存", "保存"]
    assert get_keywords({bigram: 1}, "使用数据库保存", *others) == {"数据库": 1}


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("of the", "the"),
        ("mit dem", "dem"),
        ("这么一个工具", "么一"),
        ("素晴らしい作品", "素晴"),
        ("ありがとう", "がと"),
        ("a post that has changed since", "据库"),
    ],
)
def test_aggregate_keyword_scores_drops_stop_words_and_fragments(text, term):
    assert not get_keywords({term: 1}, text)


def test_aggregate_keyword_scores_homograph_depends_on_language():
    assert get_keywords({"war": 1}, "war and peace") == {"war": 1}
    assert not get_keywords({"war": 1}, "es war kalt und nass")
