"""From all that the search kept, the few cases that lose nothing, made as simple as they can be."""

import math
from collections import Counter
from dataclasses import dataclass

from .examples import DOCSTRING
from .explore import Explorer
from .lab import Trial
from .shrinking import simpler
from .tracing import ABOVE, EVENTS, TRUE
from .traits import traits

_SPARE, _ROOMY = 4, 10
"""A function gets so many cases beyond those that it needs, up to so many in all."""
_DOCUMENTED = 6
"""Examples from the docstring that are kept, whatever they add."""
_BRANCH, _BOUNDARY = 0.3, 0.2
"""What a feature is worth beside a kill."""
_SHRINKS = 150

Goal = int
"""A feature, or the complement (`~`) of a mutant's number."""


@dataclass(eq=False)
class Choice:
    trial: Trial
    goals: set[Goal]
    """All that it achieves."""
    duties: set[Goal]
    """What it was chosen for, which shrinking preserves."""
    trait: str = ""
    """The kind of input that it was chosen as, if not for its goals."""


class Chooser:
    def __init__(self, explorer: Explorer, features: set[int]) -> None:
        """Cases are wanted for the explorer's kills, and for `features`."""
        self.explorer, self.lab = explorer, explorer.lab
        self.features = {feature for feature in features if feature % EVENTS <= ABOVE}
        self.mutants = list(explorer.killed)
        self.chosen: list[Choice] = []

    def choose(self, max_cases: int | None, effort: float) -> list[Choice]:
        candidates = [self._assess(trial) for trial in self.explorer.kept]
        needed = {g for each in candidates for g in each.goals if g < 0 or g % EVENTS <= TRUE}
        if max_cases is None and self.features:
            documented = [each for each in candidates if each.trial.origin == DOCSTRING]
            self._add(documented[: _DOCUMENTED * (1 + len(self.explorer.target.methods) // 4)])
        fixed = len(self.chosen)
        self._cover(candidates, needed, math.inf)
        self._drop_redundant(fixed, needed)
        if max_cases is not None and len(self.chosen) > max_cases:
            self.chosen = []
            self._cover(candidates, {g for each in candidates for g in each.goals}, max_cases)
            self._pack(effort)
        for choice in self.chosen:
            self._shrink(choice)
        if self.features and not self.explorer.target.methods:
            self._reinforce(candidates, max_cases or min(len(self.chosen) + _SPARE, _ROOMY))
        return self.chosen

    def _worth(self, goals: set[Goal]) -> float:
        weights = self.lab.mutants
        return math.fsum(
            weights[~goal].weight if goal < 0 else _BRANCH if goal % EVENTS <= TRUE else _BOUNDARY
            for goal in goals
        )

    def _assess(self, trial: Trial) -> Choice:
        lab = self.lab
        kills = {~m for m in self.mutants if lab.reaches(trial, m) and lab.kills(trial, m)}
        return Choice(trial, kills | (self.features & trial.features), set())

    def _achieved(self, without: Choice | None = None) -> set[Goal]:
        return {goal for choice in self.chosen if choice is not without for goal in choice.goals}

    def _add(self, choices: list[Choice]) -> None:
        for choice in choices:
            choice.duties = choice.goals - self._achieved()
            self.chosen.append(choice)

    def _best(self, candidates: list[Choice], wanted: set[Goal]) -> Choice | None:
        """What people wrote wins a close contest, and then what is short."""

        def merit(choice: Choice) -> tuple[float, int]:
            trust = 1.25 if choice.trial.origin else 1
            return self._worth(choice.goals & wanted) * trust, -len(repr(choice.trial.case))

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

    def _share_duties(self) -> None:
        chosen, self.chosen = self.chosen, []
        self._add(chosen)

    def _pack(self, effort: float) -> None:
        """With too few cases for everything, vary each so that it achieves more."""
        explorer, lab, limit = self.explorer, self.lab, self.lab.work + effort
        everything = {~mutant for mutant in self.mutants} | self.features
        while lab.work < limit:
            at = explorer.rng.randrange(len(self.chosen))
            wanted = everything - self._achieved(without=self.chosen[at])
            best = self.chosen[at].trial
            score = self._worth(self.chosen[at].goals & wanted)
            for _ in range(40):
                parent = (
                    best if explorer.inputs.chance(0.85) else explorer.rng.choice(explorer.kept)
                )
                if not (trial := explorer.attempt(explorer.vary(parent))):
                    continue
                worth = self._worth_if_at_least(trial, wanted, score)
                shorter = len(repr(trial.case)) <= len(repr(best.case)) + 2
                if (worth > score or (worth == score and shorter)) and not explorer.doubt(trial):
                    best, score = trial, worth
            if best is not self.chosen[at].trial:
                self.chosen[at] = self._assess(best)
        self._share_duties()

    def _worth_if_at_least(self, trial: Trial, wanted: set[Goal], bar: float) -> float:
        """What `trial` achieves of `wanted`; or 0, as soon as that is sure to be under `bar`."""
        reached = [m for m in self.mutants if ~m in wanted and self.lab.reaches(trial, m)]
        goals = {~mutant for mutant in reached} | (wanted & trial.features)
        hope = self._worth(goals)
        for mutant in reached:
            if hope < bar - 1e-6:
                return 0
            if not self.lab.kills(trial, mutant):
                goals.remove(~mutant)
                hope -= self.lab.mutants[mutant].weight
        return self._worth(goals)

    def _reinforce(self, candidates: list[Choice], limit: int) -> None:
        """Mutants only sample the faults that code can have, so spare room goes to the sides of
        each boundary, to the usual kinds of odd input, and to what only one case achieves."""
        explorer = self.explorer
        if len({repr(trial.outcome) for trial in (*explorer.kept, *explorer.recent)}) == 1:
            return  # The arguments make no difference.
        ordinary = [trial for trial in list(explorer.recent)[-8:] if not explorer.doubt(trial)]
        candidates = candidates + [self._assess(trial) for trial in ordinary]
        candidates = [each for each in candidates if not each.trial.raises]
        self._repeat(candidates, 0, limit)
        self._repeat(candidates, 1, min(limit, len(self.chosen) + 1))
        for trait, trial in explorer.by_trait.items():
            shown = any(trait in traits(choice.trial.case[0]) for choice in self.chosen)
            if len(self.chosen) < limit and not shown and not explorer.doubt(trial):
                self.chosen.append(Choice(trial, self._assess(trial).goals, set(), trait))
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
            self._shrink(best)
            if all(repr(best.trial.case) != repr(other.trial.case) for other in self.chosen):
                self.chosen.append(best)

    def _shrink(self, choice: Choice) -> None:
        if choice.trial.origin and len(choice.trial.case) == 1:
            return
        kills = sorted(~goal for goal in choice.duties if goal < 0)
        features = {goal for goal in choice.duties if goal >= 0}
        best, tried = choice.trial, set[str]()
        while len(tried) < _SHRINKS and choice.trial.origin != DOCSTRING:
            for case in simpler(best.case, self.explorer.target.vocabulary):
                if len(tried) < _SHRINKS and repr(case) not in tried:
                    tried.add(repr(case))
                    trial = self.explorer.attempt(case)
                    if trial and features <= trial.features and self._kills_all(trial, kills):
                        best = trial
                        break
            else:
                break
        if best is not choice.trial and not self.explorer.doubt(best):
            choice.trial, choice.goals = best, choice.duties | (self.features & best.features)

    def _kills_all(self, trial: Trial, mutants: list[int]) -> bool:
        for at, mutant in enumerate(mutants):
            if not (self.lab.reaches(trial, mutant) and self.lab.kills(trial, mutant)):
                mutants.insert(0, mutants.pop(at))  # It is the likeliest to survive the next too.
                return False
        return True
