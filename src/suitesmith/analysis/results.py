"""A finished run in memory: each function of the test split, with each arm's reply and grades."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar, get_args

from msgspec import Struct

from suitesmith.errors import InputError
from suitesmith.records.grade import Grade, Level
from suitesmith.records.jsonl import read_rows
from suitesmith.records.measures import Measures
from suitesmith.records.mutant import Mutant, TaskMutants
from suitesmith.records.reply import Reply
from suitesmith.records.task import Task

LEVELS: tuple[Level, ...] = get_args(Level)

_STALE = "the files are not all from one run, so run the pipeline again"


class ArmFiles(Struct, frozen=True, kw_only=True):
    """An arm's JSON Lines files. Each has a row per reply; grades have one per reply and level."""

    replies: Path
    grades: Path | None = None
    cosmic_ray: Path | None = None
    bugs: Path | None = None
    measures: Path | None = None


class ArmAttempt(Struct, frozen=True, kw_only=True):
    """One arm's reply and grades for one function."""

    reply: Reply
    grades: dict[Level, Grade] = {}
    cosmic_ray: dict[Level, Grade] = {}
    bugs: dict[Level, Grade] = {}
    """Grades with the function's known bug as the only mutant."""
    measures: Measures | None = None
    more: "tuple[ArmAttempt, ...]" = ()
    """The samples after the first, if `decoding.samples` is above 1."""

    @property
    def samples(self) -> "tuple[ArmAttempt, ...]":
        return self, *self.more


class Subject(Struct, frozen=True, kw_only=True):
    """A function under test (in some profiles, a file), with its mutants and each arm's attempt."""

    task: Task
    mutants: list[Mutant]
    attempts: dict[str, ArmAttempt]
    """The attempts, by arm name."""


class Results(Struct, frozen=True):
    subjects: list[Subject]
    """Sorted by task id; never empty."""

    @property
    def arms(self) -> list[str]:
        return list(self.subjects[0].attempts)

    @property
    def levels(self) -> list[Level]:
        """The levels at which every arm was graded."""
        attempts = self.subjects[0].attempts.values()
        return [level for level in LEVELS if all(level in each.grades for each in attempts)]


Row = TypeVar("Row", Task, Reply, Grade, Measures, TaskMutants)


def load_results(tasks: Path, mutants: Path | None, arms: Mapping[str, ArmFiles]) -> Results:
    """Join the files of a run by id. A missing row is an error, since it would bias a mean."""
    pool = _index(tasks, read_rows(tasks, Task), [])
    if not pool:
        raise InputError(f"{tasks} holds no functions")
    ids = sorted(pool)
    found = _index(mutants, read_rows(mutants, TaskMutants), ids) if mutants else {}
    attempts = {arm: _attempts(files, ids) for arm, files in arms.items()}
    subjects = [
        Subject(
            task=pool[id][0],
            mutants=found[id][0].mutants if found else [],
            attempts={arm: by_id[id] for arm, by_id in attempts.items()},
        )
        for id in ids
    ]
    for subject in subjects:
        _check_verdicts(subject)
    return Results(subjects)


def _check_verdicts(subject: Subject) -> None:
    ids = {mutant.id for mutant in subject.mutants}
    for arm, attempt in subject.attempts.items():
        grades = (grade for sample in attempt.samples for grade in sample.grades.values())
        if any(grade.verdicts and grade.verdicts.keys() != ids for grade in grades):
            raise InputError(f"arm {arm} met other mutants of {subject.task.id}; {_STALE}")


def _attempts(files: ArmFiles, ids: list[str]) -> dict[str, ArmAttempt]:
    rows = list(read_rows(files.replies, Reply))
    samples = 1 + max((row.sample for row in rows), default=0)
    replies = _index(files.replies, rows, ids, samples)
    graded = [
        _by_level(path, ids, samples) for path in (files.grades, files.cosmic_ray, files.bugs)
    ]
    path = files.measures
    measures = _index(path, read_rows(path, Measures), ids, samples) if path else {}

    def attempt(id: str, sample: int) -> ArmAttempt:
        grades, cosmic_ray, bugs = (
            {level: by_id[id][sample] for level, by_id in levels.items()} for levels in graded
        )
        return ArmAttempt(
            reply=replies[id][sample],
            grades=grades,
            cosmic_ray=cosmic_ray,
            bugs=bugs,
            measures=measures[id][sample] if measures else None,
            more=() if sample else tuple(attempt(id, other) for other in range(1, samples)),
        )

    return {id: attempt(id, 0) for id in ids}


def _by_level(
    path: Path | None, ids: list[str], samples: int
) -> dict[Level, dict[str, list[Grade]]]:
    if path is None:
        return {}
    rows = list(read_rows(path, Grade))
    groups = {level: [row for row in rows if row.level == level] for level in LEVELS}
    return {level: _index(path, group, ids, samples) for level, group in groups.items() if group}


def _index(
    path: Path, rows: Iterable[Row], needed: list[str], samples: int = 1
) -> dict[str, list[Row]]:
    """Group the rows by id. Each id in `needed` must have one row for each sample."""
    index: dict[str, list[Row]] = {}
    for row in rows:
        index.setdefault(row.id, []).append(row)
        if len(index[row.id]) > samples:
            raise InputError(f"{path} has two rows for {row.id}")
    if missing := [id for id in needed if len(index.get(id, ())) < samples]:
        raise InputError(f"{path} has no row for {missing[0]}; {_STALE}")
    return index
