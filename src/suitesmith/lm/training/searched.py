"""Suites made of the cases that search finds: one short test for each kind of input.

A small model that writes freely soon repeats itself. Tests named for a kind of input, always in
the same order, lead it from one kind to the next.
"""

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from suitesmith.lm.training.judge import training_mutants
from suitesmith.mutants import Catalogue
from suitesmith.records.example import Example
from suitesmith.runner import Runner
from suitesmith.search.probing import Found, probe

_MIN_TESTS = 4
_WIDTH = 56
"""Characters in a case's arguments and result. A model that learns long values never ends them."""
_CASES, _EFFORT = 30, 4000
"""Many cases to choose from, found quickly."""


class _Case(NamedTuple):
    call: str
    result: str
    values: list[Any]


def _sizes(values: list[Any]) -> list[int]:
    return [len(value) for value in values if isinstance(value, str | bytes | list | tuple | dict)]


def _numbers(values: Iterable[Any]) -> list[float]:
    return [value for value in values if type(value) in (int, float)]


def _has_negative(values: list[Any]) -> bool:
    items = (item for value in values if isinstance(value, list | tuple) for item in value)
    return any(number < 0 for number in _numbers([*values, *items]))


_KINDS: dict[str, Callable[[list[Any]], bool]] = {
    "empty": lambda values: 0 in _sizes(values),
    "zero": lambda values: 0 in _numbers(values),
    "single": lambda values: 1 in _sizes(values),
    "one": lambda values: 1 in _numbers(values),
    "negative": _has_negative,
    "equal": lambda values: len(values) > 1 and values[0] == values[1],
    "long": lambda values: any(size >= 5 for size in _sizes(values)),
    "large": lambda values: any(100 <= number < 10_000 for number in _numbers(values)),
}


def searched_suite(catalogue: Catalogue, runner: Runner, example: Example) -> str | None:
    """None if search finds too few kinds of input that a plain `==` can check."""
    mutants = training_mutants(example, catalogue)
    reports = probe(
        runner, example, mutants, seed=0, suites=[example.tests], effort=_EFFORT, max_cases=_CASES
    )
    found = (case for report in reports if report.name == example.function for case in report.cases)
    cases = sorted(filter(None, map(_plain, found)), key=lambda case: len(case.call))
    tests = [
        f"\n\ndef test_{kind}():\n    assert {case.call} == {case.result}\n"
        for kind, case in _one_of_each(cases, example)
    ]
    suite = f"from {example.module} import {example.function}\n" + "".join(tests)
    usable = len(tests) >= _MIN_TESTS and not runner.run_suite(example, suite).reason
    return suite if usable else None


def _one_of_each(cases: list[_Case], example: Example) -> Iterator[tuple[str, _Case]]:
    """First a call that the curated suite makes, and then the shortest case of each kind."""
    curated = ast.unparse(ast.parse(example.tests))
    typical = (case for case in cases if case.call in curated)
    if not (first := next(typical, None)):
        return
    yield "typical", first
    left = [case for case in cases if case is not first]
    for kind, fits in _KINDS.items():
        if case := next((case for case in left if fits(case.values)), None):
            left.remove(case)
            yield kind, case


def _plain(case: Found) -> _Case | None:
    """The case as one short assert on literals, if it can be."""
    step = case.steps[0]
    results = [(view, text) for changed, view, _, text in step.checks if changed is None]
    if len(case.steps) > 1 or step.run != "{}" or [view for view, _ in results] != ["{}"]:
        return None
    result = results[0][1]
    try:
        values = [ast.literal_eval(text) for _, _, text in step.arguments]
        ast.literal_eval(result)
    except ValueError:
        return None
    arguments = ", ".join(f"{name}=" * keyed + text for name, keyed, text in step.arguments)
    if len(arguments) + len(result) > _WIDTH:
        return None
    call = step.template.format(arguments=arguments)
    call, result = (ast.unparse(ast.parse(code, mode="eval")) for code in (call, result))
    return _Case(call, result, values)
