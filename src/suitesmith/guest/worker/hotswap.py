"""Applying a mutant without a new import, by replacing the code objects of live functions."""

import __future__

import gc
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType
from typing import Any
from weakref import WeakSet

from .. import budget
from .compiling import compile_quietly

Swaps = list[tuple[FunctionType, CodeType]]

_CODE_OF = {
    FunctionType: "__code__",
    GeneratorType: "gi_code",
    CoroutineType: "cr_code",
    AsyncGeneratorType: "ag_code",
}
_FUTURE_FLAGS = __future__.annotations.compiler_flag
_unfrozen_objects = gc.get_objects  # Before `unfreeze_on_gc_calls` wraps it.


class LiveCode:
    """An index of the target files' live functions, generators and coroutines, by first line."""

    def __init__(self, targets: Iterable[str]) -> None:
        paths = {os.path.realpath(path): path for path in targets}
        self._target_at = cache(lambda filename: paths.get(os.path.realpath(filename)))
        self._holders: defaultdict[tuple[str, int], WeakSet[Any]] = defaultdict(WeakSet)

    def update(self) -> None:
        """Index the functions and generators made since the last update."""
        for value in _unfrozen_objects():
            if attribute := _CODE_OF.get(type(value)):
                code = getattr(value, attribute)
                if path := self._target_at(code.co_filename):
                    self._holders[path, code.co_firstlineno].add(value)
        gc.freeze()  # Hide these objects from the next update, and from each fork's collector.

    def swaps(self, path: str, lines: range, before: str, after: str) -> Swaps | None:
        """List the `(function, new code)` pairs that change the source `before` to `after`.

        Returns None if swapping would not give exactly the mutant, which then needs an import.
        """
        holders = [value for line in lines for value in self._holders.get((path, line), ())]
        live = [getattr(value, _CODE_OF[type(value)]) for value in holders]
        if not live:
            return None
        filename, flags = live[0].co_filename, live[0].co_flags & _FUTURE_FLAGS
        try:
            old, new = _compile(before, filename, flags), _compile(after, filename, flags)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
        if _shapes(old) != _shapes(new):
            return None
        counterparts, swaps = dict(_pairs(old, new)), []
        for value, code in zip(holders, live, strict=True):
            # A missing counterpart means that an import hook rewrote the live code.
            changed = counterparts.get(code)
            if changed is None or changed.co_freevars != code.co_freevars:
                return None
            if changed != code:
                if type(value) is not FunctionType:
                    return None
                swaps.append((value, changed))
        return swaps


@lru_cache(maxsize=16)
def _compile(source: str, filename: str, flags: int) -> CodeType:
    return compile_quietly(budget.instrument(source), filename, flags)


def _children(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def _pairs(old: CodeType, new: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
    """Pair each code object in `old` with its counterpart in `new`, where that is unambiguous."""
    yield old, new
    before, after = _children(old), _children(new)
    if [code.co_name for code in before] == [code.co_name for code in after]:
        for pair in zip(before, after, strict=True):
            yield from _pairs(*pair)


def _shapes(code: CodeType) -> list[object]:
    """List each function's name, flags and variables, which a hot swap must not change.

    Losing a `yield` or a variable changes a function even where the line never runs.
    """
    own = code.co_qualname, code.co_flags, {*code.co_varnames, *code.co_cellvars}
    inner = [shape for child in _children(code) for shape in _shapes(child)]
    return inner if code.co_name.startswith("<") else [own, *inner]
