"""The repair loop: mend the text, record a run, fill values, then drop what fails or is flaky."""

from collections.abc import Callable

from suitesmith.grade.repair import imports, pruning, structure
from suitesmith.grade.repair.completing import complete
from suitesmith.grade.repair.extraction import extract_code, with_plain_indentation
from suitesmith.grade.repair.filling import fill
from suitesmith.grade.repair.instrumenting import instrument
from suitesmith.grade.repair.observations import Observations, read_observations
from suitesmith.grade.repair.outline import Outline
from suitesmith.grade.repair.usefulness import real_checks
from suitesmith.guest.case_names import function_of
from suitesmith.records.grade import Change, Failure, Grounded, Reason
from suitesmith.records.run import SuiteRun
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.suites.flakiness import reruns
from suitesmith.suites.interface import Interface, read_interface
from suitesmith.suites.script import Script

MAX_RECORDINGS = 6
"""The most instrumented runs. Most suites need one; a bad import, hang or split table adds one."""
MAX_PRUNINGS = 12
"""The most pruning rounds. The first half drop failing statements, and the rest whole tests."""
_FLAKY = "depends on test order, hash order, the clock or chance"

_MENDS: tuple[Callable[[Script, Interface], None], ...] = (
    structure.remove_copies,
    structure.remove_top_level_runs,
    structure.wrap_loose_checks,
    structure.expose_tests,
    structure.rename_duplicates,
    pruning.drop_ragged_rows,
    imports.redirect_imports,
    imports.add_imports,
    structure.hide_imported_tests,
)


def repair(runner: Runner, task: Task, reply: str) -> Grounded:
    """Turn `reply` into a passing suite, keeping as much as possible. The caller sets `valid`."""
    code = extract_code(with_plain_indentation(reply))
    work = _Repair(runner, task)
    if code.discarded:
        work.changes.append(Change("unparsed", before="\n".join(code.discarded)))
    try:
        reason = work.run(code.text) if code.text else "unparsed"
    except RecursionError:  # Code can parse, yet be nested too deeply for our tree walks.
        reason = "unparsed"
    run = work.last_run or SuiteRun(ending="finished")
    return Grounded(
        id=task.id,
        level="repair",
        valid=False,
        grounded_valid=reason is None,
        reason=reason,
        suite=work.script.text,
        truncated=code.truncated,
        tests=len(run.cases),
        sites=len(work.sites),
        sites_right=sum(work.sites),
        changes=tuple(dict.fromkeys(work.changes)),
        failures=tuple(Failure(case.name, case.message) for case in run.failed),
    )


def mended_outline(runner: Runner, task: Task, text: str) -> Outline:
    """Mend the suite's imports and layout, but not its expected values, and return its outline."""
    work = _Repair(runner, task)
    work.mend(text)
    return work.outline()


def record(runner: Runner, task: Task, outline: Outline) -> tuple[SuiteRun, Observations]:
    """Run an instrumented copy of the suite, to see what each of its statements does."""
    plugin, payload = "suitesmith.guest.plugins.recorder", {"path": task.path}
    run = runner.run_suite(task, instrument(outline), plugin=plugin, payload=payload)
    return run, read_observations(run, outline)


class _Repair:
    def __init__(self, runner: Runner, task: Task) -> None:
        self.script = Script("")
        self.changes: list[Change] = []
        self.sites: list[bool] = []
        """Whether each expectation was right as the model wrote it."""
        self.last_run: SuiteRun | None = None
        self._runner = runner
        self._task = task
        self._interface = read_interface(task)
        self._reached: set[str] = set()
        """The names of the tests that ran at least one of the `real_checks`."""
        self._recorded: set[str] = set()
        self._reason: Reason = "no_tests"
        """The reason to report if every test ends up dropped."""

    def mend(self, text: str) -> None:
        self.script = Script(text)
        for mend in _MENDS:
            self._apply(mend)

    def run(self, text: str) -> Reason | None:
        self.mend(text)
        if not self.script.tests:
            return "no_tests"
        self._record()
        for attempt in range(MAX_PRUNINGS):
            self._drop_empty_tests()
            if not self.script.tests:
                return self._reason
            run = self.last_run = self._runner.run_suite(self._task, self.script.text)
            why = None
            if run.reason is None:
                if not self._is_useful(run):
                    return self._reason
                others = reruns(self._runner, self._task, self.script.text)
                run, why = next((other for other in others if other.reason), run), _FLAKY
                if run.reason is None:
                    return None
            elif self._record():
                continue
            self._reason = "false_failure"
            pruning.drop_failures(self.outline(), run, why, whole_tests=attempt >= MAX_PRUNINGS / 2)
            if not self._commit():
                return run.reason
        return "false_failure"

    def outline(self) -> Outline:
        return Outline(self.script, self._interface)

    def _apply(self, mend: Callable[[Script, Interface], None]) -> None:
        mend(self.script, self._interface)
        self._commit()

    def _commit(self) -> bool:
        """Apply the pending edits, and return whether the suite changed."""
        old = self.script
        if not old.has_edits:
            return False
        try:
            self.script = Script(old.edited())
        except SyntaxError:  # An unusual layout broke the edits. Discard them.
            self.script = Script(old.text)
            return False
        self.changes += old.changes
        return self.script.text != old.text

    def _record(self) -> bool:
        """Record and fill until a recording covers every test. Return whether the suite changed."""
        changed = False
        while self.script.tests and len(self._recorded) < MAX_RECORDINGS:
            if self.script.text in self._recorded:
                break
            self._recorded.add(self.script.text)
            outline = self.outline()
            run, observations = record(self._runner, self._task, outline)
            if any(not self.script.starts_line(s.node) for s in observations.failing if s.test):
                self._apply(structure.one_statement_per_line)  # Steps keep their numbers.
                observations = read_observations(run, outline := self.outline())
            saw_all = self._revise(outline, run, observations)
            if not self._commit():
                break
            changed = True
            self._apply(imports.add_imports)
            if saw_all:
                break
        return changed

    def _revise(self, outline: Outline, run: SuiteRun, observations: Observations) -> bool:
        """Edit the suite from one recording. Return False if it needs to be recorded again."""
        on_import = {
            step: event.problem or "raises while the suite is imported"
            for step, events in observations.seen.items()
            for event in events
            if not step.test and not event.passed
        }
        if on_import:  # Drop the failing top-level statements, then record the tests again.
            self._reason = "reference_crash"
            for step, problem in on_import.items():
                pruning.drop_step(outline, step, problem)
            return False
        checks = [step for step in real_checks(outline) if step in observations.seen]
        self._reached |= {step.test for step in checks}
        if not self.sites:
            sites = (events for step, events in observations.seen.items() if step.is_site)
            self.sites = [event.passed for events in sites for event in events]
            complete(outline, observations)
        if run.reason or not all(e.passed for step in checks for e in observations.seen[step]):
            self._reason = run.reason or "false_failure"
        fill(outline, observations)
        pruning.drop_broken_tests(outline, run, observations)
        again = {"moved", "signature"} & {change.kind for change in self.script.changes}
        return run.ending == "finished" and run.error is None and not again

    def _drop_empty_tests(self) -> None:
        """Drop tests with no real check that were pruned, or never call the code under test."""
        outline = self.outline()
        checking = {step.test for step in real_checks(outline)}
        running = {step.test for step in outline.steps if step.flow.rank(step.node)}
        pruned = {change.test for change in self.changes if change.kind == "dropped"}
        for name in dict.fromkeys(step.test for step in outline.steps if step.test):
            if name not in checking and (name in pruned or name not in running):
                pruning.drop_test(self.script, name, "checks nothing")
        self._commit()

    def _is_useful(self, run: SuiteRun) -> bool:
        """Whether some passing test still has a real check, and ran one while being recorded."""
        passed = {function_of(case.name) for case in run.cases if case.outcome == "passed"}
        return bool(passed & self._reached & {step.test for step in real_checks(self.outline())})
