"""Grouping survivors and uncovered mutants, so that one run of the suite confirms several."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from suitesmith.runner.plans import MutantPlan

Group = list[MutantPlan]

_SAMPLE_EVERY, _SAMPLES_PER_STRETCH = 7, 5
_LARGEST_GRID = 200
"""The most mutants in one grid. In larger groups, finding a caught one would take too many runs."""


def fewest_groups(plans: Sequence[MutantPlan]) -> list[Group]:
    """Pack mutants into as few groups as possible, keeping overlapping edits apart.

    Use it for mutants that are unlikely to mask each other, such as those in code that never runs.
    """
    groups: list[Group] = []
    for plan in sorted(plans, key=lambda plan: plan.edit):
        free = (group for group in groups if not _overlap(group[-1], plan))
        if group := next(free, None):
            group.append(plan)
        else:
            groups.append([plan])
    return groups


def survivor_groups(plans: Sequence[MutantPlan]) -> list[Group]:
    """Put each mutant in two groups, like the rows and columns of a grid, or else alone.

    Two mutants can cancel out, such as `count += 2` and `count -= 2`, so no pair shares both its
    groups. Mutants that are near each other in the source share neither. Drawing pairs from one
    pool of groups would save a third of the runs, but then three mutants could hide each other.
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


def _overlap(earlier: MutantPlan, later: MutantPlan) -> bool:
    return earlier.path == later.path and later.mutant.start <= earlier.mutant.end


def share_of_a_run(survivors: float) -> float:
    """Estimate the whole runs that `survivor_groups` needs per survivor: 0.2 for 100."""
    return 2 / math.sqrt(max(survivors, 1))


def sample_of(plans: Sequence[MutantPlan]) -> list[MutantPlan]:
    """Pick every seventh mutant, or all if they are few, to judge first and one at a time."""
    return list(
        plans if len(plans) <= _SAMPLE_EVERY * _SAMPLES_PER_STRETCH else plans[::_SAMPLE_EVERY]
    )


def groups_after_sample(
    plans: Sequence[MutantPlan], caught: Mapping[MutantPlan, bool]
) -> Iterator[Group]:
    """Group the mutants that weren't in the sample.

    Where five consecutive sampled mutants survived, as in a table that no test checks, the mutants
    between them probably survive too, and so share runs. The others run alone.
    """
    size = _SAMPLE_EVERY * _SAMPLES_PER_STRETCH
    stretches = (plans[start : start + size] for start in range(0, len(plans), size))

    def has_survived(stretch: Sequence[MutantPlan]) -> bool:
        sampled = [caught[plan] for plan in stretch if plan in caught]
        return len(sampled) == _SAMPLES_PER_STRETCH and not any(sampled)

    for likely_to_survive, run in itertools.groupby(stretches, key=has_survived):
        rest = [plan for stretch in run for plan in stretch if plan not in caught]
        for start in range(0, len(rest), _LARGEST_GRID):
            part = rest[start : start + _LARGEST_GRID]
            yield from survivor_groups(part) if likely_to_survive else ([plan] for plan in part)
