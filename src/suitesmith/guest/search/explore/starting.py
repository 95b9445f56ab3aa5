"""Seed cases for a search: examples from docstrings and tests, and calls with typical values."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..generators import learn
from ..generators.wording import messy_forms
from ..infer.examples import Calls
from ..infer.guessing import guess
from ..infer.testables import DECODER_NAME, calls_focus
from ..model.cases import ATOMS, OPENER, Call, Case, Parameter, is_plain
from ..run.executor import TYPICAL_CASE, Execution
from ..run.guard import SLOW
from ..run.tracing import is_branch
from .explorer import Explorer
from .plainness import TIERS, adds_items

MAX_OPTIONS = 12
"""The most optional parameters of one call that are tried, one at a time."""
_TRIES = 16
_MAX_SAMPLES, _MAX_SAMPLE_LENGTH = 4, 90
"""Limits on the values that a parameter borrows from examples: their number, and their length."""
_MAX_ENCODERS = 12
_NATURAL_ODDNESS = 0.25
"""The highest oddness of a realistic value, or of a constant from the code under test."""
_DECODES_OR_VERIFIES = re.compile(rf"{DECODER_NAME}|valid")


def borrow_values(explorer: Explorer, examples: Iterable[Calls]) -> None:
    """Give each parameter, as samples, the values that examples pass to same-named parameters."""
    by_name: dict[str, dict[str, Any]] = {}
    for call in (call for calls in examples for call in calls):
        for name, value in call.arguments.items():
            if is_plain(value) and value and len(repr(value)) < _MAX_SAMPLE_LENGTH:
                by_name.setdefault(name, {}).setdefault(repr(value), value)
    plan, inputs = explorer.breeder.plan, explorer.inputs
    for parameter in (each for op in (*plan.openers, *plan.steps) for each in op.parameters):
        values = by_name.get(parameter.name, {}).values()
        fitting = (value for value in values if guess(inputs.shape_of(parameter)).admits(value))
        parameter.usage.samples += [*fitting][:_MAX_SAMPLES]
    explorer.inputs.forget_shapes()


def start_from(explorer: Explorer, examples: list[tuple[Calls, str]]) -> None:
    for calls, origin in examples:
        case = explorer.breeder.case_of(calls)
        if not explorer.respects_hints(case):
            continue
        about = calls_focus(case, explorer.breeder.plan)
        execution = explorer.consider(case, origin) if about else explorer.executor.trace(case)
        if execution and not execution.raises and not execution.problem:
            explorer.archive.working_examples.append(execution)
            for call in execution.case[OPENER:]:
                for parameter, value in call.supplied():
                    learn(parameter.usage, value)
    explorer.inputs.forget_shapes()


def try_everyday_cases(explorer: Explorer, own_features: set[int]) -> None:
    """Try everyday inputs first, and mark the best of them as the typical case."""
    found, plainness = _everyday_cases(explorer), explorer.plainness
    is_slow = any(each.problem == SLOW for each in found) and all(e.problem for e in found)
    if is_slow and not explorer.archive.kept and explorer.executor.allow_long_runs():
        found = _everyday_cases(explorer)
    if all(plainness.result_quality(each) < 2 for each in found):
        found += _everyday_cases(explorer) + _everyday_cases(explorer)
    if max(map(plainness.result_quality, found)) == 1:  # Result equals input: try messier text.
        found += [
            explorer.traced(case) for each in found[:3] for case in _with_messy_text(each.case)
        ]
    starts = [each.case[: OPENER + 1] for each in found if not each.problem]
    start = min(starts or [found[0].case[: OPENER + 1]], key=plainness.oddness)
    with explorer.inputs.everyday():
        found += map(explorer.traced, _round_trips(explorer, start))
        if explorer.for_people:
            found += map(explorer.traced, _with_three_items(explorer, start))
    explorer.problems.update([each.problem for each in found if each.problem][:1])
    found = [each for each in found if not each.problem and not each.raises]
    found = [each for each in found if not own_features or not own_features.isdisjoint(each.direct)]

    plainest = min((plainness.oddness(each.case) for each in found), default=0)

    def merit(each: Execution) -> tuple[bool, int, bool, bool, float]:
        """Rank by plain arguments, the result's quality, varied items, then coverage per cost."""
        branches = sum(map(is_branch, each.direct & own_features))
        cost = 1 + len(repr(each.case)) / 400 + plainness.reading_cost(each)
        is_varied = explorer.for_people and plainness.is_varied(each.case)
        allowed = TIERS[2 if is_varied and len(each.case) > OPENER + 4 else 0]  # Steps add oddness.
        is_plain_enough = plainness.oddness(each.case) <= plainest + allowed
        quality = min(plainness.result_quality(each), 2 if is_plain_enough else 1)
        oddest = plainness.oddest_argument(each.case) if explorer.for_people else 0
        coverage = (1 + branches) / cost**2
        return oddest <= TIERS[0], quality, oddest <= _NATURAL_ODDNESS, is_varied, coverage

    found.sort(key=merit, reverse=True)
    if typical := next((e for e in found[:3] if explorer.consider(e.case, TYPICAL_CASE)), None):
        for each in found[:_TRIES]:
            explorer.consider(each.case)
        with explorer.inputs.everyday():
            cases = [*_with_options(explorer, typical.case)]
        for case in filter(explorer.respects_hints, cases):
            explorer.consider(case)


def _everyday_cases(explorer: Explorer) -> list[Execution]:
    with explorer.inputs.everyday():
        fresh = [explorer.breeder.fresh(explorer.archive.working_examples) for _ in range(_TRIES)]
        distinct = enumerate({repr(case): case for case in fresh}.values())
        return [explorer.traced(case) for at, case in distinct if not at or explorer.has_time]


def _with_messy_text(case: Case) -> Iterator[Case]:
    *start, call = case
    for name, text in call.arguments.items():
        if type(text) is str:
            for form in messy_forms(text):
                yield *start, call.with_argument(name, form)


def _with_options(explorer: Explorer, case: Case) -> Iterator[Case]:
    """Yield the case with each option in turn. A constructor first gets all of them at once."""
    inputs = explorer.inputs

    def with_option(call: Call, option: Parameter) -> Call:
        return call.with_argument(option.name, inputs.new(inputs.shape_of(option), 0))

    for at, call in enumerate(case[OPENER:], OPENER):
        left_out = (each for each in call.operation.options if each.name not in call.arguments)
        options = [*left_out][:MAX_OPTIONS]
        if len(case) == OPENER + 1 and call.operation.constructs:
            for _ in range(3):
                full = call
                for option in options:
                    full = with_option(full, option)
                yield *case[:at], full
        for option in options * 3:
            yield *case[:at], with_option(call, option), *case[at + 1 :]


def _with_three_items(explorer: Explorer, start: Case) -> Iterator[Case]:
    """Yield cases that add three items to the object, then call the method under test.

    For a method such as `add(key, item)`, all the calls use one key.
    """
    breeder, inputs, focus = explorer.breeder, explorer.inputs, explorer.breeder.plan.focus
    fillers = [each for each in breeder.steps if adds_items(each.name) and each.parameters]
    fillers = [each for each in fillers if not each.name.startswith("set ")]  # Skip setters.
    if not focus or focus[0] in fillers:
        return
    for filler in fillers[:2] * 3:
        drawn, key = [inputs.call(filler) for _ in range(8)], filler.parameters[0].name
        by_item = {repr([*call.arguments.values()][-1:]): call for call in drawn}
        calls = [*by_item.values()][:3]
        tested = inputs.call(focus[0])
        if not all(type(value) in ATOMS for call in calls for value in call.arguments.values()):
            continue  # Three non-scalar items would make the test hard to read.
        if key in calls[0].arguments and key in tested.arguments:
            tested = tested.with_argument(key, calls[0].arguments[key])
            if len(calls[0].arguments) > 1 and filler.name in ("add", "append"):
                calls = [call.with_argument(key, calls[0].arguments[key]) for call in calls]
        yield *start, *calls, tested


def _round_trips(explorer: Explorer, start: Case) -> Iterator[Case]:
    """Yield cases such as `signer.verify(signer.sign(x))`, for a decoder or a verifier."""
    breeder, inputs, plan = explorer.breeder, explorer.inputs, explorer.breeder.plan
    if not plan.focus or plan.single or not _DECODES_OR_VERIFIES.search(plan.focus[0].name):
        return
    makers = (s for s in breeder.steps if s.returns and not _DECODES_OR_VERIFIES.search(s.name))
    for maker in [each for each in makers if "{arguments}" in each.template][:_MAX_ENCODERS]:
        made, call = inputs.call(maker), inputs.call(plan.focus[0])
        for name in [name for name, v in call.arguments.items() if type(v) in (str, bytes, Call)]:
            others = (other for other in call.arguments if other != name)
            alike = dict(zip(others, made.arguments.values(), strict=False))
            case = (*start, Call(call.operation, call.arguments | alike | {name: made}))
            if explorer.respects_hints(case):
                yield case
