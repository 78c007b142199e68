"""The cache never changes a result."""

import json
import os
import shutil
import socketserver
import sys
import threading
import time
import zipfile

import pytest
from blog import Blog, generate_text, index_by_path, run_process
from in_process import audit_posts, run_audit, run_command

from pelican_nbcategory.content.posts import Post, ReadResult
from pelican_nbcategory.generators.detection import locate_site, open_generator
from pelican_nbcategory.loading import scanner
from pelican_nbcategory.loading.cache import CacheIndex
from pelican_nbcategory.loading.scanner import SiteScanner

pytestmark = pytest.mark.slow

MOVE_CLOCK = """
import datetime, os, types, pelican.contents
class clock(datetime.datetime):
    now = classmethod(lambda cls, tz=None: cls(int(os.environ["YEAR"]), 1, 1, tzinfo=tz))
pelican.contents.datetime = types.SimpleNamespace(datetime=clock, UTC=datetime.UTC)
"""
SPY_PLUGIN = (
    "from pelican import signals\n"
    "def note(article):\n"
    "    if type(article).__name__ == 'Article':\n"
    "        print(article.relative_source_path, file=open('rendered', 'a'))\n"
    "def register(): signals.content_object_init.connect(note)\n"
)


def list_cache_files(blog):
    return list((blog.root / ".nbcategory").glob("cache-*"))


def assert_warm_equals_cold(blog):
    warm = run_audit(blog)
    shutil.rmtree(blog.root / ".nbcategory")
    assert warm == run_audit(blog)
    return {post["path"]: post for post in warm["posts"]}


def test_cache_from_build_is_reused_by_check(blog):
    (blog.root / "spy.py").write_text(SPY_PLUGIN)
    blog.configure(
        "import datetime\nNOW = datetime.datetime.now()\nJINJA_FILTERS = {'f': lambda x: x}",
        PLUGINS=["spy", "nbcategory"],
        PLUGIN_PATHS=["."],
    )
    blog.build("-d", "-o", "elsewhere")
    assert len((blog.root / "rendered").read_text().split()) == 30
    (blog.root / "rendered").unlink()
    blog.write_post("birds0.md", "Birds", "Birds", tags="new")
    run_command(blog, "check")
    assert (blog.root / "rendered").read_text().split() == ["birds0.md"]


def test_cache_detects_edit_with_same_size_and_mtime(blog):
    blog.configure(CACHE_CONTENT=True, LOAD_CONTENT_CACHE=True)
    blog.build()
    file = blog.content / "baking0.md"
    status = file.stat()
    file.write_bytes(file.read_bytes().replace(b"Category: Baking", b"Category: Python"))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    blog.build()  # Pelican's own cache misses the edit
    assert assert_warm_equals_cold(blog)["baking0.md"]["verdict"] == "mismatch"


def test_cache_detects_rename_and_deletion(empty_blog):
    run_audit(empty_blog.write_posts(use_directories=True))
    (empty_blog.content / "Baking/baking0.md").rename(empty_blog.content / "Python/moved.md")
    (empty_blog.content / "Birds/birds0.md").unlink()
    posts = assert_warm_equals_cold(empty_blog)
    assert (len(posts), posts["Python/moved.md"]["verdict"]) == (29, "mismatch")


def test_cache_detects_changed_settings(empty_blog):
    run_audit(empty_blog.write_posts(use_directories=True))
    empty_blog.configure(USE_FOLDER_AS_CATEGORY=False)
    assert {post["category"] for post in audit_posts(empty_blog).values()} == {None}


def test_cache_detects_changed_local_plugin(blog):
    plugin = (
        "from pelican import signals\n"
        "def retitle(_, metadata): metadata['title'] = '{}'\n"
        "def register(): signals.article_generator_context.connect(retitle)\n"
    )
    blog.configure(PLUGINS=["titles"], PLUGIN_PATHS=["."])
    for title in ("one", "two"):
        (blog.root / "titles.py").write_text(plugin.format(title))
        assert audit_posts(blog)["birds0.md"]["title"] == title


def test_cache_detects_changed_package_versions(blog, tmp_path):
    run_audit(blog)
    (tmp_path / "packages/upgraded-99.dist-info").mkdir(parents=True)
    blog.run_cli("check", env={"PYTHONPATH": str(tmp_path / "packages")})
    assert len(list_cache_files(blog)) == 2


def test_cache_detects_changed_rst_include(blog):
    blog.write_file(
        "a.rst", "A\n===\n\n:date: 2024-01-01\n:category: Python\n\n.. include:: part.txt\n"
    )
    for topic, verdict in (("Python", "ok"), ("Baking", "mismatch")):
        blog.write_file("part.txt", generate_text(topic))
        assert audit_posts(blog)["a.rst"]["verdict"] == verdict


def test_cache_detects_changed_markdown_include(blog):
    (blog.root / "pull.py").write_text(
        "from markdown import Extension, preprocessors as p\n"
        "class Pull(p.Preprocessor):\n"
        "    def run(self, lines):\n"
        "        return [open('part').read() if x == '{!part!}' else x for x in lines]\n"
        "class Pulling(Extension):\n"
        "    def extendMarkdown(self, md): md.preprocessors.register(Pull(md), 'pull', 0)\n"
    )
    blog.configure(MARKDOWN={"extensions": ["pull:Pulling"]})
    blog.write_post("a.md", "Python", "Python", body="{!part!}", title="A")
    for topic, verdict in (("Python", "ok"), ("Baking", "mismatch")):
        (blog.root / "part").write_text(generate_text(topic))
        assert audit_posts(blog)["a.md"]["verdict"] == verdict


def test_cache_reuses_post_that_mentions_includes(blog):
    blog.write_post("a.md", "Python", "Python", body="Django has `{% include 'x' %}`.")
    blog.build()
    code = "import sys, pelican_nbcategory.cli as c; print(c.main(['check']), *sys.modules)"
    status, *modules = run_process([sys.executable, "-c", code], blog.root).stdout.split()
    assert status == "0"
    assert "numpy" in modules
    assert "markdown.extensions.meta" not in modules


def test_cache_counts_match_between_build_and_command(blog):
    snippets = ["#!/bin/sh\nls -l $HOME", "<?php echo 'a&b'; ?>", 'import os\n\tos.x("é")', "$ a"]
    for number, snippet in enumerate(snippets):
        body = f"{generate_text('Python', number)}\n\n```\n{snippet}\n```"
        blog.write_post(f"code{number}.md", "Python", "Python", body=body)

    def read_cache_after(read):
        read()
        with zipfile.ZipFile(*list_cache_files(blog)) as cache:
            contents = {name: cache.read(name) for name in cache.namelist()}
        contents["index.json"] = json.loads(contents["index.json"])[2] | {"signature": None}
        shutil.rmtree(blog.root / ".nbcategory")
        return contents

    assert read_cache_after(blog.build) == read_cache_after(blog.run_audit)


def test_cache_excludes_scheduled_post(blog):
    # The settings file moves Pelican's clock, and no setting or post changes between the runs.
    blog.configure(MOVE_CLOCK, WITH_FUTURE_DATES=False)
    blog.write_post("future.md", "Baking", "Baking", date="2100-01-01")
    for year, expected in (("2099", "draft"), ("2101", "published")):
        audit = json.loads(blog.run_cli("audit", "--format=json", env={"YEAR": year}).stdout)
        assert index_by_path(audit)["future.md"]["status"] == expected
    assert len(list_cache_files(blog)) == 1


@pytest.mark.parametrize("status", ["draft", "Draft", "DRAFT"])
def test_cache_includes_stated_draft(blog, status):
    file = blog.write_post("new.md", "Baking", status=status)
    generator = open_generator(locate_site(blog.root))
    with generator.enter_site():
        result = generator.read_post("new.md", file.read_bytes())
    assert (result.post.status, result.is_cacheable) == ("draft", True)


def test_cache_size_is_bounded(blog):
    for number in range(5):
        blog.configure(DEFAULT_CATEGORY=f"Default {number}")
        run_command(blog, "check")
    assert len(list_cache_files(blog)) == 3
    size = (newest := max(list_cache_files(blog), key=os.path.getmtime)).stat().st_size
    file = blog.write_post("a.md", "Baking", "Baking", body=" ".join(f"w{n}" for n in range(5000)))
    run_command(blog, "check")
    file.unlink()
    run_command(blog, "check")
    assert newest.stat().st_size < size + 1000  # File signatures can be added.
    kinds = {name.rpartition(".")[2] for name in zipfile.ZipFile(newest).namelist()}
    assert kinds == {"json", "txt", "int32"}


@pytest.mark.parametrize("damage", ["empty", "truncated", "flipped", "foreign", "directory"])
def test_cache_corruption_is_ignored(blog, damage, tmp_path):
    expected = run_audit(blog)
    (cache,) = list_cache_files(blog)
    original_bytes = cache.read_bytes()
    if damage == "foreign":
        other = Blog(tmp_path / "other", DEFAULT_METADATA={"status": "draft"}).write_posts()
        run_audit(other)
        shutil.copy(*list_cache_files(other), cache)
    elif damage == "directory":
        cache.unlink()
        cache.mkdir()
    else:
        flipped = original_bytes.replace(b'"published"', b'"publishes"', 1)
        cache.write_bytes(
            {"empty": b"", "truncated": original_bytes[:5000], "flipped": flipped}[damage]
        )
    assert run_audit(blog) == expected


READER_PLUGIN = """
import os, subprocess, functools
from pelican import signals
from pelican.readers import MarkdownReader
read_memoized = functools.cache(lambda name: open(name).read())
class Reader(MarkdownReader):
    def read(self, path):
        html, header = super().read(path)
        return {}, header
def add(readers): readers.reader_classes['md'] = Reader
def register(): signals.readers_init.connect(add)
"""


def use_reader(blog, html):
    (blog.root / "custom.py").write_text(READER_PLUGIN.format(html))
    blog.configure(PLUGINS=["custom", "nbcategory"], PLUGIN_PATHS=["."])


@pytest.mark.parametrize("first", ["build", "run_audit"])
def test_cache_detects_sidecar_changes(blog, first):
    use_reader(blog, "open(path + '.data').read() if os.path.exists(path + '.data') else html")
    getattr(blog, first)()
    for topic in ("Baking", "Cycling"):
        sidecar = blog.write_file("python0.md.data", generate_text(topic))
        assert audit_posts(blog)["python0.md"]["suggestions"][0]["category"] == topic
    sidecar.unlink()
    assert audit_posts(blog)["python0.md"]["verdict"] == "ok"


def test_cache_detects_changed_memoized_file(blog):
    use_reader(blog, "html + read_memoized('footer')")
    (blog.root / "footer").write_text("")
    blog.build()
    (blog.root / "footer").write_text(generate_text("Pottery"))
    assert_warm_equals_cold(blog)


@pytest.mark.skipif(os.name != "posix", reason="runs a shell script")
def test_cache_detects_changed_program_and_its_includes(blog, tmp_path):
    use_reader(blog, "html + subprocess.check_output(['converter', path], text=True)")
    (program := tmp_path / "converter").write_text(
        '#!/bin/sh\n! grep -q part.txt "$1" || cat part.txt'
    )
    program.chmod(0o755)
    installed = {"env": {"PATH": f"{tmp_path}:{os.environ['PATH']}"}}
    blog.write_post("a.md", "Python", "Python", body="include::part.txt[]", title="A")

    assert "converter" in blog.run_cli("check", status=2).stdout
    for topic, status in (("Python", 0), ("Baking", 1)):
        (blog.root / "part.txt").write_text(generate_text(topic))
        assert ("mismatch" in blog.run_cli("check", status=status, **installed).stdout) is bool(
            status
        )
    assert "nbcategory: 31 posts" in blog.build(**installed).stdout
    blog.run_cli("check", status=2)


def test_cache_detects_include_with_space_before_colons(blog):
    blog.write_file(
        "a.rst", "A\n===\n\n:date: 2024-01-01\n:category: Python\n\n.. include :: p.txt\n"
    )
    for topic, verdict in (("Python", "ok"), ("Baking", "mismatch")):
        blog.write_file("p.txt", generate_text(topic))
        assert audit_posts(blog)["a.rst"]["verdict"] == verdict


def test_cache_detects_include_when_build_runs_inside_import(tmp_path):
    blog = Blog(tmp_path / "my-packages").write_posts()
    blog.write_file(
        "a.rst", "A\n===\n\n:date: 2024-01-01\n:category: Python\n\n.. include:: p.txt\n"
    )
    blog.write_file("p.txt", generate_text("Python"))
    (blog.root / "make.py").write_text("import pelican; pelican.main([])")
    run_process([sys.executable, "-c", "import make"], blog.root)
    blog.write_file("p.txt", generate_text("Baking"))
    assert audit_posts(blog)["a.rst"]["verdict"] == "mismatch"


def test_cache_detects_changed_mtime_with_fs_dates(blog):
    blog.configure(DEFAULT_DATE="fs", WITH_FUTURE_DATES=False)
    file = blog.write_file("a.md", f"Title: A\nCategory: Baking\n\n{generate_text('Baking')}")
    assert audit_posts(blog)["a.md"]["status"] == "published"
    os.utime(file, (time.time() + 10**6,) * 2)
    assert audit_posts(blog)["a.md"]["status"] == "draft"


@pytest.mark.parametrize("layer", [None, "reader", "generator"])
def test_build_reads_each_post_once(blog, layer):
    (blog.root / "spy.py").write_text(
        "from pelican import signals\n"
        "def note(_, metadata): print(metadata['title'], file=open('rendered', 'a'))\n"
        "def register(): signals.article_generator_context.connect(note)\n"
    )
    blog.configure(PLUGINS=["spy", "nbcategory"], PLUGIN_PATHS=["."])
    blog.write_post("status.md", "Baking", status="secret")
    blog.write_post("skipped.md", "Baking", status="skip")
    blog.write_post("outside.md", "Baking", save_as="../x.html")
    blog.write_post("zone.md", "Baking", timezone="Nowhere")
    if layer:
        blog.configure(CACHE_CONTENT=True, LOAD_CONTENT_CACHE=True, CONTENT_CACHING_LAYER=layer)
        blog.build("-e", 'PLUGINS=["spy"]')
        (blog.root / "rendered").unlink()
    blog.build()
    titles = (blog.root / "rendered").read_text().splitlines()
    assert len(titles) == len(set(titles)) == 34
    build_audit = blog.read_saved_audit()
    shutil.rmtree(blog.root / ".nbcategory")
    assert run_audit(blog) == build_audit


def test_cache_excludes_post_with_network_dependency(blog):
    response = [""]

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.sendall(response[0].encode())

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        fetch_expression = (
            f"__import__('socket').create_connection({server.server_address}).makefile().read()"
        )
        use_reader(blog, f"{fetch_expression} if 'python0' in path else html")
        for topic in ("Baking", "Cycling"):
            response[0] = generate_text(topic)
            assert audit_posts(blog)["python0.md"]["suggestions"][0]["category"] == topic
        server.shutdown()


def test_read_post_is_not_cacheable_if_saved_during_read(tmp_path):
    (file := tmp_path / "a.md").write_text("old")

    def read(path, source):
        file.write_text("new")
        return ReadResult(Post(path, title=file.read_text()))

    generator = open_generator(locate_site(tmp_path, content="."))
    first_scan = SiteScanner(generator, CacheIndex([], {}))
    first_scan.add_entry(first_scan.read_post("a.md", read)[0])
    file.write_text("old")
    index = first_scan.build_manifest(["a.md"]).cache_index
    assert not SiteScanner(generator, index).is_cached("a.md")


@pytest.mark.skipif(os.name != "posix", reason="needs the POSIX ctime")
def test_is_cached_trusts_signature_until_file_is_written(tmp_path, monkeypatch):
    (file := tmp_path / "a.md").write_text("Title: Old\n\nText")
    status, generator = file.stat(), open_generator(locate_site(tmp_path, content="."))
    monkeypatch.setattr(scanner, "_MAX_CLOCK_SKEW_NANOSECONDS", -(10**9))
    first_scan = SiteScanner(generator, CacheIndex([], {}))
    first_scan.add_entry(first_scan.read_post("a.md")[0])
    index = first_scan.build_manifest(["a.md"]).cache_index
    with monkeypatch.context() as patch:
        patch.setattr(scanner, "compute_file_digest", None)
        assert SiteScanner(generator, index).is_cached("a.md")
    while file.stat().st_ctime_ns == status.st_ctime_ns:
        file.write_text("Title: New\n\nText")
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert not SiteScanner(generator, index).is_cached("a.md")
