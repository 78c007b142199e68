"""Temporary changes to interpreter state: the garbage collector and the import path."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def pause_garbage_collection() -> Iterator[None]:
    """Disable the collector: a full collection of Pelican's heap can take longer than the audit."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def override_sys_path(directories: list[str]) -> Iterator[None]:
    original_path, sys.path = sys.path, directories
    try:
        yield
    finally:
        sys.path = original_path


def get_safe_sys_path() -> list[str]:
    """Return `sys.path` with installed libraries first, so a site's `random.py` shadows none."""
    library_roots = tuple(
        os.path.join(prefix, "lib").lower() for prefix in (sys.prefix, sys.base_prefix)
    )
    return sorted(sys.path, key=lambda directory: not directory.lower().startswith(library_roots))
