"""Classes as arguments, and instances of sample classes, for code that inspects its input."""

import functools
import sys
import types
from collections.abc import Iterator

from ..model.cases import Call, Operation, expression, imported, library_call
from ..model.shapes import Shape
from .base import Kind, LibraryKind, ValueSource, parameter_like

_DEFINITIONS = {
    "SampleRecord": (
        "from dataclasses import dataclass",
        "@dataclass\nclass SampleRecord:\n    name: str\n    size: int = 1\n",
    ),
    "SamplePair": (
        "from typing import NamedTuple",
        "class SamplePair(NamedTuple):\n    name: str\n    size: int = 1\n",
    ),
    "SampleColour": ("from enum import Enum", 'class SampleColour(Enum):\n    RED = "red"\n'),
}
_BUILTIN = (
    "int",
    "str",
    "float",
    "bool",
    "list",
    "dict",
    "list[int]",
    "dict[str, int]",
    "int | None",
)


class ClassObjects(Kind):
    name, prior = "class", 0.02
    name_pattern = (
        r"cls|objtype|klass|clazz|(.*_)?(class|type)_|(field|value|item|expected)_type|tp"
    )

    def new(self, source: ValueSource, shape: Shape, depth: int) -> Call:
        if "dataclass" in shape.clues and source.chance(0.7):
            return Call(_sample("SampleRecord", "SampleRecord"), {})
        if source.for_people and source.is_everyday and not shape.collect("subclasses"):
            return expression(source.rng.choice(("int", "str", "dict")))
        tested = [each for usage in shape.usages for each in usage.subclasses]
        return source.rng.choice(tested if tested and source.chance(0.6) else list(_classes()))


class SampleInstances(LibraryKind):
    classes = ("dataclasses.dataclass", "typing.NamedTuple", "enum.Enum")

    def makers(self, name: str, shape: Shape) -> list[Operation]:
        if name == "Enum":
            return [_sample("SampleColour", "SampleColour.RED")]
        sample = "SamplePair" if name == "NamedTuple" else "SampleRecord"
        maker = _sample(sample, sample + "({arguments})")
        maker.parameters = [
            parameter_like("name", "apple"),
            parameter_like("size", 2, passing="keyword"),
        ]
        return [maker]


def _classes() -> Iterator[Call]:
    yield from map(expression, _BUILTIN)
    yield Call(library_call("Optional[str]", "from typing import Optional"), {})
    yield from (Call(_sample(name, name), {}) for name in _DEFINITIONS)


def _sample(name: str, template: str) -> Operation:
    statement, definition = _DEFINITIONS[name]
    return Operation(name, template, [], (statement,), {name: _sample_class(name)}, (definition,))


@functools.cache
def _sample_class(name: str) -> type:
    """Create the example class `name` from its source in `_DEFINITIONS`.

    It gets a module of its own, since libraries look a class's type hints up in its module.
    """
    module = sys.modules[f"test_{name}"] = types.ModuleType(f"test_{name}")
    statement, definition = _DEFINITIONS[name]
    vars(module).update(imported(statement))
    exec(compile(definition, "<sample>", "exec", dont_inherit=True), vars(module))
    kind: type = vars(module)[name]
    return kind
