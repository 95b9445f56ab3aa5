"""Making folder listings deterministic, since their order differs between file systems."""

import os
from collections.abc import Callable, Iterator
from typing import Any, Self

from .accesses import Setter, replace_in_os


def order_listings(is_reversed: Callable[[], bool], replace: Setter = setattr) -> None:
    """Sort folder listings by name, in reverse while `is_reversed()`. Affects `walk` and `glob`."""
    real_listdir, real_scandir = os.listdir, os.scandir

    def listdir(path: Any = None) -> list[Any]:
        return sorted(real_listdir(path), reverse=is_reversed())

    def scandir(path: Any = None) -> _Entries:
        entries = sorted(real_scandir(path), key=lambda entry: entry.name, reverse=is_reversed())
        return _Entries(iter(entries))

    replace_in_os("listdir", listdir, replace)
    replace_in_os("scandir", scandir, replace)


class _Entries(Iterator[Any]):
    """A replacement for the iterator that `os.scandir` returns, which is a context manager too."""

    def __init__(self, entries: Iterator[Any]) -> None:
        self._entries = entries

    def __next__(self) -> Any:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def close(self) -> None:
        pass
