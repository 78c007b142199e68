"""Time the workbench in Chromium, from an input until the page shows its result.

Each time is also given as a fraction of a warm `audit` of the same site.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from playwright.sync_api import Locator, Page, sync_playwright

from .timing import Job, measure_jobs, run_job

_SEARCH_TEXTS = ("server", "the new", "zzzz", "python error", "de")
# Both scripts resolve to the seconds until the frame after #content is replaced has been painted.
_WAIT_FOR_CONTENT = """
  const start = performance.now();
  const main = document.querySelector("main");
  await new Promise((resolve) => new MutationObserver(resolve).observe(main, { childList: true }));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return (performance.now() - start) / 1000;
"""
_TIME_CLICK = f"async (button) => {{ button.click(); {_WAIT_FOR_CONTENT} }}"
_TIME_SEARCH = f"""async (input, text) => {{
  input.value = text;
  input.form.requestSubmit();
  {_WAIT_FOR_CONTENT}
}}"""
_GET_LOAD_SECONDS = "performance.getEntriesByType('navigation')[0].loadEventStart / 1000"
_SYNCHRONIZE = "fetch('synchronize', { method: 'POST', body: '{}' }).then(() => {})"
_IS_AUDIT_SHOWN = "() => !JSON.parse(content.dataset.state).is_audit_pending"
_TIMEOUT_MILLISECONDS = 600_000
# The interval between two quick decisions, the second of which competes with a running audit.
_DECISION_INTERVAL_SECONDS = 0.3


def measure_workbench(directory: Path, round_count: int) -> dict[str, float]:
    """Return median seconds by name. The site needs at least two doubts per round."""
    command = [sys.executable, "-m", "pelican_nbcategory", "review", "--no-browser", "--change-url"]
    samples: defaultdict[str, list[float]] = defaultdict(list)
    with (
        subprocess.Popen(command, cwd=directory, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            assert server.stdout
            url = re.findall(r"http://\S+", server.stdout.readline())[0]
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.set_default_timeout(_TIMEOUT_MILLISECONDS)
            for round_index in range(round_count):
                search_text = _SEARCH_TEXTS[round_index % len(_SEARCH_TEXTS)]
                for name, seconds in _measure_round(page, url, search_text).items():
                    samples[name].append(seconds)
        finally:
            server.kill()
    return {name: median(values) for name, values in samples.items()}


def _measure_round(page: Page, url: str, search_text: str) -> dict[str, float]:
    seconds = {"a page of posts": _time_navigation(page, f"{url}posts?page=2")}
    post_url = url + (page.locator("a.title").first.get_attribute("href") or "")
    seconds["a search"] = page.locator("#search").evaluate(_TIME_SEARCH, search_text)
    seconds["opening a post"] = _time_navigation(page, post_url)
    seconds["a page of the review"] = _time_navigation(page, f"{url}review?queue=doubts")
    button = page.get_by_role("button", name="Move to").first
    seconds["a decision"] = _time_click(button)
    time.sleep(_DECISION_INTERVAL_SECONDS)
    start = time.perf_counter()
    seconds["a decision right after another"] = _time_click(button)
    page.wait_for_function(_IS_AUDIT_SHOWN)
    seconds["those two, until every post is audited again"] = time.perf_counter() - start
    seconds["an undo"] = _time_click(page.locator("#undo"))
    page.evaluate(_SYNCHRONIZE)
    return seconds


def _time_navigation(page: Page, url: str) -> float:
    page.goto(url)
    seconds = float(page.evaluate(_GET_LOAD_SECONDS))
    page.evaluate(_SYNCHRONIZE)
    return seconds


def _time_click(button: Locator) -> float:
    return float(button.evaluate(_TIME_CLICK))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path, nargs="+", help="site directories, which are copied")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    for source in map(Path.resolve, arguments.sites):
        with tempfile.TemporaryDirectory() as temporary_directory:
            directory = Path(temporary_directory, source.name)
            shutil.copytree(source, directory, ignore=shutil.ignore_patterns("output", ".git"))
            audit_job = Job(["-m", "pelican_nbcategory", "audit"], directory)
            run_job(audit_job)  # Fills the cache.
            audit_seconds = measure_jobs({"audit": audit_job}, arguments.rounds)["audit"].seconds
            print(f"{source.name}: a warm audit takes {audit_seconds:.2f} s")
            for name, seconds in measure_workbench(directory, arguments.rounds).items():
                print(f"  {seconds:6.2f} s  {seconds / audit_seconds:5.2f}  {name}")


if __name__ == "__main__":
    main()
