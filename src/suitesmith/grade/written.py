"""Level `written`: the reply's code unedited, except that failing tests are dropped."""

import re

from suitesmith.grade.pass_rate import pass_rate
from suitesmith.grade.repair.extraction import ExtractedCode, extract_code
from suitesmith.grade.repair.pruning import without_failures
from suitesmith.grade.repair.structure import hide_imported_tests
from suitesmith.records.grade import Change, Grounded, Reason
from suitesmith.records.run import SuiteRun
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.suites.checks import can_fail, helpers_in
from suitesmith.suites.interface import read_interface
from suitesmith.suites.script import Script

_MAX_RUNS = 5
"""The most rounds of dropping failures. Dropping a test can break one that relied on its state."""


def written(runner: Runner, task: Task, reply: str) -> Grounded:
    code = extract_code(reply, whole_tests=True)
    suite = _runnable(code.text, task)
    run = first = runner.run_suite(task, suite) if suite else SuiteRun(ending="finished")
    changes = [Change("unparsed", before="\n".join(code.discarded))] if code.discarded else []
    for _ in range(_MAX_RUNS):
        if run.reason != "false_failure":
            break
        changes += [Change("dropped", case.name, after=case.message) for case in run.failed]
        suite = without_failures(suite, run)
        run = runner.run_suite(task, suite)
    unparsed = sum(bool(re.match(r"\s*(async )?def test", line)) for line in code.discarded)
    reason = _reason(first, run) if code.text else "unparsed"
    return Grounded(
        id=task.id,
        level="written",
        valid=_is_whole(code) and pass_rate(first) == 1,
        grounded_valid=reason is None,
        reason=reason,
        suite=suite,
        truncated=code.truncated,
        tests=len(run.cases),
        changes=tuple(changes),
        pass_rate=pass_rate(first, unparsed=unparsed),
    )


def passes_as_written(runner: Runner, task: Task, reply: str) -> bool:
    """Whether all of the reply's code parses, and every test in it passes."""
    code = extract_code(reply)
    return _is_whole(code) and pass_rate(runner.run_suite(task, _runnable(code.text, task))) == 1


def _runnable(suite: str, task: Task) -> str:
    """Stop pytest from collecting an imported function of the module that is named `test_*`."""
    if not suite or not re.search(r"\bdef test", task.source):
        return suite
    script = Script(suite)
    hide_imported_tests(script, read_interface(task))
    return script.edited() if script.has_edits else suite


def _reason(first: SuiteRun, last: SuiteRun) -> Reason | None:
    """Why the suite is invalid, according to its `first` run; None if its `last` run passed."""
    return None if pass_rate(last) == 1 else first.reason or "no_tests"


def _is_whole(code: ExtractedCode) -> bool:
    """Whether all of the code parsed and, if the reply was cut off, its last test has a check."""
    if not (code.text and code.intact):
        return False
    script = Script(code.text)
    if not code.truncated or not script.tests:
        return True
    return can_fail(list(script.tests.values())[-1], helpers_in(script.tree))
