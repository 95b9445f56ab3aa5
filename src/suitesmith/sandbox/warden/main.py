"""The warden's main loop: start the command, supervise it, and clean up."""

import contextlib
import json
import os
import resource
import select
import shutil
import signal
import socket
import sys
import time
from typing import NoReturn

from . import LaunchSpec
from .process_tree import ProcessTree

if sys.platform == "linux":
    from .linux import confine as system
else:
    from . import seatbelt as system

_MAX_FILE_BYTES = 2**30  # A runaway writer must not fill the disk.
_WATCH_SECONDS = 1.0 if sys.platform == "linux" else 0.25  # Linux also enforces RLIMIT_DATA.
_LIFELINE = 0
"""Standard input carries the `LaunchSpec`. More input, or EOF, means that the host is done."""


def main(folder: str) -> NoReturn:
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(1))
    status = 1
    try:
        if line := sys.stdin.buffer.readline().strip():  # Empty if the host gave up first.
            status = _supervise(json.loads(line))
    except OSError as error:
        print(error, file=sys.stderr, flush=True)
    finally:
        _remove(folder)
    os._exit(status)


def _supervise(spec: LaunchSpec) -> int:
    system.adopt_orphans()
    ours, theirs = socket.socketpair()
    child = os.fork()
    if child == 0:
        _become_command(spec, theirs)
    theirs.close()
    process_tree = ProcessTree(child, spec["memory_bytes"])
    try:
        broker = system.broker(ours, spec, process_tree)
        woken, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        watched = select.poll()
        for descriptor in (_LIFELINE, woken, *([broker.fileno()] if broker else [])):
            watched.register(descriptor, select.POLLIN)
        due = time.monotonic() + _WATCH_SECONDS
        while (status := process_tree.status()) is None:
            for descriptor, event in watched.poll(_WATCH_SECONDS * 1000):
                if descriptor == _LIFELINE:
                    return 1
                if descriptor == woken:
                    os.read(woken, 4096)
                elif broker and event & select.POLLIN:
                    broker.answer()
            if time.monotonic() > due:
                process_tree.watch()
                due = time.monotonic() + _WATCH_SECONDS
        return status
    finally:
        process_tree.end()


def _become_command(spec: LaunchSpec, warden: socket.socket) -> NoReturn:
    original_stderr = os.dup(2)
    try:
        os.setsid()  # Nothing confined can then join the warden's process group.
        os.chdir(spec["cwd"])
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(1, 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        _lower_limit(resource.RLIMIT_FSIZE, _MAX_FILE_BYTES)
        # macOS refuses or ignores RLIMIT_DATA, so `ProcessTree.watch` limits memory there.
        if sys.platform == "linux":
            _lower_limit(resource.RLIMIT_DATA, spec["memory_bytes"])
        argv = system.enter(spec, warden)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        try:
            os.execvpe(argv[0], argv, spec["env"])
        except OSError as error:
            problem = f"cannot run {argv[0]}: {error.strerror}"
    except Exception as error:
        problem = (
            f"code cannot be confined on this machine: {error}. "
            "To run it unconfined, which is safe only if you trust it, pass --no-sandbox."
        )
    os.write(original_stderr, problem.encode(errors="replace"))
    os._exit(1)


def _lower_limit(kind: int, limit: int) -> None:
    hard = resource.getrlimit(kind)[1]
    if hard == resource.RLIM_INFINITY or limit < hard:
        resource.setrlimit(kind, (limit, limit))


def _remove(folder: str) -> None:
    with contextlib.suppress(OSError, RecursionError):
        shutil.rmtree(folder)
    if os.path.exists(folder):  # Tests may leave unwritable or very deep folders.
        script = 'chmod -R u+rwx "$0"; rm -rf "$0"'
        os.spawnv(os.P_WAIT, "/bin/sh", ["sh", "-c", script, folder])
