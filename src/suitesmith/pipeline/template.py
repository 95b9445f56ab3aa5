"""The files that `init` copies into a workspace, and their checksums. Kept quick to import."""

import hashlib
import json
from pathlib import Path

from suitesmith.errors import InputError

LIBRARY = Path(__file__).absolute().parents[1]
LINK = "lib"
RECORD = ".suitesmith.json"
FORMAT = 3
"""Increase this when the stages or dvc.yaml of older workspaces no longer fit the library."""

_FILES = ("dvc.yaml", ".dvcignore", ".dvc/config", ".dvc/.gitignore")
_FOLDERS = ("conf", "stages")


def our_files() -> dict[str, bytes]:
    """The template's files, by path in a workspace."""
    # A wheel bundles the template in workspace/. An editable install reads it from the checkout.
    packaged = LIBRARY / "workspace"
    root = packaged if packaged.is_dir() else LIBRARY.parents[1]
    inner = (file for name in _FOLDERS for file in sorted((root / name).rglob("*")))
    return {
        file.relative_to(root).as_posix(): file.read_bytes()
        for file in (*(root / name for name in _FILES), *inner)
        if file.is_file() and file.suffix != ".pyc"
    }


def checksum(content: bytes) -> str:
    """A hash of `content` that ignores a BOM and CRLF line endings, which git or editors add."""
    plain = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    return hashlib.sha256(plain).hexdigest()[:16]


def record_of(files: dict[str, bytes]) -> bytes:
    record = {"format": FORMAT, "files": {name: checksum(text) for name, text in files.items()}}
    return json.dumps(record, indent=2).encode() + b"\n"


def read_record(folder: Path) -> tuple[int, dict[str, str]]:
    """Read the workspace's format, and the checksum that each template file had when copied."""
    path = folder / RECORD
    if not path.exists():  # Format 1 had no record file, so use the bundled checksums.
        path = Path(__file__).with_name("format_1.json")
    try:
        record = json.loads(path.read_bytes())
        found = int(record["format"]), dict(record["files"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}); restore it from git") from None
    if found[0] > FORMAT:
        raise InputError("a later suitesmith made this workspace; install that version")
    return found


def is_workspace(folder: Path) -> bool:
    """Whether `init` made `folder`. False for a suitesmith clone, whose stages are never stale."""
    return (folder / LINK).is_symlink() and (folder / "conf" / "install.yaml").exists()


def require_current(folder: Path) -> None:
    if is_workspace(folder) and read_record(folder)[0] < FORMAT:
        raise InputError(
            "an earlier suitesmith made this workspace. To bring it up to date, with its settings, "
            "data and experiments, run: suitesmith init --upgrade ."
        )
