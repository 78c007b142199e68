import pytest
from in_memory import make_auditor, make_post

from pelican_nbcategory.content.taxonomy import Term


def get_class_sizes(posts):
    training = make_auditor(posts).training
    return {term.name: training.class_sizes[i] for i, term in enumerate(training.categories)}


def test_training_set_has_every_stated_category_except_catch_alls():
    posts = [
        make_post("a.md", "Baking", "Baking", "Birds", "Misc"),
        make_post("b.md", "Baking", "Baking", "baking"),
        make_post("c.md", "Python", "Python", status="draft"),
    ]
    assert get_class_sizes(posts) == {"Baking": 2, "Birds": 1}


def test_training_set_separates_terms_that_share_a_slug():
    names = ["C", "C++", "C++", "c++", "C#"]
    posts = [make_post(f"{index}.md", "Python", name) for index, name in enumerate(names)]
    assert get_class_sizes(posts) == {"C": 1, "C#": 1, "C++": 3}


@pytest.mark.parametrize(
    ("allowed_name", "term", "expected"),
    [
        ("clean-code", Term("Clean Code", "clean-code"), True),
        ("C", Term("C++", "c"), False),
        ("bàn", Term("bán", "ban"), False),
    ],
)
def test_is_allowed_ignores_only_case_and_spacing(allowed_name, term, expected):
    assert make_auditor([], allowed=(allowed_name,)).training.is_allowed(term) == expected


def test_is_testable_needs_a_class_member_that_is_not_held_out():
    posts = [
        make_post("en.md", "Birds", "Birds", translation_id="x"),
        make_post("ja.md", "Birds", "Birds", translation_id="x", lang="ja"),
        make_post("a.md", "Baking", "Bread", "Baking"),
        make_post("b.md", "Baking", "Baking"),
    ]
    training = make_auditor(posts).training
    assert [training.is_testable(index) for index in range(4)] == [False, False, True, True]
