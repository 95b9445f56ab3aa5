"""Running plain pytest in a new process, for code that the worker has already imported itself."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence

ARGUMENTS = ("-m", "pytest", "-x", "-q", "-rfE", "--tb=no", "--color=no", "--rootdir=.")


def already_imported(targets: Iterable[str], import_roots: Sequence[str]) -> list[str]:
    """The targets in a package that pytest needs too, as when `pluggy` is the project."""
    loaded = sys.modules.keys() - sys.stdlib_module_names - {"__main__"}

    def package(path: str, root: str) -> str:
        return os.path.relpath(path, root).partition(os.sep)[0].removesuffix(".py")

    return [path for path in targets if any(package(path, root) in loaded for root in import_roots)]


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
