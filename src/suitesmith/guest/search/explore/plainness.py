"""Oddness: how far a case is from one that a person would write. Typical use scores 0."""

import re
from typing import Any

from ...values.comparing import same
from ..infer.testables import Plan
from ..model.cases import ATOMS, OPENER, SURROUNDINGS, Call, Case, arguments_in, walk
from ..run.executor import Execution
from ..run.state import RESULT
from .inputs import Inputs, has_inverted_bounds

LONG = 320
"""The number of characters above which a case counts as long. For a result, the limit is half."""
TIERS = (0.55, 1.3, 2.6)
"""Rising limits on how much odder than the plainest case a case may be. Tried in this order."""
CLOSE = "close"
"""The method to call at the end of a case whose object would otherwise leave a file open."""
_ADDS_ITEMS = re.compile(r"i?add|append|set|setitem|put|push|insert|write|feed|register|set \w+")


def adds_items(step_name: str) -> bool:
    """Whether a method has a name such as `add`, `append` or `put`."""
    return bool(_ADDS_ITEMS.fullmatch(step_name))


class Plainness:
    def __init__(self, plan: Plan, inputs: Inputs) -> None:
        self._plan, self._inputs = plan, inputs
        self._opener = plan.openers[0]
        self._tests_constructor = self._opener.constructs and not plan.focus

    def oddness(self, case: Case) -> float:
        """Sum the oddness of a case's values, options and steps, without running it."""
        calls = case[OPENER:]
        options = [_options_in(call) for call in calls]
        # If a constructor requires nothing, its arguments count as content, not as options.
        is_content = self._opener.constructs and not any(
            p.required for p in self._opener.parameters
        )
        cheap = options.pop(0) if is_content or self._tests_constructor else 0
        return (
            sum(self._inputs.oddness_of_call(call) for call in calls)
            + 0.1 * sum(map(self._inputs.oddness_of_call, _calls_in(case[SURROUNDINGS])))
            + 0.08 * cheap
            + max(0.8 * sum(options) - 0.6, 0)
            + (0 if calls[0].operation.name == self._opener.name else 0.8)
            + self._oddness_of_steps(calls[1:])
        )

    def oddest_argument(self, case: Case) -> float:
        """Return the highest oddness of any one argument in the case, nested ones included."""
        inputs, calls = self._inputs, case[OPENER:]
        nested = (value for _, value in walk(calls) if type(value) is Call)
        oddest = max(
            inputs.made_up_keywords(c) + (0.6 if has_inverted_bounds(c) else 0) for c in nested
        )
        for _, parameter, value in arguments_in(calls):
            if type(value) is not Call and not parameter.is_ignored:
                odd = inputs.oddness(value, inputs.shape_of(parameter))
                if type(value) in (int, float) and value < 0:
                    odd -= 0.4  # A negative number is unusual, but its purpose is obvious.
                oddest = max(oddest, odd)
        return oddest

    def _oddness_of_steps(self, steps: tuple[Call, ...]) -> float:
        """Penalise steps beyond the ideal: set-up, one call, and a read if it returns nothing."""
        operations = [step.operation for step in steps]
        if steps and operations[-1].name == CLOSE and operations[-1] not in self._plan.focus:
            operations.pop()
        tested = [at for at, each in enumerate(operations) if each.template in self._plan.templates]
        if not tested:
            return (0.6 if self._tests_constructor else 0.1) * len(steps)
        before, after = operations[: tested[-1]], operations[tested[-1] + 1 :]
        last = operations[tested[-1]]
        if last.rebinds or not last.returns:
            after = after[1:]  # One getter call is needed to show the effect.
        checked = sum(each.returns for each in before[tested[0] :])
        return (
            sum(0.15 if adds_items(each.name) else 0.4 for each in before)
            + 0.7 * (checked + sum(each.rebinds for each in before))
            + 0.6 * len(after)
        )

    def result_quality(self, execution: Execution) -> int:
        """Rate the result: 0 if it is None, zero or empty, 1 if it equals an argument, else 2."""
        case = execution.case
        if execution.problem or self._tests_constructor:
            return int(not execution.problem and len(case) == OPENER + 1)
        tested = self._plan.focus_positions(case)
        last = tested[-1] if tested else OPENER
        if not case[last].operation.returns:
            # Changes to the object itself are ignored here: `show_effect` checks them later.
            return 2 if any(key[0] in (SURROUNDINGS, last) for key in execution.checks) else 1
        goes_on = case[last].operation.rebinds or not tested
        results = [
            value
            for (at, target, view), value in execution.outcome.items()
            if (at > last and goes_on) or at == last
            if target == RESULT
            and not view.startswith(("type(", "len(", "callable("))
            and not _is_empty(value)
        ]
        if not results:
            return 0
        given = case[last].arguments.values()
        return 1 if all(any(same(result, value) for value in given) for result in results) else 2

    def is_varied(self, case: Case) -> bool:
        """Whether the case's values are different enough to expose mix-ups.

        Its arguments must be distinct, and neither 0 nor 1. Each list, and the items that it adds
        to its object, must have at least three distinct values in no sorted order.
        """
        lists = [v for path, v in walk(case[OPENER:]) if type(v) is list and type(path[-1]) is str]
        lists = [items for items in lists if all(type(item) in ATOMS for item in items)]
        added = [
            [*c.arguments.values()][-1]
            for c in case[OPENER + 1 : -1]
            if c.arguments and adds_items(c.operation.name)
        ]
        added = [item for item in added if type(item) in ATOMS]
        given = [repr(v) for v in case[-1].arguments.values() if type(v) in (int, float, str)]
        if len(case) > OPENER + 1:
            given += [repr(v) for v in case[OPENER].arguments.values() if type(v) in (int, float)]
        is_distinct = len(set(given)) == len(given)  # Equal values hide swapped arguments.
        is_distinct &= {"0", "1"}.isdisjoint(given)  # 0 and 1 hide a wrong sum or product.
        return is_distinct and all(map(_is_varied, lists)) and (not added or _is_varied(added))

    def reading_cost(self, execution: Execution) -> float:
        """Score how hard a test is to review: its oddness, plus its settings and awkward checks."""
        case, outcome = execution.case, execution.outcome
        calls = [value for _, value in walk(case) if type(value) is Call]
        if execution.is_from_example:  # A person chose its values, so only its size counts.
            base = len(repr(case)) / LONG + self._oddness_of_steps(case[OPENER + 1 :])
        else:
            base = self.oddness(case)
        return (
            base
            + (0 if execution.is_pure else 0.1)
            + 0.1 * len(case[SURROUNDINGS].arguments)
            + 3 * sum(call.operation.type_only for call in calls)
            + 0.5 * sum(call.operation.name in ("repr", "copy") for call in calls)
            + 0.5 * sum(view.startswith(("len({}[", "callable(")) for *_, view in outcome)
            + (0.8 if any(len(repr(result)) > LONG / 2 for result in outcome.values()) else 0)
        )


def _is_varied(items: list[Any]) -> bool:
    is_sortable = {type(item) for item in items} in ({int}, {float}, {int, float}, {str})
    is_sorted = is_sortable and items in (sorted(items), sorted(items, reverse=True))
    is_alike = is_sortable or len({type(item) for item in items}) == 1
    return len(set(map(repr, items))) >= 3 and is_alike and not is_sorted


def _is_empty(snapshot: object) -> bool:
    try:
        return not snapshot
    except Exception:  # Some values, such as numpy's arrays, have no truth value.
        return False


def _options_in(call: Call) -> int:
    return sum(not each.required and each.passing != "*" for each, _ in call.supplied())


def _calls_in(call: Call) -> list[Call]:
    return [value for value in call.arguments.values() if type(value) is Call]
