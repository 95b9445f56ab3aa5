"""Keys under which verdicts are remembered: each covers all the code that could sway its verdict.

That is what the mutant's tests ran, what that code names (a mutant may take a new path), whatever
runs at import, the files that tests read, and the environment.
"""

import hashlib
import os
import sys
from bisect import bisect_right
from collections import defaultdict
from functools import cache, reduce
from operator import or_
from pathlib import Path

from suitesmith.cache import content_key
from suitesmith.dependencies import code_key
from suitesmith.errors import InputError
from suitesmith.records.mutant import Mutant
from suitesmith.records.run import function_of
from suitesmith.records.task import Project, Task
from suitesmith.runner.project import project_files, read_source
from suitesmith.runner.survey import Reach, Survey, Trace
from suitesmith.sandbox import Sandbox
from suitesmith.score.units import Unit, units_of

_SETTINGS = ("pyproject.toml", "pytest.toml", "pytest.ini", ".pytest.ini", "setup.cfg", "tox.ini")
_NATIVE = (".so", ".pyd")


class Keys:
    """Sets of units are bit masks here, since every test has one."""

    def __init__(self, project: Project, sandbox: Sandbox, survey: Survey) -> None:
        self._root, self._survey = Path(project.root), survey
        self._units: list[tuple[str, Unit]] = []
        self._by_file: dict[str, list[int]] = {}
        self._by_name: defaultdict[str, list[int]] = defaultdict(list)
        self._by_line: dict[tuple[str, int], int] = {}
        self._closure, self._digest = cache(self._close), cache(self._digest_of)
        traces = [survey.collection, *survey.tests]
        whole = {path for trace in traces for path in trace.opened}
        for path in sorted({path for trace in traces for path in trace.lines}):
            try:
                self._index(path, units_of(read_source(self._root / path)))
            except InputError:
                whole.add(path)
        for case in survey.baseline.cases:  # Such as a doctest, which has no function of its own.
            path, _, name = case.name.partition("::")
            if function_of(name).rpartition("::")[2] not in self._tests_in(path):
                whole.add(path)
        unseen = any(trace.unseen for trace in traces)
        for file in project_files(project):
            if unseen or file.name in _SETTINGS or file.suffix in _NATIVE:
                whole.add(str(file))
        always = sum(1 << index for index, (_, unit) in enumerate(self._units) if not unit.on_call)
        self._base = content_key(
            code_key("suitesmith.score.scoring"),
            _environment(project, sandbox),
            {path: _file_digest(self._root / path) for path in whole},
            self._digest(always | self._ran(survey.collection)),
        )
        self._masks = [self._ran(trace) for trace in survey.tests]

    def of(self, task: Task, mutants: list[Mutant]) -> list[str]:
        reach, cases = Reach(self._survey, task.path, task.source), self._survey.baseline.cases
        stateful = {index for index, trace in enumerate(self._survey.tests) if trace.stateful}
        units = sorted(units_of(task.source), key=lambda unit: unit.start)

        @cache
        def tests_key(at_import: bool, reaching: tuple[int, ...]) -> str:
            everything = at_import or not stateful.isdisjoint(reaching)
            tests = range(len(cases)) if everything else sorted(stateful.union(reaching))
            mask = reduce(or_, (self._masks[index] for index in tests), 0)
            names = [cases[index].name for index in tests]
            return content_key(at_import, names, bool(reaching), self._digest(mask))

        def key(mutant: Mutant) -> str:
            at_import, reaching = reach.of(mutant.line)
            unit = units[max(bisect_right(units, mutant.start, key=lambda u: u.start) - 1, 0)]
            change = mutant.start - unit.start, mutant.end - unit.start, mutant.replacement
            twins = sum(other.text == unit.text for other in units[: units.index(unit)])
            tests = tests_key(at_import, tuple(reaching))
            return content_key(self._base, task.path, unit.text, twins, change, tests)

        return [key(mutant) for mutant in mutants]

    def _index(self, path: str, units: list[Unit]) -> None:
        for index, unit in enumerate(units, len(self._units)):
            self._units.append((path, unit))
            self._by_file.setdefault(path, []).append(index)
            self._by_line.update({(path, line): index for line in unit.lines})
            for name in unit.defines:
                self._by_name[name].append(index)

    def _tests_in(self, path: str) -> set[str]:
        units = (self._units[index][1] for index in self._by_file.get(path, ()))
        return {name for unit in units for name in unit.defines}

    def _ran(self, trace: Trace) -> int:
        """The functions that ran in `trace`, and all that they name."""
        ran = {self._by_line.get((path, n)) for path, lines in trace.lines.items() for n in lines}
        called = (i for i in ran if i is not None and self._units[i][1].is_function)
        return reduce(or_, map(self._closure, called), 0)

    def _close(self, start: int) -> int:
        found, waiting = {start}, [start]
        while waiting:
            for name in self._units[waiting.pop()][1].uses:
                new = set(self._by_name.get(name, ())) - found
                found |= new
                waiting += new
        return sum(1 << index for index in found)

    def _digest_of(self, mask: int) -> str:
        chosen = zip(self._units, reversed(f"{mask:b}"), strict=False)
        return content_key([(path, unit.text) for (path, unit), bit in chosen if bit == "1"])


def _file_digest(file: Path) -> bytes:
    try:
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").digest()
    except OSError:
        return b""


def _environment(project: Project, sandbox: Sandbox) -> object:
    python = Path(project.python or sys.executable)
    installed = sorted(python.parent.parent.glob("lib/python*/*-packages/*.dist-info"))
    return (
        str(python.resolve()),
        [(str(package), package.stat().st_mtime_ns) for package in installed],
        project,
        sandbox,
        [os.environ.get(name) for name in sandbox.env],
    )
