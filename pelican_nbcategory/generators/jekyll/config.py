"""A Jekyll site's configuration: the entry filter that selects posts, and their defaults."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

lazy from wcmatch import fnmatch, glob

from ...filesystem import to_posix_path
from ...headers.front_matter import to_name_list
from ..field_values import Fields, as_list, as_mapping, get_string
from ..site_files import load_config, read_prefix, walk_files
from .permalink import PERMALINK_STYLES
from .values import is_truthy

POSTS_DIRECTORY, DRAFTS_DIRECTORY = "_posts", "_drafts"
CONFIG_NAMES = ("_config.yml", "_config.yaml", "_config.toml")
_HEXO_KEY = re.compile(r"^(?:source_dir|public_dir|new_post_name|default_layout):", re.M)
_SOURCE_KEY = re.compile(r"^(?:source|collections_dir)[ \t]*[:=]", re.M)
_GLOB_CHARACTER = re.compile(r"[*?[\\]")
_DEFAULT_EXCLUDES = (
    *("gemfiles", "Gemfile", "node_modules"),
    *("vendor/bundle/", "vendor/cache/", "vendor/gems/", "vendor/ruby/"),
)


def find_config_file(directory: Path) -> Path | None:
    """Return the configuration file of a Jekyll blog. Hexo and Jupyter Book use the same name."""
    file = next(filter(os.path.isfile, (directory / name for name in CONFIG_NAMES)), None)
    if not file:
        return None
    text = read_prefix(file, 200_000)
    if _HEXO_KEY.search(text) or '"hexo"' in read_prefix(directory / "package.json"):
        return None
    names = (POSTS_DIRECTORY, DRAFTS_DIRECTORY)
    patterns = (f"{'*/' * depth}{name}" for depth in range(4) for name in names)
    has_posts = any(next(directory.glob(pattern), None) for pattern in patterns)
    return file if has_posts or _SOURCE_KEY.search(text) else None


class JekyllConfig:
    def __init__(self, file: Path, content_directory: Path | None) -> None:
        """If `content_directory` is in another collection, its documents are the posts."""
        self.file, self.values = file, load_config(file)
        self.source = self._get_directory(file.parent, "source")
        self.collections_directory = self._get_directory(self.source, "collections_dir")
        self.output_directory = self._get_directory(file.parent, "destination", "_site")
        collections = self.values.get("collections")
        labels = list(collections) if isinstance(collections, dict) else to_name_list(collections)
        self.collection = "posts"
        for label in labels if content_directory else ():
            directory = self.collections_directory / f"_{label}"
            if content_directory and content_directory.is_relative_to(directory):
                self.collection = label
        self._post_directory_names = [f"_{self.collection}"]
        if self.collection == "posts":
            self._post_directory_names.append(DRAFTS_DIRECTORY)
        included = to_name_list(self.values.get("include"))
        excluded = [*to_name_list(self.values.get("exclude")), *_DEFAULT_EXCLUDES]
        self._is_included = _compile_patterns(included)
        self._is_excluded = _compile_patterns([p for p in excluded if p not in included])
        self._is_safe = is_truthy(self.values.get("safe"))
        self._find_enclosing_directory = cache(self._search_post_directory)
        self.permalink = self._get_permalink()

    def iter_post_files(self) -> Iterator[Path]:
        """Yield the files that Jekyll reaches in each _posts and _drafts directory."""
        files = walk_files(self.collections_directory, self._should_enter)
        return (file for file in files if self._accepts_post_file(file))

    def is_post_file(self, file: Path) -> bool:
        """Return whether `iter_post_files` would yield `file` if it existed."""
        if not file.is_relative_to(self.collections_directory):
            return False
        depth = len(file.parts) - len(self.collections_directory.parts) - 1
        return self._accepts_post_file(file) and all(map(self._should_enter, file.parents[:depth]))

    def find_post_directory(self, file: Path) -> Path | None:
        """Return the _posts, _drafts or collection directory that contains `file`."""
        return self._find_enclosing_directory(os.path.dirname(file))

    def _search_post_directory(self, directory: str) -> Path | None:
        parts, start = Path(directory).parts, len(self.collections_directory.parts)
        # Only posts may be below the top level.
        stop = len(parts) if self.collection == "posts" else start + 1
        for depth, name in enumerate(parts[start:stop], start):
            if name in self._post_directory_names:
                return Path(*parts[: depth + 1])
        return None

    def accepts(self, path: Path, base: Path) -> bool:
        """Apply Jekyll's entry filter. `include` is matched against the path from `base`."""
        entry = _get_relative_path(path, base)
        if entry.endswith(".") or self._is_unsafe_symlink(path):
            return False
        if self._is_included(entry) or self._is_included(path.name):
            return True
        is_special = entry[0] in "._#~" or path.name[0] in "._#~" or entry.endswith("~")
        source_path = _get_relative_path(path, self.source)
        return not is_special and not self._is_excluded(source_path)

    def _get_directory(self, base: Path, key: str, default: str = "") -> Path:
        return Path(os.path.abspath(base / (get_string(self.values, key) or default)))

    def _get_permalink(self) -> str:
        """Return the URL template of a post that has none of its own."""
        options = as_mapping(as_mapping(self.values.get("collections")).get(self.collection))
        style = get_string(self.values, "permalink") or "date"
        template = PERMALINK_STYLES.get(style, style)
        if self.collection != "posts":
            suffixes = [suffix for suffix in ("/", ":output_ext") if template.endswith(suffix)]
            template = "/:collection/:path" + "".join(suffixes)
        return get_string(options, "permalink") or template

    def _should_enter(self, directory: Path) -> bool:
        if self.find_post_directory(directory):  # Ruby's `**` skips these.
            return not (directory.name.startswith(".") or directory.is_symlink())
        if directory.name in self._post_directory_names:
            return True
        return directory != self.output_directory and self.accepts(directory, directory.parent)

    def _accepts_post_file(self, file: Path) -> bool:
        directory = self.find_post_directory(file)
        return directory is not None and file.name[0] != "." and self.accepts(file, directory)

    def _is_unsafe_symlink(self, path: Path) -> bool:
        is_checked = self._is_safe and path.is_symlink()
        return is_checked and not path.resolve().is_relative_to(self.source)


class _Scope(NamedTuple):
    prefixes: tuple[str, ...]  # of the paths that it applies to, from the collections directory
    precedence: tuple[int, bool]  # the length of its `path`, and whether it has a `type`
    values: Fields


class Defaults:
    """Front matter defaults. Each scope's glob is expanded once, against the existing files."""

    def __init__(self, config: JekyllConfig) -> None:
        self._config = config
        self.scopes = []
        for rule in map(as_mapping, as_list(config.values.get("defaults"))):
            scope = as_mapping(rule.get("scope"))
            scope_type = scope.get("type", config.collection)
            is_valid = isinstance(rule.get("values"), dict)
            if is_valid and {"post": "posts"}.get(str(scope_type), scope_type) == config.collection:
                path = get_string(scope, "path")
                precedence = len(path.removeprefix("/")), "type" in scope
                self.scopes.append(_Scope(self._get_prefixes(path), precedence, rule["values"]))

    def get_values(self, file: Path) -> dict[str, Any]:
        """A scope overrides all earlier ones if it outranks the best of them, or else none."""
        path = "/".join(file.parts[len(self._config.collections_directory.parts) :])
        values: dict[str, Any] = {}
        best_precedence = (0, False)
        for scope in self.scopes:
            if not path.startswith(scope.prefixes):
                continue
            if scope.precedence >= best_precedence:
                values, best_precedence = override_values(values, scope.values), scope.precedence
            else:
                values = override_values(scope.values, values)
        return values

    def _get_prefixes(self, path: str) -> tuple[str, ...]:
        source = self._config.source
        collections_prefix = get_string(self._config.values, "collections_dir")
        collections_prefix += "/" if collections_prefix else ""
        if "*" not in path:
            return (path.removeprefix(collections_prefix),)
        matches = glob.glob(path, root_dir=source, flags=glob.GLOBSTAR | glob.BRACE)
        paths = (os.path.relpath(source / match, source).replace(os.sep, "/") for match in matches)
        return tuple(sorted(path.removeprefix(collections_prefix) for path in paths))


def override_values(base: Fields, overrides: Fields) -> dict[str, Any]:
    """A null in `overrides` does not replace a value of `base`."""
    merged = dict(base)
    for key, value in overrides.items():
        if value is not None or key not in merged:
            merged[key] = value
    return merged


def _get_relative_path(path: Path, base: Path) -> str:
    """`path` is under `base`. This runs for every file, and `Path.relative_to` is far slower."""
    return to_posix_path(str(path)[len(str(base)) :].lstrip(os.sep))


def _compile_patterns(patterns: list[str]) -> Callable[[str], bool]:
    """A pattern is a prefix of the path, or a glob in which `*` also matches "/"."""
    prefixes = tuple(pattern.lstrip("/") for pattern in patterns)
    globs = list(filter(_GLOB_CHARACTER.search, prefixes))
    if not globs:
        return lambda path: f"{path}/".startswith(prefixes)
    matcher = fnmatch.compile(globs, flags=fnmatch.DOTMATCH | fnmatch.CASE | fnmatch.FORCEUNIX)
    return lambda path: f"{path}/".startswith(prefixes) or matcher.match(path)
