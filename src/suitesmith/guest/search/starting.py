"""Where a search starts: from the cases that people wrote, and from everyday values."""

from .cases import ATOMS, OPENER
from .examples import Calls
from .executor import Execution
from .explore import Explorer
from .guard import SLOW
from .kinds import learn
from .scene import RESULT
from .testables import is_about
from .tracing import EVENTS, TRUE

ORDINARY = "ordinary"
"""The origin of the case that shows everyday use."""
_TRIES = 12


def start_from(explorer: Explorer, examples: list[tuple[Calls, str]]) -> None:
    for calls, origin in examples:
        case = explorer.breeder.case_of(calls)
        if not explorer.respects_hints(case):
            continue
        about = is_about(case, explorer.breeder.plan)
        execution = explorer.consider(case, origin) if about else explorer.executor.trace(case)
        if execution and not execution.raises and not execution.problem:
            explorer.archive.models.append(execution)
            for call in execution.case[OPENER:]:
                for parameter in call.operation.parameters:
                    if parameter.name in call.arguments:
                        learn(parameter.usage, call.arguments[parameter.name])
    explorer.inputs.forget_shapes()


def try_ordinary(explorer: Explorer, own: set[int]) -> None:
    """Start with everyday inputs, and mark the case that shows most of the features `own`."""
    found = _ordinary_cases(explorer)
    is_slow = any(each.problem == SLOW for each in found) and all(e.problem for e in found)
    if is_slow and not explorer.archive.kept and explorer.executor.allow_long_runs():
        found = _ordinary_cases(explorer)
    if explorer.breeder.plan.focus and not any(_is_telling(e) for e in found if not e.problem):
        found += _ordinary_cases(explorer) + _ordinary_cases(explorer)
    found = [each for each in found if not each.problem and not each.raises]
    found = [each for each in found if not own or not own.isdisjoint(each.direct)]

    def merit(each: Execution) -> tuple[bool, float]:
        """It gives something back, runs much of the code, and is short and plain."""
        branches = sum(feature % EVENTS <= TRUE for feature in each.direct & own)
        size = 1 + max(len(each.case) - 4, 0) + len(repr(each.case)) / 400
        return _is_telling(each), (1 + branches) / (size + explorer.breeder.oddness(each.case)) ** 2

    for execution in sorted(found, key=merit, reverse=True)[:3]:
        if explorer.consider(execution.case, ORDINARY):
            return


def _ordinary_cases(explorer: Explorer) -> list[Execution]:
    explorer.inputs.ordinary = True
    found = [
        explorer.traced(explorer.breeder.fresh(explorer.archive.models)) for _ in range(_TRIES)
    ]
    explorer.inputs.ordinary = False
    return found


def _is_telling(execution: Execution) -> bool:
    """Whether a result is more than None, False, zero or empty."""
    results = (v for key, v in execution.outcome.items() if key[1] == RESULT)
    shown = (v for v in results if type(v) not in (*ATOMS, list, tuple, dict, frozenset) or v)
    return not execution.blanks and next((True for _ in shown), False)
