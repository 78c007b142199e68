"""Isolate the process-wide state that a site's settings and plugins change.

One process can hold a site's development and production settings, and reload either.
"""

import importlib
import locale
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from ...runtime import override_sys_path
from ..environment import is_library_path
from . import internals

# The modules that the most recent load imported from a site's own directories.
_site_module_names: set[str] = set()


class SiteContext:
    """The working directory, import path, locale and signal receivers of one settings file."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.import_path = list(sys.path)
        self._locale = locale.setlocale(locale.LC_ALL)
        self._receivers = internals.create_empty_receivers()
        self._is_active = False

    @contextmanager
    def activate(self) -> Iterator[None]:
        """The site's code also logs nothing and writes no bytecode while the context is active."""
        if self._is_active:
            yield
            return
        outer_locale, outer_flag = locale.setlocale(locale.LC_ALL), sys.dont_write_bytecode
        self._is_active = sys.dont_write_bytecode = True
        try:
            locale.setlocale(locale.LC_ALL, self._locale)
            with (
                chdir(self._root),
                override_sys_path(self.import_path),
                internals.override_receivers(self._receivers),
                internals.disable_logging(logging.CRITICAL),
            ):
                yield
        finally:
            self._is_active, sys.dont_write_bytecode = False, outer_flag
            self._locale = locale.setlocale(locale.LC_ALL)
            locale.setlocale(locale.LC_ALL, outer_locale)


@contextmanager
def reimport_site_modules(settings_file: Path) -> Iterator[None]:
    """Make the enclosed code execute the site's own modules again, instead of earlier copies."""
    if _site_module_names:
        for name in _site_module_names:
            sys.modules.pop(name, None)
        _site_module_names.clear()
        importlib.invalidate_caches()
    outer_names = sys.modules.keys() - {settings_file.stem}
    try:
        yield
    finally:
        for name in sys.modules.keys() - outer_names:
            file = str(getattr(sys.modules[name], "__file__", ""))
            if file.endswith(".py") and not is_library_path(os.path.abspath(file)):
                _site_module_names.add(name)
