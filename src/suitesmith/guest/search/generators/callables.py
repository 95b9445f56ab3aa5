"""Functions as arguments: a small real one, a lambda with a fixed result, or a mock."""

import functools
from typing import Any

from ..model.cases import Call, Operation, Parameter, expression
from ..model.shapes import Shape, cached_per_shape
from ..model.usage import ITSELF, METHOD, RESULT, flowing_to
from .base import Kind, ValueSource
from .mocks import mock_of_callback

_BY_ARITY = {
    0: ("list", "lambda: 1"),
    1: ("lambda x: x", "str", "len", "lambda x: x * 2", "lambda x: x % 2", "lambda x: x > 1"),
    2: ("lambda a, b: a + b", "lambda a, b: (a, b)", "lambda a, b: a < b"),
}
_ANY_ARITY = ("lambda *args: args", "lambda *args, **kwargs: []")
_PREDICATES = ("lambda x: x > 3", "lambda x: x % 2 == 0", "str.isupper", "str.islower")


class Callables(Kind):
    name = hint_names = "callable"
    name_pattern = r"f|fn|.*(func|function|callback|factory|handler)|pred|predicate|binop|op"
    prior = 0.05

    def new(self, source: ValueSource, shape: Shape, depth: int) -> Any:
        result, arity = shape.part(RESULT), source.rng.choice(shape.lengths or [1])
        is_callback = METHOD not in shape.clues
        if is_callback and ITSELF in shape.called_for_effect:
            return source.call(mock_of_callback(shape), depth + 1)
        if arity == 1 and result.declared == ["bool"] and source.chance(0.85):
            return source.rng.choice(_functions(_PREDICATES))
        if not is_callback or (result.is_used and source.chance(0.85)):
            if is_callback and not source.for_people:  # People prefer a lambda to a mock here.
                return source.call(mock_of_callback(shape), depth + 1)
            return source.call(_stub(shape), depth + 1)
        return source.rng.choice(_functions(_BY_ARITY.get(arity, _ANY_ARITY)))


@functools.cache
def _functions(texts: tuple[str, ...]) -> list[Call]:
    return [expression(text) for text in texts]


@cached_per_shape
def _stub(shape: Shape) -> Operation:
    """Describe a lambda that ignores its arguments and returns a fixed value."""
    result = Parameter("result", flowing_to(*shape.part(RESULT).usages), "position")
    return Operation("stub", "lambda *args, **kwargs: {0}", [result])
