"""Downloading and unpacking source distributions, without running their code."""

import ast
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

from suitesmith.corpus.sources.names import without_credentials
from suitesmith.errors import require_extra

MAX_BYTES = 2**30
"""The largest unpacked size, so that a small archive cannot fill the disk."""


class Unusable(Exception):
    """A repository cannot be fetched or built. Callers record the reason and skip it."""


def download(pin: str, folder: Path) -> Path:
    """Download a source distribution. pip is avoided, as it would run the package's setup code."""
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


def unpack(archive: Path, folder: Path) -> Path:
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
