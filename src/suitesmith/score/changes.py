"""The lines that have changed since a git revision."""

import difflib
import io
import tokenize
from pathlib import Path

from suitesmith.errors import InputError
from suitesmith.git import GitError, git


def fork_point(root: Path, revision: str) -> str:
    """Where the current branch left `revision`, so that others' later commits don't count."""
    try:
        return git(root, "merge-base", "--end-of-options", revision, "HEAD").decode().strip()
    except GitError as error:
        said = str(error) or "it shares no history with HEAD"
        raise InputError(f"--since {revision}: {said}") from None


def changed_lines(root: Path, path: str, source: str, commit: str) -> set[int]:
    """The lines of `source` that the file at `path` lacked in `commit`."""
    try:
        stored = git(root, "cat-file", "blob", f"{commit}:./{path}")
        before = stored.decode(tokenize.detect_encoding(io.BytesIO(stored).readline)[0])
    except (GitError, SyntaxError, UnicodeError):
        before = ""
    old, new = before.replace("\r\n", "\n").split("\n"), source.split("\n")
    edits = difflib.SequenceMatcher(None, old, new).get_opcodes()
    return {line + 1 for kind, _, _, a, b in edits if kind != "equal" for line in range(a, b)}
