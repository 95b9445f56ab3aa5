"""A quick imitation of `MagicMock`, which also notes what the code under test wants of it.

The search runs on these, since a real mock takes as long to make as a hundred executions. The
tests that it writes use `unittest.mock`, and are run before they are kept.
"""

import copy
import inspect
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from ..model.cases import ATOMS, Builder, Call, is_keyword_argument
from ..model.problems import Unfit, cannot_build
from ..model.usage import RESULT, Usage

RETURN_VALUE, SIDE_EFFECT = "return_value", "side_effect"
NEEDS_DATA = cannot_build("arguments: a stand-in lacks a value that the code needs")
_PROTOCOL = ("__iter__", "__len__", "__contains__", "__getitem__", "__setitem__", "__next__")
_TEXT_METHODS = {
    "strip",
    "lstrip",
    "rstrip",
    "lower",
    "upper",
    "startswith",
    "endswith",
    "splitlines",
}
_LOGGING = tuple(
    f".{logger}.{method}"
    for logger in ("log", "logger")
    for method in ("debug", "info", "warning", "error", "exception")
)
_LONGEST_CHAIN = 2
"""Calls on what a call returned. A longer chain means that a stand-in is being used as data."""
_DEEPEST = 7
"""Attributes of attributes. Code that walks a tree of stand-ins would never reach a leaf."""
_NUMERIC = (
    "int",
    "float",
    "index",
    "lt",
    "le",
    "gt",
    "ge",
    "neg",
    "abs",
    "round",
    "add",
    "radd",
    "sub",
    "rsub",
    "mul",
    "rmul",
    "truediv",
    "rtruediv",
    "floordiv",
    "mod",
)
_SIGNS = {f"__{name}__": "addable" if "add" in name else "number" for name in _NUMERIC}
_SIGNS |= {"__iter__": "iterable", "__len__": "iterable", "__contains__": "container"}
_SIGNS |= {"__getitem__": "indexed", "__setitem__": "mutable", "__next__": "iterable"}
_SIGNS |= {"__fspath__": "str", "__await__": "awaited"}


class FakeBuilder(Builder):
    """A builder that keeps track of the stand-ins of its execution."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        super().__init__(namespace)
        self.roots: dict[Call, Fake] = {}
        """The stand-ins that have a variable in the test."""
        self.members: list[Member] = []
        self.fakes: list[Fake] = []
        self.lacking: tuple[Call, str] | None = None
        """A stand-in, and the attribute for which the code needed a value."""
        self.learnt = False
        """Whether a usage has gained a fact."""
        self.injected: BaseException | None = None
        """The failure that a stand-in raised."""
        self._variables: dict[Call, str] = {}

    def variable(self, call: Call) -> str:
        if call not in self._variables:
            taken = self._variables.values()
            stem = call.operation.name
            stem = f"mock_{stem}" if stem in self.namespace else stem
            names = (stem, f"other_{stem}", *(f"{stem}_{n}" for n in range(3, len(taken) + 3)))
            self._variables[call] = next(name for name in names if name not in taken)
        return self._variables[call]


class Member:
    """All that one fake knows, kept apart so that the fake has no attributes of its own."""

    def __init__(self, builder: FakeBuilder, path: str, usage: Usage) -> None:
        self.builder, self.path, self.usage = builder, path, usage
        self.call: Call | None = None
        """What the case says of it; None where the code found it by reading on from another."""
        self.origin: tuple[Call, str] | None = None
        """Where the case would have to say more in order to give it a value."""
        self.spec: type | None = None
        self.is_async = False
        self.calls: list[tuple[tuple[Any, ...], dict[str, Any]]] = []
        self.copies: list[tuple[tuple[Any, ...], dict[str, Any]]] = []
        """The same calls, with each argument as it was then. The code may change it later."""
        self.assigned: dict[str, Any] = {}
        self.containers: dict[str, tuple[Any, Any]] = {}
        """By attribute, what the case gave and the live copy, which the code may change."""
        self.is_used = False
        """Whether it was called, read on from, or seen in a result."""
        builder.members.append(self)

    @property
    def is_logging(self) -> bool:
        """Whether it is a method of an object's logger, which no test should check or break."""
        return self.path.endswith(_LOGGING)

    def note(self, sign: str) -> None:
        self.builder.learnt |= sign not in self.usage.signs
        self.usage.note(sign)

    def child(self, name: str) -> "Fake":
        if name in _TEXT_METHODS and not self.spec:
            self.note("str")
            self.give_up()
        is_endless = (
            self.path.count(RETURN_VALUE) > _LONGEST_CHAIN or self.path.count(".") > _DEEPEST
        )
        if self.call is None and is_endless:
            self.give_up()
        key = RESULT if name == RETURN_VALUE else ("attribute", name)
        self.builder.learnt |= key not in self.usage.parts
        child = Member(self.builder, f"{self.path}.{name}", self.usage.part(key))
        self.is_used = True
        child.origin = (self.call, name) if self.call else self.origin
        child.is_async = name in ("__aenter__", "__aexit__") or is_coroutine(self.spec, name)
        if name != RETURN_VALUE:
            self.note("object")
        if self.spec and not can_have(self.spec, name):
            self.builder.lacking = child.origin
            raise AttributeError(name)
        return Fake(child)

    def give_up(self) -> NoReturn:
        self.builder.lacking = self.origin
        raise Unfit(NEEDS_DATA)


def can_have(spec: type, name: str) -> bool:
    """Whether an autospec of an instance of the class has the attribute."""
    return "__call__" in dir(spec) if name == RETURN_VALUE else hasattr(spec, name)


def is_coroutine(spec: type | None, name: str) -> bool:
    return spec is not None and inspect.iscoroutinefunction(
        inspect.getattr_static(spec, name, None)
    )


class Fake:
    __slots__ = ("__dict__", "__weakref__", "_member")
    _member: Member

    def __init__(self, member: Member) -> None:
        object.__setattr__(self, "_member", member)
        member.builder.fakes.append(self)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._member.spec or Fake

    def __getattr__(self, name: str) -> Any:
        """A name that starts with XX is a mutant's, and must not be learnt."""
        if name.startswith(("__", "assert", "_mock", "XX")) or name in (SIDE_EFFECT, "_member"):
            raise AttributeError(name)
        if not is_keyword_argument(name):  # No test could spell it.
            raise AttributeError(name)
        return _part(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._member.assigned[name] = vars(self)[name] = value

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self._member.note("callable")
        self._member.calls.append((args, kwargs))
        self._member.copies.append(_as_sent(args, kwargs, self._member.builder))
        return _later(self) if self._member.is_async else _answer(self)

    def __bool__(self) -> bool:
        self._member.note("truth")
        return True

    def __repr__(self) -> str:
        return "<stand-in at 0x000000>"  # As with a real mock, no test can expect this text.

    def __enter__(self) -> Any:
        return _part(self, "__enter__")()

    def __aenter__(self) -> Any:
        return _part(self, "__aenter__")()

    def __exit__(self, *_: object) -> None:
        pass

    async def __aexit__(self, *_: object) -> None:
        pass

    def __reduce__(self) -> NoReturn:
        self._member.give_up()


def member_of(fake: Fake) -> Member:
    return fake._member


def _as_sent(args: tuple[Any, ...], kwargs: dict[str, Any], builder: FakeBuilder) -> Any:
    def copied(value: Any) -> Any:
        if type(value) in ATOMS or type(value) is Fake or issubclass(type(value), Iterator):
            return value
        try:
            return copy.deepcopy(value, {id(e): e for e in (*builder.fakes, builder.subject)})
        except Exception:  # Such as an open file.
            return value

    return tuple(map(copied, args)), {name: copied(value) for name, value in kwargs.items()}


def _part(fake: Fake, name: str) -> Any:
    parts = vars(fake)
    if name not in parts:
        parts[name] = fake._member.child(name)
    return parts[name]


def _answer(fake: Fake) -> Any:
    if failure := vars(fake).get(SIDE_EFFECT):
        fake._member.builder.injected = failure
        raise failure
    return _part(fake, RETURN_VALUE)


async def _later(fake: Fake) -> Any:
    return _answer(fake)


def _special(name: str) -> Callable[..., Any]:
    """Using a fake as data tells what kind of value belongs in its place."""

    def method(fake: Fake, *args: Any) -> Any:
        member = fake._member
        is_format = name == "__mod__" and type(args[0]) in (dict, tuple, str)
        member.note("str" if is_format else _SIGNS[name])
        if member.call is None or name not in _PROTOCOL:
            member.give_up()
        result = _part(fake, name)(*args)
        if name != "__getitem__" and name != "__setitem__" and type(result) is Fake:
            member.builder.learnt = True
            result._member.note({"__iter__": "list", "__len__": "int"}.get(name, "truth"))
            result._member.give_up()
        return iter(result) if name == "__iter__" else result

    return method


for _name in _SIGNS:
    setattr(Fake, _name, _special(_name))
Fake.__name__ = "stand-in at 0x000000"  # Nor can a test expect the name of its class.
