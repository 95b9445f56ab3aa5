"""The summary that `write` prints for one module."""

from collections.abc import Iterator

from suitesmith.check.misses import line_ranges, short
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.write.suite import Written

_EXAMPLE_ADVICE = "One real call, in a test or in the docstring, is enough to go on from."
_MAX_DIFFS = 20
"""How many surviving mutants to show. `suitesmith score` lists them all."""


def summarise(task: Task, written: Written) -> Iterator[str]:
    """Yield the lines of the summary, the most important first."""
    missed = set(written.coverage.missed_lines)
    survived = [m for m in written.survivors if written.coverage.lines and m.line not in missed]
    diffs = [line for mutant in survived[:_MAX_DIFFS] for line in _diff(task, mutant)]
    if rest := {mutant.line for mutant in survived[_MAX_DIFFS:]}:
        diffs.append(f"and {len(survived) - _MAX_DIFFS} more, on lines {line_ranges(rest)}")
    skipped = [f"{name}: {reason}" for name, reason in written.skipped.items()]
    if any("needs an example" in reason for reason in written.skipped.values()):
        skipped.append(_EXAMPLE_ADVICE)
    sections = {
        "Suspected bugs, written as strict expected failures": [
            f"{task.path}:{bug.line}: {short(bug.call)} is documented as "
            f"{short(bug.documented)}, but got {short(bug.actual)}"
            for bug in written.suspected
        ],
        "Note": list(written.notes),
        "Skipped": skipped,
        "Not covered": [f"{task.path}: lines {line_ranges(missed)}"] if missed else [],
        "Survived": diffs,
    }
    yield _figures(task, written)
    for title, lines in sections.items():
        if lines:
            yield from ("", f"{title}:", *(f"  {line}" for line in lines))
    if any(sections.values()):
        yield ""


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
    yield f"  - {short(task.source[start : mutant.end] + rest)}"
    yield f"  + {short(task.source[start : mutant.start] + mutant.replacement + rest)}"
