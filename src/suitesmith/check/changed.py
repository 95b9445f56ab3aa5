"""For `check --since`: the tests that were added or changed."""

import ast
from collections.abc import Iterator
from pathlib import Path

from suitesmith.mutants import parse
from suitesmith.records.task import Project
from suitesmith.runner.pytest_settings import pytest_settings
from suitesmith.score.changes import Changes
from suitesmith.suites.syntax import Function, last_name, names_in


def changed_tests(project: Project, revision: str) -> dict[str, set[str]]:
    """Map each test file to its new or changed definitions, and the definitions that use them."""
    changes, settings = Changes(project, revision), pytest_settings(Path(project.root))
    edited, found = changes.edited_names(), {}
    for path in sorted(changes.before.keys() & changes.head.keys()):
        if settings.is_test_file(Path(path)):
            changed = {name.replace(".", "::") for name in edited.get(path, ())}
            for each in filter(changes.is_at_head, changes.edited):
                if each.path == path and isinstance(each.node, ast.Assign) and not each.function:
                    changed.update(names_in(each.node, ast.Store))
            if changed := _with_users(changed, parse(changes.head[path].source, path)):
                found[path] = changed
    return found


def _with_users(changed: set[str], tree: ast.Module) -> set[str]:
    """Add to `changed` each definition that mentions a changed one, directly or through others."""
    definitions = [(name, _mentioned(node)) for name, node in _definitions(tree.body)]
    while True:
        words = {name.rpartition("::")[2] for name in changed}
        users = {name for name, mentioned in definitions if not words.isdisjoint(mentioned)}
        if users <= changed:
            return changed
        changed |= users


def _definitions(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, ast.stmt]]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _definitions(node.body, f"{prefix}{node.name}::")
        elif isinstance(node, Function):
            yield prefix + node.name, node
        else:
            yield from ((prefix + name, node) for name in names_in(node, ast.Store))


def _mentioned(node: ast.AST) -> set[str]:
    return {part.arg if isinstance(part, ast.arg) else last_name(part) for part in ast.walk(node)}
