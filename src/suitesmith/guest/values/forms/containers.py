"""Lists, tuples, deques, ranges, sets and mappings. A subclass is compared as its base class."""

import collections
from collections.abc import Mapping, Sized
from typing import Any

from .base import Copier, Form, Opaque, TooLarge, ValueWriter


class ListForm(Form):
    classes: tuple[type, ...] = (list,)

    def write(self, value: Any, writer: ValueWriter) -> str:
        return f"[{writer.each(value)}]"

    def snapshot(self, value: Any, copier: Copier) -> Any:
        _require_room(value, copier)
        return [copier.copy(item) for item in value]


class TupleForm(ListForm):
    classes = (tuple,)

    def write(self, value: Any, writer: ValueWriter) -> str:
        items = writer.each(value)
        return f"({items},)" if len(value) == 1 else f"({items})"

    def snapshot(self, value: Any, copier: Copier) -> Any:
        return tuple(super().snapshot(value, copier))


class DequeForm(ListForm):
    classes = (collections.deque,)

    def write(self, value: Any, writer: ValueWriter) -> str:
        return f"{writer.name(type(value))}({super().write(value, writer)})"


class RangeForm(Form):
    classes = (range,)


class SetForm(Form):
    classes = (set, frozenset)

    def write(self, value: Any, writer: ValueWriter) -> str:
        items = sorted(((item, writer.exactly(item)) for item in value), key=_order)
        text = ", ".join(text for _, text in items)
        if isinstance(value, frozenset):
            return f"frozenset({{{text}}})" if text else "frozenset()"
        return f"{{{text}}}" if text else "set()"

    def snapshot(self, value: Any, copier: Copier) -> Any:
        return frozenset(map(copier.key, value))


class MappingForm(Form):
    classes = (Mapping,)

    def write(self, value: Any, writer: ValueWriter) -> str:
        pairs = (f"{writer.exactly(key)}: {writer.write(value[key])}" for key in value)
        return f"{{{', '.join(pairs)}}}"

    def snapshot(self, value: Any, copier: Copier) -> Any:
        if not isinstance(value, dict) and copier.is_ours(type(value)):
            raise Opaque
        _require_room(value, copier)
        return {copier.key(key): copier.copy(value[key]) for key in value}


def _require_room(value: Sized, copier: Copier) -> None:
    if len(value) > copier.room:
        raise TooLarge


def _order(item: tuple[object, str]) -> tuple[int, Any]:
    value, text = item
    return (0, value) if isinstance(value, int | float) else (1, text)
