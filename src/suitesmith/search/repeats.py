"""Leaving out a case that checks only what the tests of another function already check."""

from collections.abc import Iterator

from msgspec.structs import replace

from suitesmith.search.reports import Found, Report


def without_repeats(reports: list[Report]) -> list[Report]:
    """For instance, `Box(3).size == 3` repeats a constructor's test that has `result.size == 3`."""
    stated: set[object] = set()
    kept = []
    for report in reports:
        cases = []
        for case in report.cases:
            if not (claims := set(_claims(case))) or not claims <= stated:
                cases.append(case)
                stated |= claims
        kept.append(replace(report, cases=tuple(cases)))
    return kept


def _claims(case: Found) -> Iterator[object]:
    """What a case says of a newly made object; nothing if it does more than make and read one."""
    first, *rest = case.steps
    if case.setup or case.checks or case.decorators or not first.constructs or len(rest) > 1:
        return
    if any(step.raises or step.warns or step.output for step in case.steps):
        return
    if any(step.arguments or step.template.endswith("({arguments})") for step in rest):
        return
    read = rest[0].template.replace("{self}", "{}") if rest else "{}"
    for argument, view, _, expected in case.steps[-1].checks:
        claim = first.template, argument, view.replace("{}", read), expected
        yield claim
        if not rest:  # Other arguments that give the same object are a new case. A reading isn't.
            yield first.arguments, claim
