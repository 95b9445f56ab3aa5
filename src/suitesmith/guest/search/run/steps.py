"""Running a case's calls, and recording what each returned, mutated, printed or raised."""

import ast
import inspect
import sys
import traceback
from collections.abc import Coroutine, Iterator
from types import FrameType
from typing import Any

from ... import budget
from ...raising import is_on_purpose, is_raised_by
from ...values.comparing import same
from ...values.forms.base import TooLarge
from ..model.cases import ATOMS, INSIDE, NOT_IMPLEMENTED, OPENER, Call, Case, walk
from ..model.problems import UnusableCase, cannot_build
from ..model.project import LoadedProject
from .guard import Guard
from .mock_calls import observe_mock_calls
from .observing import Observer
from .state import CAUGHT, MESSAGE, RAISES, RESULT, RUN, STDERR, STDOUT, WARNS, ExecutionState
from .tracing import Tracer
from .waiting import new_event_loop

AWAITED, COLLECTED = "asyncio.run({})", "asyncio.run(collect({}))"
"""Templates that wrap a call of an async function or generator."""
ENTERED = "asyncio.run(enter({}))"
WITH, FAILING_WITH = "with", "failing with"
"""Values for the target `RUN` where the result is used in a `with` block."""
_USUALLY_ACCIDENTAL = (AttributeError, TypeError, NameError, LookupError)
_AWAIT_COST = 4
_MAX_MESSAGE_LENGTH = 80
"""A test matches only the start of an exception's message that is longer than this."""
_MAX_DETAILS = 5
"""The most attributes of one exception that a test may check."""


class StepRunner:
    def __init__(self, project: LoadedProject, guard: Guard, tracer: Tracer) -> None:
        self._project, self._guard, self._tracer = project, guard, tracer
        self._raises = {s.statement: s.node for s in tracer.sites if isinstance(s.node, ast.Raise)}
        self._asserted = {
            site.node.lineno: {getattr(each, "id", "") for each in ast.walk(site.node)}
            for site in tracer.sites
            if isinstance(site.node, ast.Assert)
        }
        self.focus: set[str] = set()
        """The `Operation.template`s that call the method under test; empty if there is none."""
        self._snapshots = Observer(project)
        self._loop: Any = None

    def perform(self, case: Case, state: ExecutionState) -> None:
        follows = False  # Whether the steps now act on what the method under test returned.
        focused = (at for at, call in enumerate(case) if call.operation.template in self.focus)
        set_up = range(OPENER + 1, next(focused, 0))
        for at in range(OPENER, len(case)):
            self._guard.take_output()
            is_used = any("{self}" in call.operation.template for call in case[at + 1 :])
            is_subject = is_used and (at == OPENER or case[at].operation.rebinds)
            is_indirect = (
                at > OPENER and self.focus and case[at].operation.template not in self.focus
            )
            direct = set(self._tracer.features) if is_indirect and not follows else None
            result = self._step(at, case[at], state, is_subject or at in set_up)
            state.last_result = result
            if at in set_up and type(result) in (str, bytes):  # Later steps may reuse the result.
                state.observe(at, RESULT, result, optional=True)
            if direct is not None:
                self._tracer.mark_indirect(direct)
            if (at, RAISES, "") in state.outcome:
                break
            if at > OPENER and self._is_related_instance(result, state.subject):
                state.chainable.append(case[at].operation)
            follows |= not is_indirect and case[at].operation.rebinds
            state.subject = result if is_subject else state.subject
        observe_mock_calls(case, state, self._snapshots)

    def _is_related_instance(self, result: Any, subject: Any) -> bool:
        """Whether `result` is another instance of the subject's class, a base or a subclass."""
        kind = type(result)
        is_ours = kind not in ATOMS and result is not subject and self._project.defines(kind)
        return is_ours and (issubclass(kind, type(subject)) or issubclass(type(subject), kind))

    def _step(self, at: int, call: Call, state: ExecutionState, is_unchecked: bool) -> Any:
        operation, outcome = call.operation, state.outcome
        try:
            values = [state.build(value) for _, _, value in call.passed]
        except Exception as error:
            self._note_accidental_error(error, state)
            raise UnusableCase from None
        pairs = list(zip(call.passed, values, strict=True))
        before = {
            name: None if _is_unchanged(given, value) else self._views(value)
            for (name, _, given), value in pairs
            if type(given) not in ATOMS and _may_change(given)
        }
        lazy, outcome[at, RUN, ""] = False, "{}"
        try:
            args = [value for (_, keyword, _), value in pairs if not keyword]
            kwargs = {keyword: value for (_, keyword, _), value in pairs if keyword}
            result = operation.perform(state, state.subject, args, kwargs)
            if operation.with_block:
                held = {name: (before[name], v) for (name, *_), v in pairs if before.get(name)}
                self._enter(at, result, state, held, fails=operation.with_block == "fails")
            else:
                result = self._awaited(at, result, state)
                lazy = issubclass(type(result), Iterator)
                if (operation.type_only or operation.constructs) and not is_unchecked:
                    if operation.type_only:
                        views = state.observer.stable_fields(result, operation.varying)
                    else:
                        views = state.observer.contents(result)
                    outcome |= {(at, RESULT, view): data for view, data in views.items()}
                elif operation.returns and not is_unchecked:
                    state.observe(at, RESULT, result)
                elif result is None and operation.template.endswith("({arguments})"):
                    state.observe(at, RESULT, None, optional=True)
        except (budget.Exhausted, TooLarge, MemoryError, RecursionError):
            raise
        except (Exception, SystemExit) as error:
            if lazy:
                outcome[at, RUN, ""] = f"list({outcome[at, RUN, '']})"
            self._raised(at, call, error, state)
            return None
        if operation.type_only:
            return result
        for (name, _, given), value in pairs:
            is_result = value is result and operation.returns
            is_result |= operation.constructs and _holds_objects(given)
            if name in before and not is_result and not _is_unchanged(given, value):
                earlier = self._snapshots.views(given) if before[name] is None else before[name]
                self._note_changes(at, name, earlier, value, state)
        printed, errors, warned = self._guard.take_output()
        for target, text in ((STDOUT, printed), (STDERR, errors)):
            if text:
                state.observe(at, target, text)
        if warned:
            self._note_exception(at, WARNS, warned, state, with_message=True)
        return result

    def _views(self, argument: Any) -> Any:
        return self._snapshots.views(argument, consume=False)

    def _note_changes(
        self, at: int, name: str, before: Any, value: Any, state: ExecutionState
    ) -> None:
        after = self._views(value)
        if not same(before, after):
            state.observe(at, name, value)
            for view in after:
                if view != "{}" and view in before and same(before[view], after[view]):
                    state.outcome.pop((at, name, view), None)

    def _enter(
        self, at: int, manager: Any, state: ExecutionState, held: dict[str, Any], *, fails: bool
    ) -> None:
        """Run a `with` block. `held` maps each mutable argument to its earlier views and value."""
        if not hasattr(type(manager), "__enter__"):
            state.outcome[at, RUN, ""] = ENTERED
            state.observe(at, RESULT, self._await(_enter(manager), state))
            return
        state.outcome[at, RUN, ""] = FAILING_WITH if fails else WITH
        with manager as entered:
            if fails:
                state.injected = RuntimeError("the block failed")
                raise state.injected
            if entered is not None:
                views = state.observer.views(entered, consume=False).items()
                state.outcome |= {(at, RESULT, view): data for view, data in views}
            for name, (before, value) in held.items():
                self._note_changes(at, name + INSIDE, before, value, state)
        for name, (_, value) in held.items():
            if any(key[:2] == (at, name + INSIDE) for key in state.outcome):
                state.observe(at, name, value)  # Check that leaving the block restored it.

    def _awaited(self, at: int, result: Any, state: ExecutionState) -> Any:
        if inspect.isasyncgen(result):
            state.outcome[at, RUN, ""] = COLLECTED
            return self._await(_collect(result), state)
        if inspect.iscoroutine(result):
            state.outcome[at, RUN, ""] = AWAITED
            return self._await(result, state)
        return result

    def _await(self, coroutine: Coroutine[Any, Any, Any], state: ExecutionState) -> Any:
        loop = self._loop = self._loop or new_event_loop(self._guard)
        state.cost += _AWAIT_COST
        try:
            return loop.run_until_complete(coroutine)
        finally:
            if sys.modules["asyncio"].all_tasks(loop):  # Pending tasks would leak into later runs.
                self._loop = None
                loop.close()

    def _raised(self, at: int, call: Call, error: BaseException, state: ExecutionState) -> None:
        *_, (frame, line) = traceback.walk_tb(error.__traceback__)
        is_invariant = self._is_invariant(error, frame, line)
        in_project = self._project.has_frame
        is_ours = is_raised_by(error, in_project) and not is_invariant
        is_deliberate = is_on_purpose(error, in_project) and not is_invariant
        is_deliberate = is_deliberate or self._is_expected(error, frame, call, state)
        if isinstance(error.__cause__ or error.__context__, ImportError) and not state.injected:
            self._guard.problem = "depends on which libraries are installed"
        elif not is_deliberate:
            self._note_accidental_error(error, state)
        elif self._project.defines(type(error)) and not call.operation.with_block:
            for name, value in list(vars(error).items())[:_MAX_DETAILS]:
                if name.isidentifier() and not name.startswith("_"):
                    state.observe(at, f"{CAUGHT}.{name}", value, optional=True)
        state.raised_elsewhere = not (
            frame.f_globals is vars(self._project.module)
            or frame.f_code.co_filename == "<case>"
            or isinstance(error, SystemExit)
            or error is state.injected
            or type(error).__name__ in call.operation.documented_errors
            or any(node.exc for node in self._raises_that_ran())
        )
        with_message = is_ours or (isinstance(error, SystemExit) and len(str(error)) < 80)
        self._note_exception(at, RAISES, error, state, with_message=with_message)

    def _raises_that_ran(self) -> list[ast.Raise]:
        return [node for feature, node in self._raises.items() if feature in self._tracer.features]

    def _is_expected(
        self, error: BaseException, frame: FrameType, call: Call, state: ExecutionState
    ) -> bool:
        """Whether `error` is deliberate for a reason that `is_on_purpose` can't see.

        The case injected it; it is documented or part of a protocol, like a mapping's `KeyError`; a
        bare `raise` re-raised it; or a library, such as pydantic, wrapped the code's own error.
        """
        named = call.operation.documented_errors
        raises = self._raises_that_ran()
        is_passed_on = any(
            node.exc is None or not self._project.has_frame(frame) for node in raises
        )
        return (
            error is state.injected
            or type(error).__name__ in named
            or (NOT_IMPLEMENTED in named and frame.f_code.co_filename == "<case>")
            or (is_passed_on and not isinstance(error, _USUALLY_ACCIDENTAL))
        )

    def _is_invariant(self, error: BaseException, frame: FrameType, line: int) -> bool:
        """Whether an `assert` with no message failed on locals or `self`, not just arguments."""
        if type(error) is not AssertionError or error.args:
            return False
        code = frame.f_code
        inner = {"self", *code.co_varnames[code.co_argcount + code.co_kwonlyargcount :]}
        names = self._asserted.get(line)
        return names is None or not inner.isdisjoint(names)

    def _note_accidental_error(self, error: BaseException, state: ExecutionState) -> None:
        state.accidental_error = error
        self._guard.problem = self._guard.problem or cannot_build(
            f"arguments: it raised {type(error).__name__} for all that were tried"
        )

    def _note_exception(
        self,
        at: int,
        target: str,
        error: BaseException,
        state: ExecutionState,
        *,
        with_message: bool,
    ) -> None:
        script = state.script
        state.outcome[at, target, ""] = (
            script.exception(error) if script else type(error).__qualname__
        )
        text = str(error) if with_message else ""
        # Don't match a message that quotes its cause, whose wording may vary between versions.
        cause = error.__cause__ or error.__context__
        quotes = (
            cause and cause is not state.injected and len(str(cause)) > 20 and str(cause) in text
        )
        if len(text) > _MAX_MESSAGE_LENGTH:
            text = text[:_MAX_MESSAGE_LENGTH].partition("\n")[0].rpartition(" ")[0] + "…"
        is_portable = " at 0x" not in text and (not script or script.is_portable(text))
        if text.strip("…") and is_portable and not quotes:
            state.outcome[at, MESSAGE, ""] = text


def _is_unchanged(given: Any, value: Any) -> bool:
    """Whether the argument `given` is plain data, and its live `value` still equals it."""
    return type(given) is not Call and same(given, value)


def _holds_objects(argument: Any) -> bool:
    """Whether `argument` contains a `Call`. Constructors' changes to objects are not checked."""
    return any(type(value) is Call for _, value in walk(argument))


def _may_change(argument: Any) -> bool:
    """Whether to check `argument` for mutation. False for a fixed expression like `DEFAULT`."""
    return type(argument) is not Call or bool(argument.operation.parameters)


async def _collect(items: Any) -> list[Any]:
    return [item async for item in items]


async def _enter(manager: Any) -> Any:
    async with manager as entered:
        return entered
