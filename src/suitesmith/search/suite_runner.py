"""Running candidate suites for one module, at the place where its test file will live."""

from collections.abc import Sequence, Set
from pathlib import Path
from typing import Any, NamedTuple

from suitesmith.records.mutant import Mutant
from suitesmith.records.run import SuiteRun
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.runner.judging import MutationRun
from suitesmith.runner.pytest_settings import PytestSettings, pytest_settings
from suitesmith.suites.script import Script

SECONDS = 120.0
"""The timeout for a whole file of quick tests, in a project that may be slow to import."""


class SuiteRunner(NamedTuple):
    runner: Runner
    task: Task
    workers: int = 1

    @property
    def settings(self) -> PytestSettings:
        project, at = self.task.project, Path(self.task.test_path or "")
        return pytest_settings(Path(project.root), at) if project else PytestSettings()

    def importing_suite(self) -> str:
        name = self.settings.test_name("test_import")
        return f"import {self.task.module}\n\n\ndef {name}():\n    pass\n"

    def run(self, suite: str, *, timeout: float = SECONDS, **options: Any) -> SuiteRun:
        return self.runner.run_suite(self.task, suite, timeout=timeout, **options)

    def run_mutants(self, suite: str, mutants: Sequence[Mutant]) -> MutationRun:
        return self.runner.run_mutants(self.task, suite, mutants, workers=self.workers)

    def survivors(self, suite: str, mutants: Sequence[Mutant]) -> list[Mutant]:
        """The mutants that `suite` does not catch: all of them if it is empty or fails."""
        if not suite or not mutants:
            return list(mutants)
        verdicts = self.run_mutants(suite, mutants).verdicts
        return [m for m in mutants if m.id not in verdicts or not verdicts[m.id].caught]

    def needed_tests(self, suite: str, mutants: Sequence[Mutant]) -> str:
        """Cut `suite` down to the tests needed to kill `mutants`; "" if it kills none.

        The suite stays whole if some mutant is killed only by several tests together.
        """
        missed = self.survivors(suite, mutants)
        left, needed = [mutant for mutant in mutants if mutant not in missed], set[str]()
        if not left:
            return ""
        for name in Script(suite).tests:
            remaining = self.survivors(with_only(suite, {name}), left)
            if remaining != left:
                needed.add(name)
            left = remaining
        return suite if left else with_only(suite, needed)


def with_only(suite: str, names: Set[str]) -> str:
    script = Script(suite)
    for name, test in script.tests.items():
        if name not in names:
            script.remove(test)
    return script.edited()
