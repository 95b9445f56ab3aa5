"""Applying edits to source text, and importing a graded suite's module from memory."""

import io
import linecache
import os
import tokenize
from collections.abc import Callable, Iterable, Sequence
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

from .. import budget
from .scratch import overwrite

Edit = Sequence[Any]
"""A text replacement: `(path, start, end, new text)`."""

STUB = b"# The code under test is not on disk while a suite is graded.\n"


def edited(sources: dict[str, str], edits: Iterable[Edit]) -> dict[str, str]:
    """Apply `edits`, which must not overlap, and return the new text of each edited file."""
    texts: dict[str, str] = {}
    for path, start, end, replacement in sorted(map(tuple, edits), reverse=True):
        text = texts.get(path, sources[path])
        texts[path] = text[:start] + replacement + text[end:]
    return texts


def encoded(source: str) -> bytes:
    """Encode `source` in the encoding that it declares, or else in UTF-8."""
    try:
        return source.encode(tokenize.detect_encoding(io.BytesIO(source.encode()).readline)[0])
    except (SyntaxError, UnicodeError):
        return source.encode()


class HiddenModule:
    """The module that a graded suite tests. Imports run `source`, while the file holds a stub."""

    def __init__(self, path: str, source: str, *, in_project: bool) -> None:
        self._path, self._in_project = os.path.realpath(path), in_project
        self.source = source
        self.before_import: Callable[[], None] = lambda: None

    def install(self) -> None:
        original, name = SourceFileLoader.exec_module, os.path.basename(self._path)

        def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
            if (
                os.path.basename(loader.path) == name
                and os.path.realpath(loader.path) == self._path
            ):
                self._execute(module, loader.path)
            else:
                original(loader, module)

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
