"""Adding a few cases beyond the goals, since mutants only sample the faults that code can have.

They cover both sides of each boundary, the usual edge cases, and goals that only one case achieves.
"""

import math
from collections import Counter

from ...values.comparing import same
from ..explore.plainness import TIERS
from ..generators import traits
from ..run.executor import Execution
from .choice import Choice
from .options import without_needless_options
from .selection import Selection
from .simplifying import Simplifier
from .vetting import is_readable

_NOISY_TRAITS = ("padded", "varied", "large", "many", "repeats")
"""Prefixes of the edge-case labels that don't justify a test of their own in a file for people."""


def add_extra_cases(
    selection: Selection, simplifier: Simplifier, limit: int, *, plain: bool
) -> None:
    """Add cases up to `limit` in all. With `plain`, add only readable ones with ordinary inputs."""
    explorer, archive, chosen = selection.explorer, selection.explorer.archive, selection.chosen
    if len({repr(execution.outcome) for execution in (*archive.kept, *archive.recent)}) == 1:
        return  # Every input gives the same outcome.
    plainest = min((selection.reading_cost(each.execution) for each in chosen), default=0)
    oddest = plainest + TIERS[0] if plain else math.inf

    def is_presentable(execution: Execution) -> bool:
        return (
            is_readable(execution, explorer)
            and without_needless_options(execution, explorer) is execution
        )

    recent = [each for each in list(archive.recent)[-8:] if not explorer.why_unusable(each)]
    candidates = [
        each
        for each in (*selection.candidates, *map(selection.assess, recent))
        if not each.execution.raises and selection.reading_cost(each.execution) <= oddest
        if not plain or is_presentable(each.execution)
    ]

    def repeat(times: int, limit: int) -> None:
        """Add cases for the goals that at most `times` of the chosen cases achieve."""
        while len(chosen) < limit:
            counts = Counter(goal for choice in chosen for goal in choice.goals)
            wanted = {goal for each in candidates for goal in each.goals if counts[goal] <= times}
            if not (best := selection.best(candidates, wanted)):
                return
            candidates.remove(best)
            best.required_goals = best.goals if times else best.goals & wanted
            simplifier.simplify(best, chosen[0].execution.case)
            if all(repr(best.execution.case) != repr(other.execution.case) for other in chosen):
                chosen.append(best)

    repeat(0, limit)
    if not plain:  # To a reader, a second case for the same goals is a duplicate.
        repeat(1, min(limit, len(chosen) + 1))
    for trait, execution in archive.by_trait.items():
        is_shown = any(trait in traits(choice.execution.case[-1]) for choice in chosen)
        is_noise = selection.reading_cost(execution) > oddest
        if plain:
            is_repeat = any(same(execution.outcome, each.execution.outcome) for each in chosen)
            is_noise |= (
                is_repeat or trait.startswith(_NOISY_TRAITS) or not is_presentable(execution)
            )
        if len(chosen) < limit and not (is_shown or is_noise or explorer.why_unusable(execution)):
            chosen.append(Choice(execution, selection.assess(execution).goals, set(), trait))
    if not plain:
        repeat(1, limit)
