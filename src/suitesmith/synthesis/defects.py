"""Choosing the defect to repair, and judging the repair."""

from suitesmith.grade.assessment import Assessment, SuiteScores
from suitesmith.records.run import CaseResult
from suitesmith.synthesis.settings import Defect

_PERFECT = SuiteScores(1.0, 1.0, 1.0, 1.0)


def is_assertion(failure: CaseResult) -> bool:
    """Whether a check failed, as opposed to an unexpected exception."""
    return failure.message.startswith(("AssertionError", "Failed", "assert "))


def rank_defects(assessment: Assessment, reference: SuiteScores | None) -> list[Defect]:
    """List the defects, worst first: errors, then by the lowest score relative to `reference`."""
    if assessment.error:
        return ["error"]
    ours, theirs, coverage = assessment.scores, reference or _PERFECT, assessment.coverage
    ratios: dict[Defect, float] = {}
    if not all(map(is_assertion, assessment.failures)):
        ratios["error"] = -1
    if any(map(is_assertion, assessment.failures)):
        ratios["assertion"] = _ratio(ours.pass_rate, theirs.pass_rate)
    if coverage.missed_lines or coverage.missed_branches:
        ratios["coverage"] = min(
            _ratio(ours.line_coverage, theirs.line_coverage),
            _ratio(ours.branch_coverage, theirs.branch_coverage),
        )
    if assessment.survivors:
        ratios["mutation"] = _ratio(ours.mutation_score, theirs.mutation_score)
    return sorted(ratios, key=ratios.__getitem__)


def is_better(new: Assessment, old: Assessment) -> bool:
    """Whether `new` has a higher total and no lower mutation score, so deleting tests can't win."""
    if new.scores.mutation_score < old.scores.mutation_score:
        return False
    return (_total(new.scores), new.error is None) > (_total(old.scores), old.error is None)


def is_perfect(scores: SuiteScores, reference: SuiteScores | None) -> bool:
    goal = reference or _PERFECT
    return (
        scores.pass_rate == 1
        and scores.line_coverage >= goal.line_coverage
        and scores.branch_coverage >= goal.branch_coverage
        and scores.mutation_score >= goal.mutation_score
    )


def _ratio(ours: float, theirs: float) -> float:
    return ours / theirs if theirs else ours


def _total(scores: SuiteScores) -> float:
    coverage = (scores.line_coverage + scores.branch_coverage) / 2
    return round(scores.pass_rate + coverage + scores.mutation_score, 9)
