"""Redacting secrets from a score, and so from every report and the cache."""

from msgspec.structs import replace

from suitesmith.records.mutant import Judgement, Mutant
from suitesmith.runner.secrets import Secrets
from suitesmith.score.results import FileScore


class ScoreRedactor:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._names: dict[str, str] = {}

    def judgement(self, judgement: Judgement) -> Judgement:
        """Redact test names, and keep only the error's type: a mutant may garble a secret."""
        if not self._secrets:
            return judgement
        return replace(
            judgement,
            test=judgement.test and self._name(judgement.test),
            reason=self._secrets.redact(judgement.reason.partition(":")[0].partition("\n")[0]),
            covered_by=tuple(map(self._name, judgement.covered_by)),
        )

    def file(self, file: FileScore) -> FileScore:
        """If git ignores the file, blank its source and its mutants' text, keeping line numbers."""
        if not self._secrets.is_private(file.path):
            return file
        return replace(
            file,
            source="\n" * (file.source.count("\n") + 1),
            judgements=[(_blank(mutant), found) for mutant, found in file.judgements],
            ignored=[*map(_blank, file.ignored)],
            skipped=[*map(_blank, file.skipped)],
            accepted=[(_blank(mutant), reason) for mutant, reason in file.accepted],
            wrongly_accepted=[*map(_blank, file.wrongly_accepted)],
            pending=[*map(_blank, file.pending)],
            equivalent=[(_blank(mutant), "") for mutant, _ in file.equivalent],
            old_gaps=[(_blank(mutant), found) for mutant, found in file.old_gaps],
            private=True,
        )

    def _name(self, test: str) -> str:
        if test not in self._names:
            self._names[test] = self._secrets.redact(test)
        return self._names[test]


def _blank(mutant: Mutant) -> Mutant:
    return replace(mutant, start=mutant.line - 1, end=mutant.line - 1, replacement="")
