"""Choosing the source function that a round of repair focuses on."""

from collections import Counter
from typing import NamedTuple

from suitesmith.grade.assessment import Assessment
from suitesmith.mutants import parse
from suitesmith.suites.syntax import Function, definitions
from suitesmith.synthesis.settings import Defect


class Focus(NamedTuple):
    name: str = ""
    """The function's name, such as `parse` or `Cart.add`; empty if no function is in focus."""
    lines: range = range(0)

    @property
    def called(self) -> str:
        """The name that a test calls: `add` for `Cart.add`, but `Cart` for `Cart.__init__`."""
        return next((p for p in reversed(self.name.split(".")) if not p.endswith("__")), "")


def weak_functions(source: str, assessment: Assessment, defect: Defect) -> list[Focus]:
    """The functions that have `defect`, worst first: by coverage gaps, or by surviving mutants."""
    coverage = assessment.coverage
    lines = {
        "coverage": [*coverage.missed_lines, *(start for start, _ in coverage.missed_branches)],
        "mutation": [mutant.line for mutant in assessment.survivors],
    }.get(defect, [])
    if not lines:
        return []
    focus_by_line: dict[int, Focus] = {}
    for name, node in definitions(parse(source)):
        if isinstance(node, Function) and node.lineno not in focus_by_line:
            focus = Focus(name, range(node.lineno, (node.end_lineno or 0) + 1))
            focus_by_line |= dict.fromkeys(focus.lines, focus)
    counts = Counter(focus_by_line[line] for line in lines if line in focus_by_line)
    return [focus for focus, _ in counts.most_common()]
