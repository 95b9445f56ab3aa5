"""Choosing a small subset of the found cases that keeps all their kills and branches."""

import math

from ..explore.explorer import Explorer
from ..explore.plainness import LONG, TIERS
from ..infer.examples import DOCSTRING
from ..model.cases import OPENER
from ..run.executor import OPTION, TYPICAL_CASE
from ..run.state import RESULT, RUN
from .answers import only_returns_false, other_answer
from .choice import Choice, Goal
from .effects import show_effect
from .extras import add_extra_cases
from .options import show_options, without_needless_options, without_needless_steps
from .packing import pack
from .selection import Selection
from .shrinking import fewer_steps
from .simplifying import Simplifier
from .vetting import vetted

_MAX_CASES_WITH_EXTRAS = 10
"""A function gets extra cases only until it has this many in all."""
_MAX_DOCSTRING_EXAMPLES = 6
"""The most docstring examples that are kept even if they achieve nothing new."""


class Chooser(Selection):
    def __init__(
        self, explorer: Explorer, features: set[int], own_goals: set[Goal], constants: list[object]
    ) -> None:
        """`own_goals` are the goals that lie in the code under test itself."""
        super().__init__(explorer, features)
        self.own_goals, self._plan = own_goals, explorer.breeder.plan
        self._simplifier = Simplifier(explorer, self.features, constants)

    def choose_at_most(self, limit: int, effort: float, *, fill: bool) -> list[Choice]:
        """Choose up to `limit` cases. With `fill`, extra cases use up any room that is left."""
        self.cover_what_is_needed(self.candidates)
        if len(self.chosen) > limit:
            self.chosen = []
            self.cover(self.candidates, self.attainable, limit)
            pack(self, effort)
        self._simplify()
        if fill:
            add_extra_cases(self, self._simplifier, limit, plain=False)
        return self.chosen

    def choose(self, *, shows_usage: bool, extra: int, for_people: bool) -> list[Choice]:
        """Choose cases for all the goals, and up to `extra` more.

        With `shows_usage`, the docstring's examples and an everyday case come first. With
        `for_people`, each option gets a case too, and the extra cases must be plain.
        """
        if shows_usage:
            self._add_usage_cases(for_people=for_people)
        fixed = list(self.chosen)
        self._cover_and_simplify(len(fixed))
        if for_people and self._drop_unreadable():  # Then re-cover the dropped cases' goals.
            self._cover_and_simplify(sum(each in fixed for each in self.chosen))
            self._drop_unreadable()
        if shows_usage and for_people:
            self._show_both_answers()
        if shows_usage:
            self._lead_with_a_result()
        if extra and self.chosen:
            limit = min(len(self.chosen) + extra, _MAX_CASES_WITH_EXTRAS)
            add_extra_cases(self, self._simplifier, limit, plain=for_people)
        return self.chosen

    def _cover_and_simplify(self, fixed: int) -> None:
        """Add cases for the goals that are left. The first `fixed` cases stay even if redundant."""
        self._cover_plainly()
        if self._plan.focus:
            self.chosen = [each for each in self.chosen if self._keep_on_topic(each, fixed > 0)]
            self.assign_required_goals()
        self._simplify()
        self._drop_redundant_and_sort(fixed)
        if self._plan.steps:
            self.chosen = [*filter(_is_worth_reading, self.chosen)]
            for choice in self.chosen:
                show_effect(choice, self.explorer)

    def _drop_unreadable(self) -> bool:
        """Trim the cases, then drop for good those that `vetted` rejects. True if any was."""
        for choice in self.chosen:
            trimmed = without_needless_options(choice.execution, self.explorer)
            if trimmed.origin != TYPICAL_CASE:  # The typical case adds several items on purpose.
                trimmed = without_needless_steps(trimmed, self.explorer)
            if trimmed is not choice.execution:
                choice.execution, choice.goals = trimmed, self.assess(trimmed).goals
        self.assign_required_goals()
        kept = vetted(self.chosen, self.explorer)
        dropped = [each for each in self.chosen if each not in kept]
        self.candidates = [each for each in self.candidates if each not in dropped]
        self.chosen = kept
        self.assign_required_goals()
        return bool(dropped)

    def _add_usage_cases(self, *, for_people: bool) -> None:
        documented = [each for each in self.candidates if each.execution.origin == DOCSTRING]
        documented = documented[:_MAX_DOCSTRING_EXAMPLES]
        everyday = [each for each in self.candidates if each.execution.origin == TYPICAL_CASE]
        everyday = [e for e in everyday if any(key[1] != RUN for key in e.execution.outcome)]
        if self._plan.steps and any(map(self._own_kills, self.candidates)):
            everyday = [*filter(self._own_kills, everyday)]  # The example must kill a mutant.
        if for_people and documented:
            met = {goal for each in documented for goal in each.goals}
            everyday = [each for each in everyday if each.goals & self.needed - met]
        examples = documented + everyday
        self.add(examples[:1] if self._plan.steps else examples)
        if for_people:
            shown = [each.execution for each in self.chosen]
            self.add([*map(self.assess, show_options(self.explorer, shown))])

    def _show_both_answers(self) -> None:
        if other := other_answer(self.explorer, [each.execution for each in self.chosen]):
            other = without_needless_options(other, self.explorer)
            choice = self.assess(without_needless_steps(other, self.explorer))
            self.add([choice])
            self._simplifier.drop_ignored(choice)
        elif only_returns_false([each.execution for each in self.chosen]):
            self.chosen = [each for each in self.chosen if each.execution.raises]

    def _own_kills(self, choice: Choice) -> set[Goal]:
        return {goal for goal in choice.goals & self.own_goals if goal < 0}

    def _reading_cost(self, choice: Choice) -> float:
        return self.reading_cost(choice.execution)

    def _cover_plainly(self) -> None:
        """Cover the goals tier by tier, so that an odd case is used only if no plainer one works.

        In a file for people, the last tier is used only for branches, and odder cases not at all.
        """
        for_people = self.explorer.for_people
        plainest = min(map(self._reading_cost, self.candidates), default=0)
        for allowed in TIERS if for_people else (*TIERS, math.inf):
            tier = [e for e in self.candidates if self._reading_cost(e) <= plainest + allowed]
            if for_people and allowed == TIERS[-1]:
                branches = {goal for goal in self.needed - self.achieved() if goal >= 0}
                tier = [each for each in tier if each.goals & branches]
            self.cover_what_is_needed(tier)

    def _keep_on_topic(self, choice: Choice, has_usage_case: bool) -> bool:
        """Remove calls that only test other methods. Return False if the whole case should go."""
        execution = choice.execution
        if execution.origin in (DOCSTRING, OPTION):
            return True
        if choice.required_goals & self.own_goals or (has_usage_case and choice is self.chosen[0]):
            lean = Choice(execution, choice.goals, choice.required_goals & self.own_goals)
            best = self._simplifier.shrink_with(lean, execution, fewer_steps)
            if len(best.case) < len(execution.case):
                best.origin = execution.origin
                choice.execution, choice.goals = best, self.assess(best).goals
            return True
        start, steps = execution.case[: OPENER + 1], execution.case[OPENER + 1 :]
        others = [call for call in steps if call.operation.template not in self._plan.templates]
        without = self.executor.trace((*start, *others))
        kills = [~goal for goal in choice.required_goals if goal < 0]
        is_same = {goal for goal in choice.required_goals if goal >= 0} <= without.features
        return not (is_same and all(self.executor.kills(without, mutant) for mutant in kills))

    def _simplify(self) -> None:
        for choice in self.chosen:
            self._simplifier.simplify(choice, self.chosen[0].execution.case)

    def _drop_redundant_and_sort(self, fixed: int) -> None:
        """Drop the cases that simplifying has made redundant, and sort the rest plainest first."""
        for choice in self.chosen:
            choice.goals = choice.goals | self.assess(choice.execution).goals
        self.chosen[fixed:] = sorted(self.chosen[fixed:], key=self._reading_cost, reverse=True)
        self.drop_redundant(fixed)
        self.chosen[fixed:] = self.chosen[fixed:][::-1]
        self.assign_required_goals()

    def _lead_with_a_result(self) -> None:
        """If the typical case returns None, zero or empty, put a case with a real result first."""
        result_quality = self.explorer.plainness.result_quality
        shown = [e.execution for e in self.chosen if e.execution.origin not in ("", OPTION)]
        if any(each.origin == DOCSTRING or result_quality(each) for each in shown):
            return
        better = [c for c in self.chosen if result_quality(c.execution) and not c.execution.raises]
        if best := min(better, key=self._reading_cost, default=None):
            for execution in shown:
                execution.origin = ""
            best.execution.origin = TYPICAL_CASE
            self.chosen.sort(key=lambda each: each is not best)


def _is_worth_reading(choice: Choice) -> bool:
    """Whether to keep a case. A long one needs a branch of its own, or more than two kills."""
    case, outcome = choice.execution.case, choice.execution.outcome
    is_repr = case[-1].operation.name in ("repr", "str")
    if is_repr and (len(case) - 1, RESULT, "type({})") in outcome:
        return False  # Python guarantees that the result is a string.
    is_long = len(repr(case)) > LONG and not choice.execution.origin
    required = choice.required_goals
    return not is_long or any(goal >= 0 for goal in required) or len(required) > 2
