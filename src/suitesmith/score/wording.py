"""A score in words: for a terminal, a pull request, and GitHub's annotations."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path

from suitesmith.records.mutant import Judgement, Mutant, Verdict
from suitesmith.records.outputs import OutputKind
from suitesmith.score.results import FileScore, Score

_DIFF_LINES, _TESTS_NAMED = 6, 3
_MARK = "<!-- suitesmith score -->"
_MARKDOWN_CHARACTERS = 60_000
"""A comment on GitHub may hold 65,536."""
_ANNOTATIONS = 50
"""GitHub shows no more for one job."""

MARKDOWN_REPORT = OutputKind("Markdown report", lambda p: p.read_bytes().startswith(_MARK.encode()))


def terminal_lines(score: Score, *, every: bool = False) -> Iterator[str]:
    """The survivors and the totals. With `every`, all mutants are shown, each with its reason."""
    for file in score.files:
        for mutant, found in file.judgements:
            if every or found.verdict is Verdict.SURVIVED:
                yield f"{_shown(score, file.path)}:{mutant.line}: {_heading(mutant, found)}"
                yield from (f"  {line}" for line in _details(file, mutant, found, every))
                yield ""
    yield from _notes(score, uncovered=not every)
    yield from _totals(score)


def markdown(score: Score) -> str:
    """Users' code, names and paths appear only in fenced blocks, where they stay text."""
    *counts, headline = _totals(score)
    parts, room = [_MARK, f"## {headline}", *counts], _MARKDOWN_CHARACTERS
    missed = sorted(score.missed(), key=lambda found: found[2].verdict is not Verdict.SURVIVED)
    for shown, (file, mutant, found) in enumerate(missed):
        heading = f"# {file.path}:{mutant.line}: {_heading(mutant, found)}"
        block = _fenced([heading, *_details(file, mutant, found, False)], "diff")
        if (room := room - len(block)) < 0:
            parts.append(f"{len(missed) - shown} more are in the JSON report.")
            break
        parts.append(block)
    if notes := [line[:200] for line in islice(_notes(score, uncovered=False), 20)]:
        parts.append(_fenced(notes, "text"))
    return "\n\n".join(parts) + "\n"


def annotations(score: Score, workspace: str) -> Iterator[str]:
    """Workflow commands of GitHub Actions, which show each missed mutant beside its line."""
    for file, mutant, found in islice(score.missed(), _ANNOTATIONS):
        path = os.path.relpath(os.path.realpath(Path(score.root, file.path)), workspace)
        place = _escaped(path).replace(":", "%3A").replace(",", "%2C")
        message = _escaped("\n".join(_details(file, mutant, found, False)))
        title = f"Mutant {_words(found.verdict)}"
        yield f"::warning file={place},line={mutant.line},title={title}::{message}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _fenced(lines: Iterable[str], language: str) -> str:
    text = "\n".join(lines)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text}\n{fence}"


def _shown(score: Score, path: str) -> str:
    return os.path.relpath(Path(score.root, path))


def _words(verdict: Verdict) -> str:
    return verdict.replace("_", " ")


def _heading(mutant: Mutant, found: Judgement) -> str:
    return f"{_words(found.verdict)} ({mutant.category})"


def _details(file: FileScore, mutant: Mutant, found: Judgement, reason: bool) -> Iterator[str]:
    yield from (
        ["(git ignores this file, so its code is not shown)"]
        if file.private
        else _diff(file, mutant)
    )
    yield f"id: {file.id_of(mutant)}"
    if found.covered_by:
        more = len(found.covered_by) - _TESTS_NAMED
        names = ", ".join(name[:120] for name in found.covered_by[:_TESTS_NAMED])
        yield f"run by: {names}" + (f" and {more} more" if more > 0 else "")
    elif found.at_import:
        yield "run at import, or where it can't be traced"
    if reason:
        yield "why: " + ": ".join(filter(None, (found.test, found.reason.partition("\n")[0])))


def _diff(file: FileScore, mutant: Mutant) -> Iterator[str]:
    source = file.source
    head = source[source.rfind("\n", 0, mutant.start) + 1 : mutant.start]
    tail = source[mutant.end :].partition("\n")[0] if head or mutant.replacement else ""
    for sign, middle in ("-", source[mutant.start : mutant.end]), ("+", mutant.replacement):
        lines = (head + middle + tail).splitlines()
        yield from (f"{sign} {line}" for line in lines[:_DIFF_LINES])
        if len(lines) > _DIFF_LINES:
            yield f"{sign} ..."


def _notes(score: Score, *, uncovered: bool) -> Iterator[str]:
    for file in score.files:
        name = _shown(score, file.path)
        unrun = [mutant for mutant, verdict in file.verdicts if verdict is Verdict.NOT_COVERED]
        if unrun and uncovered:
            yield f"{name}: not covered, no test runs {_line_list(unrun)}"
        if file.ignored:
            yield f"{name}: skipped by pragma, {_line_list(file.ignored)}"
        if file.skipped:
            yield f"{name}: skipped by the settings, {_line_list(file.skipped)}"
        for mutant in file.wrongly_accepted:
            yield f"{name}:{mutant.line}: accepted, but now killed: {file.id_of(mutant)}"
    for path, why in score.left_out.items():
        yield f"{_shown(score, path)}: not mutated ({why})"


def _line_list(mutants: Iterable[Mutant]) -> str:
    lines = sorted({mutant.line for mutant in mutants})
    runs = [[n for _, n in run] for _, run in groupby(enumerate(lines), lambda p: p[1] - p[0])]
    spans = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"line{'s' * (len(lines) > 1)} {spans}"


def _totals(score: Score) -> Iterator[str]:
    counts = score.counts
    if counts:
        each = ", ".join(f"{counts[verdict]} {_words(verdict)}" for verdict in Verdict)
        yield f"{counts.total()} mutants: {each}"
    if accepted := sum(len(file.accepted) for file in score.files):
        yield f"{accepted} accepted, and left out of the score"
    if score.pending:
        yield f"Partial: {score.pending} mutants are not judged yet. The next run carries on."
    if score.percent is None:
        yield "No verdicts, so no score." if score.pending else "No mutants, so no score."
        return
    remarks = [
        *(["partial"] if score.pending else []),
        *([f"shard {score.shard[0]} of {score.shard[1]}"] if score.shard else []),
        *([f"{score.reused} verdicts kept from an earlier run"] if score.reused else []),
    ]
    yield f"Mutation score: {score.percent:.1f}%" + (f" ({', '.join(remarks)})" if remarks else "")
