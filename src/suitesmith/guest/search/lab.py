"""Running cases: on the traced module, on mutants, and on the real module to be sure."""

import ast
import dis
import inspect
import mmap
import random
import struct
from collections.abc import Coroutine, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from .. import budget
from .cases import ATOMS, Call, Case, Namespace, build
from .guard import CLOCKS, Guard, Unfit
from .observing import TooLarge, same, views
from .tracing import Tracer
from .variants import Mutant, Variants, load

RUN, RESULT, RAISES, MESSAGE, PRINTS, WARNS = "@", "=", "!", "?", ">", "~"
Outcome = dict[tuple[int, str, str], Any]
"""All that a case showed. A key is the step, what was looked at (one of the marks above, or the
name of an argument that changed) and the view of it."""

AWAITED, COLLECTED = "asyncio.run({})", "asyncio.run(collect({}))"
ACCIDENT = "no way to build its arguments: it raised {} for all that were tried"
_OVERRUN = 3000
"""The work that an execution counts for when a timer had to stop it."""
_RAISE = dis.opmap["RAISE_VARARGS"]


@dataclass(eq=False)
class Trial:
    """A case, cut after any step that raised, and what the unmutated code did with it."""

    case: Case
    outcome: Outcome
    features: frozenset[int]
    operands: dict[int, tuple[Any, Any]]
    steps: int
    cost: float
    """The work of running it once, which grows with its steps and its size."""
    problem: str | None
    """Why this can't be a test."""
    origin: str = ""
    """The test or docstring that it comes from."""

    @property
    def raises(self) -> bool:
        return (len(self.case) - 1, RAISES, "") in self.outcome


class Lab:
    def __init__(
        self, module: ModuleType, source: str, tree: ast.Module, mutants: list[Mutant], guard: Guard
    ) -> None:
        self.module, self.mutants, self.guard = module, mutants, guard
        self.package = module.__name__.partition(".")[0]
        self.tracer = Tracer(tree)
        self.variants = Variants(source, tree, self.tracer.sites)
        self.triggers = [self.variants.triggers(mutant) for mutant in mutants]
        self.work = 0.0
        """Executions so far, long ones counting for more."""
        self.fatal: set[int] = set()
        """What ended the process in an earlier attempt, as `culprit` names it."""
        self._count = 0
        self._current = mmap.mmap(-1, 8)
        code = compile(self.tracer.tree, "<traced>", "exec", dont_inherit=True)
        self._traced = load(code, module, self.tracer.hooks())
        self._loaded: dict[int, Namespace | None] = {}
        self._clues: dict[int, list[Any]] = {}
        self._hangs: dict[int, Case] = {}
        self._loop: Any = None

    @property
    def culprit(self) -> int:
        """What ran last, here or in a fork: the number of an execution, or `~` a mutant's."""
        return int(struct.unpack_from("q", self._current)[0])

    def trace(self, case: Case) -> Trial:
        tracer = self.tracer
        tracer.reset()
        outcome, problem = self._run(case, self._traced)
        cost = 0.3 + (len(outcome) + len(repr(case)) / 40) / 4 + tracer.steps / 100
        self.work += 2 * cost + tracer.steps / 15 + _OVERRUN * self.guard.overran
        last = max((step for step, mark, _ in outcome if mark == RAISES), default=len(case))
        features = frozenset(tracer.features)
        case, operands = case[: last + 1], tracer.operands
        return Trial(case, outcome, features, operands, tracer.steps, cost, problem)

    def reaches(self, trial: Trial, mutant: int) -> bool:
        triggers = self.triggers[mutant]
        return triggers is None or not triggers.isdisjoint(trial.features)

    def clues(self, mutant: int) -> list[Any]:
        """The constants around a mutant. An input that tells it apart is likely to hold one."""
        if mutant not in self._clues:
            self._clues[mutant] = self.variants.constants_near(self.mutants[mutant])
        return self._clues[mutant]

    def kills(self, trial: Trial, mutant: int) -> bool:
        if mutant not in self._loaded:
            self._loaded[mutant] = None
            budget.start(10**6)
            if self._begin(mutant):
                with self.guard:
                    code = self.variants.code(self.mutants[mutant])
                    self._loaded[mutant] = load(code, self.module)
        if (namespace := self._loaded[mutant]) is None:
            return True
        if mutant in self._hangs:
            return trial.case is self._hangs[mutant]
        budget.start(500 + 10 * trial.steps)
        outcome, problem = self._run(trial.case, namespace, mutant=mutant)
        self.work += trial.cost + budget.spent() / 100
        if self.guard.overran:  # Too dear to try again.
            self._hangs[mutant] = trial.case
        return problem is not None or not agrees(trial.outcome, outcome)

    def doubt(self, trial: Trial) -> str | None:
        """Why the real module, on another day and with other luck, might not repeat `trial`."""
        endings = []
        for clock in reversed(CLOCKS):
            self.guard.set_clock(clock)
            random.seed(clock[0])
            before = random.getstate()
            outcome, problem = self._run(trial.case, vars(self.module))
            endings.append(None if random.getstate() == before else random.getstate())
            if problem or not agrees(trial.outcome, outcome):
                self.guard.set_clock(CLOCKS[0])
                return problem or "not deterministic"
        self.work += 6
        return None if endings[0] == endings[1] else "not deterministic"

    def observe(self, case: Case, record: Any) -> Outcome | None:
        """Run on the real module, passing each live value to `record` before it can change."""
        outcome, problem = self._run(case, vars(self.module), record)
        return None if problem else outcome

    def _begin(self, mutant: int | None) -> bool:
        self._count += mutant is None
        culprit = self._count if mutant is None else ~mutant
        struct.pack_into("q", self._current, 0, culprit)
        return culprit not in self.fatal

    def _run(
        self, case: Case, namespace: Namespace, record: Any = None, mutant: int | None = None
    ) -> tuple[Outcome, str | None]:
        outcome: Outcome = {}
        if not self._begin(mutant):
            return outcome, "ends the process"
        guard, subject = self.guard, None
        with guard:
            for step, call in enumerate(case):
                guard.take_output()
                seen, result = self._step(
                    call, namespace, subject, len(case) > 1 and not step, record
                )
                for (mark, view), value in seen.items():
                    outcome[step, mark, view] = value
                if (RAISES, "") in seen:
                    break
                subject = subject if step else result
        return outcome, guard.problem

    def _step(
        self, call: Call, namespace: Namespace, subject: Any, constructs: bool, record: Any
    ) -> tuple[dict[tuple[str, str], Any], Any]:
        seen: dict[tuple[str, str], Any] = {}

        def look(mark: str, value: Any) -> None:
            for view, data in views(value, self.package, live=bool(record)).items():
                seen[mark, view] = record(data) if record else data

        result, values, inner, lazy = None, None, "{}", False
        try:
            values = [build(value, namespace) for _, _, value in call.passed]
            pairs = list(zip(call.passed, values, strict=True))
            args = [value for (_, keyword, _), value in pairs if not keyword]
            kwargs = {keyword: value for (_, keyword, _), value in pairs if keyword}
            result = call.operation.perform(namespace, subject, args, kwargs)
            if inspect.iscoroutine(result):
                inner = AWAITED
                result = self._await(result)
            elif inspect.isasyncgen(result):
                inner = COLLECTED
                result = self._await(_collect(result))
            lazy = isinstance(result, Iterator) and not constructs
            seen[RUN, ""] = inner
            if call.operation.returns and not constructs:
                look(RESULT, result)
        except (budget.Exhausted, Unfit, TooLarge, MemoryError, RecursionError):
            raise
        except (Exception, SystemExit) as error:
            deliberate = values is not None and self._is_deliberate(error)
            if not deliberate and type(error).__name__ not in call.operation.documented_errors:
                self.guard.problem = self.guard.problem or ACCIDENT.format(type(error).__name__)
            seen = {(RAISES, ""): record(error) if record else type(error).__qualname__}
            seen[RUN, ""] = f"list({inner})" if lazy else inner
            return seen | (_message(error) if deliberate else {}), None
        for (name, _, given), value in pairs:
            watched = type(given) not in ATOMS and (
                value is not result or not call.operation.returns
            )
            if watched and self._was_changed(given, value, namespace):
                look(name, value)
        printed, warned = self.guard.take_output()
        if printed:
            look(PRINTS, printed)
        if warned:
            seen[WARNS, ""] = record(warned) if record else type(warned).__qualname__
            seen |= _message(warned)
        return seen, result

    def _was_changed(self, given: Any, value: Any, namespace: Namespace) -> bool:
        if type(given) is Call:
            if not given.operation.parameters or hasattr(value, "__next__"):
                return False
        elif given == value:
            return False
        before = views(build(given, namespace), self.package)
        return not same(before, views(value, self.package))

    def _is_deliberate(self, error: BaseException) -> bool:
        """Whether a `raise` or an `assert` in the package is where `error` came from."""
        place = error.__traceback__
        while place and place.tb_next:
            place = place.tb_next
        if place is None or place.tb_frame.f_code.co_code[place.tb_lasti] != _RAISE:
            return False
        return str(place.tb_frame.f_globals.get("__name__")).partition(".")[0] == self.package

    def _await(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        import asyncio  # Most modules never need it, and it is slow to import.

        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            sleep = asyncio.sleep

            async def nap(seconds: Any, result: Any = None) -> Any:
                self.guard.nap(seconds)
                return await sleep(0, result)

            asyncio.sleep = nap  # type: ignore[assignment]
        self.work += 4
        return self._loop.run_until_complete(coroutine)


def _message(error: BaseException) -> dict[tuple[str, str], str]:
    text = str(error)
    return {(MESSAGE, ""): text} if 0 < len(text) < 300 and " at 0x" not in text else {}


async def _collect(items: Any) -> list[Any]:
    return [item async for item in items]


def agrees(expected: Outcome, actual: Outcome) -> bool:
    """Whether a test that asserts `expected` passes."""
    try:
        return expected == actual or all(
            key in actual and same(value, actual[key]) for key, value in expected.items()
        )
    except Exception:  # The values' own `==` may fail.
        return False
