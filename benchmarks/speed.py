"""Time builds, commands and the Python API on Pelican sites, and print ratios and peak memory.

    python -m benchmarks.speed SITE... [--suites builds commands ...]

A ratio is the median over the rounds, followed by its quartiles. Each site is copied first.
`benchmarks.synthetic` generates large ones.
"""

import argparse
import json
import math
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .sites import read_site
from .synthetic import render_posts
from .timing import Cost, Job, compute_ratio_quartiles, measure_jobs, run_job

type Costs = dict[str, Cost]

_REPOSITORY = Path(__file__).resolve().parents[1]
_LARGE_SITE_POST_COUNT = 5000  # Builds of a larger site get a third of the rounds.
_RENAMED_POST_COUNT = 500
_CATCH_ALL_FRACTION = 0.2
_PELICAN_CACHE = {"CACHE_CONTENT": True, "LOAD_CONTENT_CACHE": True}


class SiteBenchmark:
    """Each `measure_` method is one suite. They modify `directory`."""

    def __init__(self, directory: Path, round_count: int) -> None:
        self._directory, self._round_count = directory, round_count
        site = read_site(directory)
        self._posts = [
            post for post in site.posts if post.status == "published" and post.categories
        ]
        self._edited_file = site.content_directory / self._posts[len(self._posts) // 2].path
        is_large = len(site.posts) > _LARGE_SITE_POST_COUNT
        self._build_round_count = math.ceil(round_count / 3) if is_large else round_count

    def measure_builds(self) -> Costs:
        jobs = {
            "plain build": self._create_build_job([]),
            "build": self._create_build_job(["nbcategory"]),
        }
        return measure_jobs(jobs, self._build_round_count)

    def measure_related_builds(self) -> Costs:
        peer_path = str(_REPOSITORY / "benchmarks" / "peer_plugins")
        jobs = {
            "build with related posts": self._create_build_job(
                ["nbcategory"], NBCATEGORY_RELATED_POSTS=5
            ),
            "build with neither": self._create_build_job([]),
            "build with TF-IDF peer": self._create_build_job(
                ["tfidf_related"], PLUGIN_PATHS=[peer_path]
            ),
        }
        return measure_jobs(jobs, self._build_round_count)

    def measure_one_core(self) -> Costs:
        jobs = {
            "plain build, one core": self._create_build_job([])._replace(cpu_count=1),
            "build, one core": self._create_build_job(["nbcategory"])._replace(cpu_count=1),
        }
        return measure_jobs(jobs, self._build_round_count)

    def measure_rebuilds(self) -> Costs:
        jobs = {}
        for name, plugins in (("plain rebuild", []), ("rebuild", ["nbcategory"])):
            cache_path = str(self._directory.parent / f"{self._directory.name} {name}")
            job = self._create_build_job(plugins, CACHE_PATH=cache_path, **_PELICAN_CACHE)
            jobs[name] = job._replace(prepare=self._edit_post)
        measure_jobs(jobs, 1)  # Fills the caches.
        # Each cache then misses the same post, since each job edits it again.
        return measure_jobs(jobs, self._build_round_count)

    def measure_commands(self) -> Costs:
        file, create_job = str(self._edited_file), self._create_command_job
        cold_job = create_job("check", file)._replace(prepare=self._remove_generated_files)
        costs = measure_jobs({"cold check": cold_job}, 1)
        run_job(create_job("evaluate"))  # It has a cache of its own.
        jobs = {
            "import pelican": Job(["-c", "import pelican"], self._directory),
            "check": create_job("check", file)._replace(prepare=self._edit_post),
            "audit": create_job("audit"),
            "evaluate": create_job("evaluate"),
            "suggest": create_job("suggest", file),
            "suggest --tags": create_job("suggest", "--tags", file),
            "explain": create_job("explain", file),
            "related": create_job("related", file),
            "related, every post": create_job("related", "--format=json"),
            "apply": create_job("apply", file, "--category=New", "--dry-run", "--change-url"),
            "add": create_job("add", "benchmark", file, "--tag", "--new", "--dry-run"),
            "keep": create_job("keep", file, "--dry-run"),
            "review": create_job("review"),
        }
        costs |= measure_jobs(jobs, self._round_count)
        jobs = {
            "rename": self._create_rename_job(_RENAMED_POST_COUNT, "Renamed"),
            "undo": create_job("undo", "--yes"),
        }
        return costs | measure_jobs(jobs, 1)

    def measure_catch_all(self) -> Costs:
        create_job = self._create_command_job
        run_job(self._create_rename_job(int(len(self._posts) * _CATCH_ALL_FRACTION), "misc"))
        run_job(create_job("audit"))
        jobs = {
            "audit, catch-all": create_job("audit"),
            "discover": create_job("discover"),
            "apply --all": create_job("apply", "--all", "--dry-run", "--change-url"),
        }
        costs = measure_jobs(jobs, self._round_count)
        run_job(create_job("undo", "--yes"))
        return costs

    def measure_api(self) -> Costs:
        """One round: the peer takes minutes, and the difference is far larger than the noise."""
        posts_file = self._directory.with_suffix(".json")
        posts_file.write_text(json.dumps(list(render_posts(self._directory))), "utf-8")
        jobs = {
            name: Job(["-m", "benchmarks.rendered", contestant, str(posts_file)], _REPOSITORY)
            for name, contestant in (("API", "ours"), ("scikit-learn with cleanlab", "peer"))
        }
        return measure_jobs(jobs, 1)

    def _create_build_job(self, plugins: list[str], **settings: object) -> Job:
        overrides = [
            f"{key}={json.dumps(value)}" for key, value in (settings | {"PLUGINS": plugins}).items()
        ]
        arguments = ["-m", "pelican", "content", "-q", "-e", *overrides]
        return Job(arguments, self._directory, self._remove_generated_files)

    def _create_command_job(self, *arguments: str) -> Job:
        # `check` exits with 1 on findings, and `rename` with 2 if it skips an unreadable post.
        allowed_status = {"check": 1, "rename": 2}.get(arguments[0], 0)
        command = ["-m", "pelican_nbcategory", *arguments]
        return Job(command, self._directory, allowed_status=allowed_status)

    def _create_rename_job(self, post_count: int, new_name: str) -> Job:
        """Rename the largest categories that together have `post_count` posts, within 10%."""
        sizes = Counter(post.categories[0].name for post in self._posts).most_common()
        names, total = [], 0
        for name, size in sizes:
            if total < post_count and total + size <= post_count * 1.1:
                names.append(name)
                total += size
        old_names = names or [sizes[-1][0]]
        return self._create_command_job(
            "rename", *old_names, f"--to={new_name}", "--keep-url", "--yes"
        )

    def _remove_generated_files(self) -> None:
        for name in (".nbcategory", "output"):
            shutil.rmtree(self._directory / name, ignore_errors=True)

    def _edit_post(self) -> None:
        self._edited_file.write_bytes(self._edited_file.read_bytes() + b"\n\nOne more line.\n")


def _format_ratio(job: str, baseline: str, costs: Costs) -> str:
    ratios = compute_ratio_quartiles(costs[job], costs[baseline])
    return _format_quartiles([f"{ratio:.3g}" for ratio in ratios])


def _format_added_time(job: str, baseline: str, costs: Costs) -> str:
    ratios = compute_ratio_quartiles(costs[job], costs[baseline])
    return _format_quartiles([f"{ratio - 1:.0%}" for ratio in ratios])


def _format_quartiles(values: list[str]) -> str:
    return values[0] if len(values) == 1 else f"{values[1]} ({values[0]} to {values[2]})"


def _format_added_memory(job: str, baseline: str, costs: Costs) -> str:
    return f"{costs[job].megabytes - costs[baseline].megabytes:.0f} MB"


def _format_cost(job: str, costs: Costs) -> str:
    return f"{costs[job].seconds:.2f} s, {costs[job].megabytes:.0f} MB"


_SUITES: dict[str, Callable[[SiteBenchmark], Costs]] = {
    "builds": SiteBenchmark.measure_builds,
    "related": SiteBenchmark.measure_related_builds,
    "one-core": SiteBenchmark.measure_one_core,
    "rebuilds": SiteBenchmark.measure_rebuilds,
    "commands": SiteBenchmark.measure_commands,
    "catch-all": SiteBenchmark.measure_catch_all,
    "api": SiteBenchmark.measure_api,
}
# The format, the job and its baseline.
_COMPARISONS = (
    (_format_added_time, "build", "plain build"),
    (_format_added_memory, "build", "plain build"),
    (_format_added_time, "build, one core", "plain build, one core"),
    (_format_added_time, "rebuild", "plain rebuild"),
    (_format_added_time, "build with related posts", "build with neither"),
    (_format_added_time, "build with TF-IDF peer", "build with neither"),
    (_format_ratio, "check", "import pelican"),
    (_format_ratio, "rename", "plain build"),
    (_format_ratio, "evaluate", "audit"),
    (_format_ratio, "scikit-learn with cleanlab", "API"),
)


def _print_table(costs_by_site: dict[str, Costs]) -> None:
    jobs = list(next(iter(costs_by_site.values()), ()))
    rows = [
        (f"{job} / {baseline}", partial(format_cell, job, baseline))
        for format_cell, job, baseline in _COMPARISONS
        if job in jobs and baseline in jobs
    ]
    rows += [(job, partial(_format_cost, job)) for job in jobs]
    print(f"| | {' | '.join(costs_by_site)} |\n{'|---' * (len(costs_by_site) + 1)}|")
    for label, format_costs in rows:
        print(f"| {label} | {' | '.join(map(format_costs, costs_by_site.values()))} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path, nargs="+", help="directories with a pelicanconf.py")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--suites", nargs="+", choices=_SUITES, default=list(_SUITES))
    arguments = parser.parse_args()
    ignore_generated = shutil.ignore_patterns(".nbcategory", "output", ".git")
    costs_by_site = {}
    with tempfile.TemporaryDirectory() as temporary_directory:
        try:
            for source in map(Path.resolve, arguments.sites):
                print(f"Timing {source.name}", file=sys.stderr)
                directory = Path(temporary_directory, source.name).resolve()
                shutil.copytree(source, directory, ignore=ignore_generated)
                benchmark, costs = SiteBenchmark(directory, arguments.rounds), dict[str, Cost]()
                for suite in arguments.suites:
                    costs |= _SUITES[suite](benchmark)
                costs_by_site[source.name] = costs
        finally:  # An interrupted run still prints the sites that it finished.
            _print_table(costs_by_site)


if __name__ == "__main__":
    main()
