import ast

import pytest

from suitesmith import dependencies
from suitesmith.dependencies import LIBRARY, files_used_by


def used(tmp_path, text):
    (script := tmp_path / "script.py").write_text(text)
    return {file.relative_to(LIBRARY).as_posix() for file in files_used_by(script)}


@pytest.mark.parametrize(
    "text",
    [
        "from suitesmith.records.example import Example",
        "from suitesmith.records import (\n    example as rows,  # A comment.\n)",
        "def main():\n    import suitesmith.records.example\n",
        "load('suitesmith.records.example:Example')",
    ],
)
def test_each_way_to_name_a_module_leads_to_it_and_to_its_imports(tmp_path, text):
    assert used(tmp_path, text) == {"records/example.py", "records/task.py"}


def test_a_name_that_a_package_passes_on_leads_only_to_its_own_module(tmp_path):
    assert used(tmp_path, "from suitesmith.sandbox import Sandbox") == {"sandbox/grants.py"}


def test_marked_imports_plumbing_and_other_packages_are_not_followed(tmp_path):
    text = "from suitesmith.records import task  # untracked: why\nfrom json import loads\n"
    assert used(tmp_path, text + "from suitesmith.errors import InputError\n") == set()


def test_the_patterns_miss_no_import_that_the_parser_finds():
    for file in LIBRARY.rglob("*.py"):
        text = file.read_text()
        found = {name for *_, name in dependencies._imported_names(text, "suitesmith.a.b.c")}
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.ImportFrom):
                lines = "".join(text.split("\n")[node.lineno - 1 : node.end_lineno])
                assert "# untracked" in lines or {a.name for a in node.names} <= found, file
