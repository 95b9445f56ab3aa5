"""A finished run in memory: each function of the test split, with what each arm made of it."""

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
    """JSON Lines, with a row for each function. Files of grades have one for each level too."""

    replies: Path
    grades: Path | None = None
    cosmic_ray: Path | None = None
    measures: Path | None = None


class Attempt(Struct, frozen=True, kw_only=True):
    """One arm's work on one function."""

    reply: Reply
    grades: dict[Level, Grade] = {}
    cosmic_ray: dict[Level, Grade] = {}
    measures: Measures | None = None


class Subject(Struct, frozen=True, kw_only=True):
    """A function, or in some profiles a file, under test."""

    task: Task
    mutants: list[Mutant]
    attempts: dict[str, Attempt]
    """By arm."""


class Results(Struct, frozen=True):
    subjects: list[Subject]
    """In the order of their ids; never empty."""

    @property
    def arms(self) -> list[str]:
        return list(self.subjects[0].attempts)

    @property
    def levels(self) -> list[Level]:
        """Those at which every arm was graded."""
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
            task=pool[id],
            mutants=found[id].mutants if found else [],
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
        if any(
            grade.verdicts and grade.verdicts.keys() != ids for grade in attempt.grades.values()
        ):
            raise InputError(f"arm {arm} met other mutants of {subject.task.id}; {_STALE}")


def _attempts(files: ArmFiles, ids: list[str]) -> dict[str, Attempt]:
    replies = _index(files.replies, read_rows(files.replies, Reply), ids)
    grades, cosmic_ray = _by_level(files.grades, ids), _by_level(files.cosmic_ray, ids)
    path = files.measures
    measures = _index(path, read_rows(path, Measures), ids) if path else {}
    return {
        id: Attempt(
            reply=replies[id],
            grades={level: rows[id] for level, rows in grades.items()},
            cosmic_ray={level: rows[id] for level, rows in cosmic_ray.items()},
            measures=measures.get(id),
        )
        for id in ids
    }


def _by_level(path: Path | None, ids: list[str]) -> dict[Level, dict[str, Grade]]:
    if path is None:
        return {}
    rows = list(read_rows(path, Grade))
    groups = {level: [row for row in rows if row.level == level] for level in LEVELS}
    return {level: _index(path, group, ids) for level, group in groups.items() if group}


def _index(path: Path, rows: Iterable[Row], needed: list[str]) -> dict[str, Row]:
    index: dict[str, Row] = {}
    for row in rows:
        if index.setdefault(row.id, row) is not row:
            raise InputError(f"{path} has two rows for {row.id}")
    if missing := [id for id in needed if id not in index]:
        raise InputError(f"{path} has no row for {missing[0]}; {_STALE}")
    return index
