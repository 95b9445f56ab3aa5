"""Reading type hints into a `Usage`, even if their names are imported under `TYPE_CHECKING`."""

import ast
import builtins
import contextlib
import functools
import sys
import types
import typing
from collections.abc import Callable, Iterator
from typing import Any

from ...values.annotations import annotations_of
from ..generators import kinds_named, library_makers
from ..model.cases import Namespace, is_plain
from ..model.project import tree_of
from ..model.shapes import Shape
from ..model.usage import ITEM, KEY, RESULT, VALUE, Usage
from .reading.facts import package_of

_WRAPPERS = {"Annotated", "Final", "Required", "NotRequired", "ClassVar", "Unpack"}
_WRAPPERS |= {"Mapped", "InitVar"}
NEEDS_MAKER = ("instance", "choice", "sentinel")
"""The kinds that a class in a hint maps to. Unlike "int", they don't say how to make a value."""
_MAX_NESTING = 6
"""How deeply to follow a hint, since a type alias may refer to itself."""


class Hints:
    def __init__(
        self, declare_class: Callable[[type, Usage], None], name_of: Callable[[Any], Any]
    ) -> None:
        """`name_of` gives the expression for a class or an enum member in a test, or None."""
        self._declare_class, self._name_of = declare_class, name_of

    def read(self, hint: Any, usage: Usage, scope: Namespace, depth: int = 0) -> None:
        """Record in `usage` what `hint` declares. Names in the hint are looked up in `scope`."""
        self._read(hint, usage, scope, depth)
        if set(usage.declared) == {"none"} and hint not in (None, "None"):
            usage.declared.clear()  # As in `Optional[Any]`, which allows more than None.
            usage.tested.append("none")

    def _read(self, hint: Any, usage: Usage, scope: Namespace, depth: int) -> None:
        if depth > _MAX_NESTING or hint is Any or hint is object or isinstance(hint, _Unknown):
            return
        origin, args = typing.get_origin(hint) or hint, typing.get_args(hint)
        name = str(getattr(origin, "__name__", ""))
        if hint is None:
            usage.declare("none")
        elif isinstance(hint, str | typing.ForwardRef):
            text = hint if isinstance(hint, str) else hint.__forward_arg__
            self._read(_evaluate(text, scope), usage, scope, depth + 1)
        elif origin in (typing.Union, types.UnionType) or name in _WRAPPERS:
            for arg in args[:1] if name in _WRAPPERS else args:
                self._read(arg, usage, scope, depth)
        elif origin is typing.Literal:
            self._choose([arg if is_plain(arg) else self._name_of(arg) for arg in args], usage)
        elif origin is type:
            named = [self._name_of(arg) for arg in args if isinstance(arg, type) and arg is not Any]
            self._choose(list(filter(None, named)), usage)
            if not any(named):
                usage.declared.append("class")
        elif origin is typing.NamedTuple:
            usage.declare("instance").makers += library_makers("typing.NamedTuple", Shape([usage]))
        elif isinstance(origin, type):
            inner_scope = _scope_of(origin) if typing.is_typeddict(origin) else scope
            for part, arg in self._class(origin, args, usage):
                self.read(arg, part, inner_scope, depth + 1)
        else:  # An alias, a `NewType` or a `TypeVar`.
            for meaning in _aliased_types(origin):
                self._read(meaning, usage, scope, depth + 1)

    def _choose(self, choices: list[Any], usage: Usage) -> None:
        usage.choices += choices
        if choices:
            usage.declared.append("choice")

    def _class(
        self, kind: type, args: tuple[Any, ...], usage: Usage
    ) -> Iterator[tuple[Usage, Any]]:
        """Record the class in `usage`. Yield `(usage, hint)` for its items, keys or fields."""
        is_standard = package_of(kind) in sys.stdlib_module_names
        kinds = kinds_named(kind.__name__) if is_standard else []
        if typing.is_typeddict(kind):
            usage.declare("dict")
            yield from ((usage.part(("field", k)), v) for k, v in annotations_of(kind).items())
        elif kinds == ["callable"]:
            usage.declare(*kinds).lengths += [len(each) for each in args[:1] if type(each) is list]
            yield from ((usage.part(RESULT), arg) for arg in args[1:])
        elif kinds == ["tuple"] and args and args[-1] is not ...:
            usage.declare(*kinds).lengths.append(len(args))
            yield from ((usage.part(("field", index)), arg) for index, arg in enumerate(args))
        else:
            usage.declare(*kinds)
            keys = (KEY, VALUE) if hasattr(kind, "keys") else (ITEM,)
            if is_standard:
                yield from ((usage.part(key), arg) for key, arg in zip(keys, args, strict=False))
            if not kinds:
                self._declare_class(kind, usage)


def _aliased_types(alias: Any) -> list[Any]:
    if isinstance(alias, typing.TypeVar):
        return [alias.__bound__] if alias.__bound__ else list(alias.__constraints__)
    names = ("__supertype__", "__value__") if package_of(type(alias)).startswith("typing") else ()
    return [getattr(alias, name) for name in names if hasattr(alias, name)]


def _scope_of(kind: type) -> Namespace:
    return vars(sys.modules.get(kind.__module__, builtins))


class _Unknown(type):
    """A placeholder for an undefined name in a hint, so that the rest of the hint can be read."""

    def __getitem__(cls, _: object) -> "_Unknown":
        return cls


class _Names(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        places = (vars(builtins), vars(typing))
        return next((place[name] for place in places if name in place), _Unknown(name, (), {}))


def _evaluate(text: str, scope: Namespace) -> Any:
    module = sys.modules.get(scope.get("__name__", ""))
    try:
        return eval(text, {}, _Names(scope | (_for_type_checkers(module) if module else {})))
    except Exception:
        return Any


@functools.cache
def _for_type_checkers(module: types.ModuleType) -> Namespace:
    """Run the module's `if TYPE_CHECKING:` blocks, and return the names that they bind."""
    names: Namespace = {}
    for block in getattr(tree_of(module), "body", ()):
        if isinstance(block, ast.If) and ast.unparse(block.test).endswith("TYPE_CHECKING"):
            for statement in block.body:
                with contextlib.suppress(Exception):
                    exec(ast.unparse(statement), vars(module) | names, names)
    return names
