"""Values for an argument whose real class is unknown, or can't be constructed.

A sentinel is for code that only stores the argument or passes it on. A `SimpleNamespace` is for
code that reads its attributes. An interface that is called for its side effects gets a mock.
"""

import functools
import re
from typing import Any

from ...values.forms.sentinels import SENTINEL_IMPORT, Sentinel
from ..model.cases import Builder, Call, Operation, Parameter, is_keyword_argument, library_call
from ..model.shapes import Shape, cached_per_shape
from ..model.usage import METHOD, flowing_to
from .base import MAX_DEPTH, Kind, ValueSource
from .mocks import mock_of_interface

NAMESPACE = "SimpleNamespace"
_MAX_REQUIRED = 8
"""If the code reads more attributes than this, each is optional in a namespace."""


class _SentinelOperation(Operation):
    def build(self, call: Call, builder: Builder) -> Sentinel:
        return _live_sentinel(self.template)


_live_sentinel = functools.cache(Sentinel)


def is_sentinel(value: Any) -> bool:
    return type(value) is Call and type(value.operation) is _SentinelOperation


def is_namespace(value: Any) -> bool:
    return type(value) is Call and value.operation.name == NAMESPACE


class Sentinels(Kind):
    name = "sentinel"

    def new(self, source: ValueSource, shape: Shape, depth: int) -> Call:
        if mock := mock_of_interface(shape):
            return Call(mock, {})
        names = (name.strip("_") for name in shape.names)
        return _sentinel(next(filter(is_keyword_argument, names), "value"))


@functools.cache
def _sentinel(name: str) -> Call:
    text = "sentinel." + re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
    return Call(_SentinelOperation("sentinel", text, imports=(SENTINEL_IMPORT,)), {})


class Namespaces(Kind):
    name, prior = "object", 0.05

    def new(self, source: ValueSource, shape: Shape, depth: int) -> Call | None:
        if depth > MAX_DEPTH:
            return None  # A tree or a linked list has to end.
        operation, has_methods = _namespace(shape)
        if source.for_people and (has_methods or not operation.parameters):
            return Sentinels().new(source, shape, depth)  # Fake methods make a poor test.
        return source.call(operation, depth + 1)


@cached_per_shape
def _namespace(shape: Shape) -> tuple[Operation, bool]:
    """Return a `SimpleNamespace` call with the attributes used, and whether any is a method."""
    names = [n for n in shape.attributes if is_keyword_argument(n) and not n.startswith("__")]
    fields, has_methods = [], False
    for name in names:
        part = shape.part(("attribute", name))
        usage = flowing_to(*part.usages)
        usage.names.append(name)
        if "callable" in part.clues:
            usage.declare("callable").note(METHOD)
            has_methods = True
        fields.append(Parameter(name, usage, "keyword", len(names) <= _MAX_REQUIRED))
    statement = f"from types import {NAMESPACE}"
    return library_call(NAMESPACE + "({arguments})", statement, *fields), has_methods
