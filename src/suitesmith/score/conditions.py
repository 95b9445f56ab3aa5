"""Digests of a sharded run's inputs, so that `merge` can refuse a shard from another run."""

import os
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from suitesmith.cache import content_key
from suitesmith.records.task import Task
from suitesmith.runner.ignored import ignored_files, tracked_files
from suitesmith.runner.project import project_files
from suitesmith.score.accepted import ACCEPTED_FILE
from suitesmith.score.changes import Changes
from suitesmith.score.choosing import Scope
from suitesmith.score.running import Run
from suitesmith.score.sources import SourceSpec
from suitesmith.score.verdict_cache import file_digest


def conditions_of(
    run: Run, parts: Mapping[Task, Sequence[SourceSpec]], scope: Scope, changes: Changes | None
) -> dict[str, str]:
    """Hash each input of the run. The keys are the phrases that `merge`'s error message uses.

    None of them depends on the machine, since shards may run on different ones.
    """
    root, sandbox = Path(run.project.root), run.sandbox
    files = {path for path in project_files(run.project) if (root / path).is_file()}
    # Untracked files other than code may be another shard's report or log.
    code = {path for path in files if path.suffix == ".py"}
    kept = (files & (tracked_files(root) or set())) | (code - ignored_files(root, files))
    kept -= {Path(task.path) for task in parts}
    digests = [(os.fsencode(path), file_digest(root / path)) for path in sorted(kept)]
    named = {task.path: sorted(repr(s[1:]) for s in sources) for task, sources in parts.items()}
    conditions = {
        "their catalogue or version": (run.catalogue, version("suitesmith")),
        "their scope": (named, sorted(scope.ids), changes and changes.commit),
        "their settings": (scope.skip_calls, scope.skip_categories, sorted(sandbox.env)),
        "their accepted mutants": file_digest(root / ACCEPTED_FILE),
        "their choice of tests": (run.tests, run.pytest_args),
        "their tests or other files": digests,
    }
    return {name: content_key(value)[:16] for name, value in conditions.items()}
