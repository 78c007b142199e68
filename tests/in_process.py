"""Run the command line in the test's own process, which avoids the cost of importing Pelican."""

import io
import json
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from subprocess import CompletedProcess
from unittest.mock import patch

from blog import index_by_path
from generator_sites import GeneratorSite

from pelican_nbcategory.application.workspace import Workspace
from pelican_nbcategory.cli import main
from pelican_nbcategory.content.taxonomy import Taxonomy
from pelican_nbcategory.generators.detection import locate_site


class _StandardInput(io.StringIO):
    def isatty(self):
        return bool(self.getvalue())


def run_command(site, *arguments, status=0, answers=""):
    """Run a command in `site.root`. Standard input is a terminal if there are `answers`."""
    streams = [io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2)]
    with (
        chdir(site.root),
        redirect_stdout(streams[0]),
        redirect_stderr(streams[1]),
        patch.object(sys, "stdin", _StandardInput(answers)),
        patch("gc.freeze"),
    ):
        try:
            exit_status = main(list(map(str, arguments)))
        except SystemExit as error:
            exit_status = error.code
    stdout, stderr = (stream.buffer.getvalue().decode() for stream in streams)
    assert "NBCATEGORY_DEBUG" not in stderr, stderr
    assert status is None or exit_status == status, stdout + stderr
    return CompletedProcess(arguments, exit_status, stdout, stderr)


def run_audit(site):
    return json.loads(run_command(site, "audit", "--format", "json").stdout)


def audit_posts(site):
    return index_by_path(run_audit(site))


def read_terms(site, taxonomy=Taxonomy.CATEGORY):
    """Return each post's comma-separated names, by the stem of its file name."""
    posts = Workspace(locate_site(site.root)).site.posts
    return {
        Path(p.path).stem: ", ".join(term.name for term in p.get_terms(taxonomy)) for p in posts
    }


def create_hugo_site(directory, **categories_by_stem):
    site = GeneratorSite(directory / "site")
    site.write_file("hugo.toml", 'baseURL = "https://example.org/"\n')
    for stem, categories in categories_by_stem.items():
        site.write_post(f"content/posts/{stem}.md", f"title: {stem}\ncategories: [{categories}]")
    return site
