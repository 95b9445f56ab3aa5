"""Making new cases, and varying old ones."""

import dataclasses
import re
from typing import Any

from ..infer.testables import Plan
from ..model.cases import ATOMS, OPENER, SURROUNDINGS, Call, Case, Operation, walk
from ..run.executor import Execution
from ..run.givens import Surroundings
from ..run.state import ANY_VALUE, RESULT, SettingRequest
from .inputs import Inputs
from .plainness import adds_items

_MAX_STEPS = 8
"""Once a case has more steps than this on its object, varying its steps deletes one."""


class Breeder:
    def __init__(self, plan: Plan, inputs: Inputs, surroundings: Surroundings) -> None:
        self.plan, self.inputs, self.rng = plan, inputs, inputs.rng
        self.suggested_settings: list[str] = []
        """Names of settings (files, environment variables, patches) that any case may try."""
        self.openers = plan.openers
        self.steps: list[Operation] = []
        self.surroundings = surroundings
        self._usual_settings: dict[str, None] = {}
        """Settings that earlier cases needed, which most new cases therefore start with."""
        self._variants: dict[tuple[Operation, str, frozenset[str]], Operation] = {}
        self._chained: dict[Operation, Operation] = {}
        """Maps a step that returns another object to a copy of the step with `rebinds` set."""
        self.allow(
            [s for s in plan.steps if s in plan.focus or not (s.is_private or s in plan.left_out)]
        )

    def allow(self, steps: list[Operation]) -> None:
        self.steps = steps
        getters = (
            each for each in steps if not each.parameters and each.returns and not each.with_block
        )
        self.getters = [each for each in getters if not re.fullmatch("repr|str|[A-Z_]+", each.name)]
        """The steps that take no argument and return part of the object's state."""
        self._mutators = [
            each for each in steps if each.parameters or each.rebinds or not each.returns
        ] or steps

    def allow_chaining(self, step: Operation) -> None:
        """Let later steps act on what `step` returns."""
        if step not in self._chained and not step.rebinds and not self.plan.single:
            self._chained[step] = chained = dataclasses.replace(step, rebinds=True)
            self.allow([*self.steps, chained])

    def case_of(self, calls: tuple[Call, ...]) -> Case:
        """Make a case of `calls`, with no settings."""
        return (Call(self.surroundings.operation, {}), *calls)

    def fresh(self, working_examples: list[Execution]) -> Case:
        """Make a new case. It may reuse the constructor call of one of `working_examples`."""
        inputs, rng, plan = self.inputs, self.rng, self.plan
        inputs.reusable = []
        if plan.steps and working_examples and inputs.chance(0.4):
            opener = rng.choice(working_examples).case[OPENER]
            inputs.reusable = [value for _, value in walk(opener) if type(value) in ATOMS]
        else:
            usual_odds = 0.5 if plan.steps else 0
            first = inputs.chance(0.8 if inputs.is_everyday else usual_odds)
            opener = inputs.call(self.openers[0] if first else rng.choice(self.openers))
            if inputs.is_everyday and plan.focus and not opener.arguments:  # Avoid an empty object.
                for _ in range(rng.randrange(5)):
                    opener = inputs.vary_call(opener)
                opener = opener.without(
                    *(p.name for p in opener.operation.parameters if p.passing == "**")
                )
        case = self.case_of((opener, *(self._call(each, opener) for each in self._new_steps())))
        for setting in self._usual_settings:
            if inputs.chance(0.85):
                case = self.with_setting(case, SettingRequest(setting, "needed"))
        if self.suggested_settings and not inputs.is_everyday and inputs.chance(0.5):
            case = self._with_suggested_setting(case)
        return case

    def _call(self, step: Operation, opener: Call) -> Call:
        """Make a call of `step`. For `==` and the like, often pass a (near) copy of the object."""
        call, inputs = self.inputs.call(step), self.inputs
        if not (step.takes_peer and opener.operation.constructs and inputs.chance(0.6)):
            return call
        twin = opener if inputs.chance(0.6) else inputs.vary_call(opener)
        return call.with_argument(step.parameters[0].name, twin)

    @property
    def _is_plain_constructor(self) -> bool:
        return self.inputs.is_everyday and self.openers[0].constructs

    def _new_steps(self) -> list[Operation]:
        rng, focus = self.rng, self.plan.focus
        if self.plan.single:
            return focus[:1]
        if not self.steps or (
            not focus and self.inputs.chance(0.7 if self._is_plain_constructor else 0.3)
        ):
            return []
        before = rng.choices(self._mutators, k=rng.choice((0, 0, 1, 1, 2, 3)))
        if self.openers[0] in focus and self.inputs.chance(0.6):
            return []
        step = rng.choice(focus or self.steps)
        if self.inputs.is_everyday and not before and self.inputs.chance(0.5):
            # Fill the object first: most methods do little on an empty one.
            before = rng.choices(
                [s for s in self._mutators if adds_items(s.name)] or self._mutators, k=2
            )
        if self.plan.inner and self.inputs.chance(0.8):
            self.allow_chaining(step)
            return [*before, self._chained.get(step, step), *self.plan.inner]
        if step in self._chained and self.inputs.chance(0.5):
            return [*before, self._chained[step], rng.choice(self.steps)]
        is_silent = not step.returns or self.inputs.chance(0.2)
        getter_count = min(len(self.getters), 2) if is_silent else 0
        return [*before, step, *rng.sample(self.getters, getter_count)]

    def vary(self, parent: Execution) -> Case:
        inputs, case = self.inputs, parent.case
        if parent.requests and inputs.chance(0.2):
            return self.with_setting(case, self.rng.choice(parent.requests))
        if self.suggested_settings and inputs.chance(0.15):
            return self._with_suggested_setting(case)
        for _ in range(self.rng.choice((1, 1, 1, 2, 2, 3, 5))):
            case = self._vary_once(list(case))
        return case

    def reuse_values_of(self, parent: Execution) -> None:
        """Let new values repeat the arguments of `parent`, and what its earlier steps returned."""
        self.inputs.reusable = [value for _, value in walk(parent.case) if type(value) in ATOMS]
        if self.plan.steps:
            results = [v for (_, target, _), v in parent.outcome.items() if target == RESULT]
            folder = self.surroundings.context.folder
            texts = [v for v in results if type(v) in (str, bytes) and folder not in repr(v)]
            self.inputs.reusable += texts * 3

    def with_result_fed_back(self, execution: Execution) -> Case | None:
        """Pass an earlier step's text result to the last step, as in a round trip, if possible."""
        *start, last = execution.case
        results = [
            value
            for (at, target, view), value in execution.outcome.items()
            if (target, view) == (RESULT, "{}") and at < len(start) and type(value) in (str, bytes)
        ]
        names = [name for name, value in last.arguments.items() if type(value) in (str, bytes)]
        if not results or not names or self.surroundings.context.folder in repr(results[-1]):
            return None
        return (*start, last.with_argument(names[0], results[-1]))

    def _vary_once(self, calls: list[Call]) -> Case:
        inputs, rng = self.inputs, self.rng
        variable = [
            at
            for at, call in enumerate(calls)
            if call.arguments or (at and call.operation.parameters)
        ]
        draw, gap = rng.random(), rng.randint(OPENER + 1, len(calls))
        if self.steps and not self.plan.single and (draw < 0.4 or not variable):
            if len(calls) > _MAX_STEPS + 2 or (draw < 0.06 and len(calls) > OPENER + 2):
                del calls[rng.randrange(OPENER + 1, len(calls))]
            elif draw < 0.12 and calls[-1].operation in self._chained:
                calls[-1] = Call(self._chained[calls[-1].operation], calls[-1].arguments)
                calls.append(inputs.call(rng.choice(self.steps)))
            elif draw < 0.15 and self.getters:
                calls.append(inputs.call(rng.choice(self.getters)))
            elif draw < 0.26 and len(calls) > OPENER + 1:
                calls.insert(gap, inputs.vary_call(rng.choice(calls[OPENER + 1 :])))
            else:
                calls.insert(gap, inputs.call(rng.choice(self.steps)))
        elif variable:
            at = rng.choice(variable[-1:] if self.steps and inputs.chance(0.3) else variable)
            if at == SURROUNDINGS:
                name = rng.choice(list(calls[at].arguments))
                shape = inputs.shape_of(self.surroundings.parameter(name))
                value = inputs.vary(calls[at].arguments[name], shape, 1)
                calls[at] = calls[at].with_argument(name, value)
            else:
                calls[at] = inputs.vary_call(calls[at])
        return tuple(calls)

    def _with_suggested_setting(self, case: Case) -> Case:
        setting = self.rng.choice(self.suggested_settings)
        return self.with_setting(case, SettingRequest(setting, "optional"))

    def with_setting(self, case: Case, request: SettingRequest) -> Case:
        shape = self.inputs.shape_of(self.surroundings.parameter(request.setting))
        settings = case[SURROUNDINGS]
        if request.key is None:
            with self.inputs.everyday(request.urgency == "stabilising"):
                value = self.inputs.new(shape, 0)
        else:
            entry = request.value
            if entry is ANY_VALUE:
                entry = self.inputs.new(shape.entry(request.key), 0)
            value = settings.arguments.get(request.setting, {}) | {request.key: entry}
        if request.urgency != "optional":
            self._usual_settings[request.setting] = None
        return (settings.with_argument(request.setting, value), *case[OPENER:])

    def checked_loosely(
        self, case: Case, how: str, varying: frozenset[str] = frozenset()
    ) -> Case | None:
        """Loosen the check of the last result, or return None if that is not possible.

        `how="sorted"` compares the sorted result. `how="type"` checks only the result's type and
        the fields that are not in `varying`.
        """
        *start, last = case
        operation = last.operation
        is_sorted = operation.template.startswith("sorted(")
        if (
            operation.type_only
            or operation.with_block
            or not operation.returns
            or (how == "type" and operation.name in ("repr", "str"))  # It is always `str`.
            or (is_sorted and how == "sorted")
        ):
            return None
        if (key := (operation, how, varying)) not in self._variants:
            changes: dict[str, Any] = {"template": f"sorted({operation.template})"}
            changes = changes if how == "sorted" else {"type_only": True, "varying": varying}
            self._variants[key] = dataclasses.replace(operation, **changes)
        return (*start, Call(self._variants[key], last.arguments))
