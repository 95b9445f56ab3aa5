"""Facts about one value, gathered from type hints, examples and the code that handles it."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

ITEM, KEY, VALUE, NUMBER, RESULT = "item", "key", "value", "number", "result"
"""Keys of `Usage.parts`. For a value `v`, they stand for `x` in `for x in v`, `k` in `v[k]`, `v[k]`
itself, `int(v)` or `float(v)`, and `v()`. The other keys are `("field", key)` for a constant
subscript, `("attribute", name)` and `("split", separator)`."""
ENCODED = "encoded"
"""A clue that the value is a decoder's input, best made by calling the matching encoder."""
METHOD = "method"
"""A clue that a callable is an attribute of an argument, and so is not a callback."""
ITSELF = ""
"""The method name that is recorded when the value itself is called: `v()`, not `v.method()`."""
ZIPPED = "zipped"
"""A clue that a sequence is passed to `zip`, so it should match the other arguments in length."""


class Usage:
    """The facts about one value at one place in the code. A *kind* is a type name like "int"."""

    def __init__(self, *clues: str) -> None:
        self.declared: list[str] = []
        """Kinds that a type hint allows."""
        self.tested: list[str] = []
        """Kinds that the code tests for, with `isinstance` or `is None`."""
        self.classes: list[str] = []
        """The class names in the code's `isinstance` or `issubclass` tests of the value."""
        self.subclasses: list[Any] = []
        """For a value that is a class, expressions for the bases that `issubclass` tests for."""
        self.seen: list[str] = []
        """Kinds of the values in examples."""
        self.clues = dict.fromkeys(clues)
        """What the code's use implies about the value, such as "iterable". An ordered set."""
        self.documented: list[str] = []
        """Kinds that the docstring declares, as in `:type size: int`."""
        self.guessed_kinds: list[str] = []
        """Kinds for which there is only weak evidence, such as "int" for an index."""
        self.names: list[str] = []
        """Names of the value's variables. A name such as `email` suggests realistic values."""
        self.constants: list[Any] = []
        """Literals that the value equals, in the code or in examples."""
        self.samples: list[Any] = []
        """Complete example values, known from real use."""
        self.choices: list[Any] = []
        """The only values allowed: a `Literal` or the members of an enum."""
        self.makers: list[Any] = []
        """The constructors, factories and constants that give a value of the kind "instance"."""
        self.interfaces: list[tuple[type, str, tuple[str, ...]]] = []
        """The project's protocols and ABCs in the type hint, each as `(class, name, imports)`."""
        self.calls: list[tuple[str, bool]] = []
        """`(method name, whether the result is used)` for each call on the value."""
        self.patterns: list[str] = []
        """The regular expressions that the code matches the value against."""
        self.lengths: list[int] = []
        """How many items the value is unpacked into; for a callable, its argument counts."""
        self.parts: dict[Hashable, Usage] = {}
        self.flows: list[Usage] = []
        """Usages whose facts this one inherits, such as a parameter that the value is passed to."""
        self.peers: list[Usage] = []
        """The usages of other values that this value is compared or combined with."""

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
        """Record that this value and `other` are compared or combined, so likely share a kind."""
        self.peers.append(other)
        other.peers.append(self)


def flowing_to(*usages: Usage) -> Usage:
    """Make a usage that inherits the facts of each of `usages`."""
    usage = Usage()
    usage.flows += usages
    return usage
