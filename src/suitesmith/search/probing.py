"""Running the search, which lives in `guest/search`, and what it reports."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct

from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.runner import Runner

EFFORT = 40_000
"""The most work for one function, in executions of a small one. Most need a fraction of it."""
_SECONDS = 1800
"""Work bounds the search. This only ends one that the code under test has wrecked."""
_WEIGHTS = {"string": 0.1, "call": 0.3, "return": 0.5, "assign": 0.5, "arith": 3.0, "bitwise": 3.0}
"""Where cases are too few to kill every mutant: there are more ways to get a sum wrong than its one
mutant stands for, and the three mutants of a string fall together."""


class Step(Struct, frozen=True):
    """One call in a test, with what it did. Every value is source text."""

    name: str
    template: str
    """Such as `f({arguments})`, `{self}.size` or `{self}[{0}] = {1}`."""
    arguments: tuple[tuple[str, bool, str], ...]
    """Name, whether it is passed as a keyword, and value."""
    checks: tuple[tuple[str | None, str, str, str], ...]
    """The argument that changed (None for the result), a view of it, `==` or `is`, and value."""
    run: str = "{}"
    """What it takes to run the call, such as `asyncio.run({})`."""
    raises: str | None = None
    message: str | None = None
    warns: str | None = None
    prints: str | None = None


class Found(Struct, frozen=True):
    """One test case: a call, or a constructor and then calls on its object."""

    label: str
    steps: tuple[Step, ...]
    imports: tuple[str, ...]


class Contradiction(Struct, frozen=True):
    """A docstring's example that the code does not bear out: a suspected bug."""

    line: int
    setup: tuple[str, ...]
    call: str
    documented: str
    actual: str
    check: str
    imports: tuple[str, ...]


class Report(Struct, frozen=True):
    """What the search made of one function or class."""

    name: str
    cases: tuple[Found, ...] = ()
    contradictions: tuple[Contradiction, ...] = ()
    skipped: str | None = None
    """Why some or all of it has no test."""

    @property
    def checks(self) -> tuple[Found | Contradiction, ...]:
        return *self.cases, *self.contradictions


def probe(
    runner: Runner,
    task: Task,
    mutants: Sequence[Mutant],
    *,
    seed: int,
    suites: Sequence[str] = (),
    effort: int = EFFORT,
    max_cases: int | None = None,
    kills_only: bool = False,
    audit: bool = False,
) -> list[Report]:
    """Search each public function and class of `task`, or the one in focus.

    The calls in `suites` are places to start from. `kills_only` leaves out cases that only add
    coverage. `audit` checks the docstrings' examples, and pins no value that one contradicts.
    """
    payload = {
        "module": task.module,
        "source": task.source,
        "function": task.function,
        "mutants": [(m.start, m.end, m.replacement, _WEIGHTS.get(m.category, 1)) for m in mutants],
        "suites": list(suites),
        "seed": seed,
        "effort": effort,
        "max_cases": max_cases,
        "kills_only": kills_only,
        "audit": audit,
    }
    called = runner.call(task, "suitesmith.guest.search:run", payload, timeout=_SECONDS)
    try:
        reports = msgspec.convert(called.events, list[Report])
    except msgspec.ValidationError:
        return [Report(task.module, skipped="it interferes with the search")]
    if called.ending != "finished" or called.error:
        reports.append(Report(task.module, skipped=called.error or called.ending.replace("_", " ")))
    return reports
