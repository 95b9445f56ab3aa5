"""How the project's modules get imported in a worker: from disk, or from memory when graded."""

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
"""A file, a start, an end, and the text that goes between them."""

STUB = b"# The code under test is not on disk while a suite is graded.\n"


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


class HiddenModule:
    """The module under a graded suite. Importing it runs `source`, while the disk holds a stub."""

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
