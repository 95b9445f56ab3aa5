"""From a survey to a verdict on every mutant.

There are four ways to a verdict, and each leaves what it can't vouch for to the next:

1. in the process that collected the tests, on fresh modules (`guest/direct.py`);
2. in a fork of that process, with new code in the live functions (`guest/judge.py`);
3. in a fork made just before the module's first import (`guest/reimport.py`);
4. in a fork made before pytest reads anything of the project.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from suitesmith.errors import HarnessError
from suitesmith.mutants import parse
from suitesmith.mutants.text import Text
from suitesmith.records.mutant import Mutant, Verdict
from suitesmith.records.run import Case, SuiteRun
from suitesmith.runner.jobs import Ask, Job
from suitesmith.runner.purity import is_self_contained
from suitesmith.runner.survey import Reach, Survey
from suitesmith.runner.worker import Reply

# A mutant may take this much more than the unmutated code before it counts as endless.
_SPARE_ROUNDS, _TIMES_THE_ROUNDS = 100_000, 1000
_SPARE_SECONDS, _TIMES_THE_SECONDS = 3.0, 10
_LIKELY_KILLERS = 20

Charge = dict[str, Any]


class Trial(Struct, frozen=True):
    baseline: SuiteRun
    verdicts: dict[str, Verdict]
    """By mutant id; empty when the tests fail on the unmutated code."""


def hold_trial(ask: Ask, job: Job, survey: Survey, mutants: Sequence[Mutant]) -> Trial:
    if survey.baseline.reason is not None:
        return Trial(survey.baseline, {})
    if survey.collection.peeks or all(trace.peeks for trace in survey.tests):
        return Trial(survey.baseline, {mutant.id: Verdict.SURVIVED for mutant in mutants})
    job = job | _brief(survey, job["timeout"])
    charges = _charges(job, survey, mutants)
    verdicts: dict[str, Verdict] = {}

    def hear(way: Job) -> Reply | None:
        """Put the open mutants through one way, starting it again after any that ends it."""
        reply, waiting = None, [charge for charge in charges if charge["id"] not in verdicts]
        while waiting:
            reply = ask(job | way | {"charges": waiting})
            if reply.all("retract") or not (begun := reply.all("begin")):
                break
            verdicts.update(_verdicts(reply))
            waiting = waiting[len(begun) :]
        return reply

    direct = job["alone"] and is_self_contained(job["source"], job["suite"], job["module"])
    if direct:
        hear({"kind": "judge", "direct": True})
    if any(not charge["at_import"] and charge["id"] not in verdicts for charge in charges):
        hear({"kind": "judge", "direct": False})
    if not survey.collection.unseen and job["path"] not in survey.collection.opened:
        hear({"kind": "reimport", "from_the_start": False})
    last = hear({"kind": "reimport", "from_the_start": True})
    if last and (unstable := last.all("unstable")):
        return Trial(_unstable(unstable[0]), {})
    if missing := [mutant.id for mutant in mutants if mutant.id not in verdicts]:
        raise HarnessError(f"{job['path']}: no verdict on the mutant {missing[0]}")
    return Trial(survey.baseline, {mutant.id: verdicts[mutant.id] for mutant in mutants})


def _brief(survey: Survey, timeout: float) -> Job:
    """What the guest needs of the survey."""
    traces = [survey.collection, *survey.tests]
    seconds = _SPARE_SECONDS + _TIMES_THE_SECONDS * sum(trace.seconds for trace in traces)
    rounds = [
        None if trace.rounds is None else _SPARE_ROUNDS + _TIMES_THE_ROUNDS * trace.rounds
        for trace in traces
    ]
    return {
        "timeout": min(timeout, seconds),
        "import_rounds": rounds[0],
        "imported": list(survey.collection.lines),
        "names": [case.name for case in survey.baseline.cases],
        "rounds": rounds[1:],
        "seconds": [trace.seconds for trace in survey.tests],
        "stateful": [index for index, trace in enumerate(survey.tests) if trace.stateful],
        "barred": [index for index, trace in enumerate(survey.tests) if trace.peeks],
    }


def _charges(job: Job, survey: Survey, mutants: Sequence[Mutant]) -> list[Charge]:
    source = job["source"]
    text = Text(source)
    statements = [text.lines_of(statement) for statement in parse(source).body]
    reach = Reach(survey, job["path"], source)
    functions = [name.partition("[")[0] for name in job["names"]]

    def charge(mutant: Mutant) -> Charge:
        at_import, tests = reach.of(mutant.line)
        holder = bisect_right(statements, mutant.start, key=lambda span: span[0]) - 1
        near = reach.near(mutant.line) if at_import else tests
        return {
            "id": mutant.id,
            "change": (mutant.start, mutant.end, mutant.replacement),
            "statement": statements[max(holder, 0)],
            "at_import": at_import,
            "tests": [index for index in tests if not survey.tests[index].peeks],
            "likely": list(dict.fromkeys(functions[index] for index in near))[:_LIKELY_KILLERS],
        }

    return [charge(mutant) for mutant in mutants]


def _verdicts(reply: Reply) -> dict[str, Verdict]:
    found = {name: Verdict(verdict) for name, verdict in reply.all("verdict")}
    if reply.ending == "timed_out" and reply.all("direct"):  # The mutant took the judge with it.
        found.setdefault(reply.all("begin")[-1], Verdict.TIMED_OUT)
    return found


def _unstable(tests: list[str]) -> SuiteRun:
    message = "passed once and then failed, with no change to the code"
    cases = tuple(Case(name, "failed", message) for name in tests)
    return SuiteRun(
        ending="finished", cases=cases, error=None if cases else f"collection {message}"
    )
