"""Summarising one arm: the kinds of assert that it writes, its failures and its kills."""

from collections import Counter
from collections.abc import Iterable
from statistics import fmean

from suitesmith.analysis.results import ArmAttempt, Results
from suitesmith.analysis.stats.asserts import count_asserts, count_failures
from suitesmith.analysis.stats.records import ArmStats, Estimate
from suitesmith.analysis.stats.scores import writes_values
from suitesmith.records.grade import Level


def describe_arm(
    results: Results,
    seeds: list[str],
    level: Level,
    metrics: dict[str, Estimate],
    figures: dict[str, float],
) -> ArmStats:
    """Summarise an arm. `seeds` has its names in `results`, like `a/seed-0`; counts are summed."""
    by_seed = [[each for s in results.subjects for each in s.attempts[n].samples] for n in seeds]
    attempts = [each for group in by_seed for each in group]
    found = [_figures(group, level) for group in by_seed]
    means = {name: fmean(f[name] for f in found if name in f) for each in found for name in each}
    levels = results.levels
    # Count asserts at a level that keeps all the model's asserts and adds none: `written` discards
    # the failing ones, and `search` adds its own.
    lowest = next((at for at in levels if at not in ("written", "search")), None)
    written = [each.grades[lowest] for each in attempts] if lowest else []
    return ArmStats(
        metrics=metrics,
        figures=means | figures,
        invalid={
            at: _total([reason] for each in attempts if (reason := each.grades[at].reason))
            for at in levels
            if at != "written" or writes_values(attempts)
        },
        failures=_total(count_failures(grade) for grade in written if grade.level == "study"),
        asserts=_total(count_asserts(grade.suite) for grade in written),
        kills=_kills(results, seeds, level),
    )


def _figures(attempts: list[ArmAttempt], level: Level) -> dict[str, float]:
    figures = {"tokens_per_suite": fmean(each.reply.tokens for each in attempts)}
    grades = [each.grades[level] for each in attempts if level in each.grades]
    if any(grade.sites for grade in grades) and writes_values(attempts):
        figures["wrong_per_suite"] = fmean(grade.sites - grade.sites_right for grade in grades)
    if forms := Counter(m.form for each in attempts if (m := each.measures) and m.form):
        figures["distinct_forms"] = len(forms)
        figures["commonest_form"] = max(forms.values()) / forms.total()
    return figures


def _kills(results: Results, seeds: list[str], level: Level) -> dict[str, tuple[int, int]]:
    caught: Counter[str] = Counter()
    run: Counter[str] = Counter()
    for subject in results.subjects:
        grades = [
            each.grades.get(level) for seed in seeds for each in subject.attempts[seed].samples
        ]
        for grade in grades:
            if grade and grade.verdicts:
                run.update(mutant.category for mutant in subject.mutants)
                caught.update(m.category for m in subject.mutants if grade.verdicts[m.id].caught)
    return {category: (caught[category], run[category]) for category in sorted(run)}


def _total(groups: Iterable[Iterable[str]]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for group in groups:
        total.update(group)
    return dict(sorted(total.items()))
