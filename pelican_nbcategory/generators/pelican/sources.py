"""Find the source files of a Pelican site."""

import fnmatch
import os
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from ...filesystem import to_posix_path
from ...headers import PELICAN_EXTENSIONS, diagnostics

_PLUGIN_EXTENSIONS = ("adoc", "asc", "asciidoc", "org", "ipynb", "textile", "rmd", "myst")


class SourceFinder:
    """Lists what `Generator.get_files` lists for `kind`, which is "ARTICLE" or "PAGE".

    It is several times faster, and does not follow symlink cycles. It also includes the files
    whose reader is disabled, so that they are reported as unreadable.
    """

    def __init__(self, generator: Any, kind: str, state_directory: Path | None = None) -> None:
        settings, readers, base = generator.settings, generator.readers, str(generator.path)
        # Pelican compares paths without normalizing them: "drafts/" excludes nothing.
        self._excluded = {
            os.path.split(os.path.join(base, p)) for p in settings[f"{kind}_EXCLUDES"]
        }
        roots = (os.path.join(base, p) if p else base for p in settings[f"{kind}_PATHS"])
        self._roots = {root: to_posix_path(os.path.relpath(root, base)) for root in roots}
        self._state_directory = state_directory and os.path.realpath(state_directory)
        disabled_extensions = set(readers.disabled_extensions) - set(settings["READERS"])
        self._extensions = {*readers.extensions, *disabled_extensions}
        patterns = (fnmatch.translate(os.path.normcase(p)) for p in settings["IGNORE_FILES"])
        self._ignored_name = re.compile("|".join(patterns) or "(?!)")

    def list_paths(self) -> list[str]:
        paths: set[str] = set()
        for root, path in self._roots.items():
            if os.path.isdir(root):
                prefix = "" if path == "." else f"{path}/"
                paths.update(self._scan_directory(root, prefix, [os.path.realpath(root)]))
            elif os.path.exists(root) and self._is_source_name(os.path.basename(root)):
                paths.add(path)
        return sorted(paths)

    def includes_path(self, path: str) -> bool:
        """Return whether `list_paths` would include `path` if that file existed."""
        file = PurePosixPath(path)
        for directory, root_path in self._roots.items():
            if file.is_relative_to(root_path):
                for name in file.relative_to(root_path).parts[:-1]:
                    if not self._is_searched(directory, name):
                        break
                    directory = os.path.join(directory, name)
                else:
                    return self._is_source_name(file.name)
        return False

    def _scan_directory(self, directory: str, prefix: str, real_paths: list[str]) -> list[str]:
        """`real_paths` has the real path of each ancestor, and then of `directory`."""
        paths: list[str] = []
        if real_paths[-1] == self._state_directory:
            return paths
        with suppress(OSError), os.scandir(real_paths[-1]) as entries:
            for entry in entries:
                name, is_symlink = entry.name, entry.is_symlink()
                if not (os.path.isdir(entry) if is_symlink else entry.is_dir()):
                    if self._is_source_name(name):
                        paths.append(prefix + name)
                    continue
                real_path = os.path.realpath(entry) if is_symlink else entry.path
                is_cycle = is_symlink and any(_is_within(path, real_path) for path in real_paths)
                if not is_cycle and self._is_searched(directory, name):
                    paths += self._scan_directory(
                        os.path.join(directory, name), f"{prefix}{name}/", [*real_paths, real_path]
                    )
        return paths

    def _is_source_name(self, name: str) -> bool:
        stem, _, extension = name.rpartition(".")
        return bool(stem) and extension in self._extensions and not self._is_ignored(name)

    def _is_searched(self, parent: str, name: str) -> bool:
        return (parent, name) not in self._excluded and not self._is_ignored(name)

    def _is_ignored(self, name: str) -> bool:
        return self._ignored_name.match(os.path.normcase(name)) is not None


def get_skip_reason(generator: Any, path: str) -> str:
    """Return why no reader takes a file that is among the posts and looks like one, or ""."""
    settings, readers, extension = generator.settings, generator.readers, path.rpartition(".")[2]
    if extension in readers.extensions or extension in settings["READERS"]:
        return ""
    if extension in readers.disabled_extensions:
        detail = readers.disabled_readers[extension].disabled_message().rstrip(".")
        return f"the reader for .{extension} files is disabled: {detail or 'it lacks something'}"
    if not _is_among_articles(settings, path) or not generator.get_files([path], extensions=False):
        return ""
    if extension.lower() in readers.extensions:
        return "Pelican passes over this file: write its extension in lower case"
    with Path(generator.path, path).open(encoding="utf-8", errors="replace") as stream:
        is_markup = extension.lower() in (*PELICAN_EXTENSIONS, *_PLUGIN_EXTENSIONS)
        is_post = is_markup or diagnostics.has_title(stream.read(500))
    return f"Pelican has no reader for .{extension} files" if is_post else ""


def _is_among_articles(settings: dict[str, Any], path: str) -> bool:
    roots = {root for root in settings["ARTICLE_PATHS"] if _is_within(path, root)}
    static_paths = (root for root in settings["STATIC_PATHS"] if to_posix_path(root) != ".")
    other_roots = {*settings["ARTICLE_EXCLUDES"], *static_paths} - roots
    return bool(roots) and not any(_is_within(path, root) for root in other_roots)


def _is_within(path: str, directory: str) -> bool:
    return Path(path).is_relative_to(os.path.normpath(directory))
