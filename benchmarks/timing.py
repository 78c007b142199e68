"""Measure the wall time and peak memory of whole processes, side by side."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from operator import truediv
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple
lazy import resource

import psutil

_SAMPLING_INTERVAL_SECONDS = 0.1


class Job(NamedTuple):
    arguments: Sequence[str]  # of the Python interpreter
    directory: Path
    prepare: Callable[[], object] = lambda: None  # runs before each round, and is not timed
    cpu_count: int | None = None  # limits the processors that the job can use, on Linux
    allowed_status: int = 0  # an exit status that counts as success, besides zero


class Cost(NamedTuple):
    """Each list has one item per round."""

    round_seconds: list[float]
    round_megabytes: list[float]

    @property
    def seconds(self) -> float:
        return median(self.round_seconds)

    @property
    def megabytes(self) -> float:
        return median(self.round_megabytes)


def measure_jobs(jobs: Mapping[str, Job], round_count: int) -> dict[str, Cost]:
    """Run each job once per round. The order alternates, so that drift favors no job."""
    costs = {name: Cost([], []) for name in jobs}
    for round_index in range(round_count):
        for name in reversed(list(jobs)) if round_index % 2 else jobs:
            seconds, megabytes = run_job(jobs[name])
            costs[name].round_seconds.append(seconds)
            costs[name].round_megabytes.append(megabytes)
    return costs


def compute_ratio_quartiles(cost: Cost, baseline: Cost) -> list[float]:
    """Return the quartiles of the ratio within a round, or one ratio if the rounds differ."""
    if len(cost.round_seconds) != len(baseline.round_seconds) or len(cost.round_seconds) < 3:
        return [cost.seconds / baseline.seconds]
    ratios = map(truediv, cost.round_seconds, baseline.round_seconds, strict=True)
    return quantiles(ratios, n=4, method="inclusive")


def run_job(job: Job) -> tuple[float, float]:
    """Return the seconds and the peak megabytes.

    `job` runs under a small launcher, because a child inherits its parent's peak memory.
    """
    job.prepare()
    # An installed package has compiled bytecode.
    env = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, "-P", __file__, json.dumps(job.cpu_count), *job.arguments]
    process = subprocess.run(command, cwd=job.directory, env=env, capture_output=True, check=True)
    status, seconds, megabytes = json.loads(process.stdout)
    if status not in (0, job.allowed_status):
        raise SystemExit(
            f"{job.arguments} failed in {job.directory}:\n{process.stderr.decode()[-2000:]}"
        )
    return seconds, megabytes


def _launch_job(cpu_count: int | None, arguments: list[str]) -> list[float]:
    """Return the exit status, the seconds and the peak megabytes."""
    if cpu_count:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cpu_count])
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *arguments], stdin=subprocess.DEVNULL, stdout=sys.stderr
    )
    memory_samples = [0]
    threading.Thread(target=_sample_memory, args=(process.pid, memory_samples), daemon=True).start()
    status = process.wait()
    seconds = time.perf_counter() - start
    if sys.platform != "win32":  # The exact peak, but only of the largest process.
        unit = 1 if sys.platform == "darwin" else 1024
        memory_samples.append(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit)
    return [status, seconds, max(memory_samples) / 1e6]


def _sample_memory(pid: int, samples: list[int]) -> None:
    """Append the total resident memory of the process tree to `samples`, at each interval."""
    while True:
        time.sleep(_SAMPLING_INTERVAL_SECONDS)
        with suppress(psutil.Error):
            root = psutil.Process(pid)
            processes = [root, *root.children(recursive=True)]
            samples.append(sum(process.memory_info().rss for process in processes))


if __name__ == "__main__":
    print(json.dumps(_launch_job(json.loads(sys.argv[1]), sys.argv[2:])))
