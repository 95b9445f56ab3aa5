"""Working out a file's module name, and the folder on `sys.path` from which tests import it."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from suitesmith.runner.pytest_settings import pytest_settings
from suitesmith.sandbox.editable import Editables

_IMPORT = re.compile(rb"(?m)^[ \t]*(?:from|import)[ \t]+(\w+|\.)")
_MAX_TEST_FILES = 200
"""The most test files to scan for imports, which is enough to show how they import the project."""


def module_name(file: Path, root: Path, python: str) -> str:
    real = file.resolve()
    for name, place in sorted(Editables(python).packages(), key=lambda pair: -len(pair[0])):
        if real.is_relative_to(place) and place.is_relative_to(root):
            parts = (name, *real.relative_to(place).parts)
            break
    else:
        parts = file.relative_to(import_root(file, root, python)).parts
    return ".".join(parts).removesuffix(".py").removesuffix(".__init__")


def import_root(file: Path, root: Path, python: str) -> Path:
    """The folder from which `file` is imported.

    A folder without `__init__.py` may be on the import path, or be a namespace package. To tell
    which, look first at what the tests import, then at the project's settings, then at its layout.
    """
    candidates = [above_package(file)]
    while root in candidates[-1].parents and candidates[-1].name.isidentifier():
        candidates.append(above_package(candidates[-1].parent))
    candidates[1:] = [folder for folder in candidates[1:] if folder.is_relative_to(root)]
    if len(candidates) == 1:
        return candidates[0]
    own, imported = _imported_by(file), _imported_by_tests(root)
    used = (imported | own) - sys.stdlib_module_names
    if "." in own and candidates[0] == file.parent:  # A relative import needs a package.
        return next(_declared(candidates[1:], root, python), candidates[-1])
    for folder in reversed(candidates):
        if file.relative_to(folder).parts[0].removesuffix(".py") in used:
            return folder
    in_a_package = (candidates[0].parent / "__init__.py").exists()
    return next(_declared(candidates, root, python), candidates[1 if in_a_package else 0])


def above_package(path: Path) -> Path:
    """The nearest folder at or above `path` that is not a regular package."""
    folder = path if path.is_dir() else path.parent
    while (folder / "__init__.py").exists():
        folder = folder.parent
    return folder


def _declared(candidates: list[Path], root: Path, python: str) -> Iterator[Path]:
    """Yield the `candidates` that settings, layout or editable installs put on `sys.path`."""
    named = [
        *pytest_settings(root).pythonpath,
        *os.environ.get("PYTHONPATH", "").split(os.pathsep),
        "src",
    ]
    known = {(root / name).resolve() for name in named if name} | {*Editables(python).folders()}
    if (root / "conftest.py").exists() or (root / "tests" / "__init__.py").exists():
        known.add(root)  # pytest itself adds the root to `sys.path`.
    return (folder for folder in candidates if folder.resolve() in known)


def _imported_by_tests(root: Path) -> set[str]:
    files = [*root.glob("test_*.py"), *root.glob("conftest.py"), *root.glob("test*/**/*.py")]
    return {name for file in sorted(files)[:_MAX_TEST_FILES] for name in _imported_by(file)}


def _imported_by(file: Path) -> set[str]:
    """The top-level names that `file` imports, and a dot if it has a relative import."""
    try:
        return {name.decode() for name in _IMPORT.findall(file.read_bytes())}
    except OSError:
        return set()
