"""Facts about one value, gathered from type hints, examples and the code that handles it."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

ITEM, KEY, VALUE, NUMBER, RESULT = "item", "key", "value", "number", "result"
"""Keys of `Usage.parts`. For a value `v`, they stand for `x` in `for x in v`, `k` in `v[k]`, `v[k]`
itself, `int(v)` or `float(v)`, and `v()`. The other keys are `("field", key)` for a constant
subscript, `("attribute", name)` and `("split", separator)`."""
ENCODED = "encoded"
"""A clue that the value is a decoder's input, which is best made by calling the matching
encoder."""
METHOD = "method"
"""A clue that a callable is an attribute of an argument, and so is not a callback."""
ITSELF = ""
"""Stands for a method's name where the value itself is called: `v()`, not `v.method()`."""
ZIPPED = "zipped"
"""A clue that a sequence is passed to `zip`, so it should be as long as the others."""


class Usage:
    """The facts about a value at one place in the code. A *kind* is a key of `generators.KINDS`."""

    def __init__(self, *clues: str) -> None:
        self.declared: list[str] = []
        """Kinds that a type hint allows."""
        self.tested: list[str] = []
        """Kinds that the code tests for, with `isinstance` or `is None`."""
        self.classes: list[str] = []
        """The names of the classes in those `isinstance` tests."""
        self.subclasses: list[Any] = []
        """If the value is a class, expressions for the classes that `issubclass` compares it
        with."""
        self.seen: list[str] = []
        """Kinds of the values in examples."""
        self.clues = dict.fromkeys(clues)
        """Hints of its kind from what the code does with it, such as "iterable" or "number". The
        dict serves as an ordered set."""
        self.documented: list[str] = []
        """Kinds that the docstring gives as its type, as in `:type size: int`."""
        self.guessed_kinds: list[str] = []
        """Kinds for which there is only weak evidence, such as "int" for an index."""
        self.names: list[str] = []
        """The names of variables that hold it. A name such as `email` suggests realistic values."""
        self.constants: list[Any] = []
        """Literals that it equals, in the code or in examples."""
        self.samples: list[Any] = []
        """Whole values that it is known to take in real use."""
        self.choices: list[Any] = []
        """The only values allowed: a `Literal` or the members of an enum."""
        self.makers: list[Any] = []
        """The operations that make a value of the kind "instance": constructors, factories,
        constants."""
        self.interfaces: list[tuple[type, str, tuple[str, ...]]] = []
        """The project's protocols and abstract classes in its hint, each with its name and
        imports."""
        self.calls: list[tuple[str, bool]] = []
        """For each call of it or of a method: the name, and whether the code uses the result."""
        self.patterns: list[str] = []
        """The regular expressions that the code matches it against."""
        self.lengths: list[int] = []
        """How many items it is unpacked into or, for a callable, how many arguments it is called
        with."""
        self.parts: dict[Hashable, Usage] = {}
        self.flows: list[Usage] = []
        """Usages of the same value elsewhere, such as a parameter that it is passed to."""
        self.peers: list[Usage] = []
        """Values that it is compared or combined with."""

    def part(self, key: Hashable) -> Usage:
        if key not in self.parts:
            self.parts[key] = part = Usage()
            if isinstance(key, tuple) and key[0] != "split" and isinstance(key[1], str):
                part.names.append(key[1])
        return self.parts[key]

    def attribute(self, name: str) -> Usage:
        return self.part(("attribute", name))

    def note(self, clue: str) -> Usage:
        self.clues[clue] = None
        return self

    def declare(self, *kinds: str) -> Usage:
        self.declared += kinds
        return self

    def add_makers(self, makers: list[Any]) -> Usage:
        """Allow the value to be an instance made by one of `makers`, besides its other kinds."""
        self.makers += makers
        if makers:
            self.tested.append("instance")
        return self

    def add_peer(self, other: Usage) -> None:
        """Note that the two are compared or combined, and so are probably of one kind."""
        self.peers.append(other)
        other.peers.append(self)


def flowing_to(*usages: Usage) -> Usage:
    """Make a usage that inherits the facts of each of `usages`."""
    usage = Usage()
    usage.flows += usages
    return usage
