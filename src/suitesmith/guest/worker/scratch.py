"""Snapshots of the sandbox's scratch folder, to undo what a test run changed on disk."""

import os
import shutil
import stat
import time
from typing import NamedTuple

KEPT_FILE_BYTES = 2**18
"""The largest project file kept in memory. A larger one is restored from the user's original."""
_MAX_KEPT_BYTES = 2**27
_TICK_NS = 20_000_000
"""Two changes within one tick of the file system's clock can leave the same time stamp."""


class _FileMetadata(NamedTuple):
    mode: int
    size: int
    ctime: int
    mtime: int


def _metadata(status: os.stat_result) -> _FileMetadata:
    if stat.S_ISDIR(status.st_mode):
        return _FileMetadata(status.st_mode, 0, 0, 0)
    return _FileMetadata(status.st_mode, status.st_size, status.st_ctime_ns, status.st_mtime_ns)


def _is_unreadable(path: str, entry: _FileMetadata) -> bool:
    needed = os.R_OK | (os.X_OK if stat.S_ISDIR(entry.mode) else 0)
    owner_may = (entry.mode >> 6) & needed == needed  # Usually so, which saves a system call.
    return not owner_may and not os.access(path, needed)


class Snapshot:
    """A snapshot of a folder tree: every file's metadata, and the contents of the small files.

    Files are rewritten in place, since a paused process may hold them open.
    """

    def __init__(
        self, root: str, originals: dict[str, str], earlier: "Snapshot | None" = None
    ) -> None:
        """`originals` maps each large file's copy to the user's file, from which it is restored."""
        self._root, self._originals = root, dict(originals)
        self._entries: dict[str, _FileMetadata] = {}
        self._contents: dict[str, bytes] = {}
        self._written: set[str] = set()
        self._unreadable: set[str] = set()
        """Paths that a test has made unreadable, so changes to them can't be undone."""
        self._checked = time.time_ns()
        room, folders = _MAX_KEPT_BYTES, [root]
        while folders:
            for found in list(os.scandir(folders.pop())):
                path, entry = found.path, _metadata(found.stat(follow_symlinks=False))
                self._entries[path] = entry
                if _is_unreadable(path, entry):
                    self._unreadable.add(path)
                elif stat.S_ISDIR(entry.mode):
                    folders.append(path)
                elif earlier and earlier._is_intact(path, entry):
                    if path in earlier._contents:
                        self._contents[path] = earlier._contents[path]
                else:
                    if earlier:
                        self._originals.pop(path, None)
                    kept = KEPT_FILE_BYTES if path in self._originals else room
                    if stat.S_ISREG(entry.mode) and entry.size <= min(room, kept):
                        self._contents[path] = _read(path)
                        room -= entry.size

    def retake(self) -> "Snapshot":
        """Take a new snapshot of the same folder, reusing the contents of unchanged files."""
        return Snapshot(self._root, self._originals, self)

    def write(self, path: str, content: bytes) -> None:
        """Change a file until the next `restore`."""
        if path not in self._entries:
            os.makedirs(os.path.dirname(path), exist_ok=True)
        elif path not in self._contents:
            self._contents[path] = _read(path)
        self._written.add(path)
        overwrite(path, content)

    def restore(self) -> bool:
        """Undo every change since the snapshot. Returns False if that is not possible."""
        changed, began = set(self._entries), time.time_ns()
        try:
            self._sweep(self._root, changed)
            if changed & self._unreadable:
                return False
            for path in sorted(changed):
                entry = self._entries[path]
                if stat.S_ISDIR(entry.mode):
                    os.makedirs(path, exist_ok=True)
                elif path in self._contents:
                    overwrite(path, self._contents[path])
                elif path in self._originals:
                    overwrite(path, _read(self._originals[path]))
                else:
                    return False
                if not stat.S_ISLNK(entry.mode) and os.lstat(path).st_mode != entry.mode:
                    os.chmod(path, stat.S_IMODE(entry.mode))
                if stat.S_ISREG(entry.mode) and path not in self._written:
                    os.utime(path, ns=(entry.mtime, entry.mtime))
                self._entries[path] = _metadata(os.lstat(path))
        except (OSError, RecursionError):
            return False
        self._checked = began
        self._written.clear()
        return True

    def _sweep(self, folder: str, changed: set[str]) -> None:
        """Delete new files and those whose mode changed, and drop intact paths from `changed`."""
        for found in list(os.scandir(folder)):
            path, entry = found.path, _metadata(found.stat(follow_symlinks=False))
            before = self._entries.get(path)
            if before and self._is_intact(path, entry):
                changed.remove(path)
            if before and before.mode == entry.mode:
                if stat.S_ISDIR(entry.mode) and path not in self._unreadable:
                    self._sweep(path, changed)
            elif stat.S_ISDIR(entry.mode):
                shutil.rmtree(path)
            else:
                os.unlink(path)

    def _is_intact(self, path: str, entry: _FileMetadata) -> bool:
        """Whether the file is unchanged. If its time stamp is too recent to tell, compare bytes."""
        if self._entries.get(path) != entry or path in self._written:
            return False
        recent = entry.ctime > self._checked - _TICK_NS
        return not (recent and path in self._contents) or _read(path) == self._contents[path]


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def overwrite(path: str, content: bytes) -> None:
    """Write `content` to `path` in place, or replace the file if it is a symlink or read-only."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    except OSError:
        mode = stat.S_IMODE(os.stat(path).st_mode)
        os.unlink(path)
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, mode)
    with open(descriptor, "wb") as file:
        file.write(content)
        file.truncate()
