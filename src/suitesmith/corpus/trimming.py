"""Cutting a training suite down to the few tests that kill the most together."""

from collections.abc import Sequence

from suitesmith.records.example import Example
from suitesmith.records.mutant import Mutant
from suitesmith.runner import Runner
from suitesmith.suites.script import Script, with_only


def best_tests(runner: Runner, row: Example, mutants: Sequence[Mutant], limit: int) -> str:
    """Take the test that adds the most kills, the earliest on a tie, up to `limit` times.

    A suite in which no test kills anything alone is returned whole.
    """
    kills = {}
    for name in Script(row.tests).tests:
        verdicts = runner.run_mutants(row, with_only(row.tests, {name}), mutants).verdicts
        kills[name] = {id for id, verdict in verdicts.items() if verdict.caught}
    chosen = set[str]()
    while len(chosen) < limit and any(kills.values()):
        best = max(kills, key=lambda name: len(kills[name]))
        chosen.add(best)
        kills = {name: ids - kills[best] for name, ids in kills.items()}
    return with_only(row.tests, chosen) if chosen else row.tests
