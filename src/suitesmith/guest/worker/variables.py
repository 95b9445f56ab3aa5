"""Recording the unset environment variables that each test looks up, as the sandbox hides them."""

import os
import sys
from collections import defaultdict
from types import FrameType

import pytest


class UnsetVariables:
    """A pytest plugin that finds variables that may explain a skip or failure in the sandbox."""

    def __init__(self) -> None:
        self._root = os.path.join(os.getcwd(), "")
        self._at_import: defaultdict[str, set[str]] = defaultdict(set)
        """Variables looked up at import time, by the project file that looked."""
        self._in_test: set[str] | None = None
        self._test_files: set[str] = set()
        self._not_passed: dict[str, set[str]] = {}
        environ = type(os.environ)
        original = environ.__getitem__

        def look_up(variables: "os._Environ[str]", name: str) -> str:
            try:
                return original(variables, name)
            except KeyError:
                self._note(os.fsdecode(name), sys._getframe(1))
                raise

        environ.__getitem__ = look_up  # type: ignore[method-assign]

    def by_test(self) -> dict[str, list[str]]:
        """For each test or file that did not pass, the variables that may be the reason."""
        helpers = self._at_import.keys() - self._test_files
        shared = {name for file in helpers for name in self._at_import[file]}
        found = {
            test: sorted(own | shared | self._at_import.get(test.partition("::")[0], set()))
            for test, own in self._not_passed.items()
        }
        return {test: names for test, names in found.items() if names}

    def _note(self, name: str, frame: FrameType | None) -> None:
        # Ignore what a library looks up while it is being imported.
        while frame and not (file := frame.f_code.co_filename).startswith("<frozen importlib"):
            if file.startswith((self._root, "<skipif")):
                if self._in_test is None:
                    self._at_import[file.removeprefix(self._root)].add(name)
                else:
                    self._in_test.add(name)
                return
            frame = frame.f_back

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Module):
            self._test_files.add(collector.nodeid)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._not_passed[report.nodeid] = set()

    def pytest_runtest_logstart(self) -> None:
        self._in_test = set()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.passed and not hasattr(report, "wasxfail"):
            self._not_passed[report.nodeid] = self._in_test or set()
