import pytest
from blog import generate_text
from in_memory import make_auditor, make_labeled_posts, make_post

from pelican_nbcategory.analysis.merges import build_tag_report
from pelican_nbcategory.content.duplicates import TagReport
from pelican_nbcategory.content.taxonomy import Term


def make_tagged_posts(tag, count, topic, *, is_mentioned=False, **fields):
    posts = []
    for number in range(count):
        path = f"{tag}{number}.md"
        text = f"{generate_text(topic, path)} {tag if is_mentioned else ''}"
        posts.append(make_post(path, topic, topic, text=text, tags=(Term(tag, tag),), **fields))
    return posts


def get_report(*post_lists, **settings):
    posts = [post for post_list in post_lists for post in post_list]
    return build_tag_report(make_auditor(make_labeled_posts() + posts, **settings))


def get_merges(report):
    return [([v.name for v in group.variants], group.canonical.name) for group in report.duplicates]


def test_build_tag_report_without_tags():
    assert get_report() == TagReport()


def test_build_tag_report_counts_published_tags_ignoring_case():
    report = get_report(
        make_tagged_posts("Go", 2, "Python"),
        make_tagged_posts("go", 1, "Python"),
        make_tagged_posts("owl", 1, "Birds"),
        make_tagged_posts("owls", 3, "Birds", status="draft"),
    )
    assert (report.tag_count, report.single_use_count) == (2, 1)
    assert get_merges(report) == [(["go"], "Go")]


def test_build_tag_report_separates_guesses_from_certain_duplicates():
    report = get_report(
        make_tagged_posts("software", 5, "Python"),
        make_tagged_posts("Software", 2, "Python"),
        make_tagged_posts("sofware", 1, "Birds"),
    )
    assert get_merges(report) == [(["Software"], "software"), (["sofware"], "software")]
    certain, guess = report.duplicates
    assert (certain.kind.is_certain, certain.posts) == (True, ())
    assert (guess.kind.is_certain, [post.path for post in guess.posts]) == (False, ["sofware0.md"])


@pytest.mark.parametrize(
    ("frequent", "rare"), [("lighting", "lightning"), ("Emotions", "Emoticons"), ("bàn", "ban")]
)
@pytest.mark.parametrize("topic", ["Pottery", "Cycling"])
def test_build_tag_report_keeps_real_words_apart(frequent, rare, topic):
    report = get_report(
        make_tagged_posts(frequent, 6, "Pottery", is_mentioned=True),
        make_tagged_posts(rare, 1, topic, is_mentioned=True),
    )
    assert report.duplicates == ()


@pytest.mark.parametrize(("topic", "is_merged"), [("Pottery", True), ("Cycling", False)])
def test_build_tag_report_merges_real_words_only_if_posts_are_similar(topic, is_merged):
    mentions = [make_post("both.md", "Birds", "Birds", text="colours, or colors")]
    frequent, rare = (
        make_tagged_posts("colours", 6, "Pottery"),
        make_tagged_posts("colors", 1, topic),
    )
    expected = [(["colors"], "colours")] if is_merged else []
    assert get_merges(get_report(frequent, rare, mentions)) == expected


def test_build_tag_report_keeps_the_spelling_used_in_text():
    report = get_report(
        make_tagged_posts("datamininig", 2, "Python"),
        make_tagged_posts("datamining", 1, "Python", is_mentioned=True),
    )
    assert get_merges(report) == [(["datamininig"], "datamining")]


def test_build_tag_report_ignores_words_of_drafts():
    post_lists = (
        make_tagged_posts("software", 5, "Python"),
        make_tagged_posts("sofware", 1, "Birds"),
    )
    draft = make_post("draft.md", None, text="sofware and software", status="draft")
    assert get_report(*post_lists, [draft]) == get_report(*post_lists)


def test_build_tag_report_respects_distinct_names():
    post_lists = (
        make_tagged_posts("software", 5, "Python"),
        make_tagged_posts("sofware", 1, "Birds"),
    )
    assert get_report(*post_lists, distinct=(("Software", "Sofware"),)).duplicates == ()
