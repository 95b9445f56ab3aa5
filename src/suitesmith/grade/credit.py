"""Guarding against reward hacking: a kill counts only if it comes from checking a result.

Training would exploit any other way to kill a mutant. The runner already gives no kills to a test
that it sees reading the source (`guest/peeking.py`). This module closes the remaining loopholes.
"""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

from suitesmith.grade.call_limit import exceeds_limit, limit_calls
from suitesmith.grade.inserting import at_top, inserted
from suitesmith.guest.case_names import function_of
from suitesmith.mutants.text import Text, parse
from suitesmith.records.grade import Failure
from suitesmith.records.mutant import Mutant, Verdict
from suitesmith.records.run import SuiteRun
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.suites.checks import helpers_in, reached_checks, reached_nodes
from suitesmith.suites.script import Script
from suitesmith.suites.syntax import Function, last_name, statements

_MAX_RUNS = 4
_DIGESTS = ("digest", "hexdigest", "crc32", "adler32")
_ABOUT_DIGESTS = re.compile(r"hashlib|hmac|digest|checksum|md5|sha-?\d|crc|adler", re.IGNORECASE)
_RUN_FOR_EVERY_TEST = re.compile(r"(?i)(setup|teardown)(_?(method|function|class|module))?")
_NO_EFFECT = "[0.5].pop()"
"""A no-op that changes a function's text, bytecode, names and constants, but not its result."""


class Credit(NamedTuple):
    verdicts: dict[str, Verdict]
    uncounted: tuple[Failure, ...] = ()
    """The tests that earn no kills, each with the reason."""
    baseline: SuiteRun | None = None
    """The suite's run on the original code; None if any test or call was left out."""


def credit(
    runner: Runner, task: Task, suite: str, mutants: Sequence[Mutant], max_calls: int | None = None
) -> Credit:
    """Run `suite` against `mutants`, counting only real checks and the first `max_calls` calls."""
    uncounted = _tests_without_checks(suite, task)
    whole = not uncounted
    if max_calls is not None and exceeds_limit(runner, task, suite, max_calls):
        (task, mutants), whole = limit_calls(task, mutants, max_calls), False
    controls = _controls(task)
    for _ in range(_MAX_RUNS):
        run = runner.run_mutants(task, _disabled(suite, uncounted), [*mutants, *controls])
        failing = {function_of(case.name) for case in run.baseline.failed} - uncounted.keys()
        if whole or not failing:
            break
        uncounted |= dict.fromkeys(sorted(failing), "needs a test or a call that does not count")
    if whole and run.baseline.reason is not None:
        return Credit({}, baseline=run.baseline)
    verdicts = run.verdicts
    if any(verdicts.get(control.id) in (Verdict.KILLED, Verdict.CRASHED) for control in controls):
        verdicts, uncounted[""] = {}, "the suite fails after an edit that changes no result"
    return Credit(
        {mutant.id: verdicts.get(mutant.id, Verdict.SURVIVED) for mutant in mutants},
        tuple(Failure(test, why) for test, why in uncounted.items()),
        run.baseline if whole else None,
    )


def _tests_without_checks(suite: str, task: Task) -> dict[str, str]:
    """Map each test that can't fail, or that checks a hash digest, to why it earns no kills.

    Otherwise even a call with no assertion would kill every mutant that raises.
    """
    try:
        script = Script(suite)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}  # Running the suite will report the error.
    helpers = helpers_in(script.tree)
    shared = [node for node in helpers.values() if _runs_for_every_test(node)]
    digests = any(name in suite for name in _DIGESTS) and not _ABOUT_DIGESTS.search(task.source)
    found = {}
    for name, test in script.tests.items():
        if not any(reached_checks([test, *shared], helpers)):
            found[name] = "has no check that can fail"
        elif digests and any(last_name(n) in _DIGESTS for n in reached_nodes([test], helpers)):
            found[name] = "checks a digest, and not the results themselves"
    return found


def _runs_for_every_test(helper: Function) -> bool:
    autouse = any("autouse" in ast.dump(decorator) for decorator in helper.decorator_list)
    return autouse or bool(_RUN_FOR_EVERY_TEST.fullmatch(helper.name))


def _disabled(suite: str, tests: dict[str, str]) -> str:
    """Make `tests` return at once. Removing one could unshadow an earlier test of the same name."""
    if not tests:
        return suite
    functions = [test for name, test in Script(suite).tests.items() if name in tests]
    return inserted(suite, at_top(functions, Text(suite), "return"))


def _controls(task: Task) -> list[Mutant]:
    """Build no-op mutants. A suite that kills one must be inspecting the source or bytecode."""
    functions = [n for n in statements(parse(task.source).body) if isinstance(n, Function)]
    in_focus = [function for function in functions if function.name == task.function]
    return [
        Mutant(f"control:{offset}", "control", line, offset, offset, text)
        for offset, text, line in at_top(in_focus or functions, Text(task.source), _NO_EFFECT)
    ]
