"""Parsing the sources that the user asked to mutate, and listing their files."""

import fnmatch
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from suitesmith.errors import InputError
from suitesmith.records.task import Project
from suitesmith.runner.project import path_in, project_files

_TEST_NAME = re.compile(r"test_.*\.py|.*_test\.py|tests?\.py")
_DEFINES_TESTS = re.compile(rb"(?m)^\s*(?:async +)?def test|^class (?:Test|\w+\(.*Test)")
_TEST_FOLDERS = {"test", "tests"}
_BUILD_SCRIPTS = {"setup.py", "noxfile.py"}


class SourceSpec(NamedTuple):
    """A file or folder, or a part of a file."""

    path: Path
    name: str | None = None
    """A function or class, such as `Cart.total`."""
    line: int | None = None

    @classmethod
    def parse(cls, text: str) -> "SourceSpec":
        """Parse `PATH`, `file.py::Name` or `file.py:LINE`."""
        if not os.path.lexists(text):
            if found := re.fullmatch(r"(.+\.py)::(.+)", text):
                return cls(Path(found[1]), name=found[2].replace("::", "."))
            if found := re.fullmatch(r"(.+\.py):(\d{1,9})", text):
                return cls(Path(found[1]), line=int(found[2]))
        return cls(Path(text))


def split_id(name: str) -> tuple[str, str]:
    """Split a full mutant id into its path from the project's root, and the rest."""
    path, found, rest = name.partition(".py:")
    if not found:
        raise InputError(f"{name} is not a mutant's id, such as `score` prints with each survivor")
    return f"{path}.py", rest


def source_of_mutant(name: str) -> SourceSpec:
    """Find the file named in a mutant's id, looking in the current folder and its parents."""
    path, here = split_id(name)[0], Path.cwd()
    files = (folder / path for folder in (here, *here.parents))
    return SourceSpec(Path(os.path.relpath(next(filter(Path.is_file, files), path))))


class Listing(NamedTuple):
    """The files to mutate. Paths are relative to the project's root."""

    files: list[Path]
    left_out: dict[str, str]
    """Each Python file or folder that is not among `files`, with the reason."""


def source_files(
    project: Project, source: Path, tests: Sequence[str], omit: Sequence[str]
) -> list[Path]:
    """The Python files of `source`, except tests and those that match a pattern in `omit`."""
    files = list_source(project, source, tests, omit).files
    return [source] if source.is_file() else [Path(project.root, file) for file in files]


def list_source(
    project: Project, source: Path, tests: Sequence[str], omit: Sequence[str]
) -> Listing:
    root, inside = Path(project.root), path_in(project, source)
    if source.is_file():
        if inside.suffix != ".py":
            raise InputError(f"{source} is not a Python file")
        return Listing([inside], {})
    copied = [path for path in project_files(project) if path.is_relative_to(inside)]
    candidates = [path for path in copied if path.suffix == ".py" and not (root / path).is_dir()]
    test_files = {path for path in candidates if _is_test_file(root / path)}
    test_places = {Path(test.partition("::")[0]) for test in tests}
    test_places |= {up for path in test_files for up in path.parents if up.name in _TEST_FOLDERS}
    test_places = {place for place in test_places if not inside.is_relative_to(place)}

    def exclusion(path: Path) -> tuple[Path, str] | None:
        if places := test_places.intersection((path, *path.parents)):
            return min(places), "tests"
        if path in test_files:
            return path, "tests"
        if path.name in _BUILD_SCRIPTS and not (root / path.parent / "__init__.py").exists():
            return path, "a build script"
        if any(fnmatch.fnmatch(str(path), pattern) for pattern in omit):
            return path, "`omit` names it"
        if not (root / path).exists():
            return path, "a broken link"
        return None

    files, left_out = [], _not_copied(root, inside, copied)
    for path in candidates:
        if found := exclusion(path):
            left_out[str(found[0])] = found[1]
        else:
            files.append(path_in(project, root / path))  # Use a symlink's target.
    if not files:
        raise InputError(f"{source} holds no Python file but tests")
    return Listing(list(dict.fromkeys(files)), dict(sorted(left_out.items())))


def _is_test_file(file: Path) -> bool:
    """Whether the file holds tests. Its name is not enough: `ab_test.py` may be about A/B tests."""
    if file.name == "conftest.py":
        return True
    named = _TEST_NAME.fullmatch(file.name) is not None and os.access(file, os.R_OK)
    return (
        named and _DEFINES_TESTS.search(file.read_bytes().removeprefix(b"\xef\xbb\xbf")) is not None
    )


def _not_copied(root: Path, inside: Path, copied: list[Path]) -> dict[str, str]:
    """Python code under `inside` that is not copied for the tests, with the reason for each."""
    left_out, known, entered = {}, set(copied), {inside, *(path.parent for path in copied)}
    for folder in filter(lambda path: (root / path).is_dir(), dict.fromkeys([inside, *copied])):
        if folder not in entered and (root / folder).is_symlink():
            target = Path(os.path.realpath(root / folder))
            if not target.is_relative_to(root / inside) and _holds_code(target):
                left_out[str(folder)] = "a link to a folder; name that folder as a source"
            continue
        for name in os.listdir(root / folder) if os.access(root / folder, os.R_OK) else ():
            hidden = name.startswith(".") or name == "__pycache__"
            if folder / name not in known and not hidden and _holds_code(root / folder / name):
                left_out[str(folder / name)] = "not copied: an environment, or `exclude` names it"
    return left_out


def _holds_code(path: Path) -> bool:
    return path.suffix == ".py" or (path.is_dir() and any(path.rglob("*.py")))
