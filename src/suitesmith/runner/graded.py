"""Judging mutants against a suite given as text: in one process where safe, else by forking."""

from collections.abc import Sequence

from msgspec import convert

from suitesmith.mutants import parse
from suitesmith.mutants.text import Text
from suitesmith.records.mutant import Judgement, Mutant, Verdict
from suitesmith.records.run import SuiteRun
from suitesmith.records.task import Task
from suitesmith.runner.baseline import BaselineTrace
from suitesmith.runner.jobs import Ask, Job, suite_run
from suitesmith.runner.judging import MutationRun, Team, judge_all
from suitesmith.runner.purity import is_self_contained
from suitesmith.runner.reach import Reach


def judge_graded_suite(team: Team, task: Task, job: Job, mutants: Sequence[Mutant]) -> MutationRun:
    found: dict[str, Judgement] = {}
    stands_alone = task.project is None and "." not in task.module
    if stands_alone and is_self_contained(task.source, job["suite"], task.module):
        baseline, found = _in_process(team.workers[0], task, job, mutants)
        if baseline.reason is not None or len(found) == len(mutants):
            return MutationRun(baseline, found)
    run = judge_all(team, job, [mutant for mutant in mutants if mutant.id not in found])
    if run.baseline.reason is not None:
        return run
    found |= run.judgements
    return MutationRun(run.baseline, {mutant.id: found[mutant.id] for mutant in mutants})


def _in_process(
    ask: Ask, task: Task, job: Job, mutants: Sequence[Mutant]
) -> tuple[SuiteRun, dict[str, Judgement]]:
    """Run the mutants in one process, restarting the job whenever one crashes it.

    Returns the baseline and the judgements by id. A mutant that is missing there needs a fork.
    """
    found: dict[str, Judgement] = {}
    waiting = list(mutants)
    while True:
        edits = [(task.path, m.start, m.end, m.replacement) for m in waiting]
        reply = ask(job | {"kind": "direct", "edits": edits})
        if not reply.all("passed"):
            return suite_run(reply), {}
        baseline = SuiteRun(ending="finished", cases=suite_run(reply).cases)
        if reply.all("retract") or not (begun := len(reply.all("begin"))):
            return baseline, {}
        results = convert(reply.all("result"), list[Judgement])
        if reply.ending == "timed_out" and len(results) < begun:
            results.append(Judgement(Verdict.TIMED_OUT))
        found |= {mutant.id: result for mutant, result in zip(waiting, results, strict=False)}
        if not (waiting := waiting[begun:]):
            break
    trace = convert(reply.all("trace")[0], BaselineTrace)
    reach = Reach(trace, [], task.path, parse(task.source), Text(task.source))
    for mutant in mutants:
        survived = mutant.id in found and found[mutant.id].verdict is Verdict.SURVIVED
        if survived and not reach.of(mutant.line).at_import:
            found[mutant.id] = Judgement(Verdict.NOT_COVERED)
    return baseline, found
