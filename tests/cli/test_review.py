"""`review --web` as a process."""

import os
import socket
import time
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest
from blog import snapshot_directory
from in_process import run_command
from served import WorkbenchProcess

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="needs SIGINT")]
POSTS = {"wrong.md": ["Baking"]}


@pytest.fixture
def start_process(untidy_blog, request):
    def start_process(*arguments, **options):
        server = WorkbenchProcess(untidy_blog, *arguments, **options)
        request.addfinalizer(server.stop)
        return server

    return start_process


@pytest.fixture
def recording_browser(tmp_path):
    """A script that writes its arguments to the file of the same name with the suffix .txt."""
    script = tmp_path / "browser"
    script.write_text('#!/bin/sh\necho "$@" >"$0.tmp" && mv "$0.tmp" "$0.txt"\n')
    script.chmod(0o755)
    return script


def test_review_passes_token_in_private_file(start_process, recording_browser, browser):
    server = start_process("--from", "Birds", browser=str(recording_browser))
    argument_file, deadline = recording_browser.with_suffix(".txt"), time.monotonic() + 60
    while not argument_file.exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    file_url = argument_file.read_text().strip()
    file = url2pathname(urlsplit(file_url).path)
    assert server.root_path.split("/")[1] not in file_url
    assert os.stat(file).st_mode & 0o077 == 0
    with browser.new_page() as page:
        page.goto(file_url, wait_until="commit")
        assert page.inner_text("#result-count") == "3 posts"
    server.interrupt()
    assert not os.path.exists(file)


def test_review_interrupt_saves_current_audit(start_process, untidy_blog):
    server = start_process()
    server.submit_decision("file", posts=POSTS)
    host, port = server.host.split(":")
    with socket.create_connection((host, int(port))):  # Browsers keep idle connections open.
        assert "1 decision made" in server.interrupt()
    assert server.process.returncode == 0
    assert untidy_blog.read_saved_audit() == untidy_blog.run_audit()


def test_review_dry_run_on_given_port(start_process, untidy_blog, recording_browser):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        refusal = run_command(untidy_blog, "review", "--port", port, status=2)
        assert f"Could not listen on port {port}" in refusal.stderr
    before = snapshot_directory(untidy_blog.content)
    arguments = ("--dry-run", "--no-browser", "--port", str(port))
    server = start_process(*arguments, browser=str(recording_browser))
    assert server.host == f"127.0.0.1:{port}"
    assert "nothing is saved" in server.startup_message
    assert "saved at once" not in server.get_resource("")[1]
    assert server.submit_decision("file", posts=POSTS)["message"].startswith("Dry run")
    assert "Nothing was written" in server.interrupt()
    assert snapshot_directory(untidy_blog.content) == before
    assert not recording_browser.with_suffix(".txt").exists()
