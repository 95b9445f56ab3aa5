"""Globals that the project read from this machine on import. An autouse fixture pins them.

A value from an environment variable or a file in the home folder is pinned to its value in the
sandbox, which has neither. A value from private data is replaced with a fake. A logger that writes
to a real file is disabled.
"""

import ast
import contextlib
import copy
import functools
import inspect
import logging
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NamedTuple

from ....values.forms.base import Unwritable
from ....values.writing import literal
from ...infer.reading.facts import Function
from ...model.project import tree_of
from ..importing import ImportWatch, defaults_of
from .base import Given, GivenContext

_UNWRITABLE = object()
_MAX_ITEMS = 3
"""The most items in a made-up list, or in a made-up dict whose keys the code never names."""
_FIXTURE = '''@pytest.fixture(autouse=True)
def fixed_settings(monkeypatch):
    """Importing the project takes these from this machine, or points them at its files."""
'''


class _Pin(NamedTuple):
    """An attribute that the fixture sets to a fixed value."""

    path: str
    owner: Any
    name: str
    value: Any
    is_private: bool


class GlobalSettings(Given):
    def __init__(
        self, context: GivenContext, watch: ImportWatch, machine_strings: list[str]
    ) -> None:
        super().__init__(context)
        modules = context.project.modules()
        self._private = watch.tainted("private", modules)
        self._tainted = self._private | watch.tainted("machine", modules)
        near = context.project.nearby_modules()
        self._pins = [place for module in near for place in _loggers_to_files(module)]
        if not self._tainted:
            return
        trees = [tree_of(m) for m in modules if vars(m).get("__file__") not in watch.private]
        nodes = (node for tree in trees if tree for node in ast.walk(tree))
        self._public = {node.value for node in nodes if isinstance(node, ast.Constant)}
        self._read = {name for module in near for name in _names_in_functions(module)}
        places = (each for module in near for each in self._places(module.__name__, module))
        for place in {(id(each.owner), each.name): each for each in places}.values():
            value = self._made_up(place.name, place.value) if place.is_private else place.value
            with contextlib.suppress(Unwritable):
                if not any(fact in literal(value).text for fact in machine_strings):
                    self._pins.append(place._replace(value=value))

    def _places(self, path: str, scope: Any) -> Iterator[_Pin]:
        """Yield a `_Pin` for each value in a module or class that came from this machine."""
        for name, value in list(vars(scope).items()):
            is_private, inner = name in self._private, f"{path}.{name}"
            if inspect.isclass(value):
                if f"{value.__module__}.{value.__qualname__}" == inner:
                    yield from self._places(inner, value)
            elif inspect.isfunction(value):
                fields = set(
                    vars(scope).get("__dataclass_fields__", ()) if name == "__init__" else ()
                )
                own = {defaults_of(name, value.__code__.co_firstlineno), *fields}
                if own & self._tainted and self.context.project.defines(value):
                    yield from _defaults(inner, value, bool(own & self._private))
            elif issubclass(type(value), ModuleType | logging.Logger):
                continue
            elif name in self._tainted and name in self._read:
                if self._has_settable_attributes(value):
                    read = ((k, v) for k, v in vars(value).items() if k in self._read)
                    yield from (_Pin(f"{inner}.{k}", value, k, v, is_private) for k, v in read)
                else:
                    yield _Pin(inner, scope, name, value, is_private)

    def _has_settable_attributes(self, value: Any) -> bool:
        """Whether `value` is an instance of a project class, and its attributes can be set."""
        if not self.context.project.defines(type(value)) or not getattr(value, "__dict__", None):
            return False
        try:
            setattr(value, *next(iter(vars(value).items())))
        except Exception:
            return False
        return True

    def _made_up(self, name: object, value: Any) -> Any:
        """Make a fake of `value`. Only literals that appear in the project's source are kept."""
        if type(value) is dict:
            known = {k: self._made_up(k, item) for k, item in value.items() if k in self._public}
            others = [item for key, item in value.items() if key not in known][:_MAX_ITEMS]
            return known or {f"key-{n}": self._made_up(name, v) for n, v in enumerate(others, 1)}
        if type(value) in (list, tuple, set, frozenset):
            items = value if name == "__defaults__" else [*value][:_MAX_ITEMS]
            return type(value)(self._made_up(name, item) for item in items)
        if type(value) not in (str, bytes, int, float):
            return value if value is None or type(value) is bool else _UNWRITABLE
        if value in self._public:
            return value
        if type(value) in (int, float):
            return type(value)(10)
        scheme, is_url, _ = str(value).partition("://")
        text = f"{scheme}://example.com/test" if is_url and scheme.isalpha() else f"test-{name}"
        return text.lower().encode() if type(value) is bytes else text.lower()

    def set_up(self, detail: str, value: Any) -> None:
        for pin in self._pins:
            old = getattr(pin.owner, pin.name)
            setattr(pin.owner, pin.name, copy.deepcopy(pin.value))
            self.context.undo.append(functools.partial(setattr, pin.owner, pin.name, old))
        if self._pins and (script := self.context.state.script):
            texts = {pin.path: literal(pin.value) for pin in self._pins}
            script.imports.update(line for text in texts.values() for line in text.imports)
            lines = (f"    monkeypatch.setattr({path!r}, {v.text})\n" for path, v in texts.items())
            script.helpers.add(_FIXTURE + "".join(lines))


def _loggers_to_files(module: ModuleType) -> Iterator[_Pin]:
    def has_file(logger: logging.Logger | None) -> bool:
        if logger is None:
            return False
        files = (each for each in logger.handlers if isinstance(each, logging.FileHandler))
        return any(each.baseFilename != "/dev/null" for each in files) or has_file(logger.parent)

    for name, value in vars(module).items():
        if issubclass(type(value), logging.Logger) and has_file(value):
            yield _Pin(f"{module.__name__}.{name}.disabled", value, "disabled", True, False)


def _defaults(path: str, function: Any, is_private: bool) -> Iterator[_Pin]:
    for name in ("__defaults__", "__kwdefaults__"):
        if value := getattr(function, name):
            yield _Pin(f"{path}.{name}", function, name, value, is_private)


def _names_in_functions(module: ModuleType) -> Iterator[str]:
    """Yield the names and attributes that the module's functions use, other than parameters."""
    if not (tree := tree_of(module)):
        return
    for function in (n for n in ast.walk(tree) if isinstance(n, Function)):
        parameters = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
        for node in (node for line in function.body for node in ast.walk(line)):
            if getattr(node, "id", "") not in parameters:
                yield getattr(node, "id", "") or getattr(node, "attr", "")
