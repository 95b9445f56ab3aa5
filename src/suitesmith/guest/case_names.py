"""The names of pytest's cases, and matching those of one run with those of another."""

from collections import defaultdict
from collections.abc import Sequence


def function_of(case: str) -> str:
    """A case's name without its parameters."""
    return case.partition("[")[0]


def as_named_in(other_run: Sequence[str], names: Sequence[str]) -> list[str]:
    """What each of `names` is called in the other run.

    An id that holds the time or a random value is new in each run. Where a function has lost as
    many ids as it has gained, they are matched in order.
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
    """By function, those of `names` that `others` lack."""
    known, found = set(others), defaultdict(list)
    for name in names:
        if name not in known:
            found[function_of(name)].append(name)
    return found
