"""The names that the module under test defines and imports, read from its source."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from suitesmith.errors import InputError
from suitesmith.mutants import parse
from suitesmith.records.task import Task
from suitesmith.suites.syntax import Definition, Function, blocks, bound_name, names_in


@dataclass
class Interface:
    module: str
    focus: str | None
    """The function or class under test, if it is not the whole module."""
    functions: set[str] = field(default_factory=set)
    classes: set[str] = field(default_factory=set)
    constants: set[str] = field(default_factory=set)
    definitions: dict[str, Definition] = field(default_factory=dict)
    imported: dict[str, str] = field(default_factory=dict)
    """For each name that the module imports, a statement that imports it into a suite."""
    open_ended: bool = False
    """Whether the module may have names that its text does not show, as after `import *`."""

    @property
    def defined(self) -> set[str]:
        return self.functions | self.classes | self.constants

    def is_ours(self, module: str) -> bool:
        """Whether `module` is in the same top-level package as the module under test."""
        return module.partition(".")[0] == self.module.partition(".")[0]


def read_interface(task: Task) -> Interface:
    interface = Interface(task.module, task.function)
    try:
        tree = parse(task.source.lstrip("\ufeff"))
    except InputError:  # The syntax may be newer than our Python's, yet run in the user's.
        interface.functions = {task.function} if task.function else set()
        interface.open_ended = True
        return interface
    for node in top_level(tree):
        if isinstance(node, Definition):
            interface.definitions[node.name] = node
        if isinstance(node, Function):
            interface.functions.add(node.name)
        elif isinstance(node, ast.ClassDef):
            interface.classes.add(node.name)
        elif isinstance(node, ast.Import):
            interface.imported |= {
                bound_name(alias): f"import {ast.unparse(alias)}" for alias in node.names
            }
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                own = f"from {task.module} import {bound_name(alias)}"
                theirs = f"from {node.module} import {ast.unparse(alias)}"
                interface.imported[bound_name(alias)] = own if node.level else theirs
        elif not any(blocks(node)):
            interface.constants |= names_in(node, ast.Store)
    interface.open_ended = (
        "*" in interface.imported
        or "__getattr__" in interface.functions
        or task.path.endswith("__init__.py")
    )
    return interface


def top_level(parent: ast.AST) -> Iterator[ast.stmt]:
    """The statements that run on import, including those under `if` and `try`."""
    for holder in (parent, *getattr(parent, "handlers", ())):
        for block in blocks(holder):
            for node in block:
                yield node
                if not isinstance(node, Definition):
                    yield from top_level(node)
