from collections import Counter
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from suitesmith.records.mutant import Mutant
from suitesmith.runner.plans import MutantPlan
from suitesmith.runner.sharing import fewest_groups, survivor_groups

SPANS = st.lists(st.tuples(st.integers(0, 200), st.sampled_from([0, 1, 2, 90])), max_size=60)


def plans_at(spans):
    mutants = [Mutant("", "", 1, start, start + length, "") for start, length in spans]
    return [MutantPlan("m.py", mutant, None, None, None, None, None, False) for mutant in mutants]


def pairs(groups):
    return [frozenset(pair) for group in groups for pair in combinations(group, 2)]


def are_apart(pair):
    first, second = sorted(pair, key=lambda plan: plan.edit)
    return first.mutant.end < second.mutant.start


@given(SPANS)
def test_a_survivor_runs_alone_or_twice_among_different_others(spans):
    groups = survivor_groups(plans := plans_at(spans))
    runs = Counter(plan for group in groups for plan in group)
    assert all(runs[plan] == 2 or [plan] in groups for plan in plans)
    assert len(set(pairs(groups))) == len(pairs(groups))
    assert all(map(are_apart, pairs(groups)))


@given(SPANS)
def test_each_uncovered_mutant_runs_once_among_edits_that_it_does_not_touch(spans):
    groups = fewest_groups(plans := plans_at(spans))
    assert Counter(plan for group in groups for plan in group) == Counter(plans)
    assert all(map(are_apart, pairs(groups)))
