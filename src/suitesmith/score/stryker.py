"""A score in the mutation-testing report schema, which Stryker's viewer reads."""

from typing import Any

from suitesmith.mutants.text import Text
from suitesmith.records.mutant import Mutant, Verdict
from suitesmith.score.results import FileScore, Score

_STATUS = {
    Verdict.KILLED: "Killed",
    Verdict.SURVIVED: "Survived",
    Verdict.NOT_COVERED: "NoCoverage",
    Verdict.TIMED_OUT: "Timeout",
    Verdict.CRASHED: "RuntimeError",
}


def stryker_report(score: Score) -> dict[str, Any]:
    return {
        "schemaVersion": "2",
        "thresholds": {"high": 80, "low": 60},
        "framework": {"name": "suitesmith"},
        "files": {file.path: _file(file) for file in score.files},
    }


def _file(file: FileScore) -> dict[str, Any]:
    text = Text(file.source)

    def position(offset: int) -> dict[str, int]:
        line = text.line_at(offset)
        return {"line": line, "column": offset - text.line_start(line) + 1}

    def entry(mutant: Mutant, status: str) -> dict[str, Any]:
        return {
            "id": f"{file.path}:{mutant.id}",
            "mutatorName": mutant.category,
            "location": {"start": position(mutant.start), "end": position(mutant.end)},
            "replacement": mutant.replacement,
            "status": status,
        }

    judged = [entry(mutant, _STATUS[verdict]) for mutant, verdict in file.verdicts]
    ignored = [entry(mutant, "Ignored") for mutant in file.ignored]
    return {"language": "python", "source": file.source, "mutants": judged + ignored}
