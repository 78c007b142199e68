"""Rules that the import-linter contracts in pyproject.toml cannot express."""

import ast
import re

from blog import ROOT

PACKAGE = ROOT / "pelican_nbcategory"


def test_application_layer_has_no_terminal_or_working_directory():
    files = list((PACKAGE / "application").glob("*.py"))
    pattern = re.compile(r"argparse|\bprint\(|sys\.std|chdir|\bcwd\b")
    assert files
    assert [file.name for file in files if pattern.search(file.read_text("utf-8"))] == []


def test_functions_contain_no_imports():
    nested_imports = []
    for file in PACKAGE.rglob("*.py"):
        for statement in ast.parse(file.read_bytes()).body:
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                nested_imports += [
                    f"{file.name}:{node.lineno}"
                    for node in ast.walk(statement)
                    if isinstance(node, ast.Import | ast.ImportFrom)
                ]
    assert nested_imports == []
