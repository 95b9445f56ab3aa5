"""Noticing that a test has left something behind in the project's modules."""

import array
import collections
import gc
import itertools
import logging
import operator
import os
import random
import sys
from collections.abc import Callable
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

_MAX_OBJECTS = 200_000
_ATOMS = {str, bytes, int, float, bool, complex, type(None), CodeType, FrameType}
_CACHES_OF_PYTHON = {"_abc_data"}

# State that the collector can't see, since it refers to no other object.
_NATIVE: dict[type, Callable[[Any], object]] = {
    itertools.count: repr,
    bytearray: bytes,
    array.array: bytes,
    random.Random: random.Random.getstate,
    collections.OrderedDict: lambda mapping: [*map(id, mapping)],
    **{type(iter(kind)): operator.length_hint for kind in ([0], (0,), range(1), "0")},
}


class State:
    """Everything that the modules under `root` hold, at one moment."""

    def __init__(self, root: str) -> None:
        self._root = os.path.join(root, "")
        self._modules = self._project_modules()
        self._loaded = len(sys.modules)
        self._holders, self._native = self._walk()
        # Holding them keeps their addresses from being used again.
        self._held = gc.get_referents(*self._holders)
        self._outside = self._read_outside()

    def changed(self) -> bool:
        if len(self._holders) > _MAX_OBJECTS:
            return True
        if len(sys.modules) != self._loaded and self._project_modules() != self._modules:
            return True
        self._loaded = len(sys.modules)
        held = gc.get_referents(*self._holders)
        same = len(held) == len(self._held) and all(map(operator.is_, held, self._held))
        return not same or self._read_outside() != self._outside

    def _project_modules(self) -> dict[str, ModuleType]:
        found = {}
        for name, module in list(sys.modules.items()):
            if issubclass(type(module), ModuleType):
                # Not through its own attribute access, which may import a lazy module.
                file = ModuleType.__getattribute__(module, "__dict__").get("__file__")
                if isinstance(file, str) and file.startswith(self._root):
                    found[name] = module
        return found

    def _walk(self) -> tuple[list[object], list[object]]:
        holders: list[object] = []
        native = []
        seen = {id(vars(sys.modules["builtins"]))}
        waiting: list[object] = [vars(module) for module in self._modules.values()]
        for module in self._modules.values():  # Or else the first warning would look like state.
            vars(module).setdefault("__warningregistry__", {})
            seen.add(id(vars(module)["__warningregistry__"]))
        while waiting and len(holders) <= _MAX_OBJECTS:
            value = waiting.pop()
            if type(value) in _ATOMS or id(value) in seen or not self._is_ours(value):
                continue
            seen.add(id(value))
            if type(value) in _NATIVE:
                native.append(value)
            if type(value) not in (tuple, frozenset):
                holders.append(value)
            waiting += [
                inner
                for inner in gc.get_referents(value)
                if not (type(value) is FunctionType and inner is value.__globals__)
            ]
        return holders, native

    def _is_ours(self, value: object) -> bool:
        """Whether to look inside `value`. Libraries' own tables would lead everywhere."""
        kind = type(value)
        if issubclass(kind, type):
            return vars(value).get("__module__") in self._modules
        if issubclass(kind, ModuleType | logging.Logger) or kind.__name__ in _CACHES_OF_PYTHON:
            return False
        home = str(vars(kind).get("__module__"))
        return not home.startswith(("_pytest", "_frozen_importlib")) or ".mark" in home

    def _read_outside(self) -> object:
        variables = dict(getattr(os.environ, "_data", {}))
        variables.pop(b"PYTEST_CURRENT_TEST", None)
        native = [_NATIVE[type(value)](value) for value in self._native]
        return native, variables, random.getstate(), os.path.realpath(".")
