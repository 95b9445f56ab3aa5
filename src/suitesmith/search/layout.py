"""Cases as test functions: alike ones in a table, each under a name that says what it checks."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from suitesmith.guest.search.choose.labels import DOCUMENTED, LARGER, TYPICAL
from suitesmith.search.bodies import Body, Columns, body_of, snake_case, with_plain_comparisons
from suitesmith.search.naming import names_for, numbered
from suitesmith.search.reports import Check, Found, Report

_MAX_COLUMNS = 5
"""For a sequence of calls. With more, the reader can't tell which value goes where."""
_LONGEST_ID = 44
_FIXTURES = ("tmp_path", "monkeypatch", "capsys", "request")
_MODULES = ("pytest", "asyncio", "itertools")
_HELPERS = {
    "asyncio.run(collect(": (
        "async def collect(items):\n    return [item async for item in items]\n"
    ),
    "asyncio.run(enter(": (
        "async def enter(manager):\n    async with manager as entered:\n        return entered\n"
    ),
}
"""Each helper function, keyed by the text that calls it."""


class Test(NamedTuple):
    name: str
    text: str
    checks: tuple[Check, ...]
    """One for each case that pytest collects."""
    ids: tuple[str, ...] = ()
    """Those of its rows, if it is a table."""


def lay_out(reports: Sequence[Report], taken: Set[str] = frozenset()) -> list[Test]:
    """The tests, under names that are not `taken`."""
    checks = [check for report in reports for check in report.checks]
    bound = {re.split(r"[ .]", line)[-1] for check in checks for line in check.imports}
    bound |= {
        line.split()[1].partition(".")[0] for c in checks for line in c.imports if line[0] == "i"
    }
    bound |= {*_MODULES, *_FIXTURES, "collect", "enter", "stopped_at", "filled", "stream_of"}
    bound.add("copy_calls")
    used = set(taken)
    tests = []
    for report in reports:
        for test in (*_grouped(report, bound), *_suspicions(report)):
            collected = map(report.settings.test_name, test.names)
            used.add(name := next(name for name in collected if name not in used))
            text = f"{test.decorators}def {name}{test.rest}"
            tests.append(Test(name, text, test.checks, test.ids))
    return tests


def checks_named(tests: Sequence[Test], names: Iterable[str]) -> set[Check]:
    """The checks behind pytest's cases of these names, in whatever order it ran them."""
    by_name, found = {test.name: test for test in tests}, set[Check]()
    for name in names:
        function, _, row = name.removesuffix("]").partition("[")
        if test := by_name.get(function):
            escaped = [each.encode("unicode_escape").decode() for each in test.ids]
            found.update([test.checks[escaped.index(row)]] if row in escaped else test.checks)
    return found


def imports_of(tests: Sequence[Test]) -> list[str]:
    imports = {line for test in tests for check in test.checks for line in check.imports}
    used = _names_in("\n".join([*_helpers(tests), *(test.text for test in tests)]))
    imports |= {f"import {module}" for module in _MODULES if module in used}
    for line in [line for line in imports if line.startswith("from")]:
        _, package, _, name = line.split(maxsplit=3)  # A package may offer its module's class too.
        if any(o.startswith(f"from {package}.") and o.endswith(f" {name}") for o in imports):
            imports.remove(line)
    return sorted(imports, key=lambda line: (line.startswith("from"), line))


def definitions(tests: Sequence[Test]) -> str:
    """Everything but the imports."""
    return "\n\n".join([*_helpers(tests), *(test.text for test in tests)])


def _helpers(tests: Sequence[Test]) -> list[str]:
    cases = (check for test in tests for check in test.checks if isinstance(check, Found))
    own = [text for sign, text in _HELPERS.items() if any(sign in test.text for test in tests)]
    return [*own, *sorted({text for case in cases for text in case.helpers})]


def _names_in(code: str) -> set[str]:
    nodes = ast.walk(ast.parse(code))
    return {node.id for node in nodes if isinstance(node, ast.Name)}


class _Unnamed(NamedTuple):
    names: Iterator[str]
    """Those that would do, the best first."""
    decorators: str
    rest: str
    """All that follows the name."""
    checks: tuple[Check, ...]
    ids: tuple[str, ...] = ()


def _grouped(report: Report, bound: Set[str]) -> Iterator[_Unnamed]:
    groups: dict[object, dict[Body, Found]] = {}
    for case in sorted(report.cases, key=_place):
        body = body_of(case, report.name, bound)
        key = (case.decorators, body.lines, *(cell.column for cell in body.cells))
        groups.setdefault(key, {}).setdefault(body, case)
    for group in groups.values():
        bodies, cases = list(group), tuple(group.values())
        columns = _columns(bodies)
        if len(group) > 1 and (len(cases[0].steps) == 1 or len(columns) <= _MAX_COLUMNS):
            ids = _ids(cases, bodies, columns)
            test = _function(report, cases, bound, {at: _operator(bodies, at) for at in columns})
            yield test._replace(decorators=_table(ids, bodies, columns) + test.decorators, ids=ids)
        else:
            yield from (_function(report, (case,), bound, {}) for case in cases)


def _operator(bodies: Sequence[Body], column: int) -> str:
    return "is" if all(body.cells[column].operator == "is" for body in bodies) else "=="


def _place(case: Found) -> tuple[bool, bool, bool]:
    """The docstring's examples go first, then everyday use; errors go last."""
    return bool(case.steps[-1].raises), DOCUMENTED not in case.labels, TYPICAL not in case.labels


def _columns(bodies: Sequence[Body]) -> list[int]:
    """The cells that differ between the cases. The others are written into the test."""
    rows = zip(*(body.cells for body in bodies), strict=True)
    return [at for at, cells in enumerate(rows) if len({cell.text for cell in cells}) > 1]


def _ids(cases: Sequence[Found], bodies: Sequence[Body], columns: list[int]) -> tuple[str, ...]:
    """For each row, the first label that no other has; or else its own values."""

    def options(case: Found, body: Body) -> list[str]:
        changed = sorted(columns, key=lambda at: body.cells[at] == bodies[0].cells[at])
        cells = [(body.cells[at], _in_id(body.cells[at].text)) for at in changed]
        values = [f"{cell.column} = {text}" for cell, text in cells if not cell.is_result]
        bare = ", ".join(
            _in_id(body.cells[at].text) for at in columns if not body.cells[at].is_result
        )
        gives = [f"gives {text}" for cell, text in cells if cell.column == "expected"]
        starts = [f"{text[: _LONGEST_ID - 3]}..." for text in values if len(text) > _LONGEST_ID]
        texts = [*case.labels, *values, ", ".join(values), bare, *gives, *starts]
        return [text for text in texts if 0 < len(text) <= _LONGEST_ID and text.isascii()]

    rows = [options(*row) for row in zip(cases, bodies, strict=True)]
    counts = Counter(text for row in rows for text in set(row))
    labels = [
        next(
            (t for t in row if counts[t] == 1 or t in (DOCUMENTED, LARGER)),
            "other input",
        )
        for row in rows
    ]
    return tuple(
        f"{label} {labels[: at + 1].count(label)}" if labels.count(label) > 1 else label
        for at, label in enumerate(labels)
    )


def _in_id(text: str) -> str:
    """An id stands in double quotes, so a value in it is best without them."""
    return text if "'" in text else text.replace('"', "'")


def _table(ids: Sequence[str], bodies: Sequence[Body], columns: list[int]) -> str:
    names = tuple(bodies[0].cells[at].column for at in columns)
    rows = []
    for label, body in zip(ids, bodies, strict=True):
        values = "".join(f"{body.cells[at].text}, " for at in columns)
        rows.append(f"        pytest.param({values}id={label!r}),\n")
    header = names[0] if len(names) == 1 else names
    return f"@pytest.mark.parametrize(\n    {header!r},\n    [\n{''.join(rows)}    ],\n)\n"


def _function(
    report: Report, cases: tuple[Found, ...], bound: Set[str], columns: Columns
) -> _Unnamed:
    """The test of `cases`, less its table."""
    case = cases[0]
    lines, cells = body_of(case, report.name, bound, columns)
    text = with_plain_comparisons("".join(f"    {line}\n" for line in lines))
    used = _names_in(f"def test():\n{text}")
    parameters = [cells[at].column for at in columns]
    parameters += [name for name in _FIXTURES if name in used]
    decorators = "".join(f"@{decorator}\n" for decorator in case.decorators)
    rest = f"({', '.join(parameters)}):\n{text}"
    return _Unnamed(names_for(report, cases), decorators, rest, cases)


def _suspicions(report: Report) -> Iterator[_Unnamed]:
    for found in report.contradictions:
        reason = f"Suspected bug: documented as {found.documented}, but got {found.actual}"[:200]
        lines = "\n".join([*found.setup, found.check]).split("\n")
        mark = f"@pytest.mark.xfail(strict=True, reason={reason!r})\n"
        body = "".join(f"    {line}\n" for line in lines)
        names = numbered(f"test_{snake_case(report.name)}_matches_its_docstring")
        yield _Unnamed(names, mark, f"():\n{body}", (found,))
