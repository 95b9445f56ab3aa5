"""Which mutants each sampled call kills, found by execution."""

from collections import Counter
from collections.abc import Mapping, Sequence

from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.runner import Runner

Kills = Mapping[str, frozenset[str]]
"""Maps a call's text to the ids of the mutants that it kills."""


def kills_by_call(
    runner: Runner, task: Task, calls: Sequence[str], mutants: Sequence[Mutant]
) -> Kills:
    """Run the calls on the mutants, restarting whenever a call or a mutant ends the process.

    A call kills nothing if it crashes, is slow, or gives a different result each time.
    """
    found: dict[str, set[str]] = {call: set() for call in calls}
    live, waiting = list(found), list(mutants)
    while live and waiting:
        payload = {
            "module": task.module,
            "source": task.source,
            "calls": live,
            "changes": [(mutant.start, mutant.end, mutant.replacement) for mutant in waiting],
        }
        if not (events := runner.call(task, "suitesmith.guest.calls:kills", payload).events):
            break  # The module can't be imported.
        # Events: "loaded", a usable flag per call, then per mutant its killers' indices in `live`.
        usable, killers = events[1 : 1 + len(live)], events[1 + len(live) :]
        for mutant, indices in zip(waiting, killers, strict=False):
            for index in indices:
                found[live[index]].add(mutant.id)
        if len(usable) == len(live):  # If a mutant ended the process, resume after it.
            waiting = waiting[len(killers) + 1 :]
        # Drop the unusable calls, and the first with no event: that call ended the process.
        live = [c for c, ok in zip(live, usable, strict=False) if ok] + live[len(usable) + 1 :]
    return {call: frozenset(ids) for call, ids in found.items()}


def credits(calls: Sequence[str | None], kills: Kills, mutants: int) -> list[float]:
    """Split the calls' joint mutation score among them. None stands for a sample that is no call.

    A mutant is shared equally among the calls that kill it, which is their Shapley value. So a rare
    kill is worth more than a common one, and duplicate calls together earn what one would.
    """
    killed = [sorted(kills.get(call or "", ())) for call in calls]
    killers = Counter(mutant for ids in killed for mutant in ids)
    return [sum(1 / killers[mutant] for mutant in ids) / max(mutants, 1) for ids in killed]


def cover(kills: Kills) -> list[str]:
    """Pick a few calls that keep every kill: a greedy set cover, the shorter call on a tie."""
    left, chosen = set[str]().union(*kills.values()), []
    while left:
        chosen.append(max(kills, key=lambda call: (len(kills[call] & left), -len(call))))
        left -= kills[chosen[-1]]
    return chosen
