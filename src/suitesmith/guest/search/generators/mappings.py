"""Dicts, including records, options and `**kwargs`."""

from collections.abc import Iterator
from typing import Any

from ..model.cases import Writer, is_hashable, kind_name, ordered
from ..model.shapes import Shape
from ..model.usage import ITEM, KEY, VALUE, Usage
from .base import MAX_DEPTH, Kind, Learn, ValueSource, shorter
from .sequences import oddness_of_items, size_for
from .text import token

_MAX_FIELDS = 8
"""The usual limit on a new dict's keys. If the code reads more, most are probably optional."""


class Dicts(Kind):
    name, prior = "dict", 1
    hint_names = "dict mapping mutablemapping"
    name_pattern = r"d\d?|.*(dict|map|mapping|config|options|params|headers|kwargs|graph)"
    fits = {"iterable": 0.15, "sequence": 0.03, "indexed": 0.8, "container": 1, "mutable": 1}  # noqa: RUF012

    def new(self, source: ValueSource, shape: Shape, depth: int) -> dict[Any, Any]:
        fullness = source.rng.choice((1, 1, 0.8, 0.4)) if depth < MAX_DEPTH else 0
        if len(shape.fields) > _MAX_FIELDS and source.chance(0.7):
            fullness *= _MAX_FIELDS / len(shape.fields)
        keys = [key for key in shape.fields if source.chance(fullness)]
        if source.scale and not shape.fields and depth < 2:
            keys = _distinct_keys(source, shape, 2 if depth else source.scale.size, depth + 1)
        elif not shape.fields or (shape.part(KEY, ITEM, VALUE).usages and source.chance(0.5)):
            size = size_for(source, Shape([]), depth + 1)
            keys += [_key(source, shape, depth) for _ in range(size)]
        return {key: source.new(shape.entry(key), depth + 1) for key in keys}

    def vary(self, value: Any, source: ValueSource, shape: Shape, depth: int) -> dict[Any, Any]:
        changed, draw = dict(value), source.rng.random()
        if not value or draw < 0.25:
            key = _key(source, shape, depth)
            changed[key] = source.new(shape.entry(key), depth + 1)
            return changed
        key = source.rng.choice(list(value))
        if draw < 0.37:
            del changed[key]
        elif draw < 0.45 and key not in shape.fields:
            changed[_key(source, shape, depth)] = changed.pop(key)
        else:
            changed[key] = source.vary(value[key], shape.entry(key), depth + 1)
        return changed

    def shrink(self, value: Any, constants: list[Any]) -> Iterator[Any]:
        yield from map(dict, shorter(list(value.items())))
        plain = next((word for word in ("colour", "size", "shape") if word not in value), None)
        if not plain:
            return
        for odd in value:
            if type(odd) is str and odd not in constants and len(odd) > 6 and not odd.isalpha():
                yield {plain if key == odd else key: item for key, item in value.items()}

    def oddness(self, value: Any, source: ValueSource, shape: Shape) -> float:
        keys = shape.part(KEY, ITEM)
        odd = [source.oddness(item, shape.entry(key)) for key, item in value.items()]
        odd += [source.oddness(key, keys) / 2 for key in value if key not in shape.fields]
        return oddness_of_items(odd)

    def learn(self, value: Any, usage: Usage, learn: Learn) -> None:
        for key, item in value.items():
            learn(usage.part(KEY), key)
            learn(usage.part(VALUE), item)
            if isinstance(key, str):
                learn(usage.part(("field", key)), item)

    def traits(self, value: Any) -> Iterator[str]:
        if not value:
            yield "empty {}"

    def write(self, value: dict[Any, Any], writer: Writer) -> str:
        pairs = (f"{writer.source(key)}: {writer.source(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"


def _distinct_keys(source: ValueSource, shape: Shape, count: int, depth: int) -> list[Any]:
    """Draw up to `count` distinct keys for a larger input, such as the vertices of a graph."""
    keys = shape.part(KEY, ITEM)
    first = source.new(keys, depth)
    drawn = (
        source.new(keys, depth, kind_name(first)) for _ in range(count**2 if count > 2 else count)
    )
    return ordered({key for key in drawn if is_hashable(key)})[:count]


def _key(source: ValueSource, shape: Shape, depth: int) -> Any:
    if shape.fields and source.chance(0.7):
        return source.rng.choice(shape.fields)
    if (looked_for := shape.constants.get("str")) and source.chance(0.5):  # As in `"key" in d`.
        return source.rng.choice(looked_for)
    keys = shape.part(KEY, ITEM)
    kinds = source.likely_kinds(keys)
    suits_text = kinds.get("str", 0) >= 0.6 * max(kinds.values())
    key = source.new(keys, depth + 1, "str" if source.is_everyday and suits_text else None)
    return key if is_hashable(key) else token(source, shape)
