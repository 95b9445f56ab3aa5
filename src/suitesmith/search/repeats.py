"""Dropping the cases that check only what the tests of another function already check."""

from collections.abc import Iterator

from msgspec.structs import replace

from suitesmith.guest.search.choose.labels import TYPICAL
from suitesmith.search.reports import FoundCase, Report


def without_repeats(reports: list[Report]) -> list[Report]:
    """Drop each case whose *claims*, the facts that it asserts, were all made by earlier ones.

    For instance, `Box(3).size == 3` repeats a constructor's test that has `Box(5).size == 5`.
    """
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


def _claims_on_new_object(case: FoundCase) -> Iterator[object]:
    """Yield the claims of a case that only constructs an object, and perhaps reads a property."""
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
        # Reading an argument back is the same claim whatever its value, so use its name.
        value = parameters.get(expected.replace("'", '"'), expected)
        claim = first.template, argument, view.replace("{}", read), value
        yield claim
        if not rest:  # Keep a constructor-only test whenever its arguments are new.
            yield first.arguments, claim


def _claims_on_sequence(case: FoundCase) -> Iterator[object]:
    """Yield a typical case's sequence of calls as one claim.

    The search finds `set_x(1)` followed by `x()` twice, once for each of the two methods.
    """
    if TYPICAL in case.labels and len(case.steps) > 2:
        yield tuple((step.template, step.options) for step in case.steps)
