"""The base classes for kinds of argument, and the interface through which they make values."""

import random
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from ..model.cases import Call, Operation, Parameter, Passing, Writer
from ..model.shapes import Shape
from ..model.usage import Usage

MAX_DEPTH = 5
NARROW = "narrow"
"""The sign of a value that must lie near its examples, as a month must."""
EMPTY = 0.3
"""The oddness of an empty container."""
Learn = Callable[[Usage, Any], object]
Views = dict[str, Any]
"""Expressions about a value, such as `list({})` or `{}.size`, and what they gave."""


class Scale(NamedTuple):
    """The size of a larger input. Its numbers have a small range, so that they repeat."""

    size: int
    low: int
    high: int
    is_square: bool
    """Whether its rows are as long as it is."""
    is_sorted: bool


class ValueSource(Protocol):
    """Where kinds get their random choices, and the values that they hold."""

    rng: random.Random
    words: list[str]
    """The strings in the code under test."""
    numbers: list[Any]
    """The numbers in it."""
    for_people: bool
    """Whether someone will read the tests."""
    reusable: list[Any]
    """Values from elsewhere in the case. Reusing one makes a look-up hit, or two sides equal."""
    largest: int
    """The limit of a number's size, lowered when a large one has made the code slow."""
    is_everyday: bool
    """Whether to make a value of everyday size and look, and no edge case."""
    scale: Scale | None
    """If set, everyday values are larger ones, of this look."""
    usual_size: int
    """If not 0, the length of each everyday list in the call at hand, as they may go together."""

    def chance(self, probability: float) -> bool: ...
    def shape_of(self, parameter: Parameter) -> Shape: ...
    def is_mixed(self, shape: Shape) -> bool: ...
    def likely_kinds(self, shape: Shape) -> dict[str, float]: ...
    def oddness(self, value: Any, shape: Shape) -> float: ...
    def oddness_of_call(self, call: Call) -> float: ...
    def new(self, shape: Shape, depth: int, kind: str | None = None) -> Any: ...
    def vary(self, value: Any, shape: Shape, depth: int) -> Any: ...
    def call(self, operation: Operation, depth: int = 0) -> Call: ...
    def vary_call(self, call: Call, depth: int = 0) -> Call: ...


class Kind:
    """How to make, vary, shrink, judge and write one kind of argument."""

    name = ""
    hint_names = ""
    """The names in type hints that allow it, in lower case."""
    name_pattern = ""
    """A pattern for the names of variables that suggest it."""
    prior = 0.0
    """Its weight where nothing is known of a value."""
    fits: Mapping[str, float] = {}
    """How well it suits each sign, from 0 to 1. A sign that is its own name suits it fully."""

    def is_named(self, name: str) -> bool:
        return bool(self.name_pattern and re.fullmatch(self.name_pattern, name.lower()))

    def new(self, source: ValueSource, shape: Shape, depth: int) -> Any:
        raise NotImplementedError

    def vary(self, value: Any, source: ValueSource, shape: Shape, depth: int) -> Any:
        return source.new(shape, depth)

    def shrink(self, value: Any, constants: list[Any]) -> Iterator[Any]:
        """Simpler values, the boldest first. `constants` are those of the code under test."""
        return iter(())

    def oddness(self, value: Any, source: ValueSource, shape: Shape) -> float:
        """0 for an everyday value, and about 1 for each thing in it that nobody would write."""
        return 0

    def conversions(self, value: Any) -> Iterator[Any]:
        """Yield plainer forms of the value, such as `3` for `-3` or for `"3"`."""
        return iter(())

    def learn(self, value: Any, usage: Usage, learn: Learn) -> None:
        """Note in `usage` what the example `value` shows."""
        usage.constants.append(value)

    def traits(self, value: Any) -> Iterator[str]:
        """The classes of input that testers try by habit and `value` is in: "empty {}"."""
        return iter(())

    def write(self, value: Any, writer: Writer) -> str:
        return repr(value)


class LibraryKind:
    """Values of a library's classes: the calls that make them, and what a test compares."""

    classes: tuple[str, ...] = ()
    """Their names, each after its top-level package: "pathlib.Path"."""
    guessable: tuple[str, ...] = ()
    """The standard library's classes among them that are tried for a value with no hint, if they
    have every attribute that the code uses."""

    def makers(self, name: str, shape: Shape) -> list[Operation]:
        """Ways to make the class `name`, for a value that the code uses as `shape` says."""
        return []

    def views(self, value: Any) -> Views | None:
        """What to compare in place of `value`, if it is of this kind and `==` won't do."""
        return None


def parameter_like(name: str, *examples: Any, passing: Passing = "position") -> Parameter:
    """A parameter that takes values such as `examples`. By keyword, it is optional."""
    usage = Usage(NARROW).declare(type(examples[0]).__name__)
    usage.constants += examples
    return Parameter(name, usage, passing, passing == "position")


def one_of(*choices: Any) -> Usage:
    usage = Usage().declare("choice")
    usage.choices += choices
    return usage


def values_to_reuse(source: ValueSource, kind: type) -> list[Any]:
    """List the case's earlier values of type `kind`, on the 15% of draws that may repeat one."""
    if not source.chance(0.15) or source.is_everyday:
        return []
    return [value for value in source.reusable if type(value) is kind]


def shorter(items: list[Any]) -> Iterator[list[Any]]:
    """`items` without each half, then without each quarter, and so on."""
    size = max(len(items) // 2, 1)
    while size and len(items) // size < 16:
        for start in range(0, len(items), size):
            yield items[:start] + items[start + size :]
        size //= 2
