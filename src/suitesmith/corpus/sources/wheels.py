"""Reading functions from pinned wheels, which are downloaded but never installed."""

import email
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from msgspec import Struct
from packaging.utils import canonicalize_name

from suitesmith.cache import cache_dir
from suitesmith.corpus.sieve import Sieve
from suitesmith.corpus.sources import licences
from suitesmith.corpus.sources.files import SourceFile, is_library_code, pure_functions
from suitesmith.corpus.sources.names import Pin
from suitesmith.errors import SetupError, require_extra
from suitesmith.progress import say, track
from suitesmith.records.task import Task


class Wheels(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag="wheels"):
    pins: tuple[Pin, ...]

    def functions(self, sieve: Sieve) -> Iterator[Task]:
        if missing := [pin for pin in self.pins if not _cache_path(pin).exists()]:
            _download(missing)
        for pin in track(self.pins, "wheels", total=len(self.pins)):
            yield from pure_functions(_read(pin), sieve)


def _name(pin_or_file: str) -> str:
    return canonicalize_name(pin_or_file.partition("==")[0])


def _cache_path(pin: str) -> Path:
    return cache_dir("wheels") / f"{_name(pin)}-{pin.partition('==')[2]}.zip"


def _download(pins: list[str]) -> None:
    require_extra("pipeline", "pip")
    say(f"downloading {len(pins)} wheels")
    # Allow only wheels, because pip would run a source distribution's setup code. Allow only
    # pure-Python wheels, so that every machine reads the same file.
    options = ["--no-deps", "--only-binary=:all:", "--platform=any", "--ignore-requires-python"]
    with tempfile.TemporaryDirectory(dir=cache_dir("wheels")) as folder:
        pip = subprocess.run(
            [sys.executable, "-m", "pip", "download", "--quiet", *options, "-d", folder, *pins],
            capture_output=True,
            text=True,
        )
        if pip.returncode:
            cause = pip.stderr.strip().rpartition("\n")[2]
            raise SetupError(f"pip could not download a pure-Python wheel: {cause}")
        wheels = {_name(file.name.partition("-")[0]): file for file in Path(folder).iterdir()}
        for pin in pins:
            wheels[_name(pin)].replace(_cache_path(pin))


def _read(pin: str) -> Iterator[SourceFile]:
    with zipfile.ZipFile(_cache_path(pin)) as wheel:
        licence = _licence(wheel)
        for entry in sorted(wheel.infolist(), key=lambda entry: entry.filename):
            if is_library_code(entry.filename, entry.file_size):
                yield SourceFile(
                    package=_name(pin),
                    origin=pin,
                    licence=licence,
                    path=entry.filename,
                    content=wheel.read(entry),
                )


def _licence(wheel: zipfile.ZipFile) -> str:
    paths = map(PurePosixPath, sorted(wheel.namelist()))
    info = [path for path in paths if path.parts[0].endswith(".dist-info")]
    metadata = email.message_from_bytes(wheel.read(f"{info[0].parts[0]}/METADATA"))
    if expression := metadata["License-Expression"]:
        return str(expression)
    texts = [
        str(metadata.get("License", "")),
        *(
            wheel.read(str(path)).decode(errors="replace")
            for path in info
            if licences.is_licence_file(path.name)
        ),
        *(
            line.rpartition(" :: ")[2]
            for line in metadata.get_all("Classifier", [])
            if line.startswith("License")
        ),
    ]
    found = map(licences.identify, texts)
    return next((name for name in found if name != licences.UNKNOWN), licences.UNKNOWN)
