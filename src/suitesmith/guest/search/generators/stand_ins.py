"""Stand-ins: for protocols, abstract classes, callbacks, and objects of which little is known.

A stand-in is a call whose arguments are its attributes. A method is a stand-in of its own, with a
`return_value` or a `side_effect`, as in `unittest.mock`.
"""

import builtins
import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..model.cases import (
    Builder,
    Call,
    Operation,
    Parameter,
    Writer,
    is_keyword_argument,
    is_plain,
    library_call,
)
from ..model.shapes import Shape
from ..model.usage import RESULT, Usage
from .base import MAX_DEPTH, Kind, Source, one_of
from .fakes import RETURN_VALUE, SIDE_EFFECT, Fake, FakeBuilder, Member, can_have, is_coroutine

NAMESPACE = "SimpleNamespace"
_MOST_ATTRIBUTES = 4
"""In a new stand-in. It gets more when the code turns out to need them."""
_RESERVED = {*dir(builtins), "request", "result", "call", "patch", "expected", "self", "cls"}
_GIVE_BYTES = {"recv", "read_bytes", "digest"}
_MOCKS_OWN = ("called", "call_count", "call_args", "mock_calls", RETURN_VALUE, SIDE_EFFECT)


@dataclass(eq=False)
class Spec:
    """A class to imitate."""

    kind: type
    name: str
    imports: tuple[str, ...]
    member: Callable[[str], Usage]
    """What the class's type hints say of one of its attributes."""
    is_projects: bool
    """Whether the project defines the class."""


@dataclass(eq=False)
class StandIn(Operation):
    usages: list[Usage] = field(default_factory=list)
    """In the first of them, its fakes note what the code does with them."""
    spec: Spec | None = None
    is_async: bool = False

    def update(self, failures: list[Call]) -> None:
        """Add a parameter for each attribute that the code is now known to use."""
        shape = Shape(self.usages)
        parts = {name: shape.part(("attribute", name)) for name in shape.attributes}
        parts = {k: v for k, v in parts.items() if is_keyword_argument(k) and k not in _MOCKS_OWN}
        is_called = "callable" in (*shape.signs, *shape.declared) or shape.part(RESULT).usages
        if can_have(self.spec.kind, RETURN_VALUE) if self.spec else is_called:
            parts[RETURN_VALUE] = shape.part(RESULT)
            self.is_async |= "awaited" in parts[RETURN_VALUE].signs
        known = {parameter.name: parameter.usage for parameter in self.parameters}
        for name, part in parts.items():
            if name not in known:
                known[name] = Usage()
                known[name].names += shape.names[:1] if name == RETURN_VALUE else [name]
                known[name].flows += [self.spec.member(name)] if self.spec else []
                if name == RETURN_VALUE and _GIVE_BYTES.intersection(shape.names[:1]):
                    known[name].declare("bytes")
                self.parameters.append(Parameter(name, known[name], "keyword", False))
            known[name].flows += [each for each in part.usages if each not in known[name].flows]
            if name != RETURN_VALUE and "callable" in part.signs and not known[name].declared:
                known[name].declare("object")
        if RETURN_VALUE in parts and failures and SIDE_EFFECT not in known:
            self.parameters.append(Parameter(SIDE_EFFECT, one_of(*failures), "keyword", False))

    def build(self, call: Call, builder: Builder) -> Fake:
        assert isinstance(builder, FakeBuilder)
        if call not in builder.roots:
            builder.roots[call] = self._fake(call, builder, builder.variable(call))
        return builder.roots[call]

    def _fake(self, call: Call, builder: FakeBuilder, path: str) -> Fake:
        builder.cost += 0.5
        member = Member(builder, path, self.usages[0])
        member.call, member.is_async = call, self.is_async
        member.spec = self.spec.kind if self.spec else None
        parts = vars(fake := Fake(member))
        for name, value in call.arguments.items():
            if inner := stand_in_of(value):
                parts[name] = inner._fake(value, builder, f"{path}.{name}")
                parts[name]._member.origin = call, name
                parts[name]._member.is_async |= self._awaits(name)
            else:
                parts[name] = builder.build(value)
                if type(value) in (list, dict, set) and name != RETURN_VALUE and is_plain(value):
                    member.containers[name] = value, parts[name]
        return fake

    def _awaits(self, name: str) -> bool:
        """Whether `unittest.mock` makes this method asynchronous by itself."""
        return name == "__aenter__" or is_coroutine(self.spec.kind if self.spec else None, name)

    def write(self, call: Call, writer: Writer) -> str:
        variable = writer.variable(call)
        if call not in writer.written:
            writer.written.add(call)
            writer.setup.append(f"{variable} = {self._constructor(writer)}")
            self.configure(call, variable, writer)
        return variable

    def _constructor(self, writer: Writer) -> str:
        name = "create_autospec" if self.spec else "AsyncMock" if self.is_async else "MagicMock"
        writer.imports.add(f"from unittest.mock import {name}")
        if not self.spec:
            return f"{name}()"
        writer.imports.update(self.spec.imports)
        return f"{name}({self.spec.name}, instance=True)"

    def configure(self, call: Call, path: str, writer: Writer) -> None:
        """Write the statements that give the mock at `path` the attributes of `call`."""
        for name, _, value in call.passed:
            if not (inner := stand_in_of(value)):
                text = writer.source(value)
                writer.setup.append(f"{path}.{name} = {text}")
                continue
            is_method = self.spec and inspect.isroutine(getattr(self.spec.kind, name, None))
            comes_ready = is_method or not (self.spec or inner.spec or inner.is_async)
            if not comes_ready and not self._awaits(name):
                writer.setup.append(f"{path}.{name} = {inner._constructor(writer)}")
            inner.configure(value, f"{path}.{name}", writer)


def stand_in_of(value: Any) -> StandIn | None:
    is_one = type(value) is Call and isinstance(value.operation, StandIn)
    return value.operation if is_one else None


class StandIns(Kind):
    name, prior = "object", 0.05

    def __init__(self) -> None:
        self._operations: dict[tuple[Usage, Spec | None], StandIn] = {}

    def new(self, source: Source, shape: Shape, depth: int) -> Call:
        operation = self._operation(source, shape)
        parameters = [each for each in operation.parameters if each.name != SIDE_EFFECT]
        is_data = all("callable" not in source.shape_of(each).signs for each in parameters)
        is_data &= RETURN_VALUE not in (each.name for each in parameters)
        if (
            is_data
            and (parameters or "object" in shape.all("tested"))
            and not operation.spec
            and source.chance(0.8)
        ):
            return source.call(_namespace(shape, parameters), depth + 1)
        share = 0.95 * min(1, _MOST_ATTRIBUTES / (len(parameters) or 1)) * (depth < MAX_DEPTH + 2)
        arguments = {}
        for parameter in parameters:
            part = source.shape_of(parameter)
            matters = (
                parameter.name != RETURN_VALUE or part.is_used or part.signs or part.peers.usages
            )
            if source.chance(share if matters else 0.5) and part.declared != ["none"]:
                # A method and its result are one level of nesting, not two.
                deeper = depth + (parameter.name != RETURN_VALUE or "callable" in part.signs)
                arguments[parameter.name] = source.new(part, deeper)
        return Call(operation, arguments)

    def _operation(self, source: Source, shape: Shape) -> StandIn:
        spec = source.rng.choice(shape.specs) if shape.specs else None
        if (StandIn, spec) not in shape.derived:
            usages = shape.usages or [Usage()]
            key = (usages[0], spec)
            if key not in self._operations:
                name = next(_variable_names(shape, spec))
                template = f"{spec.name if spec else 'Mock'}({{arguments}})"
                self._operations[key] = StandIn(name, template, usages=usages, spec=spec)
            self._operations[key].update(source.failures)
            shape.derived[StandIn, spec] = self._operations[key]
        operation: StandIn = shape.derived[StandIn, spec]
        return operation


def _namespace(shape: Shape, parameters: list[Parameter]) -> Operation:
    """A `SimpleNamespace`, for an object that only holds data."""
    if _namespace not in shape.derived:
        few = len(parameters) <= 2 * _MOST_ATTRIBUTES
        fields = [Parameter(each.name, each.usage, "keyword", few) for each in parameters]
        statement = "from types import SimpleNamespace"
        shape.derived[_namespace] = library_call("SimpleNamespace({arguments})", statement, *fields)
    operation: Operation = shape.derived[_namespace]
    return operation


def _variable_names(shape: Shape, spec: Spec | None) -> Iterator[str]:
    for name in (*shape.names[:1], spec.kind.__name__ if spec else "stand_in"):
        name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower().strip("_")
        if is_keyword_argument(name):
            yield f"mock_{name}" if name in _RESERVED or len(name) < 2 else name
    yield "stand_in"
