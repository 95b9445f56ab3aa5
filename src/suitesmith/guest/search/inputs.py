"""Making arguments of a given shape, and varying them. Each kind of value does its own part."""

import random
from collections.abc import Sequence
from typing import Any

from .cases import Call, Operation, Parameter, kind_name
from .guessing import guess
from .kinds import KINDS, kind_of
from .kinds.base import MAX_DEPTH
from .kinds.wording import WORDS
from .shapes import Shape
from .usage import Usage


class Inputs:
    """All choices come from `rng`, so that a seed fixes them."""

    def __init__(
        self, rng: random.Random, vocabulary: Sequence[Any], failures: Sequence[Call] = ()
    ) -> None:
        self.rng = rng
        self.words = [value for value in vocabulary if type(value) is str] or list(WORDS)
        self.numbers = [value for value in vocabulary if type(value) in (int, float)] or [1]
        self.failures = list(failures)
        self.echoes: list[Any] = []
        self.clues: list[Any] = []
        self.largest = 10**40
        self.ordinary = False
        self._shapes: dict[Usage, Shape] = {}

    def shape_of(self, parameter: Parameter) -> Shape:
        if parameter.usage not in self._shapes:
            self._shapes[parameter.usage] = Shape([parameter.usage])
        return self._shapes[parameter.usage]

    def forget_shapes(self) -> None:
        """Weigh the facts again, as there are new ones."""
        self._shapes.clear()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def is_mixed(self, shape: Shape) -> bool:
        return guess(shape).is_mixed

    def likely_kinds(self, shape: Shape) -> dict[str, float]:
        return guess(shape).kinds

    def call(self, operation: Operation, depth: int = 0) -> Call:
        generosity = 0 if self.ordinary else self.rng.choice((0.1, 0.4, 0.9)) / (1 + depth)
        generosity *= min(1, 5 / (len(operation.parameters) or 1))
        arguments = {
            parameter.name: self.new(self.shape_of(parameter), depth)
            for parameter in operation.parameters
            if parameter.required or self.chance(0.9 if parameter.passing == "*" else generosity)
        }
        return Call(operation, arguments)

    def new(self, shape: Shape, depth: int, kind: str | None = None) -> Any:
        if depth > MAX_DEPTH + 3:
            return None
        return KINDS[kind or self._kind(shape, depth)].new(self, shape, depth)

    def _kind(self, shape: Shape, depth: int) -> str:
        kinds = guess(shape).kinds
        if self.ordinary and self.chance(0.8):
            return max(kinds, key=kinds.__getitem__)
        if not shape.declared and {*shape.signs} <= {"shown"} and (depth or self.chance(0.8)):
            # Nothing asks for a container here.
            simple = {k: w for k, w in kinds.items() if k in shape.known or k in ("int", "str")}
            kinds = simple if sum(simple.values()) >= 1 else kinds
        return self.rng.choices(list(kinds), list(kinds.values()))[0]

    def vary(self, value: Any, shape: Shape, depth: int) -> Any:
        """A value like `value`, with one thing changed."""
        if (shape.choices and kind_name(value) not in shape.declared) or self.chance(
            0.08 if depth else 0.12
        ):
            return self.new(shape, depth)
        return kind_of(value).vary(value, self, shape, depth)

    def vary_call(self, call: Call, depth: int = 0) -> Call:
        if not call.operation.parameters:
            return call
        parameter = self.rng.choice(call.operation.parameters)
        name, shape = parameter.name, self.shape_of(parameter)
        if name not in call.arguments:
            return call.given(name, self.new(shape, depth))
        if not parameter.required and self.chance(0.25):
            return call.without(name)
        return call.given(name, self.vary(call.arguments[name], shape, depth))
