import os
import shutil

import pytest
from blog import ROOT, Blog
from playwright.sync_api import sync_playwright


@pytest.fixture(autouse=True)
def _isolate_state_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def empty_blog(tmp_path):
    return Blog(tmp_path / "site")


@pytest.fixture
def blog(empty_blog):
    """Thirty correctly categorized posts."""
    return empty_blog.write_posts()


@pytest.fixture
def example_blog(empty_blog):
    ignore_generated = shutil.ignore_patterns(".nbcategory", "output", "__pycache__")
    shutil.copytree(
        ROOT / "example_site", empty_blog.root, ignore=ignore_generated, dirs_exist_ok=True
    )
    return empty_blog


@pytest.fixture
def untidy_blog(blog):
    """One finding of each kind, four confident suggestions, and one topic with no category."""
    blog.write_post("wrong.md", "Baking", "Python", title="Wrongly filed crème")
    blog.write_post("slip.md", "Python", "Pyhton", title="مرحبا بالعالم!")
    for number in range(3):
        blog.write_post(f"loaf{number}.md", "Baking")
    blog.write_post("script.md", "Python", "misc")
    for number in range(8):
        blog.write_post(f"pot{number}.md", "Pottery", tags="Ceramics")
    blog.write_post("odd.md", "Birds", title="自転車の話", body="Tax returns are due.", lang="ja")
    blog.write_post("draft.md", "Pottery", status="draft")
    blog.write_file("broken.md", "No header")
    return blog


@pytest.fixture(scope="module")
def browser():
    """Not session-scoped: the event loop of Playwright blocks asyncio tests while it runs."""
    executable = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not executable:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def open_page(browser):
    """Open URLs in Chromium. A script error, a dialog or an external request fails the test."""
    violations, contexts = [], []

    def open_page(url, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: violations.append(error))
        page.on("dialog", lambda dialog: (violations.append(dialog), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith(url) or violations.append(r.url))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not violations


def pytest_itemcollected(item):
    """Mark tests that use the browser fixture, and mark as quick those with no cost marker."""
    if "browser" in item.fixturenames:
        item.add_marker("browser")
    if not any(map(item.get_closest_marker, ("browser", "generator", "pre_commit", "slow"))):
        item.add_marker("quick")
