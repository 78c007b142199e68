"""Work that is spread over processes gives the results of one process."""

from concurrent.futures import ProcessPoolExecutor

import pytest
from blog import snapshot_directory
from generator_sites import GeneratorSite
from in_process import run_command

from pelican_nbcategory.generators import parallel

pytestmark = pytest.mark.slow
RENAME = ("rename", "Birds", "--to", "Fowl", "--keep-url")
CATEGORY_URL = "{category}/{slug}.html"


def force_workers(monkeypatch):
    """Return a list that gets the future of each batch that is sent to a worker."""
    futures, submit = [], ProcessPoolExecutor.submit

    def record_future(*arguments):
        futures.append(submit(*arguments))
        return futures[-1]

    monkeypatch.setattr(ProcessPoolExecutor, "submit", record_future)
    monkeypatch.setattr("os.process_cpu_count", lambda: 2)
    monkeypatch.setattr(parallel, "_SAMPLING_SECONDS", 0)
    monkeypatch.setattr(parallel, "_MIN_SECONDS_PER_WORKER", 1e-9)
    monkeypatch.setattr(parallel, "_BATCH_SIZE", 1)
    return futures


@pytest.fixture(params=["pelican", "hugo", "jekyll"])
def site(request, tmp_path):
    if request.param == "pelican":
        blog = request.getfixturevalue("blog")
        blog.configure(ARTICLE_URL=CATEGORY_URL, ARTICLE_SAVE_AS=CATEGORY_URL)
        return blog
    site = GeneratorSite(tmp_path / "site")
    if request.param == "hugo":
        site.write_file("hugo.toml", 'baseURL = "https://example.org/"\n')
        site.write_posts("content/posts/{}.md").content = site.root / "content"
    else:
        site.write_file("_config.yml", "title: Blog\n")
        site.write_posts("_posts/2024-01-01-{}.md").content = site.root / "_posts"
    return site


def test_rename_and_undo_match_one_process(site, monkeypatch):
    before = snapshot_directory(site.content)
    expected = run_command(site, *RENAME, "--dry-run").stdout
    futures = force_workers(monkeypatch)
    assert run_command(site, *RENAME, "--dry-run").stdout == expected
    assert futures and all(future.result() for future in futures)

    run_command(site, *RENAME, "--yes")
    assert snapshot_directory(site.content) != before
    futures.clear()
    run_command(site, "undo", "--yes")
    assert futures and all(future.result() for future in futures)
    assert snapshot_directory(site.content) == before


def test_worker_without_production_settings_plans_no_edit(blog, monkeypatch):
    (blog.root / "publishconf.py").write_text(
        "import multiprocessing, sys\n"
        "assert not multiprocessing.parent_process()\n"
        "sys.path.append('.')\n"
        "from pelicanconf import *\n"
        f"ARTICLE_URL = ARTICLE_SAVE_AS = {CATEGORY_URL!r}\n"
    )
    expected = run_command(blog, *RENAME, "--dry-run").stdout
    assert "+Url: birds/" in expected
    futures = force_workers(monkeypatch)
    assert run_command(blog, *RENAME, "--dry-run").stdout == expected
    assert "production URLs are unknown" in str(futures[0].exception())
