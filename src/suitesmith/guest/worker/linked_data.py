"""Noticing that the user's tests write in a data folder, which is only a read-only link."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any

import pytest

from ..accesses import EVENTS, PathSet, accesses_in
from .session import describe

_DENIED_WRITE = re.compile(r"(?i)permission denied|read-?only|unable to open|CalledProcessError")


class WriteWatch:
    """A pytest plugin that calls `on_write` when a test tries to write in one of `folders`."""

    def __init__(self, folders: Iterable[str], on_write: Callable[[], object]) -> None:
        self._folders, self._on_write = PathSet(folders), on_write
        sys.addaudithook(self._on_event)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in EVENTS:
            return
        for access in accesses_in(event, arguments, None):
            if access.action in ("change", "make temporary"):
                path = os.path.abspath(access.path)
                if path in self._folders and not (event == "os.mkdir" and os.path.isdir(path)):
                    self._on_write()

    def pytest_exception_interact(self, call: pytest.CallInfo[Any]) -> None:
        """Guess a write from a test's error: native code and subprocesses raise no audit event."""
        if call.excinfo and _DENIED_WRITE.search(describe(call.excinfo.value)):
            self._on_write()
