"""Snapshots: quick copies of values, which match exactly when a test would find them equal."""

from collections.abc import Callable
from typing import Any

from .expectation import MAX_LENGTH
from .forms import form_of
from .forms.base import MAX_DEPTH, TooLarge
from .forms.numbers import is_close


def snapshot(value: Any, is_ours: Callable[[type], bool]) -> Any:
    """Copy `value` for comparison, or raise `TooLarge` or `Opaque`.

    `is_ours` says whether a class belongs to the code under test, so that a mutant may redefine it.
    """
    return _SnapshotCopier(is_ours).copy(value)


def same(first: Any, second: Any) -> bool:
    """Whether two snapshots are equal, with a tolerance for floats."""
    try:
        if first == second:
            return True
    except Exception:  # A value's own `==` may fail.
        return False
    # `isinstance` would also accept a proxy whose `__class__` claims to be a number.
    if issubclass(type(first), float) and issubclass(type(second), float | int):
        return is_close(first, second)
    if type(first) is not type(second) or not isinstance(first, list | tuple | dict):
        return False
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(same(first[k], second[k]) for k in first)
    return len(first) == len(second) and all(map(same, first, second))


class _SnapshotCopier:
    def __init__(self, is_ours: Callable[[type], bool]) -> None:
        self.is_ours = is_ours
        self.room = MAX_LENGTH // 2
        self._depth = 0

    def copy(self, value: Any) -> Any:
        form = form_of(value)
        self.room -= form.width
        if self.room < 0 or self._depth > MAX_DEPTH:
            raise TooLarge
        self._depth += 1
        copied = form.snapshot(value, self)
        self._depth -= 1
        return copied

    def key(self, value: Any) -> Any:
        copied = self.copy(value)
        is_atom = copied is None or isinstance(copied, str | bytes | int | float | complex)
        return copied if is_atom else repr(copied)
