"""The worker process: the part of a build's audit that needs NumPy. It never imports Pelican."""

import gc
import json
import os
import pickle
import sys
from collections.abc import Set
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

from ..analysis.audit import run_audit
from ..analysis.related import RelatedPostIndex
from ..analysis.results import Audit
from ..analysis.verdicts import PostAuditor
from ..application.failure_policy import find_build_failure
from ..content.posts import Site
from ..errors import UserError
from ..loading.cache import deserialize_counts
from ..loading.loader import merge_counts
from ..model.sparse import Corpus
from ..reporting import audit_files, html, json_output, messages
from ..reporting.commands import format_path
from ..settings import Settings
from ..text.fields import FIELD_NAMES, count_fields
from .protocol import AuditRequest, PublishRequest, RelatedRequest, Request, Response, ScanResult


class _RequestHandler:
    def __init__(self, site: Site, options: Settings) -> None:
        self._site, self._options = site, options

    def handle_request(self, request: Request) -> Response:
        try:
            match request:
                case RelatedRequest():
                    return self._find_related_posts(request)
                case AuditRequest():
                    return self._report_audit(request)
                case PublishRequest():
                    return self._publish_audit(request)
        except UserError as error:
            return Response(error=str(error))

    @cached_property
    def _related_index(self) -> RelatedPostIndex:
        return RelatedPostIndex(self._site)

    @cached_property
    def _audit(self) -> Audit:
        """The classifier is freed before the audit's files are rendered."""
        shared_index = self._related_index if self._options.related_posts else None
        return run_audit(PostAuditor(self._site, self._options, related_index=shared_index))

    def _find_related_posts(self, request: RelatedRequest) -> Response:
        site = self._hide_withheld_posts(request.published_paths)
        index = self._related_index if site is self._site else RelatedPostIndex(site)
        post_indices = [i for i, post in enumerate(site.posts) if not post.read_error]
        matches = index.find_related(post_indices, self._options.related_posts, confident_only=True)
        return Response(
            related_paths={
                site.posts[post_index].path: [related.post.path for related in related_posts]
                for post_index, related_posts in zip(post_indices, matches, strict=True)
            }
        )

    def _report_audit(self, request: AuditRequest) -> Response:
        """Save the audit's files, and return what the build prints and gives to the theme."""
        audit = self._audit
        log_commands = request.log_commands.for_posts(self._site.posts)
        page_commands = request.page_commands.for_posts(self._site.posts)
        summary, error_message = f"nbcategory: {messages.format_summary(audit)}", ""
        try:
            page = audit_files.save_audit(audit, request.state_directory, page_commands)
            summary += f" Audit: {format_path(page, log_commands.working_directory)}"
        except UserError as error:
            error_message = str(error)
        details = (f"  {line}" for line in messages.format_build_log(audit, log_commands))
        return Response(
            log_lines=(summary, *details),
            failure=find_build_failure(audit.posts, self._options.fail_on),
            posts_json=json.dumps(json_output.serialize_posts(audit)),
            error=error_message,
        )

    def _publish_audit(self, request: PublishRequest) -> Response:
        site = self._hide_withheld_posts(request.published_paths)
        audit = self._audit if site is self._site else run_audit(PostAuditor(site, self._options))
        save_as = self._options.audit_save_as or ""
        audit_files.publish_audit(audit, request.output_directory, save_as, request.site_url)
        return Response()

    def _hide_withheld_posts(self, published_paths: Set[str]) -> Site:
        """A post that another plugin withheld must not affect the output, not even a metric."""
        posts = [
            post._replace(status="hidden")
            if post.status == "published" and post.path not in published_paths
            else post
            for post in self._site.posts
        ]
        return self._site if posts == self._site.posts else replace(self._site, posts=posts)


def serve_requests() -> None:
    """Answer one build on the standard streams. The client reads a crash from stderr."""
    gc.disable()
    html.preload_templates()  # while Pelican is still starting
    with suppress(EOFError):  # The build has no more requests.
        handler = _receive_site()
        while True:
            pickle.dump(handler.handle_request(_receive_message()), sys.stdout.buffer)
            sys.stdout.flush()
    os._exit(0)  # The build can be waiting, and there is nothing to clean up.


def _receive_site() -> _RequestHandler:
    stored = deserialize_counts(_receive_message(), FIELD_NAMES)
    documents = chain.from_iterable(iter(_receive_message, []))
    new = Corpus.from_counts(FIELD_NAMES, map(count_fields, documents))
    scan: ScanResult = _receive_message()
    snapshot = merge_counts(scan.manifest, stored, new, scan.cache_file)
    return _RequestHandler(snapshot.build_site(), scan.options)


def _receive_message() -> Any:
    return pickle.load(sys.stdin.buffer)
