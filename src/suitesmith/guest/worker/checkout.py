"""Checking out another revision in the project's copy. The worker undoes it after the job."""

import contextlib
import os
import stat
from collections.abc import Mapping, Sequence
from typing import Any


def check_out(files: Mapping[str, Sequence[Any] | None]) -> None:
    """Write `files`, given as path -> (mode, content as Latin-1 text). None deletes the file."""
    for path in sorted(files):
        with contextlib.suppress(OSError):
            if _is_in_the_copy(path):
                os.unlink(path)
                os.removedirs(os.path.dirname(path))  # An empty folder could still be imported.
    for path, stored in files.items():
        if stored is None or not _is_in_the_copy(path):
            continue
        mode, content = stored[0], stored[1].encode("latin-1")
        with contextlib.suppress(OSError):  # An ignored file or folder is in the way.
            os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
            if stat.S_ISLNK(mode):
                os.symlink(os.fsdecode(content), path)
            else:
                with open(path, "xb") as file:
                    file.write(content)
                os.chmod(path, stat.S_IMODE(mode))


def _is_in_the_copy(path: str) -> bool:
    """Whether `path` has no symlinked parent folder, which could lead to the user's own files."""
    folder = os.path.dirname(os.path.abspath(path))
    return os.path.realpath(folder) == folder
