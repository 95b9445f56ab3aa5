"""Limiting how many calls of a suite earn kills, so that trying many inputs is not rewarded.

A counter is inserted into the module itself, since a suite can reach a function in too many ways
to count the calls from outside.
"""

import ast
from collections.abc import Sequence

from msgspec.structs import replace

from suitesmith.grade.inserting import Insertion, at_top, inserted, moved
from suitesmith.mutants.text import Text, parse
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.suites.syntax import Function, is_docstring, statements

MAX_CALLS = 50

_SKIP = 'raise pytest.skip.Exception("past the limit on calls", allow_module_level=True)'
_EXIT = "os._exit(1)"  # A suite could catch an exception, and so hide that it went past the limit.
_COUNTER = """\
def __count_call__():
    import os, sys, pytest
    frame = sys._getframe(2)
    while frame and frame.f_globals is not __counted_module__:
        frame = frame.f_back
    if frame is None:  # The module did not call itself.
        sys.__calls__ = getattr(sys, "__calls__", 0) + 1  # Importing again does not reset it.
        if sys.__calls__ > {limit}:
            {stop}
__counted_module__ = globals()
"""


def exceeds_limit(runner: Runner, task: Task, suite: str, limit: int) -> bool:
    """Whether `suite` calls the module more than `limit` times. If not, it needs no counter."""
    limited, _ = limit_calls(task, [], limit, stop=_EXIT)
    return runner.run_suite(limited, suite).reason is not None


def limit_calls(
    task: Task, mutants: Sequence[Mutant], limit: int, *, stop: str = _SKIP
) -> tuple[Task, list[Mutant]]:
    """Add a call counter to the module. A test that calls it after `limit` calls is skipped.

    Returns the new task, and `mutants` with their offsets shifted to match.
    """
    body, text = parse(task.source).body, Text(task.source)
    functions = [node for node in statements(body) if isinstance(node, Function)]
    if not functions:
        return task, list(mutants)
    first = next(node for node in body if not _must_come_first(node))
    counter = Insertion(
        text.lines_of(first)[0], _COUNTER.format(limit=limit, stop=stop), first.lineno
    )
    insertions = [counter, *at_top(functions, text, "__count_call__()")]
    limited = replace(task, source=inserted(task.source, insertions))
    return limited, [moved(mutant, insertions) for mutant in mutants]


def _must_come_first(node: ast.stmt) -> bool:
    return is_docstring(node) or (isinstance(node, ast.ImportFrom) and node.module == "__future__")
