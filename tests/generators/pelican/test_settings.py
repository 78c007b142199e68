import pytest
from in_process import run_command


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("import json; json.loads('')", "JSONDecodeError"),
        ("raise SystemExit('stop')", "stop"),
        ("A = (", "SyntaxError"),
        ("import no_such_package", "needs no_such_package"),
    ],
)
def test_translate_settings_errors_names_raising_file(empty_blog, statement, expected):
    (empty_blog.root / "local.py").write_text(f"\n{statement}")
    empty_blog.configure("import sys\nsys.path.append('.')\nfrom local import *")
    stderr = run_command(empty_blog, "check", status=2).stderr
    assert "(at local.py:2)" in stderr
    assert expected in stderr
    assert "Traceback" not in stderr


def test_settings_error_has_traceback_with_debug(empty_blog, monkeypatch):
    monkeypatch.setenv("NBCATEGORY_DEBUG", "1")
    empty_blog.configure("def compute_ratio(): return 1 / 0\ncompute_ratio()")
    stderr = run_command(empty_blog, "check", status=2).stderr
    assert "Traceback" in stderr
    assert "in compute_ratio" in stderr
