"""For a file that people will read: leaving out the chosen cases that a reviewer would delete."""

import re
from collections import Counter

from ...values.comparing import same
from ..explore.explorer import Explorer
from ..explore.plainness import CLOSE
from ..model.cases import OPENER, SURROUNDINGS, walk
from ..model.problems import BadInput
from ..run.executor import Execution
from ..run.state import RESULT, WARNS, Key
from .choice import Choice

NOT_WORTH_READING = BadInput("every case that was found has odd inputs, or checks too little")
_WEAK_VIEW = re.compile(r"(type|len|callable)\(.*|.*\[:\d+\]|repr\(\{\}[.\[].*")
"""A check of only a value's type, its length, how its text starts, or the `repr` of a part."""
_VALIDATOR = re.compile(r"valid|check|verify|ensure|assert|require")
_EMPTY_VALUES: tuple[object, ...] = (None, "", b"", [], {}, ())
_MAX_NESTING = 3
"""The deepest nesting of containers, which allows a graph with lists of weighted edges."""
_MAX_CASE_LENGTH, _MAX_RESULT_LENGTH = 240, 500
"""The most characters in a case and in its expected value. Longer ones are too hard to review."""
_MAX_UNPRINTABLE = 16
"""The most `\\x` escapes in an expected value. More usually mean compressed or encrypted data."""
_ODDEST_FOR_A_BRANCH, _ODDEST_FOR_A_KILL = 0.95, 0.55
"""The highest oddness of any argument. Lower for a kill, since readers can't see the mutant."""


def vetted(choices: list[Choice], explorer: Explorer) -> list[Choice]:
    """Keep the readable cases. Examples from docstrings and tests stay if they check a value."""
    rows, kept = Counter[frozenset[int]](), list[Choice]()

    def repeats_a_look_up(choice: Choice) -> bool:
        """Whether the case differs from an earlier one only in which table entry it reads."""
        goals, needs_import = choice.required_goals, explorer.executor.needs_import
        if not goals or not all(goal < 0 and needs_import(~goal) for goal in goals):
            return False
        rows[choice.execution.branches] += 1
        return rows[choice.execution.branches] > 1

    def is_kept(choice: Choice) -> bool:
        execution = choice.execution
        is_redundant = not (choice.required_goals or execution.origin)
        if is_redundant or any(repr(execution.case) == repr(e.execution.case) for e in kept):
            return False
        if execution.is_from_example:
            return not _has_only_weak_checks(execution)
        has_branch = bool(execution.origin) or any(goal >= 0 for goal in choice.required_goals)
        kills_nothing = all(goal >= 0 for goal in choice.required_goals)
        if execution.case[-1].operation.constructs and kills_nothing and not execution.origin:
            return False  # A new constructor branch that no attribute reveals.
        is_sequence = len(execution.case) > OPENER + 2
        takes_old_path = any(execution.direct <= each.execution.direct for each in kept)
        if is_sequence and takes_old_path and not has_branch:
            return False  # It would look like a duplicate of an earlier call sequence.
        return (
            is_readable(execution, explorer, has_branch=has_branch)
            and not _passes_without_tested_step(execution, explorer)
            and not repeats_a_look_up(choice)
        )

    for choice in choices:
        if is_kept(choice):
            kept.append(choice)
    errors = [choice for choice in kept if choice.execution.raises]
    if kept == errors:
        return _accepted_input(choices, explorer) + errors if errors else []
    if all(_is_trivial(choice.execution, explorer) for choice in kept):
        return []
    return kept


def _accepted_input(choices: list[Choice], explorer: Explorer) -> list[Choice]:
    """Find a valid input for a validator that returns None, so that not all its tests raise."""
    for choice in choices:
        execution, tested = choice.execution, choice.execution.case[-1]
        is_silent = execution.is_pure and not execution.checks and not tested.operation.returns
        is_one_call = len(execution.case) == explorer.breeder.plan.shortest_case
        is_plain = explorer.plainness.oddest_argument(execution.case) <= _ODDEST_FOR_A_KILL
        if is_silent and is_one_call and is_plain and _VALIDATOR.search(tested.operation.name):
            return [choice]
    return []


def is_readable(execution: Execution, explorer: Explorer, *, has_branch: bool = False) -> bool:
    """Whether the case has plain inputs and few steps, and checks a value a reader can verify."""
    oddest = _ODDEST_FOR_A_BRANCH if has_branch else _ODDEST_FOR_A_KILL
    return (
        len(repr(execution.case[OPENER:])) <= _MAX_CASE_LENGTH
        and explorer.plainness.oddest_argument(execution.case) <= oddest
        and not any(_is_unreadable(execution.outcome[key]) for key in execution.checks)
        and not _is_off_topic(execution, explorer)
        and not _has_only_weak_checks(execution)
    )


def is_shallow(execution: Execution) -> bool:
    """Whether the last call has no optional argument and no deeply nested container."""
    call = execution.case[-1]
    has_option = any(each.name in call.arguments for each in call.operation.options)
    return not has_option and all(_nesting(value) <= _MAX_NESTING for _, value in walk(call))


def weak_checks(execution: Execution) -> set[Key]:
    """Find the checks of only a type or a length, or of a new object's nested attributes."""
    weak = {key for key in execution.outcome if _WEAK_VIEW.fullmatch(key[2])}
    if execution.case[-1].operation.constructs:
        weak |= {key for key in execution.outcome if re.match(r"\{\}\.\w+\.\w+($|[.\[])", key[2])}
    return weak


def value_checks(execution: Execution) -> list[object]:
    """List (target, view, expected value) for each check that is not in `weak_checks`."""
    weak = weak_checks(execution)
    keys = (key for key in _possible_checks(execution) if key not in weak)
    return [(target, view, execution.outcome[at, target, view]) for at, target, view in keys]


def _nesting(value: object) -> int:
    if not isinstance(value, list | tuple | dict):
        return 0
    return 1 + max(map(_nesting, value.values() if isinstance(value, dict) else value), default=0)


def _is_unreadable(result: object) -> bool:
    """Whether `result` is very long, binary, or a list of empties such as `[(), (), (), ()]`."""
    if type(result) is list and len(result) > 3 and all(x in ((), [], {}) for x in result):
        return True
    text = repr(result)
    return len(text) > _MAX_RESULT_LENGTH or text.count("\\x") > _MAX_UNPRINTABLE


def _is_off_topic(execution: Execution, explorer: Explorer) -> bool:
    """Whether a step other than the tested method warns, or several steps follow that method."""
    plan, case = explorer.breeder.plan, execution.case
    tested = plan.focus_positions(case)
    if not tested:
        return False
    if any(target == WARNS and at not in tested for at, target, _ in execution.outcome):
        return True
    later = [call for call in case[tested[-1] + 1 :] if call.operation.name != CLOSE]
    return len(later) > 1 and not case[tested[-1]].operation.rebinds


def _passes_without_tested_step(execution: Execution, explorer: Explorer) -> bool:
    """Whether the checks still pass without the calls of the tested method, if it returns None."""
    plan, case = explorer.breeder.plan, execution.case
    tested = [call for call in case[OPENER + 1 :] if call.operation.template in plan.templates]
    has_result = any(call.operation.returns or call.operation.with_block for call in tested)
    if not tested or execution.raises or has_result:
        return False
    without = explorer.executor.trace(tuple(call for call in case if call not in tested))
    return not without.problem and same(value_checks(without), value_checks(execution))


def _possible_checks(execution: Execution) -> list[Key]:
    """List the case's checks, plus its optional checks of side effects, such as on globals."""
    return [*execution.checks, *sorted(k for k in execution.optional if k[0] == SURROUNDINGS)]


def _has_only_weak_checks(execution: Execution) -> bool:
    return weak_checks(execution).issuperset(_possible_checks(execution))


def _is_trivial(execution: Execution, explorer: Explorer) -> bool:
    """Whether the case only checks that a call returns None, an empty value or an argument."""
    operation = execution.case[-1].operation
    if operation.constructs or not operation.returns or execution.is_from_example:
        return False
    if len(checks := execution.checks) != 1 or checks[0][1] != RESULT:
        return False
    is_one_call = len(execution.case) == explorer.breeder.plan.shortest_case
    is_echo = is_one_call and explorer.plainness.result_quality(execution) == 1
    return is_echo or any(same(execution.outcome[checks[0]], nothing) for nothing in _EMPTY_VALUES)
