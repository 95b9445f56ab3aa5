"""Formatting a score as text: for a terminal, a pull request, and GitHub's annotations."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count, groupby
from pathlib import Path
from typing import NamedTuple

from suitesmith.mutants.grouping import group_by_statement
from suitesmith.progress import counted, first_few
from suitesmith.records.mutant import Judgement, Mutant, Verdict
from suitesmith.records.outputs import OutputKind
from suitesmith.score.results import FileScore, Score

_DIFF_LINES, _TESTS_NAMED = 6, 3
_MARK = "<!-- suitesmith score -->"
_MARKDOWN_CHARACTERS = 60_000
"""A comment on GitHub may hold 65,536 characters."""
_MAX_ANNOTATIONS = 10
"""GitHub shows at most this many warnings for one step."""
_MAX_NOTES = 20

MARKDOWN_REPORT = OutputKind("Markdown report", lambda p: p.read_bytes().startswith(_MARK.encode()))


class _Finding(NamedTuple):
    """The mutants of one statement, the most important first."""

    file: FileScore
    function: str
    weight: float
    judged: list[tuple[Mutant, Judgement]]

    @property
    def line(self) -> int:
        return self.judged[0][0].line

    @property
    def heading(self) -> str:
        verdicts = dict.fromkeys(_verdict_text(found.verdict) for _, found in self.judged)
        categories = dict.fromkeys(mutant.category for mutant, _ in self.judged)
        return f"{' and '.join(verdicts)} ({', '.join(categories)})"


def terminal_lines(score: Score, *, every: bool = False) -> Iterator[str]:
    """Yield the report: survivors and totals. With `every`, all mutants, each with its reason."""

    def is_shown(file: FileScore, mutant: Mutant, found: Judgement) -> bool:
        return every or found.verdict is Verdict.SURVIVED or mutant.id in file.caught_before

    for finding in _findings(score, is_shown):
        yield f"{_display_path(score, finding.file.path)}:{finding.line}: {finding.heading}"
        yield from (f"  {line}" for line in _details(finding, reasons=every))
        yield ""
    yield from _notes(score, uncovered=not every)
    yield from _totals(score)


def markdown(score: Score) -> str:
    """Build the Markdown report. Users' code, names and paths are fenced, so aren't rendered."""
    *counts, headline = _totals(score)
    parts, room = [_MARK, f"## {headline}", *counts], _MARKDOWN_CHARACTERS
    findings = _findings(score, _is_miss)
    for shown, finding in enumerate(findings):
        heading = f"# {finding.file.path}:{finding.line}: {finding.heading}"
        block = _fenced([heading, *_details(finding)], "diff")
        if (room := room - len(block)) < 0:
            parts.append(f"{len(findings) - shown} more statements are in the JSON report.")
            break
        parts.append(block)
    if notes := [line[:200] for line in _notes(score, uncovered=False)]:
        more = [f"and {len(notes) - _MAX_NOTES} more"] if len(notes) > _MAX_NOTES else []
        parts.append(_fenced([*notes[:_MAX_NOTES], *more], "text"))
    return "\n\n".join(parts) + "\n"


def annotations(score: Score, workspace: str) -> Iterator[str]:
    """GitHub Actions workflow commands that annotate the lines of the most important misses.

    Each function gets one annotation before any gets two, as one test often fixes all its misses.
    """
    findings, turns = _findings(score, _is_miss), defaultdict[object, Iterator[int]](count)
    findings.sort(key=lambda finding: next(turns[finding.file.path, finding.function]))
    for finding in findings[:_MAX_ANNOTATIONS]:
        path = os.path.relpath(os.path.realpath(Path(score.root, finding.file.path)), workspace)
        place = _escaped(path).replace(":", "%3A").replace(",", "%2C")
        message = _escaped("\n".join(_details(finding)))
        title = f"Mutant {_verdict_text(finding.judged[0][1].verdict)}"
        yield f"::warning file={place},line={finding.line},title={title}::{message}"
    if len(findings) > _MAX_ANNOTATIONS:
        yield (
            f"::notice title=More missed mutants::{_MAX_ANNOTATIONS} of {len(findings)} statements "
            "with a miss are annotated. The others are in the job's summary (--markdown) and log."
        )


def _is_miss(file: FileScore, mutant: Mutant, found: Judgement) -> bool:
    return not found.verdict.caught


def _findings(
    score: Score, is_shown: Callable[[FileScore, Mutant, Judgement], bool]
) -> list[_Finding]:
    """Group the mutants to show by statement, the most important first."""
    findings = []
    for file in score.files:
        judged = {m: found for m, found in file.judgements if is_shown(file, m, found)}
        if file.private:
            findings += [_Finding(file, "", 0, [pair]) for pair in judged.items()]
        elif judged:
            for group in group_by_statement(file.source, judged):
                pairs = [(mutant, judged[mutant]) for mutant in group.mutants]
                findings.append(_Finding(file, group.function, group.weight, pairs))
    return sorted(findings, key=lambda finding: -finding.weight)


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _fenced(lines: Iterable[str], language: str) -> str:
    text = "\n".join(lines)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text}\n{fence}"


def _display_path(score: Score, path: str) -> str:
    return os.path.relpath(Path(score.root, path))


def _verdict_text(verdict: Verdict) -> str:
    return verdict.replace("_", " ")


def _details(finding: _Finding, *, reasons: bool = False) -> Iterator[str]:
    """Yield each mutant's diff and id. Omits removed lines that repeat the previous mutant's."""
    file, shown = finding.file, None
    for mutant, found in finding.judged:
        if file.private:
            yield "(git ignores this file, so its code is not shown)"
        else:
            removed, added = _diff(file.source, mutant)
            if removed != shown:
                yield from removed
            yield from added
            shown = removed
        yield f"id: {file.id_of(mutant)}"
        if reasons:
            yield "why: " + ": ".join(filter(None, (found.test, found.reason.partition("\n")[0])))
    judgements = [found for _, found in finding.judged]
    if tests := [*dict.fromkeys(test for found in judgements for test in found.covered_by)]:
        yield f"run by: {_test_list(tests)}"
    elif any(found.at_import for found in judgements):
        yield "run at import, or where it can't be traced"
    if lost := [file.caught_before[m.id] for m, _ in finding.judged if m.id in file.caught_before]:
        killers = _test_list([*dict.fromkeys(filter(None, lost))])
        yield f"caught before this change by: {killers}" if killers else "caught before this change"


def _test_list(tests: list[str]) -> str:
    return first_few([name[:120] for name in tests], _TESTS_NAMED)


def _diff(source: str, mutant: Mutant) -> Iterator[list[str]]:
    """Yield the lines that the mutant removes, then the lines that it adds."""
    head = source[source.rfind("\n", 0, mutant.start) + 1 : mutant.start]
    tail = source[mutant.end :].partition("\n")[0] if head or mutant.replacement else ""
    for sign, middle in ("-", source[mutant.start : mutant.end]), ("+", mutant.replacement):
        lines = (head + middle + tail).splitlines() or ["(deleted)"]
        shown = [*lines[:_DIFF_LINES], "..."] if len(lines) > _DIFF_LINES else lines
        yield [f"{sign} {line}" for line in shown]


def _notes(score: Score, *, uncovered: bool) -> Iterator[str]:
    yield from score.notes
    for file in score.files:
        name = _display_path(score, file.path)
        unrun = [mutant for mutant, verdict in file.verdicts if verdict is Verdict.NOT_COVERED]
        if unrun and uncovered:
            yield f"{name}: not covered, no test runs {_line_list(unrun)}"
        if file.old_gaps:
            lines = _line_list(mutant for mutant, _ in file.old_gaps)
            yield f"{name}: old gaps, missed before this change too, {lines}"
        if file.ignored:
            yield f"{name}: skipped by pragma, {_line_list(file.ignored)}"
        if file.skipped:
            yield f"{name}: skipped by the settings, {_line_list(file.skipped)}"
        for mutant in file.wrongly_accepted:
            yield f"{name}:{mutant.line}: accepted, but now killed: {file.id_of(mutant)}"
    for path, why in score.left_out.items():
        yield f"{_display_path(score, path)}: not mutated ({why})"


def _line_list(mutants: Iterable[Mutant]) -> str:
    """Format the mutants' line numbers, as in `lines 3-5, 9`."""
    lines = sorted({mutant.line for mutant in mutants})
    runs = [[n for _, n in run] for _, run in groupby(enumerate(lines), lambda p: p[1] - p[0])]
    spans = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"lines {spans}" if len(lines) > 1 else f"line {spans}"


def _totals(score: Score) -> Iterator[str]:
    counts = score.counts
    if counts:
        each = ", ".join(f"{counts[verdict]} {_verdict_text(verdict)}" for verdict in Verdict)
        yield f"{counted(counts.total(), 'mutant')}: {each}"
    if accepted := sum(len(file.accepted) for file in score.files):
        yield f"{accepted} accepted, and left out of the score"
    if same := sum(len(file.equivalent) for file in score.files):
        yield f"{same} provably the same as the code, and left out of the score"
    if old := sum(len(file.old_gaps) for file in score.files):
        yield f"{counted(old, 'old gap')}, left out of the score"
    if score.partial and score.since:
        yield "Partial: the run was stopped before it had judged the whole change."
    elif score.partial:
        pending = counted(score.pending, "mutant")
        yield f"Partial: {pending} not judged yet. The next run carries on."
    if score.percent is None:
        yield "No verdicts, so no score." if score.partial else "No mutants, so no score."
        return
    remarks = ["partial"] if score.partial else []
    if score.shard:
        remarks.append(f"shard {score.shard[0]} of {score.shard[1]}")
    if score.reused:
        remarks.append(f"{score.reused} verdicts kept from an earlier run")
    yield f"Mutation score: {score.percent:.1f}%" + (f" ({', '.join(remarks)})" if remarks else "")
