"""The reference that the engine is tested against: edit the file, and run plain pytest on it."""

import sys
import tempfile
import tokenize
from collections.abc import Sequence
from pathlib import Path

from suitesmith.guest.worker.new_process import ARGUMENTS, result_of
from suitesmith.records.mutant import Mutant, Verdict
from suitesmith.records.task import Task
from suitesmith.runner.project import copy_project, place_of_copy
from suitesmith.sandbox.command import run_command
from suitesmith.sandbox.grants import Sandbox


def plain_verdict(
    task: Task,
    tests: str | Sequence[str],
    mutant: Mutant,
    *,
    timeout: float = 10,
    sandbox: Sandbox = Sandbox(),
) -> Verdict:
    """Judge `mutant` by `tests`: a suite's text or project paths. Never gives `NOT_COVERED`."""
    project = task.project
    with tempfile.TemporaryDirectory(prefix="suitesmith-") as folder:
        root = Path(folder, place_of_copy(project) if project else "work")
        root.mkdir(parents=True)
        file, encoding = root / task.path, "utf-8"
        if project:
            copy_project(project, root)
            with tokenize.open(file) as original:
                encoding = original.encoding
        file.write_text(mutant.apply(task.source), encoding)
        if isinstance(tests, str):
            (root / "test_solution.py").write_text(tests, "utf-8")
            tests = ["test_solution.py"]
        python = (project and project.python) or sys.executable
        roots = project.import_roots if project else (".",)
        env = {"PYTHONHASHSEED": "0", "PYTHONPATH": ":".join(str(root / part) for part in roots)}
        if not project:
            env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        command = [python, "-m", "pytest", "-x", *ARGUMENTS, *tests]
        run = run_command(
            command,
            cwd=root,
            python=python,
            env=env,
            timeout=timeout,
            sandbox=sandbox,
            hidden=project.root if project else None,
        )
    if run.status is None:
        return Verdict.TIMED_OUT
    return Verdict(result_of(run.status, run.output)["verdict"])
