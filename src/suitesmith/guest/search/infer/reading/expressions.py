"""Inferring facts about values from the statements and expressions of a function."""

import ast
import builtins
import itertools
import re
from collections.abc import Iterable
from typing import Any

from ...generators import learn
from ...model.cases import is_plain
from ...model.shapes import Shape
from ...model.usage import ITEM, KEY, RESULT, VALUE, Usage
from .facts import Function, ModuleFacts

_INTROSPECTION = {"__class__": [], "__doc__": [], "__dict__": ["object"]}
_INTROSPECTION |= {
    name: ["callable", "class"] for name in ("__name__", "__qualname__", "__module__")
}
"""Attributes that Python supplies, and the kinds of value that have them."""
_MAX_KEYS = 200
"""How many keys of a large global dict to use as examples."""


def parameter_names(arguments: ast.arguments) -> list[str]:
    named = (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)
    return [arg.arg for arg in (*named, arguments.vararg, arguments.kwarg) if arg]


def local_names(function: ast.AST) -> set[str]:
    nodes = list(ast.walk(function))
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    shared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return (stored - shared) | {node.arg for node in nodes if isinstance(node, ast.arg)}


def constant_in(node: ast.expr) -> Any:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        value = constant_in(node.operand)
        return -value if type(value) is int else None
    return node.value if isinstance(node, ast.Constant) else None


def list_of(item: Usage) -> Usage:
    container = Usage("list")
    container.parts[ITEM] = container.parts[VALUE] = item
    return container


def _at(sequence: Usage, index: int) -> Usage:
    """Give the usage of `sequence[index]`. In a list that the code built, all items share one."""
    is_made = VALUE in sequence.parts and sequence.parts[VALUE] is sequence.parts.get(ITEM)
    if index < 0 or (is_made and ("field", index) not in sequence.parts):
        return sequence.part(VALUE)
    return sequence.part(("field", index))


def either(*usages: Usage) -> Usage:
    """Make a usage for a value that is one of `usages`, which inherit its later facts."""
    joined = Usage()
    for usage in usages:
        usage.flows.append(joined)
        joined.peers.append(usage)
        link_items(usage, joined)
    return joined


def link_items(container: Usage, to: Usage) -> None:
    """If the code built the list `container`, let its items inherit from the items of `to`."""
    if (item := container.parts.get(ITEM)) and item is container.parts.get(VALUE):
        item.flows.append(to.part(ITEM))


def record(*items: Usage) -> Usage:
    fields = Usage("tuple")
    fields.parts = {("field", index): item for index, item in enumerate(items)}
    fields.parts[ITEM] = fields.parts[VALUE] = either(*items)
    return fields


class ExpressionReader(ast.NodeVisitor):
    def __init__(self, facts: ModuleFacts, owner: str) -> None:
        self.facts = facts
        self.owner = owner
        self.names: dict[str, Usage] = {}
        self.patterns: dict[Usage, str | bytes] = {}
        self.locals: set[str] = set()
        self.parameters: list[Usage] = []
        self.returned = Usage()
        self.inner: dict[str, list[str]] = {}
        """The parameters of each function nested in the one being read."""

    def read(self, name: str, function: Function) -> None:
        parameters = parameter_names(function.args)
        self.names = {each: self.facts.parameter(name, each) for each in parameters}
        self.parameters = list(self.names.values())
        self.locals, self.returned = local_names(function), self.facts.result(name)
        if self.owner and parameters[:1] == ["self"]:
            self.names["self"] = self.facts.instance(self.owner)
        inner = (n for n in ast.walk(function) if isinstance(n, Function) and n is not function)
        self.inner = {node.name: parameter_names(node.args) for node in inner}
        for statement in function.body:
            self.visit(statement)
        for inner_name, names in self.inner.items():
            for each in names:
                used = self.names.get(each, Usage())
                self.facts.parameter(f"{name}.{inner_name}", each).flows.append(used)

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
                if usage.seen:  # A fallback constant, as in `if x is None: x = 0`.
                    earlier.add_peer(usage)
                    return
                usage = usage if earlier.clues else either(earlier, usage)
            self.names[target.id] = usage
        elif isinstance(target, ast.Tuple | ast.List):
            usage.note("unpacked").lengths.append(len(target.elts))
            for index, element in enumerate(target.elts):
                self.bind(element, _at(usage, index))
        else:
            place = self.of(target)
            if isinstance(target, ast.Subscript):
                self.of(target.value).note("mutable")
                place.add_peer(usage)
            else:
                usage.flows.append(place)

    def visit_Assign(self, node: ast.Assign) -> None:
        usage = self.of(node.value)
        for target in node.targets:
            given = map(ast.unparse, node.value.args if isinstance(node.value, ast.Call) else ())
            before = self.names.get(getattr(target, "id", ""))
            is_argument = ast.unparse(target) in given
            if before and "str" in before.clues and is_argument and not usage.clues:
                before.flows.append(usage)  # `text = clean(text)`: both are similar text.
            self.bind(target, usage)

    def visit_AnnAssign(self, node: ast.AnnAssign | ast.NamedExpr) -> Usage:
        self.bind(node.target, usage := self.of(node.value))
        return usage

    visit_NamedExpr = visit_AnnAssign

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self.visit_BinOp(ast.BinOp(node.target, node.op, node.value))

    def visit_Return(self, node: ast.Return) -> None:
        # Don't link a returned parameter to the result, or every caller's usage would merge.
        if (usage := self.of(node.value)) not in Shape(self.parameters).usages:
            usage.flows.append(self.returned)

    def visit_Starred(self, node: ast.Starred) -> Usage:
        return self.of(node.value).note("iterable").note("unpacked")

    def visit_Await(self, node: ast.Await) -> Usage:
        return self.of(node.value).note("awaited")

    def visit_With(self, node: ast.With | ast.AsyncWith) -> None:
        for item in node.items:
            enter = "__enter__" if isinstance(node, ast.With) else "__aenter__"
            manager = self.of(item.context_expr).note("object")
            entered = manager.attribute(enter).note("callable").part(RESULT)
            if item.optional_vars:
                self.bind(item.optional_vars, entered)
        for statement in node.body:
            self.visit(statement)

    visit_AsyncWith = visit_With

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
        return either(self.of(node.body), self.of(node.orelse))

    def visit_BoolOp(self, node: ast.BoolOp) -> Usage:
        values = [self.of(value) for value in node.values]
        if values[-1].seen:  # As in `options or {}`.
            values[0].add_peer(values[-1])
            values[0].tested.append("none")
        return either(*values)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Usage:
        if constant_in(node) is not None:
            return learn(Usage(), constant_in(node))
        self.of(node.operand).note("truth" if isinstance(node.op, ast.Not) else "number")
        return Usage("bool" if isinstance(node.op, ast.Not) else "number")

    def visit_Constant(self, node: ast.Constant) -> Usage:
        return learn(Usage(), node.value) if is_plain(node.value) else Usage()

    def visit_Name(self, node: ast.Name) -> Usage:
        if node.id not in self.names and callable(vars(builtins).get(node.id)):
            return Usage("callable")
        if node.id not in self.names:
            value = self.facts.namespace.get(node.id, ...)
            is_switch = value is None or type(value) is bool  # Such a global is often reassigned.
            self.names[node.id] = Usage() if is_switch else self.usage_of_global(value)
        return self.names[node.id]

    def usage_of_global(self, value: Any) -> Usage:
        usage = Usage()
        if isinstance(value, re.Pattern):
            pattern = value.pattern
            if value.flags & re.VERBOSE:
                pattern = "(?x)" + pattern if isinstance(pattern, str) else b"(?x)" + pattern
            self.patterns[usage] = pattern
        elif type(value) is dict and not is_plain(value):
            learn(usage, dict.fromkeys(itertools.islice(filter(is_plain, value), _MAX_KEYS)))
        elif is_plain(value := set(value) if type(value) is frozenset else value):
            learn(usage, value)
        return usage

    def visit_List(self, node: ast.List | ast.Set) -> Usage:
        usage = list_of(either(*map(self.of, node.elts)))
        usage.seen.append("list")
        usage.part(ITEM).constants += map(constant_in, node.elts)
        return usage

    visit_Set = visit_List

    def visit_Tuple(self, node: ast.Tuple) -> Usage:
        usage = record(*map(self.of, node.elts))
        usage.part(ITEM).constants += map(constant_in, node.elts)
        return usage

    def visit_Dict(self, node: ast.Dict) -> Usage:
        usage = learn(Usage("dict"), {})
        usage.parts[VALUE] = either(*map(self.of, node.values))
        for key in node.keys:
            if key and constant_in(key) is not None:
                learn(usage.part(KEY), constant_in(key))
        return usage

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> Usage:
        self.read_generators(node.generators)
        return list_of(self.of(node.elt))

    visit_SetComp = visit_GeneratorExp = visit_ListComp

    def visit_DictComp(self, node: ast.DictComp) -> Usage:
        self.read_generators(node.generators)
        usage = Usage("dict")
        usage.parts = {KEY: self.of(node.key), VALUE: self.of(node.value)}
        return usage

    def read_generators(self, generators: Iterable[ast.comprehension]) -> None:
        for generator in generators:
            self.loop(generator.target, generator.iter)
            for condition in generator.ifs:
                self.test(condition)

    def visit_FormattedValue(self, node: ast.FormattedValue) -> None:
        usage = self.of(node.value)
        form = ast.unparse(node.format_spec)[:-1] if node.format_spec else ""
        if form.endswith(("f", "g", "e", "%", "d", "x")):
            usage.note("int" if form[-1] in "dx" else "real")
        elif node.conversion != ord("r"):
            usage.note("shown")

    def visit_JoinedStr(self, node: ast.JoinedStr) -> Usage:
        self.generic_visit(node)
        return Usage("str")

    def visit_BinOp(self, node: ast.BinOp) -> Usage:
        left, right = self.of(node.left), self.of(node.right)
        if isinstance(node.op, ast.Add):
            left.note("addable").add_peer(right.note("addable"))
            return either(left, right)
        if isinstance(node.op, ast.Mod) and {"dict", "tuple"} & {*right.clues, *right.seen}:
            left.note("str").constants.append(
                " ".join(["%s"] * len(getattr(node.right, "elts", ())))
            )
            return Usage("str")
        if isinstance(node.op, ast.Mod | ast.Mult) and {"str", "list"} & {*left.seen}:
            if isinstance(node.op, ast.Mult):
                right.note("int")
            return Usage(left.seen[0])
        bitwise = isinstance(node.op, ast.BitAnd | ast.BitOr | ast.BitXor | ast.LShift | ast.RShift)
        clue = "int" if bitwise or isinstance(node.op, ast.Mod | ast.FloorDiv) else "number"
        left.note(clue).add_peer(right.note(clue))
        return Usage(clue)

    def visit_Compare(self, node: ast.Compare) -> Usage:
        left = self.of(node.left)
        for operator, comparator in zip(node.ops, node.comparators, strict=True):
            right = self.of(comparator)
            if isinstance(comparator, ast.Constant) and comparator.value is None:
                left.tested.append("none")
            elif isinstance(comparator, ast.Constant) and type(comparator.value) is bool:
                left.tested.append("bool")
            elif isinstance(operator, ast.In | ast.NotIn):
                self.membership(left, right)
            else:
                if not isinstance(operator, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
                    left.note("ordered")
                    right.note("ordered")
                left.add_peer(right)
            left = right
        return Usage("bool")

    def membership(self, item: Usage, container: Usage) -> None:
        if container.seen == ["str"]:
            letters = [letter for text in container.constants for letter in text]
            item.note("str").constants += letters[:60]
            return
        container.note("container").constants += item.constants
        item.add_peer(container.part(KEY if KEY in container.parts else ITEM))

    def visit_Subscript(self, node: ast.Subscript) -> Usage:
        container = self.of(node.value)
        if isinstance(node.slice, ast.Slice):
            for bound in (node.slice.lower, node.slice.upper, node.slice.step):
                self.of(bound).note("int")
            return container.note("sequence")
        constant = constant_in(node.slice)
        if type(constant) is int:
            return _at(container.note("sequence"), constant)
        return self.look_up(container.note("indexed"), node.slice)

    def look_up(self, container: Usage, key: ast.expr) -> Usage:
        if isinstance(constant_in(key), str):
            return container.note("dict").part(("field", constant_in(key)))
        index = self.of(key).note("key")
        index.add_peer(container.part(KEY))
        if "dict" not in (*container.clues, *container.seen):
            index.guessed_kinds.append("int")
        else:  # The key may be a loop variable over constant strings.
            words = (word for word in index.constants if isinstance(word, str))
            for word in words:
                container.part(("field", word)).flows.append(container.part(VALUE))
        return container.part(VALUE)

    def visit_Attribute(self, node: ast.Attribute) -> Usage:
        owner = self.of(node.value)
        if owner is self.names.get("self") or owner is self.names.get("cls"):
            shared = getattr(self.facts.namespace.get(self.owner), "__dict__", {}).get(node.attr)
            if shared is not None and (usage := self.usage_of_global(shared)) in self.patterns:
                return usage
        if node.attr in _INTROSPECTION:
            owner.tested += _INTROSPECTION[node.attr]
            return Usage()
        return owner.note("object").attribute(node.attr)
