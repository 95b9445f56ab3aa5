"""Planning each mutant's run: where it can fork from the baseline, and which tests go first."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from suitesmith.mutants import parse
from suitesmith.mutants.text import Text
from suitesmith.records.mutant import Mutant
from suitesmith.runner.baseline import Baseline
from suitesmith.runner.excerpts import Excerpt, Excerpts
from suitesmith.runner.jobs import Job
from suitesmith.runner.reach import Reach, Reached

LEAD_SECONDS = 0.01
"""Each trial starts with this many seconds of consecutive tests: about the cost of a fork."""
WORTH_SKIPPING_SECONDS = 0.05
"""Skipping tests needs extra trials to confirm, so it must save at least this much."""
SLOW_SUITE_SECONDS = 2.0
"""Above this duration, we run parts of the suite first, to avoid some runs of all of it."""
_QUICK_SHARE = 0.15
"""The time budget of `Suite.quick_tests`, as a fraction of the whole suite's duration."""


@dataclass(eq=False)
class MutantPlan:
    """A mutant, with the tests that reach it and the point where its trials can fork."""

    path: str
    mutant: Mutant
    reached: Reached
    """Which tests run the mutated statement."""
    reach: Reach
    """The line coverage of the whole file."""
    excerpts: Excerpts
    point: int | None
    """The index of the test before which to fork. None if the file must be imported afresh."""
    function: tuple[str, int]
    """Identifies the mutated function: its file, and its position in the file."""
    moves_lines: bool
    """Whether the mutant adds or removes lines, which renumbers the code below it."""

    @property
    def key(self) -> tuple[str, str]:
        return self.path, self.mutant.id

    @property
    def possible_killers(self) -> set[int]:
        """The tests that run the mutated statement, or that might without the trace showing it."""
        return {*self.reached.tests, *self.reach.unknown}

    @property
    def edit(self) -> tuple[str, int, int, str]:
        return self.path, self.mutant.start, self.mutant.end, self.mutant.replacement

    @property
    def covered(self) -> bool:
        return bool(self.reached.at_import or self.reached.tests or self.reach.unknown)

    def excerpt(self) -> Excerpt | None:
        return self.excerpts.of(self.mutant)


class Suite:
    """The baseline's tests and timings, by index. Omits graded tests that read the source."""

    def __init__(self, baseline: Baseline, *, has_service: bool = False) -> None:
        """`has_service` means that tests can reach another program, such as a database."""
        pairs = list(zip(baseline.run.cases, baseline.tests, strict=True))
        self._baseline, self._has_service = baseline, has_service
        self._peeking = [case.name for case, trace in pairs if trace.peeks]
        self.names = [case.name for case, trace in pairs if not trace.peeks]
        self._traces = [trace for trace in baseline.tests if not trace.peeks]
        self._elapsed = [0.0, *accumulate(trace.seconds for trace in self._traces)]
        # A fork can't copy a service's state, so with a service we fork only before the first test.
        before_each = [baseline.collection, *self._traces][: 1 if has_service else -1]
        self._forkable = [i for i, trace in enumerate(before_each) if trace.forkable_after]
        self.collection_seconds = baseline.collection.seconds
        self.was_traced = baseline.collected.tests > 0
        """False if the traced run failed before its first test, so that nothing is known."""

    def walk_job(self, job: Job) -> Job:
        """Turn `job` into a walker's job, by adding the baseline's test names and timings."""
        baseline = self._baseline
        budgets = [(trace.rounds, trace.seconds) for trace in self._traces]
        rounds = [trace.rounds for trace in self._traces]
        most_rounds = None if None in rounds else max(filter(None, rounds), default=0)
        return job | {
            "kind": "walk",
            "explain": baseline.explain,
            "ends_cleanly": baseline.run.ends_cleanly,
            "has_service": self._has_service,
            "names": self.names,
            "peeking": self._peeking,
            "imported": baseline.collected.files if job["in_project"] else [],
            "libraries": baseline.collected.libraries,
            "budgets": dict(zip(self.names, budgets, strict=True)),
            "largest_budget": (most_rounds, max(s for _, s in budgets)),
            "collection": {
                "rounds": baseline.collection.rounds,
                "seconds": self.collection_seconds,
            },
        }

    def plans(
        self, sources: Mapping[str, str], mutants: Mapping[str, Sequence[Mutant]]
    ) -> list[MutantPlan]:
        return [
            plan
            for path, chosen in mutants.items()
            if chosen
            for plan in self._plans(path, sources[path], chosen)
        ]

    def _plans(self, path: str, source: str, mutants: Sequence[Mutant]) -> Iterator[MutantPlan]:
        tree, text = parse(source), Text(source)
        reach = Reach(self._baseline.collection, self._traces, path, tree, text)
        excerpts = Excerpts(tree, text)
        for mutant in mutants:
            reached, function = reach.of(mutant.line), excerpts.function_number(mutant)
            removed = source.count("\n", mutant.start, mutant.end)
            moves_lines = removed != mutant.replacement.count("\n")
            first = min([*reached.tests[:1], *reach.unknown[:1]], default=None)
            # Hot-swap only if it is exact. If tests read the file and the mutant moves lines, other
            # functions' line numbers would be stale. And Hypothesis would keep drawing its inputs
            # from the constants of the unmutated source.
            draws = any(self._traces[test].draws_inputs for test in reached.tests)
            fresh = first is None or reached.at_import or draws or (moves_lines and reach.readers)
            point = None if fresh else self.fork_point(first or 0)
            yield MutantPlan(
                path, mutant, reached, reach, excerpts, point, (path, function), moves_lines
            )

    def lines_run(self, path: str) -> set[int]:
        """The lines that certainly ran. Skips overflowed traces, which mark whole functions."""
        traces = [self._baseline.collection, *self._traces]
        return {n for t in traces if t.rounds is not None for n in t.lines.get(path, ())}

    def fork_point(self, test: int) -> int | None:
        """The latest index, no later than `test`, before which the process can be forked."""
        count = bisect_right(self._forkable, test)
        return self._forkable[count - 1] if count else None

    def waits(self, test: int) -> bool:
        return 0 <= test < len(self._traces) and self._traces[test].waits

    def seconds(self, tests: Iterable[int]) -> float:
        return sum(self._traces[index].seconds for index in tests)

    def seconds_from(self, point: int) -> float:
        return self._elapsed[-1] - self._elapsed[point]

    def well_after(self, test: float) -> int | None:
        """The test at which a control for `test` should stop, or None to run them all.

        It runs for twice as long as it must, so that later kills seldom need another control.
        """
        if test >= len(self.names):
            return None
        seconds = max(2 * self._elapsed[int(test) + 1], SLOW_SUITE_SECONDS)
        last = max(bisect_right(self._elapsed, seconds) - 2, int(test))
        return last if last + 1 < len(self.names) else None

    def quick_tests(self, reach: Reach) -> list[int]:
        """Pick the fastest tests that run a file, to guess cheaply whether its mutants survive.

        Returns none if the suite is fast anyway, or if at most half of those tests fit the budget.
        """
        whole = self.seconds_from(0)
        quickest_first = sorted(reach.users, key=lambda index: self._traces[index].seconds)
        totals = [*accumulate(self._traces[index].seconds for index in quickest_first)]
        count = bisect_right(totals, _QUICK_SHARE * whole - self.collection_seconds)
        are_enough = whole > SLOW_SUITE_SECONDS and 2 * count > len(quickest_first)
        return sorted(quickest_first[:count]) if are_enough else []

    def selections(
        self, plan: MutantPlan, point: int, guesses: Collection[int]
    ) -> Iterator[list[int] | None]:
        """Yield lists of tests to try in turn until a test fails. None means all from `point` on.

        The likely killers come first, if that saves enough time: `guesses`, then the tests that
        cover the mutant. The last list holds every test that could reach the mutant.
        """
        reaching = plan.possible_killers
        lead = range(point, bisect_right(self._elapsed, self._elapsed[point] + LEAD_SECONDS) - 1)
        last = sorted(reaching.union(lead))
        whole = self.seconds_from(point) - self.seconds(last) <= WORTH_SKIPPING_SECONDS
        for likely in filter(None, (reaching.intersection(guesses), plan.reached.tests)):
            tests = sorted({*likely, *lead})
            fallback = (
                range(point, tests[-1] + 1) if whole else last[: bisect_right(last, tests[-1])]
            )
            if self.seconds(fallback) - self.seconds(tests) > WORTH_SKIPPING_SECONDS:
                yield tests
        yield None if whole else last
