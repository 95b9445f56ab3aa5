"""Which files a command may overwrite. Commands check first, so that a refusal wastes no work."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from suitesmith.errors import InputError
from suitesmith.records.files import is_stream
from suitesmith.records.jsonl import parse_object, read_lines

_SOURCE_SUFFIXES = (".py", ".pyi", ".pyw", ".pyx", ".ipynb")
_TEST_NAME = re.compile(r"test_.*\.py|.*_test\.py")
_PUBLIC_DEFINITION = re.compile(rb"^(?:async +)?(?:def|class) +([a-zA-Z]\w*)", re.MULTILINE)


class OutputKind(NamedTuple):
    name: str
    """For messages, such as "JSON report"."""
    matches: Callable[[Path], bool]
    """Whether a file is an output of this kind. Raising `ValueError` counts as False."""


def json_kind(name: str, matches: Callable[[dict[str, Any]], bool]) -> OutputKind:
    """An output kind whose files hold one JSON object that satisfies `matches`."""
    return OutputKind(name, lambda path: matches(msgspec.json.decode(path.read_bytes(), type=dict)))


def rows_kind(name: str, matches: Callable[[dict[str, Any]], bool]) -> OutputKind:
    """An output kind whose files are JSON Lines in which every row satisfies `matches`."""
    return OutputKind(
        name, lambda path: all(matches(parse_object(line)) for _, line in read_lines(path))
    )


def check_output(
    path: Path, kind: OutputKind, *, force: bool = False, inputs: Iterable[Path] = ()
) -> None:
    """Raise `InputError` unless `path` is new, empty, or an earlier output of this `kind`.

    `force` allows any other file too, but never Python source or one of `inputs`.
    """
    _check_destination(path, inputs)
    if _is_source(path):
        raise InputError(f"{path} names Python source, which is never replaced")
    if force or is_stream(path) or not path.is_file():
        return
    if not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only; replace it with --force")
    if path.stat().st_size and not _is_earlier_output(path, kind):
        raise InputError(f"{path} exists and is not an earlier {kind.name}; use --force to replace")


def check_test_output(path: Path, *, force: bool = False, inputs: Iterable[Path] = ()) -> None:
    """Raise `InputError` unless `path` is a new file that tests may be written to.

    `force` allows an existing test file, but never other Python source or one of `inputs`.
    """
    _check_destination(path, inputs)
    if path.is_file() and _is_source(path) and not _is_test_file(path):
        raise InputError(f"{path} is source, not a test file, and is never replaced")
    if os.path.lexists(path) and not force:
        raise InputError(f"{path} exists; replace it with --force, or add to it with --append")


def _check_destination(path: Path, inputs: Iterable[Path]) -> None:
    if os.path.isdir(path):
        raise InputError(f"cannot write {path}: it is a folder")
    if os.path.isfile(path) and any(other.is_file() and path.samefile(other) for other in inputs):
        raise InputError(f"writing {path} would replace the input")
    if not is_stream(path):
        folder = next(filter(os.path.exists, Path(os.path.realpath(path)).parents))
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"cannot write {path}: {folder} is not a folder that you may change")


def _is_source(path: Path) -> bool:
    if any(name.lower().endswith(_SOURCE_SUFFIXES) for name in (path.name, os.path.realpath(path))):
        return True
    if is_stream(path) or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return re.match(rb"#!.*(python|uv run)", file.readline(200)) is not None


def _is_test_file(path: Path) -> bool:
    """Whether the file has a test's name, after following links, or defines only tests."""
    if _TEST_NAME.fullmatch(path.resolve().name):
        return True
    defined = _PUBLIC_DEFINITION.findall(path.read_bytes())
    return bool(defined) and all(name.startswith((b"test", b"Test")) for name in defined)


def _is_earlier_output(path: Path, kind: OutputKind) -> bool:
    try:
        return kind.matches(path)
    except (ValueError, RecursionError, OSError, InputError, msgspec.MsgspecError):
        return False
