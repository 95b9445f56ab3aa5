"""One reply, executed and measured. This is all that the loop sends to workers."""

from msgspec import Struct

from suitesmith.grade.assessment import Assessment, assess
from suitesmith.grade.repair import repair
from suitesmith.grade.repair.extraction import extract_code
from suitesmith.mutants import Catalogue, mutate
from suitesmith.records.grade import Change
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.runner import Runner


class Attempt(Struct, frozen=True):
    task: Task
    reply: str
    mend: bool
    catalogue: Catalogue
    max_mutants: int


class Version(Struct, frozen=True):
    """A test file and what became of it."""

    suite: str
    assessment: Assessment
    changes: tuple[Change, ...] = ()


def sample_mutants(task: Task, catalogue: Catalogue, limit: int) -> list[Mutant]:
    mutants = mutate(task.source, catalogue, function=task.function)
    count = min(limit, len(mutants))
    return [mutants[index * len(mutants) // count] for index in range(count)]


def evaluate(runner: Runner, attempt: Attempt) -> Version:
    task = attempt.task
    mutants = sample_mutants(task, attempt.catalogue, attempt.max_mutants)
    mended = repair(runner, task, attempt.reply) if attempt.mend else None
    if mended and mended.grounded_valid:
        return Version(mended.suite, assess(runner, task, mended.suite, mutants), mended.changes)
    code = extract_code(attempt.reply)
    if not code.text:
        return Version("", Assessment(error="the reply holds no Python tests that parse"))
    assessment = assess(runner, task, code.text, mutants)
    if mended and assessment.scores.pass_rate:
        # Some tests pass, but the harness found them worthless, and they must not earn a score.
        assessment = Assessment(error="no test makes a repeatable check of the module's results")
    return Version(code.text, assessment)
