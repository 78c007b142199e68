"""The pickled messages between a build and its worker process.

The build sends the stored term counts, lists of documents, an empty list, a `ScanResult`, and
then requests. The worker answers each request with a `Response`.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..loading.cache import CacheFile
from ..loading.scanner import Manifest
from ..reporting.commands import CommandFormatter
from ..settings import Settings


class ScanResult(NamedTuple):
    manifest: Manifest
    cache_file: CacheFile
    options: Settings


class RelatedRequest(NamedTuple):
    published_paths: frozenset[str]  # of the posts that the build is going to publish


class AuditRequest(NamedTuple):
    state_directory: Path
    log_commands: CommandFormatter
    page_commands: CommandFormatter


class PublishRequest(NamedTuple):
    published_paths: frozenset[str]  # of the posts whose pages Pelican wrote
    output_directory: Path
    site_url: str


type Request = RelatedRequest | AuditRequest | PublishRequest


class Response(NamedTuple):
    """Built-in types only, so that the build does not import the analysis modules."""

    log_lines: tuple[str, ...] = ()  # empty unless an audit completed
    failure: str = ""  # why the build fails under NBCATEGORY_FAIL_ON
    # Most builds never parse it, and its many objects would slow Pelican's garbage collections.
    posts_json: str = ""
    related_paths: Mapping[str, list[str]] = {}
    error: str = ""
    traceback: str = ""
