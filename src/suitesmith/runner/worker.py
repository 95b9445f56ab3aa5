"""The host's handle on a worker: a long-lived sandboxed pytest process that forks for each job."""

import contextlib
import json
import socket
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from suitesmith import guest
from suitesmith.errors import HarnessError, SetupError
from suitesmith.records.run import Ending
from suitesmith.records.task import Project
from suitesmith.runner.project import copy_project, data_folders, place_of_copy
from suitesmith.sandbox.box import Box, by_path
from suitesmith.sandbox.grants import Sandbox

_GUEST = Path(guest.__path__[0])
_PYTEST = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")


class WorkerSetup(NamedTuple):
    """The options that are fixed when a worker starts. A runner keeps one worker per setup."""

    project: Project | None
    hash_seed: int
    explain: bool
    """Whether pytest rewrites asserts, to explain their failures."""
    lend: tuple[str, ...]
    """Libraries to link in from our environment, for a project's environment that lacks them."""
    with_data: bool = False
    """Whether the project's data folders are copied, and not left empty."""


class Response(msgspec.Struct):
    ending: Ending | Literal["paused"]
    error: str | None
    frames: list[tuple[str, Any]]
    """The job's reports, as pairs of a kind and a value."""
    needs_restart: bool
    """Whether to replace the worker: the job left a process, or a change that can't be undone."""
    needs_data: bool = False
    """Whether the job must run again, since it used a data folder that was left empty."""

    def all(self, kind: str) -> list[Any]:
        return [value for name, value in self.frames if name == kind]


class Worker:
    def __init__(self, setup: WorkerSetup, sandbox: Sandbox) -> None:
        # Unlike a pipe, a socket can't be opened again through /proc.
        self._socket, theirs = socket.socketpair()
        self._replies = self._socket.makefile("rb")
        self._interrupted, self._is_confined = False, sandbox.enabled
        with theirs:
            self._box = Box(sandbox, pass_fds=[theirs.fileno()])
            try:
                self._start(setup, theirs.fileno())
            except BaseException:
                self.close()
                raise

    def _start(self, setup: WorkerSetup, descriptor: int) -> None:
        project, work, lent = setup.project, self._box.scratch / "work", self._box.folder / "lent"
        # An empty pytest.ini stops pytest's search for settings before it leaves the sandbox.
        empty_ini = (work if project else work.parent) / "pytest.ini"
        if project:
            work /= place_of_copy(project)
        work.mkdir(parents=True)
        empty_ini.write_text("[pytest]\n")
        originals, empty_folders = {}, []
        if project:
            # Only the sandbox keeps a test from changing the user's file through a link.
            options = {"with_data": setup.with_data, "links_large_files": self._is_confined}
            originals = copy_project(project, work, **options)
            empty_folders = [] if setup.with_data else data_folders(project)
        read = [str(_GUEST), *originals.values()]
        python = project.python if project else None
        if python:
            read += _lend((*_PYTEST, *setup.lend), lent)
        roots = project.import_roots if project else (".",)
        settings = {
            "descriptor": descriptor,
            "scratch": str(self._box.scratch),
            "originals": originals,
            "empty_folders": [str(work / folder) for folder in empty_folders],
            "lent": str(lent),
            "in_project": project is not None,
            "import_roots": [str(work / root) for root in roots],
            "explain": setup.explain,
        }
        (file := self._box.folder / "settings.json").write_text(json.dumps(settings))
        python = python or sys.executable
        self._box.start(
            [python, "-P", *by_path(_GUEST, "suitesmith.guest.worker.server", str(file))],
            cwd=work,
            python=python,
            env={"PYTHONHASHSEED": str(setup.hash_seed)},
            read=read,
            hidden=project.root if project else None,
        )

    def ask(self, job: Mapping[str, Any]) -> Response:
        try:
            self._socket.sendall(msgspec.json.encode(job) + b"\n")
            line = self._replies.readline()
        except ConnectionError:
            line = b""
        if not line and not self._interrupted:
            output = self._box.output.read(2**16) if self._box.wait(10) else b""
            self.close()
            message = (output or b"").decode(errors="replace").strip()[-2000:]
            if message:
                raise SetupError(f"the test process could not start:\n{message}")
        if not line:
            raise HarnessError("the test process died")
        reply = msgspec.json.decode(line, type=Response)
        for frame in iter(self._replies.readline, b"\n"):
            if not frame:
                raise HarnessError("the test process died")
            try:
                reply.frames.append(_decode(frame))
            except (ValueError, TypeError, RecursionError):
                reply.ending, reply.error = "crashed", "the tests tampered with their own report"
        if faults := reply.all("fault"):
            raise HarnessError(f"the harness failed inside the sandbox:\n{faults[0]}")
        return reply

    def interrupt(self) -> None:
        """From another thread, make `ask` fail now."""
        self._interrupted = True
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._replies.close()
        self._socket.close()
        self._box.close()


def _decode(frame: bytes) -> tuple[str, Any]:
    kind, value = json.loads(frame)  # Unlike msgspec, `json` takes NaN and huge integers.
    return kind, value


def _lend(modules: tuple[str, ...], folder: Path) -> list[str]:
    """Link our copies of `modules` into `folder`, for an environment that lacks its own."""
    folder.mkdir()
    originals = []
    for spec in filter(None, map(find_spec, modules)):
        original = Path(next(iter(spec.submodule_search_locations or [spec.origin or ""])))
        for part in (original, *original.parent.glob(f"{spec.name}-*.dist-info")):
            (folder / part.name).symlink_to(part)
            originals.append(str(part))
    return originals
