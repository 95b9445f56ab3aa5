"""Test cases as data, which can be varied, run and written out.

An argument is plain data (numbers, text, lists, tuples, sets, dicts) in which a `Call` stands for
anything else. Arguments are never changed in place: each execution builds its own copy.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from keyword import iskeyword
from types import CodeType
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from .shapes import Usage

Namespace = dict[str, Any]
Path = tuple[Any, ...]
Passing = Literal["position", "either", "keyword", "*", "**"]

ATOMS = frozenset({str, int, float, bool, bytes, complex, type(None)})
_SPREADS: dict[Passing, type] = {"*": list, "**": dict}


@dataclass(eq=False)
class Parameter:
    name: str
    usage: Usage
    passing: Passing = "either"
    required: bool = True


@dataclass(eq=False)
class Operation:
    """Something that a test can do, as text: `f({arguments})`, `{self}.size`, `{0} in {self}`."""

    name: str
    template: str
    parameters: list[Parameter] = field(default_factory=list)
    imports: tuple[str, ...] = ()
    """The statements that bind the template's names in a test."""
    foreign: Namespace = field(default_factory=dict)
    """Those names that don't come from the module under test, which differs by mutant."""
    returns: bool = True
    """Whether the result is worth checking."""
    documented_errors: frozenset[str] = frozenset()

    @cached_property
    def _code(self) -> CodeType:
        text = self.template.format("_a[0]", "_a[1]", self="_self", arguments="*_a, **_k")
        try:
            return compile(text, "<case>", "eval")
        except SyntaxError:  # An assignment or a `del`.
            return compile(text, "<case>", "exec")

    def perform(self, namespace: Namespace, subject: Any, args: list[Any], kwargs: Any) -> Any:
        given = {"_self": subject, "_a": args, "_k": kwargs}
        if self.foreign or self.template.startswith("lambda"):  # A lambda sees only globals.
            return eval(self._code, {**namespace, **self.foreign, **given})
        return eval(self._code, namespace, given)


class Call:
    """An operation with its arguments by name; optional ones may be missing."""

    __slots__ = ("arguments", "operation", "passed")

    def __init__(self, operation: Operation, arguments: dict[str, Any]) -> None:
        self.operation = operation
        self.arguments = arguments
        for parameter in operation.parameters:  # Whatever varied it, only these can be spread.
            spread = _SPREADS.get(parameter.passing)
            if spread and type(arguments.get(parameter.name, spread())) is not spread:
                self.arguments = self.arguments | {parameter.name: spread()}
        self.passed = list(self._passed())
        """`(name, keyword or None, value)` in the order that a test writes them."""

    def _passed(self) -> Iterator[tuple[str, str | None, Any]]:
        parameters, arguments = self.operation.parameters, self.arguments
        spreads = any(p.passing == "*" and arguments.get(p.name) for p in parameters)
        in_order = True
        for parameter in parameters:
            name, passing = parameter.name, parameter.passing
            if name not in arguments:
                in_order = False
            elif passing == "*":
                for index, item in enumerate(arguments[name] if in_order else (), 1):
                    yield f"{name}_{index}", None, item
            elif passing == "**":
                for key, item in arguments[name].items():
                    if is_keyword_argument(key) and all(key != p.name for p in parameters):
                        yield key, key, item
            elif passing == "position":
                if in_order:
                    yield name, None, arguments[name]
            elif passing == "either" and in_order and (parameter.required or spreads):
                yield name, None, arguments[name]
            else:
                yield name, name, arguments[name]

    def __repr__(self) -> str:
        texts = [f"{key}={source(v)}" if key else source(v) for _, key, v in self.passed]
        return self.operation.template.format(*texts, self="self", arguments=", ".join(texts))


Case = tuple[Call, ...]
"""One call, or a constructor and then calls on the object that it made."""


def is_keyword_argument(name: object) -> bool:
    return isinstance(name, str) and name.isascii() and name.isidentifier() and not iskeyword(name)


def expression(text: str, *imports: str, foreign: Namespace | None = None) -> Call:
    """A fixed piece of code as an argument, such as `len` or `Color.RED`."""
    template = text.replace("{", "{{").replace("}", "}}")
    return Call(Operation(text, template, imports=imports, foreign=foreign or {}), {})


def build(value: Any, namespace: Namespace) -> Any:
    """A fresh, live copy of an argument."""
    kind = type(value)
    if kind in ATOMS:
        return value
    if kind is dict:
        return {key: build(item, namespace) for key, item in value.items()}
    if kind is Call:
        args = [build(item, namespace) for _, key, item in value.passed if not key]
        kwargs = {key: build(item, namespace) for _, key, item in value.passed if key}
        return value.operation.perform(namespace, None, args, kwargs)
    return kind([build(item, namespace) for item in value])


def source(value: Any) -> str:
    """An argument as a test writes it."""
    if type(value) is int and (round_number := re.fullmatch(r"(-?\d+?)(0{7,})", repr(value))):
        return f"{round_number[1]} * 10**{len(round_number[2])}".removeprefix("1 * ")
    if type(value) is set and value:
        return "{" + ", ".join(map(repr, ordered(value))) + "}"
    return repr(value)


def ordered(items: Iterable[Any]) -> list[Any]:
    """The items of a set, in an order that owes nothing to their hashes."""
    return sorted(items, key=lambda item: (len(repr(item)), repr(item)))


def is_hashable(value: Any) -> bool:
    return type(value) in ATOMS or (type(value) is tuple and all(map(is_hashable, value)))


def walk(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """`value` and everything in it, each with the path that `replaced` takes."""
    yield path, value
    kind = type(value)
    if kind in (list, tuple):
        for index, item in enumerate(value):
            yield from walk(item, (*path, index))
    elif kind in (dict, Call):
        for key, item in (value if kind is dict else value.arguments).items():
            yield from walk(item, (*path, key))


def replaced(value: Any, path: Path, new: Any) -> Any:
    if not path:
        return new
    key, rest = path[0], path[1:]
    if type(value) is Call:
        return Call(value.operation, replaced(value.arguments, path, new))
    if type(value) is dict:
        return {**value, key: replaced(value[key], rest, new)}
    return type(value)([*value[:key], replaced(value[key], rest, new), *value[key + 1 :]])


def imports_of(case: Case) -> set[str]:
    calls = (value for _, value in walk(case) if type(value) is Call)
    return {statement for call in calls for statement in call.operation.imports}
