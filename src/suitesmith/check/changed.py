"""For `check --since`: the tests that were added or changed."""

import ast
import os
from collections.abc import Iterator
from importlib.util import decode_source
from pathlib import Path

from suitesmith.errors import InputError
from suitesmith.git import GitError, git
from suitesmith.mutants import parse
from suitesmith.runner.project import read_source
from suitesmith.runner.pytest_settings import pytest_settings
from suitesmith.score.revisions import fork_point
from suitesmith.suites.script import Function
from suitesmith.suites.syntax import last_name, names_in


def changed_tests(root: Path, revision: str) -> dict[str, set[str]]:
    """By test file, its definitions that are new or differ, or that name one which does."""
    commit = fork_point(root, revision)
    listed = git(root, "diff", "--name-only", "--no-renames", "--relative", "-z", commit, "--")
    listed += git(root, "ls-files", "--others", "--exclude-standard", "-z")
    found = {}
    for path in sorted(filter(None, os.fsdecode(listed).split("\0"))):
        if (root / path).is_file() and pytest_settings(root).is_test_file(Path(path)):
            try:
                old = parse(decode_source(git(root, "cat-file", "blob", f"{commit}:./{path}")))
            except (GitError, InputError, SyntaxError, UnicodeError):
                old = parse("")
            if names := _changed(old, parse(read_source(root / path), path)):
                found[path] = names
    return found


def _changed(old: ast.Module, new: ast.Module) -> set[str]:
    before = {(name, ast.dump(node)) for name, node in _definitions(old.body)}
    after = list(_definitions(new.body))
    changed = {name for name, node in after if (name, ast.dump(node)) not in before}
    while True:
        words = {name.rpartition("::")[2] for name in changed}
        users = {name for name, node in after if not words.isdisjoint(_mentioned(node))}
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
