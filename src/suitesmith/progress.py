"""Progress, on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_LOG_SECONDS = 15


def track(items: Iterable[T], label: str, *, total: int | None = None) -> Iterator[T]:
    """Yield `items`, with a bar on a terminal and an occasional line in a log."""
    if sys.stderr.isatty():
        from tqdm import tqdm

        tqdm.monitor_interval = 0  # Its thread would stop workers from being forked.
        yield from tqdm(items, desc=escaped(label), total=total, leave=False)
        return
    shown = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - shown > _LOG_SECONDS:
            shown = time.monotonic()
            say(f"{label}: {done}" + (f"/{total}" if total else ""))


def say(message: str) -> None:
    print(*map(escaped, message.split("\n")), sep="\n", file=sys.stderr, flush=True)


def escaped(line: str) -> str:
    """`line` with its control characters spelled out, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() or c == "\t" else repr(c)[1:-1] for c in line)
