"""Functions as arguments: a small real one, or a callback whose calls are asserted."""

import functools
from typing import Any

from ..model.cases import Call, expression
from ..model.shapes import Shape
from ..model.usage import RESULT
from .base import Kind, Source

_BY_ARITY = {
    0: ("list", "lambda: 1"),
    1: ("lambda x: x", "str", "len", "lambda x: x * 2", "lambda x: x % 2", "lambda x: x > 1"),
    2: ("lambda a, b: a + b", "lambda a, b: (a, b)", "lambda a, b: a < b"),
}
_ANY_ARITY = ("lambda *args: args", "lambda *args, **kwargs: []")


class Callables(Kind):
    name = spellings = "callable"
    named = r"f|fn|.*(func|function|callback|factory|handler)|pred|predicate|binop|op"
    prior = 0.05

    def new(self, source: Source, shape: Shape, depth: int) -> Any:
        if source.chance(0.85 if shape.part(RESULT).is_used else 0.25):
            return source.new(shape, depth, "object")
        return source.rng.choice(_functions(source.rng.choice(shape.lengths or [1])))


@functools.cache
def _functions(arity: int) -> list[Call]:
    return [expression(text) for text in _BY_ARITY.get(arity, _ANY_ARITY)]
