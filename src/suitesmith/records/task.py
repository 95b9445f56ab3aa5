"""The code that a suite is written for."""

from typing import Literal

from msgspec import Struct


class Project(Struct, frozen=True, kw_only=True):
    """A folder of code. Tests run in a scratch copy of it, under its own pytest settings."""

    root: str
    python: str | None = None
    """The project's Python interpreter; None means the one that runs suitesmith."""
    import_roots: tuple[str, ...] = (".",)
    """Folders that go first on the import path, relative to `root`."""
    exclude: tuple[str, ...] = ()
    """Patterns of names or paths that the copy leaves out."""


class Task(Struct, frozen=True, kw_only=True):
    """The module under test. With no project, it runs in a folder with only its suite."""

    id: str
    source: str
    module: str = "solution"
    """The name that tests import."""
    path: str = "solution.py"
    """Where `source` goes, relative to the project's root."""
    test_path: str | None = None
    """Where to put the task's suite, which decides the `conftest.py` files that apply."""
    function: str | None = None
    """The function or class in focus; the whole module when absent."""
    language: Literal["python", "java"] = "python"
    project: Project | None = None
    family: str = ""
    """Related tasks share a family, and stay together in data splits and resamples."""
    origin: str = ""
    licence: str = ""
    buggy_source: str = ""
    """A version of `source` with a known bug, where the pool has one."""
