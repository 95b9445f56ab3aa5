"""The tests to check, and how to run them with some deselected."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from suitesmith.records.run import SuiteRun
from suitesmith.records.task import Project, Task
from suitesmith.runner import Runner
from suitesmith.runner.jobs import PROJECT_TIMEOUT, Job, job_for
from suitesmith.runner.project import read_source
from suitesmith.suites.hazards import Hazard, find_hazards

_PLUGIN = "_suitesmith_left_out"
_PLUGIN_SOURCE = """\
def pytest_collection_modifyitems(items):
    names = {names!a}
    items[:] = [i for i in items if i.nodeid not in names and i.nodeid.split("[")[0] not in names]
"""
"""A plugin that deselects exact names: pytest's `--deselect test_a` would drop `test_add` too."""


class Tests(Struct, frozen=True):
    __test__ = False

    project: Project
    paths: Sequence[str]
    """Paths or node ids, relative to the project's root. Empty for all that pytest finds."""
    pytest_args: Sequence[str] = ()
    unsaved: dict[str, str] = {}
    """File contents, by path, to use instead of what is on disk."""
    left_out: frozenset[str] = frozenset()
    """The node ids of cases, or of whole test functions, to deselect."""
    seconds: float = 120.0
    """The timeout for one test."""

    def text_of(self, path: str) -> str:
        if path in self.unsaved:
            return self.unsaved[path]
        return read_source(Path(self.project.root, path))

    def without(self, names: Iterable[str]) -> "Tests":
        return replace(self, left_out=self.left_out.union(names))

    def run(self, runner: Runner, *more_arguments: str, **options: Any) -> SuiteRun:
        """Run the tests. `options` are those of `Runner.run_project_tests`."""
        task, arguments = self._task(), [*self._arguments(), *more_arguments]
        return runner.run_project_tests(task, arguments, files=self._files(), **options)

    def hazards(self, runner: Runner, path: str) -> dict[str, Hazard]:
        """By node id, the file's cases that could change real files or depend on private data."""
        task, text = replace(self._task(), test_path=path), self.text_of(path)
        found = find_hazards(runner, task, text, timeout=3 * self.seconds)
        return {f"{path}::{name}": hazard for name, hazard in found.items()}

    def job(self, sources: dict[str, str]) -> Job:
        """Build the worker job that runs these tests against mutants of `sources`."""
        job = job_for(self._task(), self._arguments(), PROJECT_TIMEOUT)
        return job | {"path": next(iter(sources)), "sources": sources, "files": self._files()}

    def _task(self) -> Task:
        """A dummy task whose source is the deselect plugin, since the runner requires a source."""
        plugin = _PLUGIN_SOURCE.format(names=set(self.left_out))
        return Task(id=_PLUGIN, source=plugin, path=f"{_PLUGIN}.py", project=self.project)

    def _files(self) -> dict[str, str]:
        task = self._task()
        return {task.path: task.source} | self.unsaved

    def _arguments(self) -> list[str]:
        return [*self.paths, *self.pytest_args, *(["-p", _PLUGIN] if self.left_out else [])]
