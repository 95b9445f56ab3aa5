"""Pynguin as a peer, and what the two benchmarks that use it share."""

import re
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import psutil

from suitesmith.analysis.settings import StatsSettings
from suitesmith.analysis.stats.paired import estimate
from suitesmith.cache import cache_dir
from suitesmith.grade.repair.pruning import without_failures
from suitesmith.progress import say
from suitesmith.sandbox import run_command

PIN = "pynguin==0.48.0"
_GRACE = 60
"""Seconds beyond its search, for starting, making assertions and minimising."""


def interpreter():
    """The Python of Pynguin's own environment, which is made on first use."""
    home = cache_dir("peers", f"{PIN}-{sys.implementation.cache_tag}")
    python = home / "bin" / "python"
    if not (home / "ready").exists():
        say(f"installing {PIN}")
        venv.create(home, symlinks=True, clear=True)
        pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", PIN]
        subprocess.run(pip, check=True)
        (home / "ready").touch()
    return str(python)


def pynguin_suite(runner, task, seconds):
    """Pynguin's tests after `seconds` of search, less those that fail; empty if it wrote none."""
    hidden = task.function if task.function and task.function.startswith("_") else None
    shown = f"renamed{hidden}"  # Pynguin skips names that start with an underscore.
    with tempfile.TemporaryDirectory() as scratch:
        code = Path(scratch, "code")
        if task.project:
            shutil.copytree(Path(task.project.root, task.project.import_roots[0]), code)
        else:
            code.mkdir()
            source = re.sub(rf"\b{hidden}\b", shown, task.source) if hidden else task.source
            (code / task.path).write_text(source, encoding="utf-8")
        options = {
            "project-path": code,
            "module-name": task.module,
            "output-path": "out",
            "maximum-search-time": seconds,
            "maximum-mutation-time": seconds,
            "seed": 0,
        }
        python = interpreter()
        argv = [python, "-m", "pynguin", *(f"--{key}={value}" for key, value in options.items())]
        env = {"PYNGUIN_DANGER_AWARE": "1", "PYTHONHASHSEED": "0"}
        run_command(argv, cwd=Path(scratch), python=python, env=env, timeout=2 * seconds + _GRACE)
        suite = "".join(file.read_text("utf-8") for file in Path(scratch).glob("out/test_*.py"))
    suite = suite.replace(shown, hidden) if hidden else suite
    if suite and (run := runner.run_suite(task, suite)).failed:
        return without_failures(suite, run)
    return suite


def cpu_seconds():
    """Used so far by this process and all below it, whether they have ended or not."""
    me, total = psutil.Process(), 0.0
    for process in (me, *me.children(recursive=True)):
        try:
            total += sum(process.cpu_times()[:4])
        except psutil.NoSuchProcess:
            continue
    return total


def paired(first, second, families):
    """The mean of `first` less `second`, with its 95% interval from resampling the families."""
    gaps = [one - other for one, other in zip(first, second, strict=True)]
    found = estimate(gaps, families, StatsSettings())
    interval = "" if found.low is None else f" [{found.low:+.3f}, {found.high:+.3f}]"
    return f"{sum(gaps) / len(gaps):+.3f}{interval}"
