"""For each optional argument, a case in which it makes a difference.

A branch is taken by `escape("word", quote=False)`, but only a text with a quote shows the option.
"""

from collections.abc import Iterator

from ...values.comparing import same
from ..explore.explorer import Explorer
from ..explore.plainness import TIERS
from ..explore.starting import MOST_OPTIONS
from ..model.cases import OPENER, Parameter
from ..run.executor import OPTION, Execution, Executor, differing

_MOST_BASES, _VALUES = 16, 2


def show_options(explorer: Explorer, shown: list[Execution]) -> Iterator[Execution]:
    """The cases for the options of the code under test that none of `shown` passes."""
    plan, awkwardness = explorer.breeder.plan, explorer.plainness.awkwardness
    tested = (plan.focus or plan.openers)[:1]
    bases = [e for e in explorer.archive.kept if not e.raises and e.case[-1].operation in tested]
    bases.sort(key=awkwardness)
    bases = [each for each in bases if awkwardness(each) <= awkwardness(bases[0]) + TIERS[1]]
    passed = {name for execution in shown for name in execution.case[-1].arguments}
    options = [each for step in tested if not step.constructs for each in step.options]
    for option in [each for each in options if each.name not in passed][:MOST_OPTIONS]:
        found = _telling(explorer, option, bases[:_MOST_BASES])
        if best := next((each for each in found if not explorer.why_unfit(each)), None):
            best.origin = OPTION
            yield best


def _telling(explorer: Explorer, option: Parameter, bases: list[Execution]) -> Iterator[Execution]:
    """The `bases` that give another result with the option than without it."""
    inputs = explorer.inputs
    passed = (base.case[-1].arguments for base in bases)
    found = [arguments[option.name] for arguments in passed if option.name in arguments]
    for *start, call in (base.case for base in bases):
        without = explorer.attempt((*start, call.without(option.name)))
        with inputs.everyday():
            values = [inputs.new(inputs.shape_of(option), 0) for _ in range(_VALUES)]
        for value in (*values, *_flags(values), *found[:_VALUES]):
            if not without or inputs.oddness(value, inputs.shape_of(option)) > TIERS[0]:
                continue
            given = explorer.attempt((*start, call.given(option.name, value)))
            if given and not (given.raises or given.blanks or same(given.outcome, without.outcome)):
                yield given


def _flags(values: list[object]) -> list[bool]:
    return [not value for value in values[:1] if type(value) is bool]


def idle_options(execution: Execution, executor: Executor) -> list[str]:
    """The options that it passes to no effect, and so must not be named for."""
    case, idle = execution.case, []
    for at, call in enumerate(case[OPENER:], OPENER):
        for name in (each.name for each in call.operation.options if each.name in call.arguments):
            without = executor.trace((*case[:at], call.without(name), *case[at + 1 :]))
            if not without.problem and not differing(execution.outcome, without.outcome):
                idle.append(name)
    return idle
