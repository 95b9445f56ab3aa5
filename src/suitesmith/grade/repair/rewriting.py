"""Rewriting one failing statement to assert what the code really does."""

import ast
import re
from collections import Counter
from functools import cached_property

from suitesmith.grade.repair.observations import Error, Event, RecordedValue
from suitesmith.grade.repair.outline import Outline, OutlineStep
from suitesmith.grade.repair.tables import definition
from suitesmith.suites.asserts import ParsedAssert, final_value, inner_result, raises_call
from suitesmith.suites.flow import Rank
from suitesmith.suites.syntax import blocks, last_name

_PRIMARY = ast.Name | ast.Call | ast.Attribute | ast.Subscript | ast.List | ast.ListComp
_MAX_MESSAGE = 200


class Rewriter:
    """Edits failing statements. Each public method returns whether it made an edit."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self._script = outline.script
        self._pinned: set[tuple[ast.AST, str]] = set()
        self._filled: dict[ast.expr, str] = {}
        self._inputs_by_scope: dict[ast.AST, set[str]] = {}

    def restate(self, node: ast.stmt) -> bool:
        """Split `assert a and b`, or turn `raises(E, f, x)` into a block, for the recorder."""
        if isinstance(node, ast.Assert):
            return self._split_conjunction(node)
        call = raises_call(node)
        return isinstance(node, ast.Expr) and call is not None and self._raises_as_block(node, call)

    def rewrite(self, step: OutlineStep, event: Event) -> bool:
        node = step.node
        if call := raises_call(node):
            return isinstance(node, ast.With) and self._mend_raises(step, node, call, event)
        if event.error:
            return self._expect_error(step, event.error, lazily=event.lazily)
        if step.comparison and event.value:
            return self._expect_value(step, step.comparison, event.value, of_core=event.of_core)
        if isinstance(node, ast.Assign) and event.value:  # The result did not unpack.
            return self._expect_value(step, ParsedAssert(node.value, node.value), event.value)
        return False

    def fill_elsewhere(
        self, step: OutlineStep, value: RecordedValue, place: ast.expr, scope: ast.AST
    ) -> bool:
        """Write `value` at `place`: the right side of `expected = ...`, or a table's cell.

        Returns False if `scope` also uses that variable as an input.
        """
        check = step.comparison
        if not (check and check.expected) or ast.dump(check.expected) in self._inputs(scope):
            return False
        return self._fill(step, check, value, place)

    def _inputs(self, scope: ast.AST) -> set[str]:
        """The names and subscripts that `scope` reads, other than as expectations or messages."""
        if scope not in self._inputs_by_scope:
            comparisons = (step.comparison for step in self.outline.steps if step.comparison)
            harmless: set[ast.AST | None] = {comparison.expected for comparison in comparisons}
            for node in ast.walk(scope):
                if isinstance(node, ast.Assert) and node.msg:
                    harmless.update(ast.walk(node.msg))
            uses = (n for n in ast.walk(scope) if isinstance(n, ast.Name | ast.Subscript))
            self._inputs_by_scope[scope] = {ast.dump(use) for use in uses if use not in harmless}
        return self._inputs_by_scope[scope]

    @cached_property
    def _variables(self) -> dict[OutlineStep, ast.expr]:
        """Map a step like `assert f() == want` to the `1` in `want = 1`, if no step shares it."""
        script = self._script
        places = {
            step: definition(use, [script.tests[step.test], script.tree])
            for step in self.outline.steps
            if isinstance(use := step.comparison and step.comparison.expected, ast.Name)
        }
        uses = Counter(places.values())
        return {step: place for step, place in places.items() if place and uses[place] == 1}

    def _fill(
        self, step: OutlineStep, comparison: ParsedAssert, value: RecordedValue, place: ast.expr
    ) -> bool:
        text = value.number if comparison.match == "near" else value.text
        if text is None or value.view != "{}" or text == self._script.source(place):
            return False
        if comparison.match == "is" and value.operator != "is":
            return False
        if place in self._filled:
            return self._filled[place] == text
        self._filled[place] = text
        self._script.replace(place, text)
        self._script.require(value.imports if comparison.match != "near" else ())
        self._script.note("filled", step.test, self._script.source(place), text)
        return True

    def _expect_value(
        self, step: OutlineStep, check: ParsedAssert, value: RecordedValue, *, of_core: bool = False
    ) -> bool:
        """Make the step expect `value`: replace its expected side, or else its whole condition."""
        script = self._script
        subject = inner_result(check.subject, step.flow) if of_core else check.subject
        if step.flow.rank(subject) == Rank.UNRELATED or last_name(subject) in ("all", "any"):
            return False
        if check.expected and not of_core:
            if place := self._variables.get(step):
                scope = script.parents[script.parents[place]]
                if self.fill_elsewhere(step, value, place, scope):
                    return True
            fitting = value.expectation.check("")[0].startswith(f" {check.match} ")
            if (fitting or check.match == "near" or not isinstance(step.node, ast.Assert)) and (
                self._fill(step, check, value, check.expected)
            ):
                return True
        condition, imports = value.expectation.check(self._operand(subject))
        pin = script.parents[step.node], condition
        if isinstance(subject, ast.Name) and pin in self._pinned and self._follows_check(step.node):
            script.remove(step.node)
        elif condition == script.source(check.condition):
            return False
        elif isinstance(step.node, ast.Assert):
            script.replace(check.condition, condition)
        else:
            script.replace(step.node, f"assert {condition}")
        self._pinned.add(pin)
        script.require(imports)
        script.note("filled", step.test, script.source(check.condition), condition)
        return True

    def _follows_check(self, node: ast.stmt) -> bool:
        block = next(b for b in blocks(self._script.parents[node]) if node in b)
        return isinstance(block[block.index(node) - 1], ast.Assert)

    def _expect_error(self, step: OutlineStep, error: Error, *, lazily: bool) -> bool:
        """Replace the step with a `pytest.raises` block around its call."""
        script, node = self._script, step.node
        action = step.comparison.subject if step.comparison else final_value(node)
        if action is None:
            return False
        text = script.indented(*script.span(action))
        if lazily:
            text = f"list({text})"
        elif not isinstance(action, _PRIMARY | ast.Await):
            text = f"({text})"
        header = f"pytest.raises({_raises_arguments(error, with_message=True)})"
        script.replace(node, f"with {header}:\n{script.margin(node)}    {text}")
        script.require(["import pytest", *error.imports])
        script.note("filled", step.test, script.source(node), header)
        return True

    def _mend_raises(self, step: OutlineStep, node: ast.With, call: ast.Call, event: Event) -> bool:
        """Make a `raises` block expect the real exception; if nothing raised, assert the value."""
        script = self._script
        *setup, last = node.body
        action = final_value(last)
        if event.error and event.lazily and action:
            script.replace(action, listed := f"list({script.source(action)})")
            script.note("filled", step.test, script.source(action), listed)
            return True
        if event.error:
            matched = bool(call.keywords) or len(call.args) > 1
            text = f"pytest.raises({_raises_arguments(event.error, with_message=matched)})"
            if last_name(call) != "raises" and isinstance(call.func, ast.Attribute):
                text = f"{script.source(call.func.value)}.assertRaises({event.error.name})"
            elif text == script.source(call):
                return False
            script.replace(call, text)
            script.require(event.error.imports)
        elif event.value and action and not any(any(blocks(line)) for line in setup):
            text, imports = event.value.expectation.check(self._operand(action))
            lines = [*map(script.source, setup), f"assert {text}"]
            script.replace(node, f"\n{script.margin(node)}".join(lines))
            script.require(imports)
        else:
            return False
        script.note("filled", step.test, script.source(call), text)
        return True

    def _raises_as_block(self, node: ast.stmt, call: ast.Call) -> bool:
        own = 2 if last_name(call) == "assertRaisesRegex" else 1
        if len(call.args) <= own:
            return False
        header = ast.unparse(ast.Call(call.func, call.args[:own], []))
        action = ast.unparse(ast.Call(call.args[own], call.args[own + 1 :], call.keywords))
        self._script.replace(node, f"with {header}:\n{self._script.margin(node)}    {action}")
        return True

    def _split_conjunction(self, node: ast.Assert) -> bool:
        if not (isinstance(node.test, ast.BoolOp) and isinstance(node.test.op, ast.And)):
            return False
        parts = map(self._script.source, node.test.values)
        lines = (f"assert ({part})" if "\n" in part else f"assert {part}" for part in parts)
        self._script.replace(node, f"\n{self._script.margin(node)}".join(lines))
        return True

    def _operand(self, node: ast.expr) -> str:
        text = self._script.source(node)
        return text if isinstance(node, _PRIMARY) else f"({text})"


def _raises_arguments(error: Error, *, with_message: bool) -> str:
    if not (with_message and error.message and len(error.message) <= _MAX_MESSAGE):
        return error.name
    pattern = "^" + re.sub(r"[.^$*+?{}\[\]\\|()]", r"\\\g<0>", error.message) + "$"
    plain = pattern.isprintable() and '"' not in pattern
    return f"{error.name}, match=" + (f'r"{pattern}"' if plain else repr(pattern))
