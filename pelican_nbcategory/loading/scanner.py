"""The first half of loading a site: validate cache entries and read the other posts.

It does not import NumPy, so it also runs inside a Pelican build. `loader.py` has the second half.
"""

import os
import time
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import NamedTuple

from ..content.posts import Post, ReadResult, Site
from ..errors import describe_error
from ..filesystem import (
    MAX_POST_BYTES,
    POST_TOO_LARGE_MESSAGE,
    compute_digest,
    compute_file_digest,
    read_source,
)
from ..generators.base import Generator
from ..generators.dependencies import NETWORK_DEPENDENCY, DependencyRecorder
from ..text.fields import Document
from .cache import CacheEntry, CacheIndex

_MAX_CLOCK_SKEW_NANOSECONDS = 10 * 10**9
_HAS_CTIME = os.name == "posix"  # On Windows it is the creation time.

type PostReader = Callable[[str, bytes], ReadResult]


class Manifest(NamedTuple):
    """A scanned site without its term counts. It can be pickled for another process."""

    cache_index: CacheIndex
    rows: list[int]  # of each entry, in the stored counts followed by the new counts
    changed_count: int  # of entries that were added, changed or removed since the stored index
    posts: list[Post]  # one per entry, with the statuses that depend on the whole site
    create_site: Callable[..., Site]  # takes the fields that have an item per post


class SiteScanner:
    """One pass over a site's files, starting from the entries of `stored_index`.

    An entry whose digest is `accepted_digests[path]` counts as cached, whatever the file holds.
    """

    def __init__(
        self,
        generator: Generator,
        stored_index: CacheIndex,
        accepted_digests: Mapping[str, str] = frozendict(),
    ) -> None:
        self._generator, self._stored_index = generator, stored_index
        self._accepted_digests = accepted_digests
        self._path_prefix = os.path.join(generator.content_directory, "")
        self._recorder = DependencyRecorder()
        self._max_timestamp = time.time_ns() - _MAX_CLOCK_SKEW_NANOSECONDS
        self._entries = list(stored_index.entries)
        self._rows = {entry.post.path: row for row, entry in enumerate(self._entries)}
        self._shared_dependencies = dict(stored_index.shared_dependencies)
        self._current_paths: set[str] = set()

    def is_cached(self, path: str) -> bool:
        if path in self._current_paths:
            return True
        row = self._rows.get(path)
        if row is None or not self._has_valid_shared_dependencies:
            return False
        entry, file = self._entries[row], self._path_prefix + path
        dependencies = entry.dependencies
        if dependencies is None or (
            dependencies and not self._recorder.are_unchanged(dependencies)
        ):
            return False
        signature = self._compute_signature(file)
        is_unchanged = signature and signature == entry.signature
        if not is_unchanged and self._accepted_digests.get(path) != entry.digest:
            if compute_file_digest(file) != entry.digest:
                return False
            self._entries[row] = entry._replace(signature=signature)
        self._current_paths.add(path)
        return True

    def read_post(self, path: str, read: PostReader | None = None) -> tuple[CacheEntry, Document]:
        """Read a saved post with `read` (default: the generator's) and record its dependencies."""
        file = self._path_prefix + path
        try:
            if os.path.getsize(file) > MAX_POST_BYTES:
                return _create_oversize_entry(path), Document("")
            source = read_source(file)
        except OSError as error:
            return CacheEntry(Post(path, read_error=describe_error(error)), "", None), Document("")
        read_call = partial(read or self._generator.read_post, path, source)
        result, dependencies = self._recorder.record_call(read_call, source_file=file)
        if result.uses_file_mtime:
            dependencies[f"time {file}"] = self._recorder.get_fingerprint(f"time {file}")
        digest, signature = compute_digest(source), self._compute_signature(file)
        is_cacheable = (
            result.is_cacheable
            and NETWORK_DEPENDENCY not in dependencies
            # Without a signature, the file can have been saved while it was being read.
            and (signature or compute_file_digest(file) == digest)
        )
        entry = CacheEntry(result.post, digest, dependencies if is_cacheable else None, signature)
        return entry, result.document

    def read_unsaved_post(self, path: str, source: bytes) -> tuple[CacheEntry, Document]:
        """Read `source` as if it were saved at `path`. The entry is not cacheable."""
        if len(source) > MAX_POST_BYTES:
            return _create_oversize_entry(path), Document("")
        result = self._generator.read_post(path, source)
        return CacheEntry(result.post, compute_digest(source), None), result.document

    def add_entry(self, entry: CacheEntry) -> None:
        """Add a post that was just read. Its counts must be appended in the same order.

        A reader can open a file for the first post and memoize it for the others. So only a
        file named after the post is the post's own dependency, and any other is shared.
        """
        path = entry.post.path
        if entry.dependencies:
            stem = os.path.splitext(self._path_prefix + path.replace("/", os.sep))[0] + "."
            own_dependencies = {}
            for name, fingerprint in entry.dependencies.items():
                if stem in name:
                    own_dependencies[name] = fingerprint
                else:
                    self._shared_dependencies.setdefault(name, fingerprint)
            entry = entry._replace(dependencies=own_dependencies)
        self._rows[path] = len(self._entries)
        self._entries.append(entry)
        self._current_paths.add(path)

    def find_uncached_paths(self, paths: list[str]) -> list[str]:
        included_paths = self._generator.options.filter_included(paths)
        return [path for path in included_paths if not self.is_cached(path)]

    def build_manifest(self, paths: list[str]) -> Manifest:
        """Describe the site that consists of `paths`. Each included path must have an entry."""
        generator = self._generator
        rows = [self._rows[path] for path in generator.options.filter_included(paths)]
        shared_dependencies = dict(sorted(self._shared_dependencies.items()))
        index = CacheIndex([self._entries[row] for row in rows], shared_dependencies)
        posts = [entry.post for entry in index.entries]
        posts, non_post_sections = generator.exclude_non_post_sections(posts)
        create_site = partial(
            Site,
            name=generator.site_name,
            content_directory=generator.content_directory,
            excluded_count=len(paths) - len(rows),
            generator_name=generator.name,
            has_categories=generator.has_categories,
            splits_letter_case=generator.splits_letter_case,
            non_post_sections=non_post_sections,
        )
        return Manifest(index, rows, self._count_changes(index), posts, create_site)

    @cached_property
    def _has_valid_shared_dependencies(self) -> bool:
        """If not, every post is read again, and records them again."""
        if self._recorder.are_unchanged(self._shared_dependencies):
            return True
        self._shared_dependencies.clear()
        return False

    def _count_changes(self, index: CacheIndex) -> int:
        stored_entries = {entry.post.path: entry for entry in self._stored_index.entries}
        if index.shared_dependencies != self._stored_index.shared_dependencies:
            return len(index.entries) or len(stored_entries)
        changed_count = sum(stored_entries.pop(e.post.path, None) != e for e in index.entries)
        return changed_count + len(stored_entries)

    def _compute_signature(self, file: str) -> int:
        """Return a hash of the file's status that any write changes, or 0 if there is none.

        An edit can preserve the size and the mtime, but not the POSIX ctime. A recently changed
        file has no signature, because another write could get the same timestamps.
        """
        try:
            status = os.stat(file)
        except OSError:
            return 0
        mtime, ctime = status.st_mtime_ns, status.st_ctime_ns
        if not _HAS_CTIME or mtime > self._max_timestamp or ctime > self._max_timestamp:
            return 0
        return hash((status.st_size, status.st_ino, mtime, ctime))


def _create_oversize_entry(path: str) -> CacheEntry:
    post = Post(path, is_too_large=True, read_error=f"it is {POST_TOO_LARGE_MESSAGE}")
    return CacheEntry(post, "", None)
