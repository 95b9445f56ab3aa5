"""For code that the worker has already imported itself: a new import, or a new process."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence

ARGUMENTS = ("-m", "pytest", "-x", "-q", "-rfE", "--tb=no", "--color=no", "--rootdir=.")


def already_imported(targets: Iterable[str], import_roots: Sequence[str]) -> list[str]:
    """The targets in a package that pytest needs too, as when `pluggy` is the project."""
    return [path for path in targets if _loaded_packages(path, import_roots)]


def forget_imports(targets: Iterable[str], import_roots: Sequence[str]) -> None:
    """Have tests import those packages anew, from the project. pytest keeps its own copy."""
    packages = {name for path in targets for name in _loaded_packages(path, import_roots)}
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        del sys.modules[name]


def _loaded_packages(path: str, import_roots: Sequence[str]) -> set[str]:
    """The top-level names of the file at `path` that a library has taken."""
    tops = (os.path.relpath(path, root).partition(os.sep)[0] for root in import_roots)
    names = {top.removesuffix(".py") for top in tops} - sys.stdlib_module_names - {"__main__"}
    return names & sys.modules.keys()


def run_pytest(tests: Sequence[str]) -> dict[str, str]:
    command = [sys.executable, "-P", *ARGUMENTS, *tests]
    run = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return result_of(run.returncode, run.stdout)


def result_of(status: int, output: str) -> dict[str, str]:
    """The verdict in pytest's output, with the killing test and its message."""
    if status == 0 and re.search(r"\d+ (passed|skipped|xfailed|xpassed)|\[100%\]", output):
        return {"verdict": "survived"}
    failed = re.search(r"(?m)^(?:SUB)?(?:FAILED|ERROR)\b.*? (\S+::.*?)(?: - (.*))?$", output)
    if status == 1 and failed:
        return {"verdict": "killed", "test": failed[1], "reason": failed[2] or "it failed"}
    return {"verdict": "crashed", "reason": f"pytest exited with status {status}"}
