"""The worker's main loop. It runs no code under test itself: each job gets a fork."""

import contextlib
import gc
import importlib.metadata
import json
import os
import re
import sys
from functools import partial
from typing import Any, NoReturn

from .. import account
from . import forks
from .checkout import check_out
from .compiling import precompile
from .loading import edited, encoded
from .preload import preload
from .scratch import Snapshot

_OLDEST_PYTEST, _OLDEST_PLUGGY = (7, 4), (1, 2)
_EXTRA_SECONDS, _TRIAL_TIME_FACTOR = 30, 8
"""A job that judges mutants limits each one itself. These set a backstop in case that fails."""


def main(path: str) -> NoReturn:
    account.install_fake_user()
    with open(path, "rb") as file:
        settings = json.load(file)
    sys.argv[:] = ["pytest"]
    sys.path.append(settings["lent"])
    gc.disable()  # Start-up makes no garbage, so collecting would only waste time.
    _require_recent_pytest()
    from .session import Session

    session = Session(explain=settings["explain"])
    if settings["in_project"]:
        # A project's settings and conftest.py may import its code, so they load in the fork. With
        # `explain`, pytest must import installed plugins itself, to rewrite their asserts.
        preload(_plugins(installed=not settings["explain"]), settings["import_roots"])
        _serve(settings, session)
    session.preload(partial(_serve, settings, session))


def _require_recent_pytest() -> None:
    import pluggy
    import pytest

    for library, oldest in ((pytest, _OLDEST_PYTEST), (pluggy, _OLDEST_PLUGGY)):
        version = getattr(library, "__version__", "0")
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < oldest:
            name, needed = library.__name__, ".".join(map(str, oldest))
            sys.exit(
                f"the project's environment has {name} {version}, and suitesmith needs {needed} or "
                f"later. Upgrade it there: pip install --upgrade {name}"
            )


def _plugins(*, installed: bool) -> list[str]:
    from _pytest.config import default_plugins

    others = importlib.metadata.entry_points(group="pytest11") if installed else ()
    return [*(f"_pytest.{name}" for name in default_plugins), *(other.module for other in others)]


def _serve(settings: dict[str, Any], session: Any) -> NoReturn:
    importlib.import_module(".jobs", __package__)  # Once, and not in each fork.
    descriptor = settings["descriptor"]
    forks.private.append(descriptor)
    os.set_inheritable(descriptor, False)
    devnull = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(devnull, stream)
    server = _JobServer(settings, session)
    gc.freeze()  # Keeps a fork's garbage collector from copying the pages that it shares with us.
    gc.enable()
    with open(descriptor, "rb") as requests, open(descriptor, "wb", closefd=False) as replies:
        for line in requests:
            try:
                outcome, needs_restart = server.answer(line)
            except OSError as error:  # Such as a full disk while writing a mutant.
                fault = json.dumps(("fault", str(error))).encode()
                outcome, needs_restart = forks.ForkOutcome("crashed", None, [fault]), True
            reply = outcome._asdict() | {"frames": [], "needs_restart": needs_restart}
            reply["needs_data"] = server.data.is_needed
            replies.write(b"\n".join([json.dumps(reply).encode(), *outcome.frames, b"\n"]))
            replies.flush()
    os._exit(0)


class _JobServer:
    """Starts jobs, passes requests to one that has paused, and restores the scratch folder."""

    def __init__(self, settings: dict[str, Any], session: Any) -> None:
        from .data_watch import DataWatch  # It imports pytest, whose version is checked first.

        self._import_roots, self._session = settings["import_roots"], session
        self._disk = Snapshot(settings["scratch"], settings["originals"])
        self._work, self._folder = os.getcwd(), os.stat(os.curdir)
        self.data = DataWatch(settings["empty_folders"])
        session.plugins.append(self.data)
        self._at_pause: Snapshot | None = None
        self._job: dict[str, Any] = {}
        self._fork: forks.Fork
        self._compiled: list[str] = []
        """The files that the last job had to compile."""

    def answer(self, line: bytes) -> tuple[forks.ForkOutcome, bool]:
        """Handle a request. Returns its outcome, and whether this worker must be replaced."""
        request = json.loads(line)
        if request["kind"] == "trial":
            outcome = self._trial(request, line)
        elif request["kind"] in ("advance", "resume"):
            self._at_pause = None
            self._fork.resume(line)
            outcome = self._fork.listen(self._job["timeout"])
        elif request["kind"] == "stop":
            self._fork.end()
            outcome = forks.ForkOutcome("finished", None, [])
        else:
            outcome = self._start(request)
        if self.data.is_needed:
            return forks.ForkOutcome("finished", None, []), True
        for frame in outcome.frames:
            if request["kind"] != "trial" and frame.startswith(b'["compiled",'):
                with contextlib.suppress(ValueError, TypeError):
                    self._compiled += map(str, json.loads(frame)[1])
        if outcome.ending == "paused":
            return outcome, False
        return outcome, _has_leftover_processes() or not self._restore(self._disk)

    def _restore(self, disk: Snapshot) -> bool:
        """Restore `disk`. False if that fails, or if a test deleted our working folder."""
        return disk.restore() and os.path.samestat(self._folder, os.stat(self._work))

    def _start(self, job: dict[str, Any]) -> forks.ForkOutcome:
        from .jobs import JobHandler, bounded_files

        self._job, self._at_pause = job, None
        check_out(job.get("checkout", {}))
        files = job["sources"] | job.get("files", {})
        if job["suite"] is not None:
            files[job["suite_path"]] = job["suite"]
        for path, text in files.items():
            self._disk.write(os.path.abspath(path), encoded(text))
        # Precompile a file that the job writes only if a passing baseline imported it.
        written = set(map(os.path.abspath, files))
        earlier = (path for path in self._compiled if path not in written)
        precompile([*earlier, *job.get("imported", ())], bounded_files(job))
        self._compiled.clear()
        side = forks.fork(job["timeout"])
        if isinstance(side, forks.Channel):
            self.data.start()
            side.finish(
                partial(JobHandler(job, self._session, self._disk, side).do, self._import_roots)
            )
        self._fork = side
        if job["kind"] == "direct":
            return side.listen(_EXTRA_SECONDS + job["timeout"], per_report=True)
        return side.listen(job["timeout"])

    def _trial(self, request: dict[str, Any], line: bytes) -> forks.ForkOutcome:
        job = self._job
        disk = self._at_pause = self._at_pause or self._disk.retake()
        if job["suite"] is None:
            for path, text in edited(job["sources"], request["edits"]).items():
                disk.write(os.path.abspath(path), encoded(text))
        self._fork.resume(line)
        outcome = self._fork.listen(_EXTRA_SECONDS + _TRIAL_TIME_FACTOR * job["timeout"])
        if outcome.ending == "paused" and not self._restore(disk):
            self._fork.end()
            return outcome._replace(ending="finished")
        return outcome


def _has_leftover_processes() -> bool:
    """Reap the processes that a job left behind, and return whether any is still running."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True
