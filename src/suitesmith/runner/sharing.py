"""Grouping survivors and uncovered mutants, so that one run of the suite confirms several."""

import math
from collections import defaultdict
from collections.abc import Sequence

from suitesmith.runner.plans import Plan

Group = list[Plan]


def uncovered_groups(plans: Sequence[Plan]) -> list[Group]:
    """As few groups as overlapping edits allow. Code that never runs can't mask other code."""
    groups: list[Group] = []
    for plan in sorted(plans, key=lambda plan: plan.edit):
        free = (group for group in groups if not _overlap(group[-1], plan))
        if group := next(free, None):
            group.append(plan)
        else:
            groups.append([plan])
    return groups


def survivor_groups(plans: Sequence[Plan]) -> list[Group]:
    """Each mutant is in two groups, as in the rows and columns of a grid, or else alone.

    Two mutants can cancel out, such as `count += 2` and `count -= 2`, so no two meet twice. Those
    that lie near each other in the source don't meet at all.
    """
    ordered, width = sorted(plans, key=lambda plan: plan.edit), math.isqrt(len(plans)) + 1
    rows: defaultdict[int, Group] = defaultdict(list)
    columns: defaultdict[int, Group] = defaultdict(list)
    alone: list[Group] = []
    for place, plan in enumerate(ordered):
        far = ordered[place + width - 1 : place + width]
        if far and _overlap(plan, far[0]):
            alone.append([plan])
        else:
            lap, row = divmod(place, width)
            rows[row].append(plan)
            columns[(row + lap) % width].append(plan)
    groups = [*rows.values(), *columns.values(), *alone]
    return groups if len(groups) < len(plans) else [[plan] for plan in plans]


def _overlap(earlier: Plan, later: Plan) -> bool:
    return earlier.path == later.path and later.mutant.start <= earlier.mutant.end


def share_of_a_run(survivors: float) -> float:
    """The cost of `survivor_groups` for each survivor, as a fraction of one whole run."""
    return 2 / math.sqrt(max(survivors, 1))
