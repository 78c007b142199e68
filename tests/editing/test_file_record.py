import pytest

from pelican_nbcategory.editing.file_record import FileRecord
from pelican_nbcategory.errors import UserError


@pytest.mark.parametrize(
    ("before", "after", "current", "expected"),
    [
        (None, "a\n", "a\n", None),
        (None, "a\n", None, None),
        ("a\n", None, None, "a\n"),
        ("a\n", None, "a\n", "a\n"),
        ("a\nc\n", "a\nb\nc\n", "a\nb\nc\nd\n", "a\nc\nd\n"),
        ("a\nb\n", "a\nc\n", "new\r\na\r\nc\r\n", "new\r\na\r\nb\r\n"),
    ],
)
def test_revert_text_of_redirect_file(before, after, current, expected):
    record = FileRecord.from_texts("redirects.txt", before, after, is_post=False)
    assert record.revert_text(current) == expected


@pytest.mark.parametrize(
    ("before", "after", "current"),
    [(None, "a\n", "b\n"), ("a\n", None, "b\n"), ("a\n", "b\n", None), ("a\n", "b\n", "c\n")],
)
def test_revert_text_never_discards_later_text(before, after, current):
    with pytest.raises(UserError):
        FileRecord.from_texts("redirects.txt", before, after, is_post=False).revert_text(current)
