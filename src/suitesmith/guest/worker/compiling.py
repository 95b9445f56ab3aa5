"""Compiling each module once for all of a worker's forks, since none may save bytecode."""

import contextlib
import os
import warnings
from collections.abc import Iterable
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from types import CodeType
from typing import Any

from .. import budget

_ready: dict[tuple[str, bool], tuple[bytes, CodeType]] = {}
"""The compile cache: (path, whether loops are limited) -> (file content, code object)."""


def compile_quietly(source: str | bytes, path: str, flags: int = 0) -> CodeType:
    with warnings.catch_warnings(action="ignore"):
        code: CodeType = compile(source, path, "exec", flags, dont_inherit=True)
    return code


def precompile(files: Iterable[str], bounded: Iterable[str] = ()) -> None:
    """In the worker itself, compile those of `files` that are new or have changed."""
    limited = set(map(os.path.abspath, bounded))
    for path in map(os.path.abspath, files):
        with contextlib.suppress(Exception), open(path, "rb") as file:
            data, key = file.read(), (path, path in limited)
            if key not in _ready or _ready[key][0] != data:
                _ready[key] = data, compile_quietly(_bounded(data) if key[1] else data, path)


def use_precompiled(bounded: Iterable[str] = ()) -> list[str]:
    """In a fork, make imports use the compile cache. Returns a list that gathers the misses.

    From now on, the `while` loops of the `bounded` files count against the budget.
    """
    usual, limited = SourceFileLoader.source_to_code, set(map(os.path.realpath, bounded))
    compiled: list[str] = []

    def source_to_code(loader: Any, data: Any, path: Any, *more: Any, **options: Any) -> Any:
        if type(loader) is not SourceFileLoader or type(data) is not bytes:  # An import hook.
            return usual(loader, data, path, *more, **options)
        is_bounded = bool(limited) and os.path.realpath(path) in limited
        content, code = _ready.get((path, is_bounded), (None, None))
        if content != data:
            code = usual(loader, _bounded(data) if is_bounded else data, path, *more, **options)
            compiled.append(str(path))
        return code

    SourceFileLoader.source_to_code = source_to_code  # type: ignore[method-assign, assignment]
    return compiled


def _bounded(data: bytes) -> str:
    return budget.instrument(decode_source(data))
