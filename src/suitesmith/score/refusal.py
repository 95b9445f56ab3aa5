"""Errors for a baseline that can't be scored: tests fail, are missing, or never import the code."""

import shlex
from collections.abc import Sequence

from suitesmith.errors import FailingTestsError, InputError
from suitesmith.records.run import SuiteRun
from suitesmith.records.task import Project, Task
from suitesmith.runner.advice import advice_on, django_advice, withheld_variables
from suitesmith.runner.baseline import Baseline
from suitesmith.runner.controls import full_disk_error, mentions_full_disk
from suitesmith.runner.secrets import Secrets
from suitesmith.sandbox import Sandbox

_NAMED_FAILURES, _TRACEBACK_LINES = 20, 40


def require_passing(run: SuiteRun, sandbox: Sandbox, secrets: Secrets, project: Project) -> None:
    variables = withheld_variables(run, sandbox)
    if run.reason == "no_tests":
        lines = ["pytest collects no tests, so there is no score", *variables]
        lines += django_advice(project)
        raise FailingTestsError(secrets.redact("\n".join(lines)))
    if run.reason is None and all(case.outcome == "skipped" for case in run.cases):
        lines = ["every test is skipped, so there is no score", *variables]
        raise FailingTestsError(secrets.redact("\n".join(lines)))
    if run.reason is None:
        return
    failures = "\n".join([*(case.message for case in run.failed), run.error or ""])
    if mentions_full_disk(failures):
        raise full_disk_error()
    lines = ["the tests fail on the unmutated code, so there is no score:"]
    for place, case in enumerate(run.failed):
        message = secrets.redact(case.message).partition("\n")[0][:200]
        lines.append(f"  {case.name}: {message}" if place < _NAMED_FAILURES else f"  {case.name}")
    if run.ending == "timed_out" or run.error:
        after = f" after {run.cases[-1].name}" if run.cases else ""
        lines.append(f"  {run.error or 'they ran out of time'}{after}")
    if run.failed and (traceback := secrets.redact(run.failed[0].traceback).strip("\n")):
        shown = traceback.split("\n")[-_TRACEBACK_LINES:]
        lines += ["", f"{run.failed[0].name}:", *(f"  {line}" for line in shown), ""]
    lines += variables
    lines += advice_on(failures, project, sandbox)
    example = f"--deselect {shlex.quote(run.failed[0].name)}" if run.failed else "--ignore FILE"
    lines.append(f"Words after `--` go to pytest. To leave a test out, add: -- {example}")
    raise FailingTestsError(secrets.redact("\n".join(lines)).replace("\n\n\n", "\n\n"))


def require_imported(baseline: Baseline, tasks: Sequence[Task], named: str) -> None:
    paths = {task.path for task in tasks if task.source.strip()}
    traces = [baseline.collection, *baseline.tests]
    if paths and not any(t.untraced or paths & {*t.lines, *t.read} for t in traces):
        raise InputError(f"the tests never import {named}, so they can notice no mutant of it")
