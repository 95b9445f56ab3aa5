"""Telling the project's own code from that of libraries."""

import ast
import functools
import os
import re
import sys
import tokenize
import warnings
from types import BuiltinFunctionType, FrameType, FunctionType, ModuleType
from typing import Any

from ...values.expectation import Expectation

_FUNCTIONS = (FunctionType, BuiltinFunctionType)


class LoadedProject:
    """The module under test, its package, and whatever else was loaded from the working folder."""

    def __init__(self, module: ModuleType, root: str) -> None:
        self.module, self.root = module, root
        self.package = module.__name__.partition(".")[0]
        self._owned: dict[str, bool] = {}

    def name_for(self, value: object) -> Expectation | None:
        """Find the name by which a test can refer to `value`, such as `DEFAULT` or `json.loads`."""
        return self._names.get(id(value), (None, None))[1]

    @functools.cached_property
    def _names(self) -> dict[int, tuple[object, Expectation]]:
        """Index the module's public values by `id`, keeping them alive so no id is reused."""
        found: dict[int, tuple[object, Expectation]] = {}
        for name, held in vars(self.module).items():
            if name.startswith(("_", "test")):
                continue
            members = [(name, held, f"from {self.module.__name__} import {name}")]
            if type(held) is ModuleType and held.__name__ == name:
                functions = (item for item in vars(held).items() if type(item[1]) in _FUNCTIONS)
                members = [
                    (f"{name}.{k}", v, f"import {name}") for k, v in functions if k[0] != "_"
                ]
            elif type(held) is type and self.defines(held):
                static = (item for item in vars(held).items() if type(item[1]) is staticmethod)
                members += [
                    (f"{name}.{k}", v.__func__, members[0][2]) for k, v in static if k[0] != "_"
                ]
            for text, value, statement in members:
                found.setdefault(id(value), (value, Expectation(text, (statement,), operator="is")))
        return found

    @functools.cached_property
    def words(self) -> set[str]:
        """Every word in the module's source, except in comments."""
        tree = tree_of(self.module)
        return set(re.findall(r"\w+", ast.unparse(tree))) if tree else set()

    def has_module(self, name: str) -> bool:
        if name not in self._owned:
            file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
            inside = str(file).startswith(self.root + os.sep)
            self._owned[name] = inside or name.partition(".")[0] == self.package
        return self._owned[name]

    def has_frame(self, frame: FrameType) -> bool:
        return self.has_module(module_name_of(frame))

    def is_private_import(self, statement: str) -> bool:
        """Whether `statement` imports a library's private name, which any release may move."""
        module = statement.split()[1]
        return not self.has_module(module) and bool(re.search(r"[ .]_(?!_)", statement))

    def defines(self, value: Any) -> bool:
        """Whether a class or a function is defined in the project."""
        return self.has_module(str(getattr(value, "__module__", "")))

    def nearby_modules(self) -> list[ModuleType]:
        """List the module under test, then the project's modules that it imports from."""
        names = [self.module.__name__]
        for value in list(vars(self.module).values()):
            if type(value) is FunctionType or issubclass(type(value), type | ModuleType):
                names.append(value.__name__ if isinstance(value, ModuleType) else value.__module__)
        loaded = (name for name in dict.fromkeys(names) if name in sys.modules)
        return [sys.modules[name] for name in loaded if self.has_module(name)]

    def modules(self) -> list[ModuleType]:
        """List the project's loaded modules, except its tests and conftest.py files."""
        names = (name for name in list(sys.modules) if self.has_module(name))
        return [
            sys.modules[name]
            for name in names
            if name == self.module.__name__
            or not name.rpartition(".")[2].startswith(("test_", "conftest"))
        ]


def module_name_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


@functools.cache
def tree_of(module: ModuleType) -> ast.Module | None:
    try:
        with tokenize.open(module.__file__ or "") as text, warnings.catch_warnings(action="ignore"):
            return ast.parse(text.read())
    except (OSError, SyntaxError, ValueError, AttributeError):
        return None
