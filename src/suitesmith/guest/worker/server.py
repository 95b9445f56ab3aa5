"""The warm worker. It runs no code under test itself: each job gets a fork."""

import gc
import importlib.metadata
import json
import os
import sys
from functools import partial
from typing import Any, NoReturn

from . import forks
from .preload import preload
from .scratch import Snapshot
from .target import encoded, precompile

_SPARE_SECONDS = 30
"""A judge bounds each of its forks itself, and speaks up between them."""


def main(path: str) -> NoReturn:
    with open(path, "rb") as file:
        settings = json.load(file)
    sys.argv[:] = ["pytest"]
    sys.path.append(settings["lent"])
    gc.disable()  # Nothing that start-up makes is garbage.
    from .session import Session

    session = Session(explain=settings["explain"])
    if settings["in_project"]:
        # A project's own settings and conftest.py may import its code, so they load in the fork.
        # To explain failures, pytest must rewrite the plugins as it imports them itself.
        preload(_plugins(installed=not settings["explain"]), settings["import_roots"])
        _serve(settings, session)
    session.preload(partial(_serve, settings, session))


def _plugins(*, installed: bool) -> list[str]:
    from _pytest.config import default_plugins

    others = importlib.metadata.entry_points(group="pytest11") if installed else ()
    return [*(f"_pytest.{name}" for name in default_plugins), *(other.module for other in others)]


def _serve(settings: dict[str, Any], session: Any) -> NoReturn:
    from .jobs import Job

    descriptor = settings["descriptor"]
    forks.private.append(descriptor)
    os.set_inheritable(descriptor, False)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
    snapshot = Snapshot(settings["scratch"], settings["originals"])

    def work(request: dict[str, Any], channel: forks.Channel) -> None:
        Job(request, session, snapshot, channel).do(settings["import_roots"])

    gc.freeze()  # A fork's collector then leaves our pages shared.
    gc.enable()
    with open(descriptor, "rb") as requests, open(descriptor, "wb", closefd=False) as replies:
        for line in requests:
            request = json.loads(line)
            precompile(request.get("imported", ()))
            snapshot.write(os.path.abspath(request["path"]), encoded(request["source"]))
            if request["suite"] is not None:
                snapshot.write(os.path.abspath(request["suite_path"]), encoded(request["suite"]))
            each = "charges" in request
            seconds = _SPARE_SECONDS + 8 * request["timeout"] if each else request["timeout"]
            outcome = forks.in_fork(partial(work, request), seconds, each=each)
            spoiled = _has_strays() or not snapshot.restore()
            reply = outcome._asdict() | {"frames": [], "spoiled": spoiled}
            replies.write(b"\n".join([json.dumps(reply).encode(), *outcome.frames, b"\n"]))
            replies.flush()
    os._exit(0)


def _has_strays() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True
