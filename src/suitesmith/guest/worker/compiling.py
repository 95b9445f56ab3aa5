"""Compiling each module once for all of a worker's forks, since they don't write `.pyc` files."""

import contextlib
import os
import warnings
from collections.abc import Iterable
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from types import CodeType
from typing import Any

from .. import budget

_cache: dict[tuple[str, bool], tuple[bytes, CodeType]] = {}
"""The compile cache: (path, whether loops are limited) -> (file content, code object)."""


def compile_quietly(source: str | bytes, path: str, flags: int = 0) -> CodeType:
    with warnings.catch_warnings(action="ignore"):
        code: CodeType = compile(source, path, "exec", flags, dont_inherit=True)
    return code


def precompile(files: Iterable[str], bounded: Iterable[str] = ()) -> None:
    """Add new and changed `files` to the compile cache. `bounded` files get loop limits."""
    limited = set(map(os.path.abspath, bounded))
    for path in map(os.path.abspath, files):
        with contextlib.suppress(Exception), open(path, "rb") as file:
            data, key = file.read(), (path, path in limited)
            if key not in _cache or _cache[key][0] != data:
                _cache[key] = (
                    data,
                    compile_quietly(_with_loop_limits(data) if key[1] else data, path),
                )


def use_precompiled(bounded: Iterable[str] = ()) -> list[str]:
    """In a fork, make imports use the compile cache. Returns a list that will collect the misses.

    From now on, the `while` loops of the `bounded` files count against the budget.
    """
    original, limited = SourceFileLoader.source_to_code, set(map(os.path.realpath, bounded))
    compiled: list[str] = []

    def source_to_code(loader: Any, data: Any, path: Any, *more: Any, **options: Any) -> Any:
        if type(loader) is not SourceFileLoader or type(data) is not bytes:  # An import hook.
            return original(loader, data, path, *more, **options)
        is_bounded = bool(limited) and os.path.realpath(path) in limited
        content, code = _cache.get((path, is_bounded), (None, None))
        if content != data:
            code = original(
                loader, _with_loop_limits(data) if is_bounded else data, path, *more, **options
            )
            compiled.append(str(path))
        return code

    SourceFileLoader.source_to_code = source_to_code  # type: ignore[method-assign, assignment]
    return compiled


def _with_loop_limits(data: bytes) -> str:
    return budget.instrument(decode_source(data))
