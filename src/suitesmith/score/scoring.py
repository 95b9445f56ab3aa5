"""Running `score`: take the baseline, then judge the mutants that have no cached verdict."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from msgspec.structs import replace

from suitesmith.errors import FailingTestsError
from suitesmith.mutants import Catalogue
from suitesmith.mutants.defaults import equivalent_mutants
from suitesmith.records.mutant import Judgement, Mutant, Verdict
from suitesmith.records.task import Project, Task
from suitesmith.runner.controls import FlakyError
from suitesmith.runner.project import task_for
from suitesmith.sandbox import Sandbox
from suitesmith.score.accepted import ACCEPTED_FILE, Accepted
from suitesmith.score.changes import Changes
from suitesmith.score.choosing import WHOLE, ChosenMutants, Scope, choose, require_known
from suitesmith.score.conditions import conditions_of
from suitesmith.score.gate import Gate
from suitesmith.score.refusal import require_imported
from suitesmith.score.results import FileScore, Interrupted, Score
from suitesmith.score.running import Key, OutOfTime, Run
from suitesmith.score.settings import OpenedProject, workers_for
from suitesmith.score.sources import SourceSpec, list_source
from suitesmith.score.verdict_cache import VerdictCache


def score_project(
    project: Project,
    source: Path | Sequence[SourceSpec],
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
    """Score a file, a folder or several sources. `tests` are paths from the root; empty means all.

    After `max_time` seconds, returns a partial score. Ctrl-C raises `Interrupted`, which holds one.
    """
    sources = [SourceSpec(source)] if isinstance(source, Path) else source
    parts, left_out = _tasks(project, sources, tests, omit)
    named = " or ".join(dict.fromkeys(str(source.path) for source in sources))
    workers = workers_for(workers, sandbox)
    with closing(Run([*parts], tests, pytest_args, catalogue, sandbox, workers)) as run:
        changes = Changes(project, since) if since and not scope.ids else None
        accepted = Accepted(project, catalogue, changes)
        judge: Gate | _FullJudge
        if changes:
            judge = Gate(run, changes, lambda t: choose(t, parts[t], catalogue, scope), accepted)
        else:
            judge = _FullJudge(
                run, [choose(*part, catalogue, scope) for part in parts.items()], reuse
            )
            require_known(scope.ids, [*judge.chosen.values()])
        stale = [] if scope.ids else accepted.stale(task.path for task in parts)
        for entry in stale:
            place = "::".join(filter(None, (entry.path, entry.within)))
            run.note(f"{ACCEPTED_FILE}: stale, as its statement is gone: {place} {entry.change}")
        conditions = conditions_of(run, parts, scope, changes) if scope.shard else {}

        def score(stopped: str = "") -> Score:
            files = [run.redactor.file(_file_score(task, judge, accepted)) for task in parts]
            whole = Score(project.root, files, judge.reused, left_out, scope.shard, since)
            return replace(whole, notes=run.notes, stopped=stopped, conditions=conditions)

        try:
            with run.time_limit(max_time):
                judge.judge(named)
        except FlakyError as error:
            run.require_passing(error.run)
        except OutOfTime:
            return score(run.activity)
        except KeyboardInterrupt:
            raise Interrupted(score(run.activity)) from None
        return score()


def unaccepted_mutants(
    opened: OpenedProject,
    sources: Sequence[SourceSpec],
    scope: Scope,
    since: str | None,
    sandbox: Sandbox,
) -> dict[str, list[Mutant]]:
    """The mutants that `score` would count, by path, without the accepted ones."""
    project, settings = opened.project, opened.settings
    tests, pytest_args = opened.tests or settings.tests, settings.pytest_arguments()
    catalogue, scope = settings.mutants, settings.narrowed(scope)
    parts = _tasks(project, sources, tests, settings.omit)[0]
    changes = Changes(project, since) if since and not scope.ids else None
    accepted = Accepted(project, catalogue, changes)
    if changes:
        workers = workers_for(settings.workers, sandbox)
        with closing(Run([*parts], tests, pytest_args, catalogue, sandbox, workers)) as run:
            gate = Gate(run, changes, lambda t: choose(t, parts[t], catalogue, scope), accepted)
            # If the tests fail, still return the changed code's mutants, to write tests for.
            with suppress(FailingTestsError, FlakyError):
                gate.find_regressions(gate.take_baseline())
        chosen = [gate.counted(task) for task in parts]
    else:
        chosen = [choose(*part, catalogue, scope) for part in parts.items()]
        require_known(scope.ids, chosen)
    found = {}
    for file in chosen:
        settled = {} if scope.ids else accepted.reasons(file.task.path)
        found[file.task.path] = [mutant for mutant in file.to_judge if mutant.id not in settled]
    return found


def _tasks(
    project: Project, sources: Sequence[SourceSpec], tests: Sequence[str], omit: Sequence[str]
) -> tuple[dict[Task, list[SourceSpec]], dict[str, str]]:
    """Map each file's task to the sources that name it, and each left-out path to the reason."""
    by_file: defaultdict[Path, list[SourceSpec]] = defaultdict(list)
    left_out: dict[str, str] = {}
    for source in sources:
        listing = list_source(project, source.path, tests, omit)
        left_out |= listing.left_out
        for file in listing.files:
            by_file[file].append(source)
    parts = {task_for(project, Path(project.root, file)): named for file, named in by_file.items()}
    return parts, {path: reasons for path, reasons in left_out.items() if Path(path) not in by_file}


class _FullJudge:
    """The counterpart of `Gate` without `--since`: it judges every chosen mutant, with caching."""

    def __init__(self, run: Run, chosen: Sequence[ChosenMutants], reuse: bool) -> None:
        self._run, self._reuse = run, reuse
        self.chosen = {file.task.path: file for file in chosen}
        self.found: dict[Key, Judgement] = {}
        self.reused = 0

    def judge(self, named: str) -> None:
        run, files = self._run, self.chosen.values()
        mutants = {(f.task.path, m.id): (f.task, m) for f in files for m in f.to_judge}
        with closing(VerdictCache(run.project, run.job["tests"], run.sandbox)) as cache:
            reusable = mutants.items() if self._reuse else ()
            known = {
                key: found for key, pair in reusable if (found := cache.valid_judgement(*pair))
            }
            killers = {key: test for key, pair in reusable if (test := cache.last_killer(*pair))}
            self.found.update(known)
            self.reused = len(known)
            run.warm_up(len(mutants) - len(known))
            baseline = run.passing_baseline(run.job)
            require_imported(baseline, run.tasks, named)
            by_file = {file.task.path: file.to_judge for file in files}
            for key, found in run.verdicts(run.job, baseline, by_file, known, killers):
                self.found[key] = found
                if key not in known:
                    cache.store(*mutants[key], found)


def _file_score(task: Task, judge: Gate | _FullJudge, accepted: Accepted) -> FileScore:
    chosen = judge.counted(task) if isinstance(judge, Gate) else judge.chosen[task.path]
    found = {mutant: judge.found.get((task.path, mutant.id)) for mutant in chosen.to_judge}
    survivors = [m for m, judged in found.items() if judged and judged.verdict is Verdict.SURVIVED]
    equivalent = equivalent_mutants(task.source, survivors) if survivors else {}
    reasons = accepted.reasons(task.path) if found else {}
    file = FileScore(task.path, task.source, [], chosen.ignored, chosen.skipped)
    for mutant, judgement in found.items():
        if mutant.id in reasons and not (judgement and judgement.verdict.caught):
            file.accepted.append((mutant, reasons[mutant.id]))
        elif mutant.id in equivalent:
            file.equivalent.append((mutant, equivalent[mutant.id]))
        elif judgement is None:
            file.pending.append(mutant)
        else:
            file.judgements.append((mutant, judgement))
            if mutant.id in reasons:
                file.wrongly_accepted.append(mutant)
    return judge.with_history(file) if isinstance(judge, Gate) else file
