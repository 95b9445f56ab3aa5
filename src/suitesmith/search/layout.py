"""Laying cases out as named test functions. Similar cases share one parametrized test."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from suitesmith.guest.search.choose.labels import DOCUMENTED, LARGER, TYPICAL
from suitesmith.search.bodies import Body, Columns, body_of, snake_case, with_plain_comparisons
from suitesmith.search.naming import names_for, numbered
from suitesmith.search.reports import Check, FoundCase, Report
from suitesmith.suites.syntax import names_in

_MAX_COLUMNS = 5
"""The most parameters in a test of several calls. With more, a reader can't tell which is which."""
_MAX_ID_LENGTH = 44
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
"""The source of each helper function, keyed by the text that shows a test calls it."""
_HELPER_NAMES = ("collect", "enter", "stopped_at", "filled", "stream_of", "copy_calls")
"""The names of `_HELPERS`, and of the helpers that the guest may put in `FoundCase.helpers`."""


class Test(NamedTuple):
    name: str
    text: str
    checks: tuple[Check, ...]
    """One for each pytest case: each row if the test is parametrized, else just one."""
    ids: tuple[str, ...] = ()
    """The id of each row, if the test is parametrized."""


def lay_out(reports: Sequence[Report], taken: Set[str] = frozenset()) -> list[Test]:
    """Turn the reports' cases into tests, with names that are not in `taken`."""
    imports = {line for report in reports for check in report.checks for line in check.imports}
    bound = {*_MODULES, *_FIXTURES, *_HELPER_NAMES}  # Globals that locals must not shadow.
    bound |= {re.split(r"[ .]", line)[-1] for line in imports}
    bound |= {line.split()[1].partition(".")[0] for line in imports if line.startswith("import")}
    used = set(taken)
    tests = []
    for report in reports:
        for test in (*_grouped(report, bound), *_suspected_bugs(report)):
            collected = map(report.settings.test_name, test.names)
            name = next(name for name in collected if name not in used)
            used.add(name)
            text = f"{test.decorators}def {name}{test.rest}"
            tests.append(Test(name, text, test.checks, test.ids))
    return tests


def checks_for_cases(tests: Sequence[Test], names: Iterable[str]) -> set[Check]:
    """Find the checks for pytest's case `names`, such as `test_add[zero]`."""
    by_name, found = {test.name: test for test in tests}, set[Check]()
    for name in names:
        function, _, row = name.removesuffix("]").partition("[")
        if test := by_name.get(function):
            escaped = [each.encode("unicode_escape").decode() for each in test.ids]
            found.update([test.checks[escaped.index(row)]] if row in escaped else test.checks)
    return found


def imports_of(tests: Sequence[Test]) -> list[str]:
    imports = {line for test in tests for check in test.checks for line in check.imports}
    used = _names_in(definitions(tests))
    imports |= {f"import {module}" for module in _MODULES if module in used}
    for line in [line for line in imports if line.startswith("from")]:
        # Drop `from a import X` if `from a.b import X` is there too.
        _, package, _, name = line.split(maxsplit=3)
        if any(o.startswith(f"from {package}.") and o.endswith(f" {name}") for o in imports):
            imports.remove(line)
    return sorted(imports, key=lambda line: (line.startswith("from"), line))


def definitions(tests: Sequence[Test]) -> str:
    """The text of the helper functions and the tests: the whole file but its imports."""
    return "\n\n".join([*_helpers(tests), *(test.text for test in tests)])


def _helpers(tests: Sequence[Test]) -> list[str]:
    cases = (check for test in tests for check in test.checks if isinstance(check, FoundCase))
    own = [text for sign, text in _HELPERS.items() if any(sign in test.text for test in tests)]
    return [*own, *sorted({text for case in cases for text in case.helpers})]


def _names_in(code: str) -> set[str]:
    return names_in(ast.parse(code))


class _UnnamedTest(NamedTuple):
    names: Iterator[str]
    """Candidate names, the best first."""
    decorators: str
    rest: str
    """The text after the name: the parameters and the body."""
    checks: tuple[Check, ...]
    ids: tuple[str, ...] = ()


def _grouped(report: Report, bound: Set[str]) -> Iterator[_UnnamedTest]:
    """Yield a report's tests, merging the cases whose bodies differ only in their values."""
    groups: dict[object, dict[Body, FoundCase]] = {}
    for case in sorted(report.cases, key=_case_order):
        body = body_of(case, report.name, bound)
        key = (case.decorators, body.lines, *(cell.column for cell in body.cells))
        groups.setdefault(key, {}).setdefault(body, case)
    for group in groups.values():
        bodies, cases = list(group), tuple(group.values())
        columns = _columns(bodies)
        if len(group) > 1 and (len(cases[0].steps) == 1 or len(columns) <= _MAX_COLUMNS):
            ids = _ids(cases, bodies, columns)
            test = _function(report, cases, bound, {at: _operator(bodies, at) for at in columns})
            yield test._replace(
                decorators=_parametrize(ids, bodies, columns) + test.decorators, ids=ids
            )
        else:
            yield from (_function(report, (case,), bound, {}) for case in cases)


def _operator(bodies: Sequence[Body], column: int) -> str:
    return "is" if all(body.cells[column].operator == "is" for body in bodies) else "=="


def _case_order(case: FoundCase) -> tuple[bool, bool, bool]:
    """Sort key: the docstring's examples first, then typical inputs, and errors last."""
    return bool(case.steps[-1].raises), DOCUMENTED not in case.labels, TYPICAL not in case.labels


def _columns(bodies: Sequence[Body]) -> list[int]:
    """The indexes of the cells that differ between the cases, and so become parameters."""
    rows = zip(*(body.cells for body in bodies), strict=True)
    return [at for at, cells in enumerate(rows) if len({cell.text for cell in cells}) > 1]


def _ids(cases: Sequence[FoundCase], bodies: Sequence[Body], columns: list[int]) -> tuple[str, ...]:
    """Choose each row's id: its first label that no other row has, or else its values."""

    def options(case: FoundCase, body: Body) -> list[str]:
        changed = sorted(columns, key=lambda at: body.cells[at] == bodies[0].cells[at])
        cells = [(body.cells[at], _in_id(body.cells[at].text)) for at in changed]
        values = [f"{cell.column} = {text}" for cell, text in cells if not cell.is_result]
        bare = ", ".join(
            _in_id(body.cells[at].text) for at in columns if not body.cells[at].is_result
        )
        gives = [f"gives {text}" for cell, text in cells if cell.column == "expected"]
        starts = [
            f"{text[: _MAX_ID_LENGTH - 3]}..." for text in values if len(text) > _MAX_ID_LENGTH
        ]
        texts = [*case.labels, *values, ", ".join(values), bare, *gives, *starts]
        return [text for text in texts if 0 < len(text) <= _MAX_ID_LENGTH and text.isascii()]

    rows = [options(*row) for row in zip(cases, bodies, strict=True)]
    counts = Counter(text for row in rows for text in set(row))
    usable = {DOCUMENTED, LARGER, *(text for text in counts if counts[text] == 1)}
    labels = [next((text for text in row if text in usable), "other input") for row in rows]
    return tuple(
        f"{label} {labels[: at + 1].count(label)}" if labels.count(label) > 1 else label
        for at, label in enumerate(labels)
    )


def _in_id(text: str) -> str:
    """Change a value's double quotes to single ones, so that its id needs no escapes."""
    return text if "'" in text else text.replace('"', "'")


def _parametrize(ids: Sequence[str], bodies: Sequence[Body], columns: list[int]) -> str:
    names = tuple(bodies[0].cells[at].column for at in columns)
    rows = []
    for label, body in zip(ids, bodies, strict=True):
        values = "".join(f"{body.cells[at].text}, " for at in columns)
        rows.append(f"        pytest.param({values}id={label!r}),\n")
    header = names[0] if len(names) == 1 else names
    return f"@pytest.mark.parametrize(\n    {header!r},\n    [\n{''.join(rows)}    ],\n)\n"


def _function(
    report: Report, cases: tuple[FoundCase, ...], bound: Set[str], columns: Columns
) -> _UnnamedTest:
    """Write the test for `cases`, without its `parametrize` decorator."""
    case = cases[0]
    lines, cells = body_of(case, report.name, bound, columns)
    text = with_plain_comparisons("".join(f"    {line}\n" for line in lines))
    used = _names_in(f"def test():\n{text}")
    parameters = [cells[at].column for at in columns]
    parameters += [name for name in _FIXTURES if name in used]
    decorators = "".join(f"@{decorator}\n" for decorator in case.decorators)
    rest = f"({', '.join(parameters)}):\n{text}"
    return _UnnamedTest(names_for(report, cases), decorators, rest, cases)


def _suspected_bugs(report: Report) -> Iterator[_UnnamedTest]:
    """Yield a strict xfail test for each docstring example that the code contradicts."""
    for found in report.contradictions:
        reason = f"Suspected bug: documented as {found.documented}, but got {found.actual}"[:200]
        lines = "\n".join([*found.setup, found.check]).split("\n")
        mark = f"@pytest.mark.xfail(strict=True, reason={reason!r})\n"
        body = "".join(f"    {line}\n" for line in lines)
        names = numbered(f"test_{snake_case(report.name)}_matches_its_docstring")
        yield _UnnamedTest(names, mark, f"():\n{body}", (found,))
