import sys

from in_process import run_command


def test_lsp_without_pygls_names_the_extra(empty_blog, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygls", None)
    stderr = run_command(empty_blog, "lsp", status=2).stderr
    assert "pip install 'pelican-nbcategory[lsp]'" in stderr
