"""A suite as numbered steps (statements) and tables (lists of cases), for the recorder."""

import ast
from dataclasses import dataclass

from suitesmith.grade.repair.tables import CaseTable, looped, parametrized
from suitesmith.suites.asserts import ParsedAssert, raises_call, read_comparison
from suitesmith.suites.flow import Flow, module_flow
from suitesmith.suites.interface import Interface
from suitesmith.suites.script import Script
from suitesmith.suites.syntax import Function, blocks, last_name


@dataclass(frozen=True, eq=False)
class OutlineStep:
    """A statement that can fail, be rewritten or be dropped on its own."""

    node: ast.stmt
    test: str
    """The name of the enclosing test; empty for a statement that runs on import."""
    flow: Flow
    comparison: ParsedAssert | None = None

    @property
    def is_site(self) -> bool:
        """Whether the step asserts something about a value, or expects an exception."""
        return self.comparison is not None or raises_call(self.node) is not None


class Outline:
    def __init__(self, script: Script, interface: Interface) -> None:
        self.script = script
        self.interface = interface
        self.steps: list[OutlineStep] = []
        self.tables: list[CaseTable] = []
        self._names = {node: name for name, node in script.tests.items()}
        self._add_definitions(script.tree.body, module_flow(script, interface))

    def _add_definitions(self, body: list[ast.stmt], flow: Flow) -> None:
        for node in body:
            if isinstance(node, ast.ImportFrom) and node.module == "__future__":
                continue
            self.steps.append(OutlineStep(node, "", flow))
            if isinstance(node, ast.ClassDef):
                if any(member in self._names for member in node.body):
                    self._add_definitions(node.body, flow)
            elif isinstance(node, Function) and node in self._names:
                self.tables += parametrized(node, self.script)
                if "xfail" not in map(last_name, node.decorator_list):
                    self._add_steps(node.body, node, flow.inside(node, self.script))

    def _add_steps(self, body: list[ast.stmt], test: Function, flow: Flow) -> None:
        for node in body:
            if isinstance(node, ast.Global | ast.Nonlocal):
                continue
            self.steps.append(
                OutlineStep(node, self._names[test], flow, read_comparison(node, flow))
            )
            if isinstance(node, ast.For) and (table := looped(node, test, self.script)):
                self.tables.append(table)
            if propagates_failures(node):
                for block in blocks(node):
                    self._add_steps(block, test, flow)


def propagates_failures(node: ast.stmt) -> bool:
    """Whether `node` is a block that lets failures out, unlike `with raises` or `try/except`."""
    match node:
        case ast.With(items) | ast.AsyncWith(items):
            names = (last_name(item.context_expr).lower() for item in items)
            return not any("raises" in name or name == "suppress" for name in names)
        case ast.Try(handlers=handlers):
            return not handlers
        case ast.AsyncFunctionDef():  # An inner coroutine that the test passes to `asyncio.run`.
            return not node.args.args and any(
                isinstance(n, ast.Assert | ast.With) for n in node.body
            )
    return isinstance(node, ast.For | ast.AsyncFor | ast.While | ast.If)
