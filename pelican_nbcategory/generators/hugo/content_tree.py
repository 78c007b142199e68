"""Hugo's union file system: which files are pages, at which paths and in which languages."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

lazy import re2

from ...errors import UserError
from ...headers.front_matter import to_name_list
from ..field_values import Fields, as_list, as_mapping, get_string
from ..site_files import walk_files
from .config import HugoConfig
from .values import matches_glob, normalize_path

_CONTENT_SUFFIXES = {
    "text/markdown": ("md", "mdown", "markdown"),
    "text/html": ("html", "htm"),
    "text/asciidoc": ("adoc", "asciidoc", "ad"),
    "text/org": ("org",),
    "text/pandoc": ("pandoc", "pdc"),
    "text/rst": ("rst",),
}
_LANGUAGE_IDENTIFIER = re.compile(r"_language_(.+)_")


@dataclass(slots=True)
class ContentPath:
    """The position of a page in one language's content tree."""

    segments: tuple[str, ...]  # in their original letter case; a bundle ends at its directory
    lang: str
    is_branch: bool = False  # the home page, a section, a taxonomy or a term
    logical_path: str = field(init=False)
    section: str = field(init=False)

    def __post_init__(self) -> None:
        self.logical_path = normalize_path("/" + "/".join(self.segments))
        has_section = len(self.segments) > (0 if self.is_branch else 1)
        self.section = self.logical_path.split("/")[1] if has_section else ""


class Mount(NamedTuple):
    source: Path
    target: tuple[str, ...]  # below content/
    langs: tuple[str, ...]
    filters: tuple[tuple[str, bool], ...] = ()  # each glob, and whether it includes or excludes

    def accepts(self, path: Path, *, is_directory: bool) -> bool:
        """The first matching filter decides. A directory needs to match a glob's parent."""
        if not self.filters:
            return True
        name = "/" + path.relative_to(self.source).as_posix()
        for glob, includes in self.filters:
            globs = [glob]
            if includes and is_directory:
                globs += [glob[: slash.start()] for slash in re.finditer("/", glob)][1:]
            if any(matches_glob(candidate, name) for candidate in globs):
                return includes
        return not any(includes for _, includes in self.filters)


class _Entry(NamedTuple):
    file: Path
    path: ContentPath
    is_leaf_bundle: bool
    has_lang_suffix: bool
    mount_index: int

    @property
    def name_form(self) -> tuple[bool, bool, bool]:
        return self.has_lang_suffix, self.is_leaf_bundle, self.path.is_branch

    @property
    def precedence(self) -> tuple[int, tuple[bool, bool, bool], str]:
        """Of the files for one page, Hugo publishes the one with the highest value."""
        return -self.mount_index, self.name_form, self.file.suffix.lower()

    @property
    def directory_path(self) -> str:
        logical_path = self.path.logical_path
        is_bundle = self.is_leaf_bundle or self.path.is_branch
        return logical_path if is_bundle else logical_path.rpartition("/")[0]


class ContentRules:
    """The settings that select content files. Creating it reads no content."""

    def __init__(self, config: HugoConfig) -> None:
        self._config = config
        self.mounts = _get_mounts(config)
        self.extensions = _get_content_extensions(config.values)
        self._ignore_patterns = _compile_patterns(to_name_list(config.values.get("ignorefiles")))
        directories = (m.source.parent if m.source.is_file() else m.source for m in self.mounts)
        self.common_directory = Path(os.path.commonpath(list(directories)))

    def is_ignored(self, path: Path) -> bool:
        if (name := path.name).startswith((".", "#")) or name.endswith("~"):
            return True
        return bool(self._ignore_patterns) and any(
            search(os.fsencode(path)) for search in self._ignore_patterns
        )

    def iter_mounted_files(self, mount: Mount) -> Iterator[Path]:
        """Hugo resolves a symlink in a mount's source, and skips any symlink below it."""
        if mount.source.is_file():
            yield mount.source
            return
        for file in walk_files(
            mount.source,
            lambda directory: self._accepts(mount, directory, is_directory=True),
            follow_symlinks=False,
        ):
            if self._accepts(mount, file, is_directory=False):
                yield file

    def is_mounted(self, mount: Mount, file: Path) -> bool:
        """Return whether `iter_mounted_files` would yield `file` if it existed."""
        if not file.is_relative_to(mount.source):
            return False
        entries = (file, *file.parents)[: len(file.parts) - len(mount.source.parts)]
        return all(
            not entry.is_symlink() and self._accepts(mount, entry, is_directory=entry != file)
            for entry in entries
        )

    def create_entries(self, mount_index: int, file: Path) -> Iterator[_Entry]:
        """Yield an entry for each language in which a mounted file is content."""
        mount = self.mounts[mount_index]
        *directories, file_name = (*mount.target, *file.parts[len(mount.source.parts) :]) or [""]
        stem, _, extension = file_name.rpartition(".")
        if not stem or extension.lower() not in self.extensions:
            return
        name, file_lang = self._split_language(stem)
        is_branch, is_leaf_bundle = name.lower() == "_index", name.lower() == "index"
        segments = tuple(directories) if is_branch or is_leaf_bundle else (*directories, name)
        for lang in [file_lang] if file_lang else mount.langs:
            if self._config.is_language_enabled(lang):
                path = ContentPath(segments, lang, is_branch or not segments)
                yield _Entry(file, path, is_leaf_bundle, bool(file_lang), mount_index)

    def _accepts(self, mount: Mount, path: Path, *, is_directory: bool) -> bool:
        return not self.is_ignored(path) and mount.accepts(path, is_directory=is_directory)

    def _split_language(self, stem: str) -> tuple[str, str]:
        identifiers = stem.split(".")
        for index in range(len(identifiers) - 1, 0, -1):
            lang = _LANGUAGE_IDENTIFIER.sub(r"\1", identifiers[index].lower())
            if lang in self._config.languages:
                return ".".join(identifiers[:index]), lang
        return stem, ""


class ContentTree:
    """The pages that the content files give, at the time of its creation."""

    def __init__(self, rules: ContentRules) -> None:
        self._rules = rules
        self.other_files: list[Path] = []  # those that give no page
        self.content_adapters: list[Path] = []
        entries: list[_Entry] = []
        for mount_index, mount in enumerate(rules.mounts):
            for file in rules.iter_mounted_files(mount):
                entries += rules.create_entries(mount_index, file)
                self.other_files.append(file)
                if file.name.startswith("_content.") and file.suffix == ".gotmpl":
                    self.content_adapters.append(file)
        self._leaf_bundles = {e.path.logical_path: e.file for e in entries if e.is_leaf_bundle}
        if root_index := self._leaf_bundles.get("/"):
            raise UserError(
                f"Hugo reads every other page as a resource of {root_index}: "
                f"rename it to _{root_index.name}"
            )
        # A content file in a leaf bundle has no URL, but its terms get pages.
        self.resource_files: list[Path] = []
        self._unpublished_paths: dict[Path, list[ContentPath]] = {}
        resources = [entry for entry in entries if self._is_resource(entry)]
        if resources:
            entries = [entry for entry in entries if not self._is_resource(entry)]
        self.sections = {entry.path.section for entry in entries} - {""}

        # Between a.md, a.en.md and a/index.md, Hugo's choice varies with the other content.
        self.ambiguous_files: list[tuple[Path, Path]] = []
        self._entries: dict[tuple[str, str], _Entry] = {}
        for entry in entries:
            page_id = entry.path.logical_path, entry.path.lang
            other = self._entries.get(page_id)
            if other and other.name_form != entry.name_form:
                self.ambiguous_files.append((other.file, entry.file))
            if not self._is_shadowed(entry):
                self._entries[page_id] = entry
        self.paths_by_file: dict[Path, list[ContentPath]] = {}
        for entry in self._entries.values():
            self.paths_by_file.setdefault(entry.file, []).append(entry.path)
        self.shadowed_paths: dict[Path, ContentPath] = {}
        for entry in entries:
            if self._entries.get((entry.path.logical_path, entry.path.lang)) is not entry:
                self.shadowed_paths[entry.file] = entry.path
                self._unpublished_paths[entry.file] = [entry.path]
        for entry in resources:
            if entry.file not in self.paths_by_file and entry.file.suffix not in (".html", ".htm"):
                self.resource_files.append(entry.file)
                self._unpublished_paths[entry.file] = [entry.path]
        self.other_files = [file for file in self.other_files if file not in self.paths_by_file]

    def get_paths(self, file: Path) -> list[ContentPath]:
        """Return the pages that `file` gives, or would give if it existed."""
        return (
            self.paths_by_file.get(file)
            or self._unpublished_paths.get(file)
            or [entry.path for entry in self._get_entries(file) if not self._is_shadowed(entry)]
        )

    def get_file(self, logical_path: str, lang: str) -> tuple[Path, ContentPath] | None:
        entry = self._entries.get((logical_path, lang))
        return (entry.file, entry.path) if entry else None

    def list_files(self) -> list[Path]:
        """Return the files of pages, of shadowed pages, and of page resources."""
        return list(self.paths_by_file | self._unpublished_paths)

    def is_unpublished(self, file: Path) -> bool:
        """Return whether `file` is a page resource, or only gives pages that others shadow."""
        return file in self._unpublished_paths and file not in self.paths_by_file

    def _get_entries(self, file: Path) -> Iterator[_Entry]:
        for mount_index, mount in enumerate(self._rules.mounts):
            if self._rules.is_mounted(mount, file):
                entries = self._rules.create_entries(mount_index, file)
                yield from (entry for entry in entries if not self._is_resource(entry))

    def _is_resource(self, entry: _Entry) -> bool:
        directory = entry.directory_path
        if entry.is_leaf_bundle:
            directory = directory.rpartition("/")[0]
        while directory and directory not in self._leaf_bundles:
            directory = directory.rpartition("/")[0]
        return bool(directory)

    def _is_shadowed(self, entry: _Entry) -> bool:
        logical_path = entry.path.logical_path
        if not entry.path.is_branch and logical_path[1:] in self.sections:
            return True
        other = self._entries.get((logical_path, entry.path.lang))
        return other is not None and other.precedence >= entry.precedence


def get_language_globs(table: Fields) -> list[str]:
    """Return the languages that a mount, or the target of a cascade or permalink, is limited to."""
    matrix = as_mapping(as_mapping(table.get("sites")).get("matrix"))
    return to_name_list(matrix.get("languages", table.get("lang")))


def matches_language(globs: list[str], lang: str) -> bool:
    """The first matching glob decides, and one that starts with "! " excludes."""
    for glob in globs:
        if matches_glob(glob.removeprefix("! "), lang):
            return not glob.startswith("! ")
    return all(glob.startswith("! ") for glob in globs)


def list_content_mounts(table: Fields) -> list[Fields]:
    """Return the entries of `table["mounts"]` whose target is in content/."""
    mounts = map(as_mapping, as_list(table.get("mounts")))
    return [m for m in mounts if get_string(m, "target").strip("/").split("/")[0] == "content"]


def _get_mounts(config: HugoConfig) -> list[Mount]:
    """Return the mounts in order of precedence. Explicit ones replace every `contentDir`."""
    mounts = []
    for table in list_content_mounts(as_mapping(config.values.get("module"))):
        globs = get_language_globs(table) or [config.default_lang]
        langs = tuple(lang for lang in config.languages if matches_language(globs, lang))
        files = to_name_list(table.get("files"))
        filters = [(glob.removeprefix("! "), not glob.startswith("! ")) for glob in files]
        filters += [(glob, True) for glob in to_name_list(table.get("includefiles"))]
        filters += [(glob, False) for glob in to_name_list(table.get("excludefiles"))]
        filters = [("/" + glob.strip("/"), includes) for glob, includes in filters]
        target = tuple(get_string(table, "target").strip("/").split("/")[1:])
        mounts.append(Mount(Path(get_string(table, "source")), target, langs, tuple(filters)))
    if not mounts:
        site_directory = get_string(config.values, "contentdir") or "content"
        for lang, settings in config.languages.items():
            directory = get_string(settings, "contentdir") or site_directory
            mount_lang = config.default_lang if directory == site_directory else lang
            mounts.append(Mount(Path(directory), (), (mount_lang,)))
    absolute = (m._replace(source=Path(os.path.abspath(config.root / m.source))) for m in mounts)
    return list(dict.fromkeys(absolute))


def _get_content_extensions(values: Fields) -> dict[str, str]:
    """Return the media type of each file extension that is content."""
    content_types = as_mapping(values.get("contenttypes"))
    extensions = {}
    for media_type in [name for name in content_types if name != "_merge"] or _CONTENT_SUFFIXES:
        options = as_mapping(as_mapping(values.get("mediatypes")).get(media_type))
        suffixes = to_name_list(options.get("suffixes")) or _CONTENT_SUFFIXES.get(media_type, ())
        extensions.update(dict.fromkeys(map(str.lower, suffixes), media_type))
    return extensions


def _compile_patterns(patterns: list[str]) -> list[Callable[[bytes], object]]:
    searches = []
    for pattern in patterns:
        options = re2.Options()
        options.log_errors = False
        try:
            searches.append(re2.compile(pattern.encode(), options).search)
        except re2.error as error:
            raise UserError(f"ignoreFiles has an invalid regular expression: {pattern}") from error
    return searches
