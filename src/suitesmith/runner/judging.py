"""Giving every mutant a verdict, each backed by a real pytest run. See `docs/engine.md`."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from msgspec import Struct

from suitesmith.errors import HarnessError
from suitesmith.records.mutant import Judgement, Mutant, Verdict
from suitesmith.records.run import CaseResult, SuiteRun
from suitesmith.runner.baseline import Baseline, take_baseline
from suitesmith.runner.jobs import Ask, Job
from suitesmith.runner.plans import Plan, Suite
from suitesmith.runner.sharing import (
    Group,
    groups_after_sample,
    sample_of,
    survivor_groups,
    uncovered_groups,
)
from suitesmith.runner.swapping import Judged, SwapJudge
from suitesmith.runner.threads import drain, interleave
from suitesmith.runner.walking import Point, Result, Walk

_LONG_WAIT_SECONDS = 15
_USUAL_REASONS = {
    Verdict.SURVIVED: "every test passed",
    Verdict.NOT_COVERED: "no test runs this code",
    Verdict.TIMED_OUT: "it ran past the budget of loops or time",
}


class MutationRun(Struct, frozen=True):
    baseline: SuiteRun
    judgements: dict[str, Judgement]
    """By mutant id; empty when the tests fail on the unmutated code."""

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {name: judgement.verdict for name, judgement in self.judgements.items()}


class FlakyError(Exception):
    """The unmutated tests passed once, and then failed."""

    def __init__(self, test: str | None, reason: str) -> None:
        message = f"passed once and then failed, with no change to the code ({reason})"
        cases = (CaseResult(test, "failed", message),) if test else ()
        error = None if test else f"the run {message}"
        self.run = SuiteRun(ending="finished", cases=cases, error=error)


class Team(NamedTuple):
    workers: Sequence[Ask]
    interrupt: Callable[[], None]
    """Makes each of them fail at once."""


def judge_all(team: Team, job: Job, mutants: Sequence[Mutant]) -> MutationRun:
    """The baseline and the verdicts of one file."""
    baseline = take_baseline(team.workers[0], job)
    if baseline.run.reason is not None:
        return MutationRun(baseline.run, {})
    if baseline.collection.peeks or all(trace.peeks for trace in baseline.tests):
        barred = Judgement(Verdict.SURVIVED, reason="the suite reads the code under test")
        return MutationRun(baseline.run, {mutant.id: barred for mutant in mutants})
    try:
        judged = Judge(team, job, baseline, {job["path"]: mutants}).judgements()
        found = {mutant.id: judgement for _, mutant, judgement in judged}
    except FlakyError as error:
        return MutationRun(error.run, {})
    return MutationRun(baseline.run, {mutant.id: found[mutant.id] for mutant in mutants})


class Judge:
    """Spreads mutants over the workers, once the baseline has passed."""

    def __init__(
        self,
        team: Team,
        job: Job,
        baseline: Baseline,
        mutants: Mapping[str, Sequence[Mutant]],
        known: Mapping[tuple[str, str], Judgement] = {},
        last_killers: Mapping[tuple[str, str], str] = {},
        announce: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`known` has cached verdicts and `last_killers` the tests to try first, by path and id.

        `announce` gets a message before a long wait for the next verdict.
        """
        self._interrupt, self._announce = team.interrupt, announce
        self._suite = suite = Suite(baseline)
        self._walks = [Walk(ask, job, suite) for ask in team.workers]
        plans = suite.plans(job["sources"], mutants)
        self._known = [
            (plan, Result(found.verdict, test=found.test, reason=found.reason))
            for plan in plans
            if (found := known.get((plan.path, plan.mutant.id)))
        ]
        plans = [plan for plan in plans if (plan.path, plan.mutant.id) not in known]
        too_early = set(baseline.collected.already_imported)
        self._for_new_process = deque([plan] for plan in plans if plan.path in too_early)
        plans = [plan for plan in plans if plan.path not in too_early]
        self._swapping = SwapJudge(suite, plans, last_killers)
        self._uncovered = [plan for plan in plans if not plan.covered]
        self._imported = [plan for plan in plans if plan.covered and plan.point is None]
        self._groups = deque([plan] for plan in sample_of(self._imported))
        self._left_for_start: deque[Group] = deque()
        self._controls: dict[Point, Result | None] = {}
        self._passed_together: list[Group] = []
        self._alone: dict[Plan, Result] = {}

    def known(self) -> list[tuple[str, Mutant, Judgement]]:
        """The cached verdicts, with the tests that cover each mutant in this baseline."""
        return [(p.path, p.mutant, self._judgement(p, result)) for p, result in self._known]

    def judgements(self) -> Generator[tuple[str, Mutant, Judgement], None, None]:
        """Each uncached mutant with its path and its judgement, as the results arrive."""
        judged: set[Plan] = set()
        for plan, result in self._results():
            if plan not in judged:
                judged.add(plan)
                yield plan.path, plan.mutant, self._judgement(plan, result)

    def _results(self) -> Iterator[Judged]:
        yield from self._on_each(self._first_pass)
        shared = survivor_groups(self._swapping.survivors) + uncovered_groups(self._uncovered)
        if len(shared) * self._suite.seconds_from(0) > _LONG_WAIT_SECONDS * len(self._walks):
            count = len(self._swapping.survivors) + len(self._uncovered)
            self._announce(f"confirming {count} missed mutants in {len(shared)} whole runs")
        caught = {plan: result.verdict.caught for plan, result in self._alone.items()}
        waiting = {plan for group in self._left_for_start for plan in group}
        self._groups += groups_after_sample([p for p in self._imported if p not in waiting], caught)
        self._groups += [*shared, *([plan] for plan in self._swapping.undecided)]
        while self._groups or self._left_for_start:
            yield from self._on_each(partial(self._run_groups, "import", self._groups))
            yield from self._on_each(partial(self._run_groups, "start", self._left_for_start))
            self._groups += ([plan] for plan in self._possibly_masked())
        for group in self._passed_together:
            yield from ((plan, Result(Verdict.SURVIVED)) for plan in group)
        yield from self._on_each(partial(self._run_groups, "process", self._for_new_process))
        for walk in self._walks:
            walk.stop()

    def _possibly_masked(self) -> list[Plan]:
        """The mutants to rerun alone, as their shared run may have masked a failure.

        A shared run that passed proves nothing if one of its mutants is caught when run alone.
        """
        caught = {plan for plan, result in self._alone.items() if result.verdict.caught}
        void = (group for group in self._passed_together if not caught.isdisjoint(group))
        return [*dict.fromkeys(p for group in void for p in group if p not in self._alone)]

    def _on_each(self, work: Callable[[Walk], Iterator[Judged]]) -> Iterator[Judged]:
        return interleave([work(walk) for walk in self._walks], self._interrupt)

    def _first_pass(self, walk: Walk) -> Iterator[Judged]:
        """Judge the mutants that can be swapped in, and those that need a fresh import.

        Alternate workers take the two in opposite order, so each may need only one kind of walker.
        """
        parts = [self._swapping.results(walk), self._run_groups("import", self._groups, walk)]
        for part in reversed(parts) if self._walks.index(walk) % 2 else parts:
            yield from part

    def _run_groups(self, point: Point, groups: deque[Group], walk: Walk) -> Iterator[Judged]:
        """Import each group of mutants from disk, and run every test in order."""
        for group in drain(groups):
            yield from self._run_group(walk, point, group)

    def _run_group(self, walk: Walk, point: Point, group: Group) -> Iterator[Judged]:
        if len(group) == 1 and group[0] in self._alone:
            return
        result = walk.trial(point, group) if self._passes_unmutated(walk, point) else None
        if result is None:
            if point != "import":
                raise HarnessError(f"no verdict on {group[0].path}: {walk.error}")
            self._left_for_start.append(group)
        elif len(group) == 1:
            self._alone[group[0]] = result
            yield group[0], result
        elif result.verdict is Verdict.SURVIVED:
            self._passed_together.append(group)
        else:
            yield from self._run_group(walk, point, group[: len(group) // 2])
            yield from self._run_group(walk, point, group[len(group) // 2 :])

    def _passes_unmutated(self, walk: Walk, point: Point) -> bool:
        """Whether a control passes from `point`. One that fails would falsely kill every mutant."""
        if point not in self._controls:
            self._controls[point] = walk.trial(point, [])
        control = self._controls[point]
        if point != "import" and control and control.verdict is not Verdict.SURVIVED:
            raise FlakyError(self._test_of(control), control.reason or control.verdict)
        return control is not None and control.verdict is Verdict.SURVIVED

    def _judgement(self, plan: Plan, result: Result) -> Judgement:
        verdict, names = result.verdict, self._suite.names
        if verdict is Verdict.SURVIVED and not plan.covered:
            verdict = Verdict.NOT_COVERED
        covered_by = tuple(names[index] for index in plan.reached.tests)
        test = self._test_of(result) if verdict.caught else None
        reason = result.reason or _USUAL_REASONS.get(verdict, "")
        return Judgement(verdict, test, reason, covered_by, plan.reached.at_import)

    def _test_of(self, result: Result) -> str | None:
        names = self._suite.names
        return result.test or (names[result.index] if 0 <= result.index < len(names) else None)
