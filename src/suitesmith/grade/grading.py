"""A reply becomes a grounded suite, and mutants measure it."""

from collections.abc import Sequence

from msgspec.structs import replace

from suitesmith.grade.study import extract_suite, fill, study
from suitesmith.mutants import Catalogue, mutate
from suitesmith.records.grade import Grade, Grounded, Level
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.runner import MutationRun, Runner


def ground(runner: Runner, task: Task, reply: str, level: Level, *, seed: int = 0) -> Grounded:
    """The suite that the harness makes of `reply` at `level`."""
    if level == "study":
        return study(runner, task, reply)
    # Imported here, so that the published protocol loads none of this.
    from suitesmith.grade.repair import repair

    grounded = repair(runner, task, reply)
    if level == "search":
        from suitesmith.grade.searching import search  # untracked: `oracle_fill` names it

        grounded = search(runner, task, grounded, seed=seed)
    written = extract_suite(reply).suite
    valid = written is not None and runner.run_suite(task, written).reason is None
    return replace(grounded, valid=valid)


def measure(runner: Runner, task: Task, grounded: Grounded, mutants: Sequence[Mutant]) -> Grade:
    judged = grounded.grounded_valid and mutants
    trial = runner.run_mutants(task, grounded.suite, mutants) if judged else None
    return _graded(grounded, mutants, trial)


def grade(
    runner: Runner, task: Task, reply: str, level: Level, catalogue: Catalogue, *, seed: int = 0
) -> Grade:
    mutants = mutate(task.source, catalogue)
    if level != "study" or (extracted := extract_suite(reply)).suite is None:
        return measure(runner, task, ground(runner, task, reply, level, seed=seed), mutants)
    # A trial starts by running the suite, so one process serves a suite that needs no fill.
    trial = runner.run_mutants(task, extracted.suite, mutants)
    grounded = fill(runner, task, extracted, trial.baseline)
    if grounded.changes:
        return measure(runner, task, grounded, mutants)
    return _graded(grounded, mutants, trial)


def _graded(grounded: Grounded, mutants: Sequence[Mutant], trial: MutationRun | None) -> Grade:
    if trial and trial.baseline.reason is not None:  # It may have passed before, by luck.
        grounded = replace(grounded, grounded_valid=False, reason=trial.baseline.reason)
    verdicts = trial.verdicts if trial else {}
    killed = sum(verdict.caught for verdict in verdicts.values())
    return Grade(
        **{name: getattr(grounded, name) for name in Grounded.__struct_fields__},
        mutants=len(mutants),
        killed=killed,
        score=killed / len(mutants) if mutants else 0.0,
        verdicts=verdicts,
    )
