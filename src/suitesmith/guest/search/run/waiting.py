"""Detecting at once that code would block forever, as on an empty queue with no other thread.

The guard's timer would find that out too, but only after a quarter of a second each time.
"""

import selectors
import threading
from typing import Any

from .guard import WAITS, Guard

LONGEST_SLEEP = 0.02


def detect_endless_waits(guard: Guard) -> None:
    """Patch `Condition.wait`, which queues, events, semaphores and futures all use."""
    wait = threading.Condition.wait

    def checked_wait(condition: threading.Condition, timeout: float | None = None) -> bool:
        _check(guard, timeout)
        return wait(condition, timeout)

    threading.Condition.wait = checked_wait  # type: ignore[method-assign, assignment]


def new_event_loop(guard: Guard) -> Any:
    import asyncio  # Most modules never need it, and it is slow to import.

    class Selector(selectors.DefaultSelector):
        def select(self, timeout: float | None = None) -> Any:
            if not (ready := super().select(0)):
                _check(guard, timeout)
            return ready or super().select(timeout)

    return asyncio.SelectorEventLoop(Selector())


def _check(guard: Guard, timeout: float | None) -> None:
    is_long = timeout is None or timeout > LONGEST_SLEEP
    if guard.active and is_long and threading.active_count() == 1:
        guard.stop(WAITS)
