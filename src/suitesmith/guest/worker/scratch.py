"""Putting the scratch folder back as it was."""

import os
import shutil
import stat
from typing import NamedTuple

KEPT_FILE_BYTES = 2**18
"""A larger file is restored from the user's own, which the sandbox may read."""
_KEPT_BYTES = 2**27


class _Entry(NamedTuple):
    mode: int
    size: int
    changed: int


def _entry(status: os.stat_result) -> _Entry:
    if stat.S_ISDIR(status.st_mode):
        return _Entry(status.st_mode, 0, 0)
    return _Entry(status.st_mode, status.st_size, status.st_ctime_ns)


class Snapshot:
    """A folder as it is now, with the contents of its small files."""

    def __init__(
        self, root: str, originals: dict[str, str], earlier: "Snapshot | None" = None
    ) -> None:
        """`originals` says where each large file was copied from."""
        self._originals = dict(originals)
        self._root = root
        self._entries = {root: _entry(os.lstat(root))}
        self._contents: dict[str, bytes] = {}
        room = _KEPT_BYTES
        for folder, folders, files in os.walk(root):
            for name in folders + files:
                path = os.path.join(folder, name)
                entry = self._entries[path] = _entry(os.lstat(path))
                if earlier and earlier._entries.get(path) == entry:
                    if path in earlier._contents:
                        self._contents[path] = earlier._contents[path]
                    continue
                if earlier:
                    self._originals.pop(path, None)
                if stat.S_ISREG(entry.mode) and entry.size <= min(room, KEPT_FILE_BYTES):
                    with open(path, "rb") as file:
                        self._contents[path] = file.read()
                    room -= entry.size

    def again(self) -> "Snapshot":
        """The same folder as it is now."""
        return Snapshot(self._root, self._originals, self)

    def write(self, path: str, content: bytes) -> None:
        """Change a file until the next `restore`."""
        if path in self._entries and path not in self._contents:
            with open(path, "rb") as file:
                self._contents[path] = file.read()
        os.makedirs(os.path.dirname(path), exist_ok=True)
        _replace(path, content)
        if entry := self._entries.get(path):
            self._entries[path] = entry._replace(changed=-1)
            if entry.mode & stat.S_IXUSR:  # Tests may run it as a script.
                os.chmod(path, stat.S_IMODE(entry.mode))

    def restore(self) -> bool:
        """Undo every change, or return False."""
        missing = set(self._entries) - {self._root}
        try:
            self._sweep(self._root, missing)
            for path in sorted(missing):
                mode = self._entries[path].mode
                if stat.S_ISDIR(mode):
                    os.mkdir(path)
                elif path in self._contents:
                    _replace(path, self._contents[path])
                elif path in self._originals:
                    shutil.copyfile(self._originals[path], path)
                else:
                    return False
                if os.lstat(path).st_mode != mode:
                    os.chmod(path, stat.S_IMODE(mode))
                self._entries[path] = _entry(os.lstat(path))
        except (OSError, RecursionError):
            return False
        return True

    def _sweep(self, folder: str, missing: set[str]) -> None:
        """Delete what is new or changed, and strike what is intact from `missing`."""
        for found in list(os.scandir(folder)):
            is_folder = found.is_dir(follow_symlinks=False)
            if self._entries.get(found.path) == _entry(found.stat(follow_symlinks=False)):
                missing.remove(found.path)
                if is_folder:
                    self._sweep(found.path, missing)
            elif is_folder:
                shutil.rmtree(found.path)
            else:
                os.unlink(found.path)


def _replace(path: str, content: bytes) -> None:
    if os.path.lexists(path):  # It may be a link, or read-only.
        os.unlink(path)
    with open(path, "wb") as file:
        file.write(content)
