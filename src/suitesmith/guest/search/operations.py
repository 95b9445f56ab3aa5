"""What tests can do with a module: its functions, constructors and methods."""

import ast
import dataclasses
import enum
import inspect
import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from ..values import Unwritable, literal
from . import standard
from .cases import Call, Namespace, Operation, Parameter, Passing, expression
from .hints import KINDS, Hints
from .reading import Function
from .shapes import ITEM, KEY, VALUE, Shape, Usage, is_plain
from .usage import Usages

_PASSING: dict[object, Passing] = {
    inspect.Parameter.POSITIONAL_ONLY: "position",
    inspect.Parameter.POSITIONAL_OR_KEYWORD: "either",
    inspect.Parameter.KEYWORD_ONLY: "keyword",
    inspect.Parameter.VAR_POSITIONAL: "*",
    inspect.Parameter.VAR_KEYWORD: "**",
}
_SYNTAX = {
    "__getitem__": "{self}[{0}]",
    "__setitem__": "{self}[{0}] = {1}",
    "__delitem__": "del {self}[{0}]",
    "__contains__": "{0} in {self}",
    "__call__": "{self}({arguments})",
    "__iter__": "list({self})",
    "__reversed__": "list(reversed({self}))",
    "__hash__": "len({{{self}, {0}}})",
    "__neg__": "-{self}",
    "__invert__": "~{self}",
}
_SYNTAX |= {
    f"__{name}__": f"{name}({{self}})"
    for name in ("len", "str", "repr", "bool", "int", "float", "abs", "next", "bytes")
}
_OPERATORS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "add": "+"}
_OPERATORS |= {"sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**"}
_OPERATORS |= {"and": "&", "or": "|", "xor": "^", "matmul": "@"}
for _name, _sign in _OPERATORS.items():
    _SYNTAX[f"__{_name}__"] = f"{{self}} {_sign} {{0}}"
    _SYNTAX[f"__r{_name}__"] = f"{{0}} {_sign} {{self}}"
    _SYNTAX[f"__i{_name}__"] = f"{{self}} {_sign}= {{0}}"
_INHERITED = ("__len__", "__iter__", "__getitem__", "__setitem__", "__contains__", "append", "add")
"""The methods of a library's base class that a test needs in order to fill and read an object."""

_NAMES = {
    "int": r"[nkij]\d?|num.*|.*(count|index|idx|size|len|length|width|limit|year|month|day|pos)",
    "str": r"s\d?|.*(text|name|str|string|word|path|line|char|url|prefix|suffix|sep|msg|message)",
    "callable": r"f|fn|.*(func|function|callback|factory)|pred|predicate|binop|op",
    "bool": r"(is|has|use|allow|with)_.*|verbose|debug|reverse|flag|strict",
    "list": r".*(list|lst|arr|array|seq|items|values|nums|lines|words|iterable)\d?",
    "dict": r"d\d?|.*(dict|map|mapping|config|options|params)",
}
"""What a parameter's name suggests."""


class Operations:
    def __init__(self, module: ModuleType, tree: ast.Module) -> None:
        self.module = module
        self.namespace = vars(module)
        self.package = module.__name__.partition(".")[0]
        self.usages = Usages(tree, self.namespace)
        self._makers: dict[type, list[Operation]] = {}
        self.hints = Hints(tree, self.package, self.makers, self._member)

    def function(self, path: str, function: Any) -> Operation:
        """A call of something in the module, such as `parse` or `Version.parse`."""
        imports = (f"from {self.module.__name__} import {path.partition('.')[0]}",)
        return self._described(Operation(path, path + "({arguments})", imports=imports), function)

    def returned(self, name: str) -> Iterator[Operation]:
        """A call of the inner function that a decorator or a factory ends by returning."""
        body = self.usages.functions[name].body if name in self.usages.functions else []
        for inner in body[:-1]:
            if isinstance(inner, Function) and ast.unparse(body[-1]) == f"return {inner.name}":
                required = inner.args.args[: len(inner.args.args) - len(inner.args.defaults)]
                names = [arg.arg for arg in required] or ["argument"] * bool(inner.args.vararg)
                path = f"{name}.{inner.name}"
                usages = [Parameter(each, self.usages.parameter(path, each)) for each in names]
                yield Operation("call", _SYNTAX["__call__"], usages)

    def makers(self, kind: type) -> list[Operation]:
        """Ways to make a `kind`: its constructor first, if a test can call it."""
        if kind in self._makers:
            return self._makers[kind]
        makers = self._makers[kind] = standard.makers(kind.__name__)
        if makers or not self.is_ours(kind) or getattr(kind, "_is_protocol", False):
            return makers
        if inspect.isabstract(kind):
            children: list[type] = kind.__subclasses__()
            makers += [maker for child in children for maker in self.makers(child)]
        elif reference := self._reference(kind):
            name, imports, foreign = reference
            makers.append(Operation(name, name + "({arguments})", [], imports, foreign))
            self._described(makers[0], kind)
        return makers

    def _reference(self, kind: type) -> tuple[str, tuple[str, ...], Namespace] | None:
        """What a test calls a class, the imports for that, and what they bind from elsewhere."""
        if self.namespace.get(name := kind.__name__) is kind and self.is_ours(kind):
            return name, (f"from {self.module.__name__} import {name}",), {}
        try:
            name, imports = literal(kind)[:2]
        except Unwritable:
            return None
        return name, imports, standard.imported(*imports)

    def _member(self, member: enum.Enum) -> Call:
        if reference := self._reference(type(member)):
            name, imports, foreign = reference
            return expression(f"{name}.{member.name}", *imports, foreign=foreign)
        return expression(repr(member.value))

    def is_ours(self, value: Any) -> bool:
        return str(getattr(value, "__module__", "")).partition(".")[0] == self.package

    def methods(self, kind: type) -> Iterator[Operation]:
        """What can be done to an instance, the reading of its attributes included."""
        for name in dir(kind):
            member = inspect.getattr_static(kind, name, None)
            owner = next((base for base in kind.__mro__ if name in vars(base)), object)
            if (name.startswith("_") and name not in _SYNTAX) or member is None:
                continue
            if not self.is_ours(owner) and name not in _INHERITED:
                continue
            if isinstance(member, staticmethod | classmethod | type):
                continue
            if callable(member):
                yield from self._method(kind, name, member)
            else:
                yield Operation(name, f"{{self}}.{name}")
            if isinstance(member, property) and member.fset:
                setter = self._described(
                    Operation(name, f"{{self}}.{name} = {{0}}"), member.fset, 1
                )
                yield _by_position(setter)
        for name in self._attributes(kind):
            yield Operation(name, f"{{self}}.{name}")

    def _method(self, kind: type, name: str, member: Any) -> Iterator[Operation]:
        template = _SYNTAX.get(name, f"{{self}}.{name}({{arguments}})")
        operation = self._described(Operation(name.strip("_"), template), member, 1)
        if name == "__hash__":
            operation.parameters = [Parameter("other", Usage())]
        if "{0}" in template and len(operation.parameters) < 1 + ("{1}" in template):
            return
        if name == "__hash__" or (name in _SYNTAX and name.strip("_") in _OPERATORS):
            usage = operation.parameters[0].usage
            usage.makers += self.makers(kind)
            usage.tested.append("made")
            usage.rumours.append("object")
        if name in ("__getitem__", "__delitem__", "pop", "popitem", "remove", "index", "__next__"):
            operation.documented_errors |= {"KeyError", "IndexError", "StopIteration"}
        yield operation if "{arguments}" in template else _by_position(operation)

    def _attributes(self, kind: type) -> list[str]:
        """The public names that the class declares or its methods assign to."""
        names = [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
        for path, function in self.usages.functions.items():
            if any(path.rpartition(".")[0] == base.__qualname__ for base in kind.__mro__):
                names += [
                    node.attr
                    for node in ast.walk(function)
                    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
                    if getattr(node.value, "id", "") == "self"
                ]
        return [name for name in dict.fromkeys(names) if name[0] != "_" and not hasattr(kind, name)]

    def _described(self, operation: Operation, target: Any, skip: int = 0) -> Operation:
        """Fill in `operation` from the signature of `target`, less its first `skip` parameters."""
        try:
            signature = list(inspect.signature(target).parameters.values())[skip:]
        except (TypeError, ValueError):  # It is written in C.
            count = 0 if isinstance(target, type) else max(operation.template.count("{") - 1, 0)
            operation.parameters = [Parameter(n, Usage(), "position") for n in ("key", "value")][
                :count
            ]
            operation.returns = "{arguments}" not in operation.template or isinstance(target, type)
            return operation
        doc = inspect.getdoc(target) or ""
        operation.documented_errors = frozenset(re.findall(r"\b\w+Error\b", doc))
        if isinstance(target, type):
            target = target.__init__ if inspect.isfunction(target.__init__) else target.__new__  # type: ignore[misc]
        function = inspect.unwrap(getattr(target, "__func__", target))
        path = getattr(function, "__qualname__", operation.name)
        if (node := self.usages.functions.get(path)) and skip:
            operation.returns = any(
                isinstance(each, ast.Yield | ast.YieldFrom)
                or (isinstance(each, ast.Return) and each.value)
                for each in ast.walk(node)
            )
        scope = getattr(function, "__globals__", self.namespace)
        for each in signature:
            usage = Usage()
            usage.flows.append(self.usages.parameter(path, each.name))
            operation.parameters.append(self._parameter(each, usage, doc, scope))
        return operation

    def _parameter(self, each: inspect.Parameter, usage: Usage, doc: str, scope: Any) -> Parameter:
        passing, hinted = _PASSING[each.kind], usage
        if passing in ("*", "**"):
            usage.declared.append("list" if passing == "*" else "dict")
            hinted = usage.part(ITEM if passing == "*" else VALUE)
            if passing == "**":
                usage.part(KEY).declared.append("str")
        if each.annotation is not each.empty:
            self.hints.read(each.annotation, hinted, scope)
        name = each.name.lower().removesuffix("s" if passing == "*" else "")
        hinted.rumours += [kind for kind, form in _NAMES.items() if re.fullmatch(form, name)][:1]
        if told := re.search(rf"\b{each.name}\b ?(?:\(|: )(\w+)|:param (\w+) {each.name}:", doc):
            hinted.rumours += KINDS.get((told[1] or told[2]).lower(), [])
        for kind in re.findall(rf"\b{each.name} \((?:datetime\.)?(\w+)", doc) or _dated(name):
            if makers := [] if usage.declared else standard.makers(kind):
                usage.makers += makers
                usage.tested.append("made")
        if each.default is None:
            usage.tested.append("none")
        elif is_plain(each.default):
            usage.learn(each.default)
        elif callable(each.default) and each.default is not each.empty:
            usage.rumours.append("callable")
        self._recognise(usage, scope)
        required = each.default is each.empty and passing not in ("*", "**")
        return Parameter(each.name, usage, passing, required)

    def _recognise(self, usage: Usage, scope: Any) -> None:
        """Offer classes that the code looks out for, or that have every attribute it reads."""
        shape = Shape([usage])
        for name in (name for each in shape.usages for name in each.classes):
            kind = scope.get(name)
            if makers := self.makers(kind) if isinstance(kind, type) else standard.makers(name):
                usage.makers += makers
                usage.tested.append("made")
        if shape.attributes and not usage.declared:
            ours = [k for k in self.namespace.values() if isinstance(k, type) and self.is_ours(k)]
            for kind in (*ours, *standard.RECOGNISED):
                if set(shape.attributes) <= {*dir(kind), *self._attributes(kind)}:
                    usage.makers += self.makers(kind)


def _dated(name: str) -> list[str]:
    return ["datetime"] if re.fullmatch(r"dt\d?|(.*_)?(date|datetime)\d?", name) else []


def _by_position(operation: Operation) -> Operation:
    """An operator takes exactly its operands, whatever the method's signature offers."""
    count = ("{0}" in operation.template) + ("{1}" in operation.template)
    operands = operation.parameters[:count]
    operation.parameters = [Parameter(each.name, each.usage, "position") for each in operands]
    operation.returns = not re.match(r"del |.* [^=!<>]{0,2}= ", operation.template)
    return operation
