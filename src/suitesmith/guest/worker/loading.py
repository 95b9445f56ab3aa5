"""How the project's modules get imported in a worker: from disk, or from memory when graded."""

import contextlib
import io
import linecache
import os
import tokenize
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from types import CodeType, ModuleType
from typing import Any

from .. import budget
from .scratch import overwrite

Edit = Sequence[Any]
"""A file, a start, an end, and the text that goes between them."""

STUB = b"# The code under test is not on disk while a suite is graded.\n"

_precompiled: dict[tuple[str, bytes], CodeType] = {}


def edited(sources: dict[str, str], edits: Iterable[Edit]) -> dict[str, str]:
    """The new text of each file that `edits` touch. They must not overlap."""
    texts: dict[str, str] = {}
    for path, start, end, replacement in sorted(map(tuple, edits), reverse=True):
        text = texts.get(path, sources[path])
        texts[path] = text[:start] + replacement + text[end:]
    return texts


def encoded(source: str) -> bytes:
    """`source` in the encoding that it declares."""
    try:
        return source.encode(tokenize.detect_encoding(io.BytesIO(source.encode()).readline)[0])
    except (SyntaxError, UnicodeError):
        return source.encode()


def compile_quietly(source: str | bytes, path: str, flags: int = 0) -> CodeType:
    with warnings.catch_warnings(action="ignore"):
        code: CodeType = compile(source, path, "exec", flags, dont_inherit=True)
    return code


def precompile(files: Iterable[str], targets: Iterable[str]) -> None:
    """Compile the project's modules once, so that no fork need do so for one that is unchanged."""
    bounded = set(targets)
    _precompiled.clear()
    for file in files:
        with contextlib.suppress(Exception), open(file, "rb") as opened:
            path, data = os.path.abspath(file), opened.read()
            _precompiled[path, data] = _compile_file(path, data, file in bounded)


@lru_cache(maxsize=4096)
def _compile_file(path: str, data: bytes, bounded: bool) -> CodeType:
    return compile_quietly(budget.instrument(decode_source(data)) if bounded else data, path)


def bound_loops(targets: Iterable[str]) -> None:
    """From now on, the `while` loops of these files count against the budget when imported."""
    usual, paths = SourceFileLoader.source_to_code, set(map(os.path.realpath, targets))

    def source_to_code(loader: Any, data: Any, path: Any, *more: Any, **options: Any) -> Any:
        if type(loader) is SourceFileLoader and type(data) is bytes:  # Else it is an import hook.
            if code := _precompiled.get((path, data)):
                return code
            if os.path.realpath(path) in paths:
                data = budget.instrument(decode_source(data))
        return usual(loader, data, path, *more, **options)

    budget.install()
    SourceFileLoader.source_to_code = source_to_code  # type: ignore[method-assign, assignment]


class HiddenModule:
    """The module under a graded suite. Importing it runs `source`, while the disk holds a stub."""

    def __init__(self, path: str, source: str, *, in_project: bool) -> None:
        self._path, self._in_project = os.path.realpath(path), in_project
        self.source = source
        self.before_import: Callable[[], None] = lambda: None

    def install(self) -> None:
        usual, name = SourceFileLoader.exec_module, os.path.basename(self._path)

        def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
            if (
                os.path.basename(loader.path) == name
                and os.path.realpath(loader.path) == self._path
            ):
                self._execute(module, loader.path)
            else:
                usual(loader, module)

        budget.install()
        overwrite(self._path, STUB)
        SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign, assignment]

    def _execute(self, module: ModuleType, path: str) -> None:
        self.before_import()
        # Keep compiler warnings: the project's settings may make them errors.
        code = compile(budget.instrument(self.source), path, "exec", dont_inherit=True)
        if not self._in_project:
            exec(code, vars(module))
            return
        overwrite(self._path, encoded(self.source))  # Decorators may read their own source.
        try:
            exec(code, vars(module))
        finally:
            overwrite(self._path, STUB)
            linecache.cache.pop(path, None)
