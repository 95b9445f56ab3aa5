"""Hill climbing under `max_cases`: varying each chosen case so that it achieves more goals."""

from ..run.executor import Execution
from .choice import Goal
from .selection import Selection

_VARIATIONS = 40
"""How many variations of one case to try before picking a case again."""


def pack(selection: Selection, effort: float) -> None:
    explorer, executor, chosen = selection.explorer, selection.executor, selection.chosen
    everything = {~mutant for mutant in selection.mutants} | selection.features
    limit = executor.work + effort
    while executor.work < limit:
        at = explorer.rng.randrange(len(chosen))
        wanted = everything - selection.achieved(without=chosen[at])
        best, score = chosen[at].execution, selection.score_of(chosen[at].goals & wanted)
        for _ in range(_VARIATIONS):
            stays = explorer.inputs.chance(0.85)
            parent = best if stays else explorer.rng.choice(explorer.archive.kept)
            if not (execution := explorer.attempt(explorer.vary(parent))):
                continue
            new_score = _score_if_at_least(selection, execution, wanted, score)
            is_short = len(repr(execution.case)) <= len(repr(best.case)) + 2
            is_better = new_score > score or (new_score == score and is_short)
            if is_better and not explorer.why_unusable(execution):
                best, score = execution, new_score
        if best is not chosen[at].execution:
            chosen[at] = selection.assess(best)
    selection.assign_required_goals()


def _score_if_at_least(
    selection: Selection, execution: Execution, wanted: set[Goal], threshold: float
) -> float:
    """Score the `wanted` goals that the case achieves. Return 0 early if below `threshold`."""
    executor = selection.executor
    reached = [m for m in selection.mutants if ~m in wanted and executor.reaches(execution, m)]
    goals = {~mutant for mutant in reached} | (wanted & execution.direct)
    upper_bound = selection.score_of(goals)
    for mutant in reached:
        if upper_bound < threshold - 1e-6:
            return 0
        if not executor.kills(execution, mutant):
            goals.remove(~mutant)
            upper_bound -= 1
    return selection.score_of(goals)
