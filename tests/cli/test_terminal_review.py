"""`review` in the terminal."""

import os
import select
import shlex
import signal
import subprocess
import sys
from unittest.mock import patch

import pytest
from blog import generate_text, snapshot_directory
from in_process import audit_posts, create_hugo_site, run_command

pytestmark = pytest.mark.slow
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX terminals")


@pytest.fixture
def flagged_blog(blog):
    blog.write_post("a.md", "Baking", "Python")
    for name in "bcde":
        blog.write_post(f"{name}.md", "Birds", title=name, body=f"{name * 5} {name * 6}")
    return blog


def run_review(blog, keys, *arguments):
    """Run `review` in process, with `keys` piped to it."""
    with patch("in_process._StandardInput.isatty", return_value=False):
        return run_command(blog, "review", *arguments, answers=keys)


def get_outcomes(blog, names):
    posts = audit_posts(blog)
    return [(posts[f"{name}.md"]["category"], posts[f"{name}.md"]["verdict"]) for name in names]


class PseudoTerminal:
    def __init__(self, blog, **env):
        self._controller_fd, self.terminal_fd = os.openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "pelican_nbcategory", "review"],
            cwd=blog.root,
            env=os.environ | {"TERM": "xterm"} | env,
            stdin=self.terminal_fd,
            stdout=self.terminal_fd,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.text = b""

    def get_local_flags(self):
        return pytest.importorskip("termios").tcgetattr(self.terminal_fd)[3]

    def send_keys(self, keys, after=b"[q]uit"):
        start = len(self.text)
        while after not in self.text[start:]:
            assert select.select([self._controller_fd], [], [], 60)[0], self.text
            self.text += os.read(self._controller_fd, 4096)
        while self.get_local_flags() & pytest.importorskip("termios").ICANON:
            assert self.process.poll() is None
        os.write(self._controller_fd, keys)


def test_review_applies_each_key(flagged_blog):
    output = run_review(flagged_blog, "a?cTours\nskq").stdout
    assert generate_text("Baking", "a.md")[:100] in output
    assert "3 decisions made, 2 left" in output
    assert get_outcomes(flagged_blog, "abcde") == [
        ("Baking", "ok"),
        ("Tours", "unjudged"),
        (None, "missing"),
        (None, "confirmed"),
        (None, "missing"),
    ]


def test_review_retrains_on_typed_category(blog):
    for number in range(5):
        blog.write_post(f"pot{number}.md", "Pottery")
    output = run_review(blog, "cPots\n111a").stdout
    assert "[a]ccept Pots" in output
    assert {category for category, _ in get_outcomes(blog, [f"pot{n}" for n in range(5)])} == {
        "Pots"
    }


def test_review_offers_recently_typed_category(flagged_blog):
    run_review(flagged_blog, "scTours\n1")
    assert [category for category, _ in get_outcomes(flagged_blog, "bc")] == ["Tours", "Tours"]


def test_review_undo_returns_to_each_post(flagged_blog):
    before = snapshot_directory(flagged_blog.content)
    output = run_review(flagged_blog, "akuuu").stdout
    assert snapshot_directory(flagged_blog.content) == before
    assert (output.count("[1/5]"), output.count("Undone")) == (2, 2)
    assert "0 decisions made, 5 left" in output


def test_review_files_confident_posts_but_not_suspects(untidy_blog):
    run_review(untidy_blog, "fyq")
    outcomes = get_outcomes(untidy_blog, ["loaf2", "script", "pot0", "wrong"])
    assert [category for category, _ in outcomes] == ["Baking", "Python", None, "Python"]


def test_review_from_selects_one_category(untidy_blog):
    assert "1 decision made, 0 left" in run_review(untidy_blog, "a", "--from", "misc").stdout
    assert get_outcomes(untidy_blog, ["script"]) == [("Python", "ok")]


def test_review_fixes_each_misspelt_category(tmp_path):
    stems = {f"p{number}": ("Baking", "Cycling")[number % 2] for number in range(12)}
    site = create_hugo_site(tmp_path, typos="Bakign, Cyclnig", **stems)
    run_review(site, "aa")
    assert audit_posts(site)["posts/typos.md"]["categories"] == ["Baking", "Cycling"]


def test_review_questions_typo(flagged_blog):
    assert "typo of Cycling" in run_review(flagged_blog, "cCyclnig\nt").stdout
    assert get_outcomes(flagged_blog, "a")[0][0] == "Cycling"


@pytest.mark.parametrize(
    ("key", "category", "is_pinned"),
    [("p", "Baking", True), ("r", "Baking", False), ("m", "Baking", False), ("b", "Python", False)],
)
def test_review_asks_for_url_policy(flagged_blog, key, category, is_pinned):
    flagged_blog.configure(
        ARTICLE_URL="{category}/{slug}", ARTICLE_SAVE_AS="{category}/{slug}.html"
    )
    output = run_review(flagged_blog, f"a{key}").stdout
    assert get_outcomes(flagged_blog, "a")[0][0] == category
    assert ("python/" in (flagged_blog.content / "a.md").read_text()) is is_pinned
    assert ("Redirected: 1 URL" in output) is (key == "r")


def test_review_dry_run_writes_nothing(flagged_blog):
    before = snapshot_directory(flagged_blog.content)
    output = run_review(flagged_blog, "ak", "--dry-run").stdout
    assert all(part in output for part in ("+Category: Baking", "[3/5]", "nothing was written"))
    assert snapshot_directory(flagged_blog.content) == before


def test_review_skips_post_fixed_in_editor(flagged_blog):
    program = "import sys, pathlib; p = pathlib.Path(sys.argv[1])\n"
    program += "p.write_text(p.read_text().replace('Python', 'Baking'))"
    editor = {"VISUAL": "", "EDITOR": shlex.join([sys.executable, "-c", program])}
    assert "a.md is passed over" in flagged_blog.run_cli("review", stdin="e", env=editor).stdout
    assert (
        "Set EDITOR"
        in flagged_blog.run_cli("review", stdin="e", env=editor | {"EDITOR": ""}).stderr
    )


@posix_only
@pytest.mark.parametrize("no_color", ["", "1"])
def test_review_interrupt_keeps_decisions_and_restores_terminal(flagged_blog, no_color):
    terminal = PseudoTerminal(flagged_blog, NO_COLOR=no_color)
    terminal.send_keys(b"k")
    terminal.send_keys(b"")
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.process.wait(timeout=60) == 0
    assert terminal.get_local_flags() & pytest.importorskip("termios").ECHO
    assert (b"\x1b[1m" in terminal.text) is (not no_color)
    assert get_outcomes(flagged_blog, "a") == [("Python", "confirmed")]


@posix_only
def test_review_completes_name_and_undoes_last_decision(blog):
    pytest.importorskip("readline")
    blog.write_post("a.md", "Baking", "Python")
    terminal = PseudoTerminal(blog)
    terminal.send_keys(b"c")
    terminal.send_keys(b"Cy\t\n", after=b"> ")
    terminal.send_keys(b"")
    assert get_outcomes(blog, "a")[0][0] == "Cycling"
    terminal.send_keys(b"u", after=b"")
    terminal.send_keys(b"q")
    assert terminal.process.wait(timeout=60) == 0
    assert get_outcomes(blog, "a")[0][0] == "Python"
