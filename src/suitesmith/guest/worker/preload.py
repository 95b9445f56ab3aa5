"""Importing libraries once, before the forks that would each import them again."""

import contextlib
import importlib
import os
import sys
from collections.abc import Iterable


class _Fence:
    """Stops a library that imports the project, which only a fork may do."""

    def __init__(self, import_roots: list[str]) -> None:
        entries = (entry for root in import_roots for entry in os.listdir(root))
        self._names = {entry.removesuffix(".py") for entry in entries}

    def find_spec(self, name: str, *_: object) -> None:
        if name.partition(".")[0] in self._names:
            raise KeyboardInterrupt  # Unlike an ImportError, no library will swallow it.


def preload(modules: Iterable[str], import_roots: list[str]) -> None:
    fence = _Fence([root for root in import_roots if os.path.isdir(root)])
    sys.meta_path.insert(0, fence)
    for module in modules:
        with contextlib.suppress(BaseException):
            importlib.import_module(module)
    sys.meta_path.remove(fence)


def libraries(outside: str) -> list[str]:
    """The modules that have been loaded from files that are not in the folder `outside`."""
    specs = (object.__getattribute__(m, "__dict__").get("__spec__") for m in _modules())
    return [s.name for s in specs if s and s.has_location and not s.origin.startswith(outside)]


def _modules() -> list[object]:
    return [module for module in list(sys.modules.values()) if issubclass(type(module), type(sys))]
