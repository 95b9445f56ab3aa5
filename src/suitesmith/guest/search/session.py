"""One search of one module: a process for each target, started again if the code ends it."""

import ast
import importlib
import mmap
import os
import random
import signal
import traceback
from collections.abc import Callable
from typing import Any

from .. import budget
from .choose import Chooser
from .contradictions import find_contradictions
from .examples import cases_in, find_examples
from .explore import Explorer
from .guard import Guard
from .inputs import Inputs
from .lab import Lab
from .labels import labels
from .operations import Operations
from .report import describe
from .targets import Target, find_targets
from .tracing import EVENTS
from .variants import Mutant

_ATTEMPTS = 8
_IMPORT_SECONDS = 60


def run(payload: dict[str, Any], emit: Callable[[object], None]) -> None:
    """Emit a report on each target. `harness.search.probing` describes both sides."""
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(_IMPORT_SECONDS)
    session = Session(payload)
    signal.alarm(0)
    for target in session.targets:
        session.lab.fatal.clear()
        for _ in range(_ATTEMPTS):
            if (child := os.fork()) == 0:
                _work(session, target, emit)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            if session.finished[0]:
                session.finished[0] = 0
                break
            session.lab.fatal.add(session.lab.culprit)
        else:
            emit({"name": target.name, "skipped": f"ends the process (status {status})"})


def _give_up(*_: object) -> None:
    raise TimeoutError(f"importing the module takes over {_IMPORT_SECONDS} seconds")


def _work(session: "Session", target: Target, emit: Callable[[object], None]) -> None:
    try:
        try:
            report = session.search(target)
        except Exception:
            report = {"skipped": f"the search failed: {traceback.format_exc(limit=-3)}"}
        emit({"name": target.name, **report})
        session.finished[0] = 1
    finally:
        os._exit(0)


class Session:
    def __init__(self, payload: dict[str, Any]) -> None:
        self.payload = payload
        self.guard = Guard()
        self.guard.install()
        budget.install()
        random.seed(0)
        self.module = importlib.import_module(payload["module"])
        tree = ast.parse(payload["source"])
        mutants = [Mutant(*mutant) for mutant in payload["mutants"]]
        self.targets = find_targets(Operations(self.module, tree), tree, payload["function"])
        self.examples = list(find_examples(tree, payload["suites"], self.targets, self.module))
        self.lab = Lab(self.module, payload["source"], tree, mutants, self.guard)
        # What one target's process achieves, the next must know.
        self.finished = mmap.mmap(-1, 1)
        self._dead = mmap.mmap(-1, len(mutants) + 1)
        self._covered = mmap.mmap(-1, len(self.lab.tracer.sites) * EVENTS + 1)

    def search(self, target: Target) -> dict[str, Any]:
        lab, payload = self.lab, self.payload
        if payload["max_cases"]:  # A case is then one call.
            target.methods = []
        self.guard.watch()
        wrong = find_contradictions(target, self.module, self.guard) if payload["audit"] else []
        report: dict[str, Any] = {"contradictions": [found._asdict() for found in wrong]}
        examples = [(case, origin) for owner, case, origin in self.examples if owner is target]
        if target.obstacle and not examples:
            return report | {"skipped": target.obstacle}
        banned = {
            repr(case)
            for found in wrong
            for _, case in cases_in([*found.setup, found.call], [target], self.module)[-1:]
        }
        mutants, features, own = self._goals(target)
        if not mutants and not features:
            return report
        inputs = Inputs(random.Random(f"{payload['seed']} {target.name}"), target.vocabulary)
        explorer = Explorer(lab, target, inputs, mutants, banned)
        effort = payload["effort"]
        if target.methods:  # A class is worth as many functions as its size suggests.
            start, end = lab.variants.span(target.node)
            size = sum(start <= lab.mutants[mutant].start < end for mutant in mutants)
            effort *= min(0.5 + size / 40, 8)
        explorer.start_from(examples)
        explorer.run(effort)
        choices = Chooser(explorer, features).choose(payload["max_cases"], effort / 2)
        named = zip(choices, labels(choices, lab.tracer.sites, own), strict=True)
        cases = []
        for choice, label in named:
            if described := describe(choice.trial.case, lab):
                cases.append({"label": label, **described})
                for goal in choice.goals:
                    (self._dead if goal < 0 else self._covered)[max(goal, ~goal)] = 1
        if not explorer.kept or (choices and not cases):
            report["skipped"] = (
                explorer.obstacle() if not choices else "its result can't be written"
            )
        elif hindrance := explorer.hindrance():
            report["skipped"] = f"in part: {hindrance}"
        return report | {"cases": cases}

    def _goals(self, target: Target) -> tuple[list[int], set[int], set[int]]:
        """The mutants and features to go for, and the features in the target's own code.

        That is everything that earlier targets have left, but for the code of later ones.
        """
        lab = self.lab
        start, end = lab.variants.span(target.node)
        later = [lab.variants.span(t.node) for t in self.targets[self.targets.index(target) + 1 :]]
        later = [span for span in later if not span[0] <= start < span[1]]

        def is_ours(offset: int) -> bool:
            return not any(first <= offset < last for first, last in later)

        mutants = [n for n, m in enumerate(lab.mutants) if not self._dead[n] and is_ours(m.start)]
        features, own = set[int](), set[int]()
        for number, site in enumerate(lab.tracer.sites):
            offset, events = (
                lab.variants.span(site.node)[0],
                range(number * EVENTS, (number + 1) * EVENTS),
            )
            own.update(events if start <= offset < end else ())
            if is_ours(offset) and not self.payload["kills_only"]:
                features.update(event for event in events if not self._covered[event])
        return mutants, features, own
