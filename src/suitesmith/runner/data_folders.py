"""Finding *data folders*: large folders that git ignores.

Copying one for each worker, and checking it after each trial, takes longer than most suites do. So
it is left empty in the project's copy until a test uses it (see `guest/worker/data_watch.py`).
"""

import os
import re
from functools import cache, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from suitesmith.runner.ignored import ignored_files, visible_files
from suitesmith.runner.secret_values import CREDENTIALS, SETTINGS_FILE

_MIN_FILES, _MIN_BYTES = 500, 2**26
"""A folder is large if it has this many files or this many bytes."""
_SAMPLED_FILES = 20
_PLACEHOLDER = re.compile(r"(?i)\.(git)?keep|\.gitignore|readme(\.\w+)?|.*\.dvc")
"""Files that are tracked only to keep or describe a folder whose contents are ignored."""


class _FolderSummary(NamedTuple):
    files: int
    size: int
    """In bytes, estimated from a few files of each folder."""
    sample: tuple[str, ...]
    """The paths of the files from which `size` was estimated."""
    settings: tuple[str, ...]
    """The paths of the files that are named like settings or keys."""


class _FolderListing(NamedTuple):
    own: _FolderSummary
    folders: tuple[str, ...]


def data_sample(root: Path, folder: Path) -> list[Path]:
    """Sample a data folder's files, to scan for secrets. Empty if `folder` is not a data folder.

    Paths are relative to `root`. A folder with Python files is not a data folder, since they may be
    tests or sources. Nor is one with symlinks, which may lead to such files.
    """
    summary = _summarise(os.path.join(root, ""), str(folder))
    if not summary or (summary.files < _MIN_FILES and summary.size < _MIN_BYTES):
        return []
    if not summary.sample or not _is_ignored(root, folder, Path(summary.sample[0])):
        return []
    return [*map(Path, {*summary.sample[:_MIN_FILES], *summary.settings[:_MIN_FILES]})]


def _summarise(root: str, folder: str) -> _FolderSummary | None:
    """Summarise `folder` and its subfolders. None if they hold code or a symlink."""
    waiting, parts = [folder], []
    for path in waiting:
        try:
            listing = _list_folder(root, path, os.stat(root + path).st_ctime_ns)
        except OSError:
            return None
        if listing is None:
            return None
        waiting += listing.folders
        parts.append(listing.own)
    files, sizes, samples, settings = zip(*parts, strict=True)
    return _FolderSummary(sum(files), sum(sizes), tuple(chain(*samples)), tuple(chain(*settings)))


@lru_cache(maxsize=2**16)
def _list_folder(root: str, folder: str, ctime: int) -> _FolderListing | None:
    """List one folder; None if it has code or a symlink. `ctime` only invalidates the cache."""
    files: list[str] = []
    folders: list[str] = []
    with os.scandir(root + folder) as entries:
        for entry in entries:
            path = f"{folder}/{entry.name}"
            if entry.is_symlink() or path.endswith(".py"):
                return None
            if entry.is_dir():
                folders.append(path)
            elif entry.is_file():
                files.append(path)
    files.sort()
    named = (file for file in files if not _PLACEHOLDER.fullmatch(os.path.basename(file)))
    sample = tuple(islice(named, _SAMPLED_FILES))
    size = sum(os.path.getsize(root + file) for file in sample) * len(files) // max(len(sample), 1)
    settings = tuple(filter(_is_named_like_settings, files))
    return _FolderListing(
        _FolderSummary(len(files), size, sample, settings), tuple(sorted(folders))
    )


def _is_named_like_settings(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return bool(SETTINGS_FILE.search(name) or CREDENTIALS.fullmatch(name))


@cache
def _is_ignored(root: Path, folder: Path, file: Path) -> bool:
    """Whether git ignores the sample `file`, and everything else in `folder` but placeholders."""
    rules = [up / ".gitignore" for up in file.parents if (root / up / ".gitignore").is_file()]
    if file not in ignored_files(root, [file, *rules]):
        return False
    return all(_PLACEHOLDER.fullmatch(path.name) for path in visible_files(root / folder))
