"""A report cut down to fit a coding agent's context. `--json` prints this summary."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeVar

import msgspec
from msgspec import Struct

from suitesmith.check.findings import CheckReport, Failing, Flaky, Unchecked
from suitesmith.check.misses import MissedStatement, short, survivors, uncovered
from suitesmith.mutants.text import common_prefix_length

T = TypeVar("T")

MAX_CHARACTERS = 6500
"""The budget for a summary's lists, in characters of JSON. The whole is then under 3,000 tokens."""
_VALUE_WIDTH, _MESSAGE_WIDTH, _CONTEXT_WIDTH = 120, 200, 30
_FUNCTION_COST = 60
"""Roughly the characters of JSON that a `FunctionMisses` takes before it lists any mutants."""


class FailureSummary(Struct, omit_defaults=True):
    test: str
    line: int | None
    expected: str | None = None
    actual: str | None = None
    error: str | None = None
    raised_at: str | None = None


class StatementSummary(Struct):
    line: int
    code: str
    mutants: dict[str, str]
    """Each mutant's change, by its id without the `path:` prefix."""


class FunctionMisses(Struct, omit_defaults=True):
    """The uncovered lines and surviving mutants of one function."""

    file: str
    function: str
    not_run: str = ""
    survived: list[StatementSummary] = []


class CheckSummary(Struct, kw_only=True, omit_defaults=True):
    ok: bool
    error: str | None = None
    fixed: list[str] = []
    tests: int
    passed: int
    skipped: int = 0
    expected_failures: int = 0
    fail: list[FailureSummary] = []
    flaky: list[Flaky] = []
    check_nothing: list[Unchecked] = []
    redundant: list[str] = []
    sources: list[str] = []
    mutants: int
    killed: int
    accepted: int = 0
    missed: list[FunctionMisses] = []
    not_shown: dict[str, int] = {}
    """How many items were cut from each list. For `missed`, the count is of mutants."""


def summary_of(
    report: CheckReport, fixed: Sequence[str] = (), room: float = MAX_CHARACTERS
) -> CheckSummary:
    budget = _Budget(room)
    not_passed = len(report.set_aside) + len(report.skipped) + len(report.expected_failures)
    accepted = sum(row.accepted for row in report.table)
    return CheckSummary(
        ok=report.is_sound,
        error=report.error and report.error[-MAX_CHARACTERS // 4 :],
        tests=len(report.cases),
        passed=len(report.cases) - not_passed,
        skipped=len(report.skipped),
        expected_failures=len(report.expected_failures),
        fail=budget.take("fail", [*map(failure_summary, report.failing)], 0.45),
        flaky=budget.take("flaky", report.flaky, 0.25),
        check_nothing=budget.take(
            "check_nothing", sorted(report.unchecked, key=lambda found: not found.proven), 0.4
        ),
        fixed=budget.take("fixed", [short(note, _MESSAGE_WIDTH) for note in fixed], 0.3),
        redundant=budget.take("redundant", report.redundant, 0.12),
        sources=budget.take("sources", list(report.sources), 0.1),
        mutants=len(report.table) - accepted,
        killed=report.killed,
        accepted=accepted,
        missed=missed_summary(report, budget),
        not_shown={name: count for name, count in budget.not_shown.items() if count > 0},
    )


def failure_summary(found: Failing) -> FailureSummary:
    if found.expected is None or found.actual is None:
        message = short(found.message.removeprefix("AssertionError: "), _MESSAGE_WIDTH)
        return FailureSummary(found.test, found.line, error=message, raised_at=found.raised_at)
    values = found.expected, found.actual
    # Long values are shown from just before their first difference.
    same = common_prefix_length(*values) if max(map(len, values)) > _VALUE_WIDTH else 0
    start = max(same - _CONTEXT_WIDTH, 0)
    prefix = "..." if start else ""
    expected, actual = (short(prefix + value[start:], _VALUE_WIDTH) for value in values)
    return FailureSummary(
        found.test, found.line, "..." if expected == "Ellipsis" else expected, actual
    )


class _Budget:
    def __init__(self, room: float) -> None:
        self.room = room
        self.not_shown: Counter[str] = Counter()

    def take(self, name: str, items: Sequence[T], share: float) -> list[T]:
        """Take the first `items` that fit in `share` of the remaining room, and count the rest."""
        part, taken = _Budget(self.room * share), []
        for item in items:
            if not part.spend(cost := len(msgspec.json.encode(item)) + 1):
                break
            self.room -= cost
            taken.append(item)
        self.not_shown[name] += len(items) - len(taken)
        return taken

    def spend(self, cost: int) -> bool:
        fits = cost <= self.room
        if fits:
            self.room -= cost
        return fits


def missed_summary(report: CheckReport, budget: _Budget) -> list[FunctionMisses]:
    """List the missed mutants that fit `budget`: one for each statement first, then the rest."""
    lines = uncovered(report.missed, report.sources)
    taken = budget.take("missed", [FunctionMisses(f.path, f.function, f.lines) for f in lines], 0.5)
    budget.not_shown["missed"] = sum(found.mutants for found in lines[len(taken) :])
    functions = {(missed.file, missed.function): missed for missed in taken}
    shown: dict[int, StatementSummary] = {}
    for place, statement, name in _round_robin(survivors(report.missed, report.sources)):
        key, change = (statement.path, statement.function), statement.changes[name]
        entry = shown.get(place) or StatementSummary(statement.line, statement.code, {})
        cost = len(msgspec.json.encode({name: change}))
        if place not in shown:
            cost += len(msgspec.json.encode(entry))
        if key not in functions:
            cost += _FUNCTION_COST
        if not budget.spend(cost):
            budget.not_shown["missed"] += 1
            continue
        if place not in shown:
            shown[place] = entry
            functions.setdefault(key, FunctionMisses(*key)).survived.append(entry)
        entry.mutants[name] = change
    for missed in functions.values():
        missed.survived.sort(key=lambda entry: entry.line)
    return sorted(functions.values(), key=_position)


def _round_robin(
    statements: Sequence[MissedStatement],
) -> Iterator[tuple[int, MissedStatement, str]]:
    """Yield (index, statement, mutant id): each statement's first mutant, then its second, etc."""
    ranked = [
        (turn, place, name)
        for place, statement in enumerate(statements)
        for turn, name in enumerate(statement.changes)
    ]
    return ((place, statements[place], name) for _, place, name in sorted(ranked))


def _position(missed: FunctionMisses) -> tuple[str, int]:
    first = missed.not_run.partition(",")[0].partition("-")[0]
    return missed.file, missed.survived[0].line if missed.survived else int(first)
