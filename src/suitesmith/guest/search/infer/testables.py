"""Finding a module's *testables*, the functions, classes and methods that get tests."""

import ast
import dataclasses
import enum
import inspect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..generators.commands import argparse_line, invocation
from ..model.cases import OPENER, Call, Operation
from ..model.usage import ENCODED
from .classes import Classes
from .members import CONSTRUCTION, inner_calls, members
from .reading.facts import Function, names_in, resolve

Definition = Function | ast.ClassDef

_INVERSES = [
    pair.split("/")
    for pair in """decode/encode load/dump decrypt/encrypt deserialize/serialize decompress/compress
    unpack/pack unsign/sign verify/sign unquote/quote unescape/escape parse/format parse/build
    from/to check/generate verify/generate verify/hash""".split()  # noqa: SIM905
]
DECODER_NAME = rf"(?<![a-z])({'|'.join(reads for reads, _ in _INVERSES)})s?(_|$)"
_FROM_TEXT = re.compile(r"(?<![a-z])(bytes|str|string|text|raw|hex)_to_([a-z]+)")


@dataclass
class Plan:
    """The operations from which the cases of one testable are built."""

    openers: list[Operation]
    """The calls that can start a case: the function, or the ways to make an instance."""
    steps: list[Operation] = field(default_factory=list)
    """The operations that can follow, on the instance or on the returned function."""
    focus: list[Operation] = field(default_factory=list)
    """The steps that call the method under test. Each case needs one. Empty for most functions."""
    left_out: set[Operation] = field(default_factory=set)
    """Steps that the search skips, as they have their own testables. Examples may use them."""
    single: bool = False
    """Whether a case is limited to its opener and the method under test, as with `max_cases`."""
    inner: list[Operation] = field(default_factory=list)
    """Calls of the function that the method under test returns."""

    @property
    def shortest_case(self) -> int:
        """The length of a minimal case: its settings, an opener, and any method under test."""
        return OPENER + (2 if self.focus else 1)

    def focus_positions(self, calls: Sequence[Call]) -> list[int]:
        return [at for at, call in enumerate(calls) if call.operation.template in self.templates]

    @cached_property
    def templates(self) -> set[str]:
        """The templates of the `focus` steps, both as they are and wrapped in `sorted`."""
        forms = ("{}", "sorted({})")
        return {form.replace("{}", each.template) for each in self.focus for form in forms}


@dataclass(eq=False)
class Testable:
    """A function, class or method that gets tests of its own."""

    __test__ = False

    name: str
    nodes: list[Definition]
    """The AST definitions. A class's also covers the methods that are not testables."""
    is_public: bool
    catalogue: "Catalogue"

    @property
    def is_class(self) -> bool:
        return isinstance(self.nodes[0], ast.ClassDef)

    @property
    def phase(self) -> int:
        """The search order: 0 for a constructor, 1 for public code, 2 for private code.

        Constructors go first because each method's cases run them too.
        """
        if not self.is_public:
            return 2
        return 0 if self.is_class else 1

    @property
    def is_constant_method(self) -> bool:
        """Whether this is a method whose whole body returns a literal, such as `return False`."""
        match [node for node in self.nodes[0].body if not _is_docstring(node)]:
            case [ast.Return(ast.Constant())]:
                return "." in self.name and len(self.nodes) == 1
        return False

    @property
    def is_called_by_name(self) -> bool:
        """Whether a call needs no instance: a function, a class, or a static or class method."""
        return self.is_class or _is_called_by_name(self.name, self.nodes[-1])

    @property
    def plan(self) -> Plan:
        return self.catalogue.plan(self)


class Catalogue:
    def __init__(self, classes: Classes, tree: ast.Module) -> None:
        self.classes, self.tree = classes, tree
        self.module = classes.project.module
        names = (
            name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names
        )
        empty = (
            k for k, v in vars(self.module).items() if isinstance(v, dict | list | set) and not v
        )
        changed = (_changed_by(node) for node in ast.walk(tree))
        self._mutable_globals = {*names, *set(empty).intersection(changed)}
        self._plans: dict[str, Plan] = {}
        self._class_plans: dict[type, tuple[list[Operation], dict[str, list[Operation]]]] = {}

    def testables(self, focus: str | None) -> list[Testable]:
        """List all testables, by phase and then in source order; or only those named `focus`."""
        exported = vars(self.module).get("__all__")
        found: list[Testable] = []
        for name, nodes in _definitions(self.tree).items():
            public = name in exported if exported else not name.startswith("_")
            if callable(vars(self.module).get(name)):
                found += self._testables_in(name, nodes[-1], public or bool(focus))
        if focus:
            named = [each for each in found if f"{each.name}.".startswith(f"{focus}.")]
            found = named or [each for each in found if each.name.endswith(f".{focus}")]
        return sorted(found, key=lambda testable: testable.phase)

    def _testables_in(self, path: str, node: Definition, public: bool) -> Iterator[Testable]:
        kind = resolve(path, vars(self.module))
        if getattr(kind, "_is_protocol", False) is True:
            return
        if not isinstance(kind, enum.EnumType):  # An enum's constructor gets no test.
            yield Testable(path, [node], public, self)
        if not isinstance(kind, type):
            return
        for name, nodes in _definitions(node).items():
            is_public = public and (not name.startswith("_") or name.endswith("__"))
            if isinstance(nodes[-1], ast.ClassDef):
                if any(isinstance(each, Function) for each in nodes[-1].body):
                    yield from self._testables_in(f"{path}.{name}", nodes[-1], is_public)
            elif (
                name not in CONSTRUCTION
                and _is_called_directly(name)
                and _has_code(nodes[-1], kind)
            ):
                nodes += _definitions(node).get(name.replace("enter__", "exit__"), [])
                yield Testable(f"{path}.{name}", list(dict.fromkeys(nodes)), is_public, self)

    def plan(self, testable: Testable) -> Plan:
        if testable.name not in self._plans:
            self._plans[testable.name] = self._plan(testable)
        return self._plans[testable.name]

    def _plan(self, testable: Testable) -> Plan:
        owner, _, name = testable.name.rpartition(".")
        kind = resolve(testable.name if testable.is_class else owner, vars(self.module))
        if not isinstance(kind, type):
            return self._with_state_sharers(testable.name, testable.nodes[-1])
        is_static = isinstance(inspect.getattr_static(kind, name, None), staticmethod | classmethod)
        if is_static and not testable.is_class:
            method = testable.nodes[-1]
            plan = self._function_plan(testable.name, method)
            children: list[type] = type.__subclasses__(kind) if _reads_cls(method) else []
            for child in children[:3]:
                if vars(self.module).get(child.__name__) is child and name not in vars(child):
                    inherited = self._function_plan(f"{child.__name__}.{name}", method)
                    plan.openers[:0] = inherited.openers
            if _is_factory(method) and not plan.steps:
                plan.steps = [step for uses in self._class_plan(kind)[1].values() for step in uses]
            return plan
        openers, uses = self._class_plan(kind)
        steps = [operation for each in uses.values() for operation in each]
        if not testable.is_class:
            plan = Plan(openers, steps, uses.get(name, []))
            if plan.focus and isinstance(node := testable.nodes[0], Function):
                plan.inner = list(inner_calls(self.classes.facts.main, testable.name, node))
            return plan
        openers = [each for each in openers if each.name == testable.name] or openers
        own = {step for name in _definitions(testable.nodes[0]) for step in uses.get(name, [])}
        left_out = {step for step in own if "(" in step.template or step.parameters}
        return Plan(openers, steps, left_out=left_out)

    def _class_plan(self, kind: type) -> tuple[list[Operation], dict[str, list[Operation]]]:
        if kind not in self._class_plans:
            classes = self.classes
            openers = [*classes.makers(kind), *classes.concrete(kind)]
            for path, node in classes.facts.main.functions.items():
                owner, _, name = path.rpartition(".")
                is_offered = isinstance(vars(kind).get(name), classmethod) and name[0] != "_"
                if owner == kind.__qualname__ and is_offered and _is_factory(node):
                    openers += self._function_plan(path, node).openers[:1]
            self._class_plans[kind] = openers, members(classes, kind)
        return self._class_plans[kind]

    def _with_state_sharers(self, name: str, node: Definition) -> Plan:
        """Plan a function's cases, with calls of the functions that share its mutable globals."""
        plan, state = self._function_plan(name, node), self._mutable_globals & names_in(node)
        if not state or plan.steps or plan.openers[0].with_block:
            return plan
        others = [
            self._function_plan(other, nodes[-1]).openers[0]
            for other, nodes in _definitions(self.tree).items()
            if other != name and other[0] != "_" and isinstance(nodes[-1], ast.FunctionDef)
            if state & names_in(nodes[-1]) and callable(vars(self.module).get(other))
        ]
        calls = [*plan.openers, *(each for each in others if not each.with_block)]
        return Plan(calls, calls, plan.openers)

    def _encoders_for(self, path: str) -> Iterator[tuple[str, Function]]:
        """Find the encoder for the decoder at `path`, by name: `dumps` for `loads`."""
        functions = self.classes.facts.main.functions
        names = [
            re.sub(rf"(?<![a-z]){reads}(?=s?(_|$))", writes, path) for reads, writes in _INVERSES
        ]
        for name in (*names, _FROM_TEXT.sub(r"\2_to_\1", path)):
            is_reader = re.search(DECODER_NAME, name) or _FROM_TEXT.search(name)
            if name == path or name not in functions or is_reader:
                continue
            if _is_called_by_name(name, functions[name]):
                yield name, functions[name]

    def _function_plan(self, path: str, node: Definition) -> Plan:
        facts, function = self.classes.facts.main, resolve(path, vars(self.module))
        if command := invocation(path, self.module, facts.parameter):
            return Plan([command])
        imports = (f"from {self.module.__name__} import {path.partition('.')[0]}",)
        call = Operation(path, path + "({arguments})", imports=imports)
        self.classes.signatures.describe(call, function)
        for parameter in call.parameters:
            is_argv = parameter.name in ("argv", "args", "arguments") and parameter.passing != "*"
            if is_argv and (line := argparse_line(self.tree, facts.command_line)):
                parameter.usage.declared[:], parameter.usage.makers[:] = ["instance"], [line]
                parameter.required = True  # Without it, argparse would read `sys.argv`.
        if call.parameters:
            opposites = (self._function_plan(*each).openers[0] for each in self._encoders_for(path))
            if inverses := [each for each in opposites if each.returns]:
                call.parameters[0].usage.add_makers(inverses).note(ENCODED)
        if any("contextmanager" in ast.unparse(mark) for mark in node.decorator_list):
            return Plan([dataclasses.replace(call, with_block=end) for end in ("passes", "fails")])
        steps = [] if isinstance(node, ast.ClassDef) else list(inner_calls(facts, path, node))
        return Plan([call], steps)


def _definitions(parent: ast.AST) -> dict[str, list[Definition]]:
    """Group the functions and classes in `parent` by name. A property may have several."""
    found: dict[str, list[Definition]] = {}
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, Definition):
            found.setdefault(node.name, []).append(node)
        elif isinstance(node, ast.If | ast.Try | ast.ExceptHandler):
            found |= _definitions(node)
    return found


def _is_called_by_name(path: str, node: Definition) -> bool:
    marks = {getattr(mark, "id", "") for mark in node.decorator_list}
    return "." not in path or not marks.isdisjoint({"staticmethod", "classmethod"})


def _reads_cls(node: ast.AST) -> bool:
    """Whether a class method reads an attribute of `cls`, which a subclass may override."""
    return "cls." in ast.unparse(node)


def _changed_by(node: ast.AST) -> str:
    """Name the variable that `node` may mutate: `x` in `x[k]`, `x.add` or `f(x)`."""
    if isinstance(node, ast.Subscript | ast.Attribute):
        return getattr(node.value, "id", "")
    return getattr(node.args[0], "id", "") if isinstance(node, ast.Call) and node.args else ""


def _is_factory(node: ast.AST) -> bool:
    return "return cls(" in ast.unparse(node)


def _is_called_directly(name: str) -> bool:
    is_mangled = name.startswith("__") and not name.endswith("__")
    return not is_mangled and name not in ("__exit__", "__aexit__", "__del__", "__getattribute__")


def _has_code(node: Definition, kind: type) -> bool:
    """Whether a method is implemented: not abstract, empty or `raise NotImplementedError`."""
    if node.name in getattr(kind, "__abstractmethods__", ()):
        return False
    is_abstract = any("abstract" in ast.unparse(mark) for mark in node.decorator_list)
    body = [each for each in node.body if not (is_abstract and isinstance(each, ast.Pass))]
    body = [each for each in body if not ast.unparse(each).startswith("raise NotImplementedError")]
    return not all(map(_is_docstring, body))


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def calls_focus(case: tuple[Call, ...], plan: Plan) -> bool:
    """Whether `case` calls the method under test, if any, and has a length that `plan` allows."""
    if plan.single and len(case) != plan.shortest_case:
        return False
    templates = plan.templates
    return not templates or any(call.operation.template in templates for call in case[OPENER:])


def reached_code(testable: Testable, tree: ast.Module, *, construction: bool = True) -> list[Any]:
    """List the testable's nodes, and the definitions that they refer to, transitively.

    For a method, `construction` adds its class's constructor.
    """
    named: dict[str, list[ast.AST]] = {k: [*v] for k, v in _definitions(tree).items()}
    for statement in tree.body:
        for target in getattr(statement, "targets", [getattr(statement, "target", None)]):
            if isinstance(target, ast.Name):
                named[target.id] = [statement]
    owner = named.get(testable.name.partition(".")[0], [])
    found: list[Any] = [*testable.nodes]
    if owner and "." in testable.name:
        node = owner[-1]
        assert isinstance(node, ast.ClassDef | Function)
        methods = _definitions(node)
        named |= {f".{name}": [*nodes] for name, nodes in methods.items()}
        found += [each for each in node.body if not isinstance(each, Function)]
        if construction:
            found += [each for name in CONSTRUCTION for each in methods.get(name, [])]
    for node in found:
        for each in ast.walk(node):
            key = f".{each.attr}" if isinstance(each, ast.Attribute) else getattr(each, "id", "")
            found += named.pop(key, [])
    return found
