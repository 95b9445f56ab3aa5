"""Whether a fork of this process would go on exactly as the process itself would.

A fork copies memory, and the server puts the files back. It has no copy of other threads, and it
shares sockets, pipes, semaphores and mapped files with its parent.
"""

import _thread
import os
import select
import stat
import sys

import pytest

from . import forks

_DESCRIPTORS = range(3, 256)
"""The descriptors checked. The lowest free one is always used, so higher ones are rare."""
_SHARES_MEMORY = "multiprocessing.synchronize"


class Forkability:
    """Checks whether forking is safe. Also a pytest plugin, to learn pytest's capture files."""

    def __init__(self) -> None:
        self._maps_memory = False
        self._captures: set[tuple[int, int]] = set()
        self._poll = select.poll()
        for descriptor in _DESCRIPTORS:
            self._poll.register(descriptor, 0)

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        self._captures = {(found.st_dev, found.st_ino) for found in map(os.fstat, (1, 2))}

    def note_mapping(self) -> None:
        self._maps_memory = True

    def open_files(self) -> dict[int, int] | None:
        """The offset in each open file, or None if a fork would not be a true copy."""
        if self._maps_memory or _SHARES_MEMORY in sys.modules or _thread._count():
            return None
        closed = {number for number, event in self._poll.poll(0) if event & select.POLLNVAL}
        offsets = {}
        for descriptor in set(_DESCRIPTORS).difference(closed, forks.private):
            found = os.fstat(descriptor)
            if stat.S_ISCHR(found.st_mode) or (found.st_dev, found.st_ino) in self._captures:
                continue
            if not stat.S_ISREG(found.st_mode) or not found.st_nlink:
                return None
            offsets[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
        return offsets


def rewind(offsets: dict[int, int]) -> bool:
    """Undo a fork's reads and writes of shared open files. False if one has been deleted."""
    for descriptor, offset in offsets.items():
        os.lseek(descriptor, offset, os.SEEK_SET)
    return all(os.fstat(descriptor).st_nlink for descriptor in offsets)
