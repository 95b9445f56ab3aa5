"""Making a workspace: a copy of the pipeline that runs on the installed library."""

import shlex
import sys
from pathlib import Path

import msgspec

from suitesmith.errors import InputError, SetupError
from suitesmith.git import GitError, git, git_answer
from suitesmith.pipeline import layout, template
from suitesmith.pipeline.params import compose

INSTALL = "conf/install.yaml"
_IGNORED = """\
__pycache__/
/data/
/dvc_plots/
/models/
# Or an experiment would commit the files behind this link in its place.
/lib/*
"""


def create(folder: Path) -> None:
    git(Path(), "--version")  # DVC needs git, so fail before writing if it is missing.
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if template.is_workspace(folder):
            raise InputError(f"{folder} is a workspace already; --upgrade brings it up to date")
        if any(folder.iterdir()):
            raise InputError(f"{folder} is not empty; name a new folder")
        _fill(folder)
    except OSError as error:
        raise InputError(f"cannot make a workspace in {folder}: {error.strerror}") from None
    try:
        _commit(folder)
    except GitError as error:
        raise SetupError(f"git failed in {folder}: {error}") from None


def installation() -> dict[str, str]:
    """The `lib` and `python` settings, which point a workspace at this installation."""
    return {"lib": template.LINK, "python": shlex.quote(sys.executable)}


def _fill(folder: Path) -> None:
    files = template.our_files()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    (folder / template.RECORD).write_bytes(template.record_of(files))
    # Use a symlink, not an outside path: .dvcignore applies only inside the workspace, so DVC would
    # otherwise see each install's fresh bytecode as a change.
    (folder / template.LINK).symlink_to(template.LIBRARY)
    (folder / INSTALL).write_bytes(msgspec.yaml.encode(installation()))
    (folder / ".gitignore").write_text(_IGNORED)
    (folder / layout.PARAMS).write_text(compose(root=folder), encoding="utf-8")


def _commit(folder: Path) -> None:
    """Make the first commit, which DVC experiments need, even if git has no user configured."""
    git(folder, "init")
    for key, fallback in ("user.name", "suitesmith"), ("user.email", "suitesmith@localhost"):
        if not git_answer(folder, "config", key):
            git(folder, "config", key, fallback)
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "Start a suitesmith workspace")
