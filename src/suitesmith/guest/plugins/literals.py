"""A pytest plugin for level `study`: reports the last `repr` of each `==` assert's left side."""

import builtins
from collections.abc import Callable

RECORD = "__suitesmith_record__"
MAX_LITERAL_LENGTH = 20_000
"""A longer value is not filled in, since it could make the suite too large to store or run."""


class _LiteralRecorder:
    def __init__(self, emit: Callable[[object], None]) -> None:
        self._emit = emit
        self._seen: dict[int, str] = {}
        setattr(builtins, RECORD, self._record)

    def _record(self, site: int, value: object) -> None:
        self._seen[site] = repr(value)[: MAX_LITERAL_LENGTH + 1]

    def pytest_runtest_logfinish(self) -> None:
        self._emit(list(self._seen.items()))
        self._seen.clear()


def plugin(payload: object, emit: Callable[[object], None]) -> object:
    return _LiteralRecorder(emit)
