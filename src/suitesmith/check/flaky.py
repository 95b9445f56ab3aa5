"""Finding flaky tests, and what makes each of them flaky.

Each rerun changes several conditions at once. If a test's outcome then differs, they are changed
one at a time to find the cause.
"""

import re
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from suitesmith.check.observing import FIRST, Observed
from suitesmith.guest.case_names import as_named_in
from suitesmith.records.run import SuiteRun
from suitesmith.runner import Runner
from suitesmith.suites.flakiness import PERTURB, RANDOM_SEEDS, Variation, variations

CHANCE = "chance"

_USUAL = Variation()
_CAUSES = {
    "seed": "random numbers",
    "order": "order",
    "hash_seed": "hash seed",
    "zone": "time zone",
    "steps": "date",
    "listing": "the order of a folder's files",
}
_REPEATS = 4
"""A cause is reported only if it gives the same outcome this many times; else it is `CHANCE`."""
_TIMEOUT_FACTOR = 20
"""A rerun's timeout, as a multiple of the first run's time: isolated tests each repeat set-up."""
_OTHER_CLOCKS = re.compile(r"(?i)(st_|get)[mca]time|current_(time|date)|func\.now|'now'")
"""Matches uses of file and database timestamps, which ignore our shift of Python's clock."""

Outcomes = dict[str, bool]
"""Whether each case passed, by node id. Skipped cases are left out."""


def flaky_cases(
    runner: Runner, observed: Observed, code: Mapping[str, str], workers: int
) -> tuple[dict[str, str], set[str]]:
    """Return each flaky case's cause, and the cases that failed at first only because of tracing.

    `code` maps each case to the text of the files that it runs.
    """
    varied = variations("\n".join(set(code.values())))
    if workers > 1:
        for variation in varied:
            runner.warm_up(observed.tests.project, variation.hash_seed)
    reruns, outcomes = _Reruns(runner, observed), _outcomes(observed.run, observed.run)
    differing = {v: reruns.outcomes(v) for v in varied}
    if reruns.used_randomness:
        seeded = (Variation(seed=100 + seed) for seed in range(RANDOM_SEEDS))
        differing = {v: reruns.outcomes(v) for v in seeded} | differing
    causes, tracing_failures = {}, set()
    for case, passed in outcomes.items():
        if all(found.get(case, passed) == passed for found in differing.values()):
            continue
        cause = reruns.cause(case, [*differing, FIRST])
        if cause is None and not passed:
            tracing_failures.add(case)
        elif cause != "date" or not _OTHER_CLOCKS.search(code.get(case, "")):
            causes[case] = cause or CHANCE
    return causes, tracing_failures


class _Reruns:
    def __init__(self, runner: Runner, observed: Observed) -> None:
        self._runner, self._tests, self._first = runner, observed.tests, observed.run
        self._timeout = observed.tests.seconds + _TIMEOUT_FACTOR * observed.seconds
        self._cache: dict[tuple[Variation, int], Outcomes] = {}
        self.used_randomness = False

    def outcomes(self, variation: Variation, repeat: int = 0) -> Outcomes:
        if (variation, repeat) not in self._cache:
            run = self._tests.run(
                self._runner,
                hash_seed=variation.hash_seed,
                order=variation.order,
                plugin=PERTURB,
                payload=variation.payload,
                timeout=self._timeout,
            )
            self.used_randomness |= bool(run.events)
            self._cache[variation, repeat] = _outcomes(run, self._first)
        return self._cache[variation, repeat]

    def cause(self, case: str, tried: list[Variation]) -> str | None:
        """What makes `case` flaky; None if it has the same outcome in every rerun."""
        usual = self.outcomes(_USUAL).get(case)
        if not self._always(case, _USUAL, usual):
            return CHANCE
        odd = [v for v in tried if self.outcomes(v).get(case, usual) != usual]
        for cause, variation in _single_changes(odd[:_REPEATS]):
            if usual is not None and self._always(case, variation, not usual):
                return cause
        if odd and usual is not None and self._always(case, odd[0], not usual):
            return " and ".join(cause for cause, _ in _single_changes(odd[:1]))
        return CHANCE if odd else None

    def _always(self, case: str, variation: Variation, passed: bool | None) -> bool:
        return all(self.outcomes(variation, n).get(case) == passed for n in range(_REPEATS))


def _single_changes(varied: list[Variation]) -> Iterator[tuple[str, Variation]]:
    """Yield (cause, variation) pairs that each change just one of the conditions in `varied`."""
    for variation in varied:
        for field, cause in _CAUSES.items():
            if (value := getattr(variation, field)) != getattr(_USUAL, field):
                yield cause, replace(_USUAL, **{field: value})


def _outcomes(run: SuiteRun, first: SuiteRun) -> Outcomes:
    named = zip(as_named_in(first.names, run.names), run.cases, strict=True)
    return {name: case.outcome == "passed" for name, case in named if case.outcome != "skipped"}
