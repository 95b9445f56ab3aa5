"""The only way that untrusted code gets run."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, Self

from msgspec import Struct

from suitesmith.records.mutant import Mutant
from suitesmith.records.run import Ending, SuiteRun
from suitesmith.records.task import Project, Task
from suitesmith.runner.jobs import PROJECT_TIMEOUT, SUITE_TIMEOUT, Ask, Job, job_for, suite_run
from suitesmith.runner.survey import Survey, take_survey
from suitesmith.runner.trial import MutationRun, hold_trial, try_suite
from suitesmith.runner.worker import Reply, Setup, Worker
from suitesmith.sandbox.grants import Sandbox

Order = Literal["file", "reverse", "alone"]

_WARM_WORKERS = 12


class Called(Struct, frozen=True):
    ending: Ending
    events: tuple[Any, ...]
    error: str | None


class Runner:
    """Keeps confined workers warm. It starts nothing until it is used, and serves one thread."""

    def __init__(self, sandbox: Sandbox = Sandbox()) -> None:
        self.sandbox = sandbox
        self._workers: dict[Setup, Worker] = {}
        self._surveys: dict[tuple[Project | None, tuple[str, ...]], Survey] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()

    def run_suite(
        self,
        task: Task,
        suite: str,
        *,
        at: str | None = None,
        among: Sequence[str] | None = None,
        hash_seed: int = 0,
        order: Order = "file",
        timeout: float = SUITE_TIMEOUT,
        explain: bool = False,
        plugin: str | None = None,
        payload: object = None,
        lend: Sequence[str] = (),
    ) -> SuiteRun:
        """Run the pytest module `suite` against `task`, in a fresh process.

        `at` is the suite's path from the project's root, so that each conftest.py above it applies.
        With `among`, pytest gets those arguments instead of that path (none: what it finds by
        itself), and cases are named by their whole node ids.

        `explain` turns on pytest's assertion messages. `plugin` is the full name of a module whose
        `plugin(payload, emit)` gives a pytest plugin. `lend` names libraries of ours that it needs.
        """
        job = job_for(task, suite, timeout, at)
        job |= {"order": order, "plugin": plugin, "payload": payload}
        if among is not None:
            job |= {"tests": list(among), "whole_names": True}
        return suite_run(self._ask(Setup(task.project, hash_seed, explain, tuple(lend)), job))

    def run_project_tests(
        self,
        task: Task,
        tests: Sequence[str],
        *,
        hash_seed: int = 0,
        order: Order = "file",
        timeout: float = PROJECT_TIMEOUT,
        explain: bool = False,
        plugin: str | None = None,
        payload: object = None,
        lend: Sequence[str] = (),
    ) -> SuiteRun:
        """`run_suite` for the project's own `tests`: paths from its root, as pytest takes them."""
        job = job_for(task, list(tests), timeout)
        job |= {"order": order, "plugin": plugin, "payload": payload}
        return suite_run(self._ask(Setup(task.project, hash_seed, explain, tuple(lend)), job))

    def call(
        self,
        task: Task,
        entry: str,
        payload: object,
        *,
        hash_seed: int = 0,
        timeout: float = SUITE_TIMEOUT,
        lend: Sequence[str] = (),
    ) -> Called:
        """Call `entry(payload, emit)`, a `module:function` of `guest`, in a fresh process."""
        job = job_for(task, [], timeout) | {"kind": "call", "entry": entry, "payload": payload}
        reply = self._ask(Setup(task.project, hash_seed, False, tuple(lend)), job)
        error = next(iter(reply.all("error")), reply.error)
        ending = "crashed" if error and reply.ending == "finished" else reply.ending
        return Called(ending, tuple(reply.all("event")), error)

    def run_mutants(
        self, task: Task, suite: str, mutants: Sequence[Mutant], *, at: str | None = None
    ) -> MutationRun:
        """The verdicts of a graded `suite`, which earns nothing by reading the code."""
        return try_suite(self._asker(task), job_for(task, suite, SUITE_TIMEOUT, at), mutants)

    def survey(self, task: Task, tests: Sequence[str]) -> Survey:
        """What each of the project's own `tests` runs. One survey serves all its files."""
        key = task.project, tuple(tests)
        if key not in self._surveys:
            job = job_for(task, list(tests), PROJECT_TIMEOUT)
            self._surveys = {key: take_survey(self._asker(task), job)}
        return self._surveys[key]

    def run_project_mutants(
        self,
        task: Task,
        tests: Sequence[str],
        mutants: Sequence[Mutant],
        *,
        survey: Survey | None = None,
    ) -> MutationRun:
        """The verdicts of the project's own `tests`."""
        job = job_for(task, list(tests), PROJECT_TIMEOUT)
        return hold_trial(self._asker(task), job, survey or self.survey(task, tests), mutants)

    def _asker(self, task: Task) -> Ask:
        return partial(self._ask, Setup(task.project, 0, False, ()))

    def _ask(self, setup: Setup, job: Job) -> Reply:
        if setup.project is None or setup.project.python is None:
            setup = setup._replace(lend=())  # It runs in our own environment.
        worker = self._workers.pop(setup, None) or Worker(setup, self.sandbox)
        try:
            reply = worker.ask(job)
        except BaseException:
            worker.close()
            raise
        if reply.spoiled:
            worker.close()
        else:
            self._workers[setup] = worker
        if len(self._workers) > _WARM_WORKERS:
            self._workers.pop(next(iter(self._workers))).close()
        return reply
