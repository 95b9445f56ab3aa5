"""Facts about one value, gathered from type hints, examples and the code that handles it."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

ITEM, KEY, VALUE, NUMBER, RESULT = "item", "key", "value", "number", "result"
"""Parts of a value: what iterating gives, what indexes it, what that gives, what `int` or `float`
gives, and what calling gives. The rest are `("field", key)`, `("attribute", name)` and
`("split", separator)`."""
ENCODED = "encoded"
"""The sign of a decoder's input, which is best made by calling the matching encoder."""
METHOD = "method"
"""The sign of a callable that is an attribute of an argument."""
ITSELF = ""
"""In place of a method's name, where the value itself is called."""
ZIPPED = "zipped"
"""The sign of a sequence that is walked in step with another."""


class Usage:
    def __init__(self, *clues: str) -> None:
        self.declared: list[str] = []
        """Kinds that a type hint allows."""
        self.tested: list[str] = []
        """Kinds that the code tests for, with `isinstance` or `is None`."""
        self.classes: list[str] = []
        """The names of the classes in those `isinstance` tests."""
        self.subclasses: list[Any] = []
        """Where it is a class, the expressions for those that `issubclass` compares it with."""
        self.seen: list[str] = []
        """Kinds of the values in examples."""
        self.clues = dict.fromkeys(clues)
        """What the code does with it, as an ordered set of words such as "iterable"."""
        self.documented: list[str] = []
        """Kinds that the docstring gives as its type, as in `:type size: int`."""
        self.guessed_kinds: list[str] = []
        self.names: list[str] = []
        """What the code calls it, which suggests realistic values."""
        self.constants: list[Any] = []
        self.samples: list[Any] = []
        """Whole values that it is known to take in real use."""
        self.choices: list[Any] = []
        """The only values allowed: a `Literal` or the members of an enum."""
        self.makers: list[Any] = []
        """The operations that make a value of the kind "instance"."""
        self.interfaces: list[tuple[type, str, tuple[str, ...]]] = []
        """The project's protocols and abstract classes in its hint, with names and imports."""
        self.calls: list[tuple[str, bool]] = []
        """For each call of it or of a method: the name, and whether the code uses the result."""
        self.patterns: list[str] = []
        self.lengths: list[int] = []
        """How many items it is unpacked into or, for a callable, called with."""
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
        """Add ways to make the value, beside whatever else it may be."""
        self.makers += makers
        if makers:
            self.tested.append("instance")
        return self

    def add_peer(self, other: Usage) -> None:
        """Note that the two are compared or combined, and so are probably of one kind."""
        self.peers.append(other)
        other.peers.append(self)


def flowing_to(*usages: Usage) -> Usage:
    """A new usage of a value that is handed on to each of `usages`."""
    usage = Usage()
    usage.flows += usages
    return usage
