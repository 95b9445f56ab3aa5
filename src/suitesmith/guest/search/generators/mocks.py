"""Mocks for a callback or an interface that the code calls for its side effects.

The search itself uses a `Recorder`, since creating a real mock takes as long as a hundred
executions. The tests that it writes use `unittest.mock`.
"""

import copy
import inspect
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..model.cases import Builder, Call, Operation, Parameter, Writer, is_keyword_argument
from ..model.problems import UnusableCase, cannot_build
from ..model.shapes import Shape, cached_per_shape
from ..model.usage import ITSELF, RESULT, flowing_to

MAX_CALLS = 6
"""The most calls of one mock that a test asserts. Above this, only the count and first call."""
Arguments = dict[int | str, Any]
"""The arguments of one call, by position or keyword."""


class Recorder:
    """A mock of one function. It has no public attributes, so code that reads one fails."""

    __slots__ = ("_calls", "_copies", "_is_async", "_result")

    def __init__(self, is_async: bool, result: Any = None) -> None:
        self._is_async, self._result = is_async, result
        self._calls: list[Arguments] = []
        self._copies: list[Arguments] = []
        """Deep copies of the first calls' arguments, which the code may mutate afterwards."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        arguments: Arguments = dict([*enumerate(args), *kwargs.items()])
        return self._record_later(arguments) if self._is_async else self._record(arguments)

    def _record(self, arguments: Arguments) -> Any:
        self._calls.append(arguments)
        if len(self._copies) < MAX_CALLS:
            self._copies.append({key: _copied(value) for key, value in arguments.items()})
        return self._result

    async def _record_later(self, arguments: Arguments) -> Any:
        return self._record(arguments)

    def __deepcopy__(self, memo: object) -> "Recorder":
        return self


class InterfaceRecorder:
    """A mock of an interface. Using any method but the recorded ones makes the case unusable."""

    __slots__ = ("_methods",)

    def __init__(self, methods: dict[str, Recorder]) -> None:
        self._methods = methods

    def __getattr__(self, name: str) -> Recorder:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._methods:
            raise UnusableCase(cannot_build("arguments: a mock would have to make up a result"))
        return self._methods[name]

    def __deepcopy__(self, memo: object) -> "InterfaceRecorder":
        return self


# Results that contain a memory address are never asserted. So this fake name stops tests from
# asserting `type(mock).__name__`, which would differ for a real mock.
Recorder.__name__ = InterfaceRecorder.__name__ = "mock at 0x000000"


def _copied(value: Any) -> Any:
    try:
        return value if isinstance(value, Iterator) else copy.deepcopy(value)
    except Exception:  # Some values, such as locks, can't be copied.
        return value


@dataclass(eq=False)
class _MockOperation(Operation):
    """Makes a mock. `name` is its variable in the test, so a case has one mock for each name."""

    is_async: dict[str, bool] = field(default_factory=dict)
    """Whether each recorded method is a coroutine function. A callback's only key is `ITSELF`."""

    def build(self, call: Call, builder: Builder) -> Any:
        if self.name not in builder.mocks:
            result = [builder.build(value) for value in call.arguments.values()]
            parts = {name: Recorder(is_async, *result) for name, is_async in self.is_async.items()}
            builder.recorders |= {f"{self.name}.{k}".rstrip("."): v for k, v in parts.items()}
            builder.mocks[self.name] = parts.get(ITSELF) or InterfaceRecorder(parts)
        return builder.mocks[self.name]

    def write(self, call: Call, writer: Writer) -> str:
        if not any(line.startswith(f"{self.name} = ") for line in writer.setup):
            writer.setup.append(super().write(call, writer))
        return self.name


@cached_per_shape
def mock_of_callback(shape: Shape) -> Operation:
    """Describe a mock of a callback. It has a `return_value` if the code may use the result."""
    result = shape.part(RESULT)
    is_async = "awaited" in result.clues
    mock_class = "AsyncMock" if is_async else "Mock"
    if ITSELF in shape.called_for_effect:
        return _mock(shape, f"{mock_class}()", {ITSELF: is_async})
    operation = _mock(shape, f"{mock_class}(return_value={{0}})", {ITSELF: is_async})
    operation.parameters.append(Parameter("result", flowing_to(*result.usages), "position"))
    return operation


@cached_per_shape
def mock_of_interface(shape: Shape) -> Operation | None:
    """Describe a mock of the hinted protocol or ABC, if the code ignores a method's result."""
    for kind, name, imports in shape.collect("interfaces"):
        # An abstract class's other methods are real code, which a mock would hide.
        names = dir(kind) if getattr(kind, "_is_protocol", False) else kind.__abstractmethods__
        methods = {
            each: inspect.iscoroutinefunction(getattr(kind, each))
            for each in shape.called_for_effect
            if each in names and each[0] != "_" and callable(getattr(kind, each))
        }
        if methods:
            return _mock(shape, f"create_autospec({name}, instance=True)", methods, *imports)
    return None


def _mock(shape: Shape, made: str, is_async: dict[str, bool], *imports: str) -> Operation:
    names = filter(is_keyword_argument, (name.strip("_").lower() for name in shape.names))
    variable = f"mock_{next(names, 'argument')}"
    imports += (f"from unittest.mock import {made.partition('(')[0]}",)
    return _MockOperation(variable, f"{variable} = {made}", imports=imports, is_async=is_async)
