"""Time the language server against a warm `check`, and measure its memory over many edits."""

import argparse
import asyncio
import shutil
import sys
import tempfile
import time
from collections.abc import Awaitable
from pathlib import Path
from statistics import median

import psutil
from lsprotocol import types
from pygls.lsp.client import LanguageClient

from pelican_nbcategory.application.diagnostics import locate_category
from pelican_nbcategory.application.workspace import Workspace
from pelican_nbcategory.generators.detection import locate_site

from .timing import Job, run_job

_WARM_UP_PAUSE_COUNT = 3
# A pause makes the server refit its model, so the memory figure includes refits.
_EDITS_PER_PAUSE = 50
_PAUSE_SECONDS = 2


class EditorSession:
    """A client with one open post, whose body gains a new word at each edit."""

    def __init__(self, file: Path, cursor: types.Position) -> None:
        self._client = LanguageClient("benchmark", "1")
        self._document, self._cursor = types.TextDocumentIdentifier(file.as_uri()), cursor
        self._text, self._version = file.read_text("utf-8") + "\n\n", 0
        self._published = asyncio.Event()

        @self._client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def receive_diagnostics(params: types.PublishDiagnosticsParams) -> None:
            if params.version == self._version:
                self._published.set()

    async def start(self, root: Path) -> None:
        await self._client.start_io(sys.executable, "-m", "pelican_nbcategory", "lsp")
        params = types.InitializeParams(types.ClientCapabilities(), root_uri=root.as_uri())
        await self._client.initialize_async(params)
        self._client.initialized(types.InitializedParams())
        item = types.TextDocumentItem(self._document.uri, "", self._version, self._text)
        self._client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        await self._published.wait()

    async def stop(self) -> None:
        await self._client.shutdown_async(None)
        self._client.exit(None)
        await self._client.stop()  # type: ignore[no-untyped-call]

    async def edit_and_diagnose(self) -> None:
        self._send_edit()
        await self._published.wait()

    async def edit_and_complete(self) -> None:
        self._send_edit()
        params = types.CompletionParams(self._document, self._cursor)
        if not await self._client.text_document_completion_async(params):
            raise SystemExit(f"No completion in {self._document.uri}")

    async def wait_for_diagnostics(self) -> None:
        await self._published.wait()

    def _send_edit(self) -> None:
        self._version += 1
        self._published.clear()
        text = f"{self._text}Added word{self._version}.\n"
        identifier = types.VersionedTextDocumentIdentifier(self._version, self._document.uri)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self._client.text_document_did_change(
            types.DidChangeTextDocumentParams(identifier, [change])
        )


def select_post(root: Path) -> tuple[Path, types.Position]:
    """Return the median-sized published post that states a category, and that name's position."""
    workspace = Workspace(locate_site(root))
    directory = workspace.site.content_directory
    posts = [
        post
        for post in workspace.site.posts
        if post.status == "published" and post.categories and post.category_origin == "header"
    ]
    if not posts:
        raise SystemExit(f"No post of {root.name} states a category in its header")
    post = sorted(posts, key=lambda post: (directory / post.path).stat().st_size)[len(posts) // 2]
    start, _ = locate_category(workspace, post, post.categories[0].name)
    return directory / post.path, types.Position(*start)


async def measure_seconds(awaitable: Awaitable[None]) -> float:
    start = time.perf_counter()
    await awaitable
    return time.perf_counter() - start


async def measure_site(root: Path, round_count: int, edit_count: int) -> dict[str, str]:
    file, cursor = select_post(root)
    check_seconds, diagnostics_seconds, completion_seconds = [], [], []
    for _ in range(round_count):
        file.write_bytes(file.read_bytes() + b"\n\nOne more line.\n")
        check_job = Job(["-m", "pelican_nbcategory", "check", str(file)], root, allowed_status=1)
        check_seconds.append(run_job(check_job)[0])
    other_children = set(psutil.Process().children())
    session = EditorSession(file, cursor)
    start_seconds = await measure_seconds(session.start(root))
    (server,) = set(psutil.Process().children()) - other_children
    for _ in range(_WARM_UP_PAUSE_COUNT):
        await session.edit_and_diagnose()
        await session.edit_and_complete()
        await asyncio.sleep(_PAUSE_SECONDS)
    initial_bytes = server.memory_info().rss
    for edit_number in range(2, edit_count + 1, 2):
        diagnostics_seconds.append(await measure_seconds(session.edit_and_diagnose()))
        completion_seconds.append(await measure_seconds(session.edit_and_complete()))
        await session.wait_for_diagnostics()
        if edit_number % _EDITS_PER_PAUSE == 0:
            await asyncio.sleep(_PAUSE_SECONDS)
    final_bytes = server.memory_info().rss
    await session.stop()

    def format_time(seconds: list[float]) -> str:
        ratio = median(seconds) / median(check_seconds)
        return f"{median(seconds) * 1000:.0f} ms, {ratio:.2f} of a check"

    return {
        "warm check of one edited post": f"{median(check_seconds) * 1000:.0f} ms",
        "start to first diagnostics": f"{start_seconds * 1000:.0f} ms",
        "edit to diagnostics": format_time(diagnostics_seconds),
        "edit to completion": format_time(completion_seconds),
        f"memory before and after {edit_count:,} edits": (
            f"{initial_bytes / 1e6:.0f} MB, {final_bytes / 1e6:.0f} MB"
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path, nargs="+", help="site root directories")
    parser.add_argument("--rounds", type=int, default=5, help="runs of `check`")
    parser.add_argument("--edits", type=int, default=1000)
    arguments = parser.parse_args()
    for source in map(Path.resolve, arguments.sites):
        with tempfile.TemporaryDirectory() as temporary_directory:
            root = Path(temporary_directory, source.name).resolve()
            shutil.copytree(source, root, ignore=shutil.ignore_patterns(".nbcategory", ".git"))
            figures = asyncio.run(measure_site(root, arguments.rounds, arguments.edits))
        print(source.name, *(f"  {name}: {value}" for name, value in figures.items()), sep="\n")


if __name__ == "__main__":
    main()
