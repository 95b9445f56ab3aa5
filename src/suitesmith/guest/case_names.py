"""The names of pytest's cases, and matching those of one run with those of another."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate


def function_of(case: str) -> str:
    """A case's name without its parameters."""
    return case.partition("[")[0]


def unneeded_collectors(cases: Iterable[str], needed: Iterable[str]) -> set[str]:
    """The node ids of the files, classes and functions of `cases` that hold no `needed` case."""
    return _collectors(cases) - _collectors(needed) - {""}


def _collectors(cases: Iterable[str]) -> set[str]:
    """For `a.py::TestB::test_c[1]`, these are `a.py`, `a.py::TestB` and `a.py::TestB::test_c`."""
    parts = (case.partition("::") for case in cases)
    functions = {(file, function_of(name)) for file, _, name in parts}
    return {
        node
        for file, name in functions
        for node in accumulate([file, *name.split("::")], "{}::{}".format)
    }


def as_named_in(other_run: Sequence[str], names: Sequence[str]) -> list[str]:
    """What each of `names` is called in the other run.

    A parameter id that contains the time or a random value differs in each run. If a function has
    as many unmatched ids in both runs, they are paired in order.
    """
    lost, gained = _only_in(other_run, names), _only_in(names, other_run)
    renamed = {
        new: old
        for function in gained
        if len(gained[function]) == len(lost[function])
        for new, old in zip(gained[function], lost[function], strict=True)
    }
    return [renamed.get(name, name) for name in names]


def _only_in(names: Sequence[str], others: Sequence[str]) -> defaultdict[str, list[str]]:
    """Group the `names` that aren't in `others` by test function."""
    known, found = set(others), defaultdict(list)
    for name in names:
        if name not in known:
            found[function_of(name)].append(name)
    return found
