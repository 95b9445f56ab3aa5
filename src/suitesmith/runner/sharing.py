"""Which mutants may share a run of the whole suite."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from suitesmith.runner.plans import Plan

Group = list[Plan]


def uncovered_groups(plans: Sequence[Plan]) -> list[Group]:
    """As few groups as overlapping edits allow. Code that never runs can't mask other code."""
    groups: list[Group] = []
    for plan in sorted(plans, key=lambda plan: plan.edit):
        path, start, *_ = plan.edit
        free = (g for g in groups if (g[-1].path, g[-1].mutant.end) < (path, start))
        if group := next(free, None):
            group.append(plan)
        else:
            groups.append([plan])
    return groups


def survivor_groups(plans: Sequence[Plan]) -> list[Group]:
    """Each mutant is in two groups, as in the rows and columns of a grid, or else alone.

    Two mutants can cancel out, such as `count += 2` and `count -= 2`, so no two meet twice. Nor do
    two of one function meet at all.
    """
    if not plans:
        return []
    most_in_one = max(Counter(plan.function for plan in plans).values())
    width = max(math.isqrt(len(plans) - 1) + 1, most_in_one + 1)
    rows: defaultdict[int, Group] = defaultdict(list)
    columns: defaultdict[int, Group] = defaultdict(list)
    # A function's mutants are neighbours, so they fall in different rows and different columns.
    for place, plan in enumerate(sorted(plans, key=lambda plan: plan.function)):
        lap, row = divmod(place, width)
        rows[row].append(plan)
        columns[(row + lap) % width].append(plan)
    groups = [*rows.values(), *columns.values()]
    return groups if len(groups) < len(plans) else [[plan] for plan in plans]


def share_of_a_run(survivors: float) -> float:
    """The part of one whole run that `survivor_groups` costs for each of so many."""
    return 2 / math.sqrt(max(survivors, 1))
