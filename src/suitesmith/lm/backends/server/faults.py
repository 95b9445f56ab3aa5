"""A model server's errors, and when to retry."""

import random
import re
from collections.abc import Callable
from time import sleep
from typing import TypeVar

from suitesmith.errors import SuitesmithError
from suitesmith.lm.backends.settings import Backend
from suitesmith.progress import say

T = TypeVar("T")

_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|maximum (context|model length)|prompt is too long"
    r"|greater than max_model_len",
    re.IGNORECASE,
)
_LONGEST_WAIT_SECONDS = 60.0
"""The cap on backoff. Rate limits are usually per minute, so a longer wait would gain nothing."""
_SILENT_WAIT_SECONDS = 5.0


class ServerError(SuitesmithError):
    """The server failed. A failure is never scored as if the model had replied."""


class RefusedError(ServerError):
    """The server rejected the request as invalid."""


class TooLongError(RefusedError):
    """The request does not fit the model's context."""


class TransientError(ServerError):
    """A temporary failure, so the request is worth retrying."""

    retry_after: float | None = None
    """The seconds that the server asked us to wait."""


class BusyError(TransientError):
    """A rate limit, or a server that is overloaded or still loading its model."""


class ContextFullError(TransientError):
    """Concurrent requests together overflowed the server's shared context, as in llama.cpp."""


def error_class(status: int, body: str) -> type[ServerError]:
    if "Context size has been exceeded" in body:
        return ContextFullError
    if status in (429, 503, 529):
        return ServerError if "insufficient_quota" in body else BusyError
    # Older llama.cpp answers a prompt that is too long with status 500, and names the cause.
    if "exceed_context_size_error" in body:
        return TooLongError
    if status in (200, 400, 413, 422) and _OVERFLOW.search(body):
        return TooLongError
    if status in (400, 422):
        return RefusedError
    return TransientError if status in (408, 409) or status >= 500 else ServerError


class Retrier:
    """Retries requests after transient errors, with backoff. Thread-safe."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._successes = 0

    def call(self, request: Callable[[], T], *, alone: bool) -> T:
        """Call `request`, with retries. `alone` means that we have no other request in flight."""
        failures, successes = 0, self._successes
        while True:
            try:
                answer = request()
            except TransientError as error:
                if isinstance(error, ContextFullError) and not alone:
                    raise  # Retrying concurrently would overflow again; the caller must send fewer.
                if isinstance(error, BusyError) and successes != self._successes:
                    # Other requests are succeeding, so reset this request's retry count.
                    failures, successes = 0, self._successes
                self._wait(error, failures)
                failures += 1
            else:
                self._successes += 1
                return answer

    def _wait(self, error: TransientError, failures: int) -> None:
        if failures >= self._backend.retries:
            raise error
        if (seconds := error.retry_after) is None:
            backoff = 2 * 4**failures if isinstance(error, BusyError) else 2**failures / 2
            seconds = min(backoff, _LONGEST_WAIT_SECONDS) * random.uniform(1, 1.25)
        elif seconds > self._backend.timeout:
            raise ServerError(f"{error}\nIt asks us to wait {seconds:.0f} seconds; run again then")
        if seconds > _SILENT_WAIT_SECONDS:
            say(f"the model server is busy or failing; asking again in {seconds:.0f} seconds")
        sleep(seconds)
