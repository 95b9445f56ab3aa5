"""The cases found so far for one function or method, and the choice of which to vary next."""

from collections import deque
from collections.abc import Iterable

from ..run.executor import Execution
from ..run.tracing import ABOVE, BELOW, EQUAL, FALSE, TRUE, distance
from .inputs import Inputs


class Archive:
    def __init__(self, inputs: Inputs, mutants: Iterable[int]) -> None:
        self._inputs = inputs
        self.alive = dict.fromkeys(mutants, 0)
        """How many cases each mutant has survived."""
        self.killed: list[int] = []
        self.kept: list[Execution] = []
        """Test candidates: the examples, and each case that covered or killed something new."""
        self.recent: deque[Execution] = deque(maxlen=30)
        """Recent cases that found nothing new. Varying them gives a random walk across plateaus."""
        self.working_examples: list[Execution] = []
        """Examples from docstrings and tests that ran, whose constructor calls new cases reuse."""
        self.by_trait: dict[str, Execution] = {}
        """The plainest case so far with each trait, such as "empty items"."""
        self.features: set[int] = set()
        self._direct: set[int] = set()
        self._near_misses: dict[int, Execution] = {}
        """By feature, a case that covered it but then failed. A small change may fix the case."""
        self._closest: dict[int, tuple[float, Execution]] = {}
        """For each numeric comparison, the smallest gap between its operands, and that case."""

    def new_features(self, execution: Execution) -> frozenset[int]:
        """Find the features that no kept case covers, or covers only in set-up and getter calls."""
        return (execution.features - self.features) | (execution.direct - self._direct)

    def keep(self, execution: Execution, fresh: frozenset[int], kills: list[int]) -> None:
        self.kept.append(execution)
        self.features |= fresh
        self._direct |= execution.direct
        self.killed += kills
        for mutant in kills:
            del self.alive[mutant]

    def note_miss(self, execution: Execution, fresh: frozenset[int]) -> frozenset[int]:
        """Record a failed case, and return its `fresh` features that no failed case had yet."""
        new = fresh - self._near_misses.keys()
        # Sometimes replace the stored case, since the first one may be unfixable.
        taken = fresh if self._inputs.chance(0.1) else new
        self._near_misses |= dict.fromkeys(sorted(taken), execution)
        return new

    def note_distances(self, execution: Execution) -> None:
        for site, operands in execution.operands.items():
            gap = distance(operands) if self.is_open(site) else 0
            if gap and (site not in self._closest or gap <= self._closest[site][0]):
                self._closest[site] = (gap, execution)

    def is_open(self, site: int) -> bool:
        """Whether a comparison has an outcome that no case has shown yet."""
        seen = self.features
        if site + BELOW in seen or site + ABOVE in seen:
            return not all(site + event in seen for event in (BELOW, EQUAL, ABOVE))
        return site + TRUE not in seen or site + FALSE not in seen

    def parent(self) -> Execution | None:
        """Pick a case to vary. None means that a new case should be made instead."""
        rng, chance, kept = self._inputs.rng, self._inputs.chance, self.kept
        draw = rng.random()
        if draw < 0.12 or (not kept and draw < 0.5):
            return None
        if draw < 0.26 or not kept:
            misses = [e for feature, e in self._near_misses.items() if feature not in self.features]
            if misses:
                return rng.choice(misses[-3:] if chance(0.4) else misses)
            if not kept:
                return None
        if draw < 0.34 and (near := [e for s, (_, e) in self._closest.items() if self.is_open(s)]):
            return rng.choice(near)
        if draw < 0.5 and self.recent:
            return rng.choice(self.recent)
        return rng.choice(kept[-5:] if chance(0.3) else kept)
