"""Summarising one arm: the kinds of assert that it writes, its failures and its kills."""

from collections import Counter
from collections.abc import Iterable
from statistics import fmean

from suitesmith.analysis.results import Attempt, Results
from suitesmith.analysis.stats.asserts import count_asserts, count_failures
from suitesmith.analysis.stats.records import Arm, Estimate
from suitesmith.records.grade import Level


def describe_arm(
    results: Results,
    arm: str,
    level: Level,
    metrics: dict[str, Estimate],
    figures: dict[str, float],
) -> Arm:
    attempts = [each for subject in results.subjects for each in subject.attempts[arm].samples]
    levels = results.levels
    # Level `written` has discarded the failing asserts, and `search` adds asserts of its own.
    lowest = next((at for at in levels if at not in ("written", "search")), None)
    written = [each.grades[lowest] for each in attempts] if lowest else []
    return Arm(
        metrics=metrics,
        figures=_figures(attempts, level) | figures,
        invalid={
            at: _total([reason] for each in attempts if (reason := each.grades[at].reason))
            for at in levels
        },
        failures=_total(count_failures(grade) for grade in written if grade.level == "study"),
        asserts=_total(count_asserts(grade.suite) for grade in written),
        kills=_kills(results, arm, level),
    )


def _figures(attempts: list[Attempt], level: Level) -> dict[str, float]:
    figures = {"tokens_per_suite": fmean(each.reply.tokens for each in attempts)}
    grades = [each.grades[level] for each in attempts if level in each.grades]
    if any(grade.sites for grade in grades):
        figures["wrong_per_suite"] = fmean(grade.sites - grade.sites_right for grade in grades)
    if forms := Counter(m.form for each in attempts if (m := each.measures) and m.form):
        figures["distinct_forms"] = len(forms)
        figures["commonest_form"] = max(forms.values()) / forms.total()
    return figures


def _kills(results: Results, arm: str, level: Level) -> dict[str, tuple[int, int]]:
    caught: Counter[str] = Counter()
    met: Counter[str] = Counter()
    for subject in results.subjects:
        grades = [each.grades.get(level) for each in subject.attempts[arm].samples]
        for grade in filter(None, grades):
            for mutant in subject.mutants if grade.verdicts else ():
                met[mutant.category] += 1
                caught[mutant.category] += grade.verdicts[mutant.id].caught
    return {category: (caught[category], met[category]) for category in sorted(met)}


def _total(groups: Iterable[Iterable[str]]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for group in groups:
        total.update(group)
    return dict(sorted(total.items()))
