import pytest

from pelican_nbcategory.content.posts import Post, PostFinder, Site, find_edit_blocker

NFC, NFD = "caf\u00e9", "cafe\u0301"


def create_finder(directory, *paths):
    for path in paths:
        (directory / path).parent.mkdir(exist_ok=True)
        (directory / path).write_text(path)
    if (directory / paths[0]).read_text() != paths[0]:
        pytest.skip("the file system normalizes names")
    return PostFinder(Site("", directory, list(map(Post, paths)), None, []))


def test_find_post_indices_distinguishes_normalization_forms(tmp_path):
    names = [f"{NFC}.md", f"{NFD}.md", f"{NFC}/a.md", f"{NFD}/a.md"]
    finder = create_finder(tmp_path, *names)
    matches = [finder.find_post_indices(tmp_path / name) for name in (*names, NFC, NFD)]
    assert matches == [[0], [1], [2], [3], [2], [3]]


def test_find_post_indices_accepts_other_normalization_form_if_unambiguous(tmp_path):
    assert create_finder(tmp_path, f"{NFD}.md").find_post_indices(tmp_path / f"{NFC}.md") == [0]


@pytest.mark.parametrize(
    ("fields", "changes_category", "expected"),
    [
        ({}, True, None),
        ({"read_error": "no title"}, False, "no title"),
        ({"category_lock_reason": "by path"}, True, "by path"),
        ({"category_lock_reason": "by path"}, False, None),
    ],
)
def test_find_edit_blocker(tmp_path, fields, changes_category, expected):
    post = Post("a.md", **fields)
    assert find_edit_blocker(post, tmp_path, changes_category=changes_category) == expected
