"""Operators that reveal statements which no test runs, and branches which no test takes.

With those in `operators`, they give every statement that does something a mutant.
"""

import ast
from collections.abc import Iterator

from suitesmith.mutants.edits import Edit, changed, forced, is_none, last_name


def dropped_statements(node: ast.AST) -> Iterator[Edit]:
    match node:
        case ast.Raise() | ast.Delete() | ast.Import() | ast.ImportFrom():
            yield Edit("statement", "drop", node, ast.Pass())
        case ast.Return(value) if value is None or is_none(value):
            yield Edit("statement", "drop", node, ast.Pass())
        case ast.Expr(ast.Call() | ast.Await(ast.Call()) | ast.Yield() | ast.YieldFrom()):
            pass  # `operators.calls` and `yields` mutate these.
        case ast.Expr():
            yield Edit("statement", "drop", node, ast.Pass())


def yields(node: ast.AST) -> Iterator[Edit]:
    """Make a `yield` give None, or skip it. The keyword stays, to keep the function a generator."""
    match node:
        case ast.YieldFrom(source):
            yield Edit("statement", "yield_nothing", source, ast.Tuple([], ast.Load()))
        case ast.Yield(ast.expr() as value) if not is_none(value):
            yield Edit("statement", "yield_none", value, ast.Constant(None))
        case ast.Expr(ast.Yield(value) as pause) if value is None or is_none(value):
            skipped = ast.BoolOp(ast.And(), [ast.Constant(False), pause])
            yield Edit("statement", "yield_nothing", node, ast.Expr(skipped))


def context_managers(node: ast.AST) -> Iterator[Edit]:
    """Run the block without its context manager, such as a transaction or `suppress`."""
    if isinstance(node, ast.With | ast.AsyncWith):
        is_droppable = isinstance(node, ast.With) and not any(
            item.optional_vars or "lock" in last_name(item.context_expr).lower()
            for item in node.items
        )
        if is_droppable:
            yield Edit("statement", "drop_with", node, ast.If(ast.Constant(True), [], []))
        else:
            # The block needs the `as` value, or only a race would reveal a missing lock. Use
            # `with None` instead, which is killed by any test that runs the statement.
            yield Edit("statement", "none", node.items[0].context_expr, ast.Constant(None))


def remaining_statements(node: ast.AST) -> Iterator[Edit]:
    """Add an easily killed mutant to statements that may have no other, such as `assert x`."""
    match node:
        case ast.Assert(test) if not isinstance(test, ast.Constant):
            yield Edit("statement", "negate", test, ast.UnaryOp(ast.Not(), test))
        case ast.AsyncFor(_, subject) | ast.Match(subject):
            yield Edit("statement", "none", subject, ast.Constant(None))
        case ast.ExceptHandler(None):
            yield Edit("statement", "never", node, changed(node, type=ast.Tuple([], ast.Load())))
        case ast.Return(ast.Constant(None) as value):
            yield Edit("statement", "not_none", value, ast.Constant("XX"))


def conditions(node: ast.AST) -> Iterator[Edit]:
    """Force a condition to False, and to True. A `while` gets only False, as True would hang."""
    match node:
        case ast.If(test) | ast.While(test):
            tests = {"": test}
        case ast.Match(_, cases):
            tests = {f"_guard{i}": case.guard for i, case in enumerate(cases) if case.guard}
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            filters = (test for loop in node.generators for test in loop.ifs)
            tests = {f"_filter{i}": test for i, test in enumerate(filters)}
        case _:
            return
    for suffix, test in tests.items():
        if not isinstance(test, ast.Constant):
            yield Edit("condition", f"never{suffix}", test, forced(test, False))
            if not isinstance(node, ast.While):
                yield Edit("condition", f"always{suffix}", test, forced(test, True))
