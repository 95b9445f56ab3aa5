"""For a file that people will read: leaving out the chosen cases that a reviewer would delete."""

import re
from collections import Counter

from ..explore.explorer import Explorer
from ..model.cases import OPENER
from ..model.problems import BadInput
from ..run.executor import OPTION, ORDINARY, Execution
from ..run.tracing import EVENTS, TRUE
from .choice import Choice

SAYS_TOO_LITTLE = BadInput("every case that was found checks too little")
_WEAK_VIEW = re.compile(r"(type|len|callable)\(.*|.*\[:\d+\]")
"""A check of only a value's type, its length or how its text starts."""
_MOST_ROWS = 2
"""Cases that differ from the others only in which entry of a table they look up."""


def vetted(choices: list[Choice], explorer: Explorer) -> list[Choice]:
    """What a person wrote always stays."""
    rows = Counter[frozenset[int]]()

    def is_one_row_too_many(choice: Choice) -> bool:
        goals, needs_import = choice.required_goals, explorer.executor.needs_import
        if not goals or not all(goal < 0 and needs_import(~goal) for goal in goals):
            return False
        branches = frozenset(f for f in choice.execution.direct if f % EVENTS <= TRUE)
        rows[branches] += 1
        return rows[branches] > _MOST_ROWS

    kept = [
        choice
        for choice in choices
        if _is_by_a_person(choice.execution)
        or (not says_too_little(choice.execution) and not is_one_row_too_many(choice))
    ]
    return [] if all(_only_echoes(choice.execution, explorer) for choice in kept) else kept


def says_too_little(execution: Execution) -> bool:
    """Whether it would check nothing, or only types, lengths and how often a mock was called."""
    return all(
        _WEAK_VIEW.fullmatch(view) or mark.endswith(".call_count")
        for _, mark, view in execution.checks
    )


def _is_by_a_person(execution: Execution) -> bool:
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
        and not _is_by_a_person(execution)
        and explorer.plainness.interest(execution) == 1
    )
