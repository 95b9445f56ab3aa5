"""Messages and progress, on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

_FIRST_LOG_SECONDS = 2
_LOG_SECONDS = 15


def track(items: Iterable[T], label: str, *, total: int | None = None) -> Iterator[T]:
    """Yield `items`, showing a progress bar on a terminal, or else an occasional log line."""
    if sys.stderr.isatty():
        from tqdm import tqdm

        tqdm.monitor_interval = 0  # No monitor thread: workers are forked only if none is running.
        yield from tqdm(items, desc=escaped(label), total=total, leave=False)
        return
    began = time.monotonic()
    due = began + _FIRST_LOG_SECONDS
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) > due and done != total:
            due = now + _LOG_SECONDS
            if total:
                left = _duration((now - began) * (total / done - 1))
                say(f"{label}: {done}/{total}, about {left} left")
            else:
                say(f"{label}: {done}")


def _duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def first_few(names: Sequence[str], most: int) -> str:
    """List up to `most` of the names, as in "a, b and 3 more"."""
    listed, more = ", ".join(names[:most]), len(names) - most
    return f"{listed} and {more} more" if more > 0 else listed


def say(message: str) -> None:
    print(*map(escaped, message.split("\n")), sep="\n", file=sys.stderr, flush=True)


def escaped(line: str) -> str:
    """Escape the control characters in `line`, so that a terminal does not act on them."""
    return "".join(c if c.isprintable() or c == "\t" else repr(c)[1:-1] for c in line)
