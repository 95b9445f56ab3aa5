"""`Runner`, which sends all untrusted code to sandboxed workers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Literal, Self

from msgspec import Struct

from suitesmith.records.mutant import Mutant
from suitesmith.records.run import Ending, SuiteRun
from suitesmith.records.task import Project, Task
from suitesmith.runner.graded import judge_graded_suite
from suitesmith.runner.jobs import (
    PROJECT_TIMEOUT,
    SUITE_TIMEOUT,
    Ask,
    Job,
    ending_of,
    job_for,
    suite_run,
)
from suitesmith.runner.judging import MutationRun, Team, judge_all
from suitesmith.runner.worker import Response, Worker, WorkerSetup
from suitesmith.sandbox.grants import Sandbox

Order = Literal["file", "reverse", "alone"]

_MAX_WARM_WORKERS = 12
_MUTANTS_PER_WORKER = 30
_PAUSED_JOB_REQUESTS = ("resume", "advance", "trial", "stop")
_projects_needing_data: set[Project | None] = set()
"""The projects whose tests have used a data folder, so that each new worker copies those."""


class CallResult(Struct, frozen=True):
    """How a `Runner.call` ended, and the events that it emitted."""

    ending: Ending
    events: tuple[Any, ...]
    error: str | None


class Runner:
    """Keeps sandboxed workers alive for reuse, starting each on first use. Not thread-safe."""

    def __init__(self, sandbox: Sandbox = Sandbox()) -> None:
        self.sandbox = sandbox
        self._workers: dict[WorkerSetup, Worker] = {}
        self._paused: WorkerSetup | None = None
        self._interrupted = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._paused = None
        while self._workers:
            self._workers.popitem()[1].close()

    def run_suite(
        self,
        task: Task,
        suite: str,
        *,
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

        With `among`, pytest gets those arguments instead of the suite's path (if empty, it
        discovers tests by itself), and cases are named by their full node ids.

        `explain` turns on pytest's assertion messages. `plugin` is the full name of a module whose
        `plugin(payload, emit)` gives a pytest plugin. `lend` names libraries that the plugin needs,
        which are linked in from our own environment.
        """
        job = job_for(task, suite, timeout)
        job |= {"order": order, "plugin": plugin, "payload": payload}
        if among is not None:
            job |= {"tests": list(among), "whole_names": True}
        reply = self._ask(WorkerSetup(task.project, hash_seed, explain, tuple(lend)), job)
        return suite_run(reply, is_reversed=order == "reverse")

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
        files: Mapping[str, str] = {},
    ) -> SuiteRun:
        """Like `run_suite`, for the project's own `tests`: paths or node ids from its root.

        `files` maps paths to text that is written into the project's copy for this run.
        """
        job = job_for(task, list(tests), timeout)
        job |= {"order": order, "plugin": plugin, "payload": payload, "files": dict(files)}
        reply = self._ask(WorkerSetup(task.project, hash_seed, explain, tuple(lend)), job)
        return suite_run(reply, is_reversed=order == "reverse")

    def call(
        self,
        task: Task,
        entry: str,
        payload: object,
        *,
        hash_seed: int = 0,
        timeout: float = SUITE_TIMEOUT,
    ) -> CallResult:
        """Call `entry(payload, emit)` in a fresh fork. `entry` is a guest `module:function`."""
        job = job_for(task, [], timeout) | {"kind": "call", "entry": entry, "payload": payload}
        reply = self._ask(WorkerSetup(task.project, hash_seed, False, ()), job)
        error = next(iter(reply.all("error")), reply.error)
        ending = "crashed" if error and reply.ending == "finished" else ending_of(reply)
        return CallResult(ending, tuple(reply.all("event")), error)

    def run_mutants(
        self, task: Task, suite: str, mutants: Sequence[Mutant], *, workers: int = 1
    ) -> MutationRun:
        """Judge `mutants` against a graded `suite`. Tests that read the source get no kills."""
        job = job_for(task, suite, SUITE_TIMEOUT)
        with self._team(task.project, workers, len(mutants)) as team:
            return judge_graded_suite(team, task, job, mutants)

    def run_project_mutants(
        self, task: Task, tests: Sequence[str], mutants: Sequence[Mutant], *, workers: int = 1
    ) -> MutationRun:
        """Judge `mutants` against the project's own `tests`."""
        job = job_for(task, list(tests), PROJECT_TIMEOUT)
        with self._team(task.project, workers, len(mutants)) as team:
            return judge_all(team, job, mutants)

    @contextmanager
    def _team(self, project: Project | None, workers: int, mutants: int) -> Iterator[Team]:
        """Yield a team of up to `workers` runners, this one first. Few mutants get few runners."""
        with ExitStack() as stack:
            count = min(workers - 1, mutants // _MUTANTS_PER_WORKER)
            runners = [self, *(stack.enter_context(Runner(self.sandbox)) for _ in range(count))]
            for helper in runners[1:]:
                helper.warm_up(project)
            yield team_of(runners, project)

    def warm_up(self, project: Project | None, hash_seed: int = 0) -> None:
        """Start a worker ahead of its first job, without waiting for it."""
        setup = self._adjusted(WorkerSetup(project, hash_seed, False, ()))
        if setup not in self._workers:
            self._workers[setup] = Worker(setup, self.sandbox)

    def ask(self, project: Project | None, job: Job) -> Response:
        """Send a raw job to a worker: either a new job, or a request for the paused one."""
        if job["kind"] not in _PAUSED_JOB_REQUESTS:
            return self._ask(WorkerSetup(project, 0, job.get("explain", False), ()), job)
        if self._paused is None:
            return Response("finished", None, [], False)
        return self._send(self._paused, job)

    def interrupt(self) -> None:
        """Make the current call and all later ones fail. For use from another thread."""
        self._interrupted = True
        for worker in list(self._workers.values()):
            worker.interrupt()

    def _ask(self, setup: WorkerSetup, job: Job) -> Response:
        if self._paused:
            self._send(self._paused, {"kind": "stop"})
        reply = self._send(self._adjusted(setup), job)
        if reply.needs_data:  # Run it again, in a worker that has a copy of the data.
            reply = self._send(self._adjusted(setup), job)
        return reply

    def _adjusted(self, setup: WorkerSetup) -> WorkerSetup:
        """Fill in `with_data`, and clear `lend` if the project has no environment of its own."""
        if setup.project is None or setup.project.python is None:
            setup = setup._replace(lend=())  # Our environment already has those libraries.
        return setup._replace(with_data=setup.project in _projects_needing_data)

    def _send(self, setup: WorkerSetup, job: Job) -> Response:
        self._paused = None
        worker = self._workers.pop(setup, None) or Worker(setup, self.sandbox)
        self._workers[setup] = worker  # The most recently used comes last.
        try:
            if self._interrupted:
                worker.interrupt()
            reply = worker.ask(job)
        except BaseException:
            self._workers.pop(setup).close()
            raise
        if reply.needs_data:
            _projects_needing_data.add(setup.project)
        if reply.needs_restart:
            self._workers.pop(setup).close()
        elif reply.ending == "paused":
            self._paused = setup
        if len(self._workers) > _MAX_WARM_WORKERS:
            self._workers.pop(next(iter(self._workers))).close()
        return reply


def team_of(
    runners: Sequence[Runner], project: Project | None, spares: Sequence[Runner] = ()
) -> Team:
    def interrupt() -> None:
        for runner in [*runners, *spares]:
            runner.interrupt()

    def asks(some: Sequence[Runner]) -> list[Ask]:
        return [partial(runner.ask, project) for runner in some]

    return Team(asks(runners), interrupt, runners[0].sandbox.grants_service, asks(spares))
