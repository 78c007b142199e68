import pytest

from pelican_nbcategory.content.taxonomy import Term, get_term_key


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Python", "PYTHON"),
        ("caf\u00e9", "Cafe\u0301"),
        ("clean code", " Clean \u00a0code "),
        ("Birds", '"birds"'),
        ("Birds", "['Birds']"),
        ("İstanbul", "istanbul"),
        ("ΟΔΟΣ", "οδος"),
    ],
)
def test_get_term_key_equates_spellings(first, second):
    assert get_term_key(first) == get_term_key(second)


@pytest.mark.parametrize(
    "names",
    [
        ["C", "C++", "C#"],
        ["ban", "bàn", "bán"],
        ["是", "事"],
        ["python 3.1", "python 31"],
        ["clean code", "clean-code", "cleancode"],
        ["Maße", "Masse"],
        ["NET", ".NET"],
    ],
)
def test_get_term_key_separates_distinct_names(names):
    assert len(set(map(get_term_key, names))) == len(names)


def test_is_within_follows_nesting_only_where_the_generator_nests():
    nested, flat = (Term("Food/Bread/Rye", "", is_nested) for is_nested in (True, False))
    assert nested.ancestor_names == ("Food", "Food/Bread")
    matches = [nested.is_within(key) for key in ("food", "food/bread/rye", "bread", "foo")]
    assert matches == [True, True, False, False]
    assert not flat.is_within("food")
