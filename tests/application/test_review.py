from dataclasses import replace

import pytest
from blog import snapshot_directory
from in_process import create_hugo_site, read_terms, run_command
from served import open_session

from pelican_nbcategory.application.decisions import Action, Decision, Outcome, Question
from pelican_nbcategory.content.taxonomy import Taxonomy
from pelican_nbcategory.errors import UserError

pytestmark = pytest.mark.slow
MOVE_RYE = Decision(Action.FILE, {"rye.md": ["Baking"]}, revision=0)


@pytest.fixture
def site(empty_blog):
    for stem, category in {
        "rye": "Python",
        "pip": "Python",
        "bun": "Baking",
        "wren": "Birds",
    }.items():
        empty_blog.write_post(f"{stem}.md", category, category, title=stem)
    return empty_blog


def submit_with_answers(session, decision, keys):
    for key in keys:
        question = session.submit(decision)
        [fields] = [answer.fields for answer in question.answers if answer.key == key]
        decision = replace(decision, **fields)
    return session.submit(decision)


def test_submit_rejects_post_edited_since_revision(site):
    session = open_session(site)
    edited = site.write_post("rye.md", "Birds", "Birds").read_bytes()
    for _ in range(2):  # A second tab still shows the old post.
        with pytest.raises(UserError, match=r"rye\.md has been edited"):
            session.submit(MOVE_RYE)
    assert (site.content / "rye.md").read_bytes() == edited
    assert session.submit(replace(MOVE_RYE, revision=session.revision)).entry_id


def test_submit_uses_changed_settings(site):
    session = open_session(site)
    site.configure(ARTICLE_URL="{category}/{slug}.html", ARTICLE_SAVE_AS="{category}/{slug}.html")
    assert session.submit(MOVE_RYE).details[-1].strip() == "python/rye.html → baking/rye.html"
    site.configure("syntax error here")
    with pytest.raises(UserError, match=r"pelicanconf\.py"):
        session.submit(MOVE_RYE)
    assert "Category: Python" in (site.content / "rye.md").read_text()


def test_submit_asks_again_if_previewed_change_has_grown(site):
    session, decision = (
        open_session(site),
        Decision(Action.RENAME, old_names=["Birds"], names=["Nature"]),
    )
    decision = replace(decision, **session.submit(decision).answers[0].fields)
    site.write_post("heron.md", "Birds", "Birds")
    assert len(session.submit(decision).change_set.edits) == 2
    assert (
        submit_with_answers(session, decision, "y").title == "Rename the category Birds to Nature"
    )
    assert read_terms(site)["heron"] == "Nature"


def test_submit_announces_removed_page_and_offers_redirect(site):
    site.write_file("pages/about.md", "Title: About\n\nSee [birds](/category/birds.html).\n")
    session, decision = open_session(site), Decision(Action.FILE, {"wren.md": ["Baking"]})
    [reference] = session.submit(decision).change_set.references
    assert (reference.file.name, reference.line) == ("about.md", 3)
    assert isinstance(submit_with_answers(session, decision, "r"), Outcome)
    site.build()
    assert "baking.html" in (site.root / "output/category/birds.html").read_text()


def test_submit_asks_about_list_and_each_typo_in_it(tmp_path):
    site = create_hugo_site(tmp_path, a="Cycling", b="Cycling", c="Baking", d='"Law, Politics"')
    session = open_session(site)
    submit_with_answers(session, Decision(Action.FILE, {"posts/a.md": ["Bakign, Tours"]}), "tt")
    assert read_terms(site)["a"] == "Baking, Tours"
    session.submit(Decision(Action.ADD, {"posts/b.md": ["Law, Politics"]}))
    [post] = [post for post in session.workspace.site.posts if post.title == "b"]
    assert [term.name for term in post.get_terms(Taxonomy.CATEGORY)] == ["Cycling", "Law, Politics"]


def test_accept_moves_no_doubt_and_no_unsure_post(untidy_blog):
    for stem, topic in (("tour0", "Baking"), ("tour1", "Birds")):
        untidy_blog.write_post(f"{stem}.md", topic, "Tours")
    session = open_session(untidy_blog)
    results = {result.post.path: result for result in session.workspace.audit.posts}
    assert (results["tour0.md"].verdict, results["tour0.md"].best_category) == ("doubt", "Baking")
    paths = ["tour0.md", "baking0.md", "odd.md", "loaf0.md", "slip.md"]
    question = session.submit(Decision(Action.ACCEPT, dict.fromkeys(paths, ())))
    assert isinstance(question, Question)
    assert [edit.post.path for edit in question.change_set.edits] == ["loaf0.md", "slip.md"]


def test_undo_takes_back_only_the_named_entry_once(site):
    session = open_session(site)
    undo = Decision(Action.UNDO, entry_id=session.submit(MOVE_RYE).entry_id)
    run_command(site, "keep", "content/bun.md")
    assert session.submit(undo).is_undo
    assert read_terms(site)["rye"] == "Python"
    before = snapshot_directory(site.content)
    with pytest.raises(UserError):
        session.submit(undo)
    assert snapshot_directory(site.content) == before
    assert b"Category-Confirmed" in before["bun.md"]
