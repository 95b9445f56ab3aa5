"""Greedy set cover: the cases chosen so far, and the goals that they achieve together."""

import functools
import math

from ..explore.explorer import Explorer
from ..run.executor import Execution
from ..run.tracing import ABOVE, EVENTS, is_branch
from .choice import Choice, Goal

_BRANCH, _BOUNDARY = 0.3, 0.2
"""The scores for covering a branch and a comparison's boundary. A kill scores 1."""


class Selection:
    def __init__(self, explorer: Explorer, features: set[int]) -> None:
        """The goals are `features`, and the mutants that the explorer has killed."""
        self.explorer, self.executor = explorer, explorer.executor
        self.features = {feature for feature in features if feature % EVENTS <= ABOVE}
        self.mutants = list(explorer.archive.killed)
        self.reading_cost = functools.cache(explorer.plainness.reading_cost)
        self.candidates = [self.assess(execution) for execution in explorer.archive.kept]
        self.attainable = {goal for each in self.candidates for goal in each.goals}
        self.needed = {goal for goal in self.attainable if goal < 0 or is_branch(goal)}
        """The goals that must be met: kills and branches, but not comparisons' boundary values."""
        self.chosen: list[Choice] = []

    def assess(self, execution: Execution) -> Choice:
        kills = {~m for m in self.mutants if self.executor.reaches_and_kills(execution, m)}
        return Choice(execution, kills | (self.features & execution.direct), set())

    def score_of(self, goals: set[Goal]) -> float:
        return math.fsum(map(_score_of_goal, goals))

    def achieved(self, without: Choice | None = None) -> set[Goal]:
        return {goal for choice in self.chosen if choice is not without for goal in choice.goals}

    def add(self, choices: list[Choice]) -> None:
        for choice in choices:
            choice.required_goals = choice.goals - self.achieved()
            self.chosen.append(choice)

    def assign_required_goals(self) -> None:
        """Assign each goal to the `required_goals` of the first chosen case that achieves it."""
        chosen, self.chosen = self.chosen, []
        self.add(chosen)

    def best(self, candidates: list[Choice], wanted: set[Goal]) -> Choice | None:
        """Pick the candidate that achieves most of `wanted`, favouring examples and short ones."""

        def merit(choice: Choice) -> tuple[float, int]:
            execution = choice.execution
            trust = (1.25 if execution.origin else 1) / (1 + self.reading_cost(execution))
            return self.score_of(choice.goals & wanted) * trust, -len(repr(execution.case))

        useful = (each for each in candidates if each not in self.chosen and each.goals & wanted)
        return max(useful, key=merit, default=None)

    def cover(self, candidates: list[Choice], wanted: set[Goal], limit: float = math.inf) -> None:
        while len(self.chosen) < limit and (
            best := self.best(candidates, wanted - self.achieved())
        ):
            self.add([best])

    def cover_what_is_needed(self, candidates: list[Choice]) -> None:
        start = len(self.chosen)
        self.cover(candidates, self.needed)
        self.drop_redundant(start)

    def drop_redundant(self, fixed: int) -> None:
        """Drop each case whose needed goals the others achieve, except the first `fixed` cases."""
        for choice in self.chosen[fixed:]:
            if choice.goals & self.needed <= self.achieved(without=choice):
                self.chosen.remove(choice)
        self.assign_required_goals()


def _score_of_goal(goal: Goal) -> float:
    if goal < 0:
        return 1
    return _BRANCH if is_branch(goal) else _BOUNDARY
