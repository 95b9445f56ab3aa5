"""Finding *data folders*: large folders that git ignores, which tests read in place.

Copying one for each worker, and checking it after each trial, would take longer than most suites
do. So the project's copy has a read-only link to it instead.
"""

import os
import re
from functools import cache, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from suitesmith.runner.ignored import ignored_files, visible_files
from suitesmith.runner.secret_values import SETTINGS_FILE

_MIN_FILES, _MIN_BYTES = 500, 2**26
"""A folder is large if it reaches either."""
_SAMPLED_FILES = 20
_PLACEHOLDER = re.compile(r"(?i)\.(git)?keep|\.gitignore|readme(\.\w+)?|.*\.dvc")
"""Files that are tracked only to keep or describe a folder whose contents are ignored."""


class _FolderSummary(NamedTuple):
    files: int
    size: int
    """In bytes, estimated from a few files of each folder."""
    sample: tuple[str, ...]
    """The paths of those files."""
    settings: tuple[str, ...]
    """The paths of the files that are named like settings or keys."""


class _FolderListing(NamedTuple):
    own: _FolderSummary
    folders: tuple[str, ...]


def data_sample(root: Path, folder: Path, must_hide: re.Pattern[str]) -> list[Path]:
    """Sample a data folder's files, to scan for secrets. Empty if `folder` is not a data folder.

    Paths are relative to `root`. A link exposes the whole folder, so a folder that holds a path
    matching `must_hide` is not a data folder. Nor is one that holds Python files or symlinks, since
    imports and symlinks must resolve inside the project's copy.
    """
    summary = _summarise(os.path.join(root, ""), str(folder), must_hide)
    if not summary or (summary.files < _MIN_FILES and summary.size < _MIN_BYTES):
        return []
    if not summary.sample or not _is_ignored(root, folder, Path(summary.sample[0])):
        return []
    return [*map(Path, {*summary.sample[:_MIN_FILES], *summary.settings[:_MIN_FILES]})]


def _summarise(root: str, folder: str, must_hide: re.Pattern[str]) -> _FolderSummary | None:
    """Summarise `folder` and its subfolders. None if something in them rules out linking it."""
    waiting, parts = [folder], []
    for path in waiting:
        try:
            listing = _list_folder(root, path, must_hide, os.stat(root + path).st_ctime_ns)
        except OSError:
            return None
        if listing is None:
            return None
        waiting += listing.folders
        parts.append(listing.own)
    files, sizes, samples, settings = zip(*parts, strict=True)
    return _FolderSummary(sum(files), sum(sizes), tuple(chain(*samples)), tuple(chain(*settings)))


@lru_cache(maxsize=2**16)
def _list_folder(
    root: str, folder: str, must_hide: re.Pattern[str], ctime: int
) -> _FolderListing | None:
    """List one folder, or return None if it can't be linked. `ctime` only invalidates the cache."""
    files: list[str] = []
    folders: list[str] = []
    with os.scandir(root + folder) as entries:
        for entry in entries:
            path = f"{folder}/{entry.name}"
            if entry.is_symlink() or path.endswith(".py") or must_hide.search(path):
                return None
            if entry.is_dir():
                folders.append(path)
            else:
                files.append(path)
    files.sort()
    named = (file for file in files if not _PLACEHOLDER.fullmatch(os.path.basename(file)))
    sample = tuple(islice(named, _SAMPLED_FILES))
    size = sum(os.path.getsize(root + file) for file in sample) * len(files) // max(len(sample), 1)
    settings = tuple(
        file for file in files if SETTINGS_FILE.search(file.rpartition("/")[2].lower())
    )
    return _FolderListing(
        _FolderSummary(len(files), size, sample, settings), tuple(sorted(folders))
    )


@cache
def _is_ignored(root: Path, folder: Path, file: Path) -> bool:
    """Whether git ignores the sample `file`, and everything else in `folder` but placeholders."""
    rules = [up / ".gitignore" for up in file.parents if (root / up / ".gitignore").is_file()]
    if file not in ignored_files(root, [file, *rules]):
        return False
    return all(_PLACEHOLDER.fullmatch(path.name) for path in visible_files(root / folder))
