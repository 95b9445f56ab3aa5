"""Leaving out a case that checks only what the tests of another function already check."""

from collections.abc import Iterator

from msgspec.structs import replace

from suitesmith.guest.search.choose.labels import TYPICAL
from suitesmith.search.reports import Found, Report


def without_repeats(reports: list[Report]) -> list[Report]:
    """For instance, `Box(3).size == 3` repeats a constructor's test that has `result.size == 5`."""
    stated: set[object] = set()
    kept = []
    for report in reports:
        cases = []
        for case in report.cases:
            claims = {*_claims_on_new_object(case)} or {*_claims_on_sequence(case)}
            if not claims or not claims <= stated:
                cases.append(case)
                stated |= claims
        kept.append(replace(report, cases=tuple(cases)))
    return kept


def _claims_on_new_object(case: Found) -> Iterator[object]:
    """Yield what a case says of an object, if it does no more than make one and read it."""
    first, *rest = case.steps
    if case.setup or case.checks or case.decorators or not first.constructs or len(rest) > 1:
        return
    if any(step.raises or step.warns or step.output for step in case.steps):
        return
    if any(step.arguments or step.template.endswith("({arguments})") for step in rest):
        return
    read = rest[0].template.replace("{self}", "{}") if rest else "{}"
    parameters = {text.replace("'", '"'): name for name, _, text in first.arguments}
    for argument, view, _, expected in case.steps[-1].checks:
        # Whichever value was passed, reading it back says the same thing.
        value = parameters.get(expected.replace("'", '"'), expected)
        claim = first.template, argument, view.replace("{}", read), value
        yield claim
        if not rest:  # Other arguments that give the same object are a new case. A reading isn't.
            yield first.arguments, claim


def _claims_on_sequence(case: Found) -> Iterator[object]:
    """Yield the calls of a typical case: `set_x` then `x` is that of both those methods."""
    if TYPICAL in case.labels and len(case.steps) > 2:
        yield tuple((step.template, step.options) for step in case.steps)
