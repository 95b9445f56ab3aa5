"""Dropping the cases that depend on an environment variable which the project reads on import.

The search's tests patch most values that come from such a variable. This catches the rest, by
rerunning the tests with those variables set.
"""

from suitesmith.search.assembly import assemble, without
from suitesmith.search.layout import checks_for_cases
from suitesmith.search.reports import Report
from suitesmith.search.suite_runner import SuiteRunner

_PLUGIN = "suitesmith.guest.search.run.importing"
_VALUES = ("1", "true", "xterm-256color")


def without_unportable(suites: SuiteRunner, reports: list[Report]) -> list[Report]:
    for value in _VALUES:
        suite, tests = assemble(reports)
        if not tests or not (run := suites.run(suite, plugin=_PLUGIN, payload=value)).events:
            break
        variables = " or ".join(f"${name}" for name in [*dict.fromkeys(run.events)][:3])
        gone = checks_for_cases(tests, (case.name for case in run.failed))
        reports = without(reports, gone, f"depends on {variables}, as it was on import")
    return reports
