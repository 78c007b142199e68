"""The workbench's request handlers, apart from HTTP. They are safe to call from any thread."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..application import editing
from ..application.archive import Archive
from ..application.decisions import Decision, Question
from ..application.queries import count_term_usage
from ..application.review import ReviewSession
from ..content.taxonomy import Taxonomy, get_term_key
from ..editing.change_set import UrlPolicy
from ..errors import UserError
from ..reporting.changes import format_diff
from ..reporting.commands import create_command_formatter, format_path
from ..runtime import pause_garbage_collection
from .page import WorkbenchPage, parse_query, render_template
from .protocol import JsonObject, serialize_outcome, serialize_question, serialize_refusal
from .views import VIEWS, PostNotFoundError

# A larger site is audited after the reply to a decision, which would otherwise take too long.
MAX_POSTS_FOR_IMMEDIATE_AUDIT = 500
_MAX_EXCERPT_LENGTH = 400


class Workbench:
    def __init__(self, session: ReviewSession) -> None:
        self.session, self._archive = session, Archive(session)
        self._state_lock, self._audit_lock = threading.Lock(), threading.Lock()

    def close(self) -> None:
        """Wait for a decision in progress, and block all later requests."""
        self._state_lock.acquire()

    def render_view(self, view: str, parameters: Mapping[str, str], *, is_navigation: bool) -> str:
        with self._lock_state() as archive:
            # Groups must not be rebuilt while the user is trimming them, only on arrival.
            if is_navigation and view == "review" and parameters.get("queue") == "groups":
                archive.rediscover_groups()
            workspace = self.session.workspace
            commands = create_command_formatter(workspace, workspace.generator.location.root)
            page = WorkbenchPage(
                archive.audit,
                commands,
                session=self.session,
                archive=archive,
                view=view,
                parameters=parameters,
            )
            return VIEWS[view](page)

    def read_excerpt(self, path: str) -> str:
        with self._lock_state():
            if path not in self.session.post_indices:
                raise PostNotFoundError(path)
            return self.session.read_excerpt(path, _MAX_EXCERPT_LENGTH) or "It has no text."

    def render_diff(self, entry_id: str) -> str:
        with self._lock_state():
            diffs = []
            for file, before, after in editing.get_history_changes(
                self.session.workspace, entry_id
            ):
                path = self._format_file(file)
                lines = format_diff(path, before, after)[2:]  # after the two file names
                diffs.append((path, [line for line in lines if not line.startswith("@@")]))
            return render_template("diff.html", diffs=diffs)

    def list_paths(self, parameters: Mapping[str, str]) -> JsonObject:
        with self._lock_state() as archive:
            return {"paths": [r.post.path for r in archive.find_posts(parse_query(parameters))]}

    def list_terms(self, taxonomy: Taxonomy, paths: Sequence[str] | None = None) -> JsonObject:
        """Return the names that can be written or, with `paths`, those that these posts have."""
        with self._lock_state() as archive:
            if paths is None:
                usages = archive.get_term_usage(taxonomy)
            else:
                results = [archive.get_result(p) for p in paths if p in self.session.post_indices]
                usages = count_term_usage(results, taxonomy)
            counts = {usage.name: usage.post_count for usage in usages}
            allowed_names = self.session.get_allowed_names(taxonomy)
            if paths is None and allowed_names:
                counts_by_key = {usage.key: usage.post_count for usage in usages}
                counts = {n: counts_by_key.get(get_term_key(n), 0) for n in allowed_names}
            terms = [{"name": name, "count": count} for name, count in counts.items()]
            return {"terms": terms, "can_create": paths is None and not allowed_names}

    def set_url_policy(self, url_policy: UrlPolicy) -> JsonObject:
        with self._lock_state():
            self.session.url_policy = url_policy
            return {}

    def decide(self, decision: Decision) -> JsonObject:
        with self._lock_state():
            try:
                response = self.session.submit(decision)
            except UserError as error:
                reply = serialize_refusal(str(error))
            else:
                if isinstance(response, Question):
                    reply = serialize_question(response, self._format_file)
                else:
                    reply = serialize_outcome(response, self._format_file)
            self._update_archive()
            return reply | {"revision": self.session.revision}

    def synchronize(self, *, rescan: bool) -> JsonObject:
        """Return once the audit is current. Other requests are served while it runs."""
        with self._lock_state():
            has_changed = rescan and self.session.refresh()
            self._update_archive()
        with self._audit_lock:
            while True:
                with self._lock_state() as archive:
                    if not archive.is_audit_pending:
                        message = "Files were edited elsewhere. This page is now up to date."
                        return {"version": archive.version, "message": has_changed and message}
                    run_audit = archive.prepare_audit()
                with pause_garbage_collection():
                    snapshot = run_audit()
                with self._lock_state() as archive:
                    archive.set_snapshot(snapshot)

    @contextmanager
    def _lock_state(self) -> Iterator[Archive]:
        with self._state_lock, pause_garbage_collection():
            yield self._archive

    def _update_archive(self) -> None:
        archive = self._archive
        archive.update_results()
        is_small = len(archive.results) <= MAX_POSTS_FOR_IMMEDIATE_AUDIT
        if is_small and archive.is_audit_pending:
            archive.set_snapshot(archive.prepare_audit()())

    def _format_file(self, file: Path) -> str:
        return format_path(file, self.session.workspace.generator.location.root)
