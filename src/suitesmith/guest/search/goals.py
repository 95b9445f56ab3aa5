"""Assigning each mutant and branch to the function, class or method that must test it."""

import ast
from dataclasses import dataclass

from ..protocol import Options
from .infer.testables import Testable, reached_code
from .model.spans import Spans
from .run.tracing import EVENTS, Site
from .run.variants import SourceEdit


@dataclass
class Goals:
    """The mutants to kill and the branches to take, for one function, class or method."""

    testable: Testable
    mutants: list[int]
    features: set[int]
    """The coverage events that the cases should trigger. `run.tracing` defines features."""
    own_mutants: set[int]
    """The subset of `mutants` in the testable's own code, as opposed to code that it calls."""
    own_features: set[int]
    """Every feature of the testable's own code, whether covered or not."""
    statements: set[int]
    """One feature for each of the testable's own statements that no test runs yet."""

    @property
    def own_goals(self) -> set[int]:
        """The goals in the testable's own code: each feature, and `~n` for mutant number `n`."""
        return self.own_features | {~mutant for mutant in self.own_mutants}


class Ownership:
    """Maps each mutant and traced site to the function, class or method that contains it."""

    def __init__(
        self, testables: list[Testable], mutants: list[SourceEdit], sites: list[Site], spans: Spans
    ) -> None:
        self._testables, self._sites = testables, sites
        places = [(*spans.of(node), each) for each in testables for node in each.nodes]
        places.sort(key=lambda place: place[1] - place[0])

        def owner(offset: int) -> Testable | None:
            return next((each for start, end, each in places if start <= offset < end), None)

        public = [each for each in testables if each.is_public]
        methods = [each for each in public if not each.is_called_by_name]
        self._helper_methods = {each for each in _used_by(methods, testables) if "." in each.name}
        """Methods that public methods call. Their goals are not assigned to a constructor."""
        self._used_by_public = _used_by(public, testables).difference(public)
        self._mutants, self._spans = mutants, spans
        self._mutant_owners = [owner(mutant.start) for mutant in mutants]
        self._site_owners = [owner(spans.of(site.node)[0]) for site in sites]

    def batch(
        self, start: int, size: int, achieved: set[int], options: Options
    ) -> tuple[list[Goals], int | None]:
        """Collect the goals of up to `size` testables, from index `start` on.

        Also returns the index at which the next batch starts, or None if this is the last. A batch
        stays within one `phase`: constructors, public code or private code. Private code is left
        out if a public function calls it.
        """
        found: list[Goals] = []
        kills_only = options.kills_only
        for at in range(start, len(self._testables)):
            testable = self._testables[at]
            if len(found) == size or (found and found[0].testable.phase < testable.phase):
                return found, at
            if testable in self._used_by_public:
                continue
            others = self._testables[start:]
            if options.for_people and not kills_only:
                # Skip goals missed in earlier functions: their tests would be named for this one.
                others += [t for t in self._testables[:start] if t.is_public and not t.is_class]
            goals = self._goals(testable, others, achieved, kills_only)
            is_wanted = (
                self._may_kill(goals) if kills_only else testable.is_public or goals.statements
            )
            if is_wanted:
                found.append(goals)
        return found, None

    def _may_kill(self, goals: Goals) -> bool:
        """Whether a mutant of `goals` is in code that the testable uses, or outside functions."""
        testable = goals.testable
        if not testable.is_public:
            return bool(goals.own_mutants)
        spans = [*map(self._spans.of, reached_code(testable, testable.catalogue.tree))]
        return any(
            not (owner := self._mutant_owners[n])
            or (not owner.is_public and "." in owner.name)  # A private method may be inherited.
            or any(start <= self._mutants[n].start < end for start, end in spans)
            for n in goals.mutants
        )

    def _goals(
        self, testable: Testable, others: list[Testable], achieved: set[int], kills_only: bool
    ) -> Goals:
        """Collect the goals not yet `achieved`, except those reserved for `others`."""
        reserved = {each for each in others if each.is_public or not testable.is_public}
        reserved.discard(testable)
        if testable.is_class:
            reserved |= self._helper_methods
        left = [
            n
            for n, owner in enumerate(self._mutant_owners)
            if ~n not in achieved and owner not in reserved
        ]
        goals = Goals(testable, left, set(), set(), set(), set())
        goals.own_mutants = {n for n in left if self._mutant_owners[n] is testable}
        for number, owner in enumerate(self._site_owners):
            events = set(range(number * EVENTS, (number + 1) * EVENTS))
            if owner is testable:
                goals.own_features |= events
                node = self._sites[number].node
                if isinstance(node, ast.stmt) and not kills_only:
                    goals.statements |= {number * EVENTS} - achieved
            is_allowed = owner not in reserved and (owner is testable or not testable.is_class)
            if is_allowed and not kills_only:
                goals.features |= events - achieved
        return goals


def _used_by(users: list[Testable], testables: list[Testable]) -> set[Testable]:
    """Find the `testables` whose code any of `users` refers to, directly or not."""
    reached = (reached_code(each, each.catalogue.tree, construction=False) for each in users)
    used = {node for nodes in reached for node in nodes}
    return {each for each in testables if each.nodes[0] in used}
