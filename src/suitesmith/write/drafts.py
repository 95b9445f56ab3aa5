"""Merging a model's draft test file with the cases that the search found."""

import dataclasses
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from suitesmith.guest.protocol import Options
from suitesmith.records.mutant import Mutant
from suitesmith.search.assembly import assemble
from suitesmith.search.reports import Report
from suitesmith.search.suite_runner import SuiteRunner
from suitesmith.write.searching import Searched

Search = Callable[[Sequence[Mutant], Options], list[Report]]


def missed_by_search(suites: SuiteRunner, searched: Searched) -> list[Mutant]:
    return suites.survivors(assemble(searched.reports)[0], searched.wanted)


def with_draft(
    suites: SuiteRunner, searched: Searched, draft: str, search: Search
) -> tuple[list[Report], str]:
    """Return the reports to write, and the tests of `draft` that add kills to the search's.

    A second search starts from the draft's inputs, and its cases are added to the first one's, so a
    draft can never lower the score. If the merged file fails, the draft is dropped.
    """
    left = missed_by_search(suites, searched)
    useful = suites.needed_tests(draft, left)
    left = suites.survivors(useful, left)
    options = dataclasses.replace(searched.options, suites=[draft], kills_only=True)
    more = search(left, options) if left else []
    reports = [*searched.reports, *(replace(r, contradictions=(), skipped=None) for r in more)]
    merged = assemble(reports, useful)[0]
    return (reports, useful) if merged and not suites.run(merged).reason else (searched.reports, "")
