"""The lines that have changed since a git revision."""

import difflib
import io
import subprocess
import tokenize
from pathlib import Path

from suitesmith.errors import InputError, SetupError


def fork_point(root: Path, revision: str) -> str:
    """Where the current branch left `revision`, so that others' later commits don't count."""
    found = _git(root, "merge-base", "--end-of-options", revision, "HEAD")
    if found.returncode:
        said = found.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise InputError(f"--since {revision}: {said or 'it shares no history with HEAD'}")
    return found.stdout.decode().strip()


def changed_lines(root: Path, path: str, source: str, commit: str) -> set[int]:
    """The lines of `source` that the file at `path` lacked in `commit`."""
    stored = _git(root, "cat-file", "blob", f"{commit}:./{path}").stdout
    try:
        before = stored.decode(tokenize.detect_encoding(io.BytesIO(stored).readline)[0])
    except (SyntaxError, UnicodeError):
        before = ""
    old, new = before.replace("\r\n", "\n").split("\n"), source.split("\n")
    edits = difflib.SequenceMatcher(None, old, new).get_opcodes()
    return {line + 1 for kind, _, _, a, b in edits if kind != "equal" for line in range(a, b)}


def _git(root: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["git", *arguments], cwd=root, capture_output=True)
    except FileNotFoundError:
        raise SetupError("--since needs git, which is not installed") from None
