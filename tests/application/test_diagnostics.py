import shlex

import pytest
from blog import generate_text
from generator_sites import GeneratorSite
from in_process import read_terms, run_command

from pelican_nbcategory.analysis.results import PostResult, Suggestion
from pelican_nbcategory.application.diagnostics import (
    Fix,
    FixKind,
    describe_suggestions,
    diagnose_post,
)
from pelican_nbcategory.application.workspace import Workspace
from pelican_nbcategory.content.posts import Post
from pelican_nbcategory.generators.detection import locate_site
from pelican_nbcategory.model.uncertainty import Uncertainty
from pelican_nbcategory.verdict import Verdict

pytestmark = pytest.mark.slow


@pytest.fixture
def site(tmp_path):
    site = GeneratorSite(tmp_path / "site").write_posts("content/posts/{}.md")
    site.write_file("hugo.toml", 'baseURL = "/"')
    return site


def diagnose_file(site, file):
    workspace = Workspace(locate_site(site.root))
    (result,) = workspace.audit_posts(workspace.finder.find_post_indices(file))
    return diagnose_post(workspace, result)


def test_diagnose_post_locates_each_misspelt_category(site):
    header = "title: T\ncategories:\n  - Baking\n  - 'Pyhton'\n  - Cyclnig # why"
    first, second = diagnose_file(site, site.write_post("content/posts/a.md", header))
    assert first.range == ((4, 5), (4, 11))
    assert first.fixes[0] == Fix(FixKind.APPLY, ("Python",), "Pyhton")
    assert second.range == ((5, 4), (5, 11))
    assert second.fixes[0] == Fix(FixKind.APPLY, ("Cycling",), "Cyclnig")
    assert "Cyclnig" in second.message
    assert "Pyhton" not in second.message
    assert "Cyclnig" not in first.message


@pytest.mark.parametrize("order", [1, -1])
def test_check_fix_commands_change_only_their_category(site, order):
    site.write_post("content/posts/a.md", "title: T\ncategories: [Baking, Pyhton, Cyclnig]")
    lines = run_command(site, "check", status=1).stdout.splitlines()
    commands = [shlex.split(line)[2:] for line in lines if line.startswith("  fix:")]
    for command in commands[::order]:
        run_command(site, *command)
    assert read_terms(site)["a"] == "Baking, Python, Cycling"
    assert run_command(site, "check").stdout == ""


def test_check_reports_each_unlisted_category(blog):
    allowed = ["Baking", "Python", "Cycling", "Birds"]
    blog.configure(PLUGINS=["more_categories"], NBCATEGORY_ALLOWED=allowed)
    blog.write_post("a.md", "Baking", "Baking, Travel, Music")
    output = run_command(blog, "check", "--fail-on=unlisted", "--format=github", status=1).stdout
    assert ["Travel" in line for line in output.splitlines()] == [True, False]
    run_command(blog, "check", "--fail-on=mismatch")


def test_diagnose_post_offers_no_fix_for_read_only_format(site):
    text = f"#+TITLE: T\n#+CATEGORIES[]: Python\n\n{generate_text('Baking')}"
    (diagnostic,) = diagnose_file(site, site.write_file("content/posts/a.org", text))
    assert (diagnostic.code, diagnostic.fixes) == ("mismatch", ())


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"confident": True}, "Baking 97%, Birds 62%, Python 20%"),
        (
            {"confident": True, "suggested_categories": ("Baking", "Birds")},
            "Baking 97% + Birds 62%, Python 20%",
        ),
        (
            {"uncertainty": Uncertainty.CLOSE_ALTERNATIVE},
            "Baking 97%, Birds 62%, Python 20% (not sure: another category is possible)",
        ),
    ],
)
def test_describe_suggestions(fields, expected):
    suggestions = tuple(
        map(Suggestion, ["Baking", "Birds", "Python"], [0.97, 0.62, 0.2], strict=True)
    )
    result = PostResult(Post("a.md"), Verdict.MISSING, "", suggestions=suggestions, **fields)
    assert describe_suggestions(result) == expected
