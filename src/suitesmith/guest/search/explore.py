"""The search loop: vary a promising case, trace it, and run it on the mutants that it reaches."""

import dataclasses
import heapq
from collections import Counter, deque
from collections.abc import Iterable

from .cases import ATOMS, Call, Case, Operation, walk
from .guard import SLOW
from .inputs import Inputs
from .lab import ACCIDENT, RESULT, Lab, Trial
from .steering import steer
from .targets import Target
from .tracing import ABOVE, BELOW, EQUAL, EVENTS, FALSE, TRUE, distance
from .traits import traits

_MAX_STEPS = 6
"""Calls on one object, before those that read its state."""
_MAX_TEXT = 700
"""Characters in a case's arguments."""
_ONE_LINE, _EARLY = 90, 500
"""A case that stands for a kind of input is this short, and among so many first ones."""
_MUTANTS_AT_ONCE = 5
"""Survivors that one ordinary case is tried on. Most that are left by then are equivalent."""
_CONTRADICTED = "contradicts its docstring"


class Explorer:
    def __init__(
        self, lab: Lab, target: Target, inputs: Inputs, mutants: Iterable[int], banned: set[str]
    ) -> None:
        self.lab, self.target, self.inputs, self.rng = lab, target, inputs, inputs.rng
        self.alive = dict.fromkeys(mutants, 0)
        """How many cases each has survived."""
        self.killed: list[int] = []
        self.kept: list[Trial] = []
        """Examples, and the cases that first showed or killed something. Each could be a test."""
        self.recent: deque[Trial] = deque(maxlen=30)
        """Ordinary cases, through which the search drifts where nothing guides it."""
        self.by_trait: dict[str, Trial] = {}
        self.problems: Counter[str] = Counter()
        self._banned = banned
        self._tried: set[str] = set()
        self._by_feature: dict[int, Trial] = {}
        self._stones: dict[int, Trial] = {}
        """Cases that reached something new and then failed: a small change may mend them."""
        self._closest: dict[int, tuple[float, Trial]] = {}
        self._sorted: dict[Operation, Operation] = {}
        self._readers = [m for m in target.methods if not m.parameters and m.returns]
        self._progress = lab.work

    def start_from(self, examples: list[tuple[Case, str]]) -> None:
        for case, origin in examples:
            trial = self.consider(case, origin) if self._respects_hints(case) else None
            if trial and not trial.raises:
                for call in trial.case:
                    self._learn(call)
        self.inputs.forget_shapes()

    def _learn(self, call: Call) -> None:
        for parameter in call.operation.parameters:
            if parameter.name in call.arguments:
                parameter.usage.learn(call.arguments[parameter.name])

    def run(self, effort: float) -> None:
        """Search until `effort` is spent, or a good part of it has gone by with nothing new."""
        lab, limit = self.lab, self.lab.work + effort
        while lab.work < limit:
            patience = 0.25 if not self.kept else 0.45 if self.alive else 0.06
            if lab.work - self._progress > effort * patience:
                return
            focus, parent = self._parent()
            self.inputs.clues = [] if focus is None else lab.clues(focus)
            case = self._fresh() if parent is None else self.vary(parent, focus)
            lab.work += 2
            if self._respects_hints(case):
                self.consider(case, focus=focus)

    def consider(self, case: Case, origin: str = "", focus: int | None = None) -> Trial | None:
        """Run `case`, and return its trial if it is kept."""
        lab = self.lab
        if (text := repr(case)) in self._tried or len(text) > _MAX_TEXT * (1 + 3 * bool(origin)):
            return None
        self._tried.add(text)
        trial = lab.trace(case)
        trial.origin = origin
        fresh = trial.features - self._by_feature.keys()
        if trial.problem:
            self._reject(trial, trial.problem, fresh)
            return None
        reached = [mutant for mutant in self.alive if lab.reaches(trial, mutant)]
        if not fresh and not origin and len(reached) > _MUTANTS_AT_ONCE:
            least = heapq.nsmallest(_MUTANTS_AT_ONCE, reached, key=self.alive.__getitem__)
            reached = [m for m in reached if m in least or m == focus or self.alive[m] < 20]
        for mutant in reached:
            self.alive[mutant] += 1
        kills = [mutant for mutant in reached if lab.kills(trial, mutant)]
        self._note_distances(trial)
        if len(text) < _ONE_LINE and len(self._tried) < _EARLY and not trial.raises:
            self.by_trait = dict.fromkeys(traits(case[0]), trial) | self.by_trait
        if not (fresh or kills or origin):
            if len(text) < 40 + self.rng.expovariate(1 / 60) and self.inputs.chance(0.2):
                self.recent.append(trial)
            return None
        if doubt := self.doubt(trial):
            self._reject(trial, doubt, frozenset())
            return self._in_order(trial) if doubt == "not deterministic" else None
        self.kept.append(trial)
        self._by_feature |= dict.fromkeys(sorted(fresh), trial)
        self.killed += kills
        for mutant in kills:
            del self.alive[mutant]
        if kills or any(feature % EVENTS <= TRUE for feature in fresh):
            self._progress = lab.work
        return trial

    def attempt(self, case: Case) -> Trial | None:
        """Trace `case` and keep nothing; None if it couldn't be a test."""
        self.lab.work += 2
        if len(repr(case)) > _MAX_TEXT or not self._respects_hints(case):
            return None
        trial = self.lab.trace(case)
        return None if trial.problem else trial

    def hindrance(self) -> str | None:
        """The commonest thing that the code did which no test may, if there was one."""
        common = (problem for problem, _ in self.problems.most_common())
        ordinary = (SLOW, _CONTRADICTED, ACCIDENT.partition("{")[0])
        return next((problem for problem in common if not problem.startswith(ordinary)), None)

    def obstacle(self) -> str:
        """Why nothing was kept."""
        return self.hindrance() or max(self.problems, key=self.problems.__getitem__, default=SLOW)

    def doubt(self, trial: Trial) -> str | None:
        if any(repr(trial.case[:end]) in self._banned for end in range(1, len(trial.case) + 1)):
            return _CONTRADICTED
        return self.lab.doubt(trial)

    def _reject(self, trial: Trial, problem: str, fresh: frozenset[int]) -> None:
        self.problems[problem] += 1
        if problem == SLOW:
            self.inputs.largest = max(min(self.inputs.largest // 100, 10**7), 100)
        else:
            self._stones |= dict.fromkeys(sorted(fresh - self._stones.keys()), trial)

    def _in_order(self, trial: Trial) -> Trial | None:
        """Try again with the result sorted, in case only a set's order made it vary."""
        *start, last = trial.case
        operation = last.operation
        if (
            operation in self._sorted.values()
            or type(trial.outcome.get((len(start), RESULT, "{}"))) is not list
        ):
            return None
        template = f"sorted({operation.template})"
        variant = self._sorted.setdefault(
            operation, dataclasses.replace(operation, template=template)
        )
        return self.consider((*start, Call(variant, last.arguments)), trial.origin)

    def _note_distances(self, trial: Trial) -> None:
        for site, operands in trial.operands.items():
            gap = distance(operands) if self._is_open(site) else 0
            if gap and (site not in self._closest or gap <= self._closest[site][0]):
                self._closest[site] = (gap, trial)

    def _is_open(self, site: int) -> bool:
        """Whether a comparison has an outcome that no case has shown yet."""
        seen = self._by_feature
        if site + BELOW in seen or site + ABOVE in seen:
            return not all(site + event in seen for event in (BELOW, EQUAL, ABOVE))
        return site + TRUE not in seen or site + FALSE not in seen

    def _respects_hints(self, case: Case) -> bool:
        return all(
            self.inputs.shape_of(parameter).admits(call.arguments[parameter.name])
            for call in case
            for parameter in call.operation.parameters
            if parameter.name in call.arguments
        )

    def _parent(self) -> tuple[int | None, Trial | None]:
        """A case to vary, or None for a new one; and the mutant that it was picked for."""
        rng, draw = self.rng, self.rng.random()
        if draw < 0.12 or (not self.kept and draw < 0.6):
            return None, None
        if draw < 0.22 or not self.kept:
            stones = [t for feature, t in self._stones.items() if feature not in self._by_feature]
            if stones or not self.kept:
                return None, rng.choice(stones) if stones else None
        if draw < 0.32 and (near := [t for s, (_, t) in self._closest.items() if self._is_open(s)]):
            return None, rng.choice(near)
        if draw < 0.5 and self.recent:
            return None, rng.choice(self.recent)
        if draw < 0.85 and self.alive:
            focus = rng.choice(list(self.alive))
            reaching = [t for t in (*self.kept, *self.recent) if self.lab.reaches(t, focus)]
            if reaching:
                return focus, max(rng.choices(reaching, k=2), key=lambda t: len(t.features))
        return None, rng.choice(self.kept[-5:] if self.inputs.chance(0.3) else self.kept)

    def _fresh(self) -> Case:
        inputs, rng, methods = self.inputs, self.rng, self.target.methods
        inputs.echoes = []
        calls = [inputs.call(rng.choice(self.target.openers))]
        if methods and inputs.chance(0.9):
            calls += [inputs.call(rng.choice(methods)) for _ in range(rng.choice((1, 1, 2, 3)))]
            calls += map(inputs.call, rng.sample(self._readers, min(len(self._readers), 2)))
        return tuple(calls)

    def vary(self, parent: Trial, focus: int | None = None) -> Case:
        inputs, rng, case = self.inputs, self.rng, parent.case
        inputs.echoes = [value for _, value in walk(case) if type(value) in ATOMS]
        if parent.operands and inputs.chance(0.3):
            sites = [site for site in parent.operands if self._is_open(site)]
            if focus is not None and inputs.chance(0.6):
                near, places = self.lab.triggers[focus] or (), self.lab.tracer.sites
                sites = [s for s in parent.operands if places[s // EVENTS].statement in near]
            site = rng.choice(sites if sites and inputs.chance(0.7) else list(parent.operands))
            if steered := steer(case, parent.operands[site], inputs):
                return steered
        for _ in range(rng.choice((1, 1, 1, 2, 2, 3, 5))):
            case = self._vary_once(list(case))
        return case

    def _vary_once(self, calls: list[Call]) -> Case:
        inputs, rng, methods = self.inputs, self.rng, self.target.methods
        variable = [at for at, call in enumerate(calls) if call.operation.parameters]
        draw, gap = rng.random(), rng.randint(1, len(calls))
        if methods and (draw < 0.5 or not variable):
            if len(calls) > _MAX_STEPS + 2 or (draw < 0.08 and len(calls) > 2):
                del calls[rng.randrange(1, len(calls))]
            elif draw < 0.2 and self._readers:
                calls.append(inputs.call(rng.choice(self._readers)))
            elif draw < 0.33 and len(calls) > 1:
                calls.insert(gap, inputs.vary_call(rng.choice(calls[1:])))
            else:
                calls.insert(gap, inputs.call(rng.choice(methods)))
        elif variable:
            at = rng.choice(variable)
            other = rng.choice(self.kept).case[0] if self.kept and draw > 0.93 else None
            if other and other.operation is calls[at].operation and other.arguments:
                name = rng.choice(list(other.arguments))
                calls[at] = Call(
                    other.operation, calls[at].arguments | {name: other.arguments[name]}
                )
            else:
                calls[at] = inputs.vary_call(calls[at])
        return tuple(calls)
