import json
import shutil
import sys
from pathlib import Path

import pytest

from suitesmith.records.mutant import Verdict
from suitesmith.sandbox import run_command

# Each mutant is saved in a fresh copy of the project, where `pytest -x` runs as it always does. A
# fork spares only the importing of pytest.
PLAIN_PYTEST = """
import json, os, shutil, signal, sys, pytest, _pytest.config, pytest_asyncio.plugin

for name in _pytest.config.default_plugins:
    __import__(f"_pytest.{name}")
statuses = []
for number, text in enumerate(json.load(open("mutants.json"))):
    copy = os.path.abspath(shutil.copytree("project", f"copy{number}"))
    with open(f"{copy}/m.py", "w") as file:
        file.write(text)
    if not (child := os.fork()):
        os.chdir(copy)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.environ["PYTHONPATH"] = sys.path[0] = copy
        signal.setitimer(signal.ITIMER_PROF, 1.5)
        plugins = [pytest_asyncio.plugin] if "async " in text else []
        os._exit(10 + pytest.main(["-x", "--tb=no"], plugins))
    statuses.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
print(json.dumps(statuses))
"""
VERDICTS = {10: Verdict.SURVIVED, 11: Verdict.KILLED, -27: Verdict.TIMED_OUT}


@pytest.fixture
def plain_verdicts(tmp_path_factory):
    """What plain pytest says of each mutant of a small project's `m.py`."""

    def judge(task, mutants):
        folder = tmp_path_factory.mktemp("plain")
        shutil.copytree(task.project.root, folder / "project")
        Path(folder, "mutants.json").write_text(json.dumps([m.apply(task.source) for m in mutants]))
        env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONHASHSEED": "0"}
        command = [sys.executable, "-c", PLAIN_PYTEST]
        run = run_command(command, cwd=folder, python=sys.executable, env=env, timeout=600)
        assert run.status == 0, run.output
        statuses = json.loads(run.output.splitlines()[-1])
        return [VERDICTS.get(status, Verdict.CRASHED) for status in statuses]

    return judge
