"""Marking as xfail, or dropping, the failing tests that the model will not be asked about again."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from suitesmith.check.findings import Failing
from suitesmith.check.misses import short
from suitesmith.check.summary import failure_summary
from suitesmith.check.wording import failure_text
from suitesmith.grade.repair.pruning import without_failures
from suitesmith.guest.case_names import function_of
from suitesmith.records.run import CaseResult, SuiteRun
from suitesmith.suites.script import Script
from suitesmith.synthesis.authoring import claims
from suitesmith.synthesis.authoring.draft import SuiteDraft
from suitesmith.synthesis.prompts import without_local_details

_TOLERATED_MISTAKES, _TOLERATED_SHARE = 3, 0.25
_REASON_WIDTH = 600


def settle(
    draft: SuiteDraft, problems: Sequence[Failing], cases: Sequence[str], repeated: Collection[str]
) -> None:
    """Mark as xfail, or drop, each of `problems`. `repeated` names the last reply's tests."""
    script, by_test = Script(draft.suite), defaultdict(list)
    for found in problems:
        by_test[function_of(found.test)].append(found)
    reasons = {}
    for name in by_test.keys() & script.tests.keys():
        reason = draft.reasons.get(name) or claims.reason_in_comment(script, script.tests[name])
        possible = (claims.could_be_a_bug(f, is_explained=bool(reason)) for f in by_test[name])
        if all(possible) and all(found.xfail is None for found in by_test[name]):
            reasons[name] = reason
    unexplained = [name for name, reason in reasons.items() if not reason]
    is_trusted = _is_seldom_wrong(draft, unexplained, len(script.tests))
    failing = set()
    for name, own in by_test.items():
        what = failure_text(failure_summary(own[0]))
        reason = reasons.get(name)
        if name in unexplained and is_trusted:
            if _is_new(own[0], draft.asked.get(own[0].test)):
                reason = f"{what} (the model was not asked why)"
            elif name in repeated:
                reason = f"{what} (the model stood by it)"
        failed = [found.test for found in own]
        if not (reason and claims.mark(script, failed, cases, short(reason, _REASON_WIDTH))):
            failing.update(failed)
            for found in own:
                said = f"; the model says: {short(reason, _REASON_WIDTH)}" if reason else ""
                draft.dropped[found.test] = failure_text(failure_summary(found)) + said
    marked = Script(script.edited())
    if script.has_edits:
        marked.require(["import pytest"])
    draft.suite = without_cases(marked.edited(), failing, cases)


def without_cases(suite: str, gone: Collection[str], cases: Sequence[str]) -> str:
    """Remove the cases in `gone`, as `parametrize` rows or whole tests. Empty if none is left."""
    names = dict.fromkeys([*cases, *gone])
    results = (CaseResult(name, "failed" if name in gone else "passed") for name in names)
    rest = without_failures(suite, SuiteRun(ending="finished", cases=tuple(results)))
    return rest if Script(rest).tests else ""


def _is_seldom_wrong(draft: SuiteDraft, unexplained: Sequence[str], tests: int) -> bool:
    """Whether an unexplained failure is more likely a bug than the model's own mistake.

    False if the model was shown several failures, and neither fixed nor defended them.
    """
    asked = {function_of(case) for case in draft.asked}
    dropped_earlier = {function_of(case) for case in draft.dropped} - draft.reasons.keys()
    if len(asked & dropped_earlier.union(unexplained)) > 1:
        return False
    mistakes = asked.union(unexplained) - draft.reasons.keys()
    return len(mistakes) <= max(_TOLERATED_MISTAKES, _TOLERATED_SHARE * tests)


def _is_new(found: Failing, shown: Failing | None) -> bool:
    """Whether the model has not seen this failure. A corrected test may fail in another way."""
    if shown is None:
        return True
    return without_local_details(shown.message) != without_local_details(found.message)
