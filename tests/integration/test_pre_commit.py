"""Real git, real pre-commit, and the package as it is installed from a repository."""

import re
import shutil
import sys

import pytest
from blog import ROOT, Blog, run_process

pytestmark = pytest.mark.pre_commit

GIT = [
    "git",
    "-c",
    "user.name=Test",
    "-c",
    "user.email=test@example.org",
    "-c",
    "commit.gpgsign=false",
]


def commit(repository, status=0, env=None):
    run_process([*GIT, "add", "-A"], repository)
    process = run_process([*GIT, "commit", "-m", "Post"], repository, status=status, env=env)
    return process.stdout + process.stderr


@pytest.fixture(scope="module")
def source_repository(tmp_path_factory):
    """The working tree as a git repository of its own."""
    directory = tmp_path_factory.mktemp("source")
    package = "pelican_nbcategory"
    shutil.copytree(
        ROOT / package, directory / package, ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, directory)
    run_process(["git", "init", "-q"], directory)
    commit(directory)
    return directory


@pytest.fixture
def create_hooked_repository(source_repository, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))

    def create(hook):
        """Create a repository with the configuration that the docs give for `hook`."""
        repository = tmp_path / "repository"
        blog = Blog(repository / "my blog")
        shutil.copytree(source_repository, tmp_path / "pelican-nbcategory")
        examples = re.findall(
            r"```yaml\n(.*?)```", (ROOT / "docs/pre-commit.md").read_text("utf-8"), re.S
        )
        (configuration,) = (example for example in examples if f"id: {hook}\n" in example)
        (repository / ".pre-commit-config.yaml").write_text(configuration)
        run_process(["git", "init", "-q"], repository)
        run_process([sys.executable, "-m", "pre_commit", "install"], repository)
        return blog, repository

    return create


def test_system_hook_blocks_findings_until_fixed(create_hooked_repository):
    blog, repository = create_hooked_repository("nbcategory")
    (repository / "README.md").write_text("Read me")
    commit(repository)
    blog.write_post("first.md", "Baking")
    commit(repository)
    (blog.content / "first.md").unlink()
    blog.write_posts({"Baking": 2, "Python": 1})
    commit(repository)
    blog.write_posts().write_post("new-category.md", "Pottery", "Pottery")
    commit(repository)

    for name, category, verdict, fix_command in [
        ("wrong", "Cycling", "mismatch", "apply"),
        ("typo", "Pyhton", "misspelt", "apply"),
        ("none", None, "missing", "keep"),
    ]:
        blog.write_post(f"{name}.md", "Python", category)
        assert f": {verdict}: " in commit(repository, status=1)
        blog.run_cli(fix_command, f"my blog/content/{name}.md", cwd=repository)
        commit(repository)

    blog.write_post("draft.md", "Birds", status="draft")
    assert "draft: Birds" in commit(repository)


def test_isolated_hook_needs_no_theme_and_reports_missing_reader(create_hooked_repository):
    blog, repository = create_hooked_repository("nbcategory-isolated")
    blog.write_posts().configure(THEME="absent-theme", PLUGINS=["sitemap", "nbcategory"])
    commit(repository)
    blog.write_post("wrong.md", "Baking", "Python")
    assert "mismatch" in commit(repository, status=1)
    blog.configure(PLUGINS=["more_categories"])
    output = commit(repository, status=1)
    assert "needs the plugin more_categories" in output
    assert "additional_dependencies" in output
