"""The first run of the tests, traced: which lines and functions each runs, and why any fail."""

import ast
import re
import time
from collections.abc import Sequence
from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from suitesmith.check.findings import Failing
from suitesmith.check.running import Tests
from suitesmith.errors import InputError
from suitesmith.mutants import parse
from suitesmith.records.run import CaseResult, SuiteRun
from suitesmith.runner import Runner
from suitesmith.suites.flakiness import Variation
from suitesmith.suites.syntax import is_literal, last_name, statements

FIRST = Variation(hash_seed=100)
"""The conditions of the first run. It needs its own worker anyway, so it tries a new hash seed."""
_OBSERVER = "suitesmith.guest.plugins.observer"
_MAX_RESTARTS = 3


class _SeenError(Struct, frozen=True):
    message: str
    line: int | None
    raised_at: str | None
    compared: tuple[str, str] | None
    """The `repr`s of the two sides, if an `==`, `is` or `assertEqual` failed."""


class SeenCase(Struct, frozen=True):
    """One case's trace from the observer plugin. The dictionaries map paths to line numbers."""

    name: str
    path: str
    line: int
    """The test function's line in `path`. An inherited test's `path` is its base class's file."""
    traced: bool = False
    """False if the test is not a Python function, or replaced our tracer."""
    lines: dict[str, list[int]] = {}
    """The lines of test code that the case ran, including helpers but not fixtures."""
    calling: dict[str, list[int]] = {}
    """The subset of `lines` that called the code under test."""
    entered: list[str] = []
    """The source files that the `calling` lines called directly."""
    functions: dict[str, list[int]] = {}
    """The first line of each source function that the case or its fixtures ran."""
    xfail: str | None = None
    error: _SeenError | None = None


class Observed(Struct, frozen=True):
    tests: Tests
    """The tests, without the `fatal` ones."""
    run: SuiteRun
    seen: dict[str, SeenCase]
    fatal: list[Failing]
    """Tests that hang or end the process."""
    seconds: float


def observe(runner: Runner, tests: Tests, sources: Sequence[str], *, untruncated: bool) -> Observed:
    """Run the tests under the observer plugin, restarting without any that hang or exit.

    With `untruncated`, pytest shows values in full, since redaction would miss a truncated secret.
    """
    fatal: list[Failing] = []
    while True:
        began = time.monotonic()
        payload = {"sources": sources, "seconds": tests.seconds}
        options = {"hash_seed": FIRST.hash_seed, "plugin": _OBSERVER, "payload": payload}
        verbosity = ["-vv"] if untruncated else []
        run = tests.run(runner, *verbosity, explain=True, **options)
        running = run.events[-1] if run.events else None
        if run.ending == "finished" or not isinstance(running, str) or len(fatal) >= _MAX_RESTARTS:
            break
        message = f"it ends the process, or takes over {tests.seconds:.0f} seconds"
        fatal.append(Failing(running, None, message))
        tests = tests.without([running])
    seen = {}
    for event in run.events:
        with suppress(msgspec.ValidationError):
            found = msgspec.convert(event, SeenCase)
            seen[found.name] = found
    return Observed(tests, run, seen, fatal, time.monotonic() - began)


def failure_of(case: CaseResult, seen: SeenCase | None, tests: Tests) -> Failing:
    error = seen and seen.error
    message = re.sub(r"(?s)^FixtureLookupError: \(('.*?').*", r"fixture \1 not found", case.message)
    if not (seen and error):
        return Failing(case.name, case.line or (seen.line if seen else None), message)
    found = Failing(case.name, error.line or seen.line, message or error.message)
    found = replace(found, raised_at=error.raised_at, xfail=seen.xfail, is_in_test=bool(error.line))
    if error.compared and (comparison := _equality_at(tests, seen, error.line)):
        left, right = error.compared
        actual, expected = (right, left) if _expects_first(*comparison) else (left, right)
        return replace(found, expected=expected, actual=actual)
    return found


def _equality_at(
    tests: Tests, seen: SeenCase, line: int | None
) -> tuple[ast.expr, ast.expr] | None:
    """The operands of the `==`, `is` or `assertEqual` assertion at `line`, if there is one."""
    with suppress(InputError):
        for node in statements(parse(tests.text_of(seen.name.partition("::")[0])).body):
            match node:
                case ast.Assert(ast.Compare(left, [ast.Eq() | ast.Is()], [right])):
                    pass
                case ast.Expr(ast.Call(ast.Attribute(attr="assertEqual"), [left, right, *_])):
                    pass
                case _:
                    continue
            if node.lineno <= (line or 0) <= (node.end_lineno or 0):
                return left, right
    return None


def _expects_first(left: ast.expr, right: ast.expr) -> bool:
    def is_expectation(side: ast.expr) -> bool:
        return is_literal(side) or last_name(side).startswith(("expect", "want", "approx"))

    return is_expectation(left) and not is_expectation(right)
