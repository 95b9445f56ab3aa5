"""No test runs the scripts in benchmarks/, so a rename could break one unseen."""

import ast
import pkgutil
from pathlib import Path

import pytest

SCRIPTS = sorted((Path(__file__).parents[1] / "benchmarks").glob("*.py"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_every_name_that_a_script_takes_from_us_exists(script):
    nodes = list(ast.walk(ast.parse(script.read_text())))
    imported = {
        alias.asname or alias.name: pkgutil.resolve_name(f"{node.module}.{alias.name}")
        for node in nodes
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("suitesmith")
        for alias in node.names
    }
    missing = [
        ast.unparse(node)
        for node in nodes
        if isinstance(node, ast.Attribute)
        and type(module := imported.get(ast.unparse(node.value))) is type(ast)
        and not hasattr(module, node.attr)
    ]
    assert not missing
