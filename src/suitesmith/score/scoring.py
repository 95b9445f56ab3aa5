"""Survey the tests once, then spread the mutants that need a verdict over the workers."""

import fnmatch
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from suitesmith.cache import Cache
from suitesmith.errors import FailingTestsError, InputError
from suitesmith.mutants import Catalogue, ignored_lines, mutate, parse
from suitesmith.progress import track
from suitesmith.records.mutant import Mutant, Verdict
from suitesmith.records.run import SuiteRun
from suitesmith.records.task import Project, Task
from suitesmith.runner import Runner, run_each
from suitesmith.runner.pool import cores
from suitesmith.runner.project import project_files, task_for
from suitesmith.runner.survey import Reach, Survey
from suitesmith.sandbox import Sandbox
from suitesmith.score.changes import changed_lines, fork_point
from suitesmith.score.memory import Keys
from suitesmith.score.results import FileScore, Score

_TEST_FILES = ("test_*.py", "*_test.py", "conftest.py", "setup.py", "noxfile.py")
_FORK_SECONDS = 0.01
_NAMED_FAILURES = 20


class _Batch(NamedTuple):
    task: Task
    mutants: list[Mutant]


def score_project(
    project: Project,
    source: Path,
    tests: Sequence[str],
    *,
    catalogue: Catalogue = "default",
    omit: Sequence[str] = (),
    since: str | None = None,
    reuse: bool = True,
    workers: int | None = None,
    sandbox: Sandbox = Sandbox(),
) -> Score:
    """Mutate the file or folder `source`. `tests` are paths from the root, or none for all."""
    tasks = [task_for(project, file) for file in source_files(project, source, tests, omit)]
    commit = since and fork_point(Path(project.root), since)
    for task in tasks:
        parse(task.source, task.path)
    with Runner(sandbox) as runner:
        survey = runner.survey(tasks[0], tests)
    _require_passing(survey.baseline, sandbox)
    _require_imported(survey, tasks, source)

    chosen = [_choose(task, catalogue, commit) for task in tasks]
    all_keys = Keys(project, sandbox, survey)
    keys: dict[tuple[str, str], str] = {}
    verdicts: dict[tuple[str, str], Verdict] = {}
    with closing(Cache("verdicts", Verdict)) as remembered:
        batches: list[_Batch] = []
        for task, (mutants, _) in zip(tasks, chosen, strict=True):
            for mutant, key in zip(mutants, all_keys.of(task, mutants), strict=True):
                keys[task.path, mutant.id] = key
                if reuse and (verdict := remembered.get(key)):
                    verdicts[task.path, mutant.id] = verdict
            batches.append(_Batch(task, [m for m in mutants if (task.path, m.id) not in verdicts]))
        reused = len(verdicts)
        work = _split(batches, survey, workers or cores())
        job = partial(_judge, tests, survey)
        results = run_each(job, work, workers=workers, sandbox=sandbox)
        found = (pair for result in results for pair in result)
        for name, verdict in track(found, "mutants", total=len(keys) - reused):
            verdicts[name] = verdict
            remembered.put(keys[name], verdict)
    files = [
        FileScore(
            task.path, task.source, [(m, verdicts[task.path, m.id]) for m in mutants], ignored
        )
        for task, (mutants, ignored) in zip(tasks, chosen, strict=True)
    ]
    return Score(project.root, files, reused)


def source_files(
    project: Project, source: Path, tests: Sequence[str], omit: Sequence[str]
) -> list[Path]:
    """The Python files of `source`, less tests and those that match a pattern of `omit`."""
    root, inside = Path(project.root), source.resolve()
    if inside.is_file():
        if inside.suffix != ".py":
            raise InputError(f"{source} is not a Python file")
        return [inside]
    test_paths = [root / test.partition("::")[0] for test in tests]
    files = [
        file
        for file in (root / path for path in project_files(project))
        if file.suffix == ".py"
        and file.is_relative_to(inside)
        and not file.is_symlink()
        and not any(map(file.match, _TEST_FILES))
        and not {"test", "tests"} & set(file.relative_to(inside).parts)
        and not any(file.is_relative_to(p) and not inside.is_relative_to(p) for p in test_paths)
        and not any(fnmatch.fnmatch(file.relative_to(root), pattern) for pattern in omit)
    ]
    if not files:
        raise InputError(f"{source} holds no Python file but tests")
    return files


def _require_passing(run: SuiteRun, sandbox: Sandbox) -> None:
    if run.reason == "no_tests":
        raise FailingTestsError("pytest collects no tests, so there is no score")
    if run.reason is None and all(case.outcome == "skipped" for case in run.cases):
        raise FailingTestsError("every test is skipped, so there is no score")
    if run.reason is None:
        return
    lines = [f"  {case.name}: {case.message.splitlines()[0][:200]}" for case in run.failed]
    if len(lines) > _NAMED_FAILURES:
        lines[_NAMED_FAILURES:] = [f"  {case.name}" for case in run.failed[_NAMED_FAILURES:]]
    if run.ending == "timed_out" or run.error:
        after = f" after {run.cases[-1].name}" if run.cases else ""
        lines.append(f"  {run.error or 'they ran out of time'}{after}")
    advice = sandbox.advice("\n".join([*(case.message for case in run.failed), run.error or ""]))
    heading = "the tests fail on the unmutated code, so there is no score:"
    raise FailingTestsError("\n".join([heading, *lines, advice]).strip())


def _require_imported(survey: Survey, tasks: list[Task], source: Path) -> None:
    paths = {task.path for task in tasks if task.source.strip()}
    traces = [survey.collection, *survey.tests]
    if paths and not any(t.unseen or paths & {*t.lines, *t.opened} for t in traces):
        raise InputError(f"the tests never import {source}, so they can notice no mutant of it")


def _choose(
    task: Task, catalogue: Catalogue, commit: str | None
) -> tuple[list[Mutant], list[Mutant]]:
    """The mutants to judge, and those that a pragma leaves out."""
    mutants = mutate(task.source, catalogue)
    if commit and task.project:
        changed = changed_lines(Path(task.project.root), task.path, task.source, commit)
        mutants = [m for m in mutants if not changed.isdisjoint(_lines(m, task.source))]
    ignored = ignored_lines(task.source)
    return [m for m in mutants if m.line not in ignored], [m for m in mutants if m.line in ignored]


def _lines(mutant: Mutant, source: str) -> range:
    return range(mutant.line, mutant.line + source.count("\n", mutant.start, mutant.end) + 1)


def _split(files: list[_Batch], survey: Survey, workers: int) -> list[_Batch]:
    """Batches long enough to repay their collection, and short enough to share out and to show."""
    start_up = survey.collection.seconds
    whole = start_up + sum(trace.seconds for trace in survey.tests)
    # A batch of mutants that all run at import, or none, takes one job instead of two.
    groups: defaultdict[tuple[bool, Task], list[tuple[Mutant, float]]] = defaultdict(list)
    for task, mutants in files:
        reach = Reach(survey, task.path, task.source)
        for mutant in mutants:
            at_import, tests = reach.of(mutant.line)
            slowest = max((_FORK_SECONDS + survey.tests[i].seconds for i in tests), default=0.0)
            groups[at_import, task].append((mutant, whole / 10 if at_import else slowest))
    total = sum(seconds for group in groups.values() for _, seconds in group)
    size = max(start_up, min(total / (2 * workers), 10 + 10 * start_up))
    batches: list[tuple[float, _Batch]] = []
    for (_, task), group in groups.items():
        seconds = sum(seconds for _, seconds in group)
        step = math.ceil(len(group) / max(round(seconds / size), 1))
        for start in range(0, len(group), step):
            part = group[start : start + step]
            batches.append((sum(s for _, s in part), _Batch(task, [m for m, _ in part])))
    return [batch for _, batch in sorted(batches, key=lambda pair: -pair[0])]  # Longest first.


def _judge(
    tests: Sequence[str], survey: Survey, runner: Runner, batch: _Batch
) -> list[tuple[tuple[str, str], Verdict]]:
    trial = runner.run_project_mutants(batch.task, tests, batch.mutants, survey=survey)
    _require_passing(trial.baseline, runner.sandbox)
    return [((batch.task.path, name), verdict) for name, verdict in trial.verdicts.items()]
