"""Testing code that the worker has itself imported, by importing it again or in a new process."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

ARGUMENTS = ("-q", "-rfE", "--tb=no", "--color=no", "--rootdir=.")
_FAILED = re.compile(r"(?m)^(?:SUB)?(FAILED|ERROR)\b.*? (\S+::.*?)(?: - (.*))?$")
_PHASES = {"FAILED": "call", "ERROR": "setup"}
_LAUNCHER = "import sys; sys.path.append(sys.argv.pop(1)); import pytest; sys.exit(pytest.main())"
"""A script that runs pytest. Its first argument is a fallback folder to import pytest from."""


def already_imported(targets: Iterable[str], import_roots: Sequence[str]) -> list[str]:
    """List the `targets` whose package is already imported, as when the project is `pluggy`."""
    return [path for path in targets if _loaded_packages(path, import_roots)]


def forget_imports(targets: Iterable[str], import_roots: Sequence[str]) -> None:
    """Drop the targets' packages from `sys.modules`, so that tests import the project's version."""
    packages = {name for path in targets for name in _loaded_packages(path, import_roots)}
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        del sys.modules[name]


def _loaded_packages(path: str, import_roots: Sequence[str]) -> set[str]:
    """The top-level names under which `path` can be imported and that are in `sys.modules`."""
    tops = (os.path.relpath(path, root).partition(os.sep)[0] for root in import_roots)
    names = {top.removesuffix(".py") for top in tops} - sys.stdlib_module_names - {"__main__"}
    return names & sys.modules.keys()


def run_pytest(arguments: Sequence[str]) -> dict[str, Any]:
    """Run plain pytest in a new interpreter, and return its parsed result."""
    folder = Path(sys.modules["pytest"].__path__[0]).parent
    command = [sys.executable, "-P", "-c", _LAUNCHER, str(folder), *ARGUMENTS, *arguments]
    run = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return result_of(run.returncode, run.stdout)


def result_of(status: int, output: str) -> dict[str, Any]:
    """Parse pytest's exit status and output into a verdict, with each test that failed."""
    passed = re.search(r"\d+ (passed|skipped|xfailed|xpassed)|\[100%\]", output)
    failures = [
        {"name": name, "message": message or "it failed", "phase": _PHASES[kind]}
        for kind, name, message in _FAILED.findall(output)
    ]
    if status == 0 and passed:
        return {"verdict": "survived"}
    if status == 1 and failures:
        first = {"test": failures[0]["name"], "reason": failures[0]["message"]}
        return {"verdict": "killed", **first, "failures": failures}
    if status == 1 and passed:
        return {"verdict": "killed", "reason": "pytest failed after the last test"}
    return {"verdict": "crashed", "reason": f"pytest exited with status {status}"}
