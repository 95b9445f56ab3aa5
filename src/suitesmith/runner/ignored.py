"""Finding which of a project's files git tracks, and which it ignores."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from suitesmith.errors import SetupError
from suitesmith.git import git


def tracked_files(root: Path) -> set[Path] | None:
    """List the files under `root` that git tracks, as relative paths. None if there are none."""
    return _ls_files(root, "--cached") or None


def visible_files(root: Path) -> set[Path]:
    """The files under `root` that git does not ignore, tracked or not. Empty without git."""
    return _ls_files(root, "--cached", "--others", "--exclude-standard")


def ignored_files(root: Path, files: Iterable[Path]) -> set[Path]:
    """Return the `files` that git ignores. Paths are relative to `root`."""
    if listed := visible_files(root):
        # A file under a symlinked folder is ignored only if the symlink is.
        return {file for file in files if file not in listed and listed.isdisjoint(file.parents)}
    return _matching_gitignore(root, files)


def _ls_files(root: Path, *options: str) -> set[Path]:
    """The paths from `git ls-files`, nested repositories included. Empty if git fails."""
    try:
        names = git(root, "-c", "core.fsmonitor=false", "ls-files", "-z", *options)
    except SetupError:
        return set()
    paths = {Path(os.fsdecode(name)) for name in names.split(b"\0") if name}
    inner = [path for path in paths if os.path.exists(f"{root}/{path}/.git") and path.parts]
    return paths | {
        folder / path for folder in inner for path in _ls_files(root / folder, *options)
    }


def _matching_gitignore(root: Path, files: Iterable[Path]) -> set[Path]:
    """Apply the `.gitignore` files ourselves, for when there is no repository or no git."""
    files = list(files)
    holders = {file.parent for file in files if file.name == ".gitignore"}
    if not holders:
        return set()
    from pathspec import GitIgnoreSpec

    rules = {}
    for folder in holders:
        text = (root / folder / ".gitignore").read_text("utf-8-sig", errors="replace")
        rules[folder] = GitIgnoreSpec.from_lines(text.splitlines())

    @cache
    def is_ignored(path: Path, ending: str = "") -> bool:
        if len(path.parts) > 1 and is_ignored(path.parent, "/"):
            return True
        for folder in filter(rules.__contains__, path.parents):  # The nearest rule decides.
            matched = rules[folder].check_file(f"{path.relative_to(folder)}{ending}").include
            if matched is not None:
                return matched
        return False

    return set(filter(is_ignored, files))
