"""One run of `score`: the baseline once, then the mutants that need a verdict, over the workers."""

import sys
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from suitesmith.errors import HarnessError
from suitesmith.mutants import Catalogue
from suitesmith.progress import say, track
from suitesmith.records.mutant import Judgement, Mutant
from suitesmith.records.task import Project, Task
from suitesmith.runner import Runner
from suitesmith.runner.baseline import Baseline, take_baseline
from suitesmith.runner.jobs import PROJECT_TIMEOUT, Ask, Job, job_for
from suitesmith.runner.judging import FlakyError, Judge
from suitesmith.runner.project import task_for
from suitesmith.runner.runner import team_of
from suitesmith.runner.secrets import find_secrets
from suitesmith.sandbox import Sandbox
from suitesmith.score.accepted import Entry, read_accepted, reasons
from suitesmith.score.changes import lines_since
from suitesmith.score.choosing import WHOLE, Chosen, Scope, choose
from suitesmith.score.memory import Memory
from suitesmith.score.privacy import Censor
from suitesmith.score.refusal import require_imported, require_passing
from suitesmith.score.results import FileScore, Interrupted, Score
from suitesmith.score.settings import Opened, workers_for
from suitesmith.score.sources import Source, list_source

Found = dict[tuple[str, str], Judgement]
"""By path and id."""

_QUIET_SECONDS = 2
_MUTANTS_A_WORKER = 4
"""The fewest mutants for which another worker is worth starting."""


def score_project(
    project: Project,
    source: Path | Sequence[Source],
    tests: Sequence[str],
    *,
    pytest_args: Sequence[str] = (),
    catalogue: Catalogue = "default",
    omit: Sequence[str] = (),
    since: str | None = None,
    scope: Scope = WHOLE,
    reuse: bool = True,
    max_time: float | None = None,
    workers: int | None = None,
    sandbox: Sandbox = Sandbox(),
) -> Score:
    """Mutate a file, a folder or several sources. `tests` are paths from the root, or none for all.

    After `max_time` seconds the score is partial. So is the one in Ctrl-C's `Interrupted`.
    """
    sources = [Source(source)] if isinstance(source, Path) else source
    parts, left_out = _tasks(project, sources, tests, omit)
    accepted = read_accepted(project.root)
    arguments = [*tests, *pytest_args]
    with closing(_Run(project, arguments, sandbox, workers_for(workers, sandbox))) as run:
        first = run.runners[0]
        changed = lines_since(first, [*parts], run.arguments, since) if since else None
        chosen = choose(parts, catalogue, scope, changed)

        def score() -> Score:
            files = [run.censor.file(_file_score(file, run.found, accepted)) for file in chosen]
            return Score(project.root, files, run.reused, left_out, scope.shard, since)

        try:
            with run.time_limit(max_time):
                run.judge(chosen, reuse, " or ".join(dict.fromkeys(str(s.path) for s in sources)))
        except KeyboardInterrupt:
            raise Interrupted(score()) from None
        return score()


def open_mutants(
    opened: Opened, sources: Sequence[Source], scope: Scope, since: str | None, sandbox: Sandbox
) -> dict[str, list[Mutant]]:
    """By path, the mutants that `score` would judge, but for those that have been accepted."""
    project, settings, tests = (
        opened.project,
        opened.settings,
        opened.tests or opened.settings.tests,
    )
    parts, accepted = _tasks(project, sources, tests, settings.omit)[0], read_accepted(project.root)
    with Runner(sandbox) as runner:
        changed = lines_since(runner, [*parts], tests, since) if since else None
    found = {}
    for file in choose(parts, settings.mutants, settings.narrowed(scope), changed):
        settled = {} if scope.ids else reasons(accepted, file.task, file.every)
        found[file.task.path] = [mutant for mutant in file.to_judge if mutant.id not in settled]
    return found


def _tasks(
    project: Project, sources: Sequence[Source], tests: Sequence[str], omit: Sequence[str]
) -> tuple[dict[Task, list[Source]], dict[str, str]]:
    """Each file with the sources that name it, and what was left out."""
    by_file: defaultdict[Path, list[Source]] = defaultdict(list)
    left_out: dict[str, str] = {}
    for source in sources:
        listing = list_source(project, source.path, tests, omit)
        left_out |= listing.left_out
        for file in listing.files:
            by_file[file].append(source)
    parts = {task_for(project, Path(project.root, file)): named for file, named in by_file.items()}
    return parts, {path: why for path, why in left_out.items() if Path(path) not in by_file}


class _Run:
    """The workers, and the verdicts so far."""

    def __init__(
        self, project: Project, arguments: list[str], sandbox: Sandbox, workers: int
    ) -> None:
        self._project, self.arguments, self._sandbox = project, arguments, sandbox
        self._resources = ExitStack()
        self.runners = [self._resources.enter_context(Runner(sandbox)) for _ in range(workers)]
        self.found: Found = {}
        self.reused = 0
        self._secrets = find_secrets(project, sandbox)
        self.censor = Censor(self._secrets)
        self.runners[0].warm_up(project)  # It starts while we make the mutants.

    def close(self) -> None:
        self._resources.close()

    @contextmanager
    def time_limit(self, seconds: float | None) -> Iterator[None]:
        """After `seconds`, the block ends quietly."""
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            team_of(self.runners, self._project).interrupt()

        timer = threading.Timer(seconds or 0, expire)
        if seconds is not None:
            timer.start()
        try:
            yield
        except HarnessError:
            if not expired.is_set():
                raise
        finally:
            timer.cancel()

    def judge(self, chosen: list[Chosen], reuse: bool, named: str) -> None:
        project, tasks = self._project, {file.task.path: file.task for file in chosen}
        memory = Memory(project, self.arguments, self._sandbox)
        self._resources.callback(memory.close)
        mutants = {(f.task.path, m.id): (f.task, m) for f in chosen for m in f.to_judge}
        remembered = mutants.items() if reuse else ()
        known = {key: found for key, pair in remembered if (found := memory.standing(*pair))}
        killers = {key: test for key, pair in remembered if (test := memory.last_killer(*pair))}
        self.found.update(known)
        self.reused = len(known)
        runners = self.runners[: 1 + (len(mutants) - len(known)) // _MUTANTS_A_WORKER]
        for runner in runners:
            runner.warm_up(project)
        team = team_of(runners, project)

        job = job_for(chosen[0].task, self.arguments, PROJECT_TIMEOUT)
        job["sources"] = {path: task.source for path, task in tasks.items()}
        baseline = _watched_baseline(team.workers[0], job)
        require_passing(baseline.run, self._sandbox, self._secrets)
        require_imported(baseline, [*tasks.values()], named)

        by_file = {file.task.path: file.to_judge for file in chosen}
        judge = Judge(team, job, baseline, by_file, known, killers, say)
        try:
            self.found |= {(path, m.id): self.censor.judgement(j) for path, m, j in judge.known()}
            with closing(judge.judgements()) as judged:
                for path, mutant, found in track(
                    judged, "mutants", total=len(mutants) - len(known)
                ):
                    found = self.found[path, mutant.id] = self.censor.judgement(found)
                    memory.remember(tasks[path], mutant, found)
        except FlakyError as error:
            require_passing(error.run, self._sandbox, self._secrets)


def _watched_baseline(ask: Ask, job: Job) -> Baseline:
    """Take the baseline with a progress bar, and print a note if it is slow to start."""
    reminder = threading.Timer(_QUIET_SECONDS, say, ["baseline: running the unmutated tests"])

    def watch(tests: Iterator[object], total: int) -> Iterator[object]:
        if sys.stderr.isatty():  # It shows a bar from now on.
            reminder.cancel()
        return track(tests, "baseline", total=total)

    reminder.start()
    try:
        return take_baseline(ask, job, watch)
    finally:
        reminder.cancel()


def _file_score(chosen: Chosen, found: Found, accepted: Sequence[Entry]) -> FileScore:
    task = chosen.task
    why = reasons(accepted, task, chosen.every)
    file = FileScore(task.path, task.source, [], chosen.ignored, chosen.skipped)
    for mutant in chosen.to_judge:
        judgement = found.get((task.path, mutant.id))
        if mutant.id in why and not (judgement and judgement.verdict.caught):
            file.accepted.append((mutant, why[mutant.id]))
        elif judgement is None:
            file.pending.append(mutant)
        else:
            file.judgements.append((mutant, judgement))
            if mutant.id in why:
                file.wrongly_accepted.append(mutant)
    return file
