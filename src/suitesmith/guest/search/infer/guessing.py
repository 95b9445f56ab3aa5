"""Guessing which kinds of value to try for an argument, and which its type hints rule out."""

import re
from functools import cached_property
from typing import Any

from ..generators import KINDS
from ..generators.wording import is_generic, realistic
from ..model.cases import kind_name
from ..model.shapes import Shape, cached_per_shape
from ..model.usage import ENCODED, KEY, METHOD, ZIPPED

_PRIOR = {name: kind.prior for name, kind in KINDS.items() if kind.prior}
_FIT_BY_CLUE = {
    clue: {name: kind.fits[clue] for name, kind in KINDS.items() if clue in kind.fits}
    for each in KINDS.values()
    for clue in each.fits
}
_FIT_BY_CLUE["truth"] = dict.fromkeys(_PRIOR, 0.01) | {"bool": 1}
_FIT_BY_CLUE["key"] = {kind: 1 for kind in _PRIOR if kind not in ("list", "dict", "set")}
_NEUTRAL_CLUES = ("awaited", "shown", "dataclass", "sized", ENCODED, METHOD, ZIPPED)
"""Clues that say nothing of a value's kind."""
_COUNTED = re.compile(r"[nkij]|(.*_)?(year|month|day|count|index|idx|length|port|base|digits)")
_PLURAL = re.compile(r"(?!.*(chars|digits|letters|brackets|parens))\w{2,}[^su]s")
_UNLIKELY = 0.03
"""A kind is not tried if its weight is below this share of the likeliest kind's."""


@cached_per_shape
def guess(shape: Shape) -> "Guess":
    return Guess(shape)


class Guess:
    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self._tested = shape.collect("tested")

    @cached_property
    def is_mixed(self) -> bool:
        """Whether the items of one container with this shape may be of different kinds."""
        return len(self._shape.known_kinds) > 1 or bool(self._tested) or self._examples_mislead

    @cached_property
    def default_kind(self) -> str | None:
        """Choose the most natural kind for a value with no type hint; None if that is unclear.

        The docstring's type wins. Otherwise a specific name such as `app` would look wrong holding
        a number or a string, so it gets "bool" if the code only tests its truth, and "sentinel" if
        the code only stores it or passes it on.
        """
        shape = self._shape
        names = shape.usages[0].names[:1] if shape.usages else []
        if not shape.declared and (documented := shape.collect("documented")):
            return str(documented[0])
        if not names or shape.known_kinds - {"none"} or shape.collect("parts") or shape.samples:
            return None
        if shape.peers.known_kinds - {"none"} or shape.collect("guessed_kinds") or shape.makers:
            return None
        if is_generic(names[0]) or _PLURAL.fullmatch(names[0]) or any(map(realistic, shape.names)):
            return None
        named = {name for name, kind in KINDS.items() if kind.is_named(names[0])}
        clues = {*shape.clues, *shape.peers.clues}
        if named - {"bool"} or clues - {"bool", "truth"}:
            return None
        return "bool" if named or (shape.clues and not shape.known_kinds) else "sentinel"

    @cached_property
    def kinds(self) -> dict[str, float]:
        """The kinds of value to try, with their weights."""
        shape = self._shape
        seen = [kind for kind in shape.collect("seen") if kind != "none"]
        if shape.declared:
            weights = {kind: 0.3 if kind == "none" else 1.0 for kind in shape.declared}
            if "instance" in weights and "sentinel" in weights:  # A real object is the better test.
                weights["sentinel"] = 0.2
            is_union = bool(weights.keys() - {"sentinel", "instance", "none"})
            if is_union or ("instance" in weights and shape.collect("classes")):
                weights.pop("sentinel", None)  # A sentinel could fail a type check.
        elif seen:
            weights = dict.fromkeys(seen, 1.0)
            if self._examples_mislead:
                weights |= {kind: 1.0 for kind, weight in self._from_code.items() if weight == 1}
        else:
            weights = self._from_code
        if shape.collect("classes") and not shape.declared:  # Add kinds that fail `isinstance`.
            weights = dict.fromkeys(("list", "int", "str"), 0.1) | weights
        elif shape.collect("classes"):
            weights = {"int": 0.03, "str": 0.03} | weights
        return dict.fromkeys(self._tested, 0.15 if shape.declared else 0.5) | weights

    @cached_property
    def _examples_mislead(self) -> bool:
        """Whether the code uses the value in a way that fits no kind seen or tested for."""
        seen = {*self._shape.collect("seen"), *self._tested}
        fit = max((self._fit.get(kind, 0) / _PRIOR.get(kind, 1) for kind in seen), default=1)
        return fit < 0.02

    @cached_property
    def _fit(self) -> dict[str, float]:
        """How well each kind fits the value's clues, ignoring its items. The best kind gets 1."""
        shape, weights = self._shape, dict(_PRIOR)
        peers = shape.peers
        of_peers = [*peers.clues, *peers.declared, *peers.collect("seen")]
        clues = [clue for clue in shape.clues if clue not in _NEUTRAL_CLUES]
        telling = [clue for clue in clues if clue != "truth"] or ([] if of_peers else clues)
        if "shown" in shape.clues and not of_peers:  # A value in an f-string is usually a string.
            weights["str"] *= 8
        by_name = [name for name, kind in KINDS.items() if any(map(kind.is_named, shape.names[:1]))]
        guessed = shape.collect("guessed_kinds") + by_name[:1]
        for clues, misfit in ((telling, 0.0005), (of_peers, 0.04), (guessed, 0.12)):
            for clue in dict.fromkeys(clues):
                own_kinds = ("int", "float") if clue == "int" else (clue,)
                fits = _FIT_BY_CLUE.get(clue, dict.fromkeys(own_kinds, 1))
                if clue != "truth" or clues is telling:
                    weights = {kind: w * fits.get(kind, misfit) for kind, w in weights.items()}
        if "real" not in shape.clues and any(map(_COUNTED.fullmatch, shape.names[:1])):
            weights["float"] *= 0.01
        for kind in self._tested:
            if kind in weights:
                weights[kind] *= 10
        best = max(weights.values())
        return {kind: weight / best for kind, weight in weights.items()}

    @cached_property
    def _from_code(self) -> dict[str, float]:
        """The weight of each likely kind: `_fit`, adjusted for the value's items, keys and name."""
        shape, weights = self._shape, dict(self._fit)
        element, key = shape.element(0), shape.part(KEY)
        if element.usages:  # The value can be a string only if its items can be characters.
            words = element.constants.get("str", [])
            weights["str"] *= guess(element)._fit["str"] * (0.1 if element.separators else 1)
            if element.lengths or any(element.positions):  # A character has no `[1]` to read.
                weights["str"] *= 0.001
            if any(_PLURAL.fullmatch(name) for name in shape.names[:1]):
                weights["str"] *= 0.1
            if words:
                weights["str"] *= 10 if all(len(word) < 2 for word in words) else 0.1
        elif "sized" in shape.clues and not shape.collect("parts"):  # Only `len` is called on it.
            weights["str"] *= 8
        if key.usages:
            fit = guess(key)._fit
            weights = {k: w * (1 if k == "dict" else fit["int"]) for k, w in weights.items()}
            weights["dict"] *= max(fit["str"], fit["tuple"], 0.05)
        if any(maker.parameters for maker in shape.makers):
            weights["instance"] = max(weights["instance"], weights["object"] * 5)
        else:
            del weights["instance"]
        best = max(weights.values())
        weights = {kind: w / best for kind, w in weights.items() if w / best > _UNLIKELY}
        if any(KINDS["class"].is_named(name) for name in shape.names[:1]):
            weights["class"] = 1.5
        if shape.attributes:  # A value whose attributes are read may always be an object.
            for kind in ("object", "instance") if shape.makers else ("object",):
                weights[kind] = max(weights.get(kind, 0), 0.3)
        return weights

    def surprise(self, kind: str) -> float:
        """Score `kind` for this value: 0 if declared, seen or likely, up to 1.3 if unlikely."""
        shape, kinds = self._shape, self.kinds
        if kind in (*shape.declared, *shape.collect("seen")):
            return 0.2 if kind == "none" else 0
        if kind == "instance" or (kind == "int" and "float" in shape.known_kinds):
            return 0
        if kind in map(kind_name, shape.choices):
            return 0
        if kind in self._tested:
            return 0.3
        share = kinds.get(kind, 0) / max(kinds.values())
        if share > 0.6:
            return 0
        return 0.6 if share > 0.25 else 1.3

    def admits(self, value: Any) -> bool:
        """Whether `value` respects the type hints, or is of a type that the code tests for."""
        shape, kind = self._shape, kind_name(value)
        declared = shape.declared
        if not declared or kind == "instance" or kind in self._tested:
            return True
        if shape.choices and declared in (["choice"], ["choice", "none"]):
            return value in shape.choices or kind in self.kinds
        if kind not in declared and not (kind == "int" and "float" in declared):
            return "choice" in declared or kind in self.kinds
        if kind in ("list", "tuple"):
            return all(guess(shape.element(at)).admits(item) for at, item in enumerate(value))
        return kind != "dict" or all(guess(shape.entry(k)).admits(v) for k, v in value.items())
