"""Cases as test functions: alike ones in a table, each under a name that says what it checks."""

import ast
import re
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from suitesmith.search.bodies import HOLE, OPERATOR, Body, body_of, snake_case
from suitesmith.search.probing import Contradiction, Found, Report

_MAX_COLUMNS = 5
"""For a sequence of calls. With more, the reader can't tell which value goes where."""
_MAX_NAME = 70
_DOCUMENTED = "docstring example"
_WORDS = {"==": "is", "!=": "is not", "<=": "at most", ">=": "at least", "<": "below", ">": "above"}
_WORDS |= {
    " - ": "minus",
    " + ": "plus",
    " * ": "times",
    " % ": "mod",
    "''": "empty",
    " -": "minus",
}
_COLLECT = """async def collect(items):
    return [item async for item in items]
"""


class Test(NamedTuple):
    name: str
    text: str
    checks: tuple[Found | Contradiction, ...]
    """One for each case that pytest collects."""


def lay_out(reports: Sequence[Report], taken: Set[str] = frozenset()) -> list[Test]:
    """The tests, under names that are not `taken`."""
    checks = [check for report in reports for check in report.checks]
    bound = {re.split(r"[ .]", line)[-1] for check in checks for line in check.imports}
    bound |= {"pytest", "asyncio", "itertools", "collect"}
    names = set(taken)
    tests = []
    for report in reports:
        for wanted, text, covered in (*_grouped(report, bound), *_suspicions(report)):
            name = stem = _clipped(f"test_{snake_case(report.name)}_{wanted}")
            if name in names and isinstance(first := covered[0], Found) and not first.steps[1:]:
                count = len(first.steps[0].arguments)
                name = stem = f"{stem}_given_{count}_argument{'s' * (count != 1)}"
            number = 1
            while name in names:
                name = f"{stem}_{(number := number + 1)}"
            names.add(name)
            tests.append(Test(name, text.replace("\2", name), covered))
    return tests


def _clipped(name: str) -> str:
    return name if len(name) <= _MAX_NAME else name[:_MAX_NAME].rpartition("_")[0]


def imports_of(tests: Sequence[Test]) -> list[str]:
    imports = {line for test in tests for check in test.checks for line in check.imports}
    for module in ("pytest", "asyncio", "itertools"):
        if any(_uses(test, module) for test in tests):
            imports.add(f"import {module}")
    return sorted(imports, key=lambda line: (line.startswith("from"), line))


def definitions(tests: Sequence[Test]) -> str:
    """Everything but the imports."""
    parts = [_COLLECT] if any("asyncio.run(collect(" in test.text for test in tests) else []
    imported = {line.split()[-1] for line in imports_of(tests) if line.startswith("from")}
    for name in sorted(name for name in imported if name.startswith(("test", "Test"))):
        parts.append(f"{name}.__test__ = False  # Or pytest would take it for a test.\n")
    return "\n\n".join([*parts, *(test.text for test in tests)])


def _uses(test: Test, module: str) -> bool:
    nodes = ast.walk(ast.parse(test.text))
    return any(isinstance(node, ast.Name) and node.id == module for node in nodes)


_Unnamed = tuple[str, str, tuple[Found | Contradiction, ...]]
"""The end of a test's name, its text with `\\2` for the name, and what it checks."""


def _grouped(report: Report, bound: Set[str]) -> Iterator[_Unnamed]:
    groups: dict[object, list[tuple[Found, Body]]] = {}
    for case in sorted(report.cases, key=_place):
        body = body_of(case, report.name, bound)
        groups.setdefault((body.lines, *(cell.column for cell in body.cells)), []).append(
            (case, body)
        )
    for group in groups.values():
        cases, bodies = zip(*group, strict=True)
        columns = _columns(bodies)
        if len(group) > 1 and (len(cases[0].steps) == 1 or len(columns) <= _MAX_COLUMNS):
            yield _behaviour(cases[0]) or _returns(bodies), _table(cases, bodies, columns), cases
            continue
        for case, body in group:
            what, when = _behaviour(case), _circumstance(case)
            parts = (what, "" if when.removeprefix("when_") in what else when)
            name = "_".join(filter(None, parts)) or _returns([body])
            yield name, _function([body], []), (case,)


def _place(case: Found) -> tuple[bool, bool]:
    """Errors go last, and the docstring's examples first."""
    return bool(case.steps[-1].raises), case.label != _DOCUMENTED


def _columns(bodies: Sequence[Body]) -> list[int]:
    """The cells that differ between the cases. The others are written into the test."""
    rows = zip(*(body.cells for body in bodies), strict=True)
    return [at for at, cells in enumerate(rows) if len({cell.text for cell in cells}) > 1]


def _table(cases: Sequence[Found], bodies: Sequence[Body], columns: list[int]) -> str:
    names = tuple(bodies[0].cells[at].column for at in columns)
    rows, labels = [], [case.label or "other input" for case in cases]
    for number, (label, body) in enumerate(zip(labels, bodies, strict=True)):
        if labels.count(label) > 1:
            label = f"{label} {labels[: number + 1].count(label)}"
        values = "".join(f"{body.cells[at].text}, " for at in columns)
        rows.append(f"        pytest.param({values}id={label!r}),\n")
    header = names[0] if len(names) == 1 else names
    table = f"@pytest.mark.parametrize(\n    {header!r},\n    [\n{''.join(rows)}    ],\n)\n"
    return table + _function(bodies, columns)


def _function(bodies: Sequence[Body], columns: list[int]) -> str:
    lines, cells = bodies[0]
    text = "".join(f"    {line}\n" for line in lines)
    parameters = [cells[at].column for at in columns] + ["capsys"] * ("capsys." in text)
    for at, cell in enumerate(cells):
        operators = {body.cells[at].operator for body in bodies}
        text = text.replace(OPERATOR.format(at), "is" if operators == {"is"} else "==")
        if at in columns:
            text = text.replace(f"    {cell.column} = {HOLE.format(at)}\n", "")
        text = text.replace(HOLE.format(at), cell.column if at in columns else cell.text)
    return f"def \2({', '.join(parameters)}):\n{text}"


def _behaviour(case: Found) -> str:
    """What the case shows, unless that is only what one call returns."""
    first, last = case.steps[0], case.steps[-1]
    calls = list(dict.fromkeys(snake_case(step.name) for step in case.steps[1:]))
    parts = ["_then_".join(calls if len(calls) < 4 else [calls[0], *calls[-2:]])]
    if last.raises:
        parts.append(f"raises_{snake_case(last.raises)}")
    elif changed := [argument for argument, *_ in last.checks if argument]:
        parts.append(f"changes_{snake_case(changed[0])}_in_place")
    elif last.warns or last.prints:
        parts.append("warns" if last.warns else "prints")
    elif not calls and (
        keywords := [name for name, by_keyword, _ in first.arguments if by_keyword]
    ):
        parts.append(f"with_{snake_case(' and '.join(keywords[:3]))}")
    return "_".join(filter(None, parts))


def _circumstance(case: Found) -> str:
    label = case.label
    if len(case.steps) > 1 or label.startswith(("with ", "typical")) or not label:
        return ""
    if label == _DOCUMENTED:
        return "as_documented"
    is_condition = bool(re.search(r"[=<>(.\[]|\b(in|is|not)\b", label)) or " " not in label
    for sign, word in _WORDS.items():
        label = label.replace(sign, f" {word} ")
    return "when_" * is_condition + snake_case(label.replace("self.", ""))


def _returns(bodies: Sequence[Body]) -> str:
    results = [cell.text for body in bodies for cell in body.cells if cell.column == "expected"]
    kinds = {
        "text": r"['\"]",
        "number": r"[-\d]|pytest\.approx|float\(",
        "answer": r"True|False",
        "items": r"[\[(]",
        "entries": r"\{|set\(",
    }
    given = [text for text in results if text != "None"]
    nouns = (noun for noun, form in kinds.items() if all(re.match(form, text) for text in given))
    return f"returns_the_right_{next(nouns, 'value')}" if given else "returns_none"


def _suspicions(report: Report) -> Iterator[_Unnamed]:
    for found in report.contradictions:
        reason = f"Suspected bug: documented as {found.documented}, but got {found.actual}"[:200]
        lines = "\n".join([*found.setup, found.check]).split("\n")
        mark = f"@pytest.mark.xfail(strict=True, reason={reason!r})\n"
        body = "".join(f"    {line}\n" for line in lines)
        yield "matches_its_docstring", f"{mark}def \2():\n{body}", (found,)
