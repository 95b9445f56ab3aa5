"""Curation stage A: the filters that need no execution."""

import ast
import warnings
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from suitesmith.corpus.arguments import check_arguments
from suitesmith.corpus.checks import check_length, check_mutants
from suitesmith.corpus.overlap.fingerprints import exact_hash
from suitesmith.corpus.purity import LiftableModule
from suitesmith.corpus.sieve import Count, Sieve, batched, sifting
from suitesmith.errors import Reject
from suitesmith.progress import track
from suitesmith.records.example import Example
from suitesmith.records.funnel import Dropped, Funnel
from suitesmith.records.jsonl import read_rows
from suitesmith.runner import Runner, run_each  # untracked: only its processes are used
from suitesmith.suites.syntax import (
    Function,
    imported_modules,
    is_docstring,
    parse,
    split_lines,
    statements,
    words,
)

Filter = Literal[
    "parses",
    "length",
    "pure_function",
    "has_tests",
    "has_cases",
    "test_imports",
    "tests_solution",
    "imports_module",
    "plain_arguments",
    "mutants",
    "duplicate",
]

_ON_TESTS = ("has_tests", "has_cases", "test_imports", "tests_solution", "imports_module")
"""The filters that inspect tests, and so are skipped for rows without tests."""

TEST_MODULES = words(
    """solution pytest bisect collections copy datetime decimal fractions functools heapq
    itertools json math operator random re statistics string typing"""
)


class StaticSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    filters: tuple[Filter, ...] = ()
    """The filters, which are applied in the order given, except that `duplicate` comes last."""
    min_mutants: Count = 8
    max_tests: Count = 8
    max_lines: Count = 400


def check_statically(
    rows: Path, out: Path, settings: StaticSettings, *, workers: int | None = None
) -> Funnel:
    with sifting(out) as sieve:
        sieve.keep(_passing_rows(rows, settings, workers, sieve))
    return sieve.funnel


def _passing_rows(
    rows: Path, settings: StaticSettings, workers: int | None, sieve: Sieve
) -> Iterator[Example]:
    batches = batched(track(read_rows(rows, Example), "static checks"), 200)
    first: dict[str, str] = {}
    for results in run_each(partial(_check_batch, settings), batches, workers=workers):
        for row, fingerprint in results:
            if isinstance(row, Dropped):
                sieve.drop(row.id, row.reason, row.detail)
            elif fingerprint in first:
                sieve.drop(row.id, "duplicate", f"same as {first[fingerprint]}")
            else:
                if fingerprint:
                    first[fingerprint] = row.id
                yield row


def _check_batch(
    settings: StaticSettings, _: Runner, rows: list[Example]
) -> list[tuple[Example | Dropped, str | None]]:
    with warnings.catch_warnings(action="ignore"):
        return [_Candidate(row, settings).check() for row in rows]


class _Candidate:
    """A row being filtered. Each `Filter` names a method, which may edit the row or raise `Reject`.

    The source and the tests are parsed once, on first use.
    """

    def __init__(self, row: Example, settings: StaticSettings) -> None:
        self.row = row
        self.settings = settings
        self.fingerprint: str | None = None

    @cached_property
    def module(self) -> LiftableModule:
        return LiftableModule(self.row.source)

    @cached_property
    def suite(self) -> list[ast.stmt]:
        try:
            return parse(self.row.tests).body
        except Reject as reject:
            raise Reject(f"in the tests, {reject}") from None

    @property
    def imports(self) -> list[ast.Import | ast.ImportFrom]:
        return [s for s in statements(self.suite) if isinstance(s, ast.Import | ast.ImportFrom)]

    def check(self) -> tuple[Example | Dropped, str | None]:
        if self.row.split != "train":
            return self.row, None
        for name in self.settings.filters:
            if name in _ON_TESTS and self.row.untested:
                continue
            try:
                getattr(self, name)()
            except Reject as reject:
                return Dropped(self.row.id, name, str(reject)), None
            except RecursionError:
                return Dropped(self.row.id, name, "nested too deeply"), None
        return self.row, self.fingerprint

    def parses(self) -> None:
        if not (self.module.body and (self.suite or self.row.untested)):
            raise Reject("no code")

    def length(self) -> None:
        check_length(self.row.source, self.settings.max_lines)

    def pure_function(self) -> None:
        """Require the source to be imports and one pure function, and strip everything else."""
        match [
            statement
            for statement in self.module.body
            if not (isinstance(statement, ast.Import | ast.ImportFrom) or is_docstring(statement))
        ]:
            case [ast.FunctionDef() as function]:
                source = self.module.lift(function)
                self.row = replace(self.row, source=source, function=function.name)
            case _:
                raise Reject("not imports and exactly one function")

    def has_tests(self) -> None:
        """Require a top-level test function, and remove the tests after the first `max_tests`."""
        tests = [s for s in self.suite if isinstance(s, ast.FunctionDef) and _is_test(s)]
        if not tests:
            raise Reject("no top-level test function")
        limit = self.settings.max_tests
        lines = split_lines(self.row.tests)
        for test in reversed(tests[limit:]):
            place = self.suite.index(test)
            del lines[self.suite[place - 1].end_lineno : test.end_lineno]
            del self.suite[place]
        text = "\n".join(lines).strip("\n") + "\n"
        self.row = replace(self.row, tests=text, test_count=min(len(tests), limit))

    def has_cases(self) -> None:
        """Require at least one test function or test method."""
        if not any(map(_is_test, statements(self.suite))):
            raise Reject("no test function or method")

    def test_imports(self) -> None:
        for statement in self.imports:
            for module in imported_modules(statement):
                if module.partition(".")[0] not in TEST_MODULES:
                    raise Reject(f"the tests import {module}")

    def tests_solution(self) -> None:
        """Require the tests to use the real function. Add its import, which data sets may omit."""
        name = self.row.function
        if any(isinstance(s, Function) and s.name == name for s in self.suite):
            raise Reject(f"the tests define {name} themselves")
        if not self._imports_module():
            line = f"from {self.row.module} import {name or '*'}\n"
            gap = "" if self.row.tests.startswith(("import ", "from ")) else "\n\n"
            self.row = replace(self.row, tests=line + gap + self.row.tests)
            del self.suite  # Clear the cached parse.

    def imports_module(self) -> None:
        if not self._imports_module():
            raise Reject(f"the tests never import {self.row.module}")

    def _imports_module(self) -> bool:
        """Whether the tests import the module, or its package, which may re-export its names."""
        package = self.row.module.partition(".")[0]
        modules = (module for statement in self.imports for module in imported_modules(statement))
        return any(module.partition(".")[0] == package for module in modules)

    def plain_arguments(self) -> None:
        """Require builtin argument types, unless the row has tests that show what to pass."""
        if self.row.untested:
            check_arguments(self.row)

    def mutants(self) -> None:
        check_mutants(self.row.source, self.settings.min_mutants)

    def duplicate(self) -> None:
        self.fingerprint = exact_hash(parse(self.row.source))


def _is_test(statement: ast.AST) -> bool:
    return isinstance(statement, Function) and statement.name.startswith("test")
