"""Grading, scoring and writing from Python. Each call runs its code in the sandbox."""

from collections.abc import Sequence
from pathlib import Path

from suitesmith.errors import FailingTestsError, InputError, SuitesmithError
from suitesmith.grade import grading
from suitesmith.grade.request import check_request
from suitesmith.mutants import CATALOGUES, Catalogue
from suitesmith.records.files import as_read
from suitesmith.records.grade import Grade, Level
from suitesmith.records.mutant import Judgement, Mutant, Verdict
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.runner.project import task_for
from suitesmith.sandbox import Sandbox
from suitesmith.score import Scope, Score, open_project, score_project
from suitesmith.write import WriteRequest, Written, write_suite

__all__ = [
    "FailingTestsError",
    "Grade",
    "InputError",
    "Judgement",
    "Mutant",
    "Runner",
    "Sandbox",
    "Score",
    "SuitesmithError",
    "Verdict",
    "Written",
    "grade",
    "score",
    "write",
]

Paths = str | Path | Sequence[str | Path]


def grade(
    source: str,
    reply: str,
    *,
    function: str | None = None,
    level: Level = "repair",
    mutants: Catalogue = "study",
    seed: int = 0,
    coverage: bool = False,
    runner: Runner | None = None,
) -> Grade:
    """Grade a model's `reply` for the module `source`, which tests import as `solution`.

    Pass the same `runner` to many calls, to avoid starting a worker for each.
    """
    task = Task(id=function or "solution", source=as_read(source), function=function)
    check_request(task, level, mutants)
    with Runner() as own:
        return grading.grade(
            runner or own, task, as_read(reply), level, mutants, seed=seed, coverage=coverage
        )


def score(
    source: str | Path,
    tests: Paths = (),
    *,
    mutants: Catalogue | None = None,
    since: str | None = None,
    pytest_args: Sequence[str] = (),
    python: str | None = None,
    workers: int | None = None,
    sandbox: Sandbox | None = None,
) -> Score:
    """Mutation-test a file or folder. Options that are not given come from `[tool.suitesmith]`."""
    if mutants not in (None, *CATALOGUES):
        raise InputError(f"mutants={mutants!r} is none of: {', '.join(CATALOGUES)}")
    opened = open_project(Path(source), _as_sequence(tests), python)
    settings = opened.settings
    return score_project(
        opened.project,
        Path(source),
        opened.tests or settings.tests,
        catalogue=mutants or settings.mutants,
        omit=settings.omit,
        since=since,
        pytest_args=settings.pytest_arguments(pytest_args),
        scope=settings.narrowed(Scope()),
        workers=workers or settings.workers,
        sandbox=sandbox or opened.sandbox,
    )


def write(
    source: str | Path,
    tests: Paths = (),
    *,
    name: str | None = None,
    seed: int = 0,
    budget: float | None = None,
    python: str | None = None,
    sandbox: Sandbox | None = None,
) -> Written:
    """Generate tests for one file, or for the function or class `name` in it. Saves nothing.

    If existing `tests` are given, keep only the cases that kill a mutant which they miss.
    """
    opened = open_project(Path(source), _as_sequence(tests), python)
    task = task_for(opened.project, Path(source), function=name)
    with Runner(sandbox or opened.sandbox) as runner:
        return write_suite(
            runner, task, WriteRequest(tests=opened.tests or None, seed=seed, budget=budget)
        )


def _as_sequence(paths: Paths) -> Sequence[str | Path]:
    """Wrap a single path in a list, so that a string is not iterated letter by letter."""
    return [paths] if isinstance(paths, str | Path) else paths
