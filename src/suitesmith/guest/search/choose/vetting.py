"""For a file that people will read: leaving out the chosen cases that a reviewer would delete."""

import re
from collections import Counter

from ...values.comparing import same
from ..explore.explorer import Explorer
from ..generators.stand_ins import stand_in_of
from ..model.cases import OPENER, SURROUNDINGS, walk
from ..model.problems import BadInput
from ..run.executor import OPTION, ORDINARY, Execution
from ..run.scene import RUN
from ..run.tracing import EVENTS, TRUE
from .choice import Choice
from .options import idle_options

NOT_WORTH_READING = BadInput("every case that was found checks too little, or sets up too much")
_WEAK_VIEW = re.compile(r"(type|len|callable)\(.*|.*\[:\d+\]")
"""A check of only a value's type, its length or how its text starts."""
_VAGUE_VIEW = re.compile(r"callable\(.*|.*\.__name__|.*\[:\d+\]")
"""Beside a mock, such a check is a sign that the result is made of mocks."""
_DEEPEST = 3
"""Containers within each other, as in a graph whose nodes have lists of weighted edges."""
_LONGEST = 240
"""Characters in a case's calls and arguments. In a longer one, the set-up buries the point."""
_MOST_SETTINGS = 4
"""Attributes that a case gives to its mocks."""


def vetted(choices: list[Choice], explorer: Explorer) -> list[Choice]:
    """What a person wrote stays, if it checks a value."""
    rows = Counter[frozenset[int]]()

    def repeats_a_look_up(choice: Choice) -> bool:
        """Whether it differs from an earlier case only in which entry of a table it reads."""
        goals, needs_import = choice.required_goals, explorer.executor.needs_import
        if not goals or not all(goal < 0 and needs_import(~goal) for goal in goals):
            return False
        branches = frozenset(f for f in choice.execution.direct if f % EVENTS <= TRUE)
        rows[branches] += 1
        return rows[branches] > 1

    def is_kept(choice: Choice) -> bool:
        execution = choice.execution
        if is_by_a_person(execution):
            return not _says_too_little(execution)
        if _tested_step_is_idle(execution, explorer):
            return False
        is_misleading = not execution.origin and idle_options(execution, explorer.executor)
        return is_readable(execution) and not is_misleading and not repeats_a_look_up(choice)

    kept = [*filter(is_kept, choices)]
    return [] if all(_only_echoes(choice.execution, explorer) for choice in kept) else kept


def is_readable(execution: Execution) -> bool:
    """Whether it checks a value, and has little enough set-up that a reader sees why."""
    mocks = [value for _, value in walk(execution.case) if stand_in_of(value)]
    settings = sum(not stand_in_of(item) for mock in mocks for item in mock.arguments.values())
    is_short = len(repr(execution.case[OPENER:])) <= _LONGEST and settings <= _MOST_SETTINGS
    has_stray_mock = mocks and any(_VAGUE_VIEW.fullmatch(view) for *_, view in execution.checks)
    is_hollow = any(_is_hollow(execution.outcome[key]) for key in execution.checks)
    return is_short and not (has_stray_mock or is_hollow or _says_too_little(execution))


def is_shallow(execution: Execution) -> bool:
    """Whether a reader can follow its arguments: they nest little, and hold no option."""
    call = execution.case[-1]
    has_option = any(each.name in call.arguments for each in call.operation.options)
    return not has_option and all(_nesting(value) <= _DEEPEST for _, value in walk(call))


def _nesting(value: object) -> int:
    if not isinstance(value, list | tuple | dict):
        return 0
    return 1 + max(map(_nesting, value.values() if isinstance(value, dict) else value), default=0)


def _is_hollow(result: object) -> bool:
    """As `[(), (), (), ()]` is."""
    return type(result) is list and len(result) > 3 and all(x in ((), [], {}) for x in result)


def _tested_step_is_idle(execution: Execution, explorer: Explorer) -> bool:
    """Whether a method that returns nothing could be left out, and the checks would still hold."""
    plan, case = explorer.breeder.plan, execution.case
    tested = [call for call in case[OPENER + 1 :] if call.operation.template in plan.templates]
    if (
        not tested
        or execution.raises
        or any(c.operation.returns or c.operation.block for c in tested)
    ):
        return False
    without = explorer.executor.trace(tuple(call for call in case if call not in tested))

    def checked(each: Execution) -> list[object]:
        return [(*key[1:], value) for key, value in each.outcome.items() if key[1] != RUN]

    return not without.problem and same(checked(without), checked(execution))


def _says_too_little(execution: Execution) -> bool:
    """Whether it would check nothing, or only types, lengths and how often a mock was called."""
    globals_changed = [key for key in execution.optional if key[0] == SURROUNDINGS]
    return all(
        _WEAK_VIEW.fullmatch(view) or mark.endswith((".call_count", ".called"))
        for _, mark, view in (*execution.checks, *globals_changed)
    )


def is_by_a_person(execution: Execution) -> bool:
    return execution.origin not in ("", ORDINARY, OPTION)


def _only_echoes(execution: Execution, explorer: Explorer) -> bool:
    """Whether all that it checks is that a call returns one of its own arguments."""
    operation = execution.case[-1].operation
    is_one_call = len(execution.case) == OPENER + 1 + bool(explorer.breeder.plan.focus)
    return (
        is_one_call
        and operation.returns
        and not operation.constructs
        and len(execution.checks) == 1
        and not is_by_a_person(execution)
        and explorer.plainness.interest(execution) == 1
    )
