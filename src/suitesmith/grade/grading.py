"""Grading a reply: turning it into a passing suite, and running that suite against mutants."""

from collections.abc import Container, Sequence

from msgspec.structs import replace

from suitesmith.grade.credit import Credit, credit
from suitesmith.grade.study import extract_suite, fill, study
from suitesmith.mutants import Catalogue, mutate
from suitesmith.records.grade import Grade, Grounded, Level
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.runner import Runner


def ground(
    runner: Runner,
    task: Task,
    reply: str,
    level: Level,
    *,
    seed: int = 0,
    max_cases: int | None = None,
) -> Grounded:
    """Turn `reply` into a suite at `level`. `seed` and `max_cases` apply only to `search`."""
    if level == "study":
        return study(runner, task, reply)
    # Imported here, so that level `study` loads none of this code.
    from suitesmith.grade.repair import repair
    from suitesmith.grade.written import passes_as_written, written

    if level == "written":
        return written(runner, task, reply)
    grounded = repair(runner, task, reply)
    if level == "search":
        from suitesmith.grade.searching import search  # untracked: `oracle_fill` tracks it

        grounded = search(runner, task, grounded, seed=seed, max_cases=max_cases)
    valid = passes_as_written(runner, task, reply)
    return replace(grounded, valid=valid, pass_rate=float(grounded.grounded_valid))


def measure(
    runner: Runner,
    task: Task,
    grounded: Grounded,
    mutants: Sequence[Mutant],
    *,
    max_calls: int | None = None,
    coverage: bool = False,
    lines: Container[int] | None = None,
) -> Grade:
    """Grade a suite against `mutants`, counting only the kills of its first `max_calls` calls.

    `coverage` costs one more run, and measures the task's function, or `lines` if they are given.
    """
    earned = Credit({})
    if grounded.grounded_valid and mutants:
        earned = credit(runner, task, grounded.suite, mutants, max_calls)
    graded = _graded(grounded, mutants, earned)
    return _with_coverage(runner, task, graded, lines) if coverage else graded


def grade(
    runner: Runner,
    task: Task,
    reply: str,
    level: Level,
    catalogue: Catalogue,
    *,
    seed: int = 0,
    coverage: bool = False,
) -> Grade:
    mutants = mutate(task.source, catalogue)
    if level != "study" or (extracted := extract_suite(reply)).suite is None:
        graded = measure(runner, task, ground(runner, task, reply, level, seed=seed), mutants)
    else:
        # Run the mutants first and reuse their baseline: a suite that needs no filling runs once.
        earned = credit(runner, task, extracted.suite, mutants)
        grounded = fill(runner, task, extracted, earned.baseline)
        if grounded.changes or not grounded.grounded_valid:
            graded = measure(runner, task, grounded, mutants)
        else:
            graded = _graded(grounded, mutants, earned)
    return _with_coverage(runner, task, graded) if coverage else graded


def _graded(grounded: Grounded, mutants: Sequence[Mutant], earned: Credit) -> Grade:
    if earned.baseline and earned.baseline.reason:  # The suite is flaky: it passed, but fails now.
        grounded = replace(grounded, grounded_valid=False, reason=earned.baseline.reason)
    killed = sum(verdict.caught for verdict in earned.verdicts.values())
    return Grade(
        **{name: getattr(grounded, name) for name in Grounded.__struct_fields__},
        mutants=len(mutants),
        killed=killed,
        score=killed / len(mutants) if mutants else 0.0,
        verdicts=earned.verdicts,
        uncounted=earned.uncounted,
    )


def _with_coverage(
    runner: Runner, task: Task, graded: Grade, lines: Container[int] | None = None
) -> Grade:
    from suitesmith.grade.assessment import Coverage, measure_coverage

    found = Coverage()
    if graded.grounded_valid:
        found = measure_coverage(runner, task, graded.suite, lines=lines)
    return replace(graded, line_coverage=found.lines, branch_coverage=found.branches)
