"""Running a function in a fork, within limits, and hearing what it reports."""

import builtins
import contextlib
import json
import os
import select
import signal
import sys
import time
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, NoReturn

_MAX_BYTES = 2**28
"""Of reports from one fork, so that a flood can't exhaust our memory."""
_GLANCE_SECONDS = 0.5
_BUSY_SHARE = 0.03
_PATIENCE = 6
"""A fork that is working may take this many times its limit by the clock, on a busy machine."""

# Tests may patch or freeze these.
_write, _exit, _getpid, _set_timer = os.write, os._exit, os.getpid, signal.setitimer
clock = time.monotonic
_encode = json.JSONEncoder(ensure_ascii=False).encode
_live_builtins = vars(builtins)
_BUILTINS = {name: value for name, value in _live_builtins.items() if callable(value)}

private: list[int] = []
"""Descriptors that no fork may keep."""


class Outcome(NamedTuple):
    ending: str
    error: str | None
    frames: list[bytes]
    """Each is the JSON of a kind and a value."""


class Channel:
    """A fork's line to its parent."""

    def __init__(self, sink: int, mark: bytes) -> None:
        self._sink, self._mark, self._owner = sink, mark, _getpid()

    def report(self, kind: str, value: Any) -> None:
        self._leave_if_stray()
        self._send(_encode((kind, value)))

    def emit(self, event: Any) -> None:
        """Report for a plugin or a probe, which may do so from forks of its own."""
        self._send(_encode(("event", event)))

    def adopt(self, other: "Channel") -> "Channel":
        """In a fork of a fork, send this channel's reports down the new one."""
        vars(self).update(vars(other))
        return self

    def finish(self, work: Callable[[], object]) -> NoReturn:
        """Do `work` and end the process, however deep inside pytest this is called."""
        try:
            try:
                work()
            except (MemoryError, RecursionError, OSError, KeyboardInterrupt, SystemExit):
                raise  # The code under test can cause these anywhere: they are crashes.
            except BaseException:
                if not _BUILTINS.items() <= _live_builtins.items():
                    raise  # It has replaced one of Python's own functions.
                self.report("fault", traceback.format_exc())
            self._leave_if_stray()
            self._send("")
        finally:
            _exit(1)

    def _leave_if_stray(self) -> None:
        if _getpid() != self._owner:  # A fork that the code under test made has wandered here.
            _exit(0)

    def _send(self, frame: str) -> None:
        data = memoryview(b"\n" + self._mark + frame.encode(errors="replace") + b"\n")
        while data:
            data = data[_write(self._sink, data) :]


def limit_cpu(seconds: float) -> None:
    """End this process after `seconds` more of processor time, even inside native code."""
    _set_timer(signal.ITIMER_PROF, seconds)


def out_of_time() -> NoReturn:
    _exit(128 + signal.SIGPROF)


def in_fork(work: Callable[[Channel], object], seconds: float, *, each: bool = False) -> Outcome:
    """Run `work` for up to `seconds`: in all or, with `each`, from one report to the next."""
    found = split(seconds, each=each)
    if isinstance(found, Channel):
        found.finish(partial(work, found))
    return found


def split(seconds: float, *, each: bool = False) -> Channel | Outcome:
    """Fork. The fork gets a channel, which it must `finish`; the parent waits for the outcome."""
    # Only lines that start with the mark count, so stray writes to the pipe corrupt nothing.
    mark = os.urandom(8).hex().encode()
    source, sink = os.pipe()
    child = os.fork()
    if child == 0:
        os.setpgid(0, 0)
        for descriptor in (source, *private):
            os.close(descriptor)
        private[:] = [sink]
        limit_cpu(seconds)
        return Channel(sink, mark)
    os.close(sink)
    with contextlib.suppress(OSError):
        os.setpgid(child, child)
    try:
        heard, in_time = _listen(source, child, mark, seconds, each)
    finally:
        os.close(source)
        for end in (os.killpg, os.kill):
            with contextlib.suppress(OSError):
                end(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    frames = [line[len(mark) :] for line in heard.split(b"\n")[:-1] if line.startswith(mark)]
    if frames[-1:] == [b""]:
        return Outcome("finished", None, frames[:-1])
    if not in_time or status in (-signal.SIGPROF, 128 + signal.SIGPROF):
        return Outcome("timed_out", None, frames)
    how = f"exited with status {status}" if status >= 0 else f"died: {signal.strsignal(-status)}"
    return Outcome("crashed", f"the process {how}", frames)


def _listen(source: int, child: int, mark: bytes, seconds: float, each: bool) -> tuple[bytes, bool]:
    """What the fork wrote, and whether it stopped in time."""
    heard, last_word = bytearray(), b"\n" + mark + b"\n"
    waiting = select.poll()
    waiting.register(source, select.POLLIN)
    began = glanced = clock()
    used = 0.0
    while len(heard) < _MAX_BYTES and not heard.endswith(last_word):
        if waiting.poll(_GLANCE_SECONDS * 1000):
            if not (chunk := os.read(source, 2**16)):
                _await_exit(child)
                break
            heard += chunk
            if each and mark in chunk:
                began = clock()
        elif _has_exited(child):  # Something that it started holds the pipe open.
            break
        if (now := clock()) - glanced >= _GLANCE_SECONDS:
            before, used = used, _cpu_seconds(child)
            working = used - before > _BUSY_SHARE * (now - glanced)
            if now - began > seconds * (_PATIENCE if working else 1):
                return bytes(heard), False
            glanced = now
    return bytes(heard), True


def _has_exited(child: int) -> bool:
    if not hasattr(os, "waitid"):
        return False
    return os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def _await_exit(child: int) -> None:
    """The pipe closes a moment before the exit status is there."""
    deadline = clock() + _GLANCE_SECONDS
    while not _has_exited(child) and clock() < deadline:
        select.select([], [], [], 0.001)


def _cpu_seconds(process: int) -> float:
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            return time.clock_gettime(~process << 3 | 2)  # As clock_getcpuclockid(3) makes it.
    return 0.0
