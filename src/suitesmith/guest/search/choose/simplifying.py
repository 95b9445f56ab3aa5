"""Making a chosen case as simple as it can be, in its inputs and in its checks."""

from collections import Counter
from collections.abc import Callable, Iterator

from ...values.comparing import same
from ..explore.explorer import Explorer
from ..infer.examples import DOCSTRING
from ..model.cases import OPENER, Call, Case
from ..run.executor import OPTION, TYPICAL_CASE, Execution
from ..run.state import RESULT, RUN, Key
from .choice import Choice
from .shrinking import (
    fewer_steps,
    less_set_up,
    plainer,
    simpler,
    usual_surroundings,
    without_ignored,
)
from .vetting import weak_checks

_MAX_SHRINKS = 200
_MAX_ATTRIBUTES = 5
"""Above this many attributes, those that are False or "" are checked only if a kill needs it."""
_MAX_CHECKS = 8
"""Above this many checks of one value, deeply nested ones are kept only if a kill needs them."""


class Simplifier:
    def __init__(self, explorer: Explorer, features: set[int], constants: list[object]) -> None:
        self.explorer, self.executor = explorer, explorer.executor
        self.features, self.constants = features, constants

    def simplify(self, choice: Choice, typical: Case) -> None:
        """Shrink a chosen case. The arguments of examples and everyday cases keep their values."""
        origin = choice.execution.origin
        if origin in (DOCSTRING, OPTION):
            return
        best = self.shrink_with(choice, choice.execution, fewer_steps)
        if origin == TYPICAL_CASE:
            best = self.shrink_with(choice, best, lambda case: less_set_up(case, self.constants))
        if not origin:
            best = self.shrink_with(choice, best, self._simpler)
            best = self.shrink_with(
                choice, best, lambda case: self._plainer(case, typical), rounds=8
            )
        best = self.shrink_with(choice, best, usual_surroundings, rounds=2)
        best = self.shrink_with(choice, best, self._other_getters, rounds=1)
        if best is not choice.execution:
            best.origin = origin
            choice.execution = best
            choice.goals = choice.required_goals | (self.features & best.direct)
        if origin in ("", TYPICAL_CASE):
            self.drop_ignored(choice)

    def drop_ignored(self, choice: Choice) -> None:
        """Pass None for each argument that the function never reads."""
        inputs, origin = self.explorer.inputs, choice.execution.origin
        best = self.shrink_with(
            choice, choice.execution, lambda case: without_ignored(case, inputs)
        )
        best.origin, choice.execution = origin, best

    def _other_getters(self, case: Case) -> Iterator[Case]:
        """Yield the case with its final getter call replaced by a more readable getter."""
        explorer, getters = self.explorer, self.explorer.breeder.getters
        if case[-1].operation in getters and len(case) > OPENER + 2:
            reading_cost = explorer.plainness.reading_cost
            threshold = reading_cost(self.executor.trace(case)) - 0.1
            others = (explorer.attempt((*case[:-1], Call(each, {}))) for each in getters)
            yield from (each.case for each in others if each and reading_cost(each) < threshold)

    def _simpler(self, case: Case) -> Iterator[Case]:
        """Yield the simpler forms of a case that are not odder than it."""
        oddness = self.explorer.plainness.oddness
        threshold = oddness(case) + 0.05
        return (each for each in simpler(case, self.constants) if oddness(each) <= threshold)

    def _plainer(self, case: Case, typical: Case) -> Iterator[Case]:
        oddness = self.explorer.plainness.oddness
        threshold = oddness(case) - 0.05
        forms = plainer(case, typical, self.explorer.inputs) if threshold > 0.1 else ()
        return (each for each in forms if oddness(each) < threshold)

    def shrink_with(
        self,
        choice: Choice,
        best: Execution,
        forms: Callable[[Case], Iterator[Case]],
        rounds: int = _MAX_SHRINKS,
    ) -> Execution:
        """Repeatedly replace `best` with the first of its `forms` that keeps the required goals."""
        kills = sorted(~goal for goal in choice.required_goals if goal < 0)
        features = {goal for goal in choice.required_goals if goal >= 0}
        tried, result_quality = {repr(best.case)}, self.explorer.plainness.result_quality

        def serves(case: Case) -> Execution | None:
            if len(tried) > _MAX_SHRINKS or repr(case) in tried:
                return None
            tried.add(repr(case))
            new = self.explorer.attempt(case)
            if not new or (new.raises and not best.raises):
                return None
            is_typical = choice.execution.origin == TYPICAL_CASE
            if is_typical and result_quality(new) < result_quality(best):
                return None
            is_varied = self.explorer.plainness.is_varied
            is_first = self.explorer.for_people and is_typical
            if is_first and is_varied(best.case) and not is_varied(new.case):
                return None
            is_enough = features <= new.direct and self._kills_all(new, kills)
            return new if is_enough and not self.explorer.why_unusable(new) else None

        for _ in range(rounds):
            if len(tried) > _MAX_SHRINKS:
                break
            if not (better := next(filter(None, map(serves, forms(best.case))), None)):
                break
            best = better
        return best

    def _kills_all(self, execution: Execution, mutants: list[int]) -> bool:
        for at, mutant in enumerate(mutants):
            if not self.executor.reaches_and_kills(execution, mutant):
                mutants.insert(0, mutants.pop(at))  # Try this mutant first next time.
                return False
        return True


def needless_checks(choice: Choice, first_choice: Choice, explorer: Explorer) -> set[Key]:
    """Find the assertions that a test can omit and still kill its required mutants.

    The candidates are optional checks, those deep inside a large result, and those of attributes
    that are None or the same as in `first_choice`. Other kills that are lost leave `choice.goals`.
    """
    execution, first = choice.execution, first_choice.execution
    shown = (
        {key[1:]: value for key, value in first.outcome.items()} if first is not execution else {}
    )
    results = [key for key in execution.outcome if key[1] == RESULT and key[2] != "{}"]
    repeats = {k for k in results if k[1:] in shown and same(shown[k[1:]], execution.outcome[k])}
    if len(results) < 5:
        repeats.clear()
    elif len(repeats) == len(results):
        repeats.remove(results[0])  # Something must be checked.
    empty = {key for key in results if execution.outcome[key] is None and len(results) > 4}
    sizes = Counter(key[:2] for key in execution.outcome)
    deep = {k for k in execution.outcome if sizes[k[:2]] > _MAX_CHECKS and _is_deep(k[2])}
    needless = execution.optional | repeats | empty | deep
    if explorer.for_people:
        needless |= _clutter(execution, results)
    if execution.case[-1].operation.constructs:  # The type of a new instance is obvious.
        needless.add((len(execution.case) - 1, RESULT, "type({})"))
    for mutant in (~goal for goal in sorted(choice.goals) if goal < 0 and needless):
        failing = explorer.executor.differences(execution, mutant)
        if failing and needless.issuperset(failing):
            if ~mutant in choice.required_goals:
                needless.remove(failing[0])
            else:
                choice.goals.remove(~mutant)
    checks = [key for key in execution.outcome if key[1] != RUN]
    return needless - set(checks[-1:]) if needless.issuperset(checks) else needless


def _clutter(execution: Execution, results: list[Key]) -> set[Key]:
    """Find the checks of an object's attributes that a person would not bother to write."""
    weak = {key for key in weak_checks(execution) if "{}." in key[2]}
    is_long = len(results) > _MAX_ATTRIBUTES and not execution.case[-1].operation.constructs
    if not is_long:
        return weak
    values = ((key, execution.outcome[key]) for key in results)
    return weak | {key for key, value in values if value is False or same(value, "")}


def _is_deep(view: str) -> bool:
    """Whether a view is nested twice: `{}.a.b` and `{}[0][1]` are, but `{}[0].a` is not."""
    attributes, items = view.count("."), view.count("[")
    return attributes > 1 or items > 1
