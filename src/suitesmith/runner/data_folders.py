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

_LEAST_FILES, _LEAST_BYTES = 500, 2**26
_SAMPLED_FILES = 20
_PLACEHOLDER = re.compile(r"(?i)\.(git)?keep|\.gitignore|readme(\.\w+)?|.*\.dvc")
"""Files that are tracked only to keep or describe a folder whose contents are ignored."""


class _Contents(NamedTuple):
    files: int
    size: int
    """In bytes, estimated from a few files of each folder."""
    sample: tuple[str, ...]
    """The paths of those files."""
    settings: tuple[str, ...]
    """The paths of the files that are named like settings or keys."""


class _FolderListing(NamedTuple):
    own: _Contents
    folders: tuple[str, ...]


def data_sample(root: Path, folder: Path, must_hide: re.Pattern[str]) -> list[Path]:
    """If `folder` is a data folder, the files to scan for secrets, from `root`. Otherwise none.

    A link shows everything, so a folder with a name or path that `must_hide` matches is not a data
    folder. Nor is one with Python code or links, which must lead to the copy.
    """
    contents = _contents(os.path.join(root, ""), str(folder), must_hide)
    if not contents or (contents.files < _LEAST_FILES and contents.size < _LEAST_BYTES):
        return []
    if not contents.sample or not _is_ignored(root, folder, Path(contents.sample[0])):
        return []
    return [*map(Path, {*contents.sample[:_LEAST_FILES], *contents.settings[:_LEAST_FILES]})]


def _contents(root: str, folder: str, must_hide: re.Pattern[str]) -> _Contents | None:
    """All that is under `folder`. None if something there rules out a link."""
    waiting, parts = [folder], []
    for path in waiting:
        try:
            listing = _list(root, path, must_hide, os.stat(root + path).st_ctime_ns)
        except OSError:
            return None
        if listing is None:
            return None
        waiting += listing.folders
        parts.append(listing.own)
    files, sizes, samples, settings = zip(*parts, strict=True)
    return _Contents(sum(files), sum(sizes), tuple(chain(*samples)), tuple(chain(*settings)))


@lru_cache(maxsize=2**16)
def _list(
    root: str, folder: str, must_hide: re.Pattern[str], changed: int
) -> _FolderListing | None:
    """List one folder. Its time of change is in the cache's key, so a new entry is seen."""
    files: list[str] = []
    folders: list[str] = []
    with os.scandir(root + folder) as entries:
        for entry in entries:
            path = f"{folder}/{entry.name}"
            if entry.is_symlink() or path.endswith(".py") or must_hide.search(path):
                return None
            (folders if entry.is_dir() else files).append(path)
    files.sort()
    named = (file for file in files if not _PLACEHOLDER.fullmatch(os.path.basename(file)))
    sample = tuple(islice(named, _SAMPLED_FILES))
    size = sum(os.path.getsize(root + file) for file in sample) * len(files) // max(len(sample), 1)
    settings = tuple(
        file for file in files if SETTINGS_FILE.search(file.rpartition("/")[2].lower())
    )
    return _FolderListing(_Contents(len(files), size, sample, settings), tuple(sorted(folders)))


@cache
def _is_ignored(root: Path, folder: Path, file: Path) -> bool:
    """Whether git ignores `file` and, placeholders aside, all else in `folder`."""
    rules = [up / ".gitignore" for up in file.parents if (root / up / ".gitignore").is_file()]
    if file not in ignored_files(root, [file, *rules]):
        return False
    return all(_PLACEHOLDER.fullmatch(path.name) for path in visible_files(root / folder))
