"""Joining a model's draft with what the search finds."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from suitesmith.grade.assessment import measure_coverage
from suitesmith.records.mutant import Mutant
from suitesmith.search.assembly import assemble
from suitesmith.search.finding import Options
from suitesmith.search.reports import Report
from suitesmith.search.trying import SuiteRunner
from suitesmith.suites.script import Script

Search = Callable[[Sequence[Mutant], Options], list[Report]]


def with_draft(
    suites: SuiteRunner,
    alone: list[Report],
    draft: str,
    mutants: Sequence[Mutant],
    options: Options,
    search: Search,
) -> tuple[list[Report], str]:
    """What the search `alone`, and one from the draft's inputs, add to the draft; and the draft.

    So a draft can't lower a score, as it could if it only changed where one search starts. Where
    the whole does not pass, the draft is given up.
    """
    draft = suites.killers(draft, mutants) if options.kills_only else draft
    missed = suites.survivors(draft, mutants)
    own, tests = assemble(alone)
    needed = Script(suites.killers(own, missed)).tests
    checks = {check for test in tests if test.name in needed for check in test.checks}
    reports = [replace(r, cases=tuple(case for case in r.cases if case in checks)) for r in alone]
    if own and not options.kills_only:
        runner, task, at = suites
        lean = measure_coverage(runner, task, assemble(reports, draft)[0], at=at)
        full = measure_coverage(runner, task, own, at=at)
        if lean.lines < full.lines or lean.branches < full.branches:
            reports = list(alone)
    left = suites.survivors(assemble(reports, draft)[0], missed)
    more = search(left, replace(options, suites=[draft], kills_only=True)) if left else []
    reports += [replace(report, contradictions=(), skipped=None) for report in more]
    merged = assemble(reports, draft)[0]
    return (reports, draft) if merged and not suites.run(merged).reason else (alone, "")
