"""Merging one reply into a draft, and checking the result. This runs in a worker."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from suitesmith.check import CheckReport, Subjects, Tests, check_tests
from suitesmith.check.findings import Failing
from suitesmith.check.fixing import fix_text
from suitesmith.errors import HarnessError, InputError
from suitesmith.grade.repair.extraction import extract_code, with_plain_indentation
from suitesmith.grade.repair.rounds import mended_outline
from suitesmith.guest.case_names import function_of
from suitesmith.mutants.grouping import wording_only
from suitesmith.runner import Runner
from suitesmith.runner.pytest_settings import pytest_settings
from suitesmith.runner.secrets import find_secrets
from suitesmith.suites.formatting import tidy
from suitesmith.suites.hazards import find_hazards
from suitesmith.suites.script import Script
from suitesmith.synthesis.attempts import without_secrets
from suitesmith.synthesis.authoring import claims
from suitesmith.synthesis.authoring.draft import SuiteDraft
from suitesmith.synthesis.authoring.naming import collectable, collectable_name, with_test_prefix
from suitesmith.synthesis.authoring.questions import bugs_in, failures_to_ask, mutant_reasons
from suitesmith.synthesis.authoring.settling import settle, without_cases
from suitesmith.synthesis.merging import merge

_TEST_SECONDS = 20.0
"""The time limit for one test."""
_MAX_CHECKS = 8
"""The most checks of one reply. Dropping a test can break another that relied on its state."""


class Submission(NamedTuple):
    draft: SuiteDraft
    reply: str | None
    """None when the model won't be asked again, so remaining failures must be marked or dropped."""
    workers: int = 1


def revise(runner: Runner, submission: Submission) -> SuiteDraft:
    """Apply the reply. The new draft has failures in `problems`, or else survivors in `missed`."""
    try:
        return _Revision(runner, submission).run()
    except (HarnessError, InputError) as error:
        return replace(submission.draft, problems=[], harness_error=str(error))


class _Revision:
    def __init__(self, runner: Runner, submission: Submission) -> None:
        self._runner = runner
        self._before, self._reply, self._workers = submission
        self._draft = replace(self._before, error="", problems=[])
        for name in "asked", "reasons", "dropped", "equivalent", "declined", "fixes":
            setattr(self._draft, name, getattr(self._before, name).copy())
        self._task = task = self._draft.task
        assert task.project is not None
        self._project, self._root = task.project, Path(task.project.root)
        self._settings = pytest_settings(self._root, Path(self._draft.path))
        self._secrets = find_secrets(task.project, runner.sandbox)
        self._fallback = self._before.suite if self._reply else ""
        """The file to restore if the reply breaks it."""
        self._repeated: set[str] = set()
        """The names of the tests in the reply."""
        self._unnamed_reason = ""
        """The reason in a BUG line that names no test."""

    def run(self) -> SuiteDraft:
        draft = self._draft
        if self._reply is not None:
            self._apply_reply(self._secrets.redact(self._reply))
        for _ in range(_MAX_CHECKS):
            if not draft.suite or self._check_once():
                break
        else:
            draft.suite, draft.error = "", "other tests fail in each run"
        if not draft.suite:
            draft.problems, draft.bugs, draft.missed = [], [], []
        return draft

    def _apply_reply(self, reply: str) -> None:
        """Merge the reply's code and fix its layout and imports, but never its expected values."""
        draft = self._draft
        shown = [found for cases in failures_to_ask(self._before).values() for found in cases]
        draft.asked |= {found.test: found for found in shown}
        draft.equivalent |= mutant_reasons("EQUIVALENT", reply, draft.shown)
        draft.declined |= mutant_reasons("SKIP", reply, draft.shown).keys()
        code = extract_code(with_plain_indentation(reply), whole_tests=True).text
        code = with_test_prefix(code, self._settings)
        self._repeated = set(Script(code).tests)
        if draft.suite and code:
            code = merge(draft.suite, code, {function_of(found.test) for found in shown})
        said = bugs_in(reply)
        self._unnamed_reason = said.get("", "")
        for name in Script(code or draft.suite).tests:
            if reason := said.get(name.rpartition("::")[2]):
                draft.reasons[name] = reason
        if not code:
            draft.error = "" if draft.suite else "it held no Python tests that parse"
            return
        code = mended_outline(self._runner, self._task, code).script.text
        code = without_secrets(claims.with_strict_marks(code), self._secrets)
        tests, sources = self._tests(code), [self._task.path]
        code = fix_text(self._runner, tests, draft.path, code, sources, self._secrets).text
        draft.suite = code if Script(code).tests else ""
        draft.error = "" if draft.suite else "it held no whole test"

    def _check_once(self) -> bool:
        """Check the file once. Return False if it was edited, and so needs checking again."""
        draft = self._draft
        draft.suite = tidy(draft.suite, self._root / draft.path, self._root)
        hazards = self._hazards()
        report = self._check(hazards, measure=False)
        if report.error and not hazards:
            return self._roll_back(report.error)
        problems = [*self._problems(report), *(Failing(n, None, r) for n, r in hazards.items())]
        if self._breaks_earlier_tests(problems):
            return self._roll_back("it made tests fail that had passed")
        if self._unmark_passing(problems):
            return False
        self._assign_unnamed_reason(problems)
        cases = [*map(_case_name, report.cases)]
        is_last = self._reply is None
        asked = {function_of(case) for case in draft.asked}
        if due := [found for found in problems if is_last or function_of(found.test) in asked]:
            settle(draft, due, cases, self._repeated)
            return False
        if problems:
            run = (report.functions_run.get(f"{draft.path}::{p.test}", {}) for p in problems)
            draft.functions_run = [line for each in run for line in each.get(self._task.path, ())]
            draft.problems = problems
            return True
        return self._keep_useful_tests(self._check({}, measure=True))

    def _keep_useful_tests(self, report: CheckReport) -> bool:
        """Record the missed mutants, and drop tests that check nothing or assert buggy behaviour.

        Return False if any test was dropped.
        """
        draft, script = self._draft, Script(self._draft.suite)
        draft.bugs = [replace(bug, test=_case_name(bug.test)) for bug in report.expected_failures]
        cases = [*map(_case_name, report.cases)]
        gone = {_case_name(found.test): found.reason for found in report.unchecked}
        gone |= {found.test: found.message for found in self._problems(report)}
        # Compare without class names, since a test may run only through a subclass.
        run = {function_of(case).rpartition("::")[2] for case in cases}
        idle = (name for name, test in script.tests.items() if test.name not in run)
        gone |= dict.fromkeys(idle, "pytest doesn't run it")
        for name, claim in claims.contradicting(script, draft.bugs):
            gone[name] = f"it asserts what {claim} holds to be a bug"
        for row in report.table:
            pinning = [name for name, kill in row.kills.items() if kill != "unexpected pass"]
            if row.mutant.id in draft.fixes and len(pinning) < len(row.kills):
                gone |= dict.fromkeys(map(_case_name, pinning), "it depends on a suspected bug")
            elif row.kills and not pinning:
                draft.fixes.add(row.mutant.id)
        if gone:
            draft.dropped |= gone
            draft.suite = without_cases(draft.suite, gone, cases)
        draft.cases, draft.missed = len(cases), [row for row in report.table if not row.caught]
        wording = wording_only(self._task.source, (row.mutant for row in draft.missed))
        draft.declined |= {mutant.id for mutant in wording}
        return not gone

    def _hazards(self) -> dict[str, str]:
        """Find the cases that touch real files or private data, and map each to the reason.

        Later checks skip these cases, so that what they read cannot reach a prompt.
        """
        suite, settings = self._draft.suite, self._settings
        plain_names = {}
        for name in Script(suite).tests:
            owner, joint, last = name.rpartition("::")
            plain_names[owner + joint + collectable_name(last, settings)] = name
        hazards = find_hazards(
            self._runner, self._task, collectable(suite, settings), timeout=3 * _TEST_SECONDS
        )
        reasons = {}
        for case, hazard in hazards.items():
            name = function_of(case)
            reasons[case.replace(name, plain_names.get(name, name), 1)] = hazard.reason
        return reasons

    def _problems(self, report: CheckReport) -> list[Failing]:
        flaky = [Failing(f.test, None, f"it is flaky, with {f.cause}") for f in report.flaky]
        mistakes = [
            found
            for found in filter(claims.is_doubtful, report.expected_failures)
            if function_of(_case_name(found.test)) not in self._draft.reasons
            or not claims.could_be_a_bug(found, is_explained=True)
        ]
        return [replace(f, test=_case_name(f.test)) for f in (*report.failing, *mistakes, *flaky)]

    def _unmark_passing(self, problems: Sequence[Failing]) -> bool:
        """Remove the xfail mark from tests that pass. Return whether any mark was removed."""
        script = Script(self._draft.suite)
        passing = {function_of(f.test) for f in problems if f.message.startswith("[XPASS(strict)]")}
        for name in passing & script.tests.keys():
            claims.unmark(script, script.tests[name])
        if script.has_edits:
            self._draft.suite = script.edited()
        return script.has_edits

    def _assign_unnamed_reason(self, problems: Sequence[Failing]) -> None:
        """Assign a BUG reason that names no test, if exactly one failing test lacks a reason."""
        failing = {function_of(found.test) for found in problems if found.contradicts_source}
        if len(rest := failing - self._draft.reasons.keys()) == 1 and self._unnamed_reason:
            self._draft.reasons[rest.pop()] = self._unnamed_reason
            self._unnamed_reason = ""

    def _breaks_earlier_tests(self, problems: Sequence[Failing]) -> bool:
        """Whether passing tests now fail, as when the reply redefines a fixture."""
        earlier = {} if self._before.problems else Script(self._fallback).tests
        return any(function_of(f.test) in earlier and f.line is not None for f in problems)

    def _roll_back(self, error: str) -> bool:
        """Restore the file from before the reply. Return False, to have it checked again."""
        self._draft.suite, self._fallback, self._draft.error = self._fallback, "", error
        return False

    def _check(self, left_out: dict[str, str], *, measure: bool) -> CheckReport:
        draft = self._draft
        tests = self._tests(draft.suite).without(f"{draft.path}::{name}" for name in left_out)
        subjects = Subjects(given={self._task.path: draft.mutants if measure else []})
        return check_tests(self._runner, tests, subjects, workers=self._workers, whole_table=False)

    def _tests(self, suite: str) -> Tests:
        path, words = self._draft.path, ["-o", "python_functions=test"]
        return Tests(self._project, [path], words, unsaved={path: suite}, seconds=_TEST_SECONDS)


def _case_name(node_id: str) -> str:
    """`TestA::test_b[1]` for the node id `tests/test_a.py::TestA::test_b[1]`."""
    return node_id.partition("::")[2]
