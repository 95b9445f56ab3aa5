"""Noticing when a test uses a data folder, which is left empty in the project's copy until then."""

import mmap
import os
import sys
from collections.abc import Sequence
from typing import Any

import pytest

from .. import accesses
from ..accesses import FILE_HELPERS, GUEST_PACKAGE, Access, is_within
from .session import describe
from .spawns import SPAWNS, could_run_our_code, first_module

_GO_BETWEENS = (*FILE_HELPERS, accesses.__name__, __name__)
"""The modules to skip when looking for the code that asked for a file."""


class DataWatch:
    """A pytest plugin and audit hook that sets `is_needed`. Call `start` in each job's fork."""

    def __init__(self, empty_folders: Sequence[str]) -> None:
        self._folders = [os.path.realpath(folder) for folder in empty_folders]
        self._is_needed = mmap.mmap(-1, 1)  # Shared with every fork, however deep.
        self._is_busy = False

    @property
    def is_needed(self) -> bool:
        return bool(self._is_needed[0])

    def start(self) -> None:
        if self._folders:
            accesses.watch(self._on_access)
            sys.addaudithook(self._on_event)

    def _on_access(self, access: Access) -> None:
        if self._is_busy:
            return
        self._is_busy = True  # Resolving a path makes more accesses.
        try:
            path = os.path.realpath(access.path)
            if access.action == "stat" and path in self._folders:
                return
            if any(is_within(path, folder) for folder in self._folders):
                # Ignore pytest's search for tests, and our own scan for changed files.
                caller = first_module(sys._getframe(), _GO_BETWEENS)
                self._is_needed[0] |= not caller.startswith(("_pytest", GUEST_PACKAGE))
        except OSError:  # The working folder is gone.
            pass
        finally:
            self._is_busy = False

    def _on_event(self, event: str, arguments: Any) -> None:
        """We can't see what another process reads, so assume the worst."""
        if event not in SPAWNS:
            return
        caller = sys._getframe(1)
        if not first_module(caller, ()).startswith(GUEST_PACKAGE):
            self._is_needed[0] |= could_run_our_code(event, arguments, caller)

    def pytest_exception_interact(self, call: pytest.CallInfo[Any]) -> None:
        """Check errors for a data folder's name, since C code opens files with no audit event."""
        message = describe(call.excinfo.value) if self._folders and call.excinfo else ""
        if any(f"{os.path.basename(folder)}/" in message for folder in self._folders):
            self._is_needed[0] = 1
