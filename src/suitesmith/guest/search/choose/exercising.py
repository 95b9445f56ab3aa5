"""Finding a few larger cases for an algorithm whose other cases may all be small."""

import random

from ..explore.explorer import Explorer
from ..explore.plainness import TIERS
from ..generators.base import Scale
from ..model.cases import Case
from ..run.executor import Execution
from ..run.variants import SourceEdit

_FRESH, _TRIES = 80, 400
_MAX_CASES, _MIN_CASES = 4, 2
_MAX_LENGTH = 220
"""The length limit for the `repr` of a case, and for that of its results."""
_MORE_WORK = 1.3
"""A case that kills no slip must beat every chosen case by this factor, in steps or output size."""


def find_larger_cases(
    explorer: Explorer, chosen: list[Execution], slips: list[SourceEdit], effort: float
) -> list[Execution]:
    """Find larger cases that kill `slips` (extra mutants) missed by `chosen`, or run longer."""
    executor = explorer.executor
    limit, start = executor.work + effort, len(executor.mutants)
    executor.mutants += slips
    numbers = range(start, len(executor.mutants))
    alive = {n for n in numbers if not any(executor.reaches_and_kills(each, n) for each in chosen)}
    oddest = min(explorer.plainness.oddness(each.case) for each in chosen)
    oddest += TIERS[1 if _takes_structured_text(explorer) else 2]
    found: dict[Execution, set[int]] = {}
    seen = {repr(each.case) for each in chosen}
    for turn in range(_TRIES):
        killed = set().union(*found.values())
        if executor.work > limit or (turn >= _FRESH and killed == alive):
            break
        case = _candidate(explorer, [*chosen, *found] if turn >= _FRESH else [])
        if repr(case) in seen or len(repr(case)) > _MAX_LENGTH:
            continue
        seen.add(repr(case))
        execution = explorer.plainness.oddness(case) <= oddest and explorer.attempt(case)
        if not execution or execution.raises:
            continue
        if len(repr([*execution.outcome.values()])) < _MAX_LENGTH:
            wanted = alive if turn < _FRESH else alive - killed
            hits = {n for n in sorted(wanted) if executor.reaches_and_kills(execution, n)}
            if hits or turn < _FRESH:
                found[execution] = hits
    steps, shown = max(each.steps for each in chosen), max(map(_result_length, chosen))
    larger = (
        e for e in found if e.steps > _MORE_WORK * steps or _result_length(e) > _MORE_WORK * shown
    )
    wanted_cases = {*larger, *(execution for execution, hits in found.items() if hits)}
    return _best(explorer, {e: hits for e, hits in found.items() if e in wanted_cases})


def _result_length(execution: Execution) -> int:
    return sum(len(repr(value)) for value in execution.outcome.values())


def _takes_structured_text(explorer: Explorer) -> bool:
    """Whether an argument has a known format: separators, a regex or sample values."""
    parameters = explorer.breeder.plan.openers[0].parameters
    shapes = [explorer.inputs.shape_of(each) for each in parameters]
    return any(shape.separators or shape.patterns or shape.samples for shape in shapes)


def _candidate(explorer: Explorer, parents: list[Execution]) -> Case:
    with explorer.inputs.larger(_scale(explorer.rng)):
        if not parents or explorer.inputs.chance(0.4):
            return explorer.breeder.fresh([])
        return explorer.vary(explorer.rng.choice(parents))


def _scale(rng: random.Random) -> Scale:
    size = rng.choice((4, 5, 5, 6, 7, 8))
    low, high = rng.choice(((0, size - 1), (0, size - 1), (1, 9), (1, 30), (0, 1), (-6, 9)))
    return Scale(size, low, high, is_square=rng.random() < 0.6, is_sorted=rng.random() < 0.2)


def _best(explorer: Explorer, found: dict[Execution, set[int]]) -> list[Execution]:
    def merit(each: Execution) -> tuple[int, int, int, float]:
        busy = (
            len(each.features) * min(each.steps, 150) / (1 + explorer.plainness.oddness(each.case))
        )
        quality = explorer.plainness.result_quality(each)
        return len(found[each] - killed), quality, len(found[each]), busy

    best, killed = list[Execution](), set[int]()
    while found and len(best) < _MAX_CASES:
        each = max(found, key=merit)
        hits = found.pop(each) - killed
        if not hits and len(best) >= (1 if explorer.for_people else _MIN_CASES):
            break
        if not explorer.why_unusable(each):
            best.append(each)
            killed |= hits
    return best
