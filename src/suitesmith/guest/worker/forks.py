"""Running a function in a fork, within limits, and reading what it reports."""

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

_FINISHED, _PAUSED = "", "..."
"""The last message of a fork: it has finished, or it waits for the next request."""
_MAX_BYTES = 2**28
"""The most bytes that one fork may report, so that a flood can't exhaust our memory."""
_OUT_OF_TIME_STATUS = 128 + signal.SIGPROF
_POLL_SECONDS = 0.2
_EXIT_SECONDS = 0.5
_BUSY_SHARE = 0.03
"""A fork counts as idle while it uses less than this share of a core."""
_BUSY_TIME_FACTOR = 6
"""A fork that is using the CPU gets this many times its wall-clock limit, for busy machines."""

# Keep our own references, since tests may mock these functions or freeze the clock.
_read, _write, _exit, _getpid = os.read, os.write, os._exit, os.getpid
_set_timer, _get_timer, _read_clock = signal.setitimer, signal.getitimer, time.clock_gettime
_decode = json.JSONDecoder().decode
_encode = json.JSONEncoder(ensure_ascii=False).encode
_live_builtins = vars(builtins)
_BUILTINS = {name: value for name, value in _live_builtins.items() if callable(value)}

private: list[int] = []
"""File descriptors that each new fork closes."""


def clock() -> float:
    return _read_clock(time.CLOCK_MONOTONIC)


class ForkOutcome(NamedTuple):
    ending: str
    """`finished`, `paused`, `timed_out` or `crashed`."""
    error: str | None
    frames: list[bytes]
    """The reports, each a JSON-encoded `[kind, value]`."""


class Channel:
    """A fork's end of the pipes to its parent."""

    def __init__(self, source: int, sink: int, mark: bytes) -> None:
        self._source, self._sink, self._mark, self._owner = source, sink, mark, _getpid()

    def report(self, kind: str, value: Any) -> None:
        self._exit_if_child()
        self._send(_encode((kind, value)))

    def emit(self, event: Any) -> None:
        """Report an event. Unlike `report`, this also works in a child that the caller forked."""
        self._send(_encode(("event", event)))

    def pause(self) -> dict[str, Any]:
        """Tell the parent that this fork is paused, and return the parent's next request."""
        self._exit_if_child()
        self._send(_PAUSED)
        line = b""
        while not line.endswith(b"\n"):
            line += _read(self._source, 2**16) or _exit(0)
        return dict(_decode(line.decode()))

    def adopt(self, other: "Channel") -> "Channel":
        """In a nested fork, redirect this channel's reports to `other`, the new fork's channel."""
        vars(self).update(vars(other))
        return self

    def finish(self, work: Callable[[], object]) -> NoReturn:
        """Run `work`, tell the parent that we are done, and exit without unwinding the stack."""
        try:
            try:
                work()
            except (MemoryError, RecursionError, OSError, KeyboardInterrupt, SystemExit):
                raise  # The code under test can cause these anywhere, so count them as crashes.
            except BaseException:
                if not _BUILTINS.items() <= _live_builtins.items():
                    raise  # The code under test replaced a built-in, so this is a crash too.
                self.report("fault", traceback.format_exc())
            self._exit_if_child()
            self._send(_FINISHED)
        finally:
            _exit(1)

    def _exit_if_child(self) -> None:
        if _getpid() != self._owner:  # The code under test forked, and this is its child.
            _exit(0)

    def _send(self, frame: str) -> None:
        data = memoryview(b"\n" + self._mark + frame.encode(errors="replace") + b"\n")
        while data:
            data = data[_write(self._sink, data) :]


def limit_cpu(seconds: float) -> None:
    """End this process after `seconds` more of processor time, even inside native code."""
    _set_timer(signal.ITIMER_PROF, seconds)


def extend_cpu(seconds: float) -> None:
    limit_cpu(_get_timer(signal.ITIMER_PROF)[0] + seconds)


def out_of_time() -> NoReturn:
    _exit(_OUT_OF_TIME_STATUS)


def in_fork(work: Callable[[Channel], object], seconds: float) -> ForkOutcome:
    """Run `work` in a fork for up to `seconds`, and return what it reported."""
    side = fork(seconds)
    if isinstance(side, Channel):
        side.finish(partial(work, side))
    return side.listen(seconds)


def fork(cpu_seconds: float) -> "Channel | Fork":
    """Return a `Channel` in the child, which must `finish` it, and a `Fork` in the parent."""
    # Only lines that start with this random prefix count, so stray writes corrupt nothing.
    mark = os.urandom(8).hex().encode()
    (reports, sink), (source, requests) = os.pipe(), os.pipe()
    child = os.fork()
    if child == 0:
        os.setpgid(0, 0)
        for descriptor in (reports, requests, *private):
            os.close(descriptor)
        private[:] = [source, sink]
        limit_cpu(cpu_seconds)
        return Channel(source, sink, mark)
    os.close(source)
    os.close(sink)
    with contextlib.suppress(OSError):
        os.setpgid(child, child)
    return Fork(child, reports, requests, mark)


class Fork:
    """A parent's handle on its fork."""

    def __init__(self, child: int, reports: int, requests: int, mark: bytes) -> None:
        self._child, self._reports, self._requests, self._mark = child, reports, requests, mark
        self._status: int | None = None

    def resume(self, request: bytes) -> None:
        """Send a paused fork its next request, as one line of JSON."""
        data = memoryview(request)
        with contextlib.suppress(BrokenPipeError):  # `listen` will report how the fork died.
            while data:
                data = data[os.write(self._requests, data) :]

    def send_signal(self, number: int) -> None:
        with contextlib.suppress(OSError):
            os.kill(self._child, number)

    def listen(
        self,
        seconds: float,
        *,
        per_report: bool = False,
        on_idle: Callable[[], None] = lambda: None,
    ) -> ForkOutcome:
        """Read reports for up to `seconds`: in total or, with `per_report`, between two reports.

        Unless the fork pauses, it is killed afterwards. While it is idle, `on_idle` is called a few
        times a second.
        """
        output, in_time = self._read_output(seconds, per_report, on_idle)
        mark = self._mark
        frames = [line[len(mark) :] for line in output.split(b"\n")[:-1] if line.startswith(mark)]
        if frames[-1:] == [_PAUSED.encode()]:
            return ForkOutcome("paused", None, frames[:-1])
        status = self.end()
        if frames[-1:] == [_FINISHED.encode()]:
            return ForkOutcome("finished", None, frames[:-1])
        if (
            not in_time
            or -status in (signal.SIGPROF, signal.SIGXCPU)
            or status == _OUT_OF_TIME_STATUS
        ):
            return ForkOutcome("timed_out", None, frames)
        if status < 0:
            return ForkOutcome("crashed", f"the process died: {signal.strsignal(-status)}", frames)
        return ForkOutcome("crashed", f"the process exited with status {status}", frames)

    def end(self) -> int:
        """Kill the fork and its process group. Returns its exit status."""
        os.close(self._reports)
        os.close(self._requests)
        with contextlib.suppress(OSError):
            os.killpg(self._child, signal.SIGKILL)
        if self._status is None:
            self.send_signal(signal.SIGKILL)
            self._status = os.waitpid(self._child, 0)[1]
        return os.waitstatus_to_exitcode(self._status)

    def _has_exited(self) -> bool:
        if self._status is None and (found := os.waitpid(self._child, os.WNOHANG))[0]:
            self._status = found[1]
        return self._status is not None

    def _await_exit(self) -> None:
        """Wait briefly for the exit status, which arrives a moment after the pipe closes."""
        deadline = clock() + _EXIT_SECONDS
        while not self._has_exited() and clock() < deadline:
            select.select([], [], [], 0.001)

    def _read_output(
        self, seconds: float, per_report: bool, on_idle: Callable[[], None]
    ) -> tuple[bytes, bool]:
        """Return the fork's output, and whether it finished or paused within the time limit."""
        output = bytearray()
        ends = tuple(b"\n%b%b\n" % (self._mark, end.encode()) for end in (_FINISHED, _PAUSED))
        waiting = select.poll()
        waiting.register(self._reports, select.POLLIN)
        began = polled = clock()
        used = 0.0
        while len(output) < _MAX_BYTES and not output.endswith(ends):
            if waiting.poll(_POLL_SECONDS * 1000):
                if not (chunk := _read(self._reports, 2**16)):
                    self._await_exit()
                    break
                output += chunk
                if per_report and self._mark in chunk:
                    began = clock()
            elif self._has_exited():  # A child of the fork still holds the pipe open.
                break
            if (now := clock()) - polled >= _POLL_SECONDS:
                before, used = used, _cpu_seconds(self._child)
                working = used - before > _BUSY_SHARE * (now - polled)
                if now - began > seconds * (_BUSY_TIME_FACTOR if working else 1):
                    return bytes(output), False
                if not working:
                    on_idle()
                polled = now
        return bytes(output), True


def _cpu_seconds(process: int) -> float:
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            return _read_clock(~process << 3 | 2)  # CPU clock id: see clock_getcpuclockid(3).
    return 0.0
