"""Values from a fixed set: None, booleans, and the members of a `Literal` or an enum."""

from collections.abc import Iterator
from typing import Any

from ..model.shapes import Shape
from ..model.usage import Usage
from .base import Kind, Learn, ValueSource


class Nones(Kind):
    name = "none"
    hint_names = "nonetype"

    def new(self, source: ValueSource, shape: Shape, depth: int) -> None:
        return None

    def learn(self, value: None, usage: Usage, learn: Learn) -> None:
        pass

    def traits(self, value: None) -> Iterator[str]:
        yield "no {}"


class Booleans(Kind):
    name = hint_names = "bool"
    name_pattern = r"(is|has|use|allow|with)_.*|verbose|debug|reverse|flag|strict|force|enabled"
    prior = 0.05

    def new(self, source: ValueSource, shape: Shape, depth: int) -> bool:
        return source.chance(0.5)

    def vary(self, value: bool, source: ValueSource, shape: Shape, depth: int) -> bool:
        return not value


class Choices(Kind):
    name = "choice"

    def new(self, source: ValueSource, shape: Shape, depth: int) -> Any:
        return source.rng.choice(shape.choices or [None])
