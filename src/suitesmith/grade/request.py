"""Validating the arguments of a grading request, for both the command and the Python API."""

import ast
from typing import get_args

from suitesmith.errors import InputError
from suitesmith.mutants import CATALOGUES, parse
from suitesmith.records.grade import Level
from suitesmith.records.task import Task
from suitesmith.suites.interface import read_interface
from suitesmith.suites.syntax import Definition, statements


def check_request(task: Task, level: str, catalogue: str) -> None:
    check_choices(level, catalogue)
    tree = parse(task.source, "`source` is not Python; line")
    if task.function is not None and not _defines(tree, task):
        raise InputError(f"`source` does not define `{task.function}`")


def check_choices(level: str, catalogue: str) -> None:
    for name, value, known in ("level", level, get_args(Level)), ("mutants", catalogue, CATALOGUES):
        if value not in tuple(known):
            raise InputError(f"{name} must be one of {', '.join(known)}, not {value!r}")


def _defines(tree: ast.Module, task: Task) -> bool:
    """Whether the module defines `task.function`, by `def`, `class` or assignment.

    A method may be named alone, or as `Class.method`.
    """
    names = {node.name for node in statements(tree.body) if isinstance(node, Definition)}
    parts = str(task.function).split(".")
    return names.issuperset(parts) or task.function in read_interface(task).constants
