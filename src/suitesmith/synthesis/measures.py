"""Worker jobs of the `synthesize` stage: checking source files, and scoring and trimming suites."""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from suitesmith.grade.assessment import SuiteScores, assess
from suitesmith.mutants import Catalogue
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.runner.secrets import find_secrets
from suitesmith.search.suite_runner import SuiteRunner
from suitesmith.synthesis.attempts import sample_mutants
from suitesmith.synthesis.debugging import DebugOutcome
from suitesmith.synthesis.pairing import Pair
from suitesmith.synthesis.prompts import names_only_tests_of, without_local_details
from suitesmith.synthesis.settings import LoopSettings


class FileJob(NamedTuple):
    pair: Pair
    catalogue: Catalogue
    min_mutants: int
    max_mutants: int


class FileCheck(Struct, frozen=True):
    """Why a source file can't be tested, or else the scores of the developers' tests, if any."""

    problem: str | None = None
    reference: SuiteScores | None = None


class UnseenScores(Struct, frozen=True):
    """The mutation scores of the draft and of the last file, on mutants that the loop never saw."""

    first: float
    last: float


def check_file(runner: Runner, job: FileJob) -> FileCheck:
    (task, tests), catalogue, fewest, most = job
    secrets = find_secrets(task.project, runner.sandbox)
    if secrets.is_private(task.path):
        return FileCheck("git ignores it")
    if len(mutants := sample_mutants(task, catalogue, most)) < min(fewest, most):
        return FileCheck(f"it has too few mutants: {len(mutants)}")
    run = runner.run_suite(task, f"def test_import():\n    import {task.module}\n")
    if run.reason:
        cause = secrets.redact(run.failed[0].message if run.failed else run.error or run.reason)
        return FileCheck(f"it cannot be imported: {without_local_details(cause)}")
    scores = assess(runner, task, tests, mutants).scores if tests else SuiteScores()
    return FileCheck(reference=scores if scores.pass_rate and scores.line_coverage else None)


def unseen_mutants(task: Task, catalogue: Catalogue, loop: LoopSettings) -> list[Mutant]:
    """List the mutants that the loop never saw. Catalogues overlap, so compare mutated source."""

    def code(mutant: Mutant) -> str:
        return "".join(mutant.apply(task.source).split())

    seen = set(map(code, sample_mutants(task, loop.catalogue, loop.max_mutants)))
    return [m for m in sample_mutants(task, catalogue, 2 * loop.max_mutants) if code(m) not in seen]


def score_unseen(runner: Runner, job: tuple[Task, list[Mutant], str, str]) -> UnseenScores:
    task, mutants, *suites = job
    scores = {suite: assess(runner, task, suite, mutants).scores for suite in set(suites)}
    return UnseenScores(*(scores[suite].mutation_score for suite in suites))


def trimmed(runner: Runner, job: tuple[Task, DebugOutcome, LoopSettings]) -> DebugOutcome:
    """Drop tests that kill no new mutant: a model trained on repetitive files repeats itself."""
    task, outcome, loop = job
    mutants = sample_mutants(task, loop.catalogue, loop.max_mutants)
    suite = SuiteRunner(runner, task).needed_tests(outcome.suite, mutants) if outcome.suite else ""
    if not suite:
        return outcome
    reasoning = outcome.reasoning if names_only_tests_of(outcome.reasoning, suite) else ""
    assessment = assess(runner, task, suite, mutants)
    return replace(
        outcome, suite=suite, reasoning=reasoning, scores=assessment.scores, cases=assessment.cases
    )
