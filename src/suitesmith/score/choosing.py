"""Choosing the mutants to judge, by source, settings and shard."""

import os
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from suitesmith.errors import InputError
from suitesmith.mutants import Catalogue, ignored_lines, mutate, parse
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.runner.reach import first_line
from suitesmith.score.results import position_of
from suitesmith.score.sources import SourceSpec
from suitesmith.score.statements import MutantPlace, ParsedModule
from suitesmith.suites.syntax import definitions


class Scope(Struct, frozen=True, kw_only=True):
    """Filters on the mutants of the sources."""

    skip_calls: tuple[str, ...] = ()
    skip_categories: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    """If given, only these mutants, each as `path:id`."""
    shard: tuple[int, int] | None = None
    """The shard to run, counting from 1, and the number of shards."""


WHOLE = Scope()


class ChosenMutants(NamedTuple):
    task: Task
    every: list[Mutant]
    """Every mutant of the file, before any filter."""
    to_judge: list[Mutant]
    ignored: list[Mutant]
    """The mutants left out by `# pragma: no mutate`."""
    skipped: list[Mutant]
    """The mutants left out by `skip-calls` or `skip-categories`."""


def choose(
    task: Task,
    sources: Sequence[SourceSpec],
    catalogue: Catalogue,
    scope: Scope,
    within: set[int] | None = None,
) -> ChosenMutants:
    """Choose a file's mutants. `sources` name the file or its parts; `within` limits the lines."""
    mutants = every = all_mutants(task.source, task.path, catalogue)
    if scope.ids:
        return ChosenMutants(
            task, every, [m for m in every if f"{task.path}:{m.id}" in scope.ids], [], []
        )
    named = None
    if all(source.name or source.line is not None for source in sources):
        named = {line for source in sources for line in _named_lines(task, source)}
    for lines in (named, within):
        if lines is not None:
            mutants = [m for m in mutants if not lines.isdisjoint(lines_of(m, task.source))]
    allowed = set(every)
    if scope.skip_calls or scope.skip_categories:
        calls, categories = scope.skip_calls, scope.skip_categories
        allowed = set(mutate(task.source, catalogue, skip_calls=calls, skip_categories=categories))
    pragmas = ignored_lines(task.source)
    chosen = ChosenMutants(task, every, [], [], [])
    for mutant in mutants:
        if mutant.line in pragmas:
            chosen.ignored.append(mutant)
        elif mutant in allowed:
            chosen.to_judge.append(mutant)
        else:
            chosen.skipped.append(mutant)
    if scope.shard:
        # Start each file's round-robin at another shard, so small files don't all fill the first.
        (index, count), start = scope.shard, zlib.crc32(os.fsencode(task.path))
        chosen.to_judge[:] = chosen.to_judge[(index + start) % count :: count]
    return chosen


def require_known(ids: Sequence[str], chosen: Sequence[ChosenMutants]) -> None:
    known = {f"{file.task.path}:{mutant.id}" for file in chosen for mutant in file.to_judge}
    if unknown := [name for name in ids if name not in known]:
        raise no_such_mutant(unknown[0])


def all_mutants(source: str, path: str, catalogue: Catalogue) -> list[Mutant]:
    parse(source, path)  # So that a syntax error names its file.
    return sorted(mutate(source, catalogue, as_published=False), key=position_of)


def placed_mutants(module: ParsedModule, catalogue: Catalogue) -> dict[Mutant, MutantPlace]:
    """All of a module's mutants, each with its statement."""
    return module.places_of(all_mutants(module.source, module.path, catalogue))


def no_such_mutant(name: str) -> InputError:
    return InputError(f"there is no mutant {name}; ids change when lines move, so score again")


def lines_of(mutant: Mutant, source: str) -> range:
    return range(mutant.line, mutant.line + source.count("\n", mutant.start, mutant.end) + 1)


def _named_lines(task: Task, source: SourceSpec) -> list[int]:
    if source.line is not None:
        if not 1 <= source.line <= task.source.count("\n") + 1:
            raise InputError(f"{source.path} has no line {source.line}")
        return [source.line]
    nodes = [node for name, node in definitions(parse(task.source)) if name == source.name]
    if not nodes:
        raise InputError(f"{source.path} defines no function or class named `{source.name}`")
    return [n for node in nodes for n in range(first_line(node), (node.end_lineno or 0) + 1)]
