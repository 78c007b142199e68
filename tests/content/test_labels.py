import pytest

from pelican_nbcategory.content.labels import assign_labels
from pelican_nbcategory.content.posts import Post
from pelican_nbcategory.content.taxonomy import Term


def make_post(path, *names, **fields):
    categories = tuple(Term(name, name.lower()) for name in names)
    defaults = {"status": "published", "category_origin": "header" if names else "default"}
    return Post(path, categories=categories, **defaults | fields)


def make_directory_posts(*paths, **fields):
    return [make_post(p, p.split("/")[-2], category_origin="directory", **fields) for p in paths]


TOPIC_POSTS = make_directory_posts("rye/1.md", "rye/2.md", "go/1.md", "go/2.md")
MIXED_POSTS = TOPIC_POSTS + make_directory_posts("x/1.md")


@pytest.mark.parametrize(
    ("posts", "expected"),
    [
        (TOPIC_POSTS, []),
        (TOPIC_POSTS + make_directory_posts("new/1.md"), []),
        (TOPIC_POSTS + make_directory_posts("3c/1.md", "8086/1.md", "8086/2.md"), []),
        (TOPIC_POSTS + make_directory_posts("2024/1.md", "2024/2.md"), ["2024"]),
        (TOPIC_POSTS + make_directory_posts("2024/05/1.md", "2024/05/2.md"), ["2024/05"]),
        (TOPIC_POSTS + make_directory_posts("2024/may/1.md", "2024/may/2.md"), ["2024/may"]),
        (make_directory_posts("posts/1.md", "posts/2.md"), ["posts"]),
        (make_directory_posts("p/1.md", "p/2.md", "p/go/1.md", "p/go/2.md"), ["p"]),
        ([*MIXED_POSTS, make_post("x/2.md", "Go"), make_post("x/3.md", "Rye")], ["x"]),
        ([*MIXED_POSTS, make_post("x/2.md", "X"), make_post("x/3.md", "X")], []),
        (make_directory_posts("a/index.md", "b/index.md", "c/index.md"), ["a", "b", "c"]),
    ],
)
def test_assign_labels_storage_directories(posts, expected):
    assignments = assign_labels(posts, [])
    assert list(assignments.storage_directories) == expected
    assert [not label for label in assignments.labels] == [
        post.category_origin == "directory" and post.directory in expected for post in posts
    ]


def test_assign_labels_ignores_directory_with_only_drafts():
    drafts = make_directory_posts("drafts/1.md", "go/3.md", status="draft")
    *_, first_label, second_label = assign_labels(TOPIC_POSTS + drafts, []).labels
    assert (first_label, second_label[0].name) == ((), "go")


def test_assign_labels_uses_most_common_spelling():
    posts = [make_post("1.md", "python"), make_post("2.md", "Python"), make_post("3.md", "Python")]
    assert {label[0].name for label in assign_labels(posts, []).labels} == {"Python"}


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        (make_post("a.md"), True),
        (make_post("a.md", "Odds And Ends"), True),
        (make_post("a.md", "Odds And Ends", "Go"), False),
        (make_post("a.md", "Go"), False),
        (make_post("a.md", read_error="it has no title"), False),
        (make_post("a.md", confirmed_category=Term("None", "none")), False),
        (make_post("a.md", confirmed_category=Term("Go", "go")), True),
    ],
)
def test_needs_category(post, expected):
    assert assign_labels([post], ["odds and ends"]).needs_category(0) is expected


def test_has_category_covers_every_stated_category():
    assignments = assign_labels([make_post("a.md", "Go", "Misc", "Rye")], ["misc"])
    matches = [assignments.has_category(0, key) for key in ("go", "misc", "rye", "java")]
    assert matches == [True, True, True, False]
