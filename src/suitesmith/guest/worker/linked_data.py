"""Noticing that the user's tests write in a data folder, which is only a read-only link."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any

import pytest

from ..accesses import EVENTS, PathSet, accesses_in
from .session import describe

_REFUSAL = re.compile(r"(?i)permission denied|read-?only|unable to open|CalledProcessError")


class WriteWatch:
    """A pytest plugin that calls `on_write` at the first such write, or at a sign of one."""

    def __init__(self, folders: Iterable[str], on_write: Callable[[], object]) -> None:
        self._folders, self._on_write = PathSet(folders), on_write
        sys.addaudithook(self._on_event)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        for access in accesses_in(event, arguments, None) if event in EVENTS else ():
            if access.action in ("change", "make temporary"):
                path = os.path.abspath(access.path)
                if path in self._folders and not (event == "os.mkdir" and os.path.isdir(path)):
                    self._on_write()

    def pytest_exception_interact(self, call: pytest.CallInfo[Any]) -> None:
        """Native code and other programs raise no audit event, but their refused writes fail."""
        if call.excinfo and _REFUSAL.search(describe(call.excinfo.value)):
            self._on_write()
