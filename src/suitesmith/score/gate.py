"""`score --since`: a missed mutant counts if it is in changed code, or if the base caught it.

Other misses are old gaps. To save time, only the affected tests run against each mutant at first,
and the whole suite runs only against the misses that count.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.mutants.defaults import equivalent_mutants
from suitesmith.records.mutant import Judgement, Mutant, Verdict
from suitesmith.records.task import Task
from suitesmith.runner.baseline import Baseline
from suitesmith.runner.plans import MutantPlan, Suite
from suitesmith.runner.sharing import fewest_groups
from suitesmith.runner.walking import Walk
from suitesmith.score.accepted import Accepted
from suitesmith.score.affected import Impact, passed_tests
from suitesmith.score.base import Base
from suitesmith.score.changes import Changes
from suitesmith.score.choosing import ChosenMutants
from suitesmith.score.refusal import require_imported
from suitesmith.score.results import FileScore
from suitesmith.score.risk import find_risk
from suitesmith.score.running import Key, Mutants, Run
from suitesmith.score.statements import MutantPlace, Statement
from suitesmith.score.subsets import covered, not_worth_running, subset_of

_SURVIVED = Judgement(Verdict.SURVIVED)


class Gate:
    """Judges one change. It keeps the results so far, so that a stopped run can still report."""

    reused = 0
    """How many verdicts came from the cache, which the gate never uses."""

    def __init__(
        self,
        run: Run,
        changes: Changes,
        choose: Callable[[Task], ChosenMutants],
        accepted: Accepted,
    ) -> None:
        self._run, self._changes, self._choose, self._accepted = run, changes, choose, accepted
        self._tasks = {task.path: task for task in run.tasks}
        self._chosen: dict[str, ChosenMutants] = {}
        self._places: dict[Key, MutantPlace] = {}
        self._mutants: dict[Key, Mutant] = {}
        self._of_changed_code: set[Key] = set()
        """The mutants of new and changed statements."""
        self._at_risk: set[Key] = set()
        """Mutants of unchanged statements that the tests may no longer catch."""
        self._caught_before: dict[Key, str] = {}
        """The mutants that the base caught and the tests miss now, each with its killer there."""
        self._old_gaps: dict[Key, Judgement] = {}
        self.found: dict[Key, Judgement] = {}

    def counted(self, task: Task) -> ChosenMutants:
        """Return the file's mutants that count, plus at-risk ones that are not judged yet."""
        if (file := self._chosen.get(task.path)) is None:
            return ChosenMutants(task, [], [], [], [])
        keys = self._of_changed_code | self._at_risk | self._caught_before.keys()
        ignored, skipped = (
            [
                m
                for m in part
                if self._places[task.path, m.id].statement in self._changes.new_or_changed
            ]
            for part in (file.ignored, file.skipped)
        )
        to_judge = [mutant for mutant in file.to_judge if (task.path, mutant.id) in keys]
        return ChosenMutants(task, file.every, to_judge, ignored, skipped)

    def with_history(self, file: FileScore) -> FileScore:
        """Add to `file` its old gaps and the misses that the base caught."""
        mutants = self._chosen[file.path].to_judge if file.path in self._chosen else []
        keys = {(file.path, mutant.id): mutant for mutant in mutants}
        return replace(
            file,
            old_gaps=[(m, self._old_gaps[key]) for key, m in keys.items() if key in self._old_gaps],
            caught_before={key[1]: t for key, t in self._caught_before.items() if key in keys},
        )

    def judge(self, named: str) -> None:
        """Judge the change. `named` is the sources as the user typed them, for messages."""
        run = self._run
        head = self.take_baseline()
        try:
            require_imported(head, run.tasks, named)
        except InputError as error:  # The change may have removed the import: don't abort the gate.
            run.note(str(error))
        self.find_regressions(head, also=self._of_changed_code)

    def take_baseline(self) -> Baseline:
        """Take the working tree's baseline, while a thread mutates the changed code."""
        run, changes = self._run, self._changes
        with ThreadPoolExecutor(1) as background:
            mutating = background.submit(lambda: self._mutants_of(changes.new_or_changed))
            try:
                return run.passing_baseline(run.job | {"watch": changes.watch()})
            finally:  # A syntax error in the source is a better message than the tests' failure.
                self._of_changed_code = mutating.result()
                run.warm_up(len(self._of_changed_code))

    def find_regressions(self, head: Baseline, also: Collection[Key] = ()) -> None:
        """Judge the mutants that the tests may no longer catch, and those in `also`."""
        run, changes = self._run, self._changes
        if not changes.before:
            return
        impact, tests = Impact(changes, head.collection, self._tasks), passed_tests(head)
        affected = {test.name for test in tests if impact.affects(test)}
        others = {test.name: impact.inputs_of(test) for test in tests if test.name not in affected}
        base = Base(run, changes, head, {} if changes.has_side_effects else others)
        at_risk, weakened = find_risk(changes, impact, head, base.baseline, self._tasks)
        # Skip top-level imports: a lost check shows up in the code that uses the imported name.
        kept = (changes.at_head(s) for s in at_risk if s.holder or not s.is_import)
        self._at_risk = self._mutants_of(set(filter(None, kept)))
        for path, file in self._chosen.items():
            same = equivalent_mutants(file.task.source, file.to_judge)
            excused = self._accepted.reasons(path) | same
            self._at_risk -= {(path, name) for name in excused}
        affected |= weakened | {test.name for test in tests if test.trace.untraced}

        missed, final = self._first_pass(head, affected, {*also, *self._at_risk})
        suspects = {key: self._places[key] for key in self._at_risk}
        self._caught_before, self._at_risk = base.killers(suspects, weakened), set()
        for key, judgement in final.items() or self._second_pass(head, affected, missed):
            if judgement.verdict.caught:
                self._caught_before.pop(key, None)
            if self._counts(key):
                self.found[key] = judgement
            elif not judgement.verdict.caught:
                self._old_gaps[key] = judgement

    def _counts(self, key: Key) -> bool:
        return key in self._of_changed_code or key in self._caught_before

    def _first_pass(
        self, head: Baseline, tests: set[str], keys: set[Key]
    ) -> tuple[set[Key], dict[Key, Judgement]]:
        """Run only `tests` against the mutants in `keys`. Returns `(missed, final)`.

        `final` has the misses' judgements if the whole suite ran instead, and is otherwise empty.
        """
        missed, final = set(keys), dict[Key, Judgement]()
        if not missed:
            return missed, final
        run, mutants = self._run, self._by_path(missed)
        left_out = not_worth_running(head, head.run.names, tests, run.sandbox)
        job = run.job | {"sources": {path: self._tasks[path].source for path in mutants}}
        subset = subset_of(run, job, head.run.names, left_out) if left_out else None
        if subset:
            job, baseline = subset
            mutants = covered(job, baseline, mutants)
        else:
            job, baseline = run.job, head
        for key, judgement in run.verdicts(job, baseline, mutants):
            if judgement.verdict.caught:
                missed.remove(key)
                self._at_risk.discard(key)
            elif not subset:
                final[key] = judgement
            if key in self._of_changed_code and (judgement.verdict.caught or not subset):
                self.found[key] = judgement
        return missed, final

    def _second_pass(
        self, head: Baseline, tests: set[str], missed: set[Key]
    ) -> Iterator[tuple[Key, Judgement]]:
        """Run the whole suite against the mutants `missed` in the first pass, which ran `tests`.

        If every test that runs a mutant is among `tests`, other tests can catch it only through
        shared state, such as a cache. Such mutants share runs, or get none if they are old gaps.
        Any other mutant is judged in full if it counts, and is otherwise left out.
        """
        run, suite = self._run, Suite(head)
        known: dict[Key, Judgement] = {}
        shared: list[MutantPlan] = []
        for plan in suite.plans(run.job["sources"], self._by_path(missed)):
            key, reaching = plan.key, plan.possible_killers
            others_may_use_it = plan.reached.at_import and key not in self._of_changed_code
            if not others_may_use_it and all(suite.names[index] in tests for index in reaching):
                if self._counts(key):
                    shared.append(plan)
                else:
                    known[key] = _SURVIVED
        walk = Walk(run.ask, run.job, suite)
        for group in fewest_groups(shared):
            if (result := walk.trial("start", group)) and result.verdict is Verdict.SURVIVED:
                known |= {plan.key: _SURVIVED for plan in group}
        walk.stop()
        wanted = self._by_path({*known, *filter(self._counts, missed)})
        return run.verdicts(run.job, head, wanted, known)

    def _mutants_of(self, statements: set[Statement]) -> set[Key]:
        """The in-scope mutants of `statements`. Only the files that hold them are mutated."""
        for path in sorted({s.path for s in statements} & (self._tasks.keys() - self._chosen)):
            file = self._chosen[path] = self._choose(self._tasks[path])
            places = self._changes.head[path].places_of(file.every)
            self._places |= {(path, mutant.id): place for mutant, place in places.items()}
            self._mutants |= {(path, mutant.id): mutant for mutant in file.to_judge}
        return {key for key in self._mutants if self._places[key].statement in statements}

    def _by_path(self, keys: Collection[Key]) -> Mutants:
        found = defaultdict(list)
        for key, mutant in self._mutants.items():
            if key in keys:
                found[key[0]].append(mutant)
        return dict(found)
