"""Finding the tests of a pytest file that could change real files, or depend on private data."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import msgspec

from suitesmith.guest.case_names import as_named_in
from suitesmith.guest.hazards.footprint import Footprint, FootprintOptions
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.runner.secrets import find_secrets

_PLUGIN = "suitesmith.guest.hazards.footprint"


class Hazard(NamedTuple):
    kind: Literal["changes files", "private data"]
    reason: str
    """The explanation for the user, with secrets redacted."""


class _WatchedRun(NamedTuple):
    """One run of the file under the footprint plugin, which records what each test touches."""

    names: list[str]
    collection: Footprint | None
    tests: dict[str, Footprint]
    """The footprints of the tests that ran to their end."""
    outcomes: Mapping[str, str]

    @property
    def reads(self) -> list[str]:
        footprints = (self.collection, *self.tests.values())
        return [path for each in footprints if each for path in each["reads"]]

    def ending(self, name: str) -> tuple[str, str] | None:
        """A test's outcome and the hash of its failure; None if it did not run to its end."""
        return (self.outcomes[name], self.tests[name]["failure"]) if name in self.tests else None


def find_hazards(
    runner: Runner, task: Task, suite: str, *, timeout: float = 120.0
) -> dict[str, Hazard]:
    """Find the cases of `suite`, passing or not, that must not be saved or quoted.

    Private data means the files that git ignores, and the paths and variables that the user let
    into the sandbox. A case that both changes files and depends on such data is "private data".
    """
    secrets = find_secrets(task.project, runner.sandbox)
    private = [path for path in secrets.private_files if path not in (task.path, task.test_path)]
    usual = FootprintOptions(private=private, granted=list(runner.sandbox.read))

    def watch(change: FootprintOptions, names: list[str], *, explain: bool = False) -> _WatchedRun:
        run = runner.run_suite(
            task, suite, plugin=_PLUGIN, payload=usual | change, timeout=timeout, explain=explain
        )
        if not run.events:
            return _WatchedRun([], None, {}, {})
        collection, collected = msgspec.convert(run.events[0], tuple[Footprint, list[str]])
        own = as_named_in(names or collected, collected)
        tests = dict(zip(own, msgspec.convert(run.events[1:], list[Footprint]), strict=False))
        outcomes = {name: case.outcome for name, case in zip(own, run.cases, strict=False)}
        return _WatchedRun(own, collection, {n: tests[n] for n in tests if n in outcomes}, outcomes)

    first = watch({}, [])
    hazards = dict(_file_hazards(first))
    if usual["private"] or runner.sandbox.env:
        # Run with pytest's assertion rewriting, to see whether a failure's values change too.
        explain = any(footprint["failure"] for footprint in first.tests.values())
        real = watch({}, first.names, explain=True) if explain else first
        for name in runner.sandbox.env:
            other = watch({"changed_variables": [name]}, first.names, explain=explain)
            # Ignore tests whose import or fixture failed: their bodies may not need the variable.
            changed = (n for n in _differing(real, other) if other.ending(n) not in _NEVER_BEGUN)
            hazards |= dict.fromkeys(changed, Hazard("private data", f"it depends on ${name}"))
        if usual["private"]:
            other = watch({"without_private": True}, first.names, explain=explain)
            if first.reads and all(other.ending(name) in _NEVER_BEGUN for name in first.names):
                other = watch({"made_up_private": True}, first.names, explain=explain)
            hazards |= dict.fromkeys(_differing(real, other), _depending_on(first.reads))
    for name, footprint in first.tests.items():
        if footprint["reads"]:
            hazards[name] = _depending_on(footprint["reads"])
    return {name: Hazard(kind, secrets.redact(reason)) for name, (kind, reason) in hazards.items()}


_NEVER_BEGUN = (None, ("failed", ""))
"""The `ending`s of a test whose file could not be imported, or whose fixture failed."""


def _file_hazards(run: _WatchedRun) -> Iterator[tuple[str, Hazard]]:
    for name in run.names:
        if name not in run.tests:
            yield name, Hazard("changes files", "it could not be watched to its end")
        for footprint in filter(None, (run.collection, run.tests.get(name))):
            if programs := footprint["programs"]:
                reason = f"it starts a process ({programs[0]}), which could change any file"
                yield name, Hazard("changes files", reason)
            if paths := footprint["changes"]:
                reason = f"it could change {paths[0]}, outside its tmp_path"
                yield name, Hazard("changes files", reason)


def _differing(first: _WatchedRun, second: _WatchedRun) -> list[str]:
    return [name for name in first.tests if first.ending(name) != second.ending(name)]


def _depending_on(paths: list[str]) -> Hazard:
    files = " or ".join([*dict.fromkeys(paths)][:3]) or "a file"
    return Hazard("private data", f"it depends on {files}, which git does not track")
