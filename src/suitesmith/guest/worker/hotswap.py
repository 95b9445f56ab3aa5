"""Turning the imported module into a mutant by giving its functions new code.

That equals importing the mutant as long as the changed statement has not run yet.
"""

import __future__

import gc
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType

from .. import budget
from .target import Change, Target, compile_quietly

Swaps = list[tuple[FunctionType, CodeType]]

_SUSPENDED = {GeneratorType: "gi_code", CoroutineType: "cr_code", AsyncGeneratorType: "ag_code"}
_FUTURE_FLAGS = __future__.annotations.compiler_flag


class Unswappable(Exception):
    """Only a fresh import shows what this mutant does."""


class Swapper:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._functions: defaultdict[int, list[FunctionType]] = defaultdict(list)
        self._suspended = set()
        self._original = cache(self._compile)
        for value in gc.get_objects():
            if type(value) is FunctionType:
                self._functions[id(value.__code__)].append(value)
            elif attribute := _SUSPENDED.get(type(value)):
                self._suspended.add(id(getattr(value, attribute)))

    def swaps(self, change: Change, statement: Sequence[int]) -> Swaps:
        """Each live function of the top-level `statement`, with its code after `change`."""
        source, (start, end), (begin, stop, text) = self._target.original, statement, change
        above = len(re.findall(r"\r\n?|\n", source[:start]))
        old = self._original(above, source[start:end])
        new = self._compile(above, source[start:begin] + text + source[stop:end])
        if self._target.imports > 1 or not _same_shape(old, new):
            raise Unswappable
        if self._target.code is None:  # A test imports it, and will get the mutant then.
            return []
        wanted = {(code.co_name, code.co_firstlineno) for code in _children(old)}
        live = [c for c in _children(self._target.code) if (c.co_name, c.co_firstlineno) in wanted]
        return list(self._pair(live, _children(new)))

    def _compile(self, lines_above: int, statement: str) -> CodeType:
        """Compiling one statement keeps the cost of a mutant apart from the module's size."""
        module = self._target.code
        flags = module.co_flags & _FUTURE_FLAGS if module else 0
        path = module.co_filename if module else self._target.path
        try:
            return compile_quietly("\n" * lines_above + budget.instrument(statement), path, flags)
        except (SyntaxError, ValueError):
            raise Unswappable from None

    def _pair(
        self, old: list[CodeType], new: list[CodeType]
    ) -> Iterator[tuple[FunctionType, CodeType]]:
        if _names(old) != _names(new):
            if any(id(code) in self._functions for parent in old for code in _family(parent)):
                raise Unswappable
            return
        for before, after in zip(old, new, strict=True):
            functions = self._functions.get(id(before), [])
            if id(before) in self._suspended or (
                functions and before.co_freevars != after.co_freevars
            ):
                raise Unswappable
            yield from ((function, after) for function in functions)
            yield from self._pair(_children(before), _children(after))


def _children(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def _family(code: CodeType) -> Iterator[CodeType]:
    yield code
    for child in _children(code):
        yield from _family(child)


def _names(codes: list[CodeType]) -> list[str]:
    return [code.co_name for code in codes]


def _same_shape(old: CodeType, new: CodeType) -> bool:
    """Losing a `yield` or a variable changes a function even where the line never runs."""

    def shapes(root: CodeType) -> dict[str, object]:
        named = (code for code in _family(root) if not code.co_name.startswith("<"))
        return {
            f"{index}:{code.co_qualname}": (code.co_flags, {*code.co_varnames, *code.co_cellvars})
            for index, code in enumerate(named)
        }

    return shapes(old) == shapes(new)
