"""Reading `[tool.suitesmith]` from pyproject.toml, and opening a project with those settings."""

import os
import shlex
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.mutants import Catalogue
from suitesmith.records.task import Project
from suitesmith.runner.pool import cores
from suitesmith.runner.project import find_project, find_root, path_in
from suitesmith.sandbox import Sandbox
from suitesmith.score.accepted import ACCEPTED_FILE
from suitesmith.score.choosing import Scope
from suitesmith.score.hook import leave_hook_environment
from suitesmith.score.sources import SourceSpec


class ProjectSettings(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """The `[tool.suitesmith]` table. Paths are relative to the project's root."""

    sources: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    pytest_args: tuple[str, ...] = ()
    mutants: Catalogue = "default"
    fail_under: Annotated[float, Meta(ge=0, le=100)] | None = None
    workers: Annotated[int, Meta(ge=1)] | None = None
    python: str | None = None
    exclude: tuple[str, ...] = ()
    omit: tuple[str, ...] = ()
    skip_calls: tuple[str, ...] = ()
    skip_categories: tuple[str, ...] = ()
    max_survivors: Annotated[int, Meta(ge=0)] | None = None
    allow_read: tuple[str, ...] = ()
    allow_write: tuple[str, ...] = ()
    allow_port: tuple[Annotated[int, Meta(ge=1, le=65535)], ...] = ()
    allow_sockets: bool = False
    allow_env: tuple[str, ...] = ()
    memory: Annotated[int, Meta(ge=1)] = Sandbox().memory_mb

    def pytest_arguments(self, given: Sequence[str] = ()) -> list[str]:
        """Join `PYTEST_ADDOPTS`, the `pytest-args` setting and `given`, so that later ones win."""
        try:
            return [*shlex.split(os.environ.get("PYTEST_ADDOPTS", "")), *self.pytest_args, *given]
        except ValueError as error:
            raise InputError(f"PYTEST_ADDOPTS: {error}") from None

    def narrowed(self, scope: Scope) -> Scope:
        """Add the `skip-calls` and `skip-categories` settings to `scope`."""
        return replace(scope, skip_calls=self.skip_calls, skip_categories=self.skip_categories)

    def sandbox(self, root: Path) -> Sandbox:
        return Sandbox(
            read=tuple(str(root / Path(path).expanduser()) for path in self.allow_read),
            write=tuple(str(root / Path(path).expanduser()) for path in self.allow_write),
            ports=self.allow_port,
            sockets=self.allow_sockets,
            env=self.allow_env,
            memory_mb=self.memory,
        )


class OpenedProject(NamedTuple):
    """A project, with its settings and the sandbox that they ask for."""

    project: Project
    tests: list[str]
    """The tests that the user named, relative to the project's root."""
    settings: ProjectSettings
    sandbox: Sandbox


def open_project(
    source: Path | Sequence[Path], tests: Sequence[str | Path], python: str | None = None
) -> OpenedProject:
    """Find the project that holds `source` and `tests`, which are paths or pytest node ids."""
    named = [(Path(path), node) for path, _, node in (str(t).partition("::") for t in tests)]
    sources = [source] if isinstance(source, Path) else source
    paths = [*sources, *(path for path, _ in named)]
    root = find_root(*paths)
    settings = read_settings(root)
    if python is None and (python := settings.python) and "/" in python:
        python = str(root / python)
    last_resort = leave_hook_environment()
    project = find_project(*paths, python=python)
    if last_resort and not (python or project.python):
        project = find_project(*paths, python=(python := last_resort))
    others = (find_project(other, *paths, python=python) for other in sources[1:])
    roots = dict.fromkeys(folder for each in (project, *others) for folder in each.import_roots)
    project = replace(project, exclude=(*settings.exclude, ACCEPTED_FILE), import_roots=(*roots,))
    return OpenedProject(
        project,
        [str(path_in(project, path)) + (node and f"::{node}") for path, node in named],
        settings,
        settings.sandbox(root),
    )


def default_sources() -> list[SourceSpec]:
    """Return the `sources` setting, else the project's `src` folder, else its root."""
    root = find_root(Path())
    names = read_settings(root).sources or ["src" if (root / "src").is_dir() else "."]
    return [SourceSpec.parse(os.path.relpath(root / name)) for name in names]


def workers_for(asked: int | None, sandbox: Sandbox) -> int:
    """The number of workers: by default one per core, or just one if tests share a service."""
    return asked or (1 if sandbox.grants_service else cores())


def read_settings(root: Path) -> ProjectSettings:
    file = root / "pyproject.toml"
    if not file.is_file():
        return ProjectSettings()
    try:
        table = tomllib.loads(file.read_text("utf-8-sig")).get("tool", {}).get("suitesmith", {})
        # Accept fail_under for fail-under, and a single value in place of a list.
        given = {key.replace("_", "-").lower(): value for key, value in table.items()}
        if isinstance(given.get("pytest-args"), str):
            given["pytest-args"] = shlex.split(given["pytest-args"])
        for field in msgspec.structs.fields(ProjectSettings):
            if field.default == () and isinstance(given.get(field.encode_name), str | int):
                given[field.encode_name] = [given[field.encode_name]]
        return msgspec.convert(given, ProjectSettings)
    except msgspec.ValidationError as error:
        raise InputError(f"{file}: [tool.suitesmith]: {error}") from None
    except (OSError, ValueError, AttributeError) as error:
        raise InputError(f"{file}: {error}") from None
