"""Running consecutive plain tests (see `plain_calls`) inside one pytest set-up and teardown.

pytest spends about 0.4 ms on each test, which is ten times what a row of a parametrized table
usually takes. So the plain tests that follow a plain test are called right after it, while its
capture, log handlers and warning filters are still in place. They run once each, in order. If one
raises, pytest runs it with a body that only re-raises the exception, and so decides its outcome.
"""

import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NoReturn

from .plain_calls import SharedFixtures, parameters
from .session import Session

_status = os.fstat  # Tests may patch it.


class BatchRunner:
    def __init__(
        self,
        session: Session,
        items: Sequence[Any],
        begin: Callable[[int], bool],
        *,
        may_batch: bool,
    ) -> None:
        """`begin(index)` is called before each test runs, and returns False to stop the run."""
        self._session, self._items, self._begin = session, items, begin
        self._fixtures = SharedFixtures(session.items[0].config)
        self._may_batch, self._next = may_batch, 0
        self._raised: BaseException | None = None
        """The exception from the test at `_next`, if that test was already called in a batch."""

    def run(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield the index and result of each test, except those that passed inside a batch."""
        items = self._items
        while (index := self._next) < len(items) and (
            self._raised is not None or self._begin(index)
        ):
            item, self._next = items[index], index + 1
            following = items[index + 1] if index + 1 < len(items) else None
            raised, self._raised = self._raised, None
            if raised is not None:
                item.runtest = partial(_raise, raised)
            elif self._may_batch and self._next_can_join(item):
                item.runtest = partial(self._call_batch, item)
            yield index, self._session.run(item, following)

    def _next_can_join(self, first: Any) -> bool:
        """Whether the next test can join the batch of `first`, as it needs no other fixture.

        The last test of a class or module never joins, since its teardown ends their fixtures.
        """
        if self._next + 1 >= len(self._items):
            return False
        item, following = self._items[self._next : self._next + 2]
        if not first.parent is item.parent is following.parent:
            return False
        ready, needed = self._fixtures.of(first), self._fixtures.of(item)
        return ready is not None and needed is not None and needed <= ready

    def _call_batch(self, first: Any) -> None:
        before = _what_pytest_resets()
        type(first).runtest(first)
        while (
            self._next_can_join(first)
            and _what_pytest_resets() == before
            and self._begin(self._next)
        ):
            item = self._items[self._next]
            item.funcargs = first.funcargs | parameters(item)
            os.environ["PYTEST_CURRENT_TEST"] = f"{item.nodeid} (call)".replace("\0", "(null)")
            try:
                item.runtest()
            except BaseException as error:
                self._raised = error
                return
            self._next += 1


def _raise(error: BaseException) -> NoReturn:
    raise error


def _what_pytest_resets() -> object:
    """Capture the state that pytest restores between tests. A change to it ends the batch."""
    root, streams = logging.root, (sys.stdin, sys.stdout, sys.stderr)
    try:
        files = [_status(descriptor).st_ino for descriptor in (1, 2)]
    except OSError:
        files = []
    return streams, files, [*root.handlers], root.level, [*warnings.filters], warnings.showwarning
