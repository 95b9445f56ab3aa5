"""What `write` tells its user about one module."""

import itertools
from collections.abc import Iterator

from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.write.suite import Written

_WIDTH = 100
_EXAMPLES = "One real call, in a test or in the docstring, is enough to go on from."
_MOST_DIFFS = 20
"""`suitesmith score` lists them all."""


def summarise(task: Task, written: Written) -> Iterator[str]:
    """The lines, what matters most first."""
    missed = set(written.coverage.missed_lines)
    survived = [m for m in written.survivors if written.coverage.lines and m.line not in missed]
    diffs = [line for mutant in survived[:_MOST_DIFFS] for line in _diff(task, mutant)]
    if rest := sorted({mutant.line for mutant in survived[_MOST_DIFFS:]}):
        diffs.append(f"and {len(survived) - _MOST_DIFFS} more, on lines {_ranges(rest)}")
    skipped = [f"{name}: {reason}" for name, reason in written.skipped.items()]
    if any("needs an example" in reason for reason in written.skipped.values()):
        skipped.append(_EXAMPLES)
    sections = {
        "Suspected bugs, written as strict expected failures": [
            f"{task.path}:{bug.line}: {_short(bug.call)} is documented as "
            f"{_short(bug.documented)}, but got {_short(bug.actual)}"
            for bug in written.suspected
        ],
        "Note": list(written.notes),
        "Skipped": skipped,
        "Not covered": [f"{task.path}: lines {_ranges(sorted(missed))}"] if missed else [],
        "Survived": diffs,
    }
    yield _figures(task, written)
    for title, lines in sections.items():
        if lines:
            yield from ("", f"{title}:", *(f"  {line}" for line in lines))
    if any(sections.values()):
        yield ""


def _ranges(lines: list[int]) -> str:
    """Sorted numbers as `3-5, 9`."""
    runs = itertools.groupby(enumerate(lines), key=lambda pair: pair[1] - pair[0])
    spans = ([line for _, line in run] for _, run in runs)
    return ", ".join(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans)


def _figures(task: Task, written: Written) -> str:
    coverage, killed = written.coverage, written.mutants - len(written.survivors)
    if written.faults:
        return f"{task.path}: no score, since a fault of ours stopped part of the search"
    if not written.is_measured:
        return f"{task.path}: no score"
    score = "no mutants"
    if written.score is not None:
        before = f", {written.killed_before} by the existing tests" if written.killed_before else ""
        score = f"mutation score {written.score:.0%} ({killed} of {written.mutants}{before})"
    return f"{task.path}: lines {coverage.lines:.0%}, branches {coverage.branches:.0%}, {score}"


def _diff(task: Task, mutant: Mutant) -> Iterator[str]:
    start = task.source.rfind("\n", 0, mutant.start) + 1
    rest = task.source[mutant.end :].partition("\n")[0]
    yield f"{task.path}:{mutant.line}"
    yield f"  - {_short(task.source[start : mutant.end] + rest)}"
    yield f"  + {_short(task.source[start : mutant.start] + mutant.replacement + rest)}"


def _short(text: str) -> str:
    line = " ".join(part.strip() for part in text.strip().splitlines())
    return line if len(line) <= _WIDTH else line[: _WIDTH - 3] + "..."
