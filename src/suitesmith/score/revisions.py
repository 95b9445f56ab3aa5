"""Asking git how a project's files differ from those of an earlier revision."""

import io
import os
import stat
from pathlib import Path
from typing import NamedTuple

from suitesmith.errors import InputError
from suitesmith.git import GitError, git, git_answer

_SHALLOW = "This clone is shallow. With actions/checkout, set `fetch-depth: 0`."


class CommittedFile(NamedTuple):
    mode: int
    content: bytes


def merge_base(root: Path, revision: str) -> str:
    """The merge base of `revision` and `HEAD`, so that others' later commits don't count.

    Before the first commit, `HEAD` stands for the empty tree.
    """
    try:
        return git(root, "merge-base", "--end-of-options", revision, "HEAD").decode().strip()
    except GitError as error:
        if revision == "HEAD" and git_answer(root, "symbolic-ref", "HEAD"):
            return git_answer(root, "hash-object", "-t", "tree", "--stdin")
        message = str(error) or "it shares no history with HEAD"
        if git_answer(root, "rev-parse", "--is-shallow-repository") == "true":
            message += f"\n{_SHALLOW}"
        raise InputError(f"--since {revision}: {message}") from None


def untracked(folder: Path, *, whole_folders: bool = False) -> list[str]:
    """The paths under `folder` that git neither tracks nor ignores."""
    options = ["--directory"] if whole_folders else []
    listed = git(folder, "ls-files", "--others", "--exclude-standard", "-z", *options)
    return os.fsdecode(listed).split("\0")[:-1]


def files_before(folder: Path, commit: str) -> dict[Path, CommittedFile | None]:
    """Map each file under `folder` that differs from `commit` to its version there, None if new.

    Uncommitted and untracked files count. Those that git ignores, and submodules, don't.
    """
    found: dict[bytes, CommittedFile | None] = dict.fromkeys(map(os.fsencode, untracked(folder)))
    options = "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules", "--relative", "-z"
    fields = git(folder, "diff", *options, commit, "--").split(b"\0")[:-1]
    stored = []
    for header, name in zip(fields[::2], fields[1::2], strict=True):
        old_mode, _, blob, *_ = header.removeprefix(b":").split()
        found[name] = None
        if stat.S_ISREG(mode := int(old_mode, 8)) or stat.S_ISLNK(mode):
            stored.append((name, mode, blob))
    wanted = b"".join(blob + b"\n" for _, _, blob in stored)
    blobs = io.BytesIO(git(folder, "cat-file", "--batch", stdin=wanted))
    for name, mode, _ in stored:
        size = int(blobs.readline().split()[-1])
        found[name] = CommittedFile(mode, blobs.read(size + 1)[:-1])
    return {folder / os.fsdecode(name): before for name, before in found.items()}
