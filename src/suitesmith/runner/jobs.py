"""Building the jobs that a worker is sent, and reading its replies."""

from collections.abc import Callable
from typing import Any

import msgspec

from suitesmith.records.run import CaseResult, Ending, SuiteRun
from suitesmith.records.task import Task
from suitesmith.runner.worker import Response

Job = dict[str, Any]
Ask = Callable[[Job], Response]
"""A function that sends a job to one worker, and waits for its response."""

SUITE_TIMEOUT = 10.0
"""The time limit for a generated suite, in seconds, as in the published study."""
PROJECT_TIMEOUT = 3600.0


def job_for(task: Task, tests: str | list[str], timeout: float) -> Job:
    """Build the job that runs `tests`: a list of arguments for pytest, or a suite's text."""
    job: Job = {"kind": "run", "path": task.path, "sources": {task.path: task.source}}
    job |= {"timeout": timeout, "in_project": task.project is not None}
    if isinstance(tests, list):
        return job | {"suite": None, "tests": tests}
    at = task.test_path or ("test_suitesmith.py" if task.project else "test_solution.py")
    return job | {"suite": tests, "suite_path": at, "tests": [at], "module": task.module}


def ending_of(reply: Response) -> Ending:
    """Return how a job ended. Use it for jobs that never pause: a pause counts as a crash."""
    return "crashed" if reply.ending == "paused" else reply.ending


def suite_run(reply: Response, *, is_reversed: bool = False) -> SuiteRun:
    """Convert a worker's reply to a `SuiteRun`. The cases of a reversed run go in file order."""
    try:
        cases = msgspec.convert(reply.all("case"), tuple[CaseResult, ...])
        endings = msgspec.convert(reply.all("ending"), list[str | None])
        variables = msgspec.convert(reply.all("variables"), list[dict[str, list[str]]])
    except msgspec.ValidationError:
        return SuiteRun(ending="crashed", error="the tests tampered with their own report")
    errors = [str(error) for error in reply.all("error")]
    return SuiteRun(
        ending=ending_of(reply),
        cases=cases[::-1] if is_reversed else cases,
        error="\n".join(errors) or reply.error,
        events=tuple(reply.all("event")),
        ends_cleanly=endings == [None],
        ending_problem=endings[0] if endings else None,
        unset_variables=variables[0] if variables else {},
    )
