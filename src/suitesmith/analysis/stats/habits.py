"""What an arm writes, and why its suites fail."""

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
    attempts = [subject.attempts[arm] for subject in results.subjects]
    levels = results.levels
    # The lowest level changes the model's text least, and `search` adds asserts of its own.
    written = [each.grades[levels[0]] for each in attempts] if {*levels} - {"search"} else []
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
    figures = {
        "tokens_per_suite": fmean(each.reply.tokens for each in attempts),
        "cut_off": fmean(each.reply.cut_off for each in attempts),
    }
    if grades := [each.grades[level] for each in attempts if level in each.grades]:
        figures["cut_off"] = fmean(
            each.reply.cut_off or each.grades[level].truncated for each in attempts
        )
        if sites := sum(grade.sites for grade in grades):
            right = sum(grade.sites_right for grade in grades)
            figures["right_as_written"] = right / sites
            figures["wrong_per_suite"] = (sites - right) / len(grades)
    if forms := Counter(m.form for each in attempts if (m := each.measures) and m.form):
        figures["distinct_forms"] = len(forms)
        figures["commonest_form"] = max(forms.values()) / forms.total()
    return figures


def _kills(results: Results, arm: str, level: Level) -> dict[str, tuple[int, int]]:
    caught: Counter[str] = Counter()
    met: Counter[str] = Counter()
    for subject in results.subjects:
        grade = subject.attempts[arm].grades.get(level)
        if grade and grade.verdicts:
            for mutant in subject.mutants:
                met[mutant.category] += 1
                caught[mutant.category] += grade.verdicts[mutant.id].caught
    return {category: (caught[category], met[category]) for category in sorted(met)}


def _total(groups: Iterable[Iterable[str]]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for group in groups:
        total.update(group)
    return dict(sorted(total.items()))
