"""Importing libraries once, before the forks that would each import them again."""

import contextlib
import importlib
import os
import sys
from collections.abc import Iterable


class _ImportGuard:
    """An import hook that stops a preloaded library from importing the project's unmutated code."""

    def __init__(self, import_roots: list[str]) -> None:
        entries = (entry for root in import_roots for entry in os.listdir(root))
        self._names = {entry.removesuffix(".py") for entry in entries}

    def find_spec(self, name: str, *_: object) -> None:
        if name.partition(".")[0] in self._names:
            raise KeyboardInterrupt  # Unlike an ImportError, no library will swallow it.


def preload(modules: Iterable[str], import_roots: list[str]) -> None:
    guard = _ImportGuard([root for root in import_roots if os.path.isdir(root)])
    sys.meta_path.insert(0, guard)
    for module in modules:
        with contextlib.suppress(BaseException):
            importlib.import_module(module)
    sys.meta_path.remove(guard)


def import_environment() -> object:
    """Capture the environment variables and `sys.path`, which a library may read on import."""
    return dict(os.environ), [path for path in sys.path if not path.startswith(os.getcwd())]


class ImportLog:
    """Records the modules that pytest's collection imports."""

    def __init__(self) -> None:
        self._root = os.path.join(os.getcwd(), "")
        self._before: set[str] = set()
        self._import_environment: object = None

    def start(self) -> None:
        """Note the modules loaded before the first target's import, where a walker would fork."""
        self._before, self._import_environment = set(sys.modules), import_environment()

    def take(self) -> dict[str, list[str]]:
        """Return the project's imported `files`, and the `libraries` that are safe to preload."""
        modules = (m for m in list(sys.modules.values()) if issubclass(type(m), type(sys)))
        # Bypass the module's own attribute access, which could trigger a lazy import.
        specs = (object.__getattribute__(m, "__dict__").get("__spec__") for m in modules)
        origins = {spec.name: spec.origin for spec in specs if spec and spec.has_location}
        own = {name for name, origin in origins.items() if origin.startswith(self._root)}
        libraries = [name for name in origins if name not in own and name not in self._before]
        return {
            "files": sorted({origins[name].removeprefix(self._root) for name in own}),
            "libraries": libraries if import_environment() == self._import_environment else [],
        }
