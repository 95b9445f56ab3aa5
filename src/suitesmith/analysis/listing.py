"""Line-by-line listings of source and suites, marked up for the report and the demo."""

import ast
import difflib
import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, groupby

from msgspec import Struct

from suitesmith.errors import InputError
from suitesmith.mutants import parse
from suitesmith.mutants.text import common_prefix_length
from suitesmith.progress import counted
from suitesmith.records.grade import Grade
from suitesmith.records.mutant import Mutant

REASONS = {
    "unparsed": "no code, or none that parses",
    "reference_timeout": "ran out of time",
    "reference_crash": "crashed, or could not be collected",
    "no_tests": "no tests",
    "false_failure": "a test fails on the correct code",
}
"""The description of each reason why a suite is invalid."""

_LONGEST_EDIT = 60
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_WORD = re.compile(r"\w+|[<>=!*/]+")
_NOT_CODE = re.compile(r"\s*(#|```|$)")


class EditSummary(Struct, frozen=True):
    """A mutant's code before and after, shortened for display."""

    category: str
    before: str
    after: str


class Line(Struct, frozen=True):
    pieces: list[tuple[str, bool]]
    """The line's text in pieces, each with whether it is highlighted."""
    edits: list[EditSummary]


def outcome(grade: Grade) -> str:
    if grade.reason:
        return f"invalid: {REASONS[grade.reason]}"
    return f"kills {grade.killed} of {counted(grade.mutants, 'mutant')}"


def survivors(mutants: Iterable[Mutant], grade: Grade) -> list[Mutant]:
    """The mutants not caught. Empty for an invalid suite, which is never run on them."""
    return [m for m in mutants if grade.verdicts and not grade.verdicts[m.id].caught]


def brief(code: str) -> str:
    """Join `code` into one line, and truncate it."""
    text = re.sub(r"\s*[\r\n]\s*", " ", code.strip()) or "(nothing)"
    return text if len(text) <= _LONGEST_EDIT else text[: _LONGEST_EDIT - 3] + "..."


def edit(source: str, mutant: Mutant) -> EditSummary:
    start, end = _whole_words(source, mutant)
    before = source[start:end]
    after = source[start : mutant.start] + mutant.replacement + source[mutant.end : end]
    # Skip a long common prefix, or `before` and `after` might look alike once truncated.
    if max(len(before), len(after)) > _LONGEST_EDIT:
        before, after = _normalised(before), _normalised(after)
        skipped = common_prefix_length(before, after) - _LONGEST_EDIT // 3
        if skipped > 3:
            before, after = f"...{before[skipped:]}", f"...{after[skipped:]}"
    return EditSummary(mutant.category, brief(before), brief(after))


def marked_source(source: str, mutants: Iterable[Mutant]) -> list[Line]:
    """The source's lines, with each mutant highlighted and listed on the line where it begins."""
    lines = _LINE.findall(source)
    starts = [0, *accumulate(map(len, lines))]
    marks = [[False] * len(line.rstrip("\r\n")) for line in lines]
    edits: list[list[EditSummary]] = [[] for _ in lines]
    for mutant in mutants:
        row = bisect_right(starts, mutant.start, hi=len(lines)) - 1
        start, end = _whole_words(source, mutant)
        first, last = start - starts[row], min(end - starts[row], len(marks[row]))
        marks[row][first:last] = [True] * (last - first)
        edits[row].append(edit(source, mutant))
    return [Line(_pieces(line, marks[row]), edits[row]) for row, line in enumerate(lines)]


def side_by_side(reply: str, suite: str) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    """Diff `reply` and `suite`, ignoring formatting. Return each one's `(line, changed)` pairs."""
    texts = reply.splitlines(), suite.splitlines()
    shared = {*texts[0]} & {*texts[1]}
    old, new = (
        [line if line in shared else _normalised(line) for line in lines] for lines in texts
    )
    left: list[tuple[str, bool]] = []
    right: list[tuple[str, bool]] = []
    for tag, i, j, k, m in difflib.SequenceMatcher(None, old, new).get_opcodes():
        for side, lines in ((left, texts[0][i:j]), (right, texts[1][k:m])):
            side += [(line, tag != "equal" and not _NOT_CODE.match(line)) for line in lines]
    return left, right


def _whole_words(source: str, mutant: Mutant) -> tuple[int, int]:
    """The mutant's span, widened to whole words: `True` -> `False`, not `Tru` -> `Fals`."""
    left = _WORD.match(source[max(0, mutant.start - _LONGEST_EDIT) : mutant.start][::-1])
    right = _WORD.match(source, mutant.end)
    return mutant.start - (left.end() if left else 0), right.end() if right else mutant.end


def _normalised(line: str) -> str:
    """Normalise a line with `ast.unparse`, as level `study` does."""
    try:
        return ast.unparse(parse(line.strip()))
    except (InputError, RecursionError, ValueError):  # The line is prose, or part of a statement.
        return line.strip()


def _pieces(line: str, marks: list[bool]) -> list[tuple[str, bool]]:
    pieces, start = [], 0
    for marked, run in groupby(marks):
        end = start + len(list(run))
        pieces.append((line[start:end], marked))
        start = end
    return pieces
