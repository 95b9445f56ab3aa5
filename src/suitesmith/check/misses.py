"""Short descriptions of the mutants that tests miss, grouped by function and by statement."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from msgspec import Struct

from suitesmith.check.findings import MutantRow
from suitesmith.mutants.grouping import group_by_statement
from suitesmith.mutants.text import common_prefix_length
from suitesmith.records.mutant import Mutant

_WIDTH, _CONTEXT = 100, 20


class MissedStatement(Struct, frozen=True):
    """A statement whose mutants survive, although tests run it."""

    path: str
    function: str
    """The enclosing function or class; empty at module level."""
    line: int
    code: str
    changes: dict[str, str]
    """Each mutant's change as `old -> new`, by id, the most important first."""


class UncoveredLines(Struct, frozen=True):
    """The lines of one function that have mutants, and that no test runs."""

    path: str
    function: str
    lines: str
    mutants: int
    statements: list[str]


def survivors(missed: Iterable[MutantRow], sources: Mapping[str, str]) -> list[MissedStatement]:
    """Group by statement the missed mutants that some test runs, the most important first."""
    found = []
    for path, mutants in _by_path(row for row in missed if row.is_run):
        for group in group_by_statement(source := sources[path], mutants):
            changes = {m.id: change_of(m, source, group.statement) for m in group.mutants}
            statement = MissedStatement(
                path, group.function, group.line, short(group.statement), changes
            )
            found.append((group.weight, statement))
    return [statement for _, statement in sorted(found, key=lambda pair: -pair[0])]


def uncovered(missed: Iterable[MutantRow], sources: Mapping[str, str]) -> list[UncoveredLines]:
    """Group by function the missed mutants that no test runs, in source order."""
    found = []
    for path, mutants in _by_path(row for row in missed if not row.is_run):
        groups = sorted(group_by_statement(sources[path], mutants), key=lambda group: group.line)
        for function in dict.fromkeys(group.function for group in groups):
            own = [group for group in groups if group.function == function]
            lines = {line for group in own for line in range(group.line, group.last_line + 1)}
            count, codes = sum(len(g.mutants) for g in own), [short(g.statement) for g in own]
            found.append(UncoveredLines(path, function, line_ranges(lines), count, codes))
    return found


def change_of(mutant: Mutant, source: str, statement: str) -> str:
    """Describe a mutant, as in `total > 50 -> total >= 50`. Long code is cut around the change."""
    old, new = (_one_line(text) for text in (source[mutant.start : mutant.end], mutant.replacement))
    if new in ("", "pass"):
        return f"remove {short(old, 2 * _CONTEXT)}"
    if statement.count(old) > 1:  # `old` occurs more than once, so show the text before it.
        before = source[max(mutant.start - _CONTEXT, 0) : mutant.start].rpartition("\n")[2].lstrip()
        old, new = before + old, before + new
    if len(old) + len(new) > 3 * _CONTEXT:
        head = max(common_prefix_length(old, new) - _CONTEXT // 2, 0)
        old, new = (("..." if head else "") + text[head:] for text in (old, new))
    return f"{short(old, 2 * _CONTEXT)} -> {short(new, 2 * _CONTEXT + 10)}"


def short(text: str, width: int = _WIDTH) -> str:
    """Put `text` on one line, and cut it to `width` characters."""
    line = _one_line(text)
    return line if len(line) <= width else line[: width - 3] + "..."


def _one_line(text: str) -> str:
    return " ".join(part.strip() for part in text.strip().splitlines())


def _by_path(rows: Iterable[MutantRow]) -> Iterator[tuple[str, list[Mutant]]]:
    for path, own in groupby(sorted(rows, key=lambda row: row.path), lambda row: row.path):
        yield path, [row.mutant for row in own]


def line_ranges(lines: Iterable[int]) -> str:
    """Write line numbers as ranges, such as `3-5, 9`."""
    runs = groupby(enumerate(sorted(lines)), key=lambda pair: pair[1] - pair[0])
    spans = ([line for _, line in run] for _, run in runs)
    return ", ".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)
