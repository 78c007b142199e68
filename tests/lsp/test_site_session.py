import pytest
from blog import generate_text
from pygls.workspace import PositionCodec

from pelican_nbcategory.generators.detection import find_site_in
from pelican_nbcategory.lsp.buffer import Buffer
from pelican_nbcategory.lsp.findings import list_code_actions
from pelican_nbcategory.lsp.site_session import SiteSession

pytestmark = pytest.mark.slow
EDITS = [
    ("Category: Python", "Baking", "mismatch"),
    ("Category: Pyhton", "Python", "misspelt"),
    ("Category: Py", "Python", "unjudged"),
    ("Category: Cycling, Birds", "Cycling", "unjudged"),
    ("Category:", "Cycling", "missing"),
    ("Category: Cycling\nStatus: draft", "Cycling", "ok"),
    ("Category: Pottery", "Pottery", "unjudged"),
    ("Date", "Baking", "missing"),
    ("Category: Baking", "Baking", "ok"),
]


def test_get_view_preview_agrees_with_refit(empty_blog):
    blog = empty_blog.write_posts({"Baking": 90, "Python": 70, "Cycling": 45})
    session = SiteSession(lambda: find_site_in(blog.root))
    session.refresh()

    def create_buffer(text):
        return Buffer("", blog.content / "baking0.md", text, 1, PositionCodec())

    def list_actions(view, text):
        actions = list_code_actions(view, create_buffer(text), use_versions=False)
        return [(action.title, action.edit) for action in actions]

    def get_view(text, allow_preview):
        buffer = create_buffer(text)
        return session.get_view(buffer, [buffer], allow_preview=allow_preview)

    assert not get_view("Title: No date", allow_preview=True).is_preview
    for header, topic, verdict in EDITS:
        text = f"Title: Unseen words\nDate: 2024-01-01\n{header}\n\n{generate_text(topic)}"
        preview, exact = get_view(text, allow_preview=True), get_view(text, allow_preview=False)
        assert (preview.is_preview, exact.is_preview) == (True, False)
        actual, expected = preview.audit_post(), exact.audit_post()
        assert (actual.verdict, expected.verdict) == (verdict, verdict), header
        assert actual.best_category == expected.best_category
        assert list_actions(preview, text) == list_actions(exact, text)
