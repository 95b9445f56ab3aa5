"""What a value should look like.

A `Usage` collects facts about one value from hints, examples and the code that handles it. A
`Shape` weighs the facts of every usage that describes the same value.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any

from .cases import ATOMS, Call, Operation, ordered

ITEM, KEY, VALUE, NUMBER, RESULT = "item", "key", "value", "number", "result"
"""Parts of a value: what iterating gives, what indexes it, what that gives, what `int` or `float`
gives, and what calling gives. The rest are `("field", key)`, `("attribute", name)` and
`("split", separator)`."""

_PRIOR = {"int": 3, "str": 3, "list": 1.5, "float": 1.5, "tuple": 1, "dict": 1, "set": 0.6}
_PRIOR |= {"bool": 0.05, "bytes": 0.05, "callable": 0.05, "object": 0.05, "made": 0.05}
_SIGNS: dict[str, dict[str, float]] = {
    "number": {"int": 1, "float": 0.7},
    "real": {"float": 1, "int": 0.3},
    "addable": {"int": 1, "float": 0.6, "str": 0.3, "list": 0.1},
    "ordered": {"int": 1, "float": 0.6, "str": 0.05},
    "convertible": {"str": 1, "int": 0.4, "float": 0.8},
    "iterable": {"list": 1, "str": 0.2, "tuple": 0.1, "dict": 0.15, "set": 0.05, "bytes": 0.1},
    "sequence": {"list": 1, "str": 0.3, "tuple": 0.4, "dict": 0.03, "bytes": 0.3},
    "indexed": {"list": 1, "str": 0.5, "dict": 0.8, "tuple": 0.2, "bytes": 0.5},
    "container": {"list": 1, "str": 0.6, "dict": 1, "set": 0.2},
    "mutable": {"list": 1, "dict": 1, "set": 1},
    "unpacked": {"tuple": 1, "list": 0.2},
    "text": {"str": 1, "bytes": 0.5},
    "truth": dict.fromkeys(_PRIOR, 0.01) | {"bool": 1},
}
"""How well each kind of value fits a way of using it. A kind's own name is a sign too."""
_UNLIKELY = 0.03
"""Kinds that are this much less likely than the best one are not tried."""


def kind_of(value: Any) -> str:
    return "none" if value is None else "made" if type(value) is Call else type(value).__name__


class Usage:
    def __init__(self, *signs: str) -> None:
        self.declared: list[str] = []
        """Kinds that a type hint allows."""
        self.tested: list[str] = []
        """Kinds that the code looks out for, with `isinstance` or `is None`."""
        self.classes: list[str] = []
        """The names of the classes that it looks out for."""
        self.seen: list[str] = []
        """Kinds of the values in examples."""
        self.signs = dict.fromkeys(signs)
        self.rumours: list[str] = []
        """Kinds that the name, the default or the docstring suggests."""
        self.constants: list[Any] = []
        self.choices: list[Any] = []
        """The only values allowed: a `Literal` or the members of an enum."""
        self.makers: list[Operation] = []
        """Ways to make a value of the kind "made"."""
        self.patterns: list[str] = []
        self.lengths: list[int] = []
        """How many items it is unpacked into or, for a callable, called with."""
        self.parts: dict[Hashable, Usage] = {}
        self.flows: list[Usage] = []
        """Other usages of this very value."""
        self.peers: list[Usage] = []
        """Values that it is compared or combined with."""

    def part(self, key: Hashable) -> Usage:
        if key not in self.parts:
            self.parts[key] = Usage()
        return self.parts[key]

    def note(self, sign: str) -> Usage:
        self.signs[sign] = None
        return self

    def meet(self, other: Usage) -> None:
        self.peers.append(other)
        other.peers.append(self)

    def learn(self, value: Any) -> Usage:
        """Take `value` as an example."""
        kind = kind_of(value)
        if kind == "made" and not value.arguments:  # Fixed code says little of what else would do.
            self.makers.append(value.operation)
            self.tested.append(kind)
            return self
        if kind not in self.seen:
            self.seen.append(kind)
        if kind == "made":
            self.makers.append(value.operation)
        elif kind == "dict":
            for key, item in value.items():
                self.part(KEY).learn(key)
                self.part(VALUE).learn(item)
                if isinstance(key, str):
                    self.part(("field", key)).learn(item)
        elif kind == "tuple" and len({kind_of(item) for item in value}) > 1:
            self.lengths += [len(value)]
            for index, item in enumerate(value):
                self.part(("field", index)).learn(item)
        elif kind in ("list", "tuple", "set"):
            for item in ordered(value) if kind == "set" else value:
                self.part(ITEM).learn(item)
        elif value is not None:
            self.constants.append(value)
        return self


class Shape:
    """All that is known of one value. The first usage with a type hint has the last word."""

    def __init__(self, usages: Iterable[Usage]) -> None:
        self.usages = list(dict.fromkeys(usages))
        for usage in self.usages:
            self.usages += [
                other for other in dict.fromkeys(usage.flows) if other not in self.usages
            ]
        self._parts: dict[tuple[Hashable, ...], Shape] = {}

    def part(self, *keys: Hashable) -> Shape:
        if keys not in self._parts:
            found = (
                usage.parts[key] for key in keys for usage in self.usages if key in usage.parts
            )
            self._parts[keys] = Shape(found)
        return self._parts[keys]

    def _all(self, fact: str) -> list[Any]:
        return [item for usage in self.usages for item in getattr(usage, fact)]

    def _named(self, label: str) -> list[Any]:
        keys = (key for key in self._all("parts") if isinstance(key, tuple) and key[0] == label)
        return list(dict.fromkeys(key[1] for key in keys))

    @cached_property
    def fields(self) -> list[Any]:
        return self._named("field")

    @cached_property
    def attributes(self) -> list[str]:
        return self._named("attribute")

    @cached_property
    def separators(self) -> list[str]:
        return self._named("split")

    @cached_property
    def declared(self) -> list[str]:
        return next((usage.declared for usage in self.usages if usage.declared), [])

    @cached_property
    def choices(self) -> list[Any]:
        return next((usage.choices for usage in self.usages if usage.declared), [])

    @cached_property
    def makers(self) -> list[Operation]:
        return list(dict.fromkeys(self._all("makers")))

    @cached_property
    def patterns(self) -> list[str]:
        return self._all("patterns")

    @cached_property
    def lengths(self) -> list[int]:
        return self._all("lengths")

    @cached_property
    def signs(self) -> list[str]:
        return list(dict.fromkeys(self._all("signs")))

    @cached_property
    def _peers(self) -> Shape:
        return Shape(self._all("peers"))

    @cached_property
    def constants(self) -> dict[str, list[Any]]:
        """By kind, the values that it is compared with or was seen to have."""
        found: dict[str, dict[Any, None]] = {}
        related = [self, self._peers]
        if self.part(NUMBER).usages:
            related.append(self.part(NUMBER)._peers)
        for value in (value for shape in related for value in shape._all("constants")):
            if type(value) in ATOMS and value is not None:
                found.setdefault(kind_of(value), {})[value] = None
        return {kind: list(values) for kind, values in found.items()}

    @cached_property
    def positions(self) -> list[int]:
        return [index for index in self.fields if type(index) is int]

    @cached_property
    def is_record(self) -> bool:
        """Whether each position of a sequence has its own meaning."""
        iterated = any(not each.seen + each.declared for each in self.part(ITEM, VALUE).usages)
        return bool(self.lengths) or (bool(self.positions) and not iterated)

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
    def known(self) -> set[str]:
        """The kinds for which there is more than a guess."""
        return {*self.declared, *self._all("seen"), *self._all("tested")}

    @cached_property
    def is_used(self) -> bool:
        """Whether the code takes it apart or hands it on, and doesn't only test its truth."""
        return bool(self._all("parts") or self.known or {*self.signs} - {"truth"})

    @cached_property
    def is_mixed(self) -> bool:
        """Whether one container may hold several kinds of this."""
        return len(self.known) > 1 or bool(self._all("tested")) or self._examples_mislead

    @cached_property
    def kinds(self) -> dict[str, float]:
        """The kinds of value to try, with their weights."""
        seen = [kind for kind in self._all("seen") if kind != "none"]
        tested = self._all("tested")
        if self.declared:
            weights = {kind: 0.3 if kind == "none" else 1.0 for kind in self.declared}
        elif seen:
            weights = dict.fromkeys(seen, 1.0)
            if self._examples_mislead:
                weights |= {kind: 1.0 for kind, weight in self._guess.items() if weight == 1}
        else:
            weights = self._guess
        if self._all("classes") and not self.declared:  # A test of its type has two sides.
            weights = dict.fromkeys(("list", "int", "str"), 0.1) | weights
        return dict.fromkeys(tested, 0.15 if self.declared else 0.5) | weights

    @cached_property
    def _examples_mislead(self) -> bool:
        """Whether the code asks for some other kind of value than any that was seen."""
        seen = {*self._all("seen"), *self._all("tested")}
        fit = max((self._fit.get(kind, 0) / _PRIOR.get(kind, 1) for kind in seen), default=1)
        return fit < 0.02

    @cached_property
    def _fit(self) -> dict[str, float]:
        """How well each kind suits the uses of the value itself, the best at 1."""
        weights = dict(_PRIOR)
        peers = self._peers
        second_hand = [*peers.signs, *peers.declared, *peers._all("seen")]
        telling = [sign for sign in self.signs if sign != "truth"] or (
            [] if second_hand else self.signs
        )
        for signs, doubt in ((telling, 0.0005), (second_hand, 0.04), (self._all("rumours"), 0.12)):
            for sign in dict.fromkeys(signs):
                fits = _SIGNS.get(sign, {sign: 1, "float" if sign == "int" else sign: 1})
                if sign != "truth" or signs is telling:
                    weights = {kind: w * fits.get(kind, doubt) for kind, w in weights.items()}
        for kind in self._all("tested"):
            if kind in weights:
                weights[kind] *= 10
        best = max(weights.values())
        return {kind: weight / best for kind, weight in weights.items()}

    @cached_property
    def _guess(self) -> dict[str, float]:
        weights = dict(self._fit)
        element, key = self.element(0), self.part(KEY)
        if element.usages:  # Only text holds characters, and it holds nothing else.
            words = element.constants.get("str", [])
            weights["str"] *= element._fit["str"] * (0.1 if element.separators else 1)
            if words:
                weights["str"] *= 10 if all(len(word) < 2 for word in words) else 0.1
        if key.usages:
            numbered = key._fit["int"]
            weights = {k: w * (1 if k == "dict" else numbered) for k, w in weights.items()}
            weights["dict"] *= max(key._fit["str"], key._fit["tuple"], 0.05)
        if any(maker.parameters for maker in self.makers):
            weights["made"] = max(weights["made"], weights["object"] * 50)
        else:
            del weights["made"]
        best = max(weights.values())
        return {kind: w / best for kind, w in weights.items() if w / best > _UNLIKELY}

    def admits(self, value: Any) -> bool:
        """Whether `value` respects the type hints, or is of a type that the code looks out for."""
        kind = kind_of(value)
        if not self.declared or kind == "made" or kind in self._all("tested"):
            return True
        if self.choices and self.declared in (["choice"], ["choice", "none"]):
            return value in self.choices or kind in self.declared
        if kind not in self.declared and not (kind == "int" and "float" in self.declared):
            return "choice" in self.declared
        if kind in ("list", "tuple"):
            return all(self.element(index).admits(item) for index, item in enumerate(value))
        return kind != "dict" or all(self.entry(key).admits(item) for key, item in value.items())


def is_plain(value: Any, depth: int = 0) -> bool:
    """Whether a live value is small, plain data, and so can serve as an argument as it is."""
    kind = type(value)
    if kind in ATOMS:
        return kind is not complex and (kind is not float or math.isfinite(value))
    if kind not in (list, tuple, set, dict) or depth > 6 or len(value) > 300:
        return False
    return all(is_plain(item, depth + 1) for item in (value.items() if kind is dict else value))
