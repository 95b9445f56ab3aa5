"""The `synthesize` stage: training rows from repositories, through the self-debugging loop.

Environments, replies and measurements are all cached by content, so a second run resumes.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, astuple

from suitesmith.corpus.sieve import Sieve, batched, sifting
from suitesmith.dependencies import code_key
from suitesmith.errors import InputError
from suitesmith.grade.assessment import SuiteScores
from suitesmith.grade.caching import cached_each
from suitesmith.lm.chat import Model, one_run
from suitesmith.records.example import Example
from suitesmith.records.funnel import Funnel
from suitesmith.records.task import Task
from suitesmith.runner import Each, Runner
from suitesmith.sandbox import Sandbox
from suitesmith.synthesis.attempts import SuiteVersion, evaluate
from suitesmith.synthesis.debugging import DebugOutcome, Round, debug_files
from suitesmith.synthesis.defects import is_perfect
from suitesmith.synthesis.environments import portable, prepare
from suitesmith.synthesis.fetching import Unusable, name_of
from suitesmith.synthesis.measures import (
    FileCheck,
    FileJob,
    UnseenScores,
    check_file,
    score_unseen,
    trimmed,
    unseen_mutants,
)
from suitesmith.synthesis.pairing import Pair, pair_files
from suitesmith.synthesis.settings import Repository, SynthesisSettings

T = TypeVar("T")
Figures = TypeVar("Figures", SuiteScores, UnseenScores)

_FILES_AT_ONCE = 256


class Synthesized(Example, frozen=True, kw_only=True):
    """A training row, with the record of the rounds that produced it."""

    rounds: tuple[Round, ...]
    stopped: str
    reference: SuiteScores | None = None
    """The scores of the developers' own tests."""


class SynthesisSummary(Struct, frozen=True):
    """Mean scores over every file that the teacher model was given. A failure counts as zero."""

    funnel: Funnel
    first: SuiteScores
    last: SuiteScores
    reference: SuiteScores | None
    """The mean scores of the developers' own tests, over the files that have any."""
    by_round: dict[str, SuiteScores] = {}
    """By round number, the mean scores of the best files so far."""
    unseen: UnseenScores | None = None


def synthesize(
    out: Path,
    settings: SynthesisSettings,
    teacher: Model,
    each: Each,
    *,
    sandbox: Sandbox = Sandbox(),
) -> SynthesisSummary:
    """Write `rows.jsonl`, `held_out.jsonl` and `dropped.jsonl` in the folder `out`."""
    names = [name_of(one) for one in (*settings.repositories, *settings.held_out)]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"two repositories are called {repeated}; each may be given once")
    with sifting(out) as sieve, one_run(teacher):
        stage = _SynthesisRun(settings, each, sandbox, sieve)
        sieve.keep(stage.rows(teacher))
        held_out = [portable(task) for task, _ in stage.files(settings.held_out, scored=False)]
        sieve.keep(held_out, "held_out", required=False)
        sieve.counts["held_out"] = len(held_out)
    reference = _mean(stage.references) if stage.references else None
    by_round = {
        str(number): _mean_after(number, stage.rounds) for number in range(settings.loop.rounds + 1)
    }
    first, last = by_round["0"], by_round[str(settings.loop.rounds)]
    unseen = _mean(stage.unseen) if stage.unseen else None
    return SynthesisSummary(sieve.funnel, first, last, reference, by_round, unseen)


class _SynthesisRun:
    def __init__(
        self, settings: SynthesisSettings, each: Each, sandbox: Sandbox, sieve: Sieve
    ) -> None:
        self.rounds: list[tuple[Round, ...]] = []
        self.unseen: list[UnseenScores] = []
        self.references: list[SuiteScores] = []
        self._settings = settings
        self._each = each
        self._sandbox = sandbox
        self._sieve = sieve
        self._code = code_key("suitesmith.synthesis.attempts", "suitesmith.synthesis.measures")

    def rows(self, teacher: Model) -> Iterator[Synthesized]:
        for batch in batched(self.files(self._settings.repositories, scored=True), _FILES_AT_ONCE):
            tasks = [task for task, _ in batch]
            references = {task.id: scores for task, scores in batch if scores}
            self.references += references.values()
            outcomes = debug_files(
                teacher,
                tasks,
                self._settings.loop,
                lambda attempts: self._cached(evaluate, attempts, SuiteVersion),
                references,
                sandbox=self._sandbox,
            )
            self._score_unseen(tasks, outcomes)
            if self._settings.trim:
                jobs = [(t, o, self._settings.loop) for t, o in zip(tasks, outcomes, strict=True)]
                outcomes = self._cached(trimmed, jobs, DebugOutcome)
            for task, outcome in zip(tasks, outcomes, strict=True):
                self.rounds.append(outcome.rounds)
                if row := self._row(task, outcome, references.get(task.id)):
                    yield row

    def files(
        self, repositories: Sequence[Repository], *, scored: bool
    ) -> Iterator[tuple[Task, SuiteScores | None]]:
        """Yield each testable file, with the scores of the developers' tests if `scored` is set."""
        settings, loop = self._settings, self._settings.loop
        mutants = loop.catalogue, settings.min_mutants, loop.max_mutants
        for repository in repositories:
            try:
                project = prepare(repository, self._sandbox)
            except Unusable as error:
                self._sieve.drop(name_of(repository), "environment", str(error))
                continue
            waiting = pair_files(repository, project, settings.max_lines, self._sieve)
            room = settings.files_per_repository or len(waiting)
            while waiting and room:
                pairs, waiting = waiting[:room], waiting[room:]
                jobs = [
                    FileJob(Pair(task, tests if scored else ()), *mutants) for task, tests in pairs
                ]
                for (task, _), check in zip(
                    pairs, self._cached(check_file, jobs, FileCheck), strict=True
                ):
                    if check.problem:
                        self._sieve.drop(task.id, "untestable", check.problem)
                    else:
                        room -= 1
                        yield task, check.reference
            for task, _ in waiting:
                self._sieve.drop(task.id, "cap")

    def _score_unseen(self, tasks: Sequence[Task], outcomes: Sequence[DebugOutcome]) -> None:
        if (catalogue := self._settings.unseen) is None:
            return
        jobs = [
            (task, mutants, outcome.first_suite, outcome.suite)
            for task, outcome in zip(tasks, outcomes, strict=True)
            if (mutants := unseen_mutants(task, catalogue, self._settings.loop))
        ]
        self.unseen += self._cached(score_unseen, jobs, UnseenScores)

    def _row(
        self, task: Task, outcome: DebugOutcome, reference: SuiteScores | None
    ) -> Synthesized | None:
        for round in outcome.rounds[1:]:
            self._sieve.counts[f"{round.defect}_repairs"] += 1
            self._sieve.counts[f"{round.defect}_repairs_kept"] += round.kept
        if not outcome.suite:
            self._sieve.drop(task.id, "no_passing_test", outcome.stopped)
            return None
        if self._settings.perfect_only and not is_perfect(outcome.scores, reference):
            self._sieve.drop(task.id, "imperfect")
            return None
        return Synthesized(
            **asdict(portable(task)),
            tests=outcome.suite,
            reasoning=outcome.reasoning,
            mutation_score=outcome.scores.mutation_score,
            test_count=outcome.cases,
            rounds=outcome.rounds,
            stopped=outcome.stopped,
            reference=reference,
        )

    def _cached(
        self, job: Callable[[Runner, Any], T], items: Sequence[Any], kind: type[T]
    ) -> list[T]:
        each, sandbox = self._each, self._sandbox
        return cached_each(each, sandbox, job, items, kind, self._code, label="measuring")


def _mean_after(number: int, files: Sequence[Sequence[Round]]) -> SuiteScores:
    return _mean([_best_after(number, rounds) for rounds in files]) if files else SuiteScores()


def _best_after(number: int, rounds: Sequence[Round]) -> SuiteScores:
    kept = [round.scores for round in rounds[: number + 1] if round.kept]
    return kept[-1] if kept else SuiteScores()


def _mean(rows: list[Figures]) -> Figures:
    return type(rows[0])(*map(fmean, zip(*map(astuple, rows), strict=True)))
