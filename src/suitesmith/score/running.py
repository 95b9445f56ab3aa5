"""The workers of one run of `score`, its baselines, and its time limit."""

import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import chain

from suitesmith.errors import HarnessError
from suitesmith.mutants import Catalogue
from suitesmith.progress import say, track
from suitesmith.records.mutant import Judgement, Mutant
from suitesmith.records.run import SuiteRun
from suitesmith.records.task import Project, Task
from suitesmith.runner import Runner
from suitesmith.runner.advice import baseline_notes
from suitesmith.runner.baseline import Baseline, take_baseline
from suitesmith.runner.jobs import PROJECT_TIMEOUT, Ask, Job, job_for
from suitesmith.runner.judging import Judge
from suitesmith.runner.runner import team_of
from suitesmith.runner.secrets import find_secrets
from suitesmith.runner.spare_workers import spare_worker_count
from suitesmith.sandbox import Sandbox
from suitesmith.score.privacy import ScoreRedactor
from suitesmith.score.refusal import require_passing

Key = tuple[str, str]
"""A mutant's path and id."""
Mutants = Mapping[str, Sequence[Mutant]]
"""Lists of mutants, by path."""

_UNTRACED = (
    "the tests could not be traced, so every mutant got a whole run and none is called not covered"
)
_REMINDER_SECONDS = 2
_MUTANTS_PER_WORKER = 4
"""The fewest mutants for which another worker is worth starting."""


class Run:
    def __init__(
        self,
        tasks: Sequence[Task],
        tests: Sequence[str],
        pytest_args: Sequence[str],
        catalogue: Catalogue,
        sandbox: Sandbox,
        workers: int,
    ) -> None:
        assert tasks[0].project
        self.project: Project = tasks[0].project
        self.tasks, self.tests, self.pytest_args, self.sandbox = tasks, tests, pytest_args, sandbox
        self.catalogue = catalogue
        self.job = job_for(tasks[0], [*tests, *pytest_args], PROJECT_TIMEOUT)
        self.job["sources"] = {task.path: task.source for task in tasks}
        self.notes: list[str] = []
        """Notes to show in the report."""
        self.activity = "making the mutants"
        """What the run is doing now, for the report if it is stopped."""
        self._resources = ExitStack()
        self._runners, self._spares = (
            [self._resources.enter_context(Runner(sandbox)) for _ in range(count)]
            for count in (workers, spare_worker_count(workers, sandbox))
        )
        self.ask: Ask = team_of(self._runners, self.project).workers[0]
        self._secrets = find_secrets(self.project, sandbox)
        self.redactor = ScoreRedactor(self._secrets)
        self.warm_up(0)  # A worker starts while we make the mutants.

    def close(self) -> None:
        self._resources.close()

    def warm_up(self, mutants: int) -> list[Runner]:
        """Start as many workers as are worthwhile for this number of mutants."""
        runners = self._runners[: 1 + mutants // _MUTANTS_PER_WORKER]
        for runner in runners:
            runner.warm_up(self.project)
        return runners

    def note(self, *notes: str) -> None:
        self.notes = [*dict.fromkeys([*self.notes, *map(self._secrets.redact, notes)])]

    @contextmanager
    def time_limit(self, seconds: float | None) -> Iterator[None]:
        """Interrupt the workers after `seconds`, so that the block raises `OutOfTime`."""
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            team_of(self._runners, self.project, self._spares).interrupt()

        timer = threading.Timer(seconds or 0, expire)
        if seconds is not None:
            timer.start()
        try:
            yield
        except HarnessError:
            if expired.is_set():
                raise OutOfTime from None
            raise
        finally:
            timer.cancel()

    def passing_baseline(self, job: Job) -> Baseline:
        """Take the baseline of the whole suite. Raises if the tests don't pass."""
        self.activity = "running the tests on the unmutated code"
        reminder = threading.Timer(
            _REMINDER_SECONDS, say, ["baseline: running the unmutated tests"]
        )

        def display(tests: Iterator[object], total: int) -> Iterator[object]:
            if sys.stderr.isatty():  # A progress bar replaces the reminder.
                reminder.cancel()
            return track(tests, "baseline", total=total)

        reminder.start()
        try:
            baseline = take_baseline(self.ask, job, display)
        finally:
            reminder.cancel()
        self.require_passing(baseline.run)
        self.note(*baseline_notes(baseline.run, self.sandbox))
        if all(
            trace.untraced and not trace.lines for trace in [baseline.collection, *baseline.tests]
        ):
            self.note(_UNTRACED)
        return baseline

    def require_passing(self, run: SuiteRun) -> None:
        require_passing(run, self.sandbox, self._secrets, self.project)

    def verdicts(
        self,
        job: Job,
        baseline: Baseline,
        mutants: Mutants,
        known: Mapping[Key, Judgement] = {},
        killers: Mapping[Key, str] = {},
        *,
        label: str = "mutants",
    ) -> Iterator[tuple[Key, Judgement]]:
        """Yield each mutant's key and judgement, `known` ones first. Try the `killers` first."""
        if not any(mutants.values()):
            return
        self.activity = "judging mutants"
        count = sum(map(len, mutants.values())) - len(known)
        team = team_of(self.warm_up(count), self.project, self._spares)
        judge = Judge(team, job, baseline, mutants, known, killers, say)
        with closing(judge.judgements()) as judged:
            for path, mutant, found in chain(judge.known(), track(judged, label, total=count)):
                yield (path, mutant.id), self.redactor.judgement(found)
        self.note(*judge.notes)


class OutOfTime(Exception):
    """The time limit has ended the run."""
