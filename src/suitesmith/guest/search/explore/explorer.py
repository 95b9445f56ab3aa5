"""The search loop: vary a promising case, trace it, and run it on the mutants that it reaches."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable

from ..generators import traits
from ..infer.guessing import guess
from ..infer.testables import calls_focus
from ..model.cases import OPENER, SURROUNDINGS, Call, Case
from ..model.problems import BadInput, Fault, cannot_build
from ..run.executor import FLAKY, TYPICAL_CASE, Execution, Executor
from ..run.guard import SLOW, UNREADABLE
from ..run.tracing import EVENTS, RAN, is_branch
from .archive import Archive
from .breeding import Breeder
from .declining import LEAVES_FILE_OPEN, why_declined
from .mending import Mender
from .plainness import CLOSE, Plainness
from .steering import steer

_MAX_CASE_LENGTH = 800
"""The most characters in a case's `repr`. An example may be four times as long."""
_MAX_TRAIT_LENGTH, _MAX_TRAIT_CASES = 100, 500
"""`Archive.by_trait` takes only cases shorter than this, and only during this many first tries."""
_MUTANTS_AT_ONCE = 5
"""How many long-surviving (likely equivalent) mutants to try on a case that covers nothing new."""
_MAX_IMPORTS = 60
_MAX_MENDS = 6
_CONTRADICTED = "contradicts its docstring"
_SET_UP_FAILED = cannot_build("arguments: its object was refused for all that were tried")


class Explorer:
    def __init__(
        self, executor: Executor, breeder: Breeder, mutants: Iterable[int], contradicted: set[str]
    ) -> None:
        """`contradicted` has the `repr` of the calls whose results contradict the docstring."""
        self.executor, self.breeder, self.inputs = executor, breeder, breeder.inputs
        self.rng = breeder.rng
        self.archive = Archive(breeder.inputs, mutants)
        self.plainness = Plainness(breeder.plan, breeder.inputs)
        self.problems: Counter[str] = Counter()
        self.clock: Callable[[], float] = executor.surroundings.context.guard.time_spent
        self.deadline = float("inf")
        self.for_people = breeder.inputs.for_people
        self.last_resort = False
        """Whether cases may inject errors or set global flags. Only branches then count as new."""
        self._contradicted, self._mender = contradicted, Mender(breeder)
        self._next: Case | None = None
        self._tried: set[str] = set()
        self._imported: set[int] = set()
        executor.step_runner.focus = breeder.plan.templates
        self._last_progress = executor.work

    @property
    def has_time(self) -> bool:
        return self.clock() < self.deadline

    def run(
        self,
        effort: float,
        own_statements: set[int],
        own_mutants: set[int],
        oddest: float | None = None,
    ) -> None:
        """Search until `effort` is spent, or until progress stalls (see `_patience`).

        The search is most patient while any of `own_statements` or `own_mutants` is left. `oddest`,
        if given, is the highest oddness that a case may have.
        """
        executor, archive, limit = self.executor, self.archive, self.executor.work + effort
        self._last_progress = executor.work
        while executor.work < limit and self.has_time:
            patience = self._patience(own_statements, own_mutants)
            if executor.work - self._last_progress > effort * patience:
                return
            parent, working_examples = archive.parent(), archive.working_examples + archive.kept
            with self.inputs.everyday(oddest is not None and self.inputs.chance(0.5)):
                case = self.breeder.fresh(working_examples) if parent is None else self.vary(parent)
            case, self._next = self._next or case, None
            executor.work += 2
            if oddest is not None and self.plainness.oddness(case) > oddest:
                continue
            if self.respects_hints(case) and calls_focus(case, self.breeder.plan):
                self.consider(case)

    def _patience(self, own_statements: set[int], own_mutants: set[int]) -> float:
        """Give the share of the effort that may pass without progress before the search stops."""
        archive = self.archive
        if not archive.kept:
            return 0.25
        if not own_mutants.isdisjoint(archive.alive) or not own_statements <= archive.features:
            return 0.45
        if any(archive.alive.values()):  # A case reached a surviving mutant in other code.
            return 0.1 if self.breeder.plan.steps else 0.2
        return 0.04

    def traced(self, case: Case, origin: str = "") -> Execution:
        """Trace `case`. If it fails for lack of a file, a patch or a key, add that and retry."""
        execution = self.executor.trace(case)
        is_stuck = not self.archive.kept
        for _ in range(_MAX_MENDS):
            if not execution.problem:
                break
            if not (mended := self._mender.mend(execution, self.executor.last, is_stuck=is_stuck)):
                break
            execution = self.executor.trace(mended)
        for step in self.executor.last.chainable:
            self.breeder.allow_chaining(step)
        if not execution.problem and not self._is_on_topic(execution):
            execution.problem = _SET_UP_FAILED
        if origin in ("", TYPICAL_CASE):  # Examples from docstrings and tests are never declined.
            execution.problem = execution.problem or self._why_declined(execution)
        if execution.problem is LEAVES_FILE_OPEN and not execution.raises:
            closers = [step for step in self.breeder.steps if step.name == CLOSE]
            if closers and execution.case[-1].operation not in closers:
                return self.traced((*execution.case, Call(closers[0], {})), origin)
        return execution

    def _why_declined(self, latest: Execution) -> str | None:
        if not self.for_people:
            return None
        return why_declined(latest.case, self.executor.last, self.inputs)

    def _is_on_topic(self, execution: Execution) -> bool:
        """Whether the case calls the method under test, and no other method raises."""
        plan, case = self.breeder.plan, execution.case
        return calls_focus(case, plan) and (
            not execution.raises or calls_focus(case[:1] + case[-1:], plan) or plan.single
        )

    def consider(self, case: Case, origin: str = "") -> Execution | None:
        """Run `case`, and return its execution if it is kept."""
        executor, archive, text = self.executor, self.archive, repr(case)
        longest = 4 * _MAX_CASE_LENGTH if origin else _MAX_CASE_LENGTH
        if text in self._tried or len(text) > longest:
            return None
        if executor.surroundings.context.folder in text:  # A temporary path of this run only.
            return None
        self._tried.add(text)
        execution = self.traced(case, origin)
        execution.origin = origin
        if len(execution.case) > OPENER + 2 and self.inputs.chance(0.3):
            self._next = self.breeder.with_result_fed_back(execution)
        fresh = archive.new_features(execution)
        if self.last_resort and not any(map(is_branch, fresh)):
            fresh = frozenset()
        if execution.problem:
            self._reject(execution, execution.problem, fresh)
            return None
        reached = [mutant for mutant in archive.alive if executor.reaches(execution, mutant)]
        if fresh or origin:
            reached = sorted(filter(self._can_afford, self.rng.sample(reached, len(reached))))
        if not fresh and not origin and len(reached) > _MUTANTS_AT_ONCE:
            least = heapq.nsmallest(_MUTANTS_AT_ONCE, reached, key=archive.alive.__getitem__)
            reached = [m for m in reached if m in least or archive.alive[m] < 20]
        for mutant in reached:
            archive.alive[mutant] += 1
        if (fresh or origin) and (reason := self.why_unusable(execution)):
            return self._retry_flaky(execution, reason)
        kills = [mutant for mutant in reached if executor.kills(execution, mutant)]
        archive.note_distances(execution)
        is_early = len(self._tried) < _MAX_TRAIT_CASES
        if is_early and len(text) < _MAX_TRAIT_LENGTH and not execution.raises:
            for trait in traits(case[-1]):
                rivals = archive.by_trait.get(trait, execution), execution
                archive.by_trait[trait] = min(rivals, key=lambda e: self.plainness.oddness(e.case))
        if not (fresh or kills or origin):
            if len(text) < 50 + self.rng.expovariate(1 / 60) and self.inputs.chance(0.2):
                archive.recent.append(execution)
            return None
        if not (fresh or origin) and (reason := self.why_unusable(execution)):
            return self._retry_flaky(execution, reason)
        archive.keep(execution, fresh, kills)
        if kills or any(map(is_branch, fresh & execution.direct)):
            self._last_progress = executor.work
        return execution

    def _can_afford(self, mutant: int) -> bool:
        """Whether to run `mutant`. Those outside functions are capped: each needs a re-import."""
        if mutant not in self._imported and self.executor.needs_import(mutant):
            if len(self._imported) >= _MAX_IMPORTS:
                del self.archive.alive[mutant]
                return False
            self._imported.add(mutant)
        return True

    def _retry_flaky(self, execution: Execution, reason: str) -> Execution | None:
        """Try a flaky case again: with a fixed clock or seed, sorted, or with a looser check."""
        case, breeder = execution.case, self.breeder
        given = case[SURROUNDINGS].arguments
        requests = [
            w for w in execution.requests if w.urgency == "stabilising" and w.setting not in given
        ]
        if reason == FLAKY and requests:
            return self.consider(breeder.with_setting(case, requests[-1]), execution.origin)
        is_list = type(execution.result) is list
        if reason == FLAKY and is_list and (in_order := breeder.checked_loosely(case, "sorted")):
            return self.consider(in_order, execution.origin)
        self.problems[reason] += 1
        is_last_chance = not self.archive.kept and (self.problems[reason] > 5 or execution.origin)
        if reason != FLAKY or not (loose := breeder.checked_loosely(case, "type")):
            return None
        by_fields = self.executor.trace(loose)
        varying = self.executor.varying_views(by_fields)
        stable = [v for at, _, v in by_fields.checks if at == len(case) - 1 and v not in varying]
        if (is_last_chance or len(stable) > 1) and (
            loose := breeder.checked_loosely(case, "type", varying)
        ):
            return self.consider(loose, execution.origin)
        return None

    def attempt(self, case: Case) -> Execution | None:
        """Trace `case` without adding it to the archive. None if it couldn't be a test."""
        self.executor.work += 2
        if not (self.has_time and self.respects_hints(case)):
            return None
        execution = self.executor.trace(case)
        is_usable = not execution.problem and self._is_on_topic(execution)
        return execution if is_usable and not self._why_declined(execution) else None

    def side_effect_problem(self) -> str | None:
        """Find the commonest problem that is not the inputs' fault, such as "needs the network"."""
        common = (problem for problem, _ in self.problems.most_common())
        own = (problem for problem in common if not isinstance(problem, BadInput | Fault))
        return next((each for each in own if each not in (SLOW, UNREADABLE, _CONTRADICTED)), None)

    def skip_reason(self) -> str:
        """Say why there is no test: a side effect, or else the commonest problem of the cases."""
        commonest = max(self.problems, key=self.problems.__getitem__, default=SLOW)
        if isinstance(commonest, BadInput):
            return self.side_effect_problem() or commonest
        return commonest

    def why_unusable(self, execution: Execution) -> str | None:
        """Say why a case that ran can't be a test: it contradicts the docstring, or is flaky."""
        case = execution.case
        ends = range(OPENER + 1, len(case) + 1) if self._contradicted else ()
        if any(repr(case[OPENER:end]) in self._contradicted for end in ends):
            return _CONTRADICTED
        return self.executor.why_flaky(execution)

    def _reject(self, execution: Execution, problem: str, fresh: frozenset[int]) -> None:
        self.problems[problem] += 1
        if problem == SLOW:
            self.inputs.largest = max(min(self.inputs.largest // 100, 10**7), 100)
        elif any(feature % EVENTS == RAN for feature in self.archive.note_miss(execution, fresh)):
            self._last_progress = self.executor.work

    def respects_hints(self, case: Case) -> bool:
        return all(
            guess(self.inputs.shape_of(parameter)).admits(value)
            for call in case[OPENER:]
            for parameter, value in call.supplied()
        )

    def vary(self, parent: Execution) -> Case:
        inputs, rng = self.inputs, self.rng
        self.breeder.reuse_values_of(parent)
        if parent.operands and inputs.chance(0.3):
            sites = [site for site in parent.operands if self.archive.is_open(site)]
            site = rng.choice(sites if sites and inputs.chance(0.7) else list(parent.operands))
            if steered := steer(parent.case, parent.operands[site], inputs):
                return steered
        return self.breeder.vary(parent)
