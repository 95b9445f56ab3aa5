"""The search loop: vary a promising case, trace it, and run it on the mutants that it reaches."""

import heapq
import time
from collections import Counter, deque
from collections.abc import Iterable

from .breeding import Breeder
from .cases import ATOMS, OPENER, SURROUNDINGS, Case
from .examples import Calls
from .executor import FLAKY, Execution, Executor
from .guard import FAULT, SLOW, UNREADABLE
from .guessing import guess
from .kinds import learn, traits
from .mending import Mender
from .scene import RESULT
from .steering import steer
from .testables import is_about
from .tracing import ABOVE, BELOW, EQUAL, EVENTS, FALSE, TRUE, distance

ORDINARY = "ordinary"
"""The origin of the case that shows everyday use."""

_MAX_TEXT = 800
"""Characters in a case's arguments."""
_ONE_LINE, _EARLY = 100, 500
"""A case that stands for a kind of input is this short, and among so many first ones."""
_MUTANTS_AT_ONCE = 5
"""Survivors that one unremarkable case is tried on. Most that are left by then are equivalent."""
_MOST_IMPORTS = 60
_ORDINARY_TRIES, _MENDS = 12, 6
_CONTRADICTED = "contradicts its docstring"
_ELSEWHERE = "no way to build its arguments: its object was refused for all that were tried"


class Explorer:
    def __init__(
        self, executor: Executor, breeder: Breeder, mutants: Iterable[int], banned: set[str]
    ) -> None:
        """`banned` holds the calls whose results contradict the docstring."""
        self.executor, self.breeder, self.inputs = executor, breeder, breeder.inputs
        self.rng = breeder.rng
        self.alive = dict.fromkeys(mutants, 0)
        """How many cases each has survived."""
        self.killed: list[int] = []
        self.kept: list[Execution] = []
        """Examples, and the cases that first showed or killed something. Each could be a test."""
        self.recent: deque[Execution] = deque(maxlen=30)
        """Unremarkable cases, through which the search drifts where nothing guides it."""
        self.by_trait: dict[str, Execution] = {}
        self.by_feature: dict[int, Execution] = {}
        self.problems: Counter[str] = Counter()
        self.deadline = float("inf")
        self.last_resort = False
        """Whether cases may reach behind the interface. Only new branches then count."""
        self._banned, self._mender = banned, Mender(breeder)
        self._next: Case | None = None
        self._tried: set[str] = set()
        self._imported: set[int] = set()
        self._direct: set[int] = set()
        """The features that the code under test itself has given in a case that was kept."""
        executor.performer.focus = breeder.plan.templates
        self._near_misses: dict[int, Execution] = {}
        """Cases that reached something new and then failed: a small change may mend them."""
        self._models: list[Execution] = []
        """Cases whose way of making the object is worth copying."""
        self._closest: dict[int, tuple[float, Execution]] = {}
        self._progress = executor.work

    def start_from(self, examples: list[tuple[Calls, str]]) -> None:
        for calls, origin in examples:
            case = self.breeder.case_of(calls)
            if not self._respects_hints(case):
                continue
            about = is_about(case, self.breeder.plan)
            execution = self.consider(case, origin) if about else self.executor.trace(case)
            if execution and not execution.raises and not execution.problem:
                self._models.append(execution)
                for call in execution.case[OPENER:]:
                    for parameter in call.operation.parameters:
                        if parameter.name in call.arguments:
                            learn(parameter.usage, call.arguments[parameter.name])
        self.inputs.forget_shapes()

    def try_ordinary(self, own: set[int]) -> None:
        """Start with everyday inputs, and mark the case that shows most of the features `own`."""
        found = self._ordinary_cases()
        is_slow = any(each.problem == SLOW for each in found) and all(e.problem for e in found)
        if is_slow and not self.kept and self.executor.allow_long_runs():
            found = self._ordinary_cases()
        if self.breeder.plan.focus and not any(_is_telling(e) for e in found if not e.problem):
            found += self._ordinary_cases() + self._ordinary_cases()
        found = [each for each in found if not each.problem and not each.raises]
        found = [each for each in found if not own or not own.isdisjoint(each.direct)]

        def merit(each: Execution) -> tuple[bool, float]:
            """It gives something back, runs much of the code, and is short and plain."""
            branches = sum(feature % EVENTS <= TRUE for feature in each.direct & own)
            size = 1 + max(len(each.case) - 4, 0) + len(repr(each.case)) / 400
            return _is_telling(each), (1 + branches) / (size + self.breeder.oddness(each.case)) ** 2

        for execution in sorted(found, key=merit, reverse=True)[:3]:
            if self.consider(execution.case, ORDINARY):
                return

    def _ordinary_cases(self) -> list[Execution]:
        self.inputs.ordinary = True
        found = [self._traced(self.breeder.fresh(self._models)) for _ in range(_ORDINARY_TRIES)]
        self.inputs.ordinary = False
        return found

    def run(self, effort: float, own: set[int], own_mutants: set[int]) -> None:
        """Search until `effort` is spent, or a good part of it has gone by with nothing new.

        It is most patient while any of the statements `own`, or of `own_mutants`, is left.
        """
        executor, limit = self.executor, self.executor.work + effort
        self._progress = executor.work
        while executor.work < limit and time.process_time() < self.deadline:
            is_open = not own_mutants.isdisjoint(self.alive) or not own <= self.by_feature.keys()
            borrowed = 0.1 if self.breeder.plan.steps else 0.2
            patience = 0.45 if is_open else borrowed if any(self.alive.values()) else 0.04
            patience = patience if self.kept else 0.25
            if executor.work - self._progress > effort * patience:
                return
            focus, parent = self._parent()
            near = executor.triggers.constants_near
            self.inputs.clues = [] if focus is None else near(executor.mutants[focus])
            models = self._models + self.kept
            case = self.breeder.fresh(models) if parent is None else self.vary(parent, focus)
            case, self._next = self._next or case, None
            executor.work += 2
            if self._respects_hints(case) and is_about(case, self.breeder.plan):
                self.consider(case, focus=focus)

    def _traced(self, case: Case) -> Execution:
        """The execution of `case`, once it has been given what it turns out to need."""
        execution = self.executor.trace(case)
        for _ in range(_MENDS):
            if not execution.problem:
                break
            if not (
                mended := self._mender.mend(execution, self.executor.last, is_stuck=not self.kept)
            ):
                break
            execution = self.executor.trace(mended)
        for step in self.executor.last.chainable:
            self.breeder.allow_chaining(step)
        if self.executor.last.learnt:
            self.inputs.forget_shapes()
        if not execution.problem and not self._is_on_topic(execution):
            execution.problem = _ELSEWHERE
        return execution

    def _is_on_topic(self, execution: Execution) -> bool:
        """Whether it calls the method under test, and no other method raises."""
        plan, case = self.breeder.plan, execution.case
        return is_about(case, plan) and (
            not execution.raises or is_about(case[:1] + case[-1:], plan) or plan.single
        )

    def consider(self, case: Case, origin: str = "", focus: int | None = None) -> Execution | None:
        """Run `case`, and return its execution if it is kept."""
        executor, text = self.executor, repr(case)
        if text in self._tried or len(text) > _MAX_TEXT * (1 + 3 * bool(origin)):
            return None
        if executor.surroundings.stage.folder in text:  # No test would have that folder.
            return None
        self._tried.add(text)
        execution = self._traced(case)
        execution.origin = origin
        if len(execution.case) > OPENER + 2 and self.inputs.chance(0.3):
            self._next = self.breeder.fed(execution)
        fresh = execution.features - self.by_feature.keys() | execution.direct - self._direct
        if self.last_resort and not any(feature % EVENTS <= TRUE for feature in fresh):
            fresh = frozenset()
        if execution.problem:
            self._reject(execution, execution.problem, fresh)
            return None
        reached = [mutant for mutant in self.alive if executor.reaches(execution, mutant)]
        if fresh or origin:
            reached = sorted(filter(self._can_afford, self.rng.sample(reached, len(reached))))
        if not fresh and not origin and len(reached) > _MUTANTS_AT_ONCE:
            least = heapq.nsmallest(_MUTANTS_AT_ONCE, reached, key=self.alive.__getitem__)
            reached = [m for m in reached if m in least or m == focus or self.alive[m] < 20]
        for mutant in reached:
            self.alive[mutant] += 1
        if (fresh or origin) and (reason := self.why_unfit(execution)):
            return self._steady(execution, reason)
        kills = [mutant for mutant in reached if executor.kills(execution, mutant)]
        self._note_distances(execution)
        if len(text) < _ONE_LINE and len(self._tried) < _EARLY and not execution.raises:
            self.by_trait = dict.fromkeys(traits(case[-1]), execution) | self.by_trait
        if not (fresh or kills or origin):
            if len(text) < 50 + self.rng.expovariate(1 / 60) and self.inputs.chance(0.2):
                self.recent.append(execution)
            return None
        if not (fresh or origin) and (reason := self.why_unfit(execution)):
            return self._steady(execution, reason)
        self.kept.append(execution)
        self.by_feature |= dict.fromkeys(sorted(fresh), execution)
        self._direct |= execution.direct
        self.killed += kills
        for mutant in kills:
            del self.alive[mutant]
        if kills or any(feature % EVENTS <= TRUE for feature in fresh & execution.direct):
            self._progress = executor.work
        return execution

    def _can_afford(self, mutant: int) -> bool:
        """A mutant outside any function takes a new import, and a large table has thousands."""
        if mutant not in self._imported and self.executor.needs_import(mutant):
            if len(self._imported) >= _MOST_IMPORTS:
                del self.alive[mutant]
                return False
            self._imported.add(mutant)
        return True

    def _steady(self, execution: Execution, reason: str) -> Execution | None:
        """Try a flaky case again: with a fixed clock or seed, sorted, or with a looser check."""
        case, breeder = execution.case, self.breeder
        given = case[SURROUNDINGS].arguments
        wishes = [
            w for w in execution.wishes if w.urgency == "steadying" and w.setting not in given
        ]
        if reason == FLAKY and wishes:
            return self.consider(breeder.grant(case, wishes[-1]), execution.origin)
        is_list = type(execution.outcome.get((len(case) - 1, RESULT, "{}"))) is list
        if reason == FLAKY and is_list and (in_order := breeder.checked_loosely(case, "sorted")):
            return self.consider(in_order, execution.origin)
        self.problems[reason] += 1
        is_hopeless = (
            reason == FLAKY and not self.kept and (self.problems[reason] > 5 or execution.origin)
        )
        if is_hopeless and (loose := breeder.checked_loosely(case, "type")):
            return self.consider(loose, execution.origin)
        return None

    def attempt(self, case: Case) -> Execution | None:
        """Trace `case` and keep nothing; None if it couldn't be a test."""
        self.executor.work += 2
        if not self._respects_hints(case):
            return None
        execution = self.executor.trace(case)
        return execution if not execution.problem and self._is_on_topic(execution) else None

    def hindrance(self) -> str | None:
        """The commonest thing that the code did which no test may, if there was one."""
        common = (problem for problem, _ in self.problems.most_common())
        harmless = (SLOW, FAULT, UNREADABLE, _CONTRADICTED, "no way to build")
        return next((problem for problem in common if not problem.startswith(harmless)), None)

    def obstacle(self) -> str:
        """The commonest reason for which cases were turned down."""
        return max(self.problems, key=self.problems.__getitem__, default=SLOW)

    def why_unfit(self, execution: Execution) -> str | None:
        case = execution.case
        ends = range(OPENER + 1, len(case) + 1) if self._banned else ()
        if any(repr(case[OPENER:end]) in self._banned for end in ends):
            return _CONTRADICTED
        return self.executor.why_flaky(execution)

    def _reject(self, execution: Execution, problem: str, fresh: frozenset[int]) -> None:
        self.problems[problem] += 1
        if problem == SLOW:
            self.inputs.largest = max(min(self.inputs.largest // 100, 10**7), 100)
            return
        new = fresh - self._near_misses.keys()
        if any(feature % EVENTS == 0 for feature in new):
            self._progress = self.executor.work
        # The latest one takes over now and then, in case the first can't be mended.
        self._near_misses |= dict.fromkeys(
            sorted(fresh if self.inputs.chance(0.1) else new), execution
        )

    def _note_distances(self, execution: Execution) -> None:
        for site, operands in execution.operands.items():
            gap = distance(operands) if self._is_open(site) else 0
            if gap and (site not in self._closest or gap <= self._closest[site][0]):
                self._closest[site] = (gap, execution)

    def _is_open(self, site: int) -> bool:
        """Whether a comparison has an outcome that no case has shown yet."""
        seen = self.by_feature
        if site + BELOW in seen or site + ABOVE in seen:
            return not all(site + event in seen for event in (BELOW, EQUAL, ABOVE))
        return site + TRUE not in seen or site + FALSE not in seen

    def _respects_hints(self, case: Case) -> bool:
        return all(
            guess(self.inputs.shape_of(parameter)).admits(call.arguments[parameter.name])
            for call in case[OPENER:]
            for parameter in call.operation.parameters
            if parameter.name in call.arguments
        )

    def _parent(self) -> tuple[int | None, Execution | None]:
        """A case to vary, or None for a new one; and the mutant that it was picked for."""
        rng, draw = self.rng, self.rng.random()
        if draw < 0.12 or (not self.kept and draw < 0.5):
            return None, None
        if draw < 0.26 or not self.kept:
            misses = [
                e for feature, e in self._near_misses.items() if feature not in self.by_feature
            ]
            if misses or not self.kept:
                return None, rng.choice(
                    misses[-3:] if self.inputs.chance(0.4) else misses
                ) if misses else None
        if draw < 0.34 and (near := [e for s, (_, e) in self._closest.items() if self._is_open(s)]):
            return None, rng.choice(near)
        if draw < 0.5 and self.recent:
            return None, rng.choice(self.recent)
        if draw < 0.85 and self.alive:
            focus = rng.choice(list(self.alive))
            reaching = [e for e in (*self.kept, *self.recent) if self.executor.reaches(e, focus)]
            if reaching:
                return focus, max(rng.choices(reaching, k=2), key=lambda e: len(e.features))
        return None, rng.choice(self.kept[-5:] if self.inputs.chance(0.3) else self.kept)

    def vary(self, parent: Execution, focus: int | None = None) -> Case:
        inputs, rng, executor = self.inputs, self.rng, self.executor
        self.breeder.recall(parent)
        if parent.operands and inputs.chance(0.3):
            sites = [site for site in parent.operands if self._is_open(site)]
            if focus is not None and inputs.chance(0.6):
                near = executor.triggers.of(executor.mutants[focus]) or ()
                places = executor.tracer.sites
                sites = [s for s in parent.operands if places[s // EVENTS].statement in near]
            site = rng.choice(sites if sites and inputs.chance(0.7) else list(parent.operands))
            if steered := steer(parent.case, parent.operands[site], inputs):
                return steered
        return self.breeder.vary(parent, self.kept)


def _is_telling(execution: Execution) -> bool:
    """Whether a result is more than None, False, zero or empty."""
    results = (v for key, v in execution.outcome.items() if key[1] == RESULT)
    shown = (v for v in results if type(v) not in (*ATOMS, list, tuple, dict, frozenset) or v)
    return not execution.blanks and next((True for _ in shown), False)
