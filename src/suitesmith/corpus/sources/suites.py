"""A source of rows: a JSON Lines file of tests, whose functions are read from pinned wheels."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from suitesmith.corpus.doctests import without_examples
from suitesmith.corpus.sieve import Sieve
from suitesmith.corpus.sources.names import Pin
from suitesmith.corpus.sources.wheels import Wheels
from suitesmith.errors import InputError
from suitesmith.records.example import Example
from suitesmith.records.jsonl import read_rows


class _SuiteRow(Struct, frozen=True):
    wheel: Pin
    id: str
    """The function's task id, such as `toolz:toolz/itertoolz.py::first`."""
    tests: str


class Suites(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag="suites"):
    path: str

    def examples(self, sieve: Sieve) -> Iterator[Example]:
        suites = list(read_rows(Path(self.path), _SuiteRow))
        wheels = Wheels(tuple(sorted({suite.wheel for suite in suites})))
        tasks = {(task.origin, task.id): task for task in wheels.functions(sieve)}
        unused = dict(tasks)
        for suite in suites:
            if (key := (suite.wheel, suite.id)) not in tasks:
                raise InputError(f"{self.path}: {suite.wheel} has no pure function {suite.id}")
            if unused.pop(key, None):
                task = replace(tasks[key], source=without_examples(tasks[key].source))
                yield Example(**asdict(task), tests=suite.tests)
            else:
                sieve.drop(suite.id, "repeated_id")
        for task in unused.values():
            sieve.drop(task.id, "no_suite")
