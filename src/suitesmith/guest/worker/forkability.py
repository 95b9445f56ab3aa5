"""Deciding whether a fork of this process would behave exactly like the process itself.

A fork copies memory, and the server restores the files afterwards. But a fork has no copy of other
threads, and it shares sockets, pipes, semaphores and mapped files with its parent.
"""

import _thread
import os
import stat
import sys

import pytest

from . import forks

_list_folder = os.listdir  # Tests may patch it.
_SHARES_MEMORY = "multiprocessing.synchronize"


class Forkability:
    """Checks whether forking is safe. Also a pytest plugin, to learn pytest's capture files."""

    def __init__(self) -> None:
        self._maps_memory = False
        self._captures: set[tuple[int, int]] = set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        self._captures = {(found.st_dev, found.st_ino) for found in map(os.fstat, (1, 2))}

    def note_mapping(self) -> None:
        self._maps_memory = True

    def open_files(self) -> dict[int, int] | None:
        """Map each open file descriptor to its offset. None if forking now would be unsafe."""
        if self._maps_memory or _SHARES_MEMORY in sys.modules or _thread._count():
            return None
        try:
            listed = {int(name) for name in _list_folder("/dev/fd")}
        except OSError:
            return None
        offsets = {}
        for descriptor in listed.difference((0, 1, 2), forks.private):
            try:
                found = os.fstat(descriptor)
            except OSError:  # The listing's own descriptor, which is closed by now.
                continue
            if stat.S_ISCHR(found.st_mode) or (found.st_dev, found.st_ino) in self._captures:
                continue
            if not stat.S_ISREG(found.st_mode) or not found.st_nlink:
                return None
            offsets[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
        return offsets


def rewind(offsets: dict[int, int]) -> bool:
    """Restore the file offsets that a fork has moved. False if a file has been deleted."""
    for descriptor, offset in offsets.items():
        os.lseek(descriptor, offset, os.SEEK_SET)
    return all(os.fstat(descriptor).st_nlink for descriptor in offsets)
