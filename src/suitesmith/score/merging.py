"""Merging the JSON reports of a run's shards into one score."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from suitesmith.errors import InputError
from suitesmith.mutants.text import Text
from suitesmith.records.files import as_read
from suitesmith.records.mutant import Judgement, Mutant
from suitesmith.score.results import FileScore, Score, position_of
from suitesmith.score.stryker import FRAMEWORK, PRAGMA, STATUS

_VERDICTS = {status: verdict for verdict, status in STATUS.items()}


class _Position(Struct, frozen=True):
    line: int
    column: int


class _Location(Struct, frozen=True):
    start: _Position
    end: _Position


class _ReportedMutant(Struct, frozen=True, rename="camel"):
    id: str
    mutator_name: str
    location: _Location
    replacement: str
    status: str
    status_reason: str = ""
    covered_by: tuple[str, ...] = ()
    killed_by: tuple[str, ...] = ()
    static: bool = False
    accepted: bool = False
    equivalent: bool = False
    old_gap: str = ""
    caught_before: str | None = None


class _ReportedFile(Struct):
    source: str
    mutants: list[_ReportedMutant]
    private: bool = False


class _ShardConfig(Struct, rename="camel"):
    shard: tuple[int, int] | None = None
    since: str | None = None
    left_out: dict[str, str] = {}
    notes: list[str] = []
    stopped: str = ""
    conditions: dict[str, str] = {}


class _ShardReport(Struct):
    framework: dict[str, Any]
    files: dict[str, _ReportedFile]
    config: _ShardConfig = msgspec.field(default_factory=_ShardConfig)


def merge_reports(paths: Sequence[Path]) -> Score:
    """Merge the shards' reports. Each shard must appear once, and all must come from one run."""
    reports = [_read(path) for path in paths]
    first, shards = reports[0], [report.config.shard or (1, 1) for report in reports]
    count = shards[0][1]
    if len(shards) != count or sorted(shards) != [(i + 1, count) for i in range(count)]:
        given = ", ".join(f"{index}/{of}" for index, of in sorted(shards))
        raise InputError(f"each of {count} shards is needed once, but these were given: {given}")
    for path, report in zip(paths, reports, strict=True):
        ours, theirs = first.config.conditions, report.config.conditions
        if name := next((key for key in ours | theirs if ours.get(key) != theirs.get(key)), None):
            raise InputError(f"{path} and {paths[0]} are not of one run: they differ in {name}")
        if _scored_code(report) != _scored_code(first):
            raise InputError(f"{path} is not a report on the same code as {paths[0]}")
    files = [
        _file_score(path, file, {m for report in reports for m in report.files[path].mutants})
        for path, file in first.files.items()
    ]
    return Score(
        ".",
        files,
        left_out=first.config.left_out,
        since=first.config.since,
        notes=[*dict.fromkeys(note for report in reports for note in report.config.notes)],
        stopped=max(report.config.stopped for report in reports),
    )


def _scored_code(report: _ShardReport) -> object:
    return report.config.since, {path: file.source for path, file in report.files.items()}


def _read(path: Path) -> _ShardReport:
    try:
        report = msgspec.json.decode(as_read(path.read_text("utf-8")), type=_ShardReport)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} is not a report of `score --json`: {error}") from None
    statuses = {mutant.status for file in report.files.values() for mutant in file.mutants}
    gaps = {mutant.old_gap for file in report.files.values() for mutant in file.mutants}
    is_known = statuses <= {*_VERDICTS, "Ignored", "Pending"} and gaps <= {*_VERDICTS, ""}
    if report.framework != FRAMEWORK or not is_known:
        raise InputError(f"{path} is not a report of `score --json`")
    return report


def _file_score(path: str, file: _ReportedFile, entries: set[_ReportedMutant]) -> FileScore:
    text = Text(file.source)

    def mutant_of(entry: _ReportedMutant) -> Mutant:
        edges = entry.location.start, entry.location.end
        start, end = (text.line_start(edge.line) + edge.column - 1 for edge in edges)
        name = entry.id.removeprefix(f"{path}:")
        return Mutant(name, entry.mutator_name, edges[0].line, start, end, entry.replacement)

    score = FileScore(path, file.source, [], private=file.private)
    pairs = ((mutant_of(entry), entry) for entry in entries)
    for mutant, entry in sorted(pairs, key=lambda pair: position_of(pair[0])):
        killer = next(iter(entry.killed_by), None)
        details = killer, entry.status_reason, entry.covered_by, entry.static
        if entry.status == "Pending":
            score.pending.append(mutant)
        elif entry.status != "Ignored":
            score.judgements.append((mutant, Judgement(_VERDICTS[entry.status], *details)))
            if entry.accepted:
                score.wrongly_accepted.append(mutant)
            if entry.caught_before is not None:
                score.caught_before[mutant.id] = entry.caught_before
        elif entry.old_gap:
            score.old_gaps.append((mutant, Judgement(_VERDICTS[entry.old_gap], *details)))
        elif entry.equivalent:
            score.equivalent.append((mutant, entry.status_reason))
        elif entry.accepted:
            score.accepted.append((mutant, entry.status_reason))
        elif entry.status_reason == PRAGMA:
            score.ignored.append(mutant)
        else:
            score.skipped.append(mutant)
    return score
