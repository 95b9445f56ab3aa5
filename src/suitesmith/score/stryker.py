"""Converting a score to the mutation-testing report schema, which Stryker's viewer reads."""

from typing import Any

from suitesmith.mutants.text import Text
from suitesmith.records.mutant import Judgement, Mutant, Verdict
from suitesmith.records.outputs import json_kind
from suitesmith.score.results import FileScore, Score, position_of

STATUS = {
    Verdict.KILLED: "Killed",
    Verdict.SURVIVED: "Survived",
    Verdict.NOT_COVERED: "NoCoverage",
    Verdict.TIMED_OUT: "Timeout",
    Verdict.CRASHED: "RuntimeError",
}
PRAGMA = "pragma: no mutate"
FRAMEWORK = {"name": "suitesmith"}
JSON_REPORT = json_kind("JSON report", lambda report: report.get("framework") == FRAMEWORK)


def stryker_report(score: Score) -> dict[str, Any]:
    """Build the JSON report. It has extra keys outside the schema, so `merge` can read it back."""
    found = [judgement for file in score.files for _, judgement in file.judgements + file.old_gaps]
    tests = {test for j in found for test in (*j.covered_by, j.test) if test}
    test_files: dict[str, Any] = {}
    for test in sorted(tests):
        file = test_files.setdefault(test.partition("::")[0], {"tests": []})
        file["tests"].append({"id": test, "name": test.partition("::")[2] or test})
    config = {
        "shard": score.shard,
        "since": score.since,
        "leftOut": score.left_out,
        "notes": score.notes,
        "partial": score.partial,
        "stopped": score.stopped,
        "conditions": score.conditions,
    }
    return {
        "schemaVersion": "2",
        "thresholds": {"high": 80, "low": 60},
        "framework": FRAMEWORK,
        "config": config,
        "files": {file.path: _file(file) for file in score.files},
        "testFiles": test_files,
    }


def _file(file: FileScore) -> dict[str, Any]:
    text = Text(file.source)

    def position(offset: int) -> dict[str, int]:
        line = text.line_at(offset)
        return {"line": line, "column": offset - text.line_start(line) + 1}

    def entry(mutant: Mutant, fields: dict[str, Any]) -> dict[str, Any]:
        return {
            "id": file.id_of(mutant),
            "mutatorName": mutant.category,
            "location": {"start": position(mutant.start), "end": position(mutant.end)},
            "replacement": mutant.replacement,
            **fields,
        }

    def judged(mutant: Mutant, judgement: Judgement) -> dict[str, Any]:
        fields = _judgement_fields(judgement)
        if mutant in file.wrongly_accepted:
            fields["accepted"] = True
        if mutant.id in file.caught_before:
            fields["caughtBefore"] = file.caught_before[mutant.id]
        return fields

    def old_gap(judgement: Judgement) -> dict[str, Any]:
        reason = ignored("the base revision missed it too")
        return _judgement_fields(judgement) | reason | {"oldGap": STATUS[judgement.verdict]}

    def ignored(reason: str) -> dict[str, Any]:
        return {"status": "Ignored", "statusReason": reason}

    described = [
        *((mutant, judged(mutant, judgement)) for mutant, judgement in file.judgements),
        *((mutant, ignored(reason) | {"accepted": True}) for mutant, reason in file.accepted),
        *((mutant, ignored(reason) | {"equivalent": True}) for mutant, reason in file.equivalent),
        *((mutant, old_gap(judgement)) for mutant, judgement in file.old_gaps),
        *((mutant, ignored(PRAGMA)) for mutant in file.ignored),
        *((mutant, ignored("skipped by the settings")) for mutant in file.skipped),
        *((mutant, {"status": "Pending"}) for mutant in file.pending),
    ]
    described.sort(key=lambda pair: position_of(pair[0]))
    mutants = [entry(mutant, fields) for mutant, fields in described]
    private = {"private": True} if file.private else {}
    return {"language": "python", "source": file.source, "mutants": mutants, **private}


def _judgement_fields(judgement: Judgement) -> dict[str, Any]:
    return {
        "status": STATUS[judgement.verdict],
        "statusReason": judgement.reason,
        "coveredBy": list(judgement.covered_by),
        "killedBy": [judgement.test] if judgement.test else [],
        "static": judgement.at_import,
    }
