"""What a project's own tests already achieve."""

from collections.abc import Sequence
from pathlib import Path

from suitesmith.errors import FailingTestsError
from suitesmith.grade.assessment import Coverage
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.runner import Runner

_MAX_TEXT = 2**20
"""Characters of tests that are read for inputs to start from."""


def missed_by(
    runner: Runner, task: Task, tests: Sequence[str], mutants: Sequence[Mutant]
) -> list[Mutant]:
    trial = runner.run_project_mutants(task, tests, mutants)
    baseline, verdicts = trial.baseline, trial.verdicts
    if baseline.reason:
        failures = [
            f"{case.name}: {case.message.partition(chr(10))[0]}" for case in baseline.failed
        ]
        detail = "\n  ".join(failures[:20]) or baseline.error or baseline.reason.replace("_", " ")
        raise FailingTestsError(f"the existing tests must pass first:\n  {detail}")
    return [mutant for mutant in mutants if not verdicts[mutant.id].caught]


def texts_of(task: Task, tests: Sequence[str]) -> list[str]:
    """The files among `tests` that mention the task's module or package."""
    root = Path(task.project.root if task.project else ".")
    paths = [root / test.partition("::")[0] for test in tests]
    files = [file for path in paths for file in sorted(path.rglob("*test*.py")) or [path]]
    texts, room = [], _MAX_TEXT
    for file in filter(Path.is_file, files):
        if file.stat().st_size <= room:
            text = file.read_text(encoding="utf-8-sig", errors="replace")
            if task.module.partition(".")[0] in text:
                texts.append(text)
                room -= len(text)
    return texts


def together(first: Coverage, second: Coverage) -> Coverage:
    """The coverage of two sets of tests: they miss what both miss."""
    if not first.lines or not second.lines:
        return max(first, second, key=lambda coverage: coverage.lines)
    lines = tuple(line for line in first.missed_lines if line in second.missed_lines)
    arcs = tuple(arc for arc in first.missed_branches if arc in second.missed_branches)
    line_share = 1 - (1 - first.lines) * len(lines) / max(len(first.missed_lines), 1)
    arc_share = 1 - (1 - first.branches) * len(arcs) / max(len(first.missed_branches), 1)
    return Coverage(line_share, arc_share, lines, arcs)
