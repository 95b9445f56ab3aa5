"""Giving every mutant a verdict, each backed by a real pytest run. See `docs/engine.md`."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from suitesmith.errors import HarnessError
from suitesmith.progress import counted, say
from suitesmith.records.mutant import Judgement, Mutant, Verdict
from suitesmith.records.run import SuiteRun
from suitesmith.runner.baseline import Baseline, BaselineTrace, take_baseline
from suitesmith.runner.controls import Controls, FlakyError
from suitesmith.runner.doubts import Doubts
from suitesmith.runner.jobs import Ask, Job
from suitesmith.runner.plans import MutantPlan, Suite
from suitesmith.runner.services import ServiceWalk
from suitesmith.runner.sharing import (
    Group,
    fewest_groups,
    groups_after_sample,
    sample_of,
    survivor_groups,
)
from suitesmith.runner.spare_workers import CrowdedWalk, IdleCores
from suitesmith.runner.swapping import Judged, SwapJudge
from suitesmith.runner.threads import drain, interleave
from suitesmith.runner.walking import Point, Result, Walk, passed

_LONG_WAIT_SECONDS = 15
_NO_SHORTCUTS = (
    "forking does not give true results here, so each mutant gets a new process, which is slower"
)
_HARMLESS_SUITE = "def test_nothing():\n    pass\n"
_say_once = cache(say)
_DEFAULT_REASONS = {
    Verdict.SURVIVED: "every test passed",
    Verdict.NOT_COVERED: "no test runs this code",
    Verdict.TIMED_OUT: "it ran past the budget of loops or time",
}


class MutationRun(Struct, frozen=True):
    baseline: SuiteRun
    judgements: dict[str, Judgement]
    """The judgements by mutant id. Empty if the tests fail on the unmutated code."""

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {name: judgement.verdict for name, judgement in self.judgements.items()}


class Team(NamedTuple):
    """The workers that share one set of mutants."""

    workers: Sequence[Ask]
    interrupt: Callable[[], None]
    """A function that makes each worker's current request fail at once."""
    has_service: bool = False
    """Whether the tests can reach another program, such as a database."""
    spares: Sequence[Ask] = ()
    """More workers, to use only while a core is idle."""

    def walks(self, job: Job, suite: Suite) -> list[Walk]:
        kind = ServiceWalk if self.has_service else Walk
        return [kind(ask, job, suite) for ask in self.workers]


def judge_all(team: Team, job: Job, mutants: Sequence[Mutant]) -> MutationRun:
    """Take the baseline, then judge the mutants of one file."""
    baseline = take_baseline(team.workers[0], job)
    if baseline.run.reason is not None:
        return MutationRun(baseline.run, {})
    if _only_peeks(baseline) and _only_peeks(
        take_baseline(team.workers[0], job | {"suite": _HARMLESS_SUITE})
    ):
        # Even an empty test seems to read the source, so our tracing is at fault, not this suite.
        unknown = BaselineTrace(seconds=baseline.collection.seconds)
        baseline = replace(baseline, collection=unknown, tests=[unknown] * len(baseline.tests))
    if _only_peeks(baseline):
        no_kill = Judgement(Verdict.SURVIVED, reason="the suite reads the code under test")
        return MutationRun(baseline.run, {mutant.id: no_kill for mutant in mutants})
    try:
        judged = Judge(team, job, baseline, {job["path"]: mutants}).judgements()
        found = {mutant.id: judgement for _, mutant, judgement in judged}
    except FlakyError as error:
        return MutationRun(error.run, {})
    return MutationRun(baseline.run, {mutant.id: found[mutant.id] for mutant in mutants})


def _only_peeks(baseline: Baseline) -> bool:
    """Whether no test can earn a kill, because collection or every test reads the source."""
    return baseline.collection.peeks or all(trace.peeks for trace in baseline.tests)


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
        """`known` holds cached verdicts, and `last_killers` the tests to try first, by (path, id).

        `announce` gets a message before a long wait for the next verdict.
        """
        self._interrupt, self._announce = team.interrupt, announce
        self._suite = suite = Suite(baseline, has_service=team.has_service)
        self._cores = IdleCores(len(team.workers))
        crowded = partial(CrowdedWalk, job=job, suite=suite, cores=self._cores)
        self._spare_walks = [crowded(self._cores.throttled(ask)) for ask in team.spares]
        self._walks = [*map(crowded, team.workers)] if team.spares else team.walks(job, suite)
        plans = suite.plans(job["sources"], mutants)
        self._known = [
            (plan, Result(found.verdict, test=found.test, reason=found.reason))
            for plan in plans
            if (found := known.get(plan.key))
        ]
        plans = [plan for plan in plans if plan.key not in known]
        self._imported_by_pytest = set(baseline.collected.already_imported)
        for_new_process = deque([plan] for plan in plans if plan.path in self._imported_by_pytest)
        plans = [plan for plan in plans if plan.path not in self._imported_by_pytest]
        self._controls = Controls(suite, job["sources"], plans)
        self._doubts = Doubts(suite, self._controls)
        self._swapping = SwapJudge(suite, plans, last_killers)
        self._uncovered = [plan for plan in plans if not plan.covered]
        needing_import = [plan for plan in plans if plan.covered and plan.point is None]
        self._quick_tests = cache(suite.quick_tests)
        self._to_predict = deque(plan for plan in needing_import if self._quick_tests(plan.reach))
        """Mutants that need a fresh import, and that first try their file's `quick_tests`."""
        self._passed_quick_tests: list[MutantPlan] = []
        self._to_sample = [plan for plan in needing_import if not self._quick_tests(plan.reach)]
        """Those whose file has no quick tests. A sample runs first: see `groups_after_sample`."""
        self._queues: dict[Point, deque[Group]] = {
            "import": deque([plan] for plan in sample_of(self._to_sample)),
            "start": deque(),
            "process": for_new_process,
        }
        """The whole runs still to do, by start point. If a point fails, the next one is tried."""
        self._doubted: dict[MutantPlan, Result] = {}
        """Kills by hot swap that `Doubts` must recheck."""
        self._preloads = bool(baseline.collected.libraries)
        self._passed_preloaded: list[MutantPlan] = []
        """Survivors that must pass once more, without preloaded libraries."""
        self._confirming: set[MutantPlan] = set()
        """The mutants that have been queued for a run without preloaded libraries."""
        self._passed_together: list[Group] = []
        self._alone: dict[MutantPlan, Result] = {}
        """The results of whole runs with a single mutant."""
        self._leaking: set[tuple[str, int]] = set()
        """Functions that affect tests which don't call them, such as through a cache. Their mutants
        would probably fail a shared run, so they run alone."""

    def known(self) -> list[tuple[str, Mutant, Judgement]]:
        """List the cached verdicts, updated with the tests that now cover each mutant."""
        return [(p.path, p.mutant, self._judgement(p, result)) for p, result in self._known]

    def judgements(self) -> Generator[tuple[str, Mutant, Judgement], None, None]:
        """Yield `(path, mutant, judgement)` for each uncached mutant, as the results arrive."""
        judged: set[MutantPlan] = set()
        for plan, result in self._results():
            if plan not in judged:
                judged.add(plan)
                yield plan.path, plan.mutant, self._judgement(plan, result)

    @property
    def notes(self) -> list[str]:
        """Warnings for the user about the flaky tests found so far."""
        flaky = sorted(self._controls.flaky)
        return [f"{test} is flaky: it both passed and failed on the same code" for test in flaky]

    def _results(self) -> Iterator[Judged]:
        yield from self._on_all_workers(self._first_pass)
        survivors = self._expected_survivors()
        shared = survivor_groups(survivors) + fewest_groups(self._uncovered)
        if len(shared) * self._suite.seconds_from(0) > _LONG_WAIT_SECONDS * len(self._walks):
            missed = counted(len(survivors) + len(self._uncovered), "missed mutant")
            self._announce(f"confirming {missed} in {counted(len(shared), 'whole run')}")
        queues = self._queues
        caught = {plan: result.verdict.caught for plan, result in self._alone.items()}
        caught |= dict.fromkeys(self._passed_preloaded, False)
        waiting = {plan for group in queues["start"] for plan in group}
        imported = [plan for plan in self._to_sample if plan not in waiting]
        queues["import"] += groups_after_sample(imported, caught)
        queues["import"] += ([plan] for plan in [*self._swapping.undecided, *self._doubted])
        # A survivor at import must also pass without preloaded libraries. "start" preloads none, so
        # running the groups from there saves that extra run of a slow suite.
        queues["start" if self._passed_quick_tests and self._preloads else "import"] += shared
        while any(queues.values()) or self._passed_preloaded:
            for point in queues:
                if point == "start":
                    queues[point] += fewest_groups([*self._passed_preloaded])
                    self._passed_preloaded.clear()
                yield from self._on_all_workers(partial(self._run_groups, point))
            queues["import"] += ([plan] for plan in self._possibly_masked())
        for group in self._passed_together:
            yield from ((plan, Result(Verdict.SURVIVED)) for plan in group)
        for walk in [*self._walks, *self._spare_walks]:
            if isinstance(walk, ServiceWalk) and walk.has_run_mutants:
                walk.require_clean()
            walk.stop()

    def _expected_survivors(self) -> list[MutantPlan]:
        """The mutants that have passed some of the tests, and still need whole runs."""
        return [*self._swapping.survivors, *self._passed_quick_tests]

    def _possibly_masked(self) -> list[MutantPlan]:
        """The mutants to rerun alone, as their shared run may have masked a failure.

        A shared run that passed proves nothing if one of its mutants is caught when run alone.
        """
        caught = {plan for plan, result in self._alone.items() if result.verdict.caught}
        unreliable = (group for group in self._passed_together if not caught.isdisjoint(group))
        return [*dict.fromkeys(p for group in unreliable for p in group if p not in self._alone)]

    def _on_all_workers(self, work: Callable[[Walk], Iterator[Judged]]) -> Iterator[Judged]:
        """Run `work` on all workers in parallel, and yield the results as they arrive."""
        cores = self._cores
        cores.next_round()
        regular = [cores.as_regular(work(walk)) for walk in self._walks]
        spare = [cores.as_spare(partial(work, walk)) for walk in self._spare_walks]
        return interleave([*regular, *spare], self._interrupt)

    def _first_pass(self, walk: Walk) -> Iterator[Judged]:
        """Judge the mutants that can be hot-swapped, and some of those that need an import.

        Half of the workers start with the imports, so that fewer have to restart their walker.
        """
        parts = [self._swapped(walk), self._predicted(walk), self._run_groups("import", walk)]
        if walk in self._walks[1::2]:
            parts.reverse()
        for part in parts:
            yield from part

    def _swapped(self, walk: Walk) -> Iterator[Judged]:
        for plan, result in self._swapping.results(walk, self._controls.swaps_work):
            if self._doubts.repeats_needed(plan, result):
                self._doubted[plan] = result
            else:
                yield plan, result

    def _predicted(self, walk: Walk) -> Iterator[Judged]:
        """Run each mutant against its file's quick tests.

        One that passes will probably survive, so it is saved for a whole run with other such
        mutants. One that fails gets a whole run of its own now.
        """
        for plan in drain(self._to_predict):
            tests = self._quick_tests(plan.reach)
            if passed(walk.trial("import", [plan], tests, has_low_limits=True)):
                self._passed_quick_tests.append(plan)
            else:
                yield from self._run_group(walk, "import", [plan])

    def _run_groups(self, point: Point, walk: Walk) -> Iterator[Judged]:
        """Run the whole suite on each group queued for `point`, with its mutants on disk."""
        for group in drain(self._queues[point]):
            yield from self._run_group(walk, point, group)

    def _run_group(self, walk: Walk, point: Point, group: Group) -> Iterator[Judged]:
        """Run the suite with all of `group` applied. If it fails, bisect the group."""
        group = [plan for plan in group if plan not in self._alone]
        if len(group) > 1:
            suspects = [plan for plan in group if plan.function in self._leaking]
            group = [plan for plan in group if plan not in suspects]
            for plan in suspects:
                yield from self._run_group(walk, point, [plan])
        if not group:
            return
        plan, is_alone = group[0], len(group) == 1
        result = None
        if self._controls.may_be_sound(walk, point):
            if point == "process" and plan.path not in self._imported_by_pytest:
                _say_once(_NO_SHORTCUTS)
            doubted = self._doubted.pop(plan, None) if is_alone else None
            result = doubted or walk.trial(point, group)
        if result is None or not self._controls.trusts(walk, point, result):
            self._fall_back(walk, point, group)
            return
        if is_alone:
            result = self._doubts.recheck(walk, point, plan, result)
        if result.verdict.caught and not is_alone:
            yield from self._run_group(walk, point, group[: len(group) // 2])
            yield from self._run_group(walk, point, group[len(group) // 2 :])
            return
        if not result.verdict.caught and point == "import" and self._preloads:
            # Preloading a library hides a mutant that would break the library's import.
            unconfirmed = [p for p in group if p.reached.at_import and p not in self._confirming]
            self._confirming.update(unconfirmed)
            self._passed_preloaded += unconfirmed
            if is_alone and unconfirmed:
                return
        if is_alone:
            self._alone[plan] = result
            if result.verdict.caught and plan in self._expected_survivors():
                self._leaking.add(plan.function)
            yield plan, result
        else:
            self._passed_together.append(group)

    def _fall_back(self, walk: Walk, point: Point, group: Group) -> None:
        """Queue `group` for the next earlier start point, since `point` does not work."""
        if point == "process":
            raise HarnessError(f"no verdict on {group[0].path}: {walk.error}")
        self._queues["start" if point == "import" else "process"].append(group)

    def _judgement(self, plan: MutantPlan, result: Result) -> Judgement:
        verdict, names = result.verdict, self._suite.names
        if verdict is Verdict.SURVIVED and not plan.covered:
            verdict = Verdict.NOT_COVERED
        covered_by = tuple(names[index] for index in plan.reached.tests)
        reason = result.reason or _DEFAULT_REASONS.get(verdict, "")
        return Judgement(verdict, result.test, reason, covered_by, plan.reached.at_import)
