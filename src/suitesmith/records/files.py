"""Writing files atomically, so that an interruption leaves either the old file or the new one."""

import errno
import fcntl
import os
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from suitesmith.errors import InputError

_PARTIAL = ".suitesmith-{}.partial"
_DISK_FULL_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def as_read(text: str) -> str:
    """Strip a BOM from `text`, and convert CRLF line endings to LF."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path`, with the same mode, if the block succeeds.

    A stream, such as /dev/stdout or a named pipe, is written in place. A path that a user chose
    must pass `outputs.check_output` first.
    """
    if os.path.isdir(path):
        raise InputError(f"cannot write {path}: it is a folder")
    in_block = False
    try:
        with _open_stream(path) if is_stream(path) else _replacing(path) as file:
            in_block = True
            yield file
            in_block = False
    except BrokenPipeError:
        raise
    except OSError as error:
        if in_block and (error.errno not in _DISK_FULL_ERRORS or error.filename):
            raise  # The caller's block raised this, not our write.
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_json(path: Path, value: object) -> None:
    with atomic_write(path) as file:
        file.write(msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n")


def is_stream(path: Path) -> bool:
    """Whether `path` is a device, a pipe, or a file that the shell opened for us."""
    return descriptor_of(path) is not None or (os.path.exists(path) and not path.is_file())


def descriptor_of(path: Path) -> int | None:
    """The open file descriptor that `path` stands for: 1 for /dev/stdout, 3 for /dev/fd/3."""
    if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
        return int(path.name)
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _open_stream(path: Path) -> BinaryIO:
    if (descriptor := descriptor_of(path)) is None:
        return path.open("wb")
    sys.stdout.flush()
    return open(descriptor, "wb", closefd=False)  # Reopening the path would truncate the file.


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(target.parent)
    partial, file = _locked_partial(target.parent)
    try:
        with file:
            with suppress(FileNotFoundError):
                partial.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _locked_partial(folder: Path) -> tuple[Path, BinaryIO]:
    """Create a temporary file, locked so that other runs know that it is still being written."""
    while True:
        partial = folder / _PARTIAL.format(secrets.token_hex(8))
        file = partial.open("xb")
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(file, fcntl.LOCK_EX)
        if partial.exists():  # Another run may have deleted it before we locked it.
            return partial, file
        file.close()


def _remove_abandoned(folder: Path) -> None:
    """Delete the temporary files that killed runs left behind, which are the unlocked ones."""
    for partial in folder.glob(_PARTIAL.format("*")):
        with suppress(OSError), partial.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            partial.unlink()
