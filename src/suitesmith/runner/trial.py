"""A verdict on every mutant.

There are four ways to a verdict, and each leaves what it can't vouch for to the next:

1. in the process that ran the baseline, on fresh modules (`guest/direct.py`);
2. in a fork made after collection, with new code in the live functions (`guest/judge.py`);
3. in a fork made just before the module's first import (`guest/reimport.py`);
4. in a fork made before pytest reads anything of the project.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from msgspec import Struct, convert

from suitesmith.errors import HarnessError
from suitesmith.guest.budget import rounds_allowed, seconds_allowed
from suitesmith.mutants import parse
from suitesmith.mutants.text import Text
from suitesmith.records.mutant import Mutant, Verdict
from suitesmith.records.run import CaseResult, SuiteRun, function_of
from suitesmith.runner.jobs import Ask, Job, suite_run
from suitesmith.runner.purity import is_self_contained
from suitesmith.runner.survey import Reach, Survey, Trace, take_survey
from suitesmith.runner.worker import Reply

_LIKELY_KILLERS = 20

Charge = dict[str, Any]


class MutationRun(Struct, frozen=True):
    baseline: SuiteRun
    verdicts: dict[str, Verdict]
    """By mutant id; empty when the tests fail on the unmutated code."""


def try_suite(ask: Ask, job: Job, mutants: Sequence[Mutant]) -> MutationRun:
    """The trial of a suite given as text."""
    verdicts: dict[str, Verdict] = {}
    if job["alone"] and is_self_contained(job["source"], job["suite"], job["module"]):
        baseline, verdicts = _directly(ask, job, mutants)
        if baseline.reason is not None or len(verdicts) == len(mutants):
            return MutationRun(baseline, verdicts)
    rest = [mutant for mutant in mutants if mutant.id not in verdicts]
    trial = hold_trial(ask, job, take_survey(ask, job), rest)
    if trial.baseline.reason is not None:
        return trial
    verdicts |= trial.verdicts
    return MutationRun(trial.baseline, {mutant.id: verdicts[mutant.id] for mutant in mutants})


def _directly(ask: Ask, job: Job, mutants: Sequence[Mutant]) -> tuple[SuiteRun, dict[str, Verdict]]:
    verdicts: dict[str, Verdict] = {}
    waiting = [{"id": mutant.id, "change": _change(mutant)} for mutant in mutants]
    while True:
        reply = ask(job | {"kind": "direct", "charges": waiting})
        if not reply.all("passed"):
            return suite_run(reply), {}
        baseline = SuiteRun(ending="finished", cases=suite_run(reply).cases)
        if reply.all("retract") or not (begun := reply.all("begin")):
            return baseline, {}
        verdicts |= _verdicts(reply)
        if reply.ending == "timed_out":  # The mutant took the process with it.
            verdicts.setdefault(begun[-1], Verdict.TIMED_OUT)
        if not (waiting := waiting[len(begun) :]):
            break
    trace = convert(reply.all("trace")[0], Trace)
    reach = Reach(Survey(baseline, trace, []), job["path"], job["source"])
    for mutant in mutants:
        if verdicts.get(mutant.id) is Verdict.SURVIVED and not reach.of(mutant.line)[0]:
            verdicts[mutant.id] = Verdict.NOT_COVERED
    return baseline, verdicts


def hold_trial(ask: Ask, job: Job, survey: Survey, mutants: Sequence[Mutant]) -> MutationRun:
    """The trial of tests that have been surveyed."""
    if survey.baseline.reason is not None:
        return MutationRun(survey.baseline, {})
    if survey.collection.peeks or all(trace.peeks for trace in survey.tests):
        return MutationRun(survey.baseline, {mutant.id: Verdict.SURVIVED for mutant in mutants})
    job = job | _brief(survey, job)
    charges = _charges(job, survey, mutants)
    verdicts: dict[str, Verdict] = {}

    def hear(way: Job) -> Reply | None:
        """Put the open mutants through one way, starting it again after any that ends it."""
        reply, waiting = None, [charge for charge in charges if charge["id"] not in verdicts]
        while waiting:
            reply = ask(job | way | {"charges": waiting})
            if not (begun := reply.all("begin")):
                break
            verdicts.update(_verdicts(reply))
            waiting = waiting[len(begun) :]
        return reply

    if any(not charge["at_import"] and charge["id"] not in verdicts for charge in charges):
        hear({"kind": "judge"})
    if not survey.collection.unseen and job["path"] not in survey.collection.opened:
        hear({"kind": "reimport", "from_the_start": False})
    last = hear({"kind": "reimport", "from_the_start": True})
    if last and (unstable := last.all("unstable")):
        return MutationRun(_unstable(unstable[0]), {})
    if missing := [mutant.id for mutant in mutants if mutant.id not in verdicts]:
        raise HarnessError(f"{job['path']}: no verdict on the mutant {missing[0]}")
    return MutationRun(survey.baseline, {mutant.id: verdicts[mutant.id] for mutant in mutants})


def _brief(survey: Survey, job: Job) -> Job:
    """What the guest needs of the survey."""
    traces = [survey.collection, *survey.tests]
    written = [job["path"], *(job["tests"] if job["suite"] is not None else ())]
    rounds = [rounds_allowed(trace.rounds) for trace in traces]
    return {
        "timeout": seconds_allowed(sum(trace.seconds for trace in traces), job["timeout"]),
        "import_rounds": rounds[0],
        "imported": [path for path in survey.collection.lines if path not in written],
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
    functions = [function_of(name) for name in job["names"]]

    def charge(mutant: Mutant) -> Charge:
        at_import, tests = reach.of(mutant.line)
        holder = bisect_right(statements, mutant.start, key=lambda span: span[0]) - 1
        near = reach.near(mutant.line) if at_import else tests
        return {
            "id": mutant.id,
            "change": _change(mutant),
            "statement": statements[max(holder, 0)],
            "at_import": at_import,
            "tests": [index for index in tests if not survey.tests[index].peeks],
            "likely": list(dict.fromkeys(functions[index] for index in near))[:_LIKELY_KILLERS],
        }

    return [charge(mutant) for mutant in mutants]


def _change(mutant: Mutant) -> tuple[int, int, str]:
    return mutant.start, mutant.end, mutant.replacement


def _verdicts(reply: Reply) -> dict[str, Verdict]:
    return {name: Verdict(verdict) for name, verdict in reply.all("verdict")}


def _unstable(tests: list[str]) -> SuiteRun:
    message = "passed once and then failed, with no change to the code"
    cases = tuple(CaseResult(name, "failed", message) for name in tests)
    error = None if cases else f"collection {message}"
    return SuiteRun(ending="finished", cases=cases, error=error)
