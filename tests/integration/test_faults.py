"""No fault loses a post, leaves a partial file or causes a wrong verdict."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import pytest
from blog import (
    INTERRUPTED_CLI_TEMPLATE,
    generate_text,
    index_by_path,
    run_process,
    snapshot_directory,
)
from in_process import audit_posts, run_audit

pytestmark = pytest.mark.slow
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX resource limits")
KILLED = INTERRUPTED_CLI_TEMPLATE.format("os.truncate(arguments[0], 10); os._exit(9)")


def set_resource_limit(kind, value):
    import resource

    return {"preexec_fn": lambda: resource.setrlimit(getattr(resource, kind), (value, value))}


@pytest.fixture
def blog(blog):
    blog.write_post("wrong.md", "Baking", "Python")
    return blog


def test_audit_with_unwritable_state_directory(blog):
    (blog.root / ".nbcategory").write_text("in the way")
    log = blog.build("--fatal", "warnings").stdout
    assert "Could not write the audit" in log
    assert "wrong.md: mismatch" in log
    assert "31 articles" in log
    assert "mismatch" in blog.run_cli("check", status=1).stdout
    assert "Could not write the audit" in blog.run_cli("audit", status=2).stderr


@posix_only
def test_commands_with_full_disk(blog):
    full, before = set_resource_limit("RLIMIT_FSIZE", 100), snapshot_directory(blog.content)
    options = full | {"env": {"PYTHONDONTWRITEBYTECODE": "1"}}
    assert "mismatch" in blog.run_cli("check", status=1, **options).stdout
    assert "Could not write" in blog.run_cli("audit", status=2, **options).stderr
    assert (
        "Nothing was changed"
        in blog.run_cli("apply", "content/wrong.md", status=2, **options).stderr
    )
    assert snapshot_directory(blog.content) == before
    assert set(snapshot_directory(blog.root / ".nbcategory")) <= {".gitignore", "undo/lock"}


@pytest.mark.parametrize("write", [1, 2, 3, 4])
def test_audit_killed_during_write(blog, write):
    run_process([sys.executable, "-c", KILLED, write, "audit"], blog.root, status=9)
    files = snapshot_directory(blog.root / ".nbcategory")
    assert all(len(data) > 10 for name, data in files.items() if not name.endswith(".tmp"))
    assert audit_posts(blog)["wrong.md"]["verdict"] == "mismatch"


def test_apply_killed_during_write(blog):
    expected, before = run_audit(blog), (blog.content / "wrong.md").read_bytes()
    run_process([sys.executable, "-c", KILLED, 2, "apply", "content/wrong.md"], blog.root, status=9)
    assert (blog.content / "wrong.md").read_bytes() == before
    assert run_audit(blog) == expected


def test_concurrent_checks_and_build(blog):
    with ThreadPoolExecutor(3) as pool:
        checks = [pool.submit(blog.run_cli, "check", status=1) for _ in range(2)]
        pool.submit(blog.build).result()
    assert (
        checks[0].result().stdout
        == checks[1].result().stdout
        == blog.run_cli("check", status=1).stdout
    )
    assert blog.read_saved_audit() == run_audit(blog)


def test_audit_with_symlink_cycles(blog):
    expected = run_audit(blog)
    for directory, target in (("a", "../b"), ("b", "../a"), ("c", ".."), ("d", "../..")):
        (blog.content / directory).mkdir()
        (blog.content / directory / "link").symlink_to(target, target_is_directory=True)
    assert run_audit(blog) == expected
    (blog.content / "self.md").symlink_to("self.md")
    assert audit_posts(blog)["self.md"]["verdict"] == "unreadable"


def test_autoreload_rebuilds_once_per_change(blog):
    # Pelican 4.10's watcher takes its own default pattern to match every file.
    blog.configure(NBCATEGORY_FAIL_ON=["mismatch"], IGNORE_FILES=[])
    server = subprocess.Popen(
        [sys.executable, "-u", "-m", "pelican", "content", "--autoreload"],
        cwd=blog.root,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )
    lines = Queue()
    threading.Thread(
        target=lambda: [lines.put(line) for line in server.stdout], daemon=True
    ).start()

    def get_verdict_after(change):
        change()
        while not lines.get(timeout=60).startswith("Done"):
            pass
        threading.Event().wait(2)  # for the watcher to start, or a loop to show
        assert not any(lines.get().startswith("Done") for _ in range(lines.qsize()))
        return index_by_path(blog.read_saved_audit()).get("wrong.md", {}).get("verdict")

    try:
        assert get_verdict_after(lambda: None) == "mismatch"
        assert get_verdict_after(lambda: blog.write_post("wrong.md", "Baking", "Baking")) == "ok"
        assert get_verdict_after((blog.content / "wrong.md").unlink) is None
    finally:
        server.kill()
        server.wait()


@posix_only
def test_large_posts_under_memory_limit(blog):
    page = '<html><head><title>{}</title><meta name="date" content="2024-01-01">'
    page += '<meta name="category" content="Baking"></head><body>{}</body></html>'
    blog.write_file("large.html", page.format("Large", generate_text("Baking", length=1_000_000)))
    blog.write_file("huge.html", page.format("Huge", "word " * 4_100_000))
    limit_options = set_resource_limit("RLIMIT_AS", 2 * 10**9) | {
        "env": {"OPENBLAS_NUM_THREADS": "1"}
    }
    log = blog.build(**limit_options).stdout
    assert "huge.html: unjudged: it is over the limit of 20 MB" in log
    assert "33 articles" in log
    assert index_by_path(blog.read_saved_audit())["large.html"]["verdict"] == "ok"
    assert (
        "over the limit"
        in blog.run_cli("check", "content/huge.html", status=1, **limit_options).stdout
    )


def test_build_continues_above_category_limit(blog):
    blog.build()
    blog.configure(CATEGORY_SAVE_AS="", ARTICLE_SAVE_AS="", THEME_TEMPLATES_OVERRIDES=["."])
    (blog.root / "index.html").write_text("{{ articles[0].nbcategory is defined }}")
    for number in range(1002):
        blog.write_post(f"{number}.md", "Baking", f"Topic {number // 2}", body="text")
    assert "the limit is 500" in blog.build().stdout
    assert not (blog.root / ".nbcategory/audit.json").exists()
    assert (blog.root / "output/index.html").read_text() == "False"
    assert "the limit is 500" in blog.run_cli("check", status=2).stderr


SLOW_PLUGIN = """
import multiprocessing, os, time
from pelican import signals
def wait(_):
    time.sleep(0.08)
    if multiprocessing.parent_process():
        open('by-worker', 'a').write('x')
        {}
def register(): signals.article_generator_preread.connect(wait)
"""


@pytest.mark.skipif(os.process_cpu_count() < 2, reason="one core gets no workers")
@pytest.mark.parametrize(("worker_statement", "min_read_count"), [("pass", 8), ("os._exit(1)", 1)])
def test_parallel_read_matches_serial_read(blog, worker_statement, min_read_count):
    (blog.root / "slow.py").write_text(SLOW_PLUGIN.format(worker_statement))
    expected = blog.run_audit()
    blog.configure(PLUGINS=["slow"], PLUGIN_PATHS=["."])
    assert blog.run_audit() == expected
    assert len((blog.root / "by-worker").read_text()) >= min_read_count


@pytest.mark.parametrize("module", ["random", "queue", "csv", "numbers", "zipfile", "winreg"])
def test_site_script_does_not_shadow_standard_module(blog, module):
    (blog.root / f"{module}.py").write_text("open('ran', 'w')")
    blog.configure("import sys\nsys.path.insert(0, '.')")
    scripts = os.path.dirname(sys.executable)
    assert "wrong.md: mismatch" in run_process([f"{scripts}/pelican", "content"], blog.root).stdout
    run_process([f"{scripts}/nbcategory", "audit"], blog.root)
    assert not (blog.root / "ran").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="the limit is Linux's")
def test_build_survives_tight_memory_limit(blog):
    limit_options = set_resource_limit("RLIMIT_AS", 130_000 * 1024)
    blog.build("-e", "PLUGINS=[]", "-o", "plain", **limit_options)
    assert "nbcategory: " in blog.build(**limit_options).stdout
    assert snapshot_directory(blog.root / "output") == snapshot_directory(blog.root / "plain")
