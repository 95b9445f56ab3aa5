"""Lists, tuples and sets."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..model.cases import Call, Writer, is_hashable, kind_name, ordered
from ..model.shapes import Shape
from ..model.usage import ITEM, Usage
from .base import EMPTY, MAX_DEPTH, Kind, Learn, ValueSource, shorter
from .wording import WORDS

_SIZES = (0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5)
_EVERYDAY_SIZES = ((2, 3, 5), (2, 3), (1, 2), (0, 1))
"""The lengths of an everyday sequence, by how deeply it is nested."""


class _Sequence(Kind):
    def pack(self, items: list[Any]) -> Any:
        raise NotImplementedError

    def unpack(self, value: Any) -> list[Any]:
        return list(value)

    def new(self, source: ValueSource, shape: Shape, depth: int) -> Any:
        items: list[Any] = []
        for index in range(size_for(source, shape, depth)):
            items.append(_element(source, shape, index, items, depth))
        is_text = {type(item) for item in items} == {str} and not (shape.is_record or source.scale)
        if source.is_everyday and is_text:  # There are few realistic strings, so they repeat.
            items = list(dict.fromkeys(items))
        is_sortable = {type(item) for item in items} in ({int}, {float}, {str})
        if source.scale and source.scale.is_sorted and is_sortable and not shape.is_record:
            items.sort()
        return self.pack(items)

    def vary(self, value: Any, source: ValueSource, shape: Shape, depth: int) -> Any:
        rng, items = source.rng, self.unpack(value)
        if not items:
            return self.pack([_element(source, shape, 0, items, depth)])
        at, other = rng.randrange(len(items)), rng.randrange(len(items))
        fixed = shape.is_record and (shape.declared == ["tuple"] or source.chance(0.9))
        change = 0 if fixed else rng.randrange(10)
        match change:
            case 0 | 1 | 2 | 3:
                items[at] = _vary_alike(source, items[at], shape.element(at), depth + 1)
            case 4 | 5:
                items.insert(rng.randint(0, len(items)), _element(source, shape, at, items, depth))
            case 6:
                items.insert(rng.choice((at, other, len(items))), items[at])
            case 7:
                items.insert(other, _vary_alike(source, items[at], shape.element(at), depth + 1))
            case 8:
                del items[at]
            case _:
                items[at], items[other] = items[other], items[at]
        return self.pack(items)

    def shrink(self, value: Any, constants: list[Any]) -> Iterator[Any]:
        return map(self.pack, shorter(self.unpack(value)))

    def oddness(self, value: Any, source: ValueSource, shape: Shape) -> float:
        items = self.unpack(value)
        odd = (source.oddness(item, shape.element(at)) for at, item in enumerate(items))
        return oddness_of_items(list(odd))

    def conversions(self, value: Any) -> Iterator[Any]:
        items = self.unpack(value)
        return iter((items, *(word for word in WORDS if len(word) == len(items)), "x" * len(items)))

    def learn(self, value: Any, usage: Usage, learn: Learn) -> None:
        for item in self.unpack(value):
            learn(usage.part(ITEM), item)

    def traits(self, value: Any) -> Iterator[str]:
        if not value:
            yield "empty {}"


class Lists(_Sequence):
    name, prior = "list", 1.5
    hint_names = "list sequence iterable collection mutablesequence container sized"
    name_pattern = (
        r".*(list|lst|arr|array|seq|items|values|nums|lines|words|iterable|(?<!kw)args|argv)\d?"
        r"|(.*_)?(nodes|children|elements|keys|names|rows|records|tokens)"
    )
    fits = dict.fromkeys(("iterable", "sequence", "indexed", "container", "mutable"), 1.0)
    fits |= {"addable": 0.1, "unpacked": 0.2}

    def pack(self, items: list[Any]) -> list[Any]:
        return items

    def traits(self, value: list[Any]) -> Iterator[str]:
        yield from super().traits(value)
        if len(value) == 1 or len(value) > 4:
            yield "one item in {}" if len(value) == 1 else "many items in {}"
        if len(set(map(repr, value))) < len(value):
            yield "repeats in {}"
        if any(type(item) in (int, float) and item < 0 for item in value):
            yield "negatives in {}"

    def write(self, value: list[Any], writer: Writer) -> str:
        return f"[{', '.join(map(writer.source, value))}]"


class Tuples(_Sequence):
    name, prior = "tuple", 1
    hint_names = "tuple"
    fits = {"iterable": 0.1, "sequence": 0.4, "indexed": 0.2, "unpacked": 1}  # noqa: RUF012

    def pack(self, items: list[Any]) -> tuple[Any, ...]:
        return tuple(items)

    def shrink(self, value: Any, constants: list[Any]) -> Iterator[Any]:
        """Shorten only tuples of objects. In other tuples, the length is often part of the type."""
        holds_objects = all(type(item) is Call for item in value)
        return super().shrink(value, constants) if holds_objects else iter(())

    def learn(self, value: Any, usage: Usage, learn: Learn) -> None:
        if len({kind_name(item) for item in value}) < 2:
            super().learn(value, usage, learn)
            return
        usage.lengths.append(len(value))
        for index, item in enumerate(value):
            learn(usage.part(("field", index)), item)

    def traits(self, value: Any) -> Iterator[str]:
        return iter(())

    def write(self, value: tuple[Any, ...], writer: Writer) -> str:
        comma = "," if len(value) == 1 else ""
        return f"({', '.join(map(writer.source, value))}{comma})"


class Sets(_Sequence):
    name, prior = "set", 0.6
    hint_names = "set abstractset mutableset"
    fits = {"iterable": 0.05, "container": 0.2, "mutable": 1}  # noqa: RUF012

    def pack(self, items: list[Any]) -> set[Any]:
        return set(filter(is_hashable, items))

    def unpack(self, value: Any) -> list[Any]:
        return ordered(value)

    def write(self, value: set[Any], writer: Writer) -> str:
        return f"{{{', '.join(map(writer.source, ordered(value)))}}}" if value else "set()"


def oddness_of_items(odd: list[float]) -> float:
    """Combine the oddness of a container's items. The oddest counts most."""
    return 0.8 * max(odd) + 0.1 * sum(odd) + 0.1 * max(len(odd) - 8, 0) if odd else EMPTY


def size_for(source: ValueSource, shape: Shape, depth: int) -> int:
    if shape.lengths and (shape.declared or source.chance(0.95)):
        return source.rng.choice(shape.lengths)
    if (scale := source.scale) and depth < 2 and not shape.element(0).makers:
        row = shape.element(0)
        is_grid = scale.is_square and row.element(0).usages and not row.is_record
        if is_grid or (depth and scale.is_square):
            size = min(scale.size, 5)
        else:
            size = source.rng.randint(0, 3) if depth else scale.size
    elif source.is_everyday and depth < MAX_DEPTH:
        holds_objects = bool(shape.element(0).attributes or shape.element(0).makers)
        nesting = min(depth, 2) + (1 if holds_objects else 0)
        size = source.rng.choice(_EVERYDAY_SIZES[nesting])
        if source.usual_size and not depth and not holds_objects:
            size = source.usual_size
    else:
        size = source.rng.choice(_SIZES[: len(_SIZES) - 2 * depth] if depth < MAX_DEPTH else (0,))
    if shape.positions and source.chance(0.9):
        needed = min(max(shape.positions) + 1, 30)
        return needed if shape.is_record and source.chance(0.8) else max(size, needed)
    return size


def _element(
    source: ValueSource, shape: Shape, index: int, others: Sequence[Any], depth: int
) -> Any:
    """Make an item of the same kind as `others`, unless the code handles mixed kinds."""
    element = shape.element(index)
    if not others or shape.is_record or source.is_mixed(element):
        return source.new(element, depth + 1)
    model = source.rng.choice(others)
    if source.scale:
        return source.new(element, depth + 1, None if type(model) is Call else kind_name(model))
    if type(model) in (list, tuple) and source.chance(0.6):  # Rows tend to be of one length.
        return type(model)(
            _element(source, element, at, model, depth + 1) for at in range(len(model))
        )
    if source.is_everyday:
        kind = None if type(model) is Call else kind_name(model)
        tries = (source.new(element, depth + 1, kind) for _ in range(4))
        return next((item for item in tries if item not in others), model)
    if type(model) is Call or source.chance(0.2):
        return source.vary(model, element, depth + 1)
    return source.new(element, depth + 1, kind_name(model))


def _vary_alike(source: ValueSource, value: Any, shape: Shape, depth: int) -> Any:
    varied = source.vary(value, shape, depth)
    alike = type(varied) is type(value) or {type(varied), type(value)} == {int, float}
    return varied if alike or source.is_mixed(shape) else source.new(shape, depth, kind_name(value))
