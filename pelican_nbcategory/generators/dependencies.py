"""Record the files, directories and programs that a function call accesses.

A dependency is a kind and a name, such as "file /site/part.txt", and has a fingerprint that
changes when it does. Python's audit events report every access except `os.stat`, which is
wrapped during the call.
"""

import os
import re
import stat
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any
lazy import shutil

from ..filesystem import compute_digest, compute_file_digest
from .environment import is_library_path

NETWORK_DEPENDENCY = "network "
_PROCESS_EVENTS = {"subprocess.Popen", "os.system"}
_AUDIT_EVENTS = {"open", "exec", "os.listdir", "os.scandir", "socket.connect", *_PROCESS_EVENTS}
_MAX_HASHED_BYTES = 1_000_000
_FILE_NAME = re.compile(rb"[\w./\x80-\xff-]{1,300}")
_IMPORT_MODULES = ("importlib", "_frozen_importlib", "zipimport")
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR
_NOT_A_REGULAR_FILE = "other"


def compute_fingerprint(dependency: str) -> str:
    """Return "" if the dependency does not exist."""
    kind, _, name = dependency.partition(" ")
    with suppress(OSError, ValueError):
        if kind == "listing":
            return compute_digest(ascii(sorted(os.listdir(name))).encode())
        if kind == "program":
            executable = shutil.which(name)
            return f"{executable} {os.stat(executable).st_mtime_ns}" if executable else ""
        status = os.stat(name)
        if kind == "time":
            return str(status.st_mtime_ns)
        if not stat.S_ISREG(status.st_mode):
            return _NOT_A_REGULAR_FILE
        if status.st_size > _MAX_HASHED_BYTES:
            return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        return compute_file_digest(name)
    return ""


class DependencyRecorder:
    """Each fingerprint is computed on first access, so a later edit is detected by the next run."""

    _active: DependencyRecorder | None = None

    def __init__(self) -> None:
        self._fingerprints: dict[str, str] = {}
        self._dependencies: dict[str, str] = {}
        self._ignored_files: set[str] = set()
        self._thread_id = 0

    def get_fingerprint(self, dependency: str) -> str:
        if dependency not in self._fingerprints:
            self._fingerprints[dependency] = compute_fingerprint(dependency)
        return self._fingerprints[dependency]

    def are_unchanged(self, dependencies: Mapping[str, str]) -> bool:
        return all(self.get_fingerprint(name) == value for name, value in dependencies.items())

    def record_call[T](
        self, function: Callable[[], T], source_file: str = ""
    ) -> tuple[T, dict[str, str]]:
        """Return the result of `function`, and the fingerprint of each of its dependencies.

        `source_file` and the files that the function writes are not dependencies.
        """
        _install_audit_hook()
        self._dependencies, self._ignored_files = {}, {source_file}
        self._thread_id = threading.get_ident()
        outer_recorder, original_stat = DependencyRecorder._active, os.stat

        def record_stat(path: Any, *args: Any, **kwargs: Any) -> os.stat_result:
            # A missing file is a dependency too.
            DependencyRecorder._handle_event("open", (path, None, os.O_RDONLY))
            return original_stat(path, *args, **kwargs)

        DependencyRecorder._active, os.stat = self, record_stat
        try:
            result = function()
        finally:
            DependencyRecorder._active, os.stat = outer_recorder, original_stat
        if any(name.startswith("program ") for name in self._dependencies):
            self._add_files_named_in(source_file)
        for file in self._ignored_files:
            self._dependencies.pop(f"file {file}", None)
        if outer_recorder:
            outer_recorder._dependencies |= self._dependencies
        return result, self._dependencies

    @staticmethod
    def _handle_event(event: str, arguments: tuple[Any, ...]) -> None:
        recorder = DependencyRecorder._active
        if recorder is None or threading.get_ident() != recorder._thread_id:
            return
        DependencyRecorder._active = None  # Computing a fingerprint raises events too.
        try:
            with suppress(TypeError, ValueError, OSError):
                recorder._record_event(event, arguments)
        finally:
            DependencyRecorder._active = recorder

    def _record_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "socket.connect":
            self._dependencies[NETWORK_DEPENDENCY] = ""
        elif event in _PROCESS_EVENTS:
            self._record_command(arguments[1 if event == "subprocess.Popen" else 0])
        elif event == "exec":  # An import can load bytecode and never open the source.
            file = getattr(arguments[0], "co_filename", "")
            if file.endswith(".py") and not is_library_path(path := os.path.abspath(file)):
                self._add_dependency(f"file {path}")
        elif not isinstance(arguments[0], int):
            path = os.fsdecode(arguments[0] or ".")
            if path in self._ignored_files or is_library_path(path):
                return
            path = os.path.abspath(path)
            dependency = f"{'file' if event == 'open' else 'listing'} {path}"
            if event == "open" and arguments[2] & _WRITE_FLAGS:
                self._ignored_files.add(path)
            elif path in self._ignored_files or dependency in self._dependencies:
                return
            elif dependency in self._fingerprints or not (is_library_path(path) or _is_importing()):
                self._add_dependency(dependency)

    def _record_command(self, command: Any) -> None:
        arguments = command if isinstance(command, list | tuple) else [command]
        words = re.split(r"""[\s="']+""", " ".join(map(os.fsdecode, arguments)))
        for word in filter(None, words):
            is_file = os.path.isfile(word) and not os.access(word, os.X_OK)
            dependency = f"file {os.path.abspath(word)}" if is_file else f"program {word}"
            if self.get_fingerprint(dependency):
                self._add_dependency(dependency)
        self._add_dependency(f"program {os.fsdecode(arguments[0])}")

    def _add_dependency(self, dependency: str) -> None:
        if (fingerprint := self.get_fingerprint(dependency)) != _NOT_A_REGULAR_FILE:
            self._dependencies[dependency] = fingerprint

    def _add_files_named_in(self, file: str) -> None:
        """A subprocess's reads raise no events, but the source has to name what it includes."""
        with suppress(OSError), open(file, "rb") as source:
            words = set(_FILE_NAME.findall(source.read(_MAX_HASHED_BYTES)))
            for name in (os.fsdecode(word) for word in words if b"." in word.strip(b".")):
                for directory in (os.path.dirname(file), os.curdir):
                    path = os.path.abspath(os.path.join(directory, name))
                    if f"file {path}" not in self._dependencies and os.path.isfile(path):
                        self._add_dependency(f"file {path}")
                        self._add_files_named_in(path)


@cache
def _install_audit_hook() -> None:
    """Python cannot remove an audit hook, so it is installed once, on first use."""
    handle_event = DependencyRecorder._handle_event

    def filter_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _AUDIT_EVENTS:
            handle_event(event, arguments)

    sys.addaudithook(filter_event)


def _is_importing() -> bool:
    """Whether the access is part of an import, and not made by the site's own code.

    The search stops at the recorded call, because a whole build can run inside an import.
    """
    frame: Any = sys._getframe()
    while frame and frame.f_code is not DependencyRecorder.record_call.__code__:
        if frame.f_globals.get("__name__", "").startswith(_IMPORT_MODULES):
            return True
        file = frame.f_code.co_filename
        if not file.startswith("<") and not is_library_path(file):
            return False
        frame = frame.f_back
    return False
