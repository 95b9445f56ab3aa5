"""Telling the project's own code from that of libraries."""

import ast
import functools
import os
import sys
import tokenize
import warnings
from types import ModuleType
from typing import Any


class Project:
    """The module under test, its package, and whatever else was loaded from the working folder."""

    def __init__(self, module: ModuleType, root: str) -> None:
        self.module, self.root = module, root
        self.package = module.__name__.partition(".")[0]
        self._owned: dict[str, bool] = {}

    def has_module(self, name: str) -> bool:
        if name not in self._owned:
            file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
            inside = str(file).startswith(self.root + os.sep)
            self._owned[name] = inside or name.partition(".")[0] == self.package
        return self._owned[name]

    def defines(self, value: Any) -> bool:
        """Whether a class or a function is the project's own."""
        return self.has_module(str(getattr(value, "__module__", "")))

    def modules(self) -> list[ModuleType]:
        """Those that are loaded, but for tests."""
        names = (name for name in list(sys.modules) if self.has_module(name))
        return [
            sys.modules[name]
            for name in names
            if name == self.module.__name__
            or not name.rpartition(".")[2].startswith(("test_", "conftest"))
        ]


@functools.cache
def tree_of(module: ModuleType) -> ast.Module | None:
    try:
        with tokenize.open(module.__file__ or "") as text, warnings.catch_warnings(action="ignore"):
            return ast.parse(text.read())
    except (OSError, SyntaxError, ValueError, AttributeError):
        return None
