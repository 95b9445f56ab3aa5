"""Reading from the code what its arguments look like: their kinds, keys, attributes and constants.

This is one pass over each function, in which every expression gives a `Usage`. It guesses freely,
since a wrong guess only costs a few executions.
"""

import ast
import builtins
import math
import re
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

from .cases import Namespace
from .shapes import ITEM, KEY, NUMBER, RESULT, VALUE, Usage, is_plain

Function = ast.FunctionDef | ast.AsyncFunctionDef

_KINDS = {"int", "float", "str", "bytes", "bool", "list", "tuple", "set", "dict"}
_ABSTRACT = {"Mapping": "dict", "MutableMapping": "dict", "Sequence": "list", "Iterable": "list"}
_ABSTRACT |= {"Number": "float", "Real": "float", "Integral": "int", "bytearray": "bytes"}
_SAME_TEXT = {"lower", "upper", "strip", "lstrip", "rstrip", "replace", "casefold", "title"}
_SAME_TEXT |= {"capitalize", "removeprefix", "removesuffix", "expandtabs", "swapcase", "encode"}
_SPLITS = {"split", "rsplit", "partition", "rpartition", "splitlines"}
_REGEX = {"match", "search", "fullmatch", "findall", "finditer", "split", "sub", "subn"}
_COPIES = {"list", "tuple", "set", "frozenset", "sorted", "reversed", "iter", "deque", "Counter"}
_METHOD_SIGNS = dict.fromkeys(dir(str), "str") | dict.fromkeys(dir(set), "set")
_METHOD_SIGNS |= dict.fromkeys(dir(list), "list") | dict.fromkeys(dir(dict), "dict")
_METHOD_SIGNS |= {"count": "sequence", "index": "sequence", "decode": "bytes", "hex": "bytes"}
_METHOD_SIGNS |= dict.fromkeys(("pop", "copy", "clear", "remove", "update"), "mutable")
_METHOD_SIGNS |= {"bit_length": "int", "to_bytes": "int", "is_integer": "float"}
_ARGUMENT_SIGNS = dict.fromkeys(("range", "chr", "bin", "hex", "oct", "divmod"), "int")
_ARGUMENT_SIGNS |= dict.fromkeys(("abs", "round", "pow"), "number")
_ARGUMENT_SIGNS |= {"ord": "str", "escape": "str", "len": "iterable", "dict": "dict"}


class Usages:
    """The usage of every parameter in a module."""

    def __init__(self, tree: ast.Module, namespace: Namespace) -> None:
        self.namespace = namespace
        self.functions: dict[str, Function] = {}
        """By qualified name."""
        self.objects: dict[str, Usage] = {}
        """By class name, how the class's own methods use `self`."""
        self._parameters: dict[tuple[str, str], Usage] = {}
        self._collect(tree, "")
        for name, function in self.functions.items():
            _Reader(self, name.rpartition(".")[0]).read(name, function)

    def _collect(self, parent: ast.AST, prefix: str) -> None:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, Function):
                self.functions[prefix + node.name] = node
            elif isinstance(node, ast.ClassDef):
                self._collect(node, f"{prefix}{node.name}.")
            elif isinstance(node, ast.If | ast.Try | ast.ExceptHandler):
                self._collect(node, prefix)

    def parameter(self, function: str, name: str) -> Usage:
        return self._parameters.setdefault((function, name), Usage())


def _parameters(arguments: ast.arguments) -> list[str]:
    named = (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)
    return [arg.arg for arg in (*named, arguments.vararg, arguments.kwarg) if arg]


def _constant(node: ast.expr) -> Any:
    """The number or text that `node` spells out, if it does."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        value = _constant(node.operand)
        return -value if type(value) is int else None
    return node.value if isinstance(node, ast.Constant) else None


def _holding(kind: str, item: Usage) -> Usage:
    container = Usage(kind)
    container.parts[ITEM] = container.parts[VALUE] = item
    return container


def _at(sequence: Usage, index: int) -> Usage:
    """In a list that the code made itself, every position holds the one kind of item."""
    is_made = VALUE in sequence.parts and sequence.parts[VALUE] is sequence.parts.get(ITEM)
    if index < 0 or (is_made and ("field", index) not in sequence.parts):
        return sequence.part(VALUE)
    return sequence.part(("field", index))


def _either(*usages: Usage) -> Usage:
    """A value that is one of `usages`, so that what is done to it is done to each."""
    joined = Usage()
    for usage in usages:
        usage.flows.append(joined)
        joined.peers.append(usage)
    return joined


def _record(*items: Usage) -> Usage:
    record = Usage("tuple")
    record.parts = {("field", index): item for index, item in enumerate(items)}
    record.parts[ITEM] = record.parts[VALUE] = _either(*items)
    return record


class _Reader(ast.NodeVisitor):
    def __init__(self, usages: Usages, owner: str) -> None:
        self.usages = usages
        self.owner = owner
        self.names: dict[str, Usage] = {}
        self.patterns: dict[Usage, str] = {}

    def read(self, name: str, function: Function) -> None:
        parameters = _parameters(function.args)
        self.names = {each: self.usages.parameter(name, each) for each in parameters}
        if self.owner and parameters[:1] == ["self"]:
            self.names["self"] = self.usages.objects.setdefault(self.owner, Usage())
        for statement in function.body:
            self.visit(statement)
        for inner in (node for node in function.body if isinstance(node, Function)):
            for each in _parameters(inner.args):
                used = self.names.get(each, Usage())
                self.usages.parameter(f"{name}.{inner.name}", each).flows.append(used)

    def of(self, node: ast.AST | None) -> Usage:
        return (self.visit(node) if node else None) or Usage()

    def items_of(self, node: ast.expr) -> Usage:
        return self.of(node).note("iterable").part(ITEM)

    def test(self, node: ast.expr) -> None:
        self.of(node).note("truth")

    def bind(self, target: ast.expr, usage: Usage) -> None:
        if isinstance(target, ast.Name):
            earlier = self.names.get(target.id)
            if earlier is not None and earlier is not usage:
                if usage.seen:  # A constant in place of a value, as in `if x is None: x = 0`.
                    return earlier.meet(usage)
                usage = usage if earlier.signs else _either(earlier, usage)
            self.names[target.id] = usage
        elif isinstance(target, ast.Tuple | ast.List):
            usage.note("unpacked").lengths.append(len(target.elts))
            for index, element in enumerate(target.elts):
                self.bind(element, _at(usage, index))
        else:
            place = self.of(target)
            if isinstance(target, ast.Subscript):
                self.of(target.value).note("mutable")
                place.meet(usage)
            else:
                usage.flows.append(place)
        return None

    def visit_Assign(self, node: ast.Assign) -> None:
        usage = self.of(node.value)
        for target in node.targets:
            self.bind(target, usage)

    def visit_AnnAssign(self, node: ast.AnnAssign | ast.NamedExpr) -> Usage:
        self.bind(node.target, usage := self.of(node.value))
        return usage

    visit_NamedExpr = visit_AnnAssign

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self.visit_BinOp(ast.BinOp(node.target, node.op, node.value))

    def visit_For(self, node: ast.For) -> None:
        self.loop(node.target, node.iter)
        for statement in (*node.body, *node.orelse):
            self.visit(statement)

    def loop(self, target: ast.expr, iterable: ast.expr) -> None:
        item = self.items_of(iterable)
        for name in ast.walk(target):
            if isinstance(name, ast.Name):
                self.names.pop(name.id, None)
        self.bind(target, item)

    def visit_If(self, node: ast.If | ast.While) -> None:
        self.test(node.test)
        for statement in (*node.body, *node.orelse):
            self.visit(statement)

    visit_While = visit_If

    def visit_IfExp(self, node: ast.IfExp) -> Usage:
        self.test(node.test)
        return _either(self.of(node.body), self.of(node.orelse))

    def visit_BoolOp(self, node: ast.BoolOp) -> Usage:
        values = [self.of(value) for value in node.values]
        if values[-1].seen:  # As in `options or {}`.
            values[0].meet(values[-1])
            values[0].tested.append("none")
        return _either(*values)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Usage:
        if _constant(node) is not None:
            return Usage().learn(_constant(node))
        self.of(node.operand).note("truth" if isinstance(node.op, ast.Not) else "number")
        return Usage("bool" if isinstance(node.op, ast.Not) else "number")

    def visit_Constant(self, node: ast.Constant) -> Usage:
        return Usage().learn(node.value) if is_plain(node.value) else Usage()

    def visit_Name(self, node: ast.Name) -> Usage:
        if node.id not in self.names and callable(vars(builtins).get(node.id)):
            return Usage("callable")
        if node.id not in self.names:
            self.names[node.id] = self.live(self.usages.namespace.get(node.id, ...))
        return self.names[node.id]

    def live(self, value: Any) -> Usage:
        usage = Usage()
        if isinstance(value, re.Pattern) and isinstance(value.pattern, str):
            self.patterns[usage] = value.pattern
        elif type(value) is dict and not is_plain(value):
            return self.live(dict.fromkeys(key for key in value if is_plain(key)))
        elif is_plain(value := set(value) if type(value) is frozenset else value):
            usage.learn(value)
        return usage

    def visit_List(self, node: ast.List | ast.Set) -> Usage:
        usage = _holding("list", _either(*map(self.of, node.elts)))
        usage.seen.append("list")
        usage.part(ITEM).constants += map(_constant, node.elts)
        return usage

    visit_Set = visit_List

    def visit_Tuple(self, node: ast.Tuple) -> Usage:
        usage = _record(*map(self.of, node.elts))
        usage.part(ITEM).constants += map(_constant, node.elts)
        return usage

    def visit_Dict(self, node: ast.Dict) -> Usage:
        usage = Usage("dict").learn({})
        usage.parts[VALUE] = _either(*map(self.of, node.values))
        for key in node.keys:
            if key and _constant(key) is not None:
                usage.part(KEY).learn(_constant(key))
        return usage

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> Usage:
        self.generate(node.generators)
        return _holding("list", self.of(node.elt))

    visit_SetComp = visit_GeneratorExp = visit_ListComp

    def visit_DictComp(self, node: ast.DictComp) -> Usage:
        self.generate(node.generators)
        usage = Usage("dict")
        usage.parts = {KEY: self.of(node.key), VALUE: self.of(node.value)}
        return usage

    def generate(self, generators: Iterable[ast.comprehension]) -> None:
        for generator in generators:
            self.loop(generator.target, generator.iter)
            for condition in generator.ifs:
                self.test(condition)

    def visit_FormattedValue(self, node: ast.FormattedValue) -> None:
        usage = self.of(node.value)
        form = ast.unparse(node.format_spec)[:-1] if node.format_spec else ""
        if form.endswith(("f", "g", "e", "%", "d", "x")):
            usage.note("int" if form[-1] in "dx" else "real")

    def visit_JoinedStr(self, node: ast.JoinedStr) -> Usage:
        self.generic_visit(node)
        return Usage("str")

    def visit_BinOp(self, node: ast.BinOp) -> Usage:
        left, right = self.of(node.left), self.of(node.right)
        if isinstance(node.op, ast.Add):
            left.note("addable").meet(right.note("addable"))
            return _either(left, right)
        if isinstance(node.op, ast.Mod | ast.Mult) and {"str", "list"} & {*left.seen}:
            right.signs.update({"int": None} if isinstance(node.op, ast.Mult) else {})
            return Usage(left.seen[0])
        bitwise = isinstance(node.op, ast.BitAnd | ast.BitOr | ast.BitXor | ast.LShift | ast.RShift)
        sign = "int" if bitwise or isinstance(node.op, ast.Mod | ast.FloorDiv) else "number"
        left.note(sign).meet(right.note(sign))
        return Usage(sign)

    def visit_Compare(self, node: ast.Compare) -> Usage:
        left = self.of(node.left)
        for operator, comparator in zip(node.ops, node.comparators, strict=True):
            right = self.of(comparator)
            if isinstance(comparator, ast.Constant) and comparator.value is None:
                left.tested.append("none")
            elif isinstance(operator, ast.In | ast.NotIn):
                self.membership(left, right)
            else:
                if not isinstance(operator, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
                    left.note("ordered"), right.note("ordered")
                left.meet(right)
            left = right
        return Usage("bool")

    def membership(self, item: Usage, container: Usage) -> None:
        if container.seen == ["str"]:
            letters = [letter for text in container.constants for letter in text]
            item.note("str").constants += letters[:60]
            return
        container.note("container").constants += item.constants
        item.meet(container.part(KEY if KEY in container.parts else ITEM))

    def visit_Subscript(self, node: ast.Subscript) -> Usage:
        container = self.of(node.value)
        if isinstance(node.slice, ast.Slice):
            for bound in (node.slice.lower, node.slice.upper, node.slice.step):
                self.of(bound).note("int")
            return container.note("sequence")
        constant = _constant(node.slice)
        if type(constant) is int:
            return _at(container.note("sequence"), constant)
        return self.look_up(container.note("indexed"), node.slice)

    def look_up(self, container: Usage, key: ast.expr) -> Usage:
        if isinstance(_constant(key), str):
            return container.note("dict").part(("field", _constant(key)))
        index = self.of(key)
        index.meet(container.part(KEY))
        if "dict" not in (*container.signs, *container.seen):
            index.rumours.append("int")
        else:  # The key may run through a list of constants.
            words = (word for word in index.constants if isinstance(word, str))
            for word in words:
                container.part(("field", word)).flows.append(container.part(VALUE))
        return container.part(VALUE)

    def visit_Attribute(self, node: ast.Attribute) -> Usage:
        owner = self.of(node.value)
        if owner is self.usages.objects.get(self.owner) or owner is self.names.get("cls"):
            shared = getattr(self.usages.namespace.get(self.owner), "__dict__", {}).get(node.attr)
            if shared is not None and (usage := self.live(shared)) in self.patterns:
                return usage
        return owner.note("object").part(("attribute", node.attr))

    def visit_Call(self, node: ast.Call) -> Usage:
        args = [self.of(argument) for argument in node.args]
        keywords = {keyword.arg: self.of(keyword.value) for keyword in node.keywords}
        function = node.func
        receiver = ast.unparse(function.value) if isinstance(function, ast.Attribute) else ""
        name = getattr(function, "attr", getattr(function, "id", ""))
        own = f"{self.owner}.{name}" if receiver in ("self", "cls") else f"{receiver}{name}"
        own = f"{own}.__init__" if f"{own}.__init__" in self.usages.functions else own
        if own in self.usages.functions:
            names = _parameters(self.usages.functions[own].args)
            names = names[1:] if names[:1] in (["self"], ["cls"]) else names
            for parameter, usage in (*zip(names, args, strict=False), *keywords.items()):
                usage.flows.append(self.usages.parameter(own, parameter or ""))
            return Usage()
        if receiver == "re" and args:
            return self.regex(name, _constant(node.args[0]) or self.patterns.get(args[0]), args[1:])
        if receiver == "math" and hasattr(math, name):
            for usage in args:
                usage.tested += ["extreme"] * (name in ("isnan", "isinf", "isfinite"))
                usage.note("int" if name in ("gcd", "factorial", "comb", "isqrt") else "real")
            return Usage("real")
        from_module = isinstance(self.usages.namespace.get(receiver), ModuleType)
        if isinstance(function, ast.Attribute) and (receiver in self.names or not from_module):
            return self.method(self.of(function.value), name, node, args)
        if isinstance(function, ast.Name) and name in self.names:
            self.names[name].note("callable").lengths.append(len(args))
            return self.names[name].part(RESULT)
        key = next((word.value for word in node.keywords if word.arg == "key"), None)
        if args and isinstance(key, ast.Lambda) and key.args.args:
            self.names[key.args.args[0].arg] = args[0].part(ITEM)
            self.visit(key.body)
        elif key:
            keywords["key"].note("callable").lengths.append(1)
        return self.builtin(name, node, args) if args else Usage()

    def regex(self, name: str, pattern: Any, args: list[Usage]) -> Usage:
        result = Usage()
        if name == "compile" and isinstance(pattern, str):
            self.patterns[result] = pattern
        elif name in _REGEX and len(args) > name.startswith("sub"):
            text = args[name.startswith("sub")].note("str")
            text.patterns += [pattern] if isinstance(pattern, str) else []
            return text if name == "sub" else result
        return result

    def method(self, owner: Usage, name: str, node: ast.Call, args: list[Usage]) -> Usage:
        if owner in self.patterns:
            return self.regex(name, self.patterns[owner], args)
        if name not in _METHOD_SIGNS or (name == "replace" and not args):  # As a date's.
            attribute = owner.note("object").part(("attribute", name))
            attribute.note("callable").lengths.append(len(args))
            return attribute.part(RESULT)
        owner.note(_METHOD_SIGNS[name])
        if name == "join" and args:
            args[0].note("iterable").part(ITEM).note("str")
            return Usage("str")
        if _METHOD_SIGNS[name] in ("str", "sequence") and name != "format":
            for usage in args[:1]:
                owner.constants += usage.constants + usage.part(ITEM).constants
                usage.signs.update({"str": None} if _METHOD_SIGNS[name] == "str" else {})
        if name in _SPLITS:
            separator = "\n" if name == "splitlines" else node.args and _constant(node.args[0])
            pieces = owner.part(("split", separator if isinstance(separator, str) else " "))
            if "partition" in name:
                pieces.lengths.append(2)
                return _record(pieces.part(("field", 0)), Usage(), pieces.part(("field", 1)))
            pieces.part(ITEM).note("str")
            return pieces
        if name in ("get", "setdefault", "pop") and args:
            value = self.look_up(owner, node.args[0])
            for default in args[1:]:
                value.meet(default)
            return value
        if name in ("extend", "update") and args:
            args[0].note("iterable" if name == "extend" else "container")
        if name in ("append", "add", "remove", "index", "count") and args:
            args[0].flows.append(owner.part(ITEM))
            owner.part(ITEM).peers.append(args[0])
        views: dict[str, Callable[[], Usage]] = {
            "items": lambda: _holding("list", _record(owner.part(KEY), owner.part(VALUE))),
            "keys": lambda: _holding("list", owner.part(KEY)),
            "values": lambda: _holding("list", owner.part(VALUE)),
            "pop": lambda: owner.part(ITEM),
        }
        if name in views:
            return views[name]()
        return owner if name in _SAME_TEXT or name in ("copy", "decode") else Usage()

    def builtin(self, name: str, node: ast.Call, args: list[Usage]) -> Usage:
        first = args[0]
        if name == "isinstance":
            names = re.findall(r"\w+", ast.unparse(node.args[-1]))
            first.tested += [
                kind for each in names if (kind := _ABSTRACT.get(each, each)) in _KINDS
            ]
            first.classes += names
        elif name in ("getattr", "hasattr") and isinstance(_constant(node.args[1]), str):
            return first.part(("attribute", _constant(node.args[1])))
        elif name in ("int", "float", "Decimal"):
            return first.note("convertible").part(NUMBER).note("int" if name == "int" else "real")
        elif name in ("str", "deepcopy", "copy"):
            first.flows.append(copy := Usage())
            return copy
        elif name == "callable":
            first.tested.append("callable")
        elif name in ("min", "max") and len(args) > 1:
            for usage in args:
                usage.note("ordered").meet(first)
            return _either(*args)
        elif name in ("min", "max", "sum", "next", "any", "all"):
            item = first.note("iterable").part(ITEM)
            return item.note("number") if name == "sum" else item
        elif name in _COPIES or name in ("islice", "chain", "combinations", "permutations"):
            return _holding("list", first.note("iterable").part(ITEM))
        elif name == "enumerate":
            return _holding("list", _record(Usage("int"), first.note("iterable").part(ITEM)))
        elif name in ("zip", "zip_longest", "product"):
            return _holding("list", _record(*(each.note("iterable").part(ITEM) for each in args)))
        elif name in ("map", "filter", "reduce") and len(args) > 1:
            first.note("callable").lengths.append(2 if name == "reduce" else 1)
            if ast.unparse(node.args[0]) in ("int", "float"):
                args[1].part(ITEM).note("convertible").part(NUMBER).note("int")
            return _holding("list", args[1].note("iterable").part(ITEM))
        elif name in _ARGUMENT_SIGNS:
            for usage in args:
                usage.note(_ARGUMENT_SIGNS[name])
            if name == "range":
                return _holding("list", Usage("int"))
            return {"dict": first, "abs": first}.get(name) or Usage(
                "str" if name == "chr" else "int"
            )
        return Usage()
