import io
import re

import pytest

from pelican_nbcategory.reporting.terminal import Terminal


class Stream(io.StringIO):
    encoding = "utf-8"

    def __init__(self, is_tty):
        super().__init__()
        self.isatty = lambda: is_tty


@pytest.mark.parametrize("is_tty", [True, False])
def test_print_verdict_escapes_control_characters_and_markup(is_tty, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    stream = Stream(is_tty)
    Terminal(stream).print_verdict("a.md", "mismatch", "Python\x1b[2J[red]\u202e\n")
    text, style_count = re.subn(r"\x1b\[\d+m", "", stream.getvalue())
    assert text == "a.md: mismatch: Python\\x1b[2J[red]\\u202e\\n\n"
    assert bool(style_count) is is_tty


def test_print_table_aligns_wide_characters():
    stream = Stream(is_tty=False)
    Terminal(stream).print_table(("name", "posts"), [("料理", "3"), ("C", "12")])
    assert stream.getvalue() == "  name  posts\n  料理      3\n  C        12\n"
