"""Working with pytest node ids, and matching the ids of one run with those of another."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate


def function_of(case: str) -> str:
    """Strip the parameters from a node id: `test_a[1]` gives `test_a`."""
    return case.partition("[")[0]


def unneeded_collectors(cases: Iterable[str], needed: Iterable[str]) -> set[str]:
    """Find the node ids of the files, classes and functions that hold no `needed` case."""
    return _collectors(cases) - _collectors(needed) - {""}


def _collectors(cases: Iterable[str]) -> set[str]:
    """List parent ids: `a.py::B::test_c[1]` gives `a.py`, `a.py::B` and `a.py::B::test_c`."""
    parts = (case.partition("::") for case in cases)
    functions = {(file, function_of(name)) for file, _, name in parts}
    return {
        node
        for file, name in functions
        for node in accumulate([file, *name.split("::")], "{}::{}".format)
    }


def as_named_in(other_run: Sequence[str], names: Sequence[str]) -> list[str]:
    """Translate each of `names` to the same test's name in `other_run`.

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
