"""Reading type hints. They are read as text, since names under `TYPE_CHECKING` have no value."""

import ast
import builtins
import enum
import inspect
import sys
import typing
from collections.abc import Callable
from typing import Any

from . import standard
from .cases import Call, Namespace, Operation
from .shapes import ITEM, KEY, RESULT, VALUE, Usage

_SPELLINGS = {
    "int": "int integer supportsint supportsindex",
    "float": "float",
    "int float": "number real supportsfloat complex",
    "str": "str string anystr",
    "str int": "hashable",
    "bytes": "bytes",
    "bool": "bool",
    "none": "nonetype",
    "list": "list sequence iterable collection mutablesequence",
    "tuple": "tuple",
    "set": "set abstractset",
    "dict": "dict mapping mutablemapping",
    "callable": "callable",
}
KINDS = {name: kinds.split() for kinds, names in _SPELLINGS.items() for name in names.split()}
"""The kinds of value that a type's name, in lower case, allows."""
_WRAPPERS = ("Optional", "Union", "Annotated", "Final", "Required", "NotRequired")
_MAX_NESTING = 8
"""An alias may refer to itself."""


class Hints:
    def __init__(
        self,
        tree: ast.Module,
        package: str,
        makers: Callable[[type], list[Operation]],
        member: Callable[[enum.Enum], Call],
    ) -> None:
        self.unbuildable: dict[Usage, str] = {}
        """Values whose hint names a class that no test can make."""
        self._package, self._makers, self._member = package, makers, member
        guarded = [node for block in tree.body if isinstance(block, ast.If) for node in block.body]
        self._aliases: dict[str, ast.expr] = {}
        for node in (*tree.body, *guarded):
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                self._aliases[ast.unparse(target)] = node.value

    def read(self, hint: Any, usage: Usage, scope: Namespace, depth: int = 0) -> None:
        """Note in `usage` what `hint` declares. Its names are those of `scope`."""
        if depth < _MAX_NESTING:
            self._read(hint, usage, scope, depth + 1)
        if usage.declared == ["none"]:  # `Optional` of something that says nothing.
            usage.declared.clear()
            usage.tested.append("none")

    def _read(self, hint: Any, usage: Usage, scope: Namespace, depth: int) -> None:
        match hint:
            case ast.Constant(None):
                usage.declared.append("none")
            case ast.Constant(str(text)) | str(text):
                try:
                    self._read(ast.parse(text, mode="eval").body, usage, scope, depth)
                except SyntaxError:
                    return
            case ast.BinOp(left, _, right):
                self._read(left, usage, scope, depth)
                self._read(right, usage, scope, depth)
            case ast.Subscript(base, ast.Tuple(args)):
                self._generic(ast.unparse(base), args, usage, scope, depth)
            case ast.Subscript(base, arg):
                self._generic(ast.unparse(base), [arg], usage, scope, depth)
            case ast.AST():
                self._generic(ast.unparse(hint), [], usage, scope, depth)
            case _:
                self._read(inspect.formatannotation(hint), usage, scope, depth)

    def _generic(
        self, path: str, args: list[ast.expr], usage: Usage, scope: Namespace, depth: int
    ) -> None:
        name = path.rpartition(".")[2]
        parts: list[tuple[Usage, ast.expr]] = []
        if name in _WRAPPERS:
            for arg in args[:1] if name == "Annotated" else args:
                self._read(arg, usage, scope, depth)
            usage.declared += ["none"] * (name == "Optional")
        elif name == "Literal":
            usage.choices += [arg.value for arg in args if isinstance(arg, ast.Constant)]
            usage.declared += ["choice"] if usage.choices else []
        elif name.lower() in KINDS and not self._is_ours(scope.get(name)):
            parts = _container(KINDS[name.lower()], args, usage)
        elif name.lower() in ("iterator", "generator", "frozenset", "deque"):
            maker = standard.wrapper(name.lower())
            parts = [(maker.parameters[0].usage.part(ITEM), arg) for arg in args[:1]]
            usage.declared.append("made")
            usage.makers.append(maker)
        elif name not in ("Any", "object", "type", "Type") and depth < _MAX_NESTING:
            self._named(name, self._look_up(path, scope), usage, scope, depth + 1)
        for part, arg in parts:
            self.read(arg, part, scope, depth)

    def _is_ours(self, value: Any) -> bool:
        return isinstance(value, type) and value.__module__.partition(".")[0] == self._package

    def _look_up(self, path: str, scope: Namespace) -> Any:
        home, _, name = path.rpartition(".")
        if home:
            return getattr(scope.get(home) or sys.modules.get(home), name, None)
        siblings = [vars(m) for n, m in sys.modules.items() if n.partition(".")[0] == self._package]
        places = (scope, vars(builtins), self._aliases, *siblings)
        return next((place[name] for place in places if name in place), None)

    def _named(self, name: str, value: Any, usage: Usage, scope: Namespace, depth: int) -> None:
        if isinstance(value, enum.EnumType):
            usage.declared.append("choice")
            usage.choices += [self._member(member) for member in list[Any](value)]
        elif typing.is_typeddict(value):
            usage.declared.append("dict")
            for key, hint in value.__annotations__.items():
                text = getattr(hint, "__forward_arg__", hint)
                self.read(text, usage.part(("field", key)), scope, depth)
        elif value is None or isinstance(value, type):
            if makers := standard.makers(name) if value is None else self._makers(value):
                usage.declared.append("made")
                usage.makers += makers
            elif value is not None and not getattr(value, "_is_protocol", False):
                self.unbuildable[usage] = name
        elif not isinstance(value, typing.TypeVar):  # An alias, or a `NewType`.
            meaning = getattr(value, "__value__", getattr(value, "__supertype__", value))
            self._read(meaning, usage, scope, depth)


def _container(
    kinds: list[str], args: list[ast.expr], usage: Usage
) -> list[tuple[Usage, ast.expr]]:
    """Declare `kinds`, and pair each part of the value with its own hint."""
    usage.declared += kinds
    if kinds == ["callable"]:
        usage.lengths += [len(arg.elts) for arg in args[:1] if isinstance(arg, ast.List)]
        return [(usage.part(RESULT), arg) for arg in args[1:]]
    if kinds == ["tuple"] and args and ast.unparse(args[-1]) != "...":
        usage.lengths.append(len(args))
        return [(usage.part(("field", index)), arg) for index, arg in enumerate(args)]
    keys = (KEY, VALUE) if kinds == ["dict"] else (ITEM,)
    return [(usage.part(key), arg) for key, arg in zip(keys, args, strict=False)]
