"""The workbench over HTTP, for this computer's user only, with its one error boundary."""

import json
import os
import secrets
import socketserver
import sys
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from markupsafe import escape

from ..errors import UserError, describe_error
from ..reporting.html import ASSETS_DIRECTORY
from . import protocol
from .page import render_template
from .protocol import InvalidRequestError, JsonObject
from .views import VIEWS, PostNotFoundError
from .workbench import Workbench

# Enough for a decision on each of 10,000 posts with long paths.
MAX_REQUEST_BYTES = 8_000_000
_HOST = "127.0.0.1"
_CONTENT_TYPES = {".js": "text/javascript", ".css": "text/css"}
_STATIC_FILES = {
    file.name: file
    for file in (*ASSETS_DIRECTORY.glob("*.css"), *Path(__file__).with_name("static").iterdir())
    if file.suffix in _CONTENT_TYPES
}
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Response(NamedTuple):
    text: str
    content_type: str = "text/html"
    status: HTTPStatus = HTTPStatus.OK
    cache_control: str = "no-store"


class _HttpError(Exception):
    def __init__(self, status: HTTPStatus, message: str = "") -> None:
        super().__init__(message or status.phrase)
        self.status = status


class WorkbenchServer(socketserver.ThreadingTCPServer):
    """Each connection has a thread, since browsers open connections that they may never use."""

    daemon_threads = True
    request_queue_size = 64
    # On Windows, SO_REUSEADDR would let another process bind the same port.
    allow_reuse_address = os.name == "posix"

    def __init__(self, workbench: Workbench, port: int = 0) -> None:
        self.workbench, self.token = workbench, secrets.token_urlsafe(24)
        try:
            super().__init__((_HOST, port), _RequestHandler)
        except OSError as error:
            raise UserError(f"Could not listen on port {port}: {describe_error(error)}") from error
        bound_port = self.server_address[1]
        port_suffix = "" if bound_port == 80 else f":{bound_port}"
        self.allowed_hosts = (_HOST + port_suffix, "localhost" + port_suffix)
        self.url = f"http://{self.allowed_hosts[0]}/{self.token}/"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # A closed tab resets its connections.
            super().handle_error(request, client_address)


class _RequestHandler(BaseHTTPRequestHandler):
    server: WorkbenchServer
    timeout = 30
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self._respond(self._handle_get)

    def do_POST(self) -> None:
        self._respond(self._handle_post)

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, since every URL contains the access token."""

    @property
    def _is_navigation(self) -> bool:
        return self.command == "GET" and "X-Requested-With" not in self.headers

    def _respond(self, handle: Callable[[str, dict[str, str]], _Response]) -> None:
        try:
            response = handle(*self._authorize())
        except Exception as error:
            response = self._create_error_response(error)
        body = response.text.encode(errors="replace")
        self.send_response(response.status)
        headers = _SECURITY_HEADERS | {
            "Cache-Control": response.cache_control,
            "Content-Length": str(len(body)),
            "Content-Type": f"{response.content_type}; charset=utf-8",
        }
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _create_error_response(self, error: Exception) -> _Response:
        message, status = describe_error(error), HTTPStatus.INTERNAL_SERVER_ERROR
        if isinstance(error, _HttpError):
            return _Response(message, "text/plain", error.status)
        if isinstance(error, InvalidRequestError):
            status = HTTPStatus.BAD_REQUEST
        elif isinstance(error, PostNotFoundError):
            status = HTTPStatus.NOT_FOUND
        elif not isinstance(error, UserError):
            message = f"{type(error).__name__}: {message}"
            if os.environ.get("NBCATEGORY_DEBUG"):
                self.server.handle_error(self.request, self.client_address)
        if self._is_navigation:
            return _Response(render_template("error.html", message=message), status=status)
        return _Response(message, "text/plain", status)

    def _authorize(self) -> tuple[str, dict[str, str]]:
        """Return the resource name and query parameters. Any website can send requests here."""
        path, _, query = self.path.partition("?")
        token, slash, name = path.removeprefix("/").partition("/")
        hosts, origin = self.headers.get_all("Host", []), self.headers.get("Origin")
        is_own_host = len(hosts) == 1 and hosts[0] in self.server.allowed_hosts
        if (
            not is_own_host
            or not (origin == f"http://{hosts[0]}" or (not origin and self.command == "GET"))
            or not (slash and secrets.compare_digest(token.encode(), self.server.token.encode()))
        ):
            raise _HttpError(HTTPStatus.FORBIDDEN, "Open the address that nbcategory printed.")
        return name, dict(parse_qsl(query))

    def _handle_get(self, name: str, parameters: dict[str, str]) -> _Response:
        workbench = self.server.workbench
        if file := _STATIC_FILES.get(name):
            # The token is part of the URL, so a cached file cannot outlive this run.
            content_type, cache_control = _CONTENT_TYPES[file.suffix], "private, max-age=86400"
            return _Response(file.read_text("utf-8"), content_type, cache_control=cache_control)
        if (view := name or "review") in VIEWS:
            html = workbench.render_view(view, parameters, is_navigation=self._is_navigation)
            return _Response(html)
        match name:
            case "excerpt":
                return _Response(escape(workbench.read_excerpt(parameters.get("path", ""))))
            case "diff":
                return _Response(workbench.render_diff(parameters.get("entry_id", "")))
            case "paths":
                return _create_json_response(workbench.list_paths(parameters))
            case "terms":
                taxonomy = protocol.parse_taxonomy(parameters)
                return _create_json_response(workbench.list_terms(taxonomy))
            case "decide" | "synchronize" | "url-policy":
                raise _HttpError(HTTPStatus.METHOD_NOT_ALLOWED)
        raise _HttpError(HTTPStatus.NOT_FOUND)

    def _handle_post(self, name: str, parameters: dict[str, str]) -> _Response:
        workbench, body = self.server.workbench, self._read_json_body()
        match name:
            case "decide":
                reply = workbench.decide(protocol.parse_decision(body))
            case "synchronize":
                reply = workbench.synchronize(rescan=body.get("rescan") is True)
            case "terms":
                paths = protocol.parse_strings(body, "paths")
                reply = workbench.list_terms(protocol.parse_taxonomy(body), paths)
            case "url-policy":
                reply = workbench.set_url_policy(protocol.parse_url_policy(body))
            case _:
                raise _HttpError(HTTPStatus.NOT_FOUND)
        return _create_json_response(reply)

    def _read_json_body(self) -> JsonObject:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or len(length) > 20:
            raise InvalidRequestError("Content-Length must be a number")
        if int(length) > MAX_REQUEST_BYTES:
            raise _HttpError(HTTPStatus.CONTENT_TOO_LARGE)
        try:
            body = json.loads(self.rfile.read(int(length)))
        except (ValueError, RecursionError) as error:
            raise InvalidRequestError("the body must be JSON") from error
        if not isinstance(body, dict):
            raise InvalidRequestError("the body must be a JSON object")
        return body


def _create_json_response(content: JsonObject) -> _Response:
    return _Response(json.dumps(content), "application/json")
