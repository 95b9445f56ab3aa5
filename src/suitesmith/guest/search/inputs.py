"""Making arguments of a given shape, and varying them."""

import functools
import random
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from . import strings
from .cases import Call, Operation, Parameter, expression, is_hashable, ordered
from .shapes import ITEM, KEY, NUMBER, RESULT, VALUE, Shape, Usage, kind_of

MAX_DEPTH = 5
_INTS = (0, 1, 2, 3, 1, 2, 4, 5, 7, 10, -1, -2, 12, 25, 100)
_FLOATS = (0.0, 0.5, 1.0, 1.5, 2.5, 0.1, 0.25, 0.75, -1.5, -0.5, 3.7, 10.0, 12.345, 99.9)
_EXTREMES = [expression(f'float("{text}")') for text in ("inf", "-inf", "nan")]
_SIZES = (0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5)
_CALLABLES = {
    0: ("list", "lambda: 1"),
    1: ("lambda x: x", "str", "len", "lambda x: x * 2", "lambda x: x % 2", "lambda x: x > 1"),
    2: ("lambda a, b: a + b", "lambda a, b: (a, b)", "lambda a, b: a < b"),
}


@functools.cache
def _callables(arity: int | None) -> list[Call]:
    any_number = ("lambda *args: args", "lambda *args: []")
    return [expression(text) for text in _CALLABLES.get(1 if arity is None else arity, any_number)]


class Inputs:
    """All choices come from `rng`, so that a seed fixes them."""

    def __init__(self, rng: random.Random, vocabulary: Sequence[Any]) -> None:
        self.rng = rng
        self.words = [value for value in vocabulary if type(value) is str] or list(strings.WORDS)
        self.numbers = [value for value in vocabulary if type(value) in (int, float)] or [1]
        self.echoes: list[Any] = []
        """Values elsewhere in the case at hand. Reusing them makes keys match and bounds meet."""
        self.clues: list[Any] = []
        """The constants in the statement of the mutant at hand."""
        self.largest = 10**40
        """The limit of a number's size, lowered when a large one has made the code slow."""
        self._shapes: dict[Usage, Shape] = {}
        self._objects: dict[tuple[object, ...], Operation] = {}

    def shape_of(self, parameter: Parameter) -> Shape:
        if parameter.usage not in self._shapes:
            self._shapes[parameter.usage] = Shape([parameter.usage])
        return self._shapes[parameter.usage]

    def forget_shapes(self) -> None:
        """Weigh the facts again, as there are new ones."""
        self._shapes.clear()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def call(self, operation: Operation, depth: int = 0) -> Call:
        generosity = self.rng.choice((0.1, 0.4, 0.9)) / (1 + depth)
        arguments = {
            parameter.name: self.new(self.shape_of(parameter), depth)
            for parameter in operation.parameters
            if parameter.required or self.chance(0.9 if parameter.passing == "*" else generosity)
        }
        return Call(operation, arguments)

    def new(self, shape: Shape, depth: int, kind: str | None = None) -> Any:
        rng = self.rng
        kind = kind or self._kind(shape, depth)
        if depth > MAX_DEPTH + 3:
            return None
        match kind:
            case "int" | "float" | "str":
                echoes = self.chance(0.15) and [e for e in self.echoes if kind_of(e) == kind]
                if echoes:
                    return rng.choice(echoes)
                value = self._text(shape, depth) if kind == "str" else self._number(shape, kind)
                self.echoes.append(value)
                return value
            case "bool":
                return self.chance(0.5)
            case "bytes":
                known = shape.constants.get("bytes", [b""])
                return rng.choice(known) + self._text(shape, depth).encode(errors="replace")
            case "list" | "tuple" | "set":
                return self._sequence(shape, depth, kind)
            case "dict":
                return self._mapping(shape, depth)
            case "choice":
                return rng.choice(shape.choices)
            case "extreme":
                return rng.choice(_EXTREMES)
            case "callable" if shape.part(RESULT).is_used:
                return self.call(self._stub(shape.part(RESULT)), depth + 1)
            case "callable":
                return rng.choice(_callables(rng.choice(shape.lengths or [None])))
            case "made" if shape.makers:
                return self.call(rng.choice(shape.makers), depth + 1)
            case "made" | "object":
                return self.call(self._stand_in(shape), depth + 1)
        return None

    def _kind(self, shape: Shape, depth: int) -> str:
        kinds = shape.kinds
        if not shape.declared and not shape.signs and (depth or self.chance(0.8)):
            # Nothing asks for a container here.
            simple = {k: w for k, w in kinds.items() if k in shape.known or k in ("int", "str")}
            kinds = simple if sum(simple.values()) >= 1 else kinds
        return self.rng.choices(list(kinds), list(kinds.values()))[0]

    def _stub(self, result: Shape) -> Operation:
        """A function that returns what the code needs, whatever it is given."""
        key = (RESULT, *result.usages)
        if key not in self._objects:
            parameter = Parameter("result", Usage(), "position")
            parameter.usage.flows += result.usages
            self._objects[key] = Operation("stub", "lambda *_: {0}", [parameter])
        return self._objects[key]

    def _stand_in(self, shape: Shape) -> Operation:
        """A `SimpleNamespace` with the attributes that the code reads."""
        key = tuple(shape.usages)
        if key not in self._objects:
            parameters = []
            for name in shape.attributes:
                parameters.append(Parameter(name, Usage(), "keyword"))
                parameters[-1].usage.flows += shape.part(("attribute", name)).usages
            self._objects[key] = Operation(
                "SimpleNamespace",
                "SimpleNamespace({arguments})",
                parameters,
                ("from types import SimpleNamespace",),
                {"SimpleNamespace": SimpleNamespace},
            )
        return self._objects[key]

    def _number(self, shape: Shape, kind: str) -> Any:
        rng, draw = self.rng, self.rng.random()
        near = shape.constants.get("int", []) + shape.constants.get("float", [])
        if clues := self.chance(0.3) and [c for c in self.clues if type(c) in (int, float)]:
            near, draw = clues, 0
        if draw < 0.5:
            value = rng.choice(near if near and draw < 0.35 else self.numbers)
            value += rng.choice((0, 0, 0, 1, -1) if kind == "int" else (0, 0, 0, 0.5, -0.5, 0.01))
        elif draw < 0.85:
            value = rng.choice(_INTS if kind == "int" else _FLOATS)
        else:
            value = round(rng.uniform(-0.3, 1) * 10 ** rng.choice((0, 1, 1, 2, 2, 3, 4, 6)), 2)
        return self.tidy(value, kind)

    def tidy(self, value: Any, kind: str) -> Any:
        if not abs(value) <= self.largest:
            value = self.rng.choice(_INTS)
        return int(value) if kind == "int" else float(f"{value:.12g}")

    def _token(self, shape: Shape, depth: int = 0) -> str:
        """A piece of text that the code may be looking for."""
        rng, draw = self.rng, self.rng.random()
        if clues := self.chance(0.3) and [clue for clue in self.clues if type(clue) is str]:
            return str(rng.choice(clues))
        if shape.patterns and self.chance(0.35):
            return strings.matching(rng.choice(shape.patterns), rng)
        if shape.separators and depth < MAX_DEPTH and self.chance(0.3):
            separator = rng.choice(shape.separators)
            piece = self._joined(shape.part(("split", separator)), separator, depth)
            return rng.choice((piece, piece + separator, separator + piece))
        own = shape.constants.get("str", [])
        letters = shape.element(0).constants.get("str", [])
        if draw < 0.5 and (own or letters):
            return str(rng.choice(own if own and (draw < 0.3 or not letters) else letters))
        return str(rng.choice(self.words if draw < 0.75 else strings.WORDS))

    def _joined(self, pieces: Shape, separator: str, depth: int) -> str:
        count = self._size(pieces, depth) or 1
        return separator.join(self._text(pieces.element(at), depth + 1) for at in range(count))

    def _text(self, shape: Shape, depth: int) -> str:
        rng = self.rng
        if (number := shape.part(NUMBER)).usages and self.chance(0.7):
            return str(self._number(number, "float" if "real" in number.signs else "int"))
        if shape.separators and depth < MAX_DEPTH and self.chance(0.6):
            separator = rng.choice(shape.separators)
            return self._joined(shape.part(("split", separator)), separator, depth)
        if not depth and self.chance(0.04):
            return strings.PANGRAM
        most = 8 if shape.element(0).usages else 3
        count = rng.choice((0, 1, 1, 1, 1, 1, 1, 2, 2, 3, most, most))
        return rng.choice(("", "", " ")).join(self._token(shape, depth + 1) for _ in range(count))

    def _size(self, shape: Shape, depth: int) -> int:
        if shape.lengths and (shape.declared or self.chance(0.95)):
            return self.rng.choice(shape.lengths)
        size = self.rng.choice(_SIZES[: len(_SIZES) - 2 * depth] if depth < MAX_DEPTH else (0,))
        if shape.positions and self.chance(0.9):
            needed = min(max(shape.positions) + 1, 30)
            return needed if shape.is_record and self.chance(0.8) else max(size, needed)
        return size

    def _sequence(self, shape: Shape, depth: int, kind: str) -> Any:
        items: list[Any] = []
        for index in range(self._size(shape, depth)):
            items.append(self._element(shape, index, items, depth))
        if kind == "set":
            return set(filter(is_hashable, items))
        return tuple(items) if kind == "tuple" else items

    def _element(self, shape: Shape, index: int, others: Sequence[Any], depth: int) -> Any:
        """An item to stand beside `others`: of their kind, unless the code tells kinds apart."""
        element = shape.element(index)
        if not others or shape.is_record or element.is_mixed:
            return self.new(element, depth + 1)
        model = self.rng.choice(others)
        if type(model) in (list, tuple) and self.chance(0.6):  # Rows tend to be of one length.
            row = [self._element(element, at, model, depth + 1) for at in range(len(model))]
            return type(model)(row)
        if type(model) is Call or self.chance(0.2):
            return self.vary(model, element, depth + 1)
        return self.new(element, depth + 1, kind_of(model))

    def _key(self, shape: Shape, depth: int) -> Any:
        if shape.fields and self.chance(0.7):
            return self.rng.choice(shape.fields)
        key = self.new(shape.part(KEY, ITEM), depth + 1)
        return key if is_hashable(key) else self._token(shape)

    def _mapping(self, shape: Shape, depth: int) -> dict[Any, Any]:
        fullness = self.rng.choice((1, 1, 0.8, 0.4)) if depth < MAX_DEPTH else 0
        keys = [key for key in shape.fields if self.chance(fullness)]
        if not shape.fields or (shape.part(KEY, ITEM, VALUE).usages and self.chance(0.5)):
            keys += [self._key(shape, depth) for _ in range(self._size(Shape([]), depth + 1))]
        return {key: self.new(shape.entry(key), depth + 1) for key in keys}

    def vary(self, value: Any, shape: Shape, depth: int) -> Any:
        """A value like `value`, with one thing changed."""
        kind = kind_of(value)
        if shape.choices or kind == "none" or self.chance(0.08 if depth else 0.12):
            return self.new(shape, depth)
        match kind:
            case "bool":
                return not value
            case "int" | "float":
                return self._vary_number(value, shape, kind)
            case "str":
                if self.chance(0.2):
                    return self.new(shape, depth, kind)
                return strings.vary(value, self.rng, lambda: self._token(shape))
            case "bytes":
                text = strings.vary(value.decode("latin-1"), self.rng, lambda: self._token(shape))
                return text.encode("latin-1", errors="replace")
            case "list" | "tuple":
                return type(value)(self._vary_items(list(value), shape, depth))
            case "set":
                return set(filter(is_hashable, self._vary_items(ordered(value), shape, depth)))
            case "dict":
                return self._vary_mapping(value, shape, depth)
            case "made" if value.operation.parameters:
                return self.vary_call(value, depth + 1)
        return self.new(shape, depth)

    def vary_call(self, call: Call, depth: int = 0) -> Call:
        if not call.operation.parameters:
            return call
        parameter = self.rng.choice(call.operation.parameters)
        name, shape, arguments = parameter.name, self.shape_of(parameter), dict(call.arguments)
        if name not in arguments:
            arguments[name] = self.new(shape, depth)
        elif not parameter.required and self.chance(0.25):
            del arguments[name]
        else:
            arguments[name] = self.vary(arguments[name], shape, depth)
        return Call(call.operation, arguments)

    def _vary_number(self, value: Any, shape: Shape, kind: str) -> Any:
        rng = self.rng
        if kind == "int" and "float" in shape.kinds and self.chance(0.3):
            kind = "float"
        if self.chance(0.35):
            return self.new(shape, 0, kind)
        step = rng.choice((1, 1, 1, 2, 3, 10) if kind == "int" else (1, 0.5, 0.1, 0.01, 0.0001))
        other = rng.choice(self.numbers)
        changes = (value + step, value - step) * 3 + (value * 2, value / 2, -value, value * 10)
        return self.tidy(rng.choice((*changes, value + other, value - other, value * other)), kind)

    def _vary_items(self, items: list[Any], shape: Shape, depth: int) -> list[Any]:
        rng = self.rng
        if not items:
            return [self._element(shape, 0, items, depth)]
        at, other = rng.randrange(len(items)), rng.randrange(len(items))
        fixed = shape.is_record and (shape.declared == ["tuple"] or self.chance(0.9))
        match 0 if fixed else rng.randrange(10):
            case 0 | 1 | 2 | 3:
                items[at] = self._vary_alike(items[at], shape.element(at), depth + 1)
            case 4 | 5:
                items.insert(rng.randint(0, len(items)), self._element(shape, at, items, depth))
            case 6:
                items.insert(rng.choice((at, other, len(items))), items[at])
            case 7:
                items.insert(other, self._vary_alike(items[at], shape.element(at), depth + 1))
            case 8:
                del items[at]
            case _:
                items[at], items[other] = items[other], items[at]
        return items

    def _vary_alike(self, value: Any, shape: Shape, depth: int) -> Any:
        varied = self.vary(value, shape, depth)
        alike = type(varied) is type(value) or {type(varied), type(value)} == {int, float}
        return varied if alike or shape.is_mixed else self.new(shape, depth, kind_of(value))

    def _vary_mapping(self, value: dict[Any, Any], shape: Shape, depth: int) -> dict[Any, Any]:
        changed, draw = dict(value), self.rng.random()
        if not value or draw < 0.25:
            key = self._key(shape, depth)
            changed[key] = self.new(shape.entry(key), depth + 1)
            return changed
        key = self.rng.choice(list(value))
        if draw < 0.37:
            del changed[key]
        elif draw < 0.45 and key not in shape.fields:
            changed[self._key(shape, depth)] = changed.pop(key)
        else:
            changed[key] = self.vary(value[key], shape.entry(key), depth + 1)
        return changed
