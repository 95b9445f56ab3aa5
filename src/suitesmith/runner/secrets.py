"""A project's secrets, which must reach no test file, report, cache, log or prompt.

A secret is a value from an `--allow-env` variable, a `.env`, or a file that git ignores.
This module recognises them by their text, in order to redact what is printed. Whether a test
depends on one is decided by running it: see `suites/hazards.py`.
"""

import codecs
import contextlib
import os
import re
import string
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatch
from itertools import filterfalse
from pathlib import Path

from suitesmith.records.task import Project
from suitesmith.runner.ignored import ignored_files
from suitesmith.runner.project import files_above, holds_credentials, sample_of_data, walk_project
from suitesmith.runner.secret_values import (
    DISTINCTIVE_LENGTH,
    MIN_LENGTH,
    NAMED_AS_SETTINGS,
    SETTINGS_FILE,
    NamedValue,
    forms_of,
    is_distinctive,
    pieces_of_key,
    values_in,
    with_parts,
)
from suitesmith.sandbox import Sandbox

REDACTED = "[secret]"

_GENERATED = (
    *(".eggs", "*.egg-info", "*.dist-info", "_version.py", "*_pb2.py", "*_pb2_grpc.py"),
    *("*.so", "*.dylib", "*.pyc", "*.mo"),
)
"""Files that any install of a project generates. They aren't private, though git ignores them."""
_BUILD_OUTPUTS = (
    *("build", "dist", "_build", "site", "target", "htmlcov", "mutants", "*.c", "*.cpp", "*.o"),
    *("*.lock", "*.log", "coverage.*", ".coverage.*", "*.html", "*junit*.xml"),
)
"""Not scanned for secrets, since they only repeat the words of the project and its tests."""
_SETTINGS_BYTES, _DATA_BYTES = 2**17, 2**14
"""The most bytes to read from one settings file, and from one data file."""
_ALL_SETTINGS_BYTES, _ALL_DATA_BYTES = 2**20, 2**17
"""The most bytes to read from all files of each kind, since ignored data can be huge."""
_KEY_BYTES, _ALL_KEY_BYTES = 2**12, 2**14
"""The largest binary file that may be a key, and how much of such files is read in total."""
_LOWER_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class Secrets:
    """Finds and redacts secrets in text. It may be pickled for a worker, but never stored."""

    def __init__(
        self, origins: Mapping[NamedValue, str] | None = None, private_files: Iterable[Path] = ()
    ) -> None:
        self._private_files = frozenset(private_files)
        self._origins: dict[str, str] = {}
        self._lengths: dict[str, set[int]] = {}
        """An index for searching: the lengths of the secrets that start with each short prefix."""
        for value, origin in (origins or {}).items():
            for form in {form.translate(_LOWER_CASE) for form in forms_of(value)}:
                self._origins.setdefault(form, origin)
                self._lengths.setdefault(form[:MIN_LENGTH], set()).add(len(form))

    def __bool__(self) -> bool:
        return bool(self._origins)

    def origins(self, text: str) -> list[str]:
        """List where the secrets in `text` came from: `$NAME` for a variable, or a file's path."""
        return list(dict.fromkeys(origin for _, _, origin in self._find(text)))

    def redact(self, text: str) -> str:
        """Replace each secret in `text` with `[secret]`."""
        parts, done = [], -1
        for start, end, _ in self._find(text):
            if start > done:
                parts += [text[max(done, 0) : start], REDACTED]
            done = max(done, end)
        return "".join(parts) + text[max(done, 0) :]

    @property
    def private_files(self) -> list[str]:
        """The files for which `is_private` is true, and the data folders."""
        return sorted(map(str, self._private_files))

    def is_private(self, path: str | Path) -> bool:
        """Whether the file at `path`, relative to the root, is a `.env` or ignored by git."""
        return Path(path) in self._private_files

    def _find(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Yield the start, end and origin of each secret in `text`, in order."""
        if not self:
            return
        text = text.translate(_LOWER_CASE)
        for start in range(len(text)):
            for length in self._lengths.get(text[start : start + MIN_LENGTH], ()):
                origin = self._origins.get(text[start : (end := start + length)])
                if (
                    origin
                    and end <= len(text)
                    and (length >= DISTINCTIVE_LENGTH or _is_whole_word(text, start, end))
                ):
                    yield start, end, origin


def find_secrets(project: Project | None, sandbox: Sandbox) -> Secrets:
    """Find the secrets that code could read when it runs in `project` under `sandbox`."""
    root = Path(project.root if project else ".")
    paths = [*walk_project(project)] if project else []
    samples = {path: sample_of_data(project, path) for path in paths} if project else {}
    files = [path for path in paths if os.path.isfile(root / path)]
    ignored = ignored_files(root, files) if files else set()
    private = {file for file in ignored if not _is_generated(root, file)}
    private.update(filter(holds_credentials, files))
    above = [*filter(holds_credentials, files_above(project))] if project else []
    granted = [Path(path) for path in sandbox.read if holds_credentials(Path(path))]

    origins: dict[NamedValue, str] = {}

    def add(values: Iterable[NamedValue], origin: str) -> None:
        for value in values:
            for part in filter(is_distinctive, with_parts(value)):
                origins.setdefault(part, origin)

    for name in sandbox.env:
        add([NamedValue(name, os.environ.get(name, ""))], f"${name}")
    readable = [*private, *(file for sample in samples.values() for file in sample)]
    to_scan = [*filter(_may_hold_secrets, readable), *above, *granted]
    for file, text in _texts(root, to_scan):
        add(set(values_in(text, python=file.suffix == ".py")), str(file))
    for file, data in _binary_keys(root, to_scan):
        origins |= dict.fromkeys(pieces_of_key(data), str(file))
    if origins:
        code = (file for file in files if file.suffix == ".py" and file not in private)
        public = {word for file in code for word in _words_and_strings(_read(root / file))}
        public.update(name for file in files for name in (str(file), *file.parts))
        origins = {value: origin for value, origin in origins.items() if value.text not in public}
    return Secrets(origins, [*private, *(path for path in samples if samples[path])])


def _matches(file: Path, patterns: Iterable[str]) -> bool:
    return any(fnmatch(part, pattern) for pattern in patterns for part in file.parts)


def _is_generated(root: Path, file: Path) -> bool:
    """Whether installing the project creates `file`, or its header says that it is generated."""
    if _matches(file, _GENERATED):
        return True
    is_code = file.suffix == ".py" and not NAMED_AS_SETTINGS.search(file.name.lower())
    return is_code and bool(re.search(r"(?im)^#.*generated", _read(root / file, 300)))


def _may_hold_secrets(file: Path) -> bool:
    is_named = file.suffix != ".html" and NAMED_AS_SETTINGS.search(file.name.lower())
    return bool(is_named) or not _matches(file, _BUILD_OUTPUTS)


def _holds_settings(file: Path) -> bool:
    return holds_credentials(file) or bool(SETTINGS_FILE.search(file.name.lower()))


def _texts(root: Path, files: list[Path]) -> Iterator[tuple[Path, str]]:
    """Read as much of `files` as the limits allow: credentials first, then the shallowest paths."""
    files = sorted(files, key=lambda file: (not holds_credentials(file), len(file.parts), file))
    settings, data = filter(_holds_settings, files), filterfalse(_holds_settings, files)
    for group, each, room in (
        (settings, _SETTINGS_BYTES, _ALL_SETTINGS_BYTES),
        (data, _DATA_BYTES, _ALL_DATA_BYTES),
    ):
        for file in group:
            yield file, (text := _read(root / file, each))
            if (room := room - len(text)) < 0:
                break


def _binary_keys(root: Path, files: list[Path]) -> Iterator[tuple[Path, bytes]]:
    """Read the binary files that are small enough to be a key, the likeliest first."""
    room = _ALL_KEY_BYTES
    for file in sorted(files, key=lambda file: (not _holds_settings(file), len(file.parts), file)):
        with contextlib.suppress(OSError):
            if (root / file).stat().st_size <= min(_KEY_BYTES, room):
                data = (root / file).read_bytes()
                if re.search(r"[\0-\10\16-\37\ufffd]", data.decode(errors="replace")):
                    room -= len(data)
                    yield file, data


def _read(file: Path, size: int = _SETTINGS_BYTES) -> str:
    """Read the start of `file`: only printable strings if binary, "" if a mutation report."""
    try:
        with file.open("rb") as stream:
            wide = stream.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            data = stream.read(size)
    except OSError:
        return ""
    if b"\0" in data and not wide:
        data = b"\n".join(re.findall(rb"[ -~]{%d,}" % DISTINCTIVE_LENGTH, data))
    try:
        # Unlike `decode`, this tolerates a last character that the size limit has cut in two.
        text = codecs.getincrementaldecoder("utf-16" if wide else "utf-8-sig")().decode(data)
    except UnicodeError:
        text = data.decode("latin-1")
    is_report = file.suffix == ".json" and '"schemaVersion"' in text and '"mutants"' in text
    return "" if is_report else text.replace("\r\n", "\n")


def _words_and_strings(code: str) -> list[str]:
    """List the words and string literals in `code`. Those in public code aren't secrets."""
    return [*re.findall(r"\w+", code), *re.findall(r"""(?<=["'])[^"'\n]++(?=["'])""", code)]


def _is_whole_word(text: str, start: int, end: int) -> bool:
    """Whether `text[start:end]` is not part of a longer word. An escaped newline ends a word."""
    before = re.sub(r"\\[nrt]$", "", text[max(start - 2, 0) : start])[-1:]
    return not (before.isalnum() or text[end : end + 1].isalnum())
