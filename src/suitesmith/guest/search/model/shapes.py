"""All the facts about one value, merged from every usage that describes it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property, wraps
from typing import Any, TypeVar

from .cases import ATOMS, Operation, kind_name
from .usage import ITEM, NUMBER, VALUE, Usage

T = TypeVar("T")


class Shape:
    """The facts about one value, merged from its usages and their `flows`, transitively.

    If several usages have type hints, the first hint wins. `Usage` explains each kind of fact.
    """

    def __init__(self, usages: Iterable[Usage]) -> None:
        self.usages = list(dict.fromkeys(usages))
        known = set(self.usages)
        for usage in self.usages:
            self.usages += [other for other in dict.fromkeys(usage.flows) if other not in known]
            known.update(usage.flows)
        self._parts: dict[tuple[Hashable, ...], Shape] = {}
        self._cache: dict[object, Any] = {}

    def part(self, *keys: Hashable) -> Shape:
        """Merge the value's parts at `keys` into one shape: `part(ITEM)` describes its items."""
        if keys not in self._parts:
            found = (
                usage.parts[key] for key in keys for usage in self.usages if key in usage.parts
            )
            self._parts[keys] = part = Shape(found)
            if ITEM in keys:  # The items of `urls` get the name `url`.
                part.names = part.names + [name.removesuffix("s") for name in self.names]
        return self._parts[keys]

    def collect(self, fact: str) -> list[Any]:
        """Concatenate one attribute of all the usages, such as "tested"."""
        return [item for usage in self.usages for item in getattr(usage, fact)]

    def _part_keys(self, label: str) -> list[Any]:
        keys = (key for key in self.collect("parts") if isinstance(key, tuple) and key[0] == label)
        return list(dict.fromkeys(key[1] for key in keys))

    @cached_property
    def fields(self) -> list[Any]:
        return self._part_keys("field")

    @cached_property
    def attributes(self) -> list[str]:
        return self._part_keys("attribute")

    @cached_property
    def separators(self) -> list[str]:
        return self._part_keys("split")

    @cached_property
    def declared(self) -> list[str]:
        return next((usage.declared for usage in self.usages if usage.declared), [])

    @cached_property
    def choices(self) -> list[Any]:
        return next((usage.choices for usage in self.usages if usage.declared), [])

    @cached_property
    def makers(self) -> list[Operation]:
        return list(dict.fromkeys(self.collect("makers")))

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.collect("names")))

    @cached_property
    def samples(self) -> list[Any]:
        return self.collect("samples")

    @cached_property
    def examples(self) -> list[Any]:
        """Values that are known to be valid: samples of real use, and a `Literal`'s choices."""
        return [*self.samples, *self.choices]

    @cached_property
    def patterns(self) -> list[str]:
        return self.collect("patterns")

    @cached_property
    def lengths(self) -> list[int]:
        return self.collect("lengths")

    @cached_property
    def clues(self) -> list[str]:
        return list(dict.fromkeys(self.collect("clues")))

    @cached_property
    def called_for_effect(self) -> list[str]:
        """The methods whose results the code never uses. `ITSELF` means a call of the value."""
        calls = dict.fromkeys(self.collect("calls"))
        return [name for name, _ in calls if (name, True) not in calls]

    @cached_property
    def peers(self) -> Shape:
        return Shape(self.collect("peers"))

    @cached_property
    def constants(self) -> dict[str, list[Any]]:
        """The constants that the value is compared with or has in examples, by kind."""
        found: dict[str, dict[Any, None]] = {}
        related = [self, self.peers]
        if self.part(NUMBER).usages:
            related.append(self.part(NUMBER).peers)
        for value in (value for shape in related for value in shape.collect("constants")):
            if type(value) in ATOMS and value is not None:
                found.setdefault(kind_name(value), {})[value] = None
        return {kind: list(values) for kind, values in found.items()}

    @cached_property
    def positions(self) -> list[int]:
        """The constant indexes that the code reads, such as 1 for `row[1]`."""
        return [index for index in self.fields if type(index) is int]

    @cached_property
    def is_record(self) -> bool:
        """Whether each position of a sequence has its own meaning, as in `name, age = row`."""
        iterated = any(not each.seen + each.declared for each in self.part(ITEM, VALUE).usages)
        return bool(self.lengths) or (bool(self.positions) and not iterated)

    @cached_property
    def is_recursive(self) -> bool:
        """Whether the code treats the value's items like the value itself, as in nested lists."""
        return not set(self.usages).isdisjoint(self.part(ITEM, VALUE).usages)

    def element(self, index: int) -> Shape:
        if self.is_record:
            return self.part(("field", index), ITEM, VALUE)
        return self.part(ITEM, VALUE, *(("field", position) for position in self.positions))

    def entry(self, key: Any) -> Shape:
        own = self.part(("field", key))
        if not own.usages:
            return self.part(VALUE)
        return own if any(usage.seen for usage in own.usages) else self.part(("field", key), VALUE)

    @cached_property
    def known_kinds(self) -> set[str]:
        """The kinds that a hint declares, an example shows or the code tests for."""
        return {*self.declared, *self.collect("seen"), *self.collect("tested")}

    @cached_property
    def is_used(self) -> bool:
        """Whether anything is known about the value, other than a truth test like `if value`."""
        return bool(self.collect("parts") or self.known_kinds or {*self.clues} - {"truth"})


def cached_per_shape(compute: Callable[[Shape], T]) -> Callable[[Shape], T]:
    """Cache a function's result on the shape itself, so that both are freed together."""

    @wraps(compute)
    def cached(shape: Shape) -> T:
        if compute not in shape._cache:
            shape._cache[compute] = compute(shape)
        result: T = shape._cache[compute]
        return result

    return cached
