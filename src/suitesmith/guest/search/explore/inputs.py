"""Making and varying arguments of a given shape, with the generator for each kind of value."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..generators import KINDS, kind_of
from ..generators.base import MAX_DEPTH, NARROW, Scale
from ..generators.wording import WORDS
from ..infer.guessing import guess
from ..model.cases import Call, Operation, Parameter, kind_name
from ..model.shapes import Shape
from ..model.usage import ENCODED, ZIPPED, Usage

_MAX_CACHED_CALLS = 2000
_BOUNDS = (("min", "max"), ("low", "high"), ("lower", "upper"), ("start", "end"), ("start", "stop"))


def has_inverted_bounds(call: Call) -> bool:
    """Whether the call passes a lower bound >= its upper bound, as in `min_size=5, max_size=2`."""
    numbers = {name: v for name, v in call.arguments.items() if type(v) in (int, float)}
    return any(
        numbers.get(name.replace(lower, upper, 1), math.inf) <= value
        for name, value in numbers.items()
        for lower, upper in _BOUNDS
        if lower in name
    )


class Inputs:
    """The `ValueSource` of the generators. All choices come from `rng`, so a seed fixes them."""

    def __init__(
        self, rng: random.Random, vocabulary: Sequence[Any], *, for_people: bool = False
    ) -> None:
        self.rng = rng
        self.words = [value for value in vocabulary if type(value) is str] or list(WORDS)
        self.numbers = [value for value in vocabulary if type(value) in (int, float)] or [1]
        self.for_people = for_people
        self.reusable: list[Any] = []
        self.largest = 10**40
        self.is_everyday = False
        self.scale: Scale | None = None
        self.usual_size = 0
        self._shapes: dict[Usage, Shape] = {}
        self._oddness: dict[Call, float] = {}

    def shape_of(self, parameter: Parameter) -> Shape:
        if parameter.usage not in self._shapes:
            self._shapes[parameter.usage] = Shape([parameter.usage])
        return self._shapes[parameter.usage]

    def forget_shapes(self) -> None:
        """Clear the cached shapes and oddness. Call this after changing a parameter's `Usage`."""
        self._shapes.clear()
        self._oddness.clear()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    @contextmanager
    def everyday(self, wanted: bool = True) -> Iterator[None]:
        """Within this context, make typical values and no edge cases, if `wanted`."""
        before = self.is_everyday
        self.is_everyday |= wanted
        try:
            yield
        finally:
            self.is_everyday = before

    @contextmanager
    def larger(self, scale: Scale) -> Iterator[None]:
        """Within this context, make everyday values of the size `scale`."""
        self.scale = scale
        try:
            with self.everyday():
                yield
        finally:
            self.scale = None

    def oddness(self, value: Any, shape: Shape) -> float:
        """Rate how unnatural a value is: 0 if typical, plus about 1 for each unusual feature."""
        if any(type(each) is type(value) and each == value for each in shape.examples):
            return 0
        is_raw = ENCODED in shape.clues and type(value) is not Call and not shape.samples
        odd = kind_of(value).oddness(value, self, shape)
        if self.for_people and (default := guess(shape).default_kind):
            if kind_name(value) == default:
                return odd
            if type(value) is not Call and kind_name(value) not in shape.known_kinds:
                odd += 0.6 if type(value) is str else 1
        return odd + guess(shape).surprise(kind_name(value)) + (0.6 if is_raw else 0)

    def oddness_of_call(self, call: Call) -> float:
        if call not in self._oddness:
            if len(self._oddness) > _MAX_CACHED_CALLS:
                self._oddness.clear()
            odd = (self.oddness(value, self.shape_of(each)) for each, value in call.supplied())
            zipped = (p for p in call.operation.parameters if ZIPPED in self.shape_of(p).clues)
            lists = (call.arguments.get(parameter.name) for parameter in zipped)
            lengths = {len(each) for each in lists if type(each) is list}
            uneven = 1 if len(lengths) > 1 else 0
            self._oddness[call] = sum(odd) + uneven + self.made_up_keywords(call)
            if self.for_people and has_inverted_bounds(call):
                self._oddness[call] += 0.6
        return self._oddness[call]

    def made_up_keywords(self, call: Call) -> int:
        """Count the `**kwargs` of a call that the code never looks for."""
        spreads = (each for each in call.operation.parameters if each.passing == "**")
        return sum(
            key not in self.shape_of(each).fields or str(key).startswith("_")
            for each in spreads
            for key in call.arguments.get(each.name, ())
        )

    def is_mixed(self, shape: Shape) -> bool:
        return guess(shape).is_mixed

    def likely_kinds(self, shape: Shape) -> dict[str, float]:
        return guess(shape).kinds

    def call(self, operation: Operation, depth: int = 0) -> Call:
        option_chance = 0 if self.is_everyday else self.rng.choice((0.1, 0.4, 0.9)) / (1 + depth)
        option_chance *= min(1, 5 / (len(operation.parameters) or 1))
        if not depth:
            size = self.rng.choice((3, 3, 4, 5))
            self.usual_size = size if self.chance(0.8) else 0
        arguments = {
            parameter.name: self.new(self.shape_of(parameter), depth)
            for parameter in operation.parameters
            if parameter.required or self.chance(0.9 if parameter.passing == "*" else option_chance)
        }
        if self.is_everyday:
            arguments = arguments or self._one_argument(operation, depth)
            if depth:
                self._grow_links(operation, arguments, depth)
            arguments |= self._shared_with_encoder(operation, arguments)
        return Call(operation, arguments)

    def _one_argument(self, operation: Operation, depth: int) -> dict[str, Any]:
        """Make one argument for a call such as `timedelta()`, which is pointless without any."""
        measures = [each for each in operation.parameters if NARROW in each.usage.clues]
        return {each.name: self.new(self.shape_of(each), depth) for each in measures[:1]}

    def _shared_with_encoder(
        self, operation: Operation, arguments: dict[str, Any]
    ) -> dict[str, Any]:
        """Reuse the arguments that encoded the input: `decode(encode(x, key), key)` has one key."""
        if not operation.parameters or ENCODED not in self.shape_of(operation.parameters[0]).clues:
            return {}
        shared = getattr(arguments.get(operation.parameters[0].name), "arguments", {})
        return {name: shared[name] for name in [*arguments][1:] if name in shared}

    def _grow_links(self, node: Operation, arguments: dict[str, Any], depth: int) -> None:
        """Fill in the links of a tree's or linked list's `node`, to make it a few levels deep."""
        shapes = ((each, self.shape_of(each)) for each in node.parameters)
        links = [
            each for each, shape in shapes if node in shape.makers and "none" in shape.known_kinds
        ]
        deepest, odds = (4 if self.scale else 3, 0.7) if len(links) > 1 else (5, 0.9)
        for link in links:
            arguments.pop(link.name, None)
            if depth < deepest and self.chance(odds):
                arguments[link.name] = self.call(node, depth + 1)
            elif link.required:
                arguments[link.name] = None

    def new(self, shape: Shape, depth: int, kind: str | None = None) -> Any:
        if depth > MAX_DEPTH + 3:
            return None
        is_sampled = shape.samples and not kind and self.chance(0.7 if self.is_everyday else 0.05)
        if is_sampled and guess(shape).admits(sample := self.rng.choice(shape.samples)):
            return sample
        return KINDS[kind or self._kind(shape, depth)].new(self, shape, depth)

    def _kind(self, shape: Shape, depth: int) -> str:
        kinds = guess(shape).kinds
        if self.for_people and (default := guess(shape).default_kind) and self.chance(0.7):
            return default
        if self.is_everyday and ENCODED in shape.clues and not shape.samples and self.chance(0.6):
            return "instance"
        is_open = self.is_everyday and shape.is_recursive and not shape.declared
        if is_open and self.chance(depth / 2):  # Nested data must end somewhere.
            return "int"
        if self.scale:  # Not random, so that all the values of a larger case get one kind.
            likely = [kind for kind in kinds if kinds[kind] >= 0.6 * max(kinds.values())]
            return likely[self.scale.size % 2 % len(likely)]
        if self.is_everyday and self.chance(0.8):
            is_only_a_key = {*shape.clues} == {"key"} and not shape.known_kinds
            if self.for_people and is_only_a_key and "str" in kinds:
                return "str"
            is_unknown = not (shape.is_used or shape.clues or shape.peers.usages)
            if is_unknown and any(map(KINDS["list"].is_named, shape.names[:1])) and "list" in kinds:
                return "list"
            if is_unknown and kinds.get("str", 0) > 0.3:  # Any type works; text reads best.
                return "str"
            return max(kinds, key=kinds.__getitem__)
        if not shape.declared and {*shape.clues} <= {"shown"} and (depth or self.chance(0.8)):
            # The code at most formats the value, so prefer an int or a string to a container.
            simple = {k: w for k, w in kinds.items() if k in ("int", "str", *shape.known_kinds)}
            kinds = simple if sum(simple.values()) >= 1 else kinds
        return self.rng.choices(list(kinds), list(kinds.values()))[0]

    def vary(self, value: Any, shape: Shape, depth: int) -> Any:
        """Make a value like `value`, with one thing changed."""
        is_choice = shape.choices and kind_name(value) not in shape.declared
        if is_choice or self.chance(0.08 if depth else 0.12):
            return self.new(shape, depth)
        return kind_of(value).vary(value, self, shape, depth)

    def vary_call(self, call: Call, depth: int = 0) -> Call:
        if not call.operation.parameters:
            return call
        parameter = self.rng.choice(call.operation.parameters)
        name, shape = parameter.name, self.shape_of(parameter)
        if name not in call.arguments:
            return call.with_argument(name, self.new(shape, depth))
        if not parameter.required and self.chance(0.25):
            return call.without(name)
        return call.with_argument(name, self.vary(call.arguments[name], shape, depth))
