import os
import sys
from textwrap import dedent

import pytest

from suitesmith.sandbox import Sandbox, run_command

_REPORT_THE_ERROR = """\
import errno, os, socket, subprocess, sys
if __name__ == "__main__":
    sys.excepthook = lambda kind, error, _: print(
        errno.errorcode.get(getattr(error, "errno", 0)) or repr(error)
    )
"""


@pytest.fixture(params=[None, 4, 1] if sys.platform == "linux" else [None], ids="abi-{}".format)
def landlock(request, tmp_path_factory, monkeypatch):
    """Make the warden use no more of Landlock than Ubuntu 24.04 or 22.04 has."""
    if abi := request.param:
        folder = tmp_path_factory.mktemp("kernel")
        (folder / "sitecustomize.py").write_text(
            "from landlockpy import _syscall as calls\n"
            f"calls.abi_version = lambda real=calls.abi_version: min(real(), {abi})\n"
        )
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    return request.param


@pytest.fixture
def confined(tmp_path_factory):
    """Run a script in the sandbox. Returns what it printed, then the name of any error number."""

    def run(code, **grants):
        folder = tmp_path_factory.mktemp("w")
        (folder / "script.py").write_text(_REPORT_THE_ERROR + dedent(code))
        command = [sys.executable, "-S", "script.py"]
        finished = run_command(command, cwd=folder, sandbox=Sandbox(**grants))
        assert finished.status is not None, "it ran out of time"
        return finished.output.strip()

    return run
