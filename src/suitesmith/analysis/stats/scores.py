"""Each metric, function by function."""

from collections.abc import Iterator

from suitesmith.analysis.results import Attempt, Results, Subject
from suitesmith.analysis.settings import StatsSettings
from suitesmith.analysis.stats.records import Column, Scores, at
from suitesmith.cache import content_key
from suitesmith.records.grade import Grade
from suitesmith.records.mutant import Mutant

HELD_OUT = "arith"
"""The category of mutant that curation and training never see."""


def score_table(results: Results, settings: StatsSettings) -> Scores:
    subjects = results.subjects
    return Scores(
        settings=settings,
        ids=[subject.task.id for subject in subjects],
        families=[subject.task.family or subject.task.id for subject in subjects],
        sources=[content_key(subject.task.source)[:12] for subject in subjects],
        mutants=[content_key(subject.mutants)[:12] for subject in subjects],
        arms={arm: _columns(subjects, arm) for arm in results.arms},
    )


def _columns(subjects: list[Subject], arm: str) -> dict[str, Column]:
    rows = [dict(_metrics(subject.attempts[arm], subject.mutants)) for subject in subjects]
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def _metrics(attempt: Attempt, mutants: list[Mutant]) -> Iterator[tuple[str, bool | float | None]]:
    for level, grade in attempt.grades.items():
        yield "validity", grade.valid
        yield at("grounded_score", level), grade.score
        yield at("grounded_validity", level), grade.grounded_valid
        yield at("mutation_score", level), grade.score if grade.grounded_valid else None
        yield at("arith_score", level), _held_out_score(grade, mutants)
        yield at("tests_per_suite", level), grade.tests if grade.grounded_valid else None
    for level, grade in attempt.cosmic_ray.items():
        yield at("cosmic_ray_score", level), grade.score if grade.mutants else None
    if attempt.measures:
        yield from attempt.measures.values.items()


def _held_out_score(grade: Grade, mutants: list[Mutant]) -> float | None:
    ids = [mutant.id for mutant in mutants if mutant.category == HELD_OUT]
    if not ids:
        return None
    return sum(grade.verdicts[id].caught for id in ids) / len(ids) if grade.verdicts else 0.0
