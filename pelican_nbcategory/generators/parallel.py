"""Map a function that parses posts over several processes, each with its own generator.

Workers are spawned, which every platform supports.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from itertools import batched
from typing import Any
lazy import multiprocessing
lazy from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

from ..errors import UserError
from .base import Generator
from .detection import open_generator
from .location import SiteLocation

_BATCH_SIZE = 8
_PENDING_BATCHES_PER_WORKER = 3
_SAMPLING_SECONDS = 0.1
# A worker takes about a third of a second to start.
_MIN_SECONDS_PER_WORKER = 1.0
_MAX_WORKERS = 7

# Returns the function to map. It, the items and the results must be picklable.
type FunctionFactory[T, R] = Callable[[Generator], Callable[[T], R]]


def map_unordered[T, R](
    generator: Generator, create_function: FunctionFactory[T, R], items: Sequence[T]
) -> Iterator[R]:
    """Call it inside `generator.enter_site()`. The time of the first items sets the pool's size."""
    function = create_function(generator)
    yield from map(function, items[:1])  # The first call includes imports.
    start_time, done_count = time.perf_counter(), 1
    while done_count < len(items) and time.perf_counter() - start_time < _SAMPLING_SECONDS:
        yield function(items[done_count])
        done_count += 1
    remaining_items = items[done_count:]
    remaining_seconds = (time.perf_counter() - start_time) / done_count * len(remaining_items)
    worker_count = min(
        (os.process_cpu_count() or 1) - 1,
        _MAX_WORKERS,
        int(remaining_seconds / _MIN_SECONDS_PER_WORKER),
    )
    batches = list(batched(remaining_items, _BATCH_SIZE, strict=False))
    pending: dict[Future[list[R]], tuple[T, ...]] = {}
    max_pending = _PENDING_BATCHES_PER_WORKER * worker_count
    if worker_count > 0:
        # This process works too, and takes over the batches of workers that fail.
        with suppress(OSError, BrokenExecutor, UserError), ExitStack() as stack:
            pool = _start_pool(stack, worker_count, generator.location, create_function)
            while batches or pending:
                while len(batches) > 1 and len(pending) < max_pending:
                    future = pool.submit(_map_batch, batches[-1])
                    pending[future] = batches.pop()
                if batches:
                    results = list(map(function, batches[-1]))
                    batches.pop()
                    yield from results
                for future in [future for future in pending if future.done() or not batches]:
                    yield from future.result()
                    del pending[future]
    for batch in (*batches, *pending.values()):
        yield from map(function, batch)


def _start_pool(stack: ExitStack, worker_count: int, *arguments: Any) -> ProcessPoolExecutor:
    """`stack` gets the cleanup. `arguments` are those of `_initialize_worker`."""
    if not os.environ.get("PYTHONSAFEPATH"):  # Workers start in the site's root directory.
        os.environ["PYTHONSAFEPATH"] = "1"
        stack.callback(os.environ.pop, "PYTHONSAFEPATH", None)
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(worker_count, context, _initialize_worker, arguments)
    stack.callback(pool.shutdown, wait=False, cancel_futures=True)
    return pool


_worker_arguments: tuple[SiteLocation, FunctionFactory[Any, Any]]


def _initialize_worker(location: SiteLocation, create_function: FunctionFactory[Any, Any]) -> None:
    global _worker_arguments
    _worker_arguments = location, create_function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent process reports an interrupt.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    sys.stdout = sys.stderr


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def _open_worker_site() -> tuple[Generator, Callable[[Any], Any]]:
    """Not part of the initializer, whose errors the pool would log."""
    location, create_function = _worker_arguments
    generator = open_generator(location)
    with generator.enter_site():
        # Otherwise the first read lists the content, and records that listing as a dependency.
        generator.list_paths()
        return generator, create_function(generator)


def _map_batch(items: Sequence[Any]) -> list[Any]:
    generator, function = _open_worker_site()
    with generator.enter_site():
        return list(map(function, items))
