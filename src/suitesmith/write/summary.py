"""What `write` tells its user about one module."""

from collections.abc import Iterator, Sequence

from suitesmith.records.grade import Change
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.write.suite import Written

_WIDTH = 100


def summarise(task: Task, written: Written, changes: Sequence[Change] = ()) -> Iterator[str]:
    """The lines. `changes` are those that the harness made to a model's draft."""
    sections = {
        "Survived": [line for mutant in written.survivors for line in _diff(task, mutant)],
        "Skipped": [f"{name}: {reason}" for name, reason in written.skipped.items()],
        "Suspected bugs, written as strict expected failures": [
            f"{task.path}:{bug.line}: {_short(bug.call)} is documented as "
            f"{_short(bug.documented)}, but got {_short(bug.actual)}"
            for bug in written.suspected
        ],
        "To review: the model expected something else than the code gave": [
            f"{change.test}: expected {_short(change.before)}, got {_short(change.after)}"
            for change in changes
            if change.kind == "filled"
        ],
    }
    for title, lines in sections.items():
        if lines:
            yield from (f"{title}:", *(f"  {line}" for line in lines), "")
    yield _figures(task, written)


def _figures(task: Task, written: Written) -> str:
    coverage, killed = written.coverage, written.mutants - len(written.survivors)
    score = "no mutants"
    if written.score is not None:
        before = f", {written.killed_before} by the existing tests" * bool(written.killed_before)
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
