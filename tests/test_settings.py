import pytest

from pelican_nbcategory.settings import Settings, parse_settings


def test_parse_settings_ignores_other_settings():
    assert parse_settings({"PATH": "content"}) == (Settings(), [])


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("DIR", "state", Settings(state_directory="state")),
        ("ALLOWED", [" B", "A"], Settings(allowed=("B", "A"))),
        ("DISTINCT", [("Lava", "Java")], Settings(distinct=(("Java", "Lava"),))),
        ("RELATED_POSTS", 5, Settings(related_posts=5)),
    ],
)
def test_parse_settings_valid_value(name, value, expected):
    assert parse_settings({f"NBCATEGORY_{name}": value}) == (expected, [])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ALLOWED", []),
        ("AUDIT_SAVE_AS", "../audit.html"),
        ("DISTINCT", ["Java", "Lava"]),
        ("DISTINCT", [["Java"]]),
        ("FAIL_ON", ["ok"]),
        ("RELATED_POSTS", True),
        ("RELATED_POSTS", 21),
        ("THRESHOLD", "0.5"),
    ],
)
def test_parse_settings_invalid_value_gives_default_and_error(name, value):
    settings, (error,) = parse_settings({f"NBCATEGORY_{name}": value})
    assert settings == Settings()
    assert error.startswith(f"NBCATEGORY_{name} is {value!r}: expected ")


def test_parse_settings_misspelled_name_gives_hint():
    _, (error,) = parse_settings({"NBCATEGORY_TRESHOLD": 0.5})
    assert error.endswith("did you mean NBCATEGORY_THRESHOLD?")


@pytest.mark.parametrize(
    ("path", "expected"), [("old/a.md", True), ("2020/old/a.md", True), ("older/a.md", False)]
)
def test_is_excluded_matches_parent_directories(path, expected):
    assert Settings(exclude=("**/old",)).is_excluded(path) is expected
