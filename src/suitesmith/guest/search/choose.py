"""From all that the search kept, the few cases that lose nothing."""

import functools
import math
from collections import Counter

from .cases import OPENER
from .choice import Choice, Goal
from .effects import show_effect
from .examples import DOCSTRING
from .executor import OPTION, ORDINARY, Execution
from .explore import Explorer
from .kinds import traits
from .options import show_options
from .plainness import LONG, TIERS
from .scene import RESULT, RUN
from .shrinking import fewer_steps
from .simplifying import Simplifier
from .tracing import ABOVE, EVENTS, TRUE

_ROOMY = 10
"""A function gets spare cases only until it has so many in all."""
_DOCUMENTED = 6
"""Examples from the docstring that are kept, whatever they add."""
_FILLER = ("padded", "varied", "large")
"""Traits that a reader takes for noise in a case that has no other purpose."""
_BRANCH, _BOUNDARY = 0.3, 0.2
"""What a feature is worth beside a kill."""


class Chooser:
    def __init__(
        self, explorer: Explorer, features: set[int], own: set[Goal], constants: list[object]
    ) -> None:
        """Cases are wanted for the explorer's kills, and for `features`. `own` are the goals that
        lie in the code under test itself."""
        self.own = own
        self.explorer, self.executor = explorer, explorer.executor
        self.features = {feature for feature in features if feature % EVENTS <= ABOVE}
        self._simplifier = Simplifier(explorer, self.features, constants)
        self.mutants = list(explorer.archive.killed)
        self.chosen: list[Choice] = []
        self._of_execution = functools.cache(explorer.plainness.awkwardness)

    def choose(
        self, max_cases: int | None, effort: float, *, showcase: bool, spare: int, for_people: bool
    ) -> list[Choice]:
        """With `showcase`, the docstring's examples and an everyday case come first.

        `for_people`, the `spare` cases are plain ones.
        """
        candidates = [self._assess(execution) for execution in self.explorer.archive.kept]
        needed = {g for each in candidates for g in each.goals if g < 0 or g % EVENTS <= TRUE}
        has_steps = bool(self.explorer.breeder.plan.steps)
        if max_cases is None and showcase:
            documented = [each for each in candidates if each.execution.origin == DOCSTRING]
            ordinary = [each for each in candidates if each.execution.origin == ORDINARY]
            ordinary = [e for e in ordinary if any(key[1] != RUN for key in e.execution.outcome)]
            if has_steps and any(self._own_kills(each) for each in candidates):
                ordinary = [*filter(self._own_kills, ordinary)]  # Or it would show nothing.
            if for_people and documented:
                met = {goal for each in documented[:_DOCUMENTED] for goal in each.goals}
                ordinary = [each for each in ordinary if each.goals & needed - met]
            self._add(
                (documented + ordinary)[:1] if has_steps else documented[:_DOCUMENTED] + ordinary
            )
            if for_people:
                shown = [each.execution for each in self.chosen]
                self._add([self._assess(each) for each in show_options(self.explorer, shown)])
        fixed = len(self.chosen)
        if max_cases is None:
            self._cover_plainly(candidates, needed)
        start = len(self.chosen)
        self._cover(candidates, needed, math.inf)
        self._drop_redundant(start, needed)
        if max_cases is not None and len(self.chosen) > max_cases:
            self.chosen = []
            self._cover(candidates, {g for each in candidates for g in each.goals}, max_cases)
            self._pack(effort)
        if self.explorer.breeder.plan.focus and max_cases is None:
            self.chosen = [each for each in self.chosen if self._keep_on_topic(each, fixed > 0)]
            self._share_duties()
        for choice in self.chosen:
            self._simplifier.simplify(choice, self.chosen[0].execution.case)
        if max_cases is None:
            self.chosen = [self._reassessed(each) for each in self.chosen]
            self.chosen[fixed:] = sorted(self.chosen[fixed:], key=self._awkwardness, reverse=True)
            self._drop_redundant(fixed, needed)
            self.chosen[fixed:] = self.chosen[fixed:][::-1]
            self._share_duties()
        if max_cases is None and has_steps:
            self.chosen = [each for each in self.chosen if self._is_worth_reading(each)]
            for choice in self.chosen:
                show_effect(choice, self.explorer)
        if max_cases is None and showcase:
            self._lead_with_a_result()
        if spare:
            plainest = min(map(self._awkwardness, self.chosen), default=0)
            limit = max_cases or min(len(self.chosen) + spare, _ROOMY)
            self._reinforce(candidates, limit, plainest + TIERS[0] if for_people else math.inf)
        return self.chosen

    def _cover_plainly(self, candidates: list[Choice], needed: set[Goal]) -> None:
        """An odd case gets its turn only for what no plainer one achieves."""
        plainest = min(map(self._awkwardness, candidates), default=0)
        for allowed in TIERS:
            start = len(self.chosen)
            tier = [each for each in candidates if self._awkwardness(each) <= plainest + allowed]
            self._cover(tier, needed, math.inf)
            self._drop_redundant(start, needed)

    def _lead_with_a_result(self) -> None:
        """If no everyday input gave a result, the plainest case that does is the typical one."""
        interest = self.explorer.plainness.interest
        shown = [e.execution for e in self.chosen if e.execution.origin not in ("", OPTION)]
        if any(each.origin == DOCSTRING or interest(each) for each in shown):
            return
        better = [c for c in self.chosen if interest(c.execution) and not c.execution.raises]
        if best := min(better, key=self._awkwardness, default=None):
            for execution in shown:
                execution.origin = ""
            best.execution.origin = ORDINARY
            self.chosen.sort(key=lambda each: each is not best)

    def _reassessed(self, choice: Choice) -> Choice:
        choice.goals = choice.goals | self._assess(choice.execution).goals
        return choice

    def _own_kills(self, choice: Choice) -> set[Goal]:
        return {goal for goal in choice.goals & self.own if goal < 0}

    def _awkwardness(self, choice: Choice) -> float:
        return self._of_execution(choice.execution)

    def _worth(self, goals: set[Goal]) -> float:
        weights = self.executor.mutants
        return math.fsum(
            weights[~goal].weight if goal < 0 else _BRANCH if goal % EVENTS <= TRUE else _BOUNDARY
            for goal in goals
        )

    def _assess(self, execution: Execution) -> Choice:
        executor = self.executor
        kills = {
            ~m
            for m in self.mutants
            if executor.reaches(execution, m) and executor.kills(execution, m)
        }
        return Choice(execution, kills | (self.features & execution.direct), set())

    def _achieved(self, without: Choice | None = None) -> set[Goal]:
        return {goal for choice in self.chosen if choice is not without for goal in choice.goals}

    def _add(self, choices: list[Choice]) -> None:
        for choice in choices:
            choice.duties = choice.goals - self._achieved()
            self.chosen.append(choice)

    def _best(self, candidates: list[Choice], wanted: set[Goal]) -> Choice | None:
        """What people wrote wins a close contest, and then what is short."""

        def merit(choice: Choice) -> tuple[float, int]:
            trust = (1.25 if choice.execution.origin else 1) / (1 + self._awkwardness(choice))
            return self._worth(choice.goals & wanted) * trust, -len(repr(choice.execution.case))

        useful = (each for each in candidates if each not in self.chosen and each.goals & wanted)
        return max(useful, key=merit, default=None)

    def _cover(self, candidates: list[Choice], wanted: set[Goal], limit: float) -> None:
        while len(self.chosen) < limit and (
            best := self._best(candidates, wanted - self._achieved())
        ):
            self._add([best])

    def _drop_redundant(self, fixed: int, needed: set[Goal]) -> None:
        for choice in self.chosen[fixed:]:
            if choice.goals & needed <= self._achieved(without=choice):
                self.chosen.remove(choice)
        self._share_duties()

    def _keep_on_topic(self, choice: Choice, has_showcase: bool) -> bool:
        """Take out the steps that only test other methods. False if the whole case does."""
        execution, plan = choice.execution, self.explorer.breeder.plan
        if execution.origin in (DOCSTRING, OPTION):
            return True
        if choice.duties & self.own or (has_showcase and choice is self.chosen[0]):
            lean = Choice(execution, choice.goals, choice.duties & self.own)
            if len((best := self._simplifier.descend(lean, execution, fewer_steps)).case) < len(
                execution.case
            ):
                best.origin = execution.origin
                choice.execution, choice.goals = best, self._assess(best).goals
            return True
        others = [
            call
            for call in execution.case[OPENER + 1 :]
            if call.operation.template not in plan.templates
        ]
        without = self.executor.trace((*execution.case[: OPENER + 1], *others))
        kills = [~goal for goal in choice.duties if goal < 0]
        is_same = {goal for goal in choice.duties if goal >= 0} <= without.features
        return not (is_same and all(self.executor.kills(without, mutant) for mutant in kills))

    def _is_worth_reading(self, choice: Choice) -> bool:
        """A long case must earn its place with code that no other runs, or with several kills."""
        last = len(choice.execution.case) - 1
        is_repr = choice.execution.case[-1].operation.name in ("repr", "str")
        if is_repr and (last, RESULT, "type({})") in choice.execution.outcome:
            return False  # Python itself makes sure of that.
        is_long = len(repr(choice.execution.case)) > LONG and not choice.execution.origin
        return not is_long or any(goal >= 0 for goal in choice.duties) or len(choice.duties) > 2

    def _share_duties(self) -> None:
        chosen, self.chosen = self.chosen, []
        self._add(chosen)

    def _pack(self, effort: float) -> None:
        """With too few cases for everything, vary each so that it achieves more."""
        explorer, executor, limit = self.explorer, self.executor, self.executor.work + effort
        everything = {~mutant for mutant in self.mutants} | self.features
        while executor.work < limit:
            at = explorer.rng.randrange(len(self.chosen))
            wanted = everything - self._achieved(without=self.chosen[at])
            best = self.chosen[at].execution
            score = self._worth(self.chosen[at].goals & wanted)
            for _ in range(40):
                parent = (
                    best
                    if explorer.inputs.chance(0.85)
                    else explorer.rng.choice(explorer.archive.kept)
                )
                if not (execution := explorer.attempt(explorer.vary(parent))):
                    continue
                worth = self._worth_if_at_least(execution, wanted, score)
                shorter = len(repr(execution.case)) <= len(repr(best.case)) + 2
                if (worth > score or (worth == score and shorter)) and not explorer.why_unfit(
                    execution
                ):
                    best, score = execution, worth
            if best is not self.chosen[at].execution:
                self.chosen[at] = self._assess(best)
        self._share_duties()

    def _worth_if_at_least(self, execution: Execution, wanted: set[Goal], bar: float) -> float:
        """What it achieves of `wanted`; or 0, as soon as that is sure to be under `bar`."""
        reached = [m for m in self.mutants if ~m in wanted and self.executor.reaches(execution, m)]
        goals = {~mutant for mutant in reached} | (wanted & execution.direct)
        hope = self._worth(goals)
        for mutant in reached:
            if hope < bar - 1e-6:
                return 0
            if not self.executor.kills(execution, mutant):
                goals.remove(~mutant)
                hope -= self.executor.mutants[mutant].weight
        return self._worth(goals)

    def _reinforce(self, candidates: list[Choice], limit: int, oddest: float) -> None:
        """Mutants only sample the faults that code can have, so a few more cases go to the sides of
        each boundary, to the usual kinds of odd input, and to what only one case achieves."""
        explorer = self.explorer
        if (
            len(
                {
                    repr(execution.outcome)
                    for execution in (*explorer.archive.kept, *explorer.archive.recent)
                }
            )
            == 1
        ):
            return  # The arguments make no difference.
        ordinary = [
            execution
            for execution in list(explorer.archive.recent)[-8:]
            if not explorer.why_unfit(execution)
        ]
        candidates = candidates + [self._assess(execution) for execution in ordinary]
        candidates = [each for each in candidates if not each.execution.raises]
        candidates = [each for each in candidates if self._awkwardness(each) <= oddest]
        self._repeat(candidates, 0, limit)
        self._repeat(candidates, 1, min(limit, len(self.chosen) + 1))
        for trait, execution in explorer.archive.by_trait.items():
            shown = any(trait in traits(choice.execution.case[-1]) for choice in self.chosen)
            is_wanted = not shown and self._of_execution(execution) <= oddest
            is_wanted &= oddest == math.inf or not trait.startswith(_FILLER)
            if len(self.chosen) < limit and is_wanted and not explorer.why_unfit(execution):
                self.chosen.append(Choice(execution, self._assess(execution).goals, set(), trait))
        self._repeat(candidates, 1, limit)

    def _repeat(self, candidates: list[Choice], times: int, limit: int) -> None:
        """Add cases for the goals that are achieved no more than so many `times`."""
        while len(self.chosen) < limit:
            counts = Counter(goal for choice in self.chosen for goal in choice.goals)
            wanted = {goal for each in candidates for goal in each.goals if counts[goal] <= times}
            if not (best := self._best(candidates, wanted)):
                return
            candidates.remove(best)
            best.duties = best.goals if times else best.goals & wanted
            self._simplifier.simplify(best, self.chosen[0].execution.case)
            if all(
                repr(best.execution.case) != repr(other.execution.case) for other in self.chosen
            ):
                self.chosen.append(best)
