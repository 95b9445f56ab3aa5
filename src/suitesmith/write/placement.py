"""Choosing a test file's default folder, and a name that pytest can collect."""

from collections.abc import Set
from pathlib import Path

from suitesmith.records.task import Project, Task
from suitesmith.runner.project import project_files
from suitesmith.runner.pytest_settings import PytestSettings, pytest_settings


def file_name(task: Task, folder: Path, taken: Set[str] = frozenset()) -> str:
    """Choose a name, not in `taken`, for the task's test file in `folder`.

    Outside a package it must be unique in the project, since pytest refuses duplicate basenames.
    """
    parts = task.module.split(".")
    elsewhere = set[str]()
    root = Path(task.project.root) if task.project else None
    settings = pytest_settings(root, folder.resolve()) if root else PytestSettings()
    if task.project and not (folder / "__init__.py").exists():
        paths = (Path(task.project.root, path) for path in project_files(task.project))
        others = (path for path in paths if settings.is_test_file(path))
        elsewhere = {path.name for path in others if path.parent.resolve() != folder.resolve()}
    stem = "test_" + "_".join(parts[1:] or parts)
    stems = (stem, f"{stem}_generated", *(f"{stem}_generated_{n}" for n in range(2, 1000)))
    names = (settings.test_file_name(f"{each}.py") for each in stems)
    return next(name for name in names if name not in elsewhere | taken)


def default_destination(task: Task, project: Project) -> Path:
    """Choose an unused file name in the project's first test folder."""
    root = Path(project.root)
    candidates = (root / path for path in (*pytest_settings(root).testpaths, "tests", "test"))
    folder = next(filter(Path.is_dir, candidates), root)
    return folder / file_name(task, folder, {path.name for path in folder.glob("*.py")})


def place_in_project(project: Project, destination: Path) -> str | None:
    """Give the path of `destination` relative to the project's root; None if it is outside."""
    place, root = destination.parent.resolve() / destination.name, Path(project.root)
    return place.relative_to(root).as_posix() if place.is_relative_to(root) else None
