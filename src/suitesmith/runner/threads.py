"""Driving several workers at once. The threads only wait; the work is in other processes."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")


def drain(items: deque[T]) -> Iterator[T]:
    """Take items from the left until none is left. Several threads may drain one deque."""
    while True:
        try:
            item = items.popleft()
        except IndexError:
            return
        yield item


def interleave(sources: Sequence[Iterator[T]], interrupt: Callable[[], None]) -> Iterator[T]:
    """Yield the items of all `sources` as they arrive, reading each source in its own thread.

    After an error, or if the caller stops early, `interrupt` must make every source end.
    """
    if len(sources) == 1:
        yield from sources[0]
        return
    arrived: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()

    def read(source: Iterator[T]) -> None:
        try:
            for item in source:
                arrived.put(("item", item))
            arrived.put(("end", None))
        except BaseException as error:
            arrived.put(("error", error))

    threads = [threading.Thread(target=read, args=(source,), daemon=True) for source in sources]
    for thread in threads:
        thread.start()
    try:
        for _ in threads:
            while (message := arrived.get())[0] == "item":
                yield message[1]
            if message[0] == "error":
                raise message[1]
    except BaseException:
        interrupt()
        raise
    finally:
        for thread in threads:
            thread.join()
