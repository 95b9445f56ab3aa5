"""A repository's files, fetched without running any of them."""

import ast
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from suitesmith.cache import content_key
from suitesmith.corpus.sources.names import without_credentials
from suitesmith.errors import InputError, require_extra
from suitesmith.synthesis.settings import Git, Local, Repository, Sdist

MAX_BYTES = 2**30
"""Of an unpacked source distribution, so that a small archive cannot fill the disk."""
_LITTER = {"__pycache__", "node_modules"}


class Unusable(Exception):
    """A repository cannot be fetched or built. It is recorded and skipped."""


def name_of(repository: Repository) -> str:
    """The same for every version of a project, since it is the family of the project's files."""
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
    """Local files are known by their content, so the key is the same on every machine."""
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
                root = _unpack(Path(path), scratch / "unpacked")
            case Sdist(pin):
                root = _unpack(_download(pin, scratch), scratch / "unpacked")
        folder.mkdir()
        for file in _files(root):
            copy = folder / file.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)


def _files(root: Path) -> Iterator[Path]:
    """Without links, which could lead to the user's own files, hidden folders or environments."""
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "."
            and name not in _LITTER
            and not Path(folder, name, "pyvenv.cfg").exists()
        )
        paths = (Path(folder, name) for name in sorted(names) if not name.startswith(".env"))
        yield from (path for path in paths if path.is_file() and not path.is_symlink())


def _clone(repository: Git, folder: Path) -> Path:
    for arguments in (
        ["clone", "--quiet", "--no-checkout", repository.url, str(folder)],
        ["-C", str(folder), "checkout", "--quiet", repository.revision, "--"],
    ):
        environment = os.environ | {"GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1"}
        git = subprocess.run(["git", *arguments], capture_output=True, text=True, env=environment)
        if git.returncode:
            raise Unusable(f"git: {without_credentials(git.stderr.strip())}")
    return folder


def _download(pin: str, folder: Path) -> Path:
    """Not through pip, which runs a source distribution's code to learn its name."""
    require_extra("pipeline", "pip", "pypi_simple")
    import pypi_simple

    name, _, version = pin.partition("==")
    pip = subprocess.run(
        [sys.executable, "-m", "pip", "config", "list"], capture_output=True, text=True
    )
    lines = (line.partition("=") for line in pip.stdout.splitlines())
    config = {key: ast.literal_eval(value) for key, _, value in lines if value}

    def setting(key: str) -> str | None:
        values = (config.get(f"{section}.{key}") for section in (":env:", "download", "global"))
        return next(filter(None, values), None)

    try:
        with pypi_simple.PyPISimple(
            setting("index-url") or pypi_simple.PYPI_SIMPLE_ENDPOINT
        ) as index:
            index.s.verify = setting("cert") or True
            for package in index.get_project_page(name, timeout=60).packages:
                if package.package_type == "sdist" and package.version == version:
                    archive = folder / Path(package.filename).name
                    index.download_package(
                        package, archive, verify=bool(package.digests), timeout=60
                    )
                    return archive
    except (OSError, ValueError, pypi_simple.NoSuchProjectError) as error:
        raise Unusable(f"cannot download {pin}: {without_credentials(str(error))}") from None
    raise Unusable(f"the index has no source distribution of {pin}")


def _unpack(archive: Path, folder: Path) -> Path:
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                _check_size(sum(entry.file_size for entry in zipped.infolist()))
                zipped.extractall(folder)
        else:
            with tarfile.open(archive) as tar:
                size = 0
                for member in tar:
                    _check_size(size := size + member.size)
                    if member.isfile():
                        tar.extract(member, folder, filter="data")
        entries = list(folder.iterdir())
    except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile) as error:
        cause = str(error).partition("\n")[0]
        raise Unusable(f"{archive.name} is not a source distribution: {cause}") from None
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else folder


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Unusable(f"it unpacks to more than {MAX_BYTES:,} bytes")
