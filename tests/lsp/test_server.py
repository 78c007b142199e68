"""The server as a process, driven by pytest-lsp's client."""

import asyncio
import json
import re
import sys

import pytest
import pytest_asyncio
from blog import generate_text, snapshot_directory
from generator_sites import GeneratorSite
from lsprotocol import types
from pytest_lsp import ClientServerConfig, client_capabilities

pytestmark = [pytest.mark.slow, pytest.mark.asyncio]
TIMEOUT_SECONDS = 60


def format_post(header, topic="Baking"):
    return f"Title: New post\nDate: 2024-02-01\n{header}\n\n{generate_text(topic)}\n"


async def wait_until(condition):
    async with asyncio.timeout(TIMEOUT_SECONDS):
        while not condition():
            await asyncio.sleep(0.01)


class Document:
    """A buffer in the client. Its positions are in UTF-16 code units."""

    def __init__(self, client, file):
        self.client, self.uri, self.version, self.text = client, file.as_uri(), 0, None
        self.identifier = types.TextDocumentIdentifier(self.uri)

    async def set_text(self, text):
        """Open or change the buffer, and return its diagnostics. A "|" marks the cursor."""
        lines = re.split(r"\r\n|\n", text.partition("|")[0])
        self.cursor = types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)
        self.text, self.version = text.replace("|", ""), self.version + 1
        self.client.diagnostics.pop(self.uri, None)
        if self.version == 1:
            item = types.TextDocumentItem(self.uri, "markdown", self.version, self.text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            identifier = types.VersionedTextDocumentIdentifier(self.version, self.uri)
            change = types.TextDocumentContentChangeWholeDocument(self.text)
            params = types.DidChangeTextDocumentParams(identifier, [change])
            self.client.text_document_did_change(params)
        await wait_until(lambda: self.uri in self.client.diagnostics)
        return list(self.client.diagnostics[self.uri])

    def get_codes(self):
        return [diagnostic.code for diagnostic in self.client.diagnostics[self.uri]]

    async def complete(self):
        params = types.CompletionParams(self.identifier, self.cursor)
        result = await self.client.text_document_completion_async(params)
        items = sorted(result.items, key=lambda item: item.sort_text) if result else []
        return {item.label: item for item in items}

    async def hover(self):
        params = types.HoverParams(self.identifier, self.cursor)
        result = await self.client.text_document_hover_async(params)
        return result and result.contents.value

    async def list_actions(self):
        """Return the text after each code action, by title."""
        text_range = types.Range(self.cursor, self.cursor)
        params = types.CodeActionParams(self.identifier, text_range, types.CodeActionContext([]))
        texts = {}
        for action in await self.client.text_document_code_action_async(params) or ():
            changes = action.edit.document_changes
            (edit,) = changes[0].edits if changes else action.edit.changes[self.uri]
            texts[action.title] = self.apply_edit(edit)
        return texts

    def apply_edit(self, edit):
        before, _, after = self.split_text(edit.range)
        return before + edit.new_text + after

    def split_text(self, text_range):
        lines = [line.encode("utf-16-le") for line in re.findall(r"[^\n]*\n?", self.text)]
        start, end = (
            len(b"".join(lines[: position.line])) + 2 * position.character
            for position in (text_range.start, text_range.end)
        )
        encoded = b"".join(lines)
        parts = encoded[:start], encoded[start:end], encoded[end:]
        return [part.decode("utf-16-le") for part in parts]


@pytest_asyncio.fixture
async def start_server():
    clients = []

    async def start_server(root, *arguments, editor="visual-studio-code"):
        command = [sys.executable, "-m", "pelican_nbcategory", "lsp", *arguments]
        clients.append(client := await ClientServerConfig(server_command=command).start())
        capabilities = client_capabilities(editor)
        capabilities.general = None  # The default position encoding is UTF-16.
        root_uri = root and root.as_uri()
        await client.initialize_session(types.InitializeParams(capabilities, root_uri=root_uri))
        return client

    yield start_server
    for client in clients:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            await client.shutdown_session()
            await client.stop()
        assert client.error is None


async def test_diagnostics_equal_check_after_saving(blog, start_server):
    file = blog.content / "python0.md"
    document = Document(await start_server(blog.root), file)
    assert await document.set_text(file.read_text()) == []
    for header, code, term in [
        ("Category: Python", "mismatch", "Python"),
        ("Category: Bakng", "misspelt", "Bakng"),
        ("Category:", "missing", "Category:"),
        ("Status: draft", "draft", "Title: New post"),
    ]:
        (diagnostic,) = await document.set_text(format_post(header))
        assert (diagnostic.code, document.split_text(diagnostic.range)[1]) == (code, term)
        assert (diagnostic.severity == types.DiagnosticSeverity.Hint) is (code == "draft")
        file.write_text(document.text)
        (post,) = json.loads(blog.run_cli("check", file, "--format=json", status=None).stdout)[
            "posts"
        ]
        assert (diagnostic.message, diagnostic.range.start.line + 1) == (
            post["message"],
            post["line"],
        )
    document.client.text_document_did_close(types.DidCloseTextDocumentParams(document.identifier))
    await wait_until(lambda: not document.get_codes())


async def test_completion_and_hover_follow_buffer_text(blog, start_server):
    for number in range(8):
        blog.write_post(f"rye{number}.md", "Baking", "Baking", tags="bread, oven")
        blog.write_post(f"pip{number}.md", "Python", "Python", tags="code")
    document = Document(await start_server(blog.root), blog.content / "new.md")
    await document.set_text(format_post("Category: |", "Cycling"))
    assert next(iter(await document.complete())) == "Cycling"

    await document.set_text(format_post("Category: Ba|"))
    items = await document.complete()
    assert next(iter(items)) == "Baking"
    assert items.keys() == {"Baking", "Python", "Cycling", "Birds"}
    assert re.fullmatch(r"9\d%, 20 posts", items["Baking"].detail)
    assert document.apply_edit(items["Baking"].text_edit) == format_post("Category: Baking")

    await document.set_text(format_post("Category: Baking\nTags: oven, |"))
    assert list(await document.complete()) == ["bread", "code"]
    await document.set_text(format_post("Category: Baking\nTags: ov|en"))
    assert await document.hover() == "oven: 9 published posts"

    await document.set_text(format_post("Category: Pyt|hon"))
    hover = await document.hover()
    assert hover.startswith("Python: 18 published posts\n\nmismatch: ")
    assert re.search(r"For Baking: .*\b(dough|flour|oven|yeast|crust|loaf)\b", hover)

    await document.set_text(format_post("Category: Baking") + "Category: |")
    assert (await document.complete(), await document.hover()) == ({}, None)
    assert not document.client.messages


async def test_completion_offers_only_allowed_categories(blog, start_server):
    blog.configure(NBCATEGORY_ALLOWED=["Python", "Baking", "Travel"])
    document = Document(await start_server(blog.root), blog.content / "new.md")
    await document.set_text(format_post("Category: |"))
    assert list(await document.complete()) == ["Baking", "Python", "Travel"]


@pytest.mark.parametrize("editor", ["visual-studio-code", "neovim"])
async def test_code_actions_edit_buffer_and_write_nothing(blog, start_server, editor):
    for number in range(20):
        blog.write_post(f"rye{number}.md", "Baking", "Baking", title=f"Rye {number}", tags="rye")
        blog.write_post(f"pip{number}.md", "Python", "Python", title=f"Pip {number}", tags="pip")
    before = snapshot_directory(blog.content)
    document = Document(await start_server(blog.root, editor=editor), blog.content / "new.md")
    await document.set_text(format_post("Category: |Python").replace("\n", "\r\n"))
    actions = await document.list_actions()
    assert actions["File under Baking instead of Python"] == document.text.replace(
        "Python", "Baking"
    )
    assert await document.set_text(actions["Keep in Python"]) == []

    await document.set_text(format_post("Category: Bakng|").replace("New post", "Rye again"))
    actions = await document.list_actions()
    assert actions["Correct Bakng to Baking"] == document.text.replace("Bakng", "Baking")
    assert "\nTags: rye\n" in actions["Add the tag rye"]

    await document.set_text(format_post("Category: |Cycling", "Cycling"))
    assert await document.list_actions() == {}
    assert snapshot_directory(blog.content) == before


async def test_code_action_pins_published_url(blog, start_server):
    blog.configure(ARTICLE_URL="{category}/{slug}.html", ARTICLE_SAVE_AS="{category}/{slug}.html")
    file = blog.write_file("new.md", format_post("Category: Python"))
    document = Document(await start_server(blog.root), file)
    await document.set_text(format_post("Category: |Python"))
    title, text = next(iter((await document.list_actions()).items()))
    assert title.endswith("(pins the current URL, python/new-post.html)")
    file.write_text(text)
    blog.build()
    assert "category/baking.html" in (blog.root / "output/python/new-post.html").read_text()


@pytest.mark.parametrize(
    ("settings_file", "pattern", "header"),
    [
        ("hugo.toml", "content/posts/{}.md", '+++\ntitle = "T"\ncategories = ["語😀", "{}"]\n+++'),
        ("hugo.toml", "content/posts/{}.md", '{{"title": "😀\u2028", "categories": ["{}"]}}'),
        ("_config.yml", "_posts/2024-01-01-{}.md", "---\ntitle: T\ncategories: 語😀 {}\n---"),
    ],
    ids=["toml", "json", "yaml"],
)
async def test_positions_with_cjk_emoji_and_crlf(
    tmp_path, start_server, settings_file, pattern, header
):
    site = GeneratorSite(tmp_path / "site").write_posts(pattern)
    site.write_file(
        settings_file, 'baseURL = "/"' if "hugo" in settings_file else "permalink: /:title"
    )

    def format_text(category):
        return f"{header.format(category)}\n{generate_text('Baking')}\n".replace("\n", "\r\n")

    document = Document(await start_server(site.root), site.root / pattern.format("new"))
    (diagnostic,) = await document.set_text(format_text("Bak|ng"))
    assert (diagnostic.code, document.split_text(diagnostic.range)[1]) == ("misspelt", "Bakng")
    completion = next(iter((await document.complete()).values()))
    assert document.apply_edit(completion.text_edit) == format_text("Baking")
    assert (await document.list_actions())["Correct Bakng to Baking"] == format_text("Baking")


async def test_incomplete_headers_keep_completion_working(tmp_path, start_server):
    site = GeneratorSite(tmp_path / "site").write_posts("content/posts/{}.md")
    site.write_file("hugo.toml", 'baseURL = "/"')
    document = Document(await start_server(site.root), site.root / "content/posts/baking0.md")
    line = 'categories: ["Baking", Birds]'
    for length in range(len(line) + 1):
        await document.set_text(f"---\ntitle: T\n{line[:length]}|\n---\n{generate_text('Cycling')}")
        labels = list(await document.complete())
        assert labels[:1] == (["Cycling"] if 11 <= length < len(line) and length != 21 else [])
        await document.hover()
        await document.list_actions()
    for text in ("|", "---|", "---\ncategories: [|\n---\n", "\0|\ud7ff"):
        await document.set_text(text)
        await document.complete()
    assert not document.client.messages


async def test_server_follows_other_posts_and_settings(blog, start_server):
    client = await start_server(blog.root)
    document = Document(client, blog.content / "new.md")
    await document.set_text(format_post("Category: Potery", "Pottery"))
    assert document.get_codes() == []
    blog.write_posts({"Pottery": 8})
    await wait_until(lambda: document.get_codes() == ["misspelt"])

    blog.configure("raise SystemExit('half-saved')")
    await wait_until(lambda: client.messages)
    await document.set_text(format_post("Category: Pottery", "Pottery"))
    blog.configure(NBCATEGORY_ALLOWED=["Baking"])
    await wait_until(lambda: document.get_codes() == ["unlisted"])
    assert ["half-saved" in message.message for message in client.messages] == [True]


async def test_server_recovers_from_broken_settings_and_isolates_output(blog, start_server):
    blog.configure("broken(")
    client = await start_server(blog.root)
    document = Document(client, blog.content / "new.md")
    assert await document.set_text(format_post("Category: |Python")) == []
    assert await document.complete() == {}
    assert "SyntaxError" in client.messages[0].message
    blog.configure(
        "import os, sys\n"
        "print('Content-Length: 5', end='\\r\\n\\r\\n', file=sys.__stdout__, flush=True)\n"
        "os.write(1, b'Content-Length: 9\\r\\n\\r\\n')\n"
        "sys.stdin.read()\n"
    )
    await wait_until(lambda: document.get_codes() == ["mismatch"])


@pytest.mark.parametrize("root_name", ["site/content", "", None])
async def test_server_loads_no_site_outside_its_root(blog, start_server, tmp_path, root_name):
    blog.configure(f"open({str(tmp_path / 'executed')!r}, 'w').close()")
    client = await start_server(None if root_name is None else tmp_path / root_name)
    document = Document(client, blog.content / "new.md")
    assert await document.set_text(format_post("Category: |Python")) == []
    assert await document.complete() == {}
    assert not (tmp_path / "executed").exists()
    assert len(client.log_messages) == (root_name is not None)


async def test_settings_option_and_files_outside_site(blog, start_server, tmp_path):
    client = await start_server(tmp_path, "-s", "site/pelicanconf.py")
    for path, codes in [
        ("site/content/new.md", ["mismatch"]),
        ("site/content/pages/about.md", []),
        ("site/README.md", []),
    ]:
        document = Document(client, tmp_path / path)
        await document.set_text(format_post("Category: |Python"))
        assert (document.get_codes(), bool(await document.complete())) == (codes, bool(codes))
    assert not client.messages
