"""A copy of the pipeline that runs on the installed library."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec

from suitesmith.errors import InputError, SetupError
from suitesmith.pipeline import layout
from suitesmith.pipeline.params import compose

_LIBRARY = Path(__file__).absolute().parents[1]
_FILES = ("dvc.yaml", ".dvcignore", ".dvc/config", ".dvc/.gitignore")
_FOLDERS = ("conf", "stages")
_IGNORED = """\
__pycache__/
/data/
/dvc_plots/
/models/
# Or an experiment would commit the files behind this link in its place.
/lib/*
"""


def create(folder: Path) -> None:
    if shutil.which("git") is None:
        raise SetupError("git is not installed, and DVC needs it")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"{folder} is not empty; name a new folder")
        _fill(folder)
    except OSError as error:
        raise InputError(f"cannot make a workspace in {folder}: {error.strerror}") from None
    _commit(folder)


def _fill(folder: Path) -> None:
    # A wheel carries the repository's own files; an editable install finds them in the checkout.
    packaged = _LIBRARY / "workspace"
    source = packaged if packaged.is_dir() else _LIBRARY.parents[1]
    (folder / ".dvc").mkdir()
    for name in _FILES:
        shutil.copyfile(source / name, folder / name)
    for name in _FOLDERS:
        shutil.copytree(source / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    # A link, not a path: .dvcignore holds only inside the workspace, and outside it each install's
    # fresh bytecode would look like a change to every stage.
    (folder / "lib").symlink_to(_LIBRARY)
    install = {"lib": "lib", "python": shlex.quote(sys.executable)}
    (folder / "conf" / "install.yaml").write_bytes(msgspec.yaml.encode(install))
    (folder / ".gitignore").write_text(_IGNORED)
    (folder / layout.PARAMS).write_text(compose(root=folder), encoding="utf-8")


def _commit(folder: Path) -> None:
    """Experiments need a commit to start from, even where git has not been told who the user is."""

    def git(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)

    def must(*arguments: str) -> None:
        if (done := git(*arguments)).returncode:
            raise SetupError(f"`git {arguments[0]}` failed in {folder}: {done.stderr.strip()}")

    must("init")
    for key, fallback in ("user.name", "suitesmith"), ("user.email", "suitesmith@localhost"):
        if git("config", key).returncode:
            must("config", key, fallback)
    must("add", "--all")
    must("commit", "--message", "Start a suitesmith workspace")
