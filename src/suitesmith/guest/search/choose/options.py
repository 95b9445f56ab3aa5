"""Finding, for each optional argument, a case in which it makes a difference.

`escape("word", quote=False)` covers the option's branch, but only a text that contains a quote
shows what the option does.
"""

from collections.abc import Callable, Iterator

from ...values.comparing import same
from ..explore.explorer import Explorer
from ..explore.plainness import TIERS
from ..explore.starting import MAX_OPTIONS
from ..infer.examples import DOCSTRING
from ..model.cases import Case, Parameter
from ..run.executor import OPTION, Execution
from .shrinking import fewer_options, fewer_steps
from .vetting import value_checks

_MAX_BASES, _VALUES = 16, 2


def show_options(explorer: Explorer, shown: list[Execution]) -> Iterator[Execution]:
    """Yield a case for each option of the code under test that none of `shown` passes."""
    plan, reading_cost = explorer.breeder.plan, explorer.plainness.reading_cost
    tested = (plan.focus or plan.openers)[:1]
    bases = [e for e in explorer.archive.kept if not e.raises and e.case[-1].operation in tested]
    bases = [e for e in bases if all(call.operation not in tested for call in e.case[:-1])]
    bases.sort(key=reading_cost)
    bases = [each for each in bases if reading_cost(each) <= reading_cost(bases[0]) + TIERS[1]]
    passed = {name for execution in shown for name in execution.case[-1].arguments}
    options = [each for step in tested if not step.constructs for each in step.options]
    for option in [each for each in options if each.name not in passed][:MAX_OPTIONS]:
        found = _changed_by(explorer, option, bases[:_MAX_BASES])
        if best := next((each for each in found if not explorer.why_unusable(each)), None):
            best.origin = OPTION
            yield best


def _changed_by(
    explorer: Explorer, option: Parameter, bases: list[Execution]
) -> Iterator[Execution]:
    """Yield each of `bases` with `option` added, if that changes its result."""
    inputs = explorer.inputs
    passed = (base.case[-1].arguments for base in bases)
    found = [arguments[option.name] for arguments in passed if option.name in arguments]
    for *start, call in (base.case for base in bases):
        without = explorer.attempt((*start, call.without(option.name)))
        with inputs.everyday():
            values = [inputs.new(inputs.shape_of(option), 0) for _ in range(_VALUES)]
        for value in (*values, *_negated_flag(values[0]), *found[:_VALUES]):
            if not without or inputs.oddness(value, inputs.shape_of(option)) > TIERS[0]:
                continue
            given = explorer.attempt((*start, call.with_argument(option.name, value)))
            if given and not (given.raises or same(given.outcome, without.outcome)):
                yield given


def _negated_flag(value: object) -> list[bool]:
    return [not value] if type(value) is bool else []


def without_needless_options(execution: Execution, explorer: Explorer) -> Execution:
    """Remove each optional argument that affects none of the test's checks."""
    return _trimmed(execution, explorer, fewer_options)


def without_needless_steps(execution: Execution, explorer: Explorer) -> Execution:
    """Leave out each step and setting that changes neither a check nor the branches taken."""
    return _trimmed(execution, explorer, fewer_steps, execution.branches)


def _trimmed(
    execution: Execution,
    explorer: Explorer,
    forms: Callable[[Case], Iterator[Case]],
    branches: frozenset[int] = frozenset(),
) -> Execution:
    if execution.origin == DOCSTRING:
        return execution
    best, expected = execution, value_checks(execution)
    while True:
        attempts = filter(None, map(explorer.attempt, forms(best.case)))
        alike = (
            each
            for each in attempts
            if branches <= each.branches and same(value_checks(each), expected)
        )
        if not (trimmed := next((each for each in alike if not explorer.why_unusable(each)), None)):
            return best
        trimmed.origin, best = execution.origin, trimmed
