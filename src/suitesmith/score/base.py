"""Running the base revision's tests, to find which mutants they caught."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from suitesmith.progress import first_few
from suitesmith.records.run import SuiteRun
from suitesmith.runner.baseline import Baseline, BaselineTrace, Collected, take_baseline
from suitesmith.runner.controls import FlakyError
from suitesmith.score.changes import Changes
from suitesmith.score.choosing import placed_mutants
from suitesmith.score.running import Key, Mutants, Run
from suitesmith.score.statements import MutantPlace
from suitesmith.score.subsets import covered, not_worth_running, subset_of

Inputs = Mapping[str, Sequence[str]]
"""The digests of each test's inputs, by test name."""

_NO_TESTS = Baseline(SuiteRun(ending="finished"), BaselineTrace(), [], Collected())
_UNCOLLECTED = re.compile(r"^(\S+\.py)(?:::\S+)?: ", re.MULTILINE)
"""Finds, in a run's error, each file that pytest could not collect."""
_EXTRA_SECONDS, _SUITE_TIME_FACTOR = 300, 10
"""The change may have fixed a hang, so the base's timeout scales with the current suite's time."""


class Base:
    """The base revision's tests, run in the working tree's workers with the changed files reverted.

    A test that fails there, or can't be collected, catches nothing.
    """

    def __init__(self, run: Run, changes: Changes, head: Baseline, unchanged: Inputs) -> None:
        """Run and trace the tests, except those whose input digests match `unchanged`."""
        self._run, self._changes, self._head = run, changes, head
        seconds = sum(trace.seconds for trace in [head.collection, *head.tests])
        self._job = run.job | {
            "checkout": {
                path: stored and (stored.mode, stored.content.decode("latin-1"))
                for path, stored in changes.before.items()
            },
            "sources": {},
            "timeout": _EXTRA_SECONDS + _SUITE_TIME_FACTOR * seconds,
        }
        run.activity = "running the tests of the base revision"
        self.baseline = self._trace(unchanged)

    def _trace(self, unchanged: Inputs) -> Baseline:
        run = self._run
        absent = {test for test in run.tests if not self._changes.existed(test.partition("::")[0])}
        uncollected: set[str] = set()
        while True:
            tests = [t for t in run.tests if t not in absent | uncollected]
            if run.tests and not tests:
                return _NO_TESTS
            ignored = [f"--ignore={file}" for file in sorted(uncollected)]
            self._job["tests"] = [*tests, *run.pytest_args, *ignored]
            watch = self._changes.watch() | {"calls": True, "unchanged": unchanged}
            baseline = take_baseline(run.ask, self._job | {"watch": watch})
            result = baseline.run
            if more := set(_UNCOLLECTED.findall(result.error or "")) - uncollected:
                uncollected |= more
            elif result.failed and unchanged:  # Failures may come from skipping tests: run all.
                unchanged = {}
            else:
                break
        if result.error or result.ending != "finished":
            self._give_up(result.error or "they ran out of time")
            return _NO_TESTS
        if broken := [*sorted(uncollected), *(case.name for case in result.failed)]:
            run.note(f"failing at the base revision, so left out there: {first_few(broken, 1)}")
        return baseline

    def killers(
        self, suspects: Mapping[Key, MutantPlace], tests: Collection[str]
    ) -> dict[Key, str]:
        """Run the `suspects` against the base's `tests`, and map each caught one to its killer."""
        mutants, keys = self._same_mutants(suspects)
        if not mutants:
            return {}
        run, names = self._run, [*self.baseline.collected.inputs] or self.baseline.run.names
        job = self._job | {"sources": {path: self._changes.base[path].source for path in mutants}}
        failing = {case.name for case in self.baseline.run.failed}
        others = not_worth_running(self._head, names, tests, run.sandbox)
        subset = subset_of(run, job, names, others | failing) if others else None
        if not (subset := subset or subset_of(run, job, names, failing)):
            self._give_up("they passed once and then failed")
            return {}
        job, baseline = subset
        try:
            judged = run.verdicts(job, baseline, covered(job, baseline, mutants), label="base")
            return {keys[key]: found.test or "" for key, found in judged if found.verdict.caught}
        except FlakyError:
            self._give_up("they passed once and then failed")
            return {}

    def _same_mutants(self, places: Mapping[Key, MutantPlace]) -> tuple[Mutants, dict[Key, Key]]:
        """Find the same mutants in the base's code, and map their keys there to their keys now."""
        wanted = {
            MutantPlace(old, label): key
            for key, (statement, label) in places.items()
            if (old := self._changes.at_base(statement))
        }
        mutants, keys = defaultdict(list), {}
        for module in dict.fromkeys(place.statement.module for place in wanted):
            for mutant, place in placed_mutants(module, self._run.catalogue).items():
                if place in wanted:
                    mutants[module.path].append(mutant)
                    keys[module.path, mutant.id] = wanted[place]
        return dict(mutants), keys

    def _give_up(self, cause: str) -> None:
        line = cause.strip().rpartition("\n")[2][:200]
        self._run.note(
            f"the base revision's tests don't run ({line}), so only new and changed code counts"
        )
