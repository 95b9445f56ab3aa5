"""Running and measuring one reply. This is the only part of the loop that runs in workers."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from suitesmith.grade.assessment import Assessment, assess
from suitesmith.grade.repair import repair
from suitesmith.grade.repair.extraction import extract_code
from suitesmith.mutants import Catalogue, mutate
from suitesmith.records.grade import Change
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.runner.secrets import Secrets, find_secrets
from suitesmith.suites.fences import fenced
from suitesmith.suites.script import Script
from suitesmith.synthesis.merging import merge


class SynthesisAttempt(Struct, frozen=True):
    task: Task
    reply: str
    mend: bool
    """Whether to pass the reply through the harness's `repair` level before measuring it."""
    mutants: tuple[Mutant, ...]
    base: str = ""
    """The test file to merge the reply into; empty if the reply is a whole file."""
    failing: tuple[str, ...] = ()
    """The names of the failing tests in `base`, which the reply may replace."""


class SuiteVersion(Struct, frozen=True):
    """A test file and its measurements, with secrets removed so that prompts may quote them."""

    suite: str
    assessment: Assessment
    changes: tuple[Change, ...] = ()


def sample_mutants(task: Task, catalogue: Catalogue, limit: int) -> list[Mutant]:
    return evenly_spaced(mutate(task.source, catalogue, function=task.function), limit)


def evenly_spaced(mutants: Sequence[Mutant], limit: int) -> list[Mutant]:
    count = min(limit, len(mutants))
    return [mutants[index * len(mutants) // count] for index in range(count)]


def evaluate(runner: Runner, attempt: SynthesisAttempt) -> SuiteVersion:
    task, reply = attempt.task, attempt.reply
    if not (code := extract_code(reply).text):
        return SuiteVersion("", Assessment(error="the reply holds no Python tests that parse"))
    if attempt.base:
        code = merge(attempt.base, code, attempt.failing)
        reply = fenced(code)
    secrets = find_secrets(task.project, runner.sandbox)
    mended = repair(runner, task, reply) if attempt.mend else None
    if mended and mended.grounded_valid:
        code = mended.suite
    if not (suite := without_secrets(code, secrets)):
        return SuiteVersion("", Assessment(error="every test would hold a secret value"))
    assessment = _redacted(assess(runner, task, suite, attempt.mutants), secrets)
    if mended and mended.grounded_valid:
        return SuiteVersion(suite, assessment, _changes_without_secrets(mended.changes, secrets))
    if mended and assessment.scores.pass_rate:
        # Some tests pass, but `repair` kept none of them, so they must not earn a score.
        assessment = Assessment(error="no test makes a repeatable check of the module's results")
    return SuiteVersion(suite, assessment)


def without_secrets(suite: str, secrets: Secrets) -> str:
    """Remove the tests that hold a secret. Empty if no test is left, or a secret remains."""
    if not secrets.origins(suite):
        return suite
    script = Script(suite)
    for test in script.tests.values():
        if secrets.origins(script.source(test)):
            script.remove(test)
    rest = script.edited()
    return rest if Script(rest).tests and not secrets.origins(rest) else ""


def _redacted(assessment: Assessment, secrets: Secrets) -> Assessment:
    failures = tuple(
        replace(case, name=secrets.redact(case.name), message=secrets.redact(case.message))
        for case in assessment.failures
    )
    error = assessment.error and secrets.redact(assessment.error)
    return replace(assessment, failures=failures, error=error)


def _changes_without_secrets(changes: Iterable[Change], secrets: Secrets) -> tuple[Change, ...]:
    return tuple(c for c in changes if not secrets.origins(f"{c.test}\n{c.before}\n{c.after}"))
