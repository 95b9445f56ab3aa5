"""A project's pytest settings, as pytest's own loader finds and reads them.

The loader only parses a file. No conftest.py and no plugin is imported, so this may run outside
the sandbox.
"""

import re
import shlex
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct


class PytestSettings(Struct, frozen=True, kw_only=True):
    """The pytest settings that we use, with pytest's defaults. Paths are relative to the root."""

    testpaths: tuple[str, ...] = ()
    pythonpath: tuple[str, ...] = ()
    python_files: tuple[str, ...] = ("test_*.py", "*_test.py")
    python_classes: tuple[str, ...] = ("Test",)
    python_functions: tuple[str, ...] = ("test",)

    def is_test_file(self, path: Path) -> bool:
        return any(path.match(pattern) for pattern in self.python_files)

    def is_test_class(self, name: str) -> bool:
        return _matches(name, self.python_classes)

    def is_test_function(self, name: str) -> bool:
        return _matches(name, self.python_functions)

    def test_name(self, name: str) -> str:
        """Return `name` if pytest would collect it, or else adapt it: `test_add` -> `check_add`."""
        subject = name.removeprefix("test_")
        names = (name, *(_name_matching(pattern, subject) for pattern in self.python_functions))
        return next((n for n in names if n.isidentifier() and self.is_test_function(n)), name)

    def test_file_name(self, name: str) -> str:
        """Return `name` if pytest would collect that file, or else a name like `check_cart.py`."""
        subject = name.removeprefix("test_").removesuffix(".py")
        names = (name, *(Path(each).name.replace("*", subject, 1) for each in self.python_files))
        return next((n for n in names if subject in n and self.is_test_file(Path(n))), name)


@cache
def pytest_settings(root: Path, test_file: Path | None = None) -> PytestSettings:
    """Read the settings for `test_file`, or for a run at `root`. Use the defaults if invalid."""
    import pytest  # Lazily, since it takes 0.2 s and most commands don't need it.
    from _pytest.config.findpaths import locate_config

    try:
        folder, _, entries = locate_config(root, [root / (test_file or "")])[:3]
        if folder is None or not folder.is_relative_to(root):  # Tests see only the project.
            return PytestSettings()
        found = {
            key: _words(entries[key]) for key in PytestSettings.__struct_fields__ & entries.keys()
        }
    except (pytest.UsageError, pytest.fail.Exception, OSError, ValueError, TypeError):
        return PytestSettings()
    for key in found.keys() & {"testpaths", "pythonpath"}:
        found[key] = tuple(str(folder.relative_to(root) / path) for path in found[key])
    return PytestSettings(**found)


def _words(entry: Any) -> tuple[str, ...]:
    value = getattr(entry, "value", entry)  # pytest 9 wraps each value in an object.
    return tuple(shlex.split(value) if isinstance(value, str) else map(str, value))


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    """Whether `name` matches one of `patterns`, each a prefix or a glob, as in pytest."""
    return any(
        name.startswith(pattern) or (re.search(r"[*?\[]", pattern) and fnmatch(name, pattern))
        for pattern in patterns
    )


def _name_matching(pattern: str, subject: str) -> str:
    """Make a name that matches `pattern`: `check` gives `check_add`, `*_spec` gives `add_spec`."""
    if "*" not in pattern:
        return f"{pattern}{'' if pattern.endswith('_') else '_'}{subject}"
    return re.sub(r"\[(.).*?\]", r"\1", pattern).replace("*", subject, 1).replace("*", "")
