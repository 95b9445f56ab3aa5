"""The module under test: getting a mutant of it imported."""

import contextlib
import io
import os
import tokenize
import warnings
from collections.abc import Callable, Iterable, Sequence
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from .. import budget

Change = Sequence[Any]
"""A start, an end, and the text that goes between them."""

_precompiled: dict[str, CodeType] = {}


def compile_quietly(source: str | bytes, path: str, flags: int = 0) -> CodeType:
    with warnings.catch_warnings(action="ignore"):
        code: CodeType = compile(source, path, "exec", flags, dont_inherit=True)
    return code


def precompile(files: Iterable[str]) -> None:
    """Compile modules that no job changes, so that each fork need not."""
    for path in set(map(os.path.abspath, files)) - _precompiled.keys():
        with contextlib.suppress(Exception), open(path, "rb") as file:
            _precompiled[path] = compile_quietly(file.read(), path)


def encoded(source: str) -> bytes:
    """`source` in the encoding that it declares."""
    try:
        return source.encode(tokenize.detect_encoding(io.BytesIO(source.encode()).readline)[0])
    except (SyntaxError, UnicodeError):
        return source.encode()


class Target:
    """Once installed, importing the file at `path` runs `source`, whatever is on disk."""

    def __init__(self, path: str, source: str) -> None:
        self.path = os.path.abspath(path)
        self.original = self.source = source
        self.code: CodeType | None = None
        """What was last imported."""
        self.imports = 0

    def changed(self, change: Change) -> str:
        start, end, text = change
        return self.original[:start] + str(text) + self.original[end:]

    def install(self, before_import: Callable[[], None] = lambda: None) -> None:
        usual, name = SourceFileLoader.exec_module, os.path.basename(self.path)

        def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
            if os.path.basename(loader.path) != name or os.path.realpath(loader.path) != self.path:
                if code := _precompiled.get(loader.path):
                    exec(code, vars(module))
                else:
                    usual(loader, module)
                return
            before_import()
            with warnings.catch_warnings(action="ignore"):
                source = budget.instrument(self.source)
            # Not quietly: the project's settings may make a compiler's warning an error.
            self.code = compile(source, loader.path, "exec", dont_inherit=True)
            self.imports += 1
            exec(self.code, vars(module))

        budget.install()
        SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign, assignment]
