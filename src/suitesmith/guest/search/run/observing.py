"""Choosing the *views* of a value that a test can assert, such as `{}`, `len({})` or `{}.size`.

During the search, each view maps to a snapshot, which is quick to take and to compare. When the
test is written, each maps to the source code of the expected value.
"""

import collections
import contextlib
import functools
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from types import FunctionType, SimpleNamespace
from typing import Any

from ...values.comparing import snapshot
from ...values.expectation import Expectation
from ...values.forms import form_of
from ...values.forms.base import Opaque, TooLarge
from ...values.forms.text import ADDRESS
from ..generators import LIBRARY_KINDS
from ..generators.base import Views
from ..generators.mocks import InterfaceRecorder, Recorder
from ..idioms import orm_fields
from ..model.cases import ATOMS
from ..model.project import LoadedProject

_MAX_ITEMS = 10_000
"""The longest container whose length and end items a test checks. Longer ones are not checked."""
_MAX_ATTRIBUTES, _MAX_PROPERTIES, _MAX_DEPTH = 10, 4, 2
"""Limits on the checks of an object that can't be compared with a literal."""
_SIZED = (str, bytes, list, tuple, dict, set)
_STABLE_PREFIX = re.compile(r"<?[^<]{4,}?(?=<| at 0x)")
"""Matches a string's start, up to the first `<object at 0x...>`, whose address varies."""
_orm_fields: Callable[[type], dict[str, Any] | None] = functools.cache(orm_fields)


class Observer:
    def __init__(
        self, project: LoadedProject, express: Callable[[Any], Expectation | None] | None = None
    ) -> None:
        """`express` turns a value into source code. With it, views map to source, not snapshots."""
        self._project, self._express = project, express

    def views(self, value: Any, depth: int = 0, *, consume: bool = True) -> Views:
        """Give the views of `value` to check. An iterator is read only if `consume` is true."""
        kind = type(value)
        if kind in (Recorder, InterfaceRecorder):
            return {}  # A mock is never an expected value.
        if kind not in ATOMS and kind not in _SIZED:
            if not consume and issubclass(kind, Iterator) and not hasattr(kind, "getvalue"):
                return {}
            for library in LIBRARY_KINDS:
                if (parts := library.views(value)) is not None:
                    return self._of_parts(parts, depth - 1)
            if view := form_of(value).view(value):
                return self._of_parts(dict([view]), depth - 1)
        try:
            copied = snapshot(value, self._project.defines)
        except TooLarge:
            return self._summary(value, depth, large=True)
        except Opaque:
            if self._express and _equality_covers_all(value) and (text := self._express(value)):
                return {"{}": text}
            return self._summary(value, depth, large=False)
        if not self._express:
            return {"{}": copied}
        text = self._express(value)
        return {"{}": text} if text else self._summary(value, depth, large=False)

    def contents(self, value: Any) -> Views:
        """Give the views of an object that a test has just constructed: its attributes."""
        is_ours = self._project.defines(type(value)) and not isinstance(value, (*_SIZED, Iterator))
        state = self._state(value) if is_ours else {}
        # Skip attributes that this module never mentions: a base class elsewhere set them.
        words = self._project.words
        own = {k: v for k, v in state.items() if not k.startswith("{}.") or k[3:] in words}
        return self._of_parts(own, 0) or (self.type_of(value) if state else self.views(value))

    def stable_fields(self, value: Any, varying: frozenset[str]) -> Views:
        """Give the views of a value that varies: its type, and the fields not in `varying`."""
        parts = self._state(value) if self._project.defines(type(value)) else {}
        if type(value) is dict:
            keys = [key for key in value if type(key) is str and key.isidentifier()]
            parts = {f"{{}}[{key!r}]": value[key] for key in keys[:_MAX_ATTRIBUTES]}
        stable = {k: v for k, v in parts.items() if not any(k in view for view in varying)}
        return self.type_of(value) | self._of_parts(stable, 0)

    def type_of(self, value: Any) -> Views:
        kind = type(value)
        if not self._express:
            return {"type({})": kind.__qualname__}
        text = self._express(kind)
        return {"type({})": text} if text else {"type({}).__name__": self._express(kind.__name__)}

    def _of_parts(self, parts: Views, depth: int) -> Views:
        return {
            inner.replace("{}", view): data
            for view, part in parts.items()
            for inner, data in self.views(part, depth + 1, consume=False).items()
        }

    def _summary(self, value: Any, depth: int, *, large: bool) -> Views:
        """Give partial views of a value that is too large to write, or that has no literal."""
        if large and _is_huge(value):
            if not depth:
                raise TooLarge
            return {}
        if inspect.isroutine(value) or isinstance(value, type | functools.partial):
            # The project's functions and classes have no stable identity: mutants redefine them.
            is_stable = depth < 2 and not self._project.defines(value)
            if (is_stable or (self._express and not depth)) and (named := self._named(value)):
                return named
            if not depth and type(value) is FunctionType and not self._express:
                is_named = self._project.name_for(value)
                return {"callable({})": value.__qualname__ if is_named else True}
            return {} if depth else self._of_parts({"callable({})": True}, 0)
        if depth > _MAX_DEPTH or (depth and inspect.ismodule(value)):
            return {}
        is_whole_text = isinstance(value, str) and not large and not depth
        if is_whole_text and (start := _STABLE_PREFIX.match(value)):
            return self._of_parts({f"{{}}[:{start.end()}]": start[0]}, _MAX_DEPTH)
        if isinstance(value, str | bytes):
            ends = {"len({})": len(value), "{}[:60]": value[:60], "{}[-60:]": value[-60:]}
            if large:
                return self._of_parts(ends, _MAX_DEPTH)
            return {} if depth else self.type_of(value)
        if isinstance(value, _SIZED):
            ends = self._of_parts(_end_items(value), depth)
            is_opaque = depth and not ends and not isinstance(value, set)
            return {} if is_opaque else self._of_parts({"len({})": len(value)}, depth) | ends
        is_ours = self._project.defines(type(value)) or type(value) is SimpleNamespace
        if hasattr(type(value), "get_secret_value"):  # pydantic hides it from `repr`.
            return self._of_parts({"{}.get_secret_value()": value.get_secret_value()}, depth)
        if isinstance(value, BaseException):
            return self.type_of(value) | self._of_parts({"{}.args": value.args}, depth)
        # Skip the attributes of a library's object, which depend on the library's version.
        state = self._of_parts(self._state(value) if is_ours else {}, depth)
        is_sentinel = self._express and is_ours and not state
        return (is_sentinel and self._named(value)) or self.type_of(value) | state

    def _named(self, value: Any) -> Views:
        """Give the view `value is NAME`, if the module has a public name for `value`."""
        if name := self._project.name_for(value):
            return {"{}": name if self._express else ("name", name.text)}
        return {}

    def _state(self, value: Any) -> Views:
        """Give an object's items or public attributes; failing those, its properties or `repr`."""
        if isinstance(value, Mapping):
            return {"dict({})": dict(value)}
        if isinstance(value, collections.abc.Set | collections.abc.Sequence):
            return {"list({})": list(value)}
        names = _public_names(value)[:_MAX_ATTRIBUTES]
        parts = {f"{{}}.{name}": getattr(value, name) for name in names}
        ours = [base for base in type(value).__mro__ if self._project.defines(base)]
        members = {name: member for base in ours for name, member in vars(base).items()}
        properties = [k for k, v in members.items() if isinstance(v, property) and k[0] != "_"]
        if not parts:
            for name in properties[:_MAX_PROPERTIES]:
                with contextlib.suppress(Exception):
                    parts[f"{{}}.{name}"] = getattr(value, name)
        if not parts and "__repr__" in members:
            return {"repr({})": repr(value)}
        return parts


def _is_huge(value: Any) -> bool:
    """Whether `value` is too large to check even its length and its first and last items."""
    return isinstance(value, int) or (isinstance(value, _SIZED) and len(value) > _MAX_ITEMS)


def _public_names(value: Any) -> list[str]:
    if fields := _orm_fields(type(value)):
        return [name for name in fields if name in vars(value)]
    slots = (name for base in type(value).__mro__ for name in vars(base).get("__slots__", ()))
    names = dict.fromkeys([*getattr(value, "__dict__", ()), *slots])
    return [
        n
        for n in names
        if type(n) is str and n.isidentifier() and n[0] != "_" and hasattr(value, n)
    ]


def _equality_covers_all(value: Any, depth: int = 0) -> bool:
    """Whether the class's `__eq__` mentions every public attribute, so that `==` is enough."""
    if type(value) in (list, tuple) and depth < _MAX_DEPTH:
        return all(type(item) in ATOMS or _equality_covers_all(item, depth + 1) for item in value)
    code = getattr(type(value).__eq__, "__code__", None)
    names = _public_names(value)
    return code is not None and bool(names) and set(names) <= set(code.co_names)


def _end_items(value: Any) -> Views:
    """Pick the first two items and the last, or every entry of a small dict."""
    if isinstance(value, set):
        return {}
    keys = list(value) if isinstance(value, dict) else range(len(value))
    ends = keys if len(keys) < 7 and isinstance(value, dict) else (*keys[:2], *keys[-1:])
    plain = (key for key in ends if type(key) in (int, str) and "{}" not in repr(key))
    return {f"{{}}[{key!r}]": value[key] for key in plain if not ADDRESS.search(repr(key))}
