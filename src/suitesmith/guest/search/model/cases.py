"""Test cases as data, which the search can vary, run and write out as source.

An argument is plain data (numbers, text, lists, tuples, sets, dicts), with a `Call` in place of any
other object. Arguments are never mutated: each execution builds its own copy.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from keyword import iskeyword
from types import CodeType
from typing import Any, Literal, Protocol

from ...protocol import SUBJECT
from .usage import Usage

Namespace = dict[str, Any]
Path = tuple[Any, ...]
Passing = Literal["position", "either", "keyword", "*", "**"]

NOT_IMPLEMENTED = "NotImplemented"
"""An entry in `documented_errors` for an operator that may return `NotImplemented`, which Python
turns into a `TypeError`."""
INSIDE = " inside"
"""Appended to an argument's name to mark a check made inside a `with` block, not after it."""
ATOMS = frozenset({str, int, float, bool, bytes, complex, type(None)})
_SPREADS: dict[Passing, type] = {"*": list, "**": dict}


@dataclass(eq=False)
class Parameter:
    name: str
    usage: Usage
    passing: Passing = "either"
    required: bool = True
    is_ignored: bool = False
    """Whether the function's body never mentions the parameter."""


class Writer(Protocol):
    """The test being written, to which an operation adds imports, helpers and set-up lines."""

    imports: set[str]
    helpers: set[str]
    setup: list[str]

    def source(self, value: Any) -> str: ...


@dataclass(eq=False)
class Operation:
    """A template for something that a test can do: `f({arguments})` or `{0} in {self}`, say."""

    name: str
    template: str
    parameters: list[Parameter] = field(default_factory=list)
    imports: tuple[str, ...] = ()
    """The import statements that a test needs for the template."""
    external_names: Namespace = field(default_factory=dict)
    """The values of the template's names that come from other modules. Names from the module under
    test are looked up at each run, since a mutant may redefine them."""
    helpers: tuple[str, ...] = ()
    """The source of the functions and classes that the test file must define for the template."""
    returns: bool = True
    """Whether a test should assert on the result."""
    documented_errors: frozenset[str] = frozenset()
    with_block: Literal["", "passes", "fails"] = ""
    """If set, the result is used as a context manager, whose `with` block either passes or
    raises."""
    constructs: bool = False
    """Whether the template calls a class's constructor."""
    rebinds: bool = False
    """Whether later steps act on the result, as they do on a decorator's result."""
    type_only: bool = False
    """Whether the result varies from run to run, so that only its type can be checked."""
    varying: frozenset[str] = frozenset()
    """With `type_only`, the parts of the result not to check, such as `{}.created`."""
    takes_peer: bool = False
    """Whether the operand is another instance of the same class, as for `==` and `+`."""
    is_private: bool = False
    """Whether this calls a private method, which only that method's own tests may do."""
    is_plain_attribute: bool = False
    """Whether this only reads an attribute that is not a property, and so runs no code."""
    cost: float = 0
    """The extra cost of one run, in units of one execution of a small function."""

    @cached_property
    def _code(self) -> CodeType:
        text = self.template.format("_a[0]", "_a[1]", self="_self", arguments="*_a, **_k")
        try:
            return compile(text, "<case>", "eval")
        except SyntaxError:  # An assignment or a `del`.
            return compile(text, "<case>", "exec")

    @property
    def options(self) -> list[Parameter]:
        """The optional parameters that a call can pass by keyword."""
        named = (each for each in self.parameters if each.passing in ("either", "keyword"))
        return [each for each in named if not each.required]

    def perform(self, builder: Builder, subject: Any, args: list[Any], kwargs: Any) -> Any:
        builder.cost += self.cost
        names = {"_self": subject, "_a": args, "_k": kwargs, **self.external_names}
        if "tmp_path" in self.template:
            names["tmp_path"] = builder.tmp_path()
        if "lambda" in self.template or " for " in self.template:  # Nested scopes see only globals.
            return eval(self._code, builder.namespace | names)
        return eval(self._code, builder.namespace, names)

    def build(self, call: Call, builder: Builder) -> Any:
        """Evaluate `call`, which is an argument of another call."""
        args = [builder.build(item) for _, key, item in call.passed if not key]
        kwargs = {key: builder.build(item) for _, key, item in call.passed if key}
        return self.perform(builder, builder.subject, args, kwargs)

    def write(self, call: Call, writer: Writer) -> str:
        """Write `call`, which is an argument of another call, as source code."""
        writer.imports.update(self.imports)
        writer.helpers.update(self.helpers)
        return self.render([(key, writer.source(item)) for _, key, item in call.passed], SUBJECT)

    def render(self, arguments: list[tuple[str | None, str]], subject: str = "self") -> str:
        """Fill in the template. Each argument is its keyword, or None, and its source code."""
        texts = [f"{key}={text}" if key else text for key, text in arguments]
        return self.template.format(*texts, self=subject, arguments=", ".join(texts))


class Call:
    """An operation with its arguments by name; optional ones may be missing."""

    __slots__ = ("_text", "arguments", "operation", "passed")

    def __init__(self, operation: Operation, arguments: dict[str, Any]) -> None:
        self.operation = operation
        self.arguments = arguments
        for parameter in operation.parameters:  # `*args` needs a list, and `**kwargs` a dict.
            spread = _SPREADS.get(parameter.passing)
            if spread and type(arguments.get(parameter.name, spread())) is not spread:
                self.arguments = self.arguments | {parameter.name: spread()}
        self.passed = list(self._passed())
        """`(name, keyword or None, value)` in the order that a test writes them."""
        self._text = ""

    def _passed(self) -> Iterator[tuple[str, str | None, Any]]:
        parameters, arguments = self.operation.parameters, self.arguments
        spreads = any(p.passing == "*" and arguments.get(p.name) for p in parameters)
        in_order = True
        for parameter in parameters:
            name, passing = parameter.name, parameter.passing
            if name not in arguments:
                in_order = False
            elif passing == "*":
                if in_order:
                    for index, item in enumerate(arguments[name], 1):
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

    def supplied(self) -> list[tuple[Parameter, Any]]:
        parameters, arguments = self.operation.parameters, self.arguments
        return [(each, arguments[each.name]) for each in parameters if each.name in arguments]

    def with_argument(self, name: str, value: Any) -> Call:
        return Call(self.operation, self.arguments | {name: value})

    def without(self, *names: str) -> Call:
        return Call(self.operation, {k: v for k, v in self.arguments.items() if k not in names})

    def __repr__(self) -> str:
        """Approximate the call's source code, which serves as a case's key and size."""
        if not self._text:
            self._text = self.operation.render([(key, _key(v)) for _, key, v in self.passed])
            if self.operation.type_only:  # Keep its key apart from the value-checking call's.
                self._text += "~"
        return self._text


def _key(value: Any) -> str:
    return f"{{{ordered(value)}}}" if type(value) is set else repr(value)


Case = tuple[Call, ...]
"""One test. Item 0 is a pseudo-call whose arguments are the settings (files, variables, clock).
Item 1 is the *opener*, a function or constructor call. The rest are *steps* on its result."""
SURROUNDINGS, OPENER = 0, 1


class Builder:
    """Builds fresh Python objects from a case's arguments, for one execution."""

    def __init__(self, namespace: Namespace) -> None:
        self.namespace = namespace
        self.cost = 0.0
        self.subject: Any = None
        """The object under test, which an argument may call, as in `codec.load(codec.dump(1))`."""
        self.mocks: dict[str, Any] = {}
        """The mocks built so far, by their variable's name in the test."""
        self.recorders: dict[str, Any] = {}
        """The call recorder of each mocked callable, by its expression, such as `mock_db.save`."""

    def tmp_path(self) -> Any:
        raise NameError("tmp_path")

    def build(self, value: Any) -> Any:
        kind = type(value)
        if kind in ATOMS:
            return value
        if kind is dict:
            return {key: self.build(item) for key, item in value.items()}
        if kind is Call:
            return value.operation.build(value, self)
        return kind([self.build(item) for item in value])


def is_keyword_argument(name: object) -> bool:
    return isinstance(name, str) and name.isascii() and name.isidentifier() and not iskeyword(name)


def imported(*statements: str) -> Namespace:
    """Run `statements`, and return the names that they bind."""
    names: Namespace = {}
    exec("\n".join(statements), {}, names)
    return names


def expression(text: str, *imports: str, external_names: Namespace | None = None) -> Call:
    """Wrap a fixed piece of code, such as `len` or `Color.RED`, for use as an argument."""
    template = text.replace("{", "{{").replace("}", "}}")
    return Call(Operation(text, template, imports=imports, external_names=external_names or {}), {})


def library_call(template: str, statement: str, *parameters: Parameter) -> Operation:
    """Describe a call into a library. `statement` is its import, or empty for a builtin."""
    imports = (statement,) if statement else ()
    name = template.partition("(")[0]
    return Operation(name, template, list(parameters), imports, imported(*imports))


def ordered(items: Iterable[Any]) -> list[Any]:
    """Sort the items of a set into an order that does not depend on their hashes."""
    return sorted(items, key=lambda item: (len(repr(item)), repr(item)))


def as_text(value: Any) -> Any:
    """Decode bytes to `str`, so that the string generators can handle bytes too."""
    return value.decode("latin-1") if type(value) is bytes else value


def is_hashable(value: Any) -> bool:
    return type(value) in ATOMS or (type(value) is tuple and all(map(is_hashable, value)))


def is_plain(value: Any, depth: int = 0) -> bool:
    """Whether `value` is small, plain data, which a case can hold directly as an argument."""
    kind = type(value)
    if kind in ATOMS:
        return kind is not complex and (kind is not float or math.isfinite(value))
    if kind not in (list, tuple, set, dict) or depth > 6 or len(value) > 300:
        return False
    return all(is_plain(item, depth + 1) for item in (value.items() if kind is dict else value))


def kind_name(value: Any) -> str:
    if value is None:
        return "none"
    return "instance" if type(value) is Call else type(value).__name__


def walk(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yield `value` and everything nested in it, each with its path for `replaced`."""
    yield path, value
    kind = type(value)
    if kind in (list, tuple):
        for index, item in enumerate(value):
            yield from walk(item, (*path, index))
    elif kind in (dict, Call):
        for key, item in (value if kind is dict else value.arguments).items():
            yield from walk(item, (*path, key))


def arguments_in(case: Case) -> Iterator[tuple[Path, Parameter, Any]]:
    """Yield each argument of each call in `case`, nested ones too, with its path and parameter."""
    for path, call in walk(case):
        if type(call) is Call:
            for parameter, value in call.supplied():
                yield (*path, parameter.name), parameter, value


def replaced(value: Any, path: Path, new: Any) -> Any:
    """Return a copy of `value` with `new` at `path`."""
    if not path:
        return new
    key, rest = path[0], path[1:]
    if type(value) is Call:
        return Call(value.operation, replaced(value.arguments, path, new))
    if type(value) is dict:
        return {**value, key: replaced(value[key], rest, new)}
    return type(value)([*value[:key], replaced(value[key], rest, new), *value[key + 1 :]])
