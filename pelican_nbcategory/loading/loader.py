"""The second half of loading a site: merge term counts, and keep a loaded site up to date."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..content.posts import Site
from ..errors import UserError
from ..generators.base import Generator
from ..generators.dependencies import DependencyRecorder
from ..generators.detection import open_generator
from ..generators.location import SiteLocation
from ..generators.parallel import map_unordered
from ..model.sparse import Corpus, CsrMatrix, FieldCounts
from ..state_directory import prepare_state_directory
from ..text.fields import FIELD_NAMES, Document, count_baseline_fields, count_fields
from .cache import CacheEntry, CacheFile, CacheIndex, deserialize_counts, serialize_counts
from .scanner import Manifest, SiteScanner

# Reading one post costs about as much as saving this many cache entries. So a command leaves a
# few changed posts of a large site to be read again.
_ENTRIES_PER_READ = 250


class CountedPost(NamedTuple):
    entry: CacheEntry
    counts: FieldCounts


# Wraps the iterator of posts being read. The second argument is their number.
type ProgressCallback = Callable[[Iterable[CountedPost], int], Iterable[CountedPost]]


class Snapshot(NamedTuple):
    """Every file that was read, including those that are not posts, with a row for each."""

    manifest: Manifest
    corpus: Corpus

    def build_site(self) -> Site:
        posts, entries = self.manifest.posts, self.manifest.cache_index.entries
        rows = [row for row, post in enumerate(posts) if post.status != "skip"]
        return self.manifest.create_site(
            posts=[posts[row] for row in rows],
            corpus=self.corpus.take_rows(rows),
            digests=[entries[row].digest for row in rows],
        )


def merge_counts(
    manifest: Manifest, stored: Corpus, new: Corpus, cache_file: CacheFile | None = None
) -> Snapshot:
    """Select a row for each entry of `manifest`, and update `cache_file` if one is given."""
    corpus = stored
    if not _has_same_counts(manifest.rows, stored, new):
        corpus = stored.concatenate(new, manifest.rows).drop_unused_terms()
    if cache_file and manifest.changed_count:
        cache_file.save(manifest.cache_index, serialize_counts(corpus))
    return Snapshot(manifest, corpus)


def _has_same_counts(rows: list[int], stored: Corpus, new: Corpus) -> bool:
    """Whether every post keeps its row, and each row of `new` equals the row that it replaces."""
    replaced_rows = {row - len(stored): index for index, row in enumerate(rows) if row != index}
    if len(rows) != len(stored) or sorted(replaced_rows) != list(range(len(new))):
        return False
    if not replaced_rows:
        return True
    old = stored.take_rows([replaced_rows[row] for row in range(len(new))])
    # Dropping terms takes a pass over the vocabulary, which different counts make unnecessary.
    return all(
        np.array_equal(matrix.data, new.fields[name].data) for name, matrix in old.fields.items()
    ) and _is_equal_corpus(old.drop_unused_terms(), new)


class SiteLoader:
    """Loads a site for a command, and reloads the parts that change while it runs.

    The methods that return a `Site` return the previous object if nothing has changed. They
    never mutate it.
    """

    def __init__(
        self,
        location: SiteLocation,
        field_names: Sequence[str],
        progress: ProgressCallback | None = None,
    ) -> None:
        self._location, self._field_names, self._progress = location, field_names, progress
        self._cache_file: CacheFile | None = None
        self._paths: list[str] = []
        self._saved: Snapshot | None = None
        self._overlay: Mapping[str, bytes] = {}
        self._unsaved_posts: dict[tuple[str, bytes], CountedPost] = {}
        self._site: Site | None = None
        self.reload_settings()

    def has_stale_settings(self) -> bool:
        """Whether a file that was read, imported or probed to open the generator has changed."""
        return not DependencyRecorder().are_unchanged(self._settings_dependencies)

    def reload_settings(self) -> None:
        """Open the generator again. If that raises, the previous one stays in use."""
        open_call = partial(open_generator, self._location)
        self.generator, dependencies = DependencyRecorder().record_call(open_call)
        state_prefix = os.path.join(self.generator.state_directory, "")
        self._settings_dependencies = {
            name: fingerprint
            for name, fingerprint in dependencies.items()
            if state_prefix not in name
        }
        self._site = None

    def load_site(
        self,
        changed_paths: Collection[str] | None = None,
        accepted_digests: Mapping[str, str] = frozendict(),
    ) -> Site:
        """Scan every file, or read only the existing posts `changed_paths` of a loaded site.

        `SiteScanner` describes `accepted_digests`.
        """
        with self.generator.enter_site():
            if self._site and self._saved and self._are_loaded_posts(changed_paths):
                saved = self._reread_posts(self._saved, list(dict.fromkeys(changed_paths or ())))
            else:
                saved = self._scan_site(accepted_digests)
                self._unsaved_posts = {}  # The files that they include can have changed.
            self._saved = saved
            return self._apply_overlay(saved)

    def set_overlay(self, sources: Mapping[str, bytes]) -> Site:
        """Replace saved posts by `sources`, keyed by path. A loaded site is not scanned again."""
        self._overlay = dict(sources)
        if not (self._site and self._saved):
            return self.load_site()
        with self.generator.enter_site():
            return self._apply_overlay(self._saved)

    def _are_loaded_posts(self, paths: Collection[str] | None) -> bool:
        if paths is None or not set(paths) <= set(self._paths):
            return False
        return all((self.generator.content_directory / path).is_file() for path in paths)

    def _scan_site(self, accepted_digests: Mapping[str, str]) -> Snapshot:
        paths = self.generator.list_paths()
        # The generator's fingerprint can depend on the listing.
        cache_file = CacheFile.for_generator(self.generator, self._field_names)
        previous = self._saved if cache_file == self._cache_file else None
        if previous:
            index, stored = previous.manifest.cache_index, previous.corpus
        else:
            index, members = cache_file.load()
            stored = deserialize_counts(members, self._field_names)
        scanner = SiteScanner(self.generator, index, accepted_digests)
        new = self._read_posts(scanner, scanner.find_uncached_paths(paths))
        prepare_state_directory(self.generator.state_directory)
        self._paths, self._cache_file = paths, cache_file
        manifest = scanner.build_manifest(paths)
        needs_save = not previous and manifest.changed_count * _ENTRIES_PER_READ > len(paths)
        return merge_counts(manifest, stored, new, cache_file if needs_save else None)

    def _reread_posts(self, saved: Snapshot, paths: list[str]) -> Snapshot:
        scanner = SiteScanner(self.generator, saved.manifest.cache_index)
        new = self._read_posts(scanner, self.generator.options.filter_included(paths))
        return merge_counts(scanner.build_manifest(self._paths), saved.corpus, new)

    def _read_posts(self, scanner: SiteScanner, paths: list[str]) -> Corpus:
        create_counter = partial(_create_post_counter, self._field_names)
        posts: Iterable[CountedPost] = map_unordered(self.generator, create_counter, paths)
        if self._progress:
            posts = self._progress(posts, len(paths))
        return self._add_posts(scanner, posts)

    def _add_posts(self, scanner: SiteScanner, posts: Iterable[CountedPost]) -> Corpus:
        def consume_posts() -> Iterator[FieldCounts]:
            for post in posts:
                scanner.add_entry(post.entry)
                yield post.counts

        return Corpus.from_counts(self._field_names, consume_posts())

    def _apply_overlay(self, saved: Snapshot) -> Site:
        if not self._overlay:
            self._unsaved_posts = {}
            return self._update_site(saved)
        generator, paths = self.generator, self._paths
        new_paths = list(filter(generator.is_post_path, self._overlay.keys() - paths))
        if new_paths:
            paths = sorted(paths + new_paths)
        scanner = SiteScanner(generator, saved.manifest.cache_index)
        posts = {}
        for path in generator.options.filter_included(sorted(self._overlay.keys() & paths)):
            key = path, self._overlay[path]
            posts[key] = self._unsaved_posts.get(key) or _count_terms(
                self._field_names, *scanner.read_unsaved_post(*key)
            )
        self._unsaved_posts = posts
        new = self._add_posts(scanner, posts.values())
        return self._update_site(merge_counts(scanner.build_manifest(paths), saved.corpus, new))

    def _update_site(self, snapshot: Snapshot) -> Site:
        site, previous = replace(snapshot.build_site(), overlay=self._overlay), self._site
        if previous and _is_equal_corpus(site.corpus, previous.corpus):
            site = replace(site, corpus=previous.corpus)  # It memoizes derived arrays.
            if site == previous:
                return previous
        if problem := self.generator.validate_site(site):
            raise UserError(problem)
        self._site = site
        return site


def _create_post_counter(
    field_names: Sequence[str], generator: Generator
) -> Callable[[str], CountedPost]:
    scanner = SiteScanner(generator, CacheIndex([], {}))
    return lambda path: _count_terms(field_names, *scanner.read_post(path))


def _count_terms(field_names: Sequence[str], entry: CacheEntry, document: Document) -> CountedPost:
    counts = count_fields(document)
    if field_names != FIELD_NAMES:
        counts |= count_baseline_fields(document)
    return CountedPost(entry, counts)


def _is_equal_corpus(first: Corpus, second: Corpus) -> bool:
    if first.vocabulary is not second.vocabulary and first.vocabulary != second.vocabulary:
        return False
    return all(
        matrix is second.fields[name] or _is_equal_matrix(matrix, second.fields[name])
        for name, matrix in first.fields.items()
    )


def _is_equal_matrix(first: CsrMatrix, second: CsrMatrix) -> bool:
    return (
        np.array_equal(first.row_lengths, second.row_lengths)
        and np.array_equal(first.indices, second.indices)
        and np.array_equal(first.data, second.data)
    )
