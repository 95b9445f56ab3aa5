"""Spreading jobs over processes, each with a runner of its own."""

import contextlib
import itertools
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from suitesmith.errors import HarnessError, SuitesmithError
from suitesmith.runner.runner import Runner
from suitesmith.sandbox.grants import Sandbox

Item = TypeVar("Item")
Result = TypeVar("Result")

Each = Callable[[Callable[[Runner, Any], Any], Iterable[Any]], Iterator[Any]]
"""An executor, such as `run_each`: it yields `job(runner, item)` for every item, in order."""

_MAX_QUEUED_RESULTS = 64
"""How many results per worker may queue behind a slow job. The limit bounds memory."""
_CLEANUP_SECONDS = 3


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_each(
    job: Callable[[Runner, Item], Result],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    sandbox: Sandbox = Sandbox(),
) -> Iterator[Result]:
    """Yield `job(runner, item)` for each item, in order. All three must be picklable."""
    items = iter(items)
    first = list(itertools.islice(items, workers or cores()))
    items = itertools.chain(first, items)
    if len(first) <= 1:
        with Runner(sandbox) as runner:
            yield from (job(runner, item) for item in items)
        return
    # A fork saves importing everything again, but is safe only in a single-threaded process.
    can_fork = sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    context: Any = multiprocessing.get_context("fork" if can_fork else "spawn")
    processes: dict[Connection, Any] = {}
    try:
        for _ in first:
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, job, sandbox))
            process.start()
            theirs.close()
            processes[ours] = process
        yield from _distribute(items, list(processes))
        for connection in processes:
            connection.send(())
    except BaseException:
        for process in processes.values():
            process.terminate()
        raise
    finally:
        for connection, process in processes.items():
            process.join(_CLEANUP_SECONDS)
            process.kill()  # SIGTERM can be missed by a process that is about to block.
            process.join()
            connection.close()


def _distribute(items: Iterator[Any], idle: list[Connection]) -> Iterator[Any]:
    """Send each item to an idle process, and yield the results in the order of the items."""
    window = _MAX_QUEUED_RESULTS * len(idle)
    busy: dict[Connection, int] = {}
    done: dict[int, tuple[Any, BaseException | None]] = {}
    sent = due = 0
    while True:
        for item in itertools.islice(items, min(len(idle), due + window - sent)):
            connection = idle.pop()
            connection.send((item,))
            busy[connection], sent = sent, sent + 1
        if due in done:
            result, error = done.pop(due)
            if error is not None:
                raise error
            due += 1
            yield result
            continue
        if not busy:
            return
        for connection in set(busy).intersection(wait(list(busy))):
            try:
                done[busy.pop(connection)] = connection.recv()
            except (EOFError, ConnectionError):
                raise HarnessError("a worker process died; is memory short?") from None
            idle.append(connection)


def _serve(connection: Connection, job: Callable[[Runner, Any], Any], sandbox: Sandbox) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with Runner(sandbox) as runner, contextlib.suppress(EOFError, BrokenPipeError):
        for (item,) in iter(connection.recv, ()):
            try:
                outcome: tuple[Any, BaseException | None] = job(runner, item), None
            except SuitesmithError as error:
                outcome = None, error
            except Exception as error:
                error.add_note(traceback.format_exc())
                outcome = None, error
            connection.send(outcome)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)  # Each sandbox's warden process notices, and cleans up.
