"""Computing each metric for each function and arm."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import comb
from statistics import fmean

from suitesmith.analysis.results import ArmAttempt, Results, Subject
from suitesmith.analysis.settings import StatsSettings
from suitesmith.analysis.stats.records import Column, Figure, ScoreTable, at
from suitesmith.cache import content_key
from suitesmith.records.grade import Grade, Level
from suitesmith.records.mutant import Mutant

_HELD_OUT_CATEGORY = "arith"
"""The category of mutant that curation and training never see."""
_PASS_AT_K = (1, 5, 10)
_OF_WRITTEN_VALUES = re.compile(r"(validity|right_as_written|pass_at_\d+)@\w+|\w+@written")
"""Matches the keys of the metrics that judge the model's own expected values."""

Figures = Iterator[tuple[str, Figure]]


def score_table(results: Results, settings: StatsSettings) -> ScoreTable:
    subjects = results.subjects
    return ScoreTable(
        settings=settings,
        ids=[subject.task.id for subject in subjects],
        families=[subject.task.family or subject.task.id for subject in subjects],
        sources=[content_key(subject.task.source)[:12] for subject in subjects],
        mutants=[content_key(subject.mutants)[:12] for subject in subjects],
        arms={arm: _columns(subjects, arm) for arm in results.arms},
        no_model=[arm for arm in results.arms if all(_is_empty(s.attempts[arm]) for s in subjects)],
    )


def _is_empty(attempt: ArmAttempt) -> bool:
    """Whether the reply is empty and no control (`arms.NAME.add`) added tests to it."""
    tested = any(grade.tests for level, grade in attempt.grades.items() if level != "search")
    return not (attempt.reply.reply or attempt.reply.tokens or tested)


def writes_values(attempts: Iterable[ArmAttempt]) -> bool:
    """Whether the model wrote any expected values. Calls-only replies have `...` for each."""
    replies = (sample.reply for attempt in attempts for sample in attempt.samples)
    return any(each.reply and not each.reply.endswith(" == ...\n```") for each in replies)


def _columns(subjects: Sequence[Subject], arm: str) -> dict[str, Column]:
    columns = _by_metric([_function_figures(subject, arm) for subject in subjects])
    if not writes_values(subject.attempts[arm] for subject in subjects):
        for metric in filter(_OF_WRITTEN_VALUES.fullmatch, columns):
            columns[metric] = [None] * len(subjects)
    return columns


def mean_of(figures: Sequence[Figure]) -> Figure:
    """The mean of the defined figures. A single bool stays a bool, for McNemar's test."""
    if len(figures) == 1:
        return figures[0]
    defined = [figure for figure in figures if figure is not None]
    return fmean(defined) if defined else None


def pass_at(k: int, passed: Sequence[bool]) -> float:
    """pass@k: the chance that at least one of `k` samples, drawn without replacement, passed."""
    return 1 - comb(passed.count(False), k) / comb(len(passed), k)


def _by_metric(rows: Sequence[Mapping[str, Figure]]) -> dict[str, Column]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def _function_figures(subject: Subject, arm: str) -> dict[str, Figure]:
    """An arm's figures on one function: means over its samples, pass@k and the union score."""
    samples = subject.attempts[arm].samples
    columns = _by_metric([dict(_sample_figures(each, subject.mutants)) for each in samples])
    figures = {name: mean_of(column) for name, column in columns.items()}
    if len(samples) > 1:
        for level in samples[0].grades:
            figures.update(_joint_figures([each.grades[level] for each in samples], level))
    return figures


def _sample_figures(attempt: ArmAttempt, mutants: list[Mutant]) -> Figures:
    for level, grade in attempt.grades.items():
        yield from ((at(name, level), figure) for name, figure in _grade_figures(grade, mutants))
    for level, grade in attempt.cosmic_ray.items():
        yield at("cosmic_ray_score", level), _score(grade)
    for level, grade in attempt.bugs.items():
        yield at("bugs_caught", level), bool(grade.killed) if grade.mutants else None
    yield "cut_off", attempt.reply.cut_off or any(g.truncated for g in attempt.grades.values())
    if attempt.measures:
        yield from attempt.measures.values.items()


def _grade_figures(grade: Grade, mutants: list[Mutant]) -> Figures:
    yield "grounded_score", _score(grade)
    yield "validity", grade.valid
    yield "grounded_validity", grade.grounded_valid
    yield "mutation_score", _score(grade) if grade.grounded_valid else None
    yield "arith_score", _held_out_score(grade, mutants)
    yield "tests_per_suite", grade.tests if grade.grounded_valid else None
    yield "right_as_written", grade.sites_right / grade.sites if grade.sites else None
    if grade.level in ("written", "search"):
        all_pass = grade.valid or grade.level == "search"  # The search writes only passing tests.
        score = grade.score if all_pass else 0.0
        yield "whole_suite_score", score if grade.mutants else None
    yield "pass_rate", grade.pass_rate or 0.0
    for name in "line_coverage", "branch_coverage":
        if (share := getattr(grade, name)) is not None:
            yield name, share


def _joint_figures(grades: list[Grade], level: Level) -> Figures:
    for k in sorted({len(grades), *(k for k in _PASS_AT_K if k < len(grades))}):
        yield at(f"pass_at_{k}", level), pass_at(k, [grade.valid for grade in grades])
    caught = {id for grade in grades for id, verdict in grade.verdicts.items() if verdict.caught}
    yield at("union_score", level), len(caught) / grades[0].mutants if grades[0].mutants else None


def _score(grade: Grade) -> float | None:
    """The grade's score; None, not 0, for a function with no mutants."""
    return grade.score if grade.mutants else None


def _held_out_score(grade: Grade, mutants: list[Mutant]) -> float | None:
    ids = [mutant.id for mutant in mutants if mutant.category == _HELD_OUT_CATEGORY]
    if not ids:
        return None
    return sum(grade.verdicts[id].caught for id in ids) / len(ids) if grade.verdicts else 0.0
