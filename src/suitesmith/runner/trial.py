"""From a survey to a verdict on every mutant.

The guest's judge settles what it can from one collection. What it can't vouch for gets a fresh
process, a fresh import and every test.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from suitesmith.errors import HarnessError
from suitesmith.mutants import parse
from suitesmith.mutants.text import Text
from suitesmith.records.mutant import Mutant, Verdict
from suitesmith.records.run import SuiteRun
from suitesmith.runner.jobs import Ask, Job, suite_run
from suitesmith.runner.purity import is_self_contained
from suitesmith.runner.survey import Reach, Survey

# A mutant may take this much more than the unmutated code before it counts as endless.
_SPARE_ROUNDS, _TIMES_THE_ROUNDS = 100_000, 1000
_SPARE_SECONDS, _TIMES_THE_SECONDS = 3.0, 10


class Trial(Struct, frozen=True):
    baseline: SuiteRun
    verdicts: dict[str, Verdict]
    """By mutant id; empty when the tests fail on the unmutated code."""


def hold_trial(ask: Ask, job: Job, survey: Survey, mutants: Sequence[Mutant]) -> Trial:
    if survey.baseline.reason is not None:
        return Trial(survey.baseline, {})
    honest = [index for index, trace in enumerate(survey.tests) if not trace.peeks]
    if survey.collection.peeks or not honest:
        return Trial(survey.baseline, {mutant.id: Verdict.SURVIVED for mutant in mutants})
    job = job | _limits(survey, job["timeout"])
    job["barred"] = [index for index, trace in enumerate(survey.tests) if trace.peeks]

    verdicts = _judged(ask, job, survey, mutants)
    doubtful = [mutant for mutant in mutants if mutant.id not in verdicts]
    if doubtful:
        # Whatever fails with no change to the code would otherwise kill every mutant.
        control = suite_run(ask(job | {"mutant": (0, 0, "")}))
        if control.reason is not None:
            return Trial(control, {})
    for mutant in doubtful:
        change = mutant.start, mutant.end, mutant.replacement
        verdicts[mutant.id] = _verdict(suite_run(ask(job | {"mutant": change})))
    return Trial(survey.baseline, {mutant.id: verdicts[mutant.id] for mutant in mutants})


def _limits(survey: Survey, timeout: float) -> Job:
    traces = [survey.collection, *survey.tests]
    seconds = _SPARE_SECONDS + _TIMES_THE_SECONDS * sum(trace.seconds for trace in traces)
    rounds = [
        None if trace.rounds is None else _SPARE_ROUNDS + _TIMES_THE_ROUNDS * trace.rounds
        for trace in traces
    ]
    return {"timeout": min(timeout, seconds), "import_rounds": rounds[0], "rounds": rounds[1:]}


def _judged(ask: Ask, job: Job, survey: Survey, mutants: Sequence[Mutant]) -> dict[str, Verdict]:
    source = job["source"]
    text = Text(source)
    statements = [text.lines_of(statement) for statement in parse(source).body]
    reach = Reach(survey, job["path"], source)
    charges: list[dict[str, Any]] = []
    for mutant in mutants:
        at_import, tests = reach.of(mutant.line)
        holder = bisect_right(statements, mutant.start, key=lambda span: span[0]) - 1
        charges.append(
            {
                "id": mutant.id,
                "change": (mutant.start, mutant.end, mutant.replacement),
                "statement": statements[max(holder, 0)],
                "at_import": at_import,
                "tests": [index for index in tests if index not in job["barred"]],
            }
        )
    job = job | {
        "kind": "judge",
        "names": [case.name for case in survey.baseline.cases],
        "seconds": [trace.seconds for trace in survey.tests],
        "stateful": [index for index, trace in enumerate(survey.tests) if trace.stateful],
        "direct": job["alone"] and is_self_contained(source, job["suite"], job["module"]),
    }
    verdicts: dict[str, Verdict] = {}
    while charges:
        reply = ask(job | {"charges": charges})
        begun = reply.all("begin")
        try:
            verdicts.update({name: Verdict(verdict) for name, verdict in reply.all("verdict")})
        except (TypeError, ValueError):
            raise HarnessError("the test process sent a verdict that is none") from None
        if begun and reply.ending == "timed_out" and reply.all("direct"):
            verdicts.setdefault(begun[-1], Verdict.TIMED_OUT)
        if reply.all("retract"):
            verdicts = {name: verdicts[name] for name in verdicts.keys() - set(begun)}
            job["direct"] = False
        elif begun:  # The judge may have died with the last mutant that it began.
            charges = charges[len(begun) :]
        else:
            break
    return verdicts


def _verdict(run: SuiteRun) -> Verdict:
    if run.ending == "timed_out":
        return Verdict.TIMED_OUT
    if run.reason in ("reference_crash", "no_tests"):
        return Verdict.CRASHED
    return Verdict.KILLED if run.failed else Verdict.SURVIVED
