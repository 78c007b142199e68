import pytest
from blog import generate_text
from in_memory import make_auditor, make_labeled_posts, make_post

from pelican_nbcategory.analysis.typos import TypoDetector


def find_corrections(post, *other_posts, distinct=()):
    auditor = make_auditor([post, *make_labeled_posts(), *other_posts])
    detector = TypoDetector(auditor.training, distinct)
    return [detector.find_correction(0, category) for category in auditor.assignments.labels[0]]


def test_find_correction_checks_every_category():
    assert find_corrections(make_post("a.md", "Baking", "Baking", "Pyhton")) == [None, "Python"]


def test_find_correction_respects_distinct_names():
    post = make_post("a.md", "Python", "Pyhton")
    assert find_corrections(post, distinct=[["pyhton", "python"]]) == [None]


@pytest.mark.parametrize(("topic", "expected"), [("Cycling", "Cycling"), ("Baking", None)])
def test_find_correction_of_real_word_requires_similar_posts(topic, expected):
    mention = make_post("b.md", None, "Birds", text=f"{generate_text('Birds')} cyling")
    assert find_corrections(make_post("a.md", topic, "Cyling"), mention) == [expected]


def test_find_correction_accepts_name_used_by_its_own_post():
    post = make_post("a.md", None, "Cyling", text=f"{generate_text('Cycling')} cylings")
    assert find_corrections(post) == [None]
