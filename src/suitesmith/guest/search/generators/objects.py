"""Instances of classes, each made by a call: a constructor, a factory or a named constant."""

from collections.abc import Iterator
from typing import Any

from ..model.cases import Call, Writer
from ..model.shapes import Shape
from ..model.usage import Usage
from .base import EMPTY, NARROW, Kind, Learn, ValueSource
from .placeholders import is_sentinel


class Instances(Kind):
    name, prior = "instance", 0.05

    def new(self, source: ValueSource, shape: Shape, depth: int) -> Any:
        if not shape.makers:
            return source.new(shape, depth, "object")
        if source.for_people and source.is_everyday and source.chance(0.6):
            return source.call(shape.makers[0], depth + 1)  # The declared class, not a subclass.
        if source.is_everyday and len(shape.makers) > 1 and depth < 3:
            calls = [source.call(source.rng.choice(shape.makers), depth + 1) for _ in range(2)]
            return min(calls, key=lambda call: len(repr(call)))
        return source.call(source.rng.choice(shape.makers), depth + 1)

    def vary(self, value: Call, source: ValueSource, shape: Shape, depth: int) -> Any:
        if value.operation.parameters:
            return source.vary_call(value, depth + 1)
        return source.new(shape, depth)

    def shrink(self, value: Call, constants: list[Any]) -> Iterator[Call]:
        optional = [parameter.name for parameter, _ in value.supplied() if not parameter.required]
        if len(optional) > 2:
            yield value.without(*optional)
        yield from map(value.without, optional)

    def oddness(self, value: Call, source: ValueSource, shape: Shape) -> float:
        """Rate an object by its arguments, weighted down since they seldom matter to the test."""
        if is_sentinel(value):
            return 0.5 if shape.makers else 0  # A real object is the better test.
        empty = sum(each in ([], {}) for each in value.arguments.values())
        is_blank = value.operation.parameters and not value.arguments
        odd = (EMPTY if is_blank else 0) + max(source.oddness_of_call(value) - EMPTY * empty, 0)
        is_private = value.operation.name.startswith("_")
        return 0.7 * min(odd, 3) + 0.05 * len(value.arguments) + (1 if is_private else 0)

    def conversions(self, value: Call) -> Iterator[Call]:
        """Yield the standard example of a value such as a date: `date(2024, 1, 1)`."""
        required = [each for each in value.operation.parameters if each.required]
        if required and all(NARROW in each.usage.clues for each in required):
            yield Call(value.operation, {each.name: each.usage.constants[0] for each in required})

    def learn(self, value: Call, usage: Usage, learn: Learn) -> None:
        usage.makers.append(value.operation)
        for parameter, argument in value.supplied():
            learn(parameter.usage, argument)

    def write(self, value: Call, writer: Writer) -> str:
        return value.operation.write(value, writer)
