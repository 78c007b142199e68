"""The cache file: a ZIP archive of JSON and integer arrays.

Nothing in it is executed, and the archive's checksums detect corruption.
"""

import json
from collections.abc import Buffer, Callable, Mapping, Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, Self
from zipfile import ZipFile

lazy import numpy as np

from ..content.posts import Post
from ..content.taxonomy import Term
from ..filesystem import compute_digest, create_temporary_path
from ..generators.base import Generator
from ..runtime import pause_garbage_collection
from ..state_directory import CACHE_FILE_PATTERN
lazy from ..model.sparse import Corpus, CsrMatrix

# A build, an isolated hook and `evaluate` can each have a different cache key.
_MAX_CACHE_FILES = 3
_INDEX_MEMBER = "index.json"
_VOCABULARY_MEMBER = "vocabulary.txt"
_MATRIX_ARRAYS = ("row_lengths", "indices", "data")
_ARRAY_TYPE = "<i4"


class CacheEntry(NamedTuple):
    post: Post
    digest: str  # of the source that was read
    dependencies: dict[str, str] | None  # fingerprint by dependency; None if not cacheable
    signature: int = 0  # of the file's status, if that proves that `digest` is current


class CacheIndex(NamedTuple):
    entries: list[CacheEntry]  # one per row of the term counts
    shared_dependencies: dict[str, str]  # a change to one invalidates every entry


class CacheFile(NamedTuple):
    """Term counts are loaded and saved as bytes, so that a build can use it without NumPy."""

    directory: Path
    key: str

    @classmethod
    def for_generator(cls, generator: Generator, field_names: Sequence[str]) -> Self:
        key = compute_digest(f"{generator.fingerprint}{field_names}".encode())
        return cls(generator.state_directory, key)

    @property
    def path(self) -> Path:
        return self.directory / CACHE_FILE_PATTERN.replace("*", self.key[:16])

    def load(self) -> tuple[CacheIndex, dict[str, bytes]]:
        """Return the index and the serialized counts, both empty if the file is unusable."""
        with suppress(Exception), pause_garbage_collection(), ZipFile(self.path) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
            key, member_names, columns, shared_dependencies = json.loads(members.pop(_INDEX_MEMBER))
            if (key, member_names) == (self.key, list(members)):
                return CacheIndex(_deserialize_entries(columns), shared_dependencies), members
        return CacheIndex([], {}), {}

    def save(self, index: CacheIndex, counts: Mapping[str, Buffer]) -> None:
        """Replace the file atomically. A failure only slows the next run, so it is ignored."""
        with suppress(OSError), create_temporary_path(self.path) as temporary_path:
            columns = _serialize_entries(index.entries)
            header = [self.key, list(counts), columns, index.shared_dependencies]
            with ZipFile(temporary_path, "w") as archive:
                archive.writestr(_INDEX_MEMBER, json.dumps(header, separators=(",", ":")))
                for name, content in counts.items():
                    archive.writestr(name, memoryview(content))
            temporary_path.replace(self.path)
            self._remove_oldest_files()

    def _remove_oldest_files(self) -> None:
        files = self.directory.glob(CACHE_FILE_PATTERN)
        for file in sorted(files, key=lambda file: -file.stat().st_mtime)[_MAX_CACHE_FILES:]:
            file.unlink()


def serialize_counts(corpus: Corpus) -> dict[str, Buffer]:
    vocabulary = "\n".join(corpus.vocabulary).encode(errors="surrogatepass")
    members: dict[str, Buffer] = {_VOCABULARY_MEMBER: vocabulary}
    for field_name, matrix in corpus.fields.items():
        for array_name in _MATRIX_ARRAYS:
            array = np.ascontiguousarray(getattr(matrix, array_name), _ARRAY_TYPE)
            members[f"{field_name}.{array_name}.int32"] = array.view(np.uint8).data
    return members


def deserialize_counts(members: Mapping[str, bytes], field_names: Sequence[str]) -> Corpus:
    """The arrays are read-only views of `members`."""
    if not members:
        return Corpus.from_counts(field_names, [])
    matrices = {}
    for field_name in field_names:
        buffers = (members[f"{field_name}.{name}.int32"] for name in _MATRIX_ARRAYS)
        matrices[field_name] = CsrMatrix(*(np.frombuffer(data, _ARRAY_TYPE) for data in buffers))
    terms = members[_VOCABULARY_MEMBER].decode(errors="surrogatepass")
    return Corpus(terms.split("\n") if terms else [], matrices)


def _serialize_entries(entries: list[CacheEntry]) -> dict[str, Any]:
    """Return a column for each field. A tuple-valued column stores each distinct value once."""
    posts = [entry.post for entry in entries]
    columns: dict[str, Any] = {}
    for records, names in ((posts, Post._fields), (entries, CacheEntry._fields[1:])):
        columns |= {name: list(map(attrgetter(name), records)) for name in names}
    for name in _TUPLE_PARSERS:
        value_ids = {value: i for i, value in enumerate(dict.fromkeys(columns[name]))}
        columns[name] = list(value_ids), list(map(value_ids.__getitem__, columns[name]))
    return columns


def _deserialize_entries(columns: dict[str, Any]) -> list[CacheEntry]:
    for name, parse_value in _TUPLE_PARSERS.items():
        records, value_ids = columns[name]
        columns[name] = map(list(map(parse_value, records)).__getitem__, value_ids)
    posts = map(Post._make, zip(*(columns[name] for name in Post._fields), strict=True))
    other_columns = (columns[name] for name in CacheEntry._fields[1:])
    return list(map(CacheEntry._make, zip(posts, *other_columns, strict=True)))


def _parse_terms(records: list[list[Any]]) -> tuple[Term, ...]:
    return tuple(map(Term._make, records))


_TUPLE_PARSERS: dict[str, Callable[[Any], object]] = {
    "categories": _parse_terms,
    "tags": _parse_terms,
    "confirmed_category": lambda record: record and Term._make(record),
    "authors": tuple,
}
