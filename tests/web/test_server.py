"""The workbench's access checks and request validation."""

import json
from pathlib import Path

import pytest
from blog import snapshot_directory

pytestmark = pytest.mark.slow
DECISION = {"action": "file", "revision": 0, "posts": {"rye.md": ["Baking"]}}


@pytest.fixture
def server(empty_blog, start_workbench):
    """Fails the test if a file changes."""
    empty_blog.write_post("rye.md", "Baking", "Python")
    empty_blog.write_post("pip.md", "Python", "Python")
    empty_blog.write_file("pages/about.md", "Title: About\n\nNot a post.\n")
    (empty_blog.root / "notes.md").write_text("Title: Private\nDate: 2024-01-01\n\nNot a post.\n")
    server = start_workbench(empty_blog)
    before = snapshot_directory(empty_blog.root)
    yield server
    assert snapshot_directory(empty_blog.root) == before


def test_server_binds_loopback_with_new_token(server, empty_blog, start_workbench):
    other = start_workbench(empty_blog)
    assert len(server.root_path) > 30
    assert other.send_request("GET", server.root_path)[0] == 403
    if (table := Path("/proc/net/tcp")).exists():
        port = f":{int(server.host.split(':')[1]):04X}"
        rows = [line.split() for line in table.read_text().splitlines()]
        listening = [row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"]
        assert listening == [f"0100007F{port}"]


def test_request_without_token_is_forbidden(server):
    assert server.get_resource("")[0] == 200
    origin, root_path = f"http://{server.host}", server.root_path
    for prefix in ("/", "//", "/wrong/", root_path[:-2] + "/", root_path[:-1], "/%C3%A9/"):
        for name in ("", "terms", "view.js"):
            status, text = server.send_request("GET", prefix + name)
            assert (status, root_path[1:-1] in text) == (403, False)
        body = json.dumps(DECISION)
        assert server.send_request("POST", f"{prefix}decide", body, Origin=origin)[0] == 403


def test_request_with_other_host_is_forbidden(server):
    assert server.get_resource("", Host=server.host.replace("127.0.0.1", "localhost"))[0] == 200
    for host in ("example.org", server.host.replace("127.0.0.1", "example.org"), ""):
        assert server.get_resource("", Host=host)[0] == 403
        assert server.post_json("decide", DECISION, Host=host, Origin=f"http://{host}")[0] == 403


def test_request_with_other_origin_is_forbidden(server):
    for origin in ("http://example.org", "null", "http://127.0.0.1:1", f"https://{server.host}"):
        assert server.post_json("decide", DECISION, Origin=origin)[0] == 403
        assert server.get_resource("terms", Origin=origin)[0] == 403
    assert server.send_request("POST", f"{server.root_path}decide", json.dumps(DECISION))[0] == 403


def test_decide_requires_post_method(server):
    path, origin = f"{server.root_path}decide", f"http://{server.host}"
    for method, status in {"GET": 405, "PUT": 501, "DELETE": 501}.items():
        assert server.send_request(method, path, json.dumps(DECISION), Origin=origin)[0] == status


def test_files_other_than_posts_are_not_found(server, empty_blog):
    outside = str(empty_blog.root / "notes.md")
    for path in ("../notes.md", outside, "pages/about.md", "../pelicanconf.py", ""):
        assert server.submit_decision("file", posts={path: ["Baking"]})["missing_paths"] == [path]
        for name in ("excerpt", "post"):
            assert server.get_resource(f"{name}?path={path}")[0] == 404
    for name in ("../page.html", "page.html", "layout.html", "../../../pelicanconf.py"):
        assert server.get_resource(name)[0] == 404
    assert server.get_resource("diff?entry_id=../../notes")[0] != 200


def test_malformed_decision_is_rejected(server):
    for body in (
        [],
        DECISION | {"action": "erase"},
        DECISION | {"action": ["file"]},
        DECISION | {"taxonomy": "author"},
        DECISION | {"posts": ["rye.md"]},
        DECISION | {"posts": {"rye.md": []}},
        DECISION | {"posts": {"rye.md": [1]}},
        DECISION | {"url_policy": "any"},
        {"action": "rename", "old_names": ["Python"]},
    ):
        assert server.post_json("decide", body)[0] == 400
    assert server.post_json("decide", DECISION, Content_Length="9000000")[0] == 413
    assert server.submit_decision("file", posts={"rye.md": ["A\nStatus: draft"]})["is_error"]


@pytest.mark.parametrize("view", ["review", "posts", "categories", "tags", "history", "accuracy"])
def test_view_tolerates_invalid_parameters(server, view):
    query = "page=-1&sort=--x&queue=x&start_date=x&text=%22%00%ff&name=%ff&view=x&self=x"
    assert server.get_resource(f"{view}?{query}")[0] == 200
    assert server.get_resource(f"{view}?page=99")[0] == 200
