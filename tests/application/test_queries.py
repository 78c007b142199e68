from dataclasses import replace

import pytest
from in_process import create_hugo_site
from served import open_session

from pelican_nbcategory.application.archive import Archive
from pelican_nbcategory.application.decisions import Action, Decision
from pelican_nbcategory.application.queries import PostQuery, select_terms
from pelican_nbcategory.content.taxonomy import Taxonomy

POSTS = {
    "rye": (
        "Rye",
        "2023-12-31T23:30:00-08:00",
        "Food/Bread",
        "tags: [C++]\nauthor: Ann",
        "Crème\r\nbrûlée",
    ),
    "bun": ("Crème buns", "2021-05-01", "food", "tags: [C]\nauthor: Bo", "Sticky."),
    "pho": ("Phở", "2024-01-01T00:30:00+07:00", "Food/Soup, Travel", "", "自転車で行く ＡＢＣ"),
    "new": ("Plans", "2024-06-01", "", "draft: true", "Brûlée, then crème."),
}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    site = create_hugo_site(tmp_path_factory.mktemp("queries"))
    for stem, (title, date, categories, other_lines, body) in POSTS.items():
        header = f"title: {title}\ndate: {date}\ncategories: [{categories}]\n{other_lines}"
        site.write_file(f"content/posts/{stem}.md", f"---\n{header}\n---\n{body}\n")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("XDG_STATE_HOME", str(site.root.parent / "state"))
        return Archive(open_session(site))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "new rye pho bun"),
        ({"text": "CREME"}, "bun new rye"),
        ({"text": "brulee creme"}, "new rye"),
        ({"text": '"creme brulee"'}, "rye"),
        ({"text": "転車 abc"}, "pho"),
        ({"text": "categories"}, ""),
        ({"category": "FOOD"}, "rye pho bun"),
        ({"category": "Travel"}, "pho"),
        ({"tag": "c"}, "bun"),
        ({"author": "Ann"}, "rye"),
        ({"status": "draft"}, "new"),
        ({"verdict": "missing"}, "new"),
        ({"start_date": "2024-01-01"}, "new pho"),
        ({"start_date": "2022", "end_date": "2023-12-31"}, "rye"),
        ({"sort": "title"}, "bun pho new rye"),
        ({"sort": "date", "category": "Food"}, "bun pho rye"),
    ],
)
def test_find_posts_filters_and_sorts(archive, fields, expected):
    results = archive.find_posts(PostQuery(**fields))
    assert " ".join(result.post.path[6:9] for result in results) == expected


def test_select_terms_lists_parent_before_children(archive):
    usages = select_terms(archive.get_term_usage(Taxonomy.CATEGORY), "", "-name")
    assert [(usage.key, usage.post_count) for usage in usages] == [
        ("travel", 1),
        ("food", 3),
        ("food/soup", 1),
        ("food/bread", 1),
    ]
    assert [usage.name for usage in select_terms(usages, "BREAD", "name")] == ["Food/Bread"]


@pytest.mark.slow
def test_archive_shows_edit_before_audit(untidy_blog):
    session = open_session(untidy_blog)
    archive = Archive(session)
    session.submit(Decision(Action.FILE, {"wrong.md": ["Baking"]}))
    run_audit = archive.prepare_audit()
    untidy_blog.write_post("late.md", "Birds", "Birds", "A hoopoe.")
    session.refresh()
    archive.update_results()
    assert archive.pending_paths == {"wrong.md", "late.md"}
    assert archive.get_result("wrong.md").categories == ("Baking",)
    assert [result.post.path for result in archive.queue.suspects] == ["slip.md"]
    assert len(archive.find_posts(PostQuery(text="hoopoe"))) == 1
    archive.set_snapshot(run_audit())
    assert (archive.pending_paths, archive.get_result("wrong.md").verdict) == ({"late.md"}, "ok")


@pytest.mark.slow
def test_archive_searches_for_groups_when_posts_lose_their_category(blog):
    for number in range(8):
        blog.write_post(f"pot{number}.md", "Pottery", "Pots", tags="Ceramics")
    session = open_session(blog)
    archive = Archive(session)
    assert not archive.queue.groups
    decision = Decision(Action.DELETE, old_names=["Pots"])
    session.submit(replace(decision, **session.submit(decision).answers[0].fields))
    archive.set_snapshot(archive.prepare_audit()())
    assert [len(group.posts) for group in archive.queue.groups] == [8]
