"""Rejecting cases that nobody would keep as tests. A bad test would hide a gap in coverage."""

from typing import Any

from ..generators.placeholders import is_namespace
from ..infer.guessing import guess
from ..model.cases import OPENER, Call, Case, kind_name, walk
from ..model.problems import BadInput
from ..run.state import RAISES, RESULT, RUN, ExecutionState
from .inputs import Inputs

LEAVES_FILE_OPEN = BadInput("every case that was found leaves a file open")


def why_declined(case: Case, state: ExecutionState, inputs: Inputs) -> str | None:
    """Return the reason to reject `case`, or None. `state` comes from running the case."""
    steps = range(OPENER, len(case))
    if NotImplementedError.__name__ in (state.outcome.get((at, RAISES, "")) for at in steps):
        return BadInput("every case that was found ends in a method that is not implemented")
    if state.raised_elsewhere:
        return BadInput("every case that was found ends in an error from another module")
    if state.leaves_file_open:
        return LEAVES_FILE_OPEN
    if any(_expects_unequal_hashes(at, case, state) for at in steps):
        return BadInput("every case that was found expects two hashes to differ")
    if _only_propagates_injected_error(case, state):
        return BadInput("every case that was found only shows that a patch can fail")
    if any(map(_passes_no_items, case[OPENER:])):
        return BadInput("every case that was found passes nothing for `*args`")
    for _, value in walk(case[OPENER:]):
        if is_namespace(value) and any(name.startswith("_") for name in value.arguments):
            return BadInput("every case that was found fakes an object's insides")
        if _is_nest_of_empties(value):
            return BadInput("every case that was found has a nest of empty lists")
        if type(value) is Call and _has_unlikely_type(value, inputs):
            return BadInput("every case that was found has an argument of an unlikely type")
    return None


def _expects_unequal_hashes(at: int, case: Case, state: ExecutionState) -> bool:
    """Whether a step expects two hashes to differ. Python allows any two to collide."""
    is_hash = case[at].operation.template.startswith("hash(")
    return is_hash and state.outcome.get((at, RESULT, "{}")) is False


def _only_propagates_injected_error(case: Case, state: ExecutionState) -> bool:
    """Whether the case only checks that the exception which it patched in propagates."""
    if not state.injected or case[-1].operation.with_block:
        return False
    targets = {key[1] for key in state.outcome if key not in state.optional} - {RUN}
    raised = state.outcome.get((len(case) - 1, RAISES, ""))
    return targets == {RAISES} and raised == type(state.injected).__name__


def _passes_no_items(call: Call) -> bool:
    """Whether a call passes nothing for its only parameter, as `remove()` for `remove(*names)`."""
    parameters = call.operation.parameters
    takes_only_items = [each.passing for each in parameters] == ["*"]
    return takes_only_items and not call.operation.constructs and not any(call.arguments.values())


def _is_nest_of_empties(value: Any) -> bool:
    """Whether `value` is a list of only empty containers, such as `[[]]` or `[[], {}]`."""
    if type(value) is not list or not value:
        return False
    return all(item in ([], {}) or _is_nest_of_empties(item) for item in value)


def _has_unlikely_type(call: Call, inputs: Inputs) -> bool:
    for parameter, value in call.supplied():
        if not parameter.is_ignored:
            guessed, kind = guess(inputs.shape_of(parameter)), kind_name(value)
            if guessed.surprise(kind) > 1 and kind != guessed.default_kind:
                return True
    return False
