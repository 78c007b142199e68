"""A build audits in a worker process."""

import json
import os
import sys

import pytest
from blog import index_by_path, run_process
from in_process import run_audit

pytestmark = pytest.mark.slow

BUILD = "import os, sys, pelican\n{}\npelican.main(['content'])\nprint('numpy' in sys.modules)"
KILL_WORKER = """
import subprocess
processes, start = [], subprocess.Popen
subprocess.Popen = lambda *a, **k: processes.append(start(*a, **k)) or processes[-1]
def kill(*_, **__): processes[0].kill()
pelican.signals.{}.connect(kill)
"""


@pytest.fixture
def blog(blog):
    blog.write_post("wrong.md", "Baking", "Python", slug="wrong")
    return blog


def run_build_script(blog, code):
    """Run `code` and then a build. Return the log, and whether NumPy was imported."""
    *log, imported_numpy = run_process(
        [sys.executable, "-c", BUILD.format(code)], blog.root
    ).stdout.splitlines()
    return "\n".join(log), imported_numpy == "True"


def use_template(blog, text):
    blog.configure(THEME_TEMPLATES_OVERRIDES=["templates"])
    (blog.root / "templates").mkdir()
    (blog.root / "templates/article.html").write_text(text)


@pytest.mark.parametrize("setup_code", ["", "os.process_cpu_count = lambda: 1"])
def test_build_process_never_imports_numpy(blog, setup_code):
    blog.configure(NBCATEGORY_AUDIT_SAVE_AS="audit.html")
    use_template(blog, "{{ article.nbcategory.verdict }}")
    for _cold_then_warm in range(2):
        log, imported_numpy = run_build_script(blog, setup_code)
        assert "wrong.md: mismatch" in log
        assert not imported_numpy


def test_worker_never_imports_pelican(tmp_path):
    code = "import sys, pelican_nbcategory.plugin.worker; print('pelican' in sys.modules)"
    assert run_process([sys.executable, "-c", code], tmp_path).stdout.strip() == "False"


@pytest.mark.parametrize(
    "setup_code",
    [
        pytest.param("sys.executable = 'no-such-python'", id="cannot start"),
        pytest.param(KILL_WORKER.format("article_generator_finalized"), id="killed early"),
        pytest.param(KILL_WORKER.format("article_generator_preread"), id="killed at once"),
    ],
)
def test_worker_failure_is_reported_and_removes_stale_audit(blog, setup_code):
    run_audit(blog)
    use_template(blog, "{{ article.nbcategory is defined }}")
    log, imported_numpy = run_build_script(blog, setup_code)
    assert "nbcategory: the audit" in log
    assert not imported_numpy
    assert (blog.root / "output/wrong.html").read_text() == "False"
    assert not (blog.root / ".nbcategory/audit.json").exists()


def test_worker_traceback_is_shown_with_debug(blog, tmp_path):
    (tmp_path / "numpy.py").write_text("def explode(): raise OSError\nexplode()")
    options = {"env": {"PYTHONPATH": str(tmp_path)}}
    assert "explode" not in blog.build(**options).stdout
    assert "explode" in blog.build("--debug", **options).stdout


def test_result_descriptor_gives_json_post_or_undefined(blog):
    blog.write_post("old.md", "Baking", "Baking", slug="old")
    blog.configure(NBCATEGORY_EXCLUDE=["old.md"])
    use_template(blog, "{{ article.nbcategory|tojson if article.nbcategory is defined else 0 }}")
    blog.build()
    rendered_post = json.loads((blog.root / "output/wrong.html").read_bytes())
    assert rendered_post == index_by_path(blog.read_saved_audit())["wrong.md"]
    assert (blog.root / "output/old.html").read_text() == "0"


def test_close_finishes_audit_after_write_failure(blog):
    use_template(blog, "{{ 1 / 0 }}")
    blog.build(status=1)
    assert index_by_path(blog.read_saved_audit())["wrong.md"]["verdict"] == "mismatch"


@pytest.mark.skipif(os.name != "posix", reason="waits for any child process")
def test_close_reaps_workers_after_read_failure(blog):
    code = """
def fail(_): raise ValueError
pelican.signals.article_generator_pretaxonomy.connect(fail)
for _ in range(3):
    try: pelican.Pelican(pelican.read_settings('pelicanconf.py')).run()
    except ValueError: pass
pelican.signals.article_generator_pretaxonomy.disconnect(fail)
pelican.main(['content'])
try: os.waitpid(-1, os.WNOHANG)
except ChildProcessError: print('no children')
"""
    log, _ = run_build_script(blog, code)
    assert "no children" in log
