"""Fetching a repository's files, without running any of them."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from suitesmith.cache import content_key
from suitesmith.corpus.sources import sdists
from suitesmith.corpus.sources.names import without_credentials
from suitesmith.corpus.sources.sdists import Unusable as Unusable
from suitesmith.errors import InputError
from suitesmith.git import GitError, git
from suitesmith.synthesis.settings import Git, Local, Repository, Sdist

_SKIPPED_FOLDERS = {"__pycache__", "node_modules"}


def name_of(repository: Repository) -> str:
    """The project's name without its version, which is also the family of its files."""
    match repository:
        case Git(url):
            name = re.split(r"[/:]", url.rstrip("/").removesuffix(".git"))[-1]
        case Local(path):
            name = re.sub(r"(-\d[\w.!+]*)?\.(tar\.gz|tgz|zip)$", "", Path(path).resolve().name)
        case Sdist(pin):
            name = pin.partition("==")[0]
    return canonicalize_name(name)


def origin_of(repository: Repository) -> str:
    match repository:
        case Git(url, revision):
            return f"{without_credentials(url)}@{revision}"
        case Local(path):
            return Path(path).resolve().name
        case Sdist(pin):
            return pin


def key_of(repository: Repository) -> str:
    """A cache key that is the same on every machine: local files are keyed by their content."""
    if not isinstance(repository, Local):
        return content_key(origin_of(repository))[:24]
    root = Path(repository.path)
    if not root.exists():
        raise InputError(f"the repository {root} does not exist")
    files = _files(root) if root.is_dir() else [root]
    hashes = [(str(f.relative_to(root)), hashlib.sha256(f.read_bytes()).digest()) for f in files]
    return content_key(hashes)[:24]


def fetch(repository: Repository, folder: Path) -> None:
    """Create `folder` with the repository's files in it."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as name:
        scratch = Path(name)
        match repository:
            case Git():
                root = _clone(repository, scratch / "clone")
            case Local(path) if Path(path).is_dir():
                root = Path(path)
            case Local(path):
                root = sdists.unpack(Path(path), scratch / "unpacked")
            case Sdist(pin):
                root = sdists.unpack(sdists.download(pin, scratch), scratch / "unpacked")
        folder.mkdir()
        for file in _files(root):
            copy = folder / file.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)


def _files(root: Path) -> Iterator[Path]:
    """Walk `root`, skipping hidden folders, venvs, `.env*` and symlinks, which may lead outside."""
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "."
            and name not in _SKIPPED_FOLDERS
            and not Path(folder, name, "pyvenv.cfg").exists()
        )
        paths = (Path(folder, name) for name in sorted(names) if not name.startswith(".env"))
        yield from (path for path in paths if path.is_file() and not path.is_symlink())


def _clone(repository: Git, folder: Path) -> Path:
    try:
        git(Path(), "clone", "--quiet", "--no-checkout", repository.url, folder)
        git(folder, "checkout", "--quiet", repository.revision, "--")
    except GitError as error:
        raise Unusable(f"git: {without_credentials(str(error))}") from None
    return folder
