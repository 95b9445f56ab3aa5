"""A pytest plugin that records how the project's own tests call one module.

It emits the calls as the source of small tests, from which the search starts. That gives the search
real arguments, even where fixtures and helpers built them.
"""

import contextlib
import inspect
import os
import random
import sys
from collections import Counter
from collections.abc import Callable, Generator
from types import FrameType
from typing import Any

import pytest

from ..hazards.scrambling import scramble_on_open
from ..values.annotations import parameters_of
from ..values.forms.base import Unwritable
from ..values.writing import literal
from .model.cases import is_keyword_argument

_MAX_CALLS, _MAX_TRIES = 40, 400
"""For each function: the most distinct calls to keep, and the most calls to examine."""
_MAX_STEPS = 4
_MAX_VALUE_LENGTH = 600


def plugin(payload: tuple[str, list[str]], emit: Callable[[object], None]) -> object:
    """Make the plugin. `payload` has the relative paths of the module and of the private files."""
    path, private = payload
    scramble_on_open(private)  # Fake the private files, to keep secrets out of the tests.
    random.seed(0)  # Tests with random arguments must record the same calls each time.
    os.urandom = random.Random(0).randbytes
    return CallRecorder(os.path.abspath(path), emit)


class CallRecorder:
    def __init__(self, file: str, emit: Callable[[object], None]) -> None:
        self._file, self._emit, self._root = file, emit, os.getcwd()
        self._made: dict[int, tuple[object, str, list[str]]] = {}
        """Maps a project object's `id` to (object, constructor source, method calls so far)."""
        self._imports: set[str] = set()
        self._found: list[list[str]] = []
        self._seen: set[str] = set()
        self._kept, self._tried = Counter[object](), Counter[object]()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        sys.settrace(self._on_call)
        try:
            return (yield)
        finally:
            sys.settrace(None)
            name = getattr(item, "originalname", "test")
            for lines in self._found:
                body = "".join(f"    {line}\n" for line in (*sorted(self._imports), *lines))
                self._emit(f"def {name if name.isidentifier() else 'test'}():\n{body}")
            self._found = []
            if len(self._made) > 5000:
                self._made.clear()

    def _on_call(self, frame: FrameType, *_: object) -> None:
        code = frame.f_code
        is_constructor = code.co_name == "__init__" and code.co_filename.startswith(self._root)
        if not is_constructor and (code.co_filename != self._file or "<" in code.co_qualname):
            return
        self._tried[code] += 1
        if is_constructor or (self._tried[code] < _MAX_TRIES and self._kept[code] < _MAX_CALLS):
            with contextlib.suppress(Unwritable, KeyError):  # A generator may `del` an argument.
                self._record(frame)

    def _record(self, frame: FrameType) -> None:
        code, info = frame.f_code, inspect.getargvalues(frame)
        owner, _, name = code.co_qualname.rpartition(".")
        is_bound = bool(owner) and info.args[:1] in (["self"], ["cls"])
        subject = info.locals[info.args[0]] if is_bound else None
        if name == "__init__" and id(subject) in self._made:
            return  # Already recorded: this is a `super().__init__` call.
        arguments = self._arguments(frame, info, is_bound=is_bound)
        if name == "__init__":
            made = f"{self._text(type(subject))}({arguments})"
            self._made[id(subject)] = subject, made, []
            lines = [made] if code.co_filename == self._file else []
        elif is_bound and info.args[0] == "self":
            _, made, steps = self._made[id(subject)]
            call = f"subject.{name}({arguments})" if name != "__call__" else f"subject({arguments})"
            lines = [f"subject = {made}", *steps[-_MAX_STEPS:], call]
            if frame.f_back and frame.f_back.f_locals.get("self") is not subject:
                steps.append(call)
        else:
            lines = [f"{code.co_qualname}({arguments})"]
        if not lines or self._kept[code] >= _MAX_CALLS:
            return
        if (key := lines[0] + lines[-1]) not in self._seen:
            self._seen.add(key)
            self._kept[code] += 1
            self._found.append(lines)

    def _arguments(self, frame: FrameType, info: inspect.ArgInfo, *, is_bound: bool) -> str:
        values, count = info.locals, frame.f_code.co_argcount
        spread = values[info.varargs] if info.varargs else ()
        defaults, first = _defaults(frame), 1 if is_bound else 0
        named = {name: values[name] for name in info.args[count if spread else first :]}
        named = {k: v for k, v in named.items() if k not in defaults or defaults[k] is not v}
        if info.keywords:
            named |= values[info.keywords]
        if not all(map(is_keyword_argument, named)):
            raise Unwritable
        ordered = [*(values[name] for name in info.args[first:count]), *spread] if spread else []
        return ", ".join(
            [*map(self._text, ordered), *(f"{k}={self._text(v)}" for k, v in named.items())]
        )

    def _text(self, value: Any) -> str:
        if id(value) in self._made:
            return self._made[id(value)][1]
        if type(value) in (list, tuple) and any(id(item) in self._made for item in value[:20]):
            items = ", ".join(map(self._text, value))
            return f"[{items}]" if type(value) is list else f"({items},)"
        if type(value).__module__.startswith(("unittest.mock", "mock")):
            raise Unwritable
        written = literal(value)
        if len(written.text) > _MAX_VALUE_LENGTH:
            raise Unwritable
        self._imports.update(written.imports)
        return written.text


def _defaults(frame: FrameType) -> dict[str, Any]:
    """Look up the default arguments of the function that `frame` runs. Empty if that fails."""
    first, *rest = frame.f_code.co_qualname.split(".")
    function: Any = frame.f_globals.get(first)
    for name in rest:
        function = inspect.getattr_static(function, name, None)
    try:
        parameters = parameters_of(getattr(function, "__func__", function))
    except (TypeError, ValueError):
        return {}
    return {name: each.default for name, each in parameters.items()}
