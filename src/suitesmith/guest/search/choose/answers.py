"""Making sure that a function which returns a boolean has a case for True and one for False."""

from ..explore.explorer import Explorer
from ..explore.plainness import TIERS
from ..run.executor import Execution
from .vetting import is_readable

_TRIES = 60
"""How many variations of an existing case to try, and how many new cases."""


def other_answer(explorer: Explorer, shown: list[Execution]) -> Execution | None:
    """If `shown` all return True, find the plainest case that returns False, and vice versa."""
    returning = [each for each in shown if not each.raises]
    answers = {_answer(each) for each in returning}
    if len(answers) != 1 or None in answers:
        return None
    archive, reading_cost = explorer.archive, explorer.plainness.reading_cost
    with explorer.inputs.everyday():
        varied = [explorer.attempt(explorer.vary(returning[0])) for _ in range(_TRIES)]
    varied += [explorer.attempt(explorer.breeder.fresh([])) for _ in range(_TRIES)]
    tested, oddest = returning[0].case[-1].operation, reading_cost(returning[0]) + TIERS[1]
    opposites = [
        each
        for each in (*archive.kept, *archive.recent, *filter(None, varied))
        if each.case[-1].operation is tested and _answer(each) not in (None, *answers)
        if is_readable(each, explorer, has_branch=True) and reading_cost(each) <= oddest
    ]
    opposites.sort(key=reading_cost)
    return next((each for each in opposites if not explorer.why_unusable(each)), None)


def only_returns_false(shown: list[Execution]) -> bool:
    """Whether each case that doesn't raise is generated and only checks for a False result."""
    returning = [each for each in shown if not each.raises]
    return all(
        _answer(each) is False and len(each.checks) == 1 and not each.is_from_example
        for each in returning
    )


def _answer(execution: Execution) -> bool | None:
    return execution.result if isinstance(execution.result, bool) else None
