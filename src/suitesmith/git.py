"""Calling git."""

import os
import subprocess
from pathlib import Path

from suitesmith.errors import SetupError

_REPOSITORY_VARIABLES = {
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_PREFIX"),
    *("GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"),
}
"""Git sets these for its hooks. We unset them, since with `GIT_DIR` set git treats whichever
folder it runs in as the root of the working tree."""


class GitError(SetupError):
    """Git exited with an error. The message is its stderr."""


def git(folder: Path, *arguments: str | Path, stdin: bytes = b"") -> bytes:
    """Run git in `folder` and return its output. Never asks for a password or fetches LFS files."""
    env = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            env={**env, "GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1"},
            input=stdin,
            capture_output=True,
        )
    except FileNotFoundError:
        raise SetupError("git is needed for this, and is not installed") from None
    if done.returncode:
        raise GitError(done.stderr.decode(errors="replace").strip().removeprefix("fatal: "))
    return done.stdout


def git_answer(folder: Path, *arguments: str | Path) -> str:
    """Run git and return its output as text, or "" if it fails, as outside a repository."""
    try:
        return os.fsdecode(git(folder, *arguments)).strip()
    except GitError:
        return ""
