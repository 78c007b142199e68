"""The protocol handlers, the schedule of updates, and the server's error boundary.

Everything runs on the event loop's thread, because reading a post changes process-wide state.
"""

import asyncio
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from .._version import __version__
from ..analysis.results import PostResult
from ..application.unsaved import PostView
from ..content.taxonomy import Taxonomy
from ..errors import UserError, describe_error
from ..generators.location import SiteLocation
from ..headers import find_header_end
from ..verdict import Verdict
from .buffer import Buffer
from .findings import list_code_actions, list_diagnostics
from .site_session import SiteSession
from .terms import TermSlot, describe_term, find_term_slot, list_completions

type SiteLocator = Callable[[Path], SiteLocation | None]

# Long enough to read the changes that are already queued, so that they cause one update.
_DEBOUNCE_SECONDS = 0.003
_REFIT_DELAY_SECONDS = 1
# Editors do not all report file changes, so the disk is polled, using a bounded share of a core.
_MIN_POLL_SECONDS = 1
_MAX_POLL_CPU_SHARE = 0.02
_TRIGGER_CHARACTERS = list(":,[ \"'")


class CategoryServer(LanguageServer):
    """Serves the site that `locate_site` finds in each of the client's workspace roots."""

    def __init__(self, locate_site: SiteLocator, default_root: Path | None = None) -> None:
        super().__init__("nbcategory", __version__, types.TextDocumentSyncKind.Full)
        self._locate_site, self._default_root = locate_site, default_root
        self._sessions: dict[Path, SiteSession] = {}
        self._published: dict[str, tuple[int | None, list[types.Diagnostic]]] = {}
        self._errors: dict[object, str] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._last_actions: tuple[object, list[types.CodeAction]] | None = None
        self._has_completed_tags = False
        self._register_handlers()

    def _register_handlers(self) -> None:
        # pygls sets attributes on a handler, which a bound method does not allow.
        for method in (
            types.INITIALIZED,
            types.TEXT_DOCUMENT_DID_OPEN,
            types.TEXT_DOCUMENT_DID_SAVE,
            types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
            types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
        ):
            self.feature(method)(lambda _: self._refresh_sites())
        for method in (types.TEXT_DOCUMENT_DID_CHANGE, types.TEXT_DOCUMENT_DID_CLOSE):
            self.feature(method)(lambda _: self._schedule_update())
        completion_options = types.CompletionOptions(trigger_characters=_TRIGGER_CHARACTERS)
        action_options = types.CodeActionOptions([types.CodeActionKind.QuickFix])
        for method, options, handler in (
            (types.TEXT_DOCUMENT_COMPLETION, completion_options, self._complete),
            (types.TEXT_DOCUMENT_HOVER, None, self._hover),
            (types.TEXT_DOCUMENT_CODE_ACTION, action_options, self._list_actions),
        ):
            self.feature(method, options)(self._guard_request(handler))

    # Updates

    def _refresh_sites(self, *, is_poll: bool = False) -> None:
        """Load what has changed on disk, then update the diagnostics and schedule the next poll."""
        start_time, has_changed = time.process_time(), False
        previous_roots = set(self._sessions)
        self._sessions = {
            root: self._sessions.get(root) or SiteSession(partial(self._locate_site, root))
            for root in self._list_roots()
        }
        for root, session in self._sessions.items():
            with self._report_errors(root):
                has_changed |= session.refresh()
                if not session.workspace and root not in previous_roots:
                    message = f"No Pelican, Hugo or Jekyll settings file in {root}"
                    self.window_log_message(
                        types.LogMessageParams(types.MessageType.Warning, message)
                    )
        duration = time.process_time() - start_time
        if has_changed:  # Reading posts is not part of the usual cost of a poll.
            duration = 0
        self._set_timer(
            "poll", max(duration / _MAX_POLL_CPU_SHARE, _MIN_POLL_SECONDS), self._poll_disk
        )
        if has_changed or not is_poll:
            self._publish_diagnostics(allow_preview=False)

    def _list_roots(self) -> list[Path]:
        uris = [folder.uri for folder in self.workspace.folders.values()]
        roots = list(filter(None, map(_convert_uri, uris or [self.workspace.root_uri or ""])))
        return roots or ([self._default_root] if self._default_root else [])

    def _set_timer(self, name: str, delay: float, callback: Callable[[], None]) -> None:
        """Run `callback` after `delay` seconds, unless the timer `name` is set again first."""
        if timer := self._timers.get(name):
            timer.cancel()
        self._timers[name] = asyncio.get_running_loop().call_later(delay, callback)

    def _poll_disk(self) -> None:
        if self.workspace.text_documents:  # Otherwise opening a document resumes polling.
            self._refresh_sites(is_poll=True)

    def _schedule_update(self) -> None:
        """Publish diagnostics at once, from previews, and again after a refit when edits pause."""
        publish = self._publish_diagnostics
        self._set_timer("preview", _DEBOUNCE_SECONDS, partial(publish, allow_preview=True))
        self._set_timer("refit", _REFIT_DELAY_SECONDS, partial(publish, allow_preview=False))

    def _publish_diagnostics(self, *, allow_preview: bool) -> None:
        buffers = self._list_buffers()
        for uri in self._published.keys() - buffers.keys():
            del self._published[uri]
            self._errors.pop(uri, None)
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        for uri, buffer in buffers.items():
            is_current = uri in self._published and self._published[uri][0] == buffer.version
            if allow_preview and is_current:
                continue
            diagnostics = []
            with self._report_errors(uri):
                diagnostics = self._diagnose_buffer(buffer, allow_preview=allow_preview)
            if self._published.get(uri) != (buffer.version, diagnostics):
                self._published[uri] = buffer.version, diagnostics
                params = types.PublishDiagnosticsParams(uri, diagnostics, buffer.version)
                self.text_document_publish_diagnostics(params)
        if self._has_completed_tags and not allow_preview:
            for session in self._sessions.values():
                with self._report_errors("tags"):
                    session.fit_tag_model()

    def _diagnose_buffer(self, buffer: Buffer, *, allow_preview: bool) -> list[types.Diagnostic]:
        if view := self._get_view(buffer, allow_preview=allow_preview):
            return list_diagnostics(view.workspace, view.audit_post(), buffer)
        for workspace in filter(None, (session.workspace for session in self._sessions.values())):
            if skipped := workspace.find_skipped_post(buffer.file):
                result = PostResult(skipped, Verdict.UNREADABLE, skipped.read_error)
                return list_diagnostics(workspace, result, buffer)
        return []

    # Requests

    def _complete(self, params: types.CompletionParams) -> types.CompletionList | None:
        buffer = self._list_buffers().get(params.text_document.uri)
        if not buffer or not (term_slot := self._find_term_slot(buffer, params.position)):
            return None
        self._has_completed_tags |= term_slot.taxonomy is Taxonomy.TAG
        view = self._get_view(buffer, allow_preview=True)
        return view and types.CompletionList(False, list_completions(view, buffer, term_slot))

    def _hover(self, params: types.HoverParams) -> types.Hover | None:
        buffer = self._list_buffers().get(params.text_document.uri)
        term_slot = buffer and self._find_term_slot(buffer, params.position)
        if not buffer or not term_slot or not term_slot.slot.item.name:
            return None
        view = self._get_view(buffer, allow_preview=False)
        return view and describe_term(view, buffer, term_slot)

    def _list_actions(self, params: types.CodeActionParams) -> list[types.CodeAction] | None:
        """Editors ask at each cursor move, so edits are planned only with it in the header."""
        if not (buffer := self._list_buffers().get(params.text_document.uri)):
            return None
        header_end = find_header_end(buffer.source.normalized, buffer.extension)
        if header_end is None or buffer.get_offset(params.range.start) > header_end:
            return None
        is_automatic = params.context.trigger_kind == types.CodeActionTriggerKind.Automatic
        if not (view := self._get_view(buffer, allow_preview=is_automatic)):
            return None
        capabilities = self.client_capabilities.workspace
        edit_capabilities = capabilities.workspace_edit if capabilities else None
        use_versions = bool(edit_capabilities and edit_capabilities.document_changes)
        key = view.workspace, buffer
        if not self._last_actions or self._last_actions[0] != key:
            self._last_actions = key, list_code_actions(view, buffer, use_versions=use_versions)
        return self._last_actions[1]

    def _find_term_slot(self, buffer: Buffer, position: types.Position) -> TermSlot | None:
        for session in self._sessions.values():
            if session.workspace and (path := session.get_post_path(buffer)):
                return find_term_slot(session.workspace, path, buffer, position)
        return None

    def _get_view(self, buffer: Buffer, *, allow_preview: bool) -> PostView | None:
        buffers = self._list_buffers().values()
        for session in self._sessions.values():
            if view := session.get_view(buffer, buffers, allow_preview=allow_preview):
                return view
        return None

    def _list_buffers(self) -> dict[str, Buffer]:
        codec = self.workspace.position_codec
        return {
            document.uri: Buffer(document.uri, file, document.source, document.version, codec)
            for document in self.workspace.text_documents.values()
            if (file := _convert_uri(document.uri))
        }

    # Errors

    def _guard_request[P, R](self, handler: Callable[[P], R | None]) -> Callable[[P], R | None]:
        def handle_request(params: P) -> R | None:
            with self._report_errors("request"):
                return handler(params)
            return None

        return handle_request

    @contextmanager
    def _report_errors(self, topic: object) -> Iterator[None]:
        """Show an error to the user, unless it is the same as the last one on `topic`."""
        try:
            yield
        except (Exception, SystemExit) as error:  # A settings file or a plugin can call sys.exit.
            message = str(error)
            if not isinstance(error, UserError):
                message = f"{type(error).__name__}: {describe_error(error)}"
                if os.environ.get("NBCATEGORY_DEBUG"):
                    traceback.print_exc()
            if self._errors.get(topic) != message:
                self._errors[topic] = message
                params = types.ShowMessageParams(types.MessageType.Error, f"nbcategory: {message}")
                self.window_show_message(params)
        else:
            self._errors.pop(topic, None)


def serve_stdio(locate_site: SiteLocator, default_root: Path | None) -> None:
    """Serve on private copies of standard input and output until the client disconnects.

    The originals are redirected, so that no plugin or child process can disturb the protocol.
    """
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as null_device:
        os.dup2(null_device.fileno(), 0)
    os.dup2(sys.stderr.fileno(), 1)
    CategoryServer(locate_site, default_root).start_io(reader, writer)


def _convert_uri(uri: str) -> Path | None:
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(path) if path else None
