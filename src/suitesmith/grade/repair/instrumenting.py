"""Instrumenting a copy of a suite, so that `guest/plugins/recorder.py` sees each statement."""

import ast
import copy
from typing import Any

from suitesmith.grade.repair.completing import is_partial
from suitesmith.grade.repair.outline import Outline, OutlineStep
from suitesmith.suites.asserts import final_value, inner_result, raises_call
from suitesmith.suites.syntax import last_name, names_in

_RECORDER = "__recorder__"  # Dunder names escape mangling inside classes.
_SUBJECT = "__subject__"


def instrument(outline: Outline) -> str:
    return ast.unparse(
        ast.fix_missing_locations(_SuiteInstrumenter(outline).copy(outline.script.tree))
    )


def _call(method: str, *arguments: ast.expr | int) -> ast.Call:
    values = [ast.Constant(a) if isinstance(a, int) else a for a in arguments]
    return ast.Call(ast.Attribute(ast.Name(_RECORDER), method), values, [])


def _with(context: ast.expr, *body: ast.stmt) -> ast.With:
    return ast.With([ast.withitem(context)], list(body))


class _SuiteInstrumenter:
    """Builds an instrumented copy of the tree. The outline still needs the original nodes."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._steps = {step.node: (number, step) for number, step in enumerate(outline.steps)}
        self._tables = {t.reference: (number, t) for number, t in enumerate(outline.tables)}
        self._swaps: dict[ast.AST, ast.expr] = {}

    def copy(self, node: Any) -> Any:
        if isinstance(node, list):
            return [new for item in node for new in self._expand(item)]
        if not isinstance(node, ast.AST):
            return node
        if node in self._swaps:
            return self._swaps[node]
        clone = copy.copy(node)
        for field, value in ast.iter_fields(node):
            setattr(clone, field, self.copy(value))
        if node in self._tables:
            number, table = self._tables[node]
            if isinstance(table.owner, ast.For):
                return _call("loop", number, clone)  # type: ignore[arg-type]
            return _call("parameters", number, clone, table.unpacked)  # type: ignore[arg-type]
        return clone

    def _expand(self, node: Any) -> list[Any]:
        """Copy one item of a node list, wrapping a step in `with __recorder__.step(number):`."""
        if not isinstance(node, ast.stmt) or node not in self._steps:
            return [self.copy(node)]
        number, step = self._steps[node]
        wrapped: list[ast.stmt] = [_with(_call("step", number), *self._watched(step))]
        if step.test and isinstance(node, ast.Assign) and (names := _assigned(node)):
            # If the assignment fails, unbind its targets, so later steps see no stale value.
            forget = f"{' = '.join(names)} = None; del {', '.join(names)}"
            wrapped += ast.parse(f"if {_RECORDER}.failed: {forget}").body
        return wrapped

    def _watched(self, step: OutlineStep) -> list[ast.stmt]:
        """Copy a step, with calls that show the recorder its values and exceptions."""
        node = step.node
        if step.comparison:
            subject = step.comparison.subject
            if (core := inner_result(subject, step.flow)) is not subject:
                self._swaps[core] = _call("core", self.copy(core))
            evaluate = ast.Assign([ast.Name(_SUBJECT)], self.copy(subject))
            self._swaps[subject] = ast.Name(_SUBJECT)
            check = _call("check", ast.Name(_SUBJECT), is_partial(step, self._outline))
            return [evaluate, _with(check, self.copy(node))]
        if step.test and isinstance(node, ast.With) and raises_call(node):
            if value := final_value(node.body[-1]):
                self._swaps[value] = _call("core", self.copy(value))
            replay = ast.With(self.copy(node.items), [ast.Expr(_call("replay"))])
            watched: list[ast.stmt] = [
                _with(_call("attempt"), *self.copy(node.body)),
                _with(_call("check_raises"), replay),
            ]
            if name := node.items[0].optional_vars:
                is_pytest = last_name(node.items[0].context_expr) == "raises"
                watched.append(ast.Assign([name], _call("caught", is_pytest)))
            return watched
        if step.test and isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple):
            self._swaps[node.value] = _call("core", self.copy(node.value))
        return [self.copy(node)]


def _assigned(node: ast.Assign) -> list[str]:
    return sorted(set().union(*(names_in(target, ast.Store) for target in node.targets)))
