"""Suites made from a list of calls, as `assert f(1) == ...`, for execution to fill in."""

import ast
from collections import Counter
from collections.abc import Iterable

from suitesmith.records.task import Task
from suitesmith.suites.script import parse

PLACEHOLDER = "..."


def suite_of(task: Task, calls: Iterable[str]) -> str:
    """Write a suite with one test for each distinct call; empty if there are no calls."""
    numbers: Counter[str] = Counter()
    tests = []
    for call in distinct(calls):
        numbers[name := call.partition("(")[0]] += 1
        test = f"test_{name.strip('_')}_{numbers[name]}"
        tests.append(f"\n\ndef {test}():\n    assert {call} == {PLACEHOLDER}\n")
    return f"from {task.module} import {', '.join(numbers)}\n{''.join(tests)}" if tests else ""


def calls_in(suite: str) -> list[str]:
    """Extract the calls from a suite that `suite_of` wrote."""
    checks = (node.test for node in ast.walk(parse(suite)) if isinstance(node, ast.Assert))
    return [ast.unparse(check.left) for check in checks if isinstance(check, ast.Compare)]


def distinct(calls: Iterable[str]) -> list[str]:
    """Remove duplicate calls, ignoring layout and quotes."""
    return list({ast.dump(parse(call)): call for call in calls}.values())
