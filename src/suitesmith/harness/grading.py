"""A reply becomes a grounded suite, and mutants measure it."""

from collections.abc import Sequence

from msgspec.structs import asdict, replace

from suitesmith.harness.study import extract_suite, study
from suitesmith.mutants import Catalogue, mutate
from suitesmith.records.grade import Grade, Grounded, Level
from suitesmith.records.mutant import Mutant, Verdict
from suitesmith.records.task import Task
from suitesmith.runner import Runner


def ground(runner: Runner, task: Task, reply: str, level: Level, *, seed: int = 0) -> Grounded:
    """The suite that the harness makes of `reply` at `level`."""
    if level == "study":
        return study(runner, task, reply)
    # Imported here, so that the published protocol loads none of this.
    from suitesmith.harness.repair import repair

    grounded = repair(runner, task, reply)
    if level == "search":
        from suitesmith.harness.search import search

        grounded = search(runner, task, grounded, seed=seed)
    written = extract_suite(reply).suite
    valid = written is not None and runner.run_suite(task, written).reason is None
    return replace(grounded, valid=valid)


def measure(runner: Runner, task: Task, grounded: Grounded, mutants: Sequence[Mutant]) -> Grade:
    verdicts: dict[str, Verdict] = {}
    if grounded.grounded_valid and mutants:
        trial = runner.run_mutants(task, grounded.suite, mutants)
        verdicts = trial.verdicts
        if trial.baseline.reason is not None:  # It passed once, by luck.
            grounded = replace(grounded, grounded_valid=False, reason=trial.baseline.reason)
    killed = sum(verdict.caught for verdict in verdicts.values())
    return Grade(
        **{name: value for name, value in asdict(grounded).items() if name in _GROUNDED},
        mutants=len(mutants),
        killed=killed,
        score=killed / len(mutants) if mutants else 0.0,
        verdicts=verdicts,
    )


def grade(
    runner: Runner, task: Task, reply: str, level: Level, catalogue: Catalogue, *, seed: int = 0
) -> Grade:
    mutants = mutate(task.source, catalogue)
    return measure(runner, task, ground(runner, task, reply, level, seed=seed), mutants)


_GROUNDED = Grounded.__struct_fields__
