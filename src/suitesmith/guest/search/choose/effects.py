"""Ending a case with a getter call, so that a method which only changes state gets checked."""

import re

from ...values.comparing import same
from ..explore.explorer import Explorer
from ..model.cases import OPENER, Call, Case, Operation
from ..run.executor import Execution
from ..run.state import RESULT, RUN
from .choice import Choice

_LOOK_UP = re.compile(r"get|has|is_|contains|look_?up|find")


def show_effect(choice: Choice, explorer: Explorer) -> None:
    """If the last call returns nothing to check, append a getter that shows its effect.

    The getter with the shortest result wins. If the call affects no getter, use one that earlier
    calls affected. A property's setter is always followed by a read of that property.
    """
    execution, plan = choice.execution, explorer.breeder.plan
    case, last = execution.case, len(execution.case) - 1
    checks = [v for (at, target, _), v in execution.outcome.items() if at == last and target != RUN]
    if last == OPENER or not execution.is_pure or any(value is not None for value in checks):
        return
    shown = []
    for step in plan.steps:
        getter = _getter_call(step, case[-1])
        after = explorer.attempt((*case, getter)) if getter else None
        if not after or after.raises or explorer.why_unusable(after):
            continue
        is_own = case[-1].operation.name == f"set {step.name}"
        is_new = [_differs(after, start, explorer) for start in (case[:-1], case[: OPENER + 1])]
        if is_own or any(is_new):
            is_generic = step.name in ("repr", "copy")
            rank = (not is_own, not is_new[0], is_generic, len(repr(_getter_result(after))))
            shown.append((rank, after))
    if shown:
        _, choice.execution = min(shown, key=lambda each: each[0])
        choice.execution.origin = execution.origin


def _getter_call(step: Operation, last: Call) -> Call | None:
    """Make a call that may show what `last` did: `size()`, or `get(key)` after `set(key, 3)`."""
    if not step.returns or step.is_private or step.with_block or step is last.operation:
        return None
    if not step.parameters:
        return Call(step, {})
    required = [each.name for each in step.parameters if each.required]
    is_look_up = len(required) == 1 and required[0] in last.arguments and _LOOK_UP.match(step.name)
    return Call(step, {required[0]: last.arguments[required[0]]}) if is_look_up else None


def _differs(after: Execution, start: Case, explorer: Explorer) -> bool:
    """Whether the last step of `after` gives another result when it directly follows `start`."""
    before = explorer.executor.trace((*start, after.case[-1]))
    return not before.problem and not same(_getter_result(before), _getter_result(after))


def _getter_result(execution: Execution) -> dict[str, object]:
    last, outcome = (len(execution.case) - 1, RESULT), execution.outcome
    return {key[2]: value for key, value in outcome.items() if key[:2] == last}
