"""A pytest plugin for level `study`: reports the last `repr` of each `==` assert's left side."""

import builtins
from collections.abc import Callable

RECORD = "__suitesmith_record__"


class _LiteralRecorder:
    def __init__(self, emit: Callable[[object], None]) -> None:
        self._emit = emit
        self._seen: dict[int, str] = {}
        setattr(builtins, RECORD, lambda site, value: self._seen.update({site: repr(value)}))

    def pytest_runtest_logfinish(self) -> None:
        self._emit(list(self._seen.items()))
        self._seen.clear()


def plugin(payload: object, emit: Callable[[object], None]) -> object:
    return _LiteralRecorder(emit)
