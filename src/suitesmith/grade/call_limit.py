"""Counting only a suite's first calls, so that a sweep over many inputs beats no good choice.

The module counts the calls itself. A suite can reach a function in too many ways to count them
from outside, and could behave differently in a run made just for counting.
"""

import ast
from collections.abc import Sequence

from msgspec.structs import replace

from suitesmith.grade.inserting import Insertion, at_top, inserted, moved
from suitesmith.mutants.text import Text, parse
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.suites.script import Function
from suitesmith.suites.syntax import is_docstring, statements

MAX_CALLS = 50

_COUNTER = """\
def __count_call__():
    import sys, pytest
    frame = sys._getframe(2)
    while frame and frame.f_globals is not __counted_module__:
        frame = frame.f_back
    if frame is None:  # The module did not call itself.
        __counted_module__["__calls__"] = calls = __counted_module__.get("__calls__", 0) + 1
        if calls > {limit}:
            raise pytest.skip.Exception("past the limit on calls", allow_module_level=True)
__counted_module__ = globals()
"""


def limit_calls(task: Task, mutants: Sequence[Mutant], limit: int) -> tuple[Task, list[Mutant]]:
    """A module that skips any test that calls it after `limit` calls, and its mutants."""
    body, text = parse(task.source).body, Text(task.source)
    functions = [node for node in statements(body) if isinstance(node, Function)]
    if not functions:
        return task, list(mutants)
    first = next(node for node in body if not _must_come_first(node))
    counter = Insertion(text.lines_of(first)[0], _COUNTER.format(limit=limit), first.lineno)
    insertions = [counter, *at_top(functions, text, "__count_call__()")]
    limited = replace(task, source=inserted(task.source, insertions))
    return limited, [moved(mutant, insertions) for mutant in mutants]


def _must_come_first(node: ast.stmt) -> bool:
    return is_docstring(node) or (isinstance(node, ast.ImportFrom) and node.module == "__future__")
