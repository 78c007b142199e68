"""The posts of a site after its files are read, and lookup of posts by path."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..filesystem import find_write_blocker, read_source
from ..text.fields import Document
from .taxonomy import Taxonomy, Term, TermId

if TYPE_CHECKING:  # A dataclass would resolve a lazy import, and a build must not load NumPy.
    from ..model.sparse import Corpus

# "unknown": the file could not be read. "skip": the file is not a post.
Status = Literal["published", "draft", "hidden", "skip", "unknown"]
CategoryOrigin = Literal["header", "path", "directory", "default"]
CONFIRMED_KEY = "Category-Confirmed"
NO_CATEGORY = "none"


class Post(NamedTuple):
    path: str  # relative to the content directory, with forward slashes
    title: str = ""
    status: Status = "unknown"
    lang: str = ""
    translation_id: str = ""
    url: str = ""
    save_as: str = ""  # the output file, if the generator sets it separately from `url`
    url_has_category: bool = False
    category_origin: CategoryOrigin = "default"
    categories: tuple[Term, ...] = ()
    confirmed_category: Term | None = None
    tags: tuple[Term, ...] = ()
    authors: tuple[str, ...] = ()
    date: float | None = None  # Unix time; None unless the author stated a date
    calendar_date: str = ""  # `date` as YYYY-MM-DD in the post's own time zone
    is_blank: bool = True
    is_too_large: bool = False
    read_error: str = ""  # why the file could not be read
    header_warning: str = ""  # a probable mistake in the header
    has_editable_header: bool = True  # whether the header's format is supported for editing
    category_lock_reason: str = ""  # why the first category cannot be changed

    @property
    def directory(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def has_directory_category(self) -> bool:
        return self.category_origin == "directory"

    def get_terms(self, taxonomy: Taxonomy) -> tuple[Term, ...]:
        return self.categories if taxonomy is Taxonomy.CATEGORY else self.tags


def find_edit_blocker(
    post: Post, content_directory: Path, *, changes_category: bool = True
) -> str | None:
    """Return the reason why `post` cannot be edited, or None if it can."""
    if post.read_error:
        return post.read_error
    if changes_category and post.category_lock_reason:
        return post.category_lock_reason
    if not post.has_editable_header:
        extension = post.path.rpartition(".")[2]
        return f"this .{extension} file has no header in a format that can be edited"
    return find_write_blocker(content_directory / post.path)


def find_locked_terms(posts: Iterable[Post]) -> set[TermId]:
    """Return the taxonomy and key of each term that cannot be edited in one of `posts`."""
    locked_terms = set()
    for post in posts:
        if not post.has_editable_header:
            locked_terms |= {(t, term.key) for t in Taxonomy for term in post.get_terms(t)}
        elif post.category_lock_reason and post.categories:
            locked_terms.add((Taxonomy.CATEGORY, post.categories[0].key))
    return locked_terms


class ReadResult(NamedTuple):
    """The result of reading one file with a generator."""

    post: Post
    document: Document = Document("")
    is_cacheable: bool = True  # False if the result depends on the current time
    uses_file_mtime: bool = False  # whether the post's date is the file's modification time


@dataclass(frozen=True)
class Site:
    """`corpus` and `digests` are parallel to `posts`."""

    name: str
    content_directory: Path
    posts: list[Post]
    corpus: Corpus
    digests: list[str]  # of each file at the time it was read
    excluded_count: int = 0
    generator_name: str = "Pelican"  # or "Hugo" or "Jekyll"; empty for a plain directory
    has_categories: bool = True  # see `Generator` for this field and the next
    splits_letter_case: bool = False
    non_post_sections: Mapping[str, int] = field(default_factory=dict)  # page count by section
    overlay: Mapping[str, bytes] = field(default_factory=dict)  # unsaved sources by post path

    def read_source(self, path: str) -> bytes:
        """Return the source of the post at `path`, preferring `overlay` to the file."""
        if path in self.overlay:
            return self.overlay[path]
        return read_source(self.content_directory / path)

    def read_source_text(self, post: Post) -> str:
        """Return the source with "\\n" line endings for display, or "" if it is unreadable."""
        try:
            text = self.read_source(post.path).decode(errors="replace")
        except OSError:
            return ""
        return text.replace("\r\n", "\n").replace("\r", "\n")


class PostFinder:
    """Maps file system paths to indices into `Site.posts`."""

    def __init__(self, site: Site) -> None:
        self._site = site
        # Linux allows two files whose names differ only in Unicode normalization.
        self._indices_by_path: defaultdict[str, list[int]] = defaultdict(list)
        for post_index, post in enumerate(site.posts):
            self._indices_by_path[_normalize_path(post.path)].append(post_index)

    def find_post_indices(self, file: Path) -> list[int]:
        """Return the index of the post at `file`, or of each post under that directory."""
        site, relative_path = self._site, self.get_relative_path(file)
        if file.is_dir():
            return self._find_in_directory(file, relative_path)
        if matches := self._indices_by_path.get(relative_path or ""):
            if not file.exists():
                return matches if len(matches) == 1 else []
            return self._filter_same_file(file, matches)
        # The path has another letter case, or passes through a symbolic link.
        name = _normalize_path(file.resolve().name).casefold()
        matches = [
            post_index
            for post_index, post in enumerate(site.posts)
            if _normalize_path(post.path).casefold().endswith(name)
        ]
        return self._filter_same_file(file, matches)

    def get_relative_path(self, file: Path) -> str | None:
        """Return `file` relative to the content directory in NFC, or None if it is outside."""
        content_directory = self._site.content_directory
        for path, root in (
            (file, content_directory),
            (file.parent.resolve() / file.name, content_directory.resolve()),
        ):
            path, root = Path(_normalize_path(str(path))), Path(_normalize_path(str(root)))
            if path.is_relative_to(root):
                return path.relative_to(root).as_posix()
        return None

    def _find_in_directory(self, directory: Path, relative_path: str | None) -> list[int]:
        site = self._site
        if site.content_directory.resolve().is_relative_to(directory.resolve()):
            return list(range(len(site.posts)))
        if relative_path is None:
            return []
        depth = relative_path.count("/") + 1
        return [
            post_index
            for post_index, post in enumerate(site.posts)
            if _normalize_path(post.path).startswith(f"{relative_path}/")
            and _is_same_file(
                directory, site.content_directory.joinpath(*post.path.split("/")[:depth])
            )
        ]

    def _filter_same_file(self, file: Path, post_indices: list[int]) -> list[int]:
        site = self._site
        return [
            post_index
            for post_index in post_indices
            if _is_same_file(file, site.content_directory / site.posts[post_index].path)
        ]


def _normalize_path(path: str) -> str:
    """macOS reports file names in NFD, where git and most shells use NFC."""
    return unicodedata.normalize("NFC", path)


def _is_same_file(first: Path, second: Path) -> bool:
    return first.exists() and second.exists() and first.samefile(second)
