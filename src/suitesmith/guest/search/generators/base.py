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
"""A clue (see `Usage.clues`) that a value must stay close to its examples, as a month must."""
EMPTY = 0.3
"""The oddness of an empty container."""
Learn = Callable[[Usage, Any], object]
Views = dict[str, Any]
"""Maps each *view* of a value to its result. A view is an expression such as `list({})` or
`{}.size`, in which `{}` stands for the value."""


class Scale(NamedTuple):
    """The size of a larger input, and the range of its numbers (narrow, so that they repeat)."""

    size: int
    low: int
    high: int
    is_square: bool
    """Whether a nested list has as many columns as rows."""
    is_sorted: bool


class ValueSource(Protocol):
    """What a kind uses to make random choices and nested values. `Inputs` implements it."""

    rng: random.Random
    words: list[str]
    """The strings in the code under test."""
    numbers: list[Any]
    """The numbers in the code under test."""
    for_people: bool
    """Whether someone will read the tests."""
    reusable: list[Any]
    """Values already in the case. Reusing one can make a look-up succeed or `==` hold."""
    largest: int
    """The largest magnitude of a number. It is lowered when a large one has made the code slow."""
    is_everyday: bool
    """Whether to make a typical value, such as a person would pick, and not an edge case."""
    scale: Scale | None
    """If set, make everyday values of this larger size."""
    usual_size: int
    """If not 0, the length of all everyday lists in this call, since the code may zip them."""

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
    """The type hint names that allow this kind, in lower case and separated by spaces."""
    name_pattern = ""
    """A regular expression for the names of variables that suggest this kind."""
    prior = 0.0
    """How likely this kind is when nothing is known of a value, as a relative weight."""
    fits: Mapping[str, float] = {}
    """How well this kind fits each of `Usage.clues`, from 0 to 1. The kind's own name scores 1."""

    def is_named(self, name: str) -> bool:
        return bool(self.name_pattern and re.fullmatch(self.name_pattern, name.lower()))

    def new(self, source: ValueSource, shape: Shape, depth: int) -> Any:
        raise NotImplementedError

    def vary(self, value: Any, source: ValueSource, shape: Shape, depth: int) -> Any:
        return source.new(shape, depth)

    def shrink(self, value: Any, constants: list[Any]) -> Iterator[Any]:
        """Yield simpler values, the simplest first. `constants` are the code's own literals."""
        return iter(())

    def oddness(self, value: Any, source: ValueSource, shape: Shape) -> float:
        """Rate how unlikely a person is to write this value in a test.

        A typical value gets 0, and each unusual feature adds about 1.
        """
        return 0

    def conversions(self, value: Any) -> Iterator[Any]:
        """Yield plainer forms of the value, such as `3` for `-3` or for `"3"`."""
        return iter(())

    def learn(self, value: Any, usage: Usage, learn: Learn) -> None:
        """Record the contents of the example `value` in `usage`. Call `learn` on nested values."""
        usage.constants.append(value)

    def traits(self, value: Any) -> Iterator[str]:
        """Yield a label for each common edge case that `value` is, such as "empty {}"."""
        return iter(())

    def write(self, value: Any, writer: Writer) -> str:
        return repr(value)


class LibraryKind:
    """Values of a library's classes: the calls that make them, and what a test compares."""

    classes: tuple[str, ...] = ()
    """The classes' names, each prefixed with its top-level package, as in "pathlib.Path"."""
    guessable: tuple[str, ...] = ()
    """Standard library `classes` to try for an unhinted value, if they have the attributes used."""

    def makers(self, name: str, shape: Shape) -> list[Operation]:
        """List the operations that make an instance of the class `name`, to suit `shape`."""
        return []

    def views(self, value: Any) -> Views | None:
        """Return what to assert in place of `value ==`, or None if this kind doesn't handle it."""
        return None


def parameter_like(name: str, *examples: Any, passing: Passing = "position") -> Parameter:
    """Make a parameter for values close to `examples`. It is required only if positional."""
    usage = Usage(NARROW).declare(type(examples[0]).__name__)
    usage.constants += examples
    return Parameter(name, usage, passing, passing == "position")


def one_of(*choices: Any) -> Usage:
    usage = Usage().declare("choice")
    usage.choices += choices
    return usage


def values_to_reuse(source: ValueSource, kind: type) -> list[Any]:
    """List the case's earlier values of type `kind` 15% of the time; never for everyday values."""
    if not source.chance(0.15) or source.is_everyday:
        return []
    return [value for value in source.reusable if type(value) is kind]


def shorter(items: list[Any]) -> Iterator[list[Any]]:
    """Yield `items` with each half removed, then with each quarter removed, and so on."""
    size = max(len(items) // 2, 1)
    while size and len(items) // size < 16:
        for start in range(0, len(items), size):
            yield items[:start] + items[start + size :]
        size //= 2
