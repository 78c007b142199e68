"""The code that takes part in reading posts, for a generator's fingerprint."""

import os
import re
import sys
import unicodedata
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from ..filesystem import compute_digest, compute_file_digest

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_SITE_PACKAGES = re.compile(r"[\\/](?:site|dist)-packages(?:[\\/]|$)")
_LIBRARY_PREFIXES = (
    os.path.join(os.path.dirname(os.__file__), ""),
    os.path.join(_PACKAGE_DIRECTORY, ""),
    "/proc/",
    "/sys/",
    "/dev/",
)


def compute_environment_fingerprint() -> str:
    """Return a digest of the Python version, the installed packages and this package's source."""
    parts = (
        sys.version_info[:2],
        unicodedata.unidata_version,
        sys.getfilesystemencoding(),
        _list_installed_packages(),
        _hash_own_source(),
    )
    return compute_digest(ascii(parts).encode())


def hash_module_source(module_name: str) -> list[str]:
    """A site's own plugins and readers change without a change of version."""
    file = getattr(sys.modules.get(module_name), "__file__", None)
    if not file or _SITE_PACKAGES.search(file):
        return []
    return _hash_directory(Path(file).parent) if file.endswith("__init__.py") else _hash_files(file)


@lru_cache(maxsize=256)
def is_library_path(path: str) -> bool:
    """Whether `path` belongs to the environment, and not to a site."""
    return bool(_SITE_PACKAGES.search(path)) or path.startswith(_LIBRARY_PREFIXES)


@cache
def _hash_own_source() -> list[str]:
    """Two installations from git can differ and have the same version."""
    return _hash_directory(_PACKAGE_DIRECTORY)


def _hash_directory(directory: Path) -> list[str]:
    files: list[str] = []
    for parent, subdirectories, names in os.walk(directory):
        subdirectories[:] = [name for name in subdirectories if name != "__pycache__"]
        files += (os.path.join(parent, name) for name in names if name.endswith(".py"))
    return _hash_files(*sorted(files))


def _hash_files(*files: str) -> list[str]:
    return list(map(compute_file_digest, files))


def _list_installed_packages() -> list[str]:
    """The name of each distribution's metadata directory includes its version."""
    names: set[str] = set()
    # Settings files add the site's root, whose listing changes often and holds no distribution.
    for directory in set(map(os.path.abspath, sys.path)) - {os.getcwd()}:
        with suppress(OSError):
            names.update(name for name in os.listdir(directory) if name.endswith(".dist-info"))
    return sorted(names)
