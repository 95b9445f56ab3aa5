"""Comparing a project's code with a base revision: which statements are new, gone or moved."""

import ast
import os
import stat
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from importlib.util import decode_source
from itertools import chain
from pathlib import Path

from suitesmith.records.task import Project
from suitesmith.runner.project import files_above, project_files
from suitesmith.runner.workspace import workspace_of
from suitesmith.score.matching import pair_statements
from suitesmith.score.revisions import CommittedFile, files_before, merge_base
from suitesmith.score.statements import ParsedModule, Statement
from suitesmith.suites.syntax import Function

Modules = dict[str, ParsedModule]
"""The parsed modules, by path from the project's root."""


class Changes:
    """The differences between the working tree (`head`) and an earlier commit (`base`).

    The base is the merge base of `HEAD` and the given revision. An unchanged file is the same
    `ParsedModule` object in both.
    """

    def __init__(self, project: Project, revision: str) -> None:
        root = Path(project.root)
        self.commit = merge_base(root, revision)
        self._present = present = files_of(project)
        self.before: dict[str, CommittedFile | None] = {}
        """The base's version of each changed file; None for a new file."""
        for file, stored in files_before(workspace_of(root) or root, self.commit).items():
            path = os.path.relpath(file, root)
            if path in present or not os.path.lexists(file):
                self.before[path] = stored
        self.data = sorted(path for path in self.before if not path.endswith(".py"))
        """The changed files that are not Python."""
        self.has_deleted_data = not present.issuperset(self.data)
        self.head = modules_of(root, present)
        self.base = {path: module for path, module in self.head.items() if path not in self.before}
        for path, stored in self.before.items():
            if stored and path.endswith(".py") and stat.S_ISREG(stored.mode):
                self.base[path] = ParsedModule(path, decoded(stored.content))
        self._old, self._new = (
            [side[path] for path in sorted(self.before) if path in side]
            for side in (self.base, self.head)
        )

    @cached_property
    def _to_base(self) -> dict[Statement, Statement]:
        return pair_statements(self._old, self._new)

    @cached_property
    def _to_head(self) -> dict[Statement, Statement]:
        return {old: new for new, old in self._to_base.items()}

    def at_base(self, statement: Statement) -> Statement | None:
        """The same statement at the base. None if it is new or changed."""
        return self._to_base.get(statement) if statement.path in self.before else statement

    def at_head(self, statement: Statement) -> Statement | None:
        """The same statement in the working tree. None if it is gone or changed."""
        return self._to_head.get(statement) if statement.path in self.before else statement

    def is_at_head(self, statement: Statement) -> bool:
        return self.head.get(statement.path) is statement.module

    def existed(self, path: str) -> bool:
        """Whether the base has this file or folder."""
        files = (self._present - self.before.keys()) | {p for p, was in self.before.items() if was}
        return any(Path(file).is_relative_to(path) for file in files)

    def watch(self) -> dict[str, object]:
        """Build a baseline job's `watch` option, which traces every file to compare revisions."""
        return {"code": [*(self.base | self.head)], "data": self.data, "calls": False}

    @cached_property
    def new_or_changed(self) -> set[Statement]:
        """The statements that are new or changed. A missed mutant in one of them always counts.

        Moving code needs new imports, so a top-level import counts only if it binds a new name.
        """
        old = (s for module in self._old for s in module.statements if s.function is None)
        known = {name for statement in old for name in statement.bound}
        return {
            statement
            for statement in _statements(self._new)
            if statement not in self._to_base
            and not (statement.is_import and not statement.holder and known >= {*statement.bound})
        }

    @cached_property
    def edited(self) -> set[Statement]:
        """The statements of either revision that are new, changed, gone, or in another block."""
        definition_counts = Counter(
            (s.path, s.scope) for s in _statements(self._new) if s.defined is s
        )
        kept = [
            (new, old)
            for new, old in self._to_base.items()
            if new.block == old.block and self._have_same_parent(new, old)
            # Moving or renaming a definition to a name in use shadows it, which counts as an edit.
            if new.defined is not new
            or definition_counts[new.path, new.scope] == 1
            or (new.path, new.scope) == (old.path, old.scope)
        ]
        return {*_statements([*self._old, *self._new])}.difference(*kept)

    def _have_same_parent(self, new: Statement, old: Statement) -> bool:
        if new.parent is None or old.parent is None:
            return new.parent is old.parent
        # A changed signature does not count as moving the function's body.
        is_same_definition = new.parent.defined and old.parent.defined and new.scope == old.scope
        return bool(is_same_definition) or self._to_base.get(new.parent) is old.parent

    @cached_property
    def edited_functions(self) -> set[Statement]:
        """The functions of either revision that differ in more than names, layout and position."""
        found = {s for s in _statements([*self._old, *self._new]) if isinstance(s.node, Function)}
        for new, old in self._to_base.items():
            if new in found:
                now, before = new.with_contents(), old.with_contents()
                if self.edited.isdisjoint(now) and [*map(self._to_base.get, now)] == before:
                    found -= {new, old}
        return found

    def edited_names(self) -> dict[str, set[str]]:
        """By path, the dotted names of the working tree's new and edited functions."""
        found = defaultdict(set)
        for function in filter(self.is_at_head, self.edited_functions):
            found[function.path].add(function.scope)
        return dict(found)

    @cached_property
    def has_side_effects(self) -> bool:
        """Whether the change could affect any test, as by a call at import or a deleted file."""
        return self.has_deleted_data or any(
            statement.function is None and _is_side_effect(statement) for statement in self.edited
        )


def files_of(project: Project) -> set[str]:
    files = (path.as_posix() for path in chain(project_files(project), files_above(project)))
    return {path for path in files if not _is_folder(os.path.join(project.root, path))}


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def modules_of(root: Path, paths: set[str]) -> Modules:
    found = {}
    for path in sorted(paths):
        if path.endswith(".py") and os.path.isfile(root / path) and os.access(root / path, os.R_OK):
            found[path] = ParsedModule(path, decoded((root / path).read_bytes()))
    return found


def decoded(content: bytes) -> str:
    """Decode a Python file's bytes, or return "" if Python could not decode them either."""
    try:
        return decode_source(content)
    except (SyntaxError, UnicodeError):
        return ""


def _statements(modules: list[ParsedModule]) -> Iterator[Statement]:
    return (statement for module in modules for statement in module.statements)


def _is_side_effect(statement: Statement) -> bool:
    stores = (node for node in statement.nodes if isinstance(node, ast.Attribute | ast.Subscript))
    return isinstance(statement.node, ast.Expr) or any(type(n.ctx) is not ast.Load for n in stores)
