"""Global state that outlives a call: globals, class attributes, caches and the decimal context.

Each execution starts from the state just after import. A test that changes it also restores it.
"""

import collections
import decimal
import inspect
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NamedTuple

from ...model.cases import SURROUNDINGS, is_plain
from ...model.project import LoadedProject
from ..script import CaseScript
from .base import Given, GivenContext

_CONTAINERS = (dict, list, set, collections.deque)
_MAX_CONTAINER_SIZE, _MAX_ITEMS = 500, 4000
"""The most items to watch in one container, and in total. The rest is assumed not to change."""
_ABSENT = object()
_DECIMAL_FIXTURE = """@pytest.fixture
def own_decimal_context():
    with decimal.localcontext():
        yield
"""


class _StateHolder(NamedTuple):
    """A module, class, container or instance whose contents the code may change."""

    module: str
    path: str
    """The dotted path, within the module, of the variable that a test patches to restore it."""
    owner: Any
    """The module or class, if `live` is its `vars`. None for a container or an instance."""
    live: Any
    is_nested: bool = False


class _GlobalsSnapshot:
    def __init__(self, project: LoadedProject) -> None:
        self.caches: dict[str, Any] = {}
        self.holders: list[_StateHolder] = []
        self._project, self._seen = project, set[int]()
        room = _MAX_ITEMS
        for module in project.nearby_modules():
            for holder in self._in_scope(module, module, ""):
                room -= len(holder.live)
                if room > 0 or module is project.module:
                    self.holders.append(holder)
        self.lives = [holder.live for holder in self.holders]
        self.copies = [_copy(live) for live in self.lives]

    def _in_scope(self, module: ModuleType, owner: Any, prefix: str) -> Iterator[_StateHolder]:
        if module is self._project.module or owner is module:
            yield _StateHolder(module.__name__, prefix, owner, vars(owner))
        for name, value in list(vars(owner).items()):
            kind = type(value)
            if name.startswith("__") or id(value) in self._seen:
                continue
            if issubclass(kind, type):
                if vars(value).get("__module__") == module.__name__:
                    self._seen.add(id(value))
                    yield from self._in_scope(module, value, f"{prefix}{name}.")
            elif hasattr(kind, "cache_clear"):
                if module is self._project.module and self._project.defines(value):
                    self.caches[prefix + name] = value
            else:
                yield from self._in_value(module.__name__, prefix + name, value, 0)

    def _in_value(self, module: str, path: str, value: Any, depth: int) -> Iterator[_StateHolder]:
        kind, live = type(value), value
        if kind.__module__ not in ("builtins", "collections") and not self._project.defines(kind):
            return  # Don't watch the internal state of a library's objects.
        if not issubclass(kind, _CONTAINERS):
            is_instance = self._project.defines(kind) and not issubclass(kind, type)
            live = inspect.getattr_static(value, "__dict__", None) and is_instance and vars(value)
        is_watched = issubclass(type(live), _CONTAINERS) and len(live) <= _MAX_CONTAINER_SIZE
        if not is_watched or id(value) in self._seen:
            return
        self._seen.add(id(value))
        yield _StateHolder(module, path, None, live, depth > 0)
        if depth < 2:
            for item in list(live.values() if isinstance(live, dict) else live):
                yield from self._in_value(module, path, item, depth + 1)

    def changed(self) -> list[int]:
        if _equal(self.lives, self.copies):
            return []
        return [at for at, live in enumerate(self.lives) if not _equal(live, self.copies[at])]


class GlobalState(Given):
    def __init__(self, context: GivenContext) -> None:
        super().__init__(context)
        self._snapshots: dict[int, _GlobalsSnapshot] = {}
        """Snapshots by the `id` of the module's namespace. A reloaded mutant has its own."""
        self._snapshot: _GlobalsSnapshot
        self._decimal = decimal.getcontext().copy()
        self._path = list(sys.path)

    def begin(self) -> None:
        key = id(self.context.state.namespace)
        if key not in self._snapshots:
            self._snapshots[key] = _GlobalsSnapshot(self.context.project)
        self._snapshot = self._snapshots[key]

    def tear_down(self) -> None:
        snapshot, script = self._snapshot, self.context.state.script
        for at in snapshot.changed():
            self.context.state.is_pure = False
            holder, before = snapshot.holders[at], snapshot.copies[at]
            self.context.state.changed_globals.add(holder.path)
            try:
                self._note(holder, before, script)
            finally:
                _restore(holder, before)
                snapshot.copies[at] = _copy(holder.live)
        for name, cache in snapshot.caches.items():
            if script and self.context.state.settings and cache.cache_info().currsize:
                owner = script.module(self.context.project.module.__name__)
                script.setup += [
                    f"{owner}.{name}.cache_clear()",
                    f"request.addfinalizer({owner}.{name}.cache_clear)",
                ]
            cache.cache_clear()
        self._restore_interpreter(script)

    def _note(self, holder: _StateHolder, before: Any, script: CaseScript | None) -> None:
        """Record what changed as optional checks, and write the test's lines that restore it."""
        changes = {holder.path: (before, holder.live)}
        if holder.owner is not None:
            rebound = (k for k, v in before.items() if holder.live.get(k, _ABSENT) is not v)
            changes = {
                holder.path + k: (before[k], holder.live.get(k)) for k in rebound if k[:2] != "__"
            }
        for path, (old, new) in changes.items():
            module = script.module(holder.module) if script else ""
            is_container = (
                holder.owner is None
                and not holder.is_nested
                and holder.live is _value_at(holder, path)
            )
            is_variable = holder.owner or is_container
            if is_variable and holder.module == self.context.project.module.__name__:
                for suffix, part in _changed_parts(old, new).items():
                    subject = f"{holder.module}.{path}{suffix}"
                    self.context.state.observe(SURROUNDINGS, subject, part, optional=True)
            if script and is_container and isinstance(old, dict):
                script.imports.add("from unittest.mock import patch")
                clear = "" if old else ", clear=True"
                script.decorators.append(f"patch.dict({module}.{path}{clear})")
            elif script:
                value = f"{module}.{path}"
                keeps_type = not is_container or type(old) is type(new)
                if is_variable and is_plain(old) and keeps_type and len(repr(old)) < 40:
                    value = script.source(old)
                elif holder.owner is None:
                    script.imports.add("import copy")
                    value = f"copy.{'deepcopy' if holder.is_nested else 'copy'}({value})"
                owner, _, name = f"{module}.{path}".rpartition(".")
                line = f"monkeypatch.setattr({owner}, {name!r}, {value})"
                if line not in script.setup:
                    script.setup.append(line)

    def _restore_interpreter(self, script: CaseScript | None) -> None:
        context = decimal.getcontext()
        if (context.prec, context.rounding) != (self._decimal.prec, self._decimal.rounding):
            self.context.state.observe(
                SURROUNDINGS, "decimal.getcontext().prec", context.prec, optional=True
            )
            decimal.setcontext(self._decimal.copy())
            if script:
                script.imports.add("import decimal")
                script.helpers.add(_DECIMAL_FIXTURE)
                script.decorators.append('pytest.mark.usefixtures("own_decimal_context")')
        if sys.path != self._path:
            sys.path[:] = self._path
            if script:
                script.imports.add("import sys")
                script.setup.append('monkeypatch.setattr(sys, "path", list(sys.path))')


def _changed_parts(old: Any, new: Any) -> dict[str, Any]:
    """Map subscripts to values to check: a non-empty dict's changed entries, else "" to `new`."""
    if isinstance(old, dict) and isinstance(new, dict) and old and old.keys() <= new.keys():
        keys = [key for key, value in new.items() if old.get(key, _ABSENT) is not value]
        if keys and all(type(key) in (str, int) for key in keys):
            return {f"[{key!r}]": new[key] for key in keys}
    return {"": new}


def _value_at(holder: _StateHolder, path: str) -> Any:
    value = sys.modules[holder.module]
    for name in path.split("."):
        value = vars(value).get(name)  # type: ignore[assignment]
    return value


def _copy(live: Any) -> Any:
    base = next((base for base in _CONTAINERS if isinstance(live, base)), dict)
    return base(live)


def _equal(first: Any, second: Any) -> bool:
    try:
        return bool(first == second)
    except Exception:  # `==` skips identical items, so an error means that an item was replaced.
        return False


def _restore(holder: _StateHolder, before: Any) -> None:
    live = holder.live
    if holder.owner is None:
        live.clear()
        if isinstance(live, dict | set):
            live.update(before)
        else:
            live.extend(before)
        return
    for name in [name for name in live if name not in before and not name.startswith("__")]:
        if not inspect.ismodule(live[name]):  # Keep any submodule imported since the snapshot.
            delattr(holder.owner, name)
    for name, value in before.items():
        if live.get(name, _ABSENT) is not value:
            setattr(holder.owner, name, value)
