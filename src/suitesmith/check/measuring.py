"""Running the passing tests against mutants, to build the table of which tests kill which."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing

from msgspec.structs import replace

from suitesmith.check.findings import CheckReport, Flaky, Kill, MutantRow
from suitesmith.check.flaky import CHANCE
from suitesmith.check.running import Tests
from suitesmith.check.unchecked import TestCode
from suitesmith.errors import HarnessError, InputError
from suitesmith.guest.case_names import as_named_in, function_of
from suitesmith.progress import track
from suitesmith.records.mutant import Judgement, Mutant, Verdict
from suitesmith.runner.baseline import Baseline, take_baseline
from suitesmith.runner.controls import FlakyError
from suitesmith.runner.jobs import Job
from suitesmith.runner.judging import Judge, Team
from suitesmith.runner.table import rows

_MAX_BASELINES = 5


def add_table(
    report: CheckReport,
    team: Team,
    tests: Tests,
    mutants: Mapping[str, Sequence[Mutant]],
    code: TestCode,
    whole: bool,
) -> None:
    """Fill `report.table`. A test that fails in the baseline is marked flaky and left out.

    With `whole`, find every killer of each mutant. Otherwise do so only for the mutants that are
    run by a test which may check nothing.
    """
    seen = code.seen
    for _ in range(_MAX_BASELINES):
        if not any(mutants.values()) or set(report.cases) <= {*tests.left_out, *report.skipped}:
            report.table = [
                MutantRow(path, mutant, False, (), False, {})
                for path in mutants
                for mutant in mutants[path]
            ]
            return
        job = tests.job(report.sources)
        baseline = take_baseline(team.workers[0], job)
        run, cause = baseline.run, "order"  # A test failing here relied on a deselected one.
        if run.reason is None:
            try:
                report.table = _table(team, job, baseline, mutants, code, whole)
                return
            except FlakyError as error:
                run, cause = error.run, CHANCE
        if not run.failed:
            raise HarnessError(f"the tests ran at first, and then did not: {run.error}")
        failed = [case.name for case in run.failed]
        for name in failed:
            if name not in report.set_aside:
                report.flaky.append(Flaky(name, seen[name].line if name in seen else 1, cause))
        tests = tests.without(name if name in seen else function_of(name) for name in failed)
    raise InputError("other tests fail in each run, so none of them can be measured")


def _table(
    team: Team,
    job: Job,
    baseline: Baseline,
    mutants: Mapping[str, Sequence[Mutant]],
    code: TestCode,
    whole: bool,
) -> list[MutantRow]:
    names = baseline.run.names
    renamed = dict(zip(names, as_named_in(list(code.seen), names), strict=True))
    wanted = {name for name in names if whole or code.needs_all_kills(renamed[name])}
    verdicts: dict[tuple[str, Mutant], Judgement] = {}
    caught: defaultdict[str, list[Mutant]] = defaultdict(list)
    with closing(Judge(team, job, baseline, mutants).judgements()) as judged:
        for path, mutant, found in track(judged, "mutants", total=sum(map(len, mutants.values()))):
            verdicts[path, mutant] = found
            is_reached = found.at_import or not wanted.isdisjoint([*found.covered_by, found.test])
            if found.verdict.caught and found.test and wanted and is_reached:
                caught[path].append(mutant)
    kills: defaultdict[tuple[str, Mutant], dict[str, Kill]] = defaultdict(dict)
    trials = rows(team, job, baseline, caught) if caught else ()
    for path, mutant, trial in track(trials, "table", total=sum(map(len, caught.values()))):
        for failure in trial.failures if trial else ():
            failure = replace(failure, name=renamed.get(failure.name, failure.name))
            kills[path, mutant][failure.name] = code.kill(failure, mutant)
    how: dict[Verdict, Kill] = {Verdict.TIMED_OUT: "hang", Verdict.CRASHED: "crash"}
    for key, found in verdicts.items():
        if found.verdict.caught and found.test:
            killer = renamed.get(found.test, found.test)
            kills[key].setdefault(killer, how.get(found.verdict, "check"))
    return [
        MutantRow(
            path,
            mutant,
            (found := verdicts[path, mutant]).verdict.caught,
            tuple(renamed.get(name, name) for name in found.covered_by),
            found.at_import or (found.verdict is Verdict.SURVIVED and not found.covered_by),
            kills[path, mutant],
        )
        for path in mutants
        for mutant in mutants[path]
    ]


def redundant(functions: Sequence[str], table: Iterable[MutantRow]) -> list[str]:
    """Find test functions that can all be deleted without losing a kill, preferring later ones.

    A test that kills no mutant can't be judged, and is never listed.
    """
    kills: defaultdict[str, set[str]] = defaultdict(set)
    for row in table:
        for name in row.kills:
            kills[function_of(name)].add(row.id)
    killers = Counter(mutant for name in functions for mutant in kills[name])
    found = set()
    # Try the tests with the fewest kills first, and among equals the last in the file.
    for name in sorted(functions, key=lambda name: -len(kills[name]))[::-1]:
        if kills[name] and all(killers[mutant] > 1 for mutant in kills[name]):
            killers.subtract(kills[name])
            found.add(name)
    return [name for name in functions if name in found]
