"""An instrumented copy of the module, which reports coverage and the operands of comparisons.

A *site* is a statement, a condition or a loop. A *feature* is one event at one site, such as "this
condition was true". It is numbered `site index * EVENTS + event`.
"""

import ast
import copy
import operator
import re
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ...budget import Exhausted
from ..model.cases import Namespace

EVENTS = 10
RAN, FALSE, TRUE, BELOW, EQUAL, ABOVE, NEAR, NEVER, ONCE, TWICE = range(EVENTS)
"""The events: a statement ran; a condition was false or true; a comparison's left side was below,
equal to, above or within 1 of its right; a loop ran zero times, once, or at least twice."""

MAX_STEPS = 4000
"""The most conditions, loop iterations and calls in one execution. Longer tests are too slow."""

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "In": lambda item, container: item in container,
    "NotIn": lambda item, container: item not in container,
}
_ORDER_SENSITIVE = {"list", "tuple", "enumerate", "zip", "iter", "join", "map", "filter", "extend"}
_ORDER_SENSITIVE |= {"max", "min", "sorted", "fromkeys"}
_PREDICATE = re.compile(r"_?(is|has)_\w+|is(instance|subclass)|hasattr|any|all|bool|\w+swith")
_NUMBERS = (int, float)


@dataclass
class Site:
    node: ast.stmt | ast.expr
    statement: int
    """The `RAN` feature of the enclosing statement."""
    assigned: frozenset[str] = frozenset()
    """The names in the node that earlier lines of its function assign to."""


class Tracer:
    """Instruments a module, then records the coverage and operands of each execution."""

    def __init__(self, source: str, watched: Container[object] = ()) -> None:
        """`watched` holds the end positions of calls whose callee must pass the `watch` hook."""
        self.sites: list[Site] = []
        self.tree = ast.fix_missing_locations(
            _TraceInstrumenter(self.sites, watched).visit(ast.parse(source))
        )
        self._limit = MAX_STEPS
        self.features: set[int] = set()
        self.indirect: set[int] = set()
        """The features covered by steps that only set up or inspect the object under test."""
        self.operands: dict[int, tuple[Any, Any]] = {}
        """The operands of each comparison, by site. For numbers, the closest unequal pair."""
        self.steps = 0

    def hooks(self, watch: Callable[[Any], Any]) -> Namespace:
        hooks = {"ran": self.features.add, "step": self._step, "test": self._test}
        hooks |= {"compare": self._compare, "each": self._each}
        hooks |= {"reorder": _reordered, "watch": watch}
        return {f"__{name}__": hook for name, hook in hooks.items()}

    def reset(self, limit: int) -> None:
        self._limit = limit
        self.features.clear()
        self.indirect, self.operands = set(), {}
        self.steps = 0

    def mark_indirect(self, keep: set[int]) -> None:
        """Add the features so far to `indirect`, and keep only `keep` as direct ones."""
        self.indirect |= self.features
        self.features.intersection_update(keep)

    def _step(self) -> None:
        self.steps += 1
        if self.steps > self._limit:
            raise Exhausted

    def _test(self, site: int, value: Any) -> Any:
        self._step()
        self.features.add(site + (TRUE if value else FALSE))
        return value

    def _compare(self, site: int, name: str, left: Any, right: Any) -> Any:
        self._step()
        result = _COMPARISONS[name](left, right)
        if type(result) is bool:
            self.features.add(site + (TRUE if result else FALSE))
        if type(left) in _NUMBERS and type(right) in _NUMBERS:
            if left == right:
                self.features.add(site + EQUAL)
                self.operands.setdefault(site, (left, right))
            elif abs(left) < 1e60 and abs(right) < 1e60:
                self.features.add(site + (BELOW if left < right else ABOVE))
                if (gap := abs(left - right)) <= 1:
                    self.features.add(site + NEAR)
                if not 0 < distance(self.operands.get(site)) <= gap:
                    self.operands[site] = (left, right)
        elif site not in self.operands or self.steps % 3 == 0:
            self.operands[site] = (left, right)
        return result

    def _each(self, site: int, items: Iterable[Any]) -> Iterator[Any]:
        return self._rounds(site, iter(_reordered(items)))

    def _rounds(self, site: int, items: Iterator[Any]) -> Iterator[Any]:
        rounds = 0
        for item in items:
            self._step()
            if (rounds := rounds + 1) <= 2:
                self.features.add(site + (ONCE if rounds == 1 else TWICE))
            yield item
        if not rounds:
            self.features.add(site + NEVER)


def is_branch(feature: int) -> bool:
    """Whether `feature` counts as coverage: a statement ran, or a condition was true or false."""
    return feature % EVENTS <= TRUE


def distance(operands: tuple[Any, Any] | None) -> float:
    """Give the absolute difference of two numeric operands; 0 for other types."""
    if operands and all(type(side) in _NUMBERS and abs(side) < 1e60 for side in operands):
        return float(abs(operands[0] - operands[1]))
    return 0


def _reordered(items: Any) -> Any:
    """Reverse a set, so that a result which depends on set order shows up as flaky."""
    return list(items)[::-1] if type(items) in (set, frozenset) else items


def _hook(name: str, *args: ast.expr | int | str) -> ast.expr:
    nodes = [arg if isinstance(arg, ast.expr) else ast.Constant(arg) for arg in args]
    return ast.Call(ast.Name(f"__{name}__", ast.Load()), nodes, [])


def _is_repeatable(node: ast.expr) -> bool:
    """Whether `node` can be evaluated twice without side effects."""
    return not any(
        isinstance(each, ast.NamedExpr | ast.Await | ast.Yield)
        or (
            isinstance(each, ast.Call) and getattr(each.func, "id", "") not in ("len", "abs", "ord")
        )
        for each in ast.walk(node)
    )


def _first_assignments(function: ast.AST) -> dict[str, int]:
    names = (node for node in ast.walk(function) if isinstance(node, ast.Name))
    stores = [(name.lineno, name.id) for name in names if isinstance(name.ctx, ast.Store)]
    return {name: line for line, name in sorted(stores, reverse=True)}


class _TraceInstrumenter(ast.NodeTransformer):
    """Adds the tracer's hooks to function bodies only, since other code runs once, on import."""

    def __init__(self, sites: list[Site], watched: Container[object]) -> None:
        self.sites, self.watched = sites, watched
        self.statement: int | None = None
        self.inside = self.returns_bool = False
        self.first_assigned: dict[str, int] = {}
        """The line on which the current function first assigns to each name."""

    def site(self, node: ast.stmt | ast.expr) -> int:
        number = len(self.sites) * EVENTS
        if isinstance(node, ast.stmt):
            self.sites.append(Site(node, number))
        else:
            names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
            assigned = (n.id for n in names if self.first_assigned.get(n.id, n.lineno) < n.lineno)
            self.sites.append(Site(copy.deepcopy(node), self.statement or 0, frozenset(assigned)))
        return number

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.pattern | ast.arguments) or (
            isinstance(node, ast.expr) and not self.inside
        ):
            return node
        if not isinstance(node, ast.stmt) or not self.inside:
            return super().visit(node)
        outer, self.statement = self.statement, self.site(node)
        ran = ast.copy_location(ast.Expr(_hook("ran", self.statement)), node)
        visited, self.statement = super().visit(node), outer
        return [ran, visited]

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        outer, self.inside = (self.inside, self.returns_bool, self.first_assigned), True
        self.returns_bool = getattr(node.returns, "id", "") == "bool"
        self.first_assigned = _first_assignments(node)
        doc = node.body[:1] if ast.get_docstring(node) is not None else []
        body = [new for statement in node.body[len(doc) :] for new in self.visit(statement)]
        node.body = [*doc, ast.copy_location(ast.Expr(_hook("step")), node), *body]
        self.inside, self.returns_bool, self.first_assigned = outer
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def condition(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.BoolOp):
            node.values = [self.condition(value) for value in node.values]
            return node
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self.condition(node.operand)
            return node
        if isinstance(node, ast.Compare) and (traced := self.comparison(node)):
            return traced
        return _hook("test", self.site(node), self.visit(node))

    def comparison(self, node: ast.Compare) -> ast.expr | None:
        known = all(type(op).__name__ in _COMPARISONS for op in node.ops)
        if not known or not all(map(_is_repeatable, node.comparators[:-1])):
            return None
        links = []
        for left, op, right in zip(
            [node.left, *node.comparators], node.ops, node.comparators, strict=False
        ):
            site = self.site(ast.copy_location(ast.Compare(left, [op], [right]), node))
            sides = (self.visit(copy.deepcopy(side)) for side in (left, right))
            links.append(_hook("compare", site, type(op).__name__, *sides))
        return links[0] if len(links) == 1 else ast.BoolOp(ast.And(), links)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        return self.comparison(node) or self.generic_visit(node)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        node.values = [*map(self.condition, node.values[:-1]), self.visit(node.values[-1])]
        return node

    def visit_If(self, node: ast.If | ast.While | ast.IfExp | ast.Assert) -> ast.AST:
        test, node.test = self.condition(node.test), ast.Constant(None)
        self.generic_visit(node)
        node.test = test
        return node

    visit_While = visit_IfExp = visit_Assert = visit_If

    def visit_Return(self, node: ast.Return) -> ast.AST:
        """Trace a returned boolean as a condition, so that the search seeks both answers."""
        callee = getattr(node.value, "func", None)
        name = getattr(callee, "attr", getattr(callee, "id", ""))
        is_negation = isinstance(getattr(node.value, "op", None), ast.Not)
        is_bool_call = self.returns_bool and isinstance(node.value, ast.Call)
        if node.value and (is_negation or is_bool_call or _PREDICATE.fullmatch(name)):
            node.value = self.condition(node.value)
            return node
        return self.generic_visit(node)

    def visit_For(self, node: ast.For) -> ast.AST:
        site = self.site(node.iter)
        self.generic_visit(node)
        node.iter = _hook("each", site, node.iter)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        if not node.is_async:
            node.iter = _hook("each", self.site(node.iter), self.visit(node.iter))
        node.ifs = [self.condition(condition) for condition in node.ifs]
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if (getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)) in self.watched:
            node.func = _hook("watch", node.func)
        elif getattr(node.func, "id", getattr(node.func, "attr", "")) in _ORDER_SENSITIVE:
            several = getattr(node.func, "id", "") in ("max", "min") and len(node.args) > 1
            node.args = [
                arg if several or isinstance(arg, ast.Starred) else _hook("reorder", arg)
                for arg in node.args
            ]
        return node
