import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from in_process import run_command

from pelican_nbcategory.cli.parser import build_parser
from pelican_nbcategory.content.posts import Post
from pelican_nbcategory.content.taxonomy import Term
from pelican_nbcategory.reporting.commands import CommandFormatter

FRAGMENTS = [*"a- '\"$`\\~*!#;=é語\t\x1b", "--", "%s"]
ECHO_FUNCTION = 'nbcategory() { printf "%s\\0" "$@"; }; '


def parse_through_shell(command):
    words = subprocess.check_output(["sh", "-c", ECHO_FUNCTION + command]).split(b"\0")[:-1]
    return build_parser().parse_args(list(map(os.fsdecode, words)))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="commands are quoted for PowerShell there")
def test_format_command_round_trips_through_shell_and_parser():
    rng, root = random.Random(0), Path("/blog")
    commands = CommandFormatter(
        root / "content", root, {"-s": root / "my site.py"}, urls_have_category=True
    )
    for _ in range(60):
        old, new = ("".join(rng.choices(FRAGMENTS, k=3)).strip() + "x" for _ in range(2))
        arguments = parse_through_shell(commands.format_command("rename", old, "--to", new))
        assert (arguments.old_names, arguments.new_names, arguments.url_policy) == (
            [old],
            [new],
            "keep",
        )
        assert arguments.settings == "my site.py"
    assert (
        parse_through_shell(commands.format_command("audit", "--format", "json")).format == "json"
    )


def test_format_command_omits_rename_of_locked_category():
    terms = (Term("Rye", "rye"),)
    post = Post("a.md", categories=terms, tags=terms, category_lock_reason="it is by path")
    commands = CommandFormatter(Path("/blog"), Path("/blog")).for_posts([post])
    assert commands.format_command("rename", "rye", "--to", "Bread") == ""
    assert commands.format_command("rename", "rye", "--to", "bread", "--tag")


def test_format_command_omits_edit_that_site_would_refuse(blog):
    blog.write_post("wrong.md", "Baking", "Python")
    assert "nbcategory apply" in run_command(blog, "check", status=1).stdout
    (blog.root / "publishconf.py").write_text("raise KeyError('SITE_URL')")
    assert "nbcategory apply" not in run_command(blog, "check", status=1).stdout
