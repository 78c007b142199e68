"""Start the worker process, which tokenizes while Pelican reads and audits while it writes.

Loading NumPy can abort a process that is short of memory, so the build never imports it. The
worker is a plain subprocess, because multiprocessing would run a user's build script again.
"""

import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue

from ..errors import describe_error
from ..runtime import get_safe_sys_path
from ..text.fields import Document
from .protocol import Request, Response, ScanResult
lazy from .worker import serve_requests

# Each message interrupts Pelican's thread, so documents are sent in batches.
_BATCH_SIZE = 50
_PIPE_BUFFER_BYTES = 1 << 20
_EXIT_TIMEOUT_SECONDS = 5
# The build's import path goes last, so that it adds packages and shadows none.
_BOOTSTRAP = "import pickle, sys; sys.path += sys.argv[1:]; pickle.load(sys.stdin.buffer)()"
_WORKER_ENVIRONMENT = {
    # More threads would take processors from Pelican.
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHON_CPU_COUNT": "1",
    "PYTHONWARNINGS": "ignore",
    # glibc would return each large array to the system, and page-fault it in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}


class WorkerClient:
    def __init__(self) -> None:
        self._documents: list[Document] = []
        # Each item is a message and, if it is a request, the future of its response.
        self._outbox: SimpleQueue[tuple[object, Future[Response] | None] | None] = SimpleQueue()
        self._io_thread: threading.Thread | None = None
        self._failure: Response | None = None
        self._is_stopping = False
        try:
            # Started from this thread, so that no other plugin can fork during the start.
            process = _start_process()
            thread = threading.Thread(target=self._exchange_messages, args=[process], daemon=True)
            thread.start()
            self._io_thread = thread
        except (OSError, RuntimeError, TypeError) as error:  # TypeError: sys.executable is None
            message = f"the audit's process could not start ({describe_error(error)})"
            self._failure = Response(error=message)
        self._send_message(_run_worker)

    def send_stored_counts(self, counts: dict[str, bytes]) -> None:
        self._send_message(counts)

    def send_document(self, document: Document) -> None:
        self._documents.append(document)
        if len(self._documents) >= _BATCH_SIZE:
            self._flush_documents()

    def send_scan_result(self, scan_result: ScanResult) -> None:
        if self._documents:
            self._flush_documents()
        self._send_message([])
        self._send_message(scan_result)

    def send_request(self, request: Request) -> Future[Response]:
        future: Future[Response] = Future()
        if self._failure or self._is_stopping:
            future.set_result(self._failure or Response(error="the audit's process has ended"))
        else:
            self._outbox.put((request, future))
        return future

    def stop_when_idle(self) -> None:
        """End the process after the pending requests, which frees its memory."""
        self._is_stopping = True
        self._outbox.put(None)

    def close(self) -> None:
        """Wait for a running audit, so that it cannot overwrite the files of a later one."""
        self.stop_when_idle()
        if self._io_thread:
            self._io_thread.join()

    def _flush_documents(self) -> None:
        self._send_message(self._documents)
        self._documents = []

    def _send_message(self, message: object) -> None:
        if not self._failure:
            self._outbox.put((message, None))

    def _exchange_messages(self, process: subprocess.Popen[bytes]) -> None:
        """Runs in a thread, so that a full pipe never blocks Pelican."""
        assert process.stdin and process.stdout
        for message, future in iter(self._outbox.get, None):
            response = self._failure
            try:
                if not response:
                    pickle.dump(message, process.stdin)
                    process.stdin.flush()
                    response = pickle.load(process.stdout) if future else None
            except Exception as error:
                response = self._failure = _read_worker_error(process, error)
            del message  # The stored counts are large.
            if future and response:
                future.set_result(response)
        process.kill()
        with suppress(OSError), process:  # closes the pipes and reaps the process
            pass


def _run_worker() -> None:
    """Pickled by reference, so that only the worker process resolves the lazy import."""
    serve_requests()


def _start_process() -> subprocess.Popen[bytes]:
    directories = filter(_has_required_package, get_safe_sys_path())
    return subprocess.Popen(
        [sys.executable, "-P", f"-Xutf8={sys.flags.utf8_mode}", "-c", _BOOTSTRAP, *directories],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=_PIPE_BUFFER_BYTES,
        env=os.environ | _WORKER_ENVIRONMENT,
    )


def _has_required_package(directory: str) -> bool:
    """A site's own directories are excluded: they can shadow an optional standard module."""
    names = (__name__.partition(".")[0], "numpy", "jinja2", "markupsafe")
    return os.path.isabs(directory) and any(
        os.path.isdir(os.path.join(directory, name)) for name in names
    )


def _read_worker_error(process: subprocess.Popen[bytes], error: Exception) -> Response:
    with suppress(subprocess.TimeoutExpired):
        process.wait(timeout=_EXIT_TIMEOUT_SECONDS)
    process.kill()
    stderr = process.stderr.read().decode(errors="replace").strip() if process.stderr else ""
    exit_message = f"its process ended with status {process.wait()}"
    cause = stderr.splitlines()[-1][:300] if stderr else exit_message
    traceback = stderr or f"{exit_message}: {error!r}"
    return Response(error=f"the audit failed ({cause})", traceback=traceback)
