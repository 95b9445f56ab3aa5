"""Data flow in a test: which expressions depend on the code under test."""

import ast
from collections.abc import Iterator
from enum import IntEnum

from suitesmith.suites.interface import Interface
from suitesmith.suites.script import Script, is_test
from suitesmith.suites.syntax import Definition, Function, bound_name, last_name, names_in

_OUTPUT_FIXTURES = ("capsys", "capfd", "caplog", "tmp_path", "tmpdir", "recwarn")
_IMPORTERS = ("import_module", "importorskip", "__import__")


class Rank(IntEnum):
    """How directly a value comes from the code under test.

    In a comparison, the side with the higher rank is the actual value, and the other the expected.
    """

    UNRELATED = 0
    PASSED_IN = 1
    """Passed to the code under test, which may have changed it."""
    BUILT = 2
    """One of the module's constants, or an instance of its classes."""
    RESULT = 3
    """Returned by one of the module's functions, or by a method of a `BUILT` value."""


class Flow:
    """The `Rank` of each name in a scope. The analysis ignores the order of statements."""

    def __init__(self, ranks: dict[str, Rank]) -> None:
        self.ranks = ranks

    def rank(self, node: ast.AST) -> Rank:
        best = Rank.UNRELATED
        for part in ast.walk(node):
            match part:
                case ast.Name():
                    best = max(best, self.ranks.get(part.id, Rank.UNRELATED))
                case ast.Call(func=ast.Attribute(value=ast.Name(id=name))):
                    if self.ranks.get(name) == Rank.BUILT:
                        return Rank.RESULT
        return best

    def inside(self, test: Function, script: Script) -> "Flow":
        """Extend these module-level ranks with those of the parameters and locals of `test`."""
        flow = Flow(self.ranks | dict.fromkeys(_OUTPUT_FIXTURES, Rank.PASSED_IN))
        owner = script.parents[test]
        if isinstance(owner, ast.ClassDef):
            for member in owner.body:
                if not is_test(member):
                    flow._promote({"self", getattr(member, "name", "self")}, self.rank(member))
        for decorator in test.decorator_list:
            parameters = {argument.arg for argument in test.args.args}
            flow._promote(parameters, min(self.rank(decorator), Rank.BUILT))
        flow._propagate(list(_bindings(test)))
        flow._mark_arguments(test)
        return flow

    def _promote(self, names: set[str], rank: Rank) -> bool:
        """Raise each of `names` to at least `rank`, and return whether any changed."""
        lower = [name for name in names if self.ranks.get(name, Rank.UNRELATED) < rank]
        self.ranks.update(dict.fromkeys(lower, rank))
        return bool(lower)

    def _propagate(self, bindings: list[tuple[set[str], ast.AST]]) -> None:
        """Give each name the rank of its value, as `y` gets that of `f(x)` in `y = f(x)`."""
        for _ in range(3):  # A few passes suffice: names are usually bound before use.
            promoted = [self._promote(names, self.rank(value)) for names, value in bindings]
            if not any(promoted):
                break

    def _mark_arguments(self, test: Function) -> None:
        """Rank as `PASSED_IN` the locals that `test` passes to the code, or to a `patch`."""
        passed: set[str] = set()
        for node in ast.walk(test):
            if isinstance(node, ast.Call) and self.rank(node.func) >= Rank.BUILT:
                passed |= names_in(node)
            elif isinstance(node, ast.Call) and "patch" in ast.unparse(node.func):
                passed |= names_in(node) | {argument.arg for argument in test.args.args}
        bindings = list(_bindings(test))
        for names, value in reversed(bindings):
            if names & passed:  # Follow references: a callback that was passed in may fill a list.
                passed |= names_in(value)
        local = set().union(*(names for names, _ in bindings), (a.arg for a in test.args.args))
        self._promote(passed & local, Rank.PASSED_IN)
        self._propagate(bindings)


def module_flow(script: Script, interface: Interface) -> Flow:
    """Rank the suite's module-level names, starting from its imports of the code under test."""

    def rank(name: str) -> Rank:
        return Rank.RESULT if name in interface.functions else Rank.BUILT

    flow = Flow({})
    for node in ast.walk(script.tree):
        if isinstance(node, ast.Import):
            flow.ranks |= {
                bound_name(a): Rank.BUILT for a in node.names if interface.is_ours(a.name)
            }
        elif isinstance(node, ast.ImportFrom) and interface.is_ours(node.module or ""):
            for alias in node.names:
                if alias.name == "*":
                    flow.ranks |= {name: rank(name) for name in interface.defined}
                else:
                    flow.ranks[bound_name(alias)] = rank(alias.name)
        elif isinstance(node, ast.Assign) and _imports_dynamically(node.value, interface.module):
            flow.ranks |= dict.fromkeys(names_in(node, ast.Store), Rank.BUILT)
    shared = [node for node in script.tree.body if not any(map(is_test, ast.walk(node)))]
    flow._propagate([binding for node in shared for binding in _bindings(node, nested=False)])
    return flow


def _imports_dynamically(call: ast.expr, module: str) -> bool:
    return last_name(call) in _IMPORTERS and repr(module) in ast.unparse(call)


def _bindings(node: ast.AST, *, nested: bool = True) -> Iterator[tuple[set[str], ast.AST]]:
    """Yield each set of names that `node` binds, with the code that gives them their value."""
    match node:
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.NamedExpr() if node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield set().union(*map(names_in, targets)), node.value
        case ast.For() | ast.AsyncFor() | ast.comprehension():
            yield names_in(node.target), node.iter
        case ast.With() | ast.AsyncWith():
            for item in node.items:
                if item.optional_vars:
                    yield names_in(item.optional_vars), node
        case ast.Try():
            yield {handler.name for handler in node.handlers if handler.name}, node
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append" | "extend" | "add"))):
            yield {name}, node
    if isinstance(node, Definition) and not is_test(node):
        yield {node.name}, node
        if not nested:
            return
    for child in ast.iter_child_nodes(node):
        yield from _bindings(child, nested=nested)
