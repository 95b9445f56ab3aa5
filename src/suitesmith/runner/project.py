"""A user's project: its root, its environment, and the copy that tests run in."""

import contextlib
import fnmatch
import os
import shutil
import subprocess
import sys
import tempfile
import tokenize
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path

from suitesmith.errors import InputError, SetupError
from suitesmith.guest.worker.scratch import KEPT_FILE_BYTES
from suitesmith.records.task import Project, Task
from suitesmith.runner.data_folders import data_sample
from suitesmith.runner.ignored import tracked_files
from suitesmith.runner.imports import above_package, import_root, module_name
from suitesmith.runner.secret_values import CREDENTIALS
from suitesmith.runner.workspace import workspace_of
from suitesmith.sandbox.box import BOX_PREFIX

MAX_SOURCE_BYTES = 2**20
MAX_FILES, MAX_BYTES = 50_000, 2**30
"""Each worker copies the project, so refuse a huge one, such as a home folder mistaken for it."""
_LINKED_BYTES = 2**24
"""A larger file is symlinked, not copied."""

_ROOT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", ".git")
_TEST_FOLDERS = {"test", "tests", "testing"}
_LEFT_OUT = (
    *(".ssh", ".aws", ".git", ".hg", ".svn", ".dvc", ".tox", ".nox", "node_modules", "__pycache__"),
    *(".cache", ".*_cache", ".hypothesis", ".coverage", ".idea", ".vscode", ".DS_Store"),
    f"{BOX_PREFIX}*",
)


def find_root(path: Path, *others: Path) -> Path:
    """Find the root of the project that holds `path` and `others`, such as its tests."""
    for given in (path, *others):
        if not os.path.exists(given):
            raise InputError(f"{given}: no such file or folder")
    paths = [above_package(_absolute_keeping_links(path)), *map(_absolute_keeping_links, others)]
    root = _root_above(Path(os.path.commonpath(paths)))
    if root == Path(root.anchor):
        raise InputError(f"{' and '.join(map(str, (path, *others)))} must be in one project folder")
    return root


def find_project(path: Path, *others: Path, python: str | None = None) -> Project:
    """Find the project that holds `path` and `others`, and its interpreter unless given."""
    root, path = find_root(path, *others), _absolute_keeping_links(path)
    python = _interpreter(root, python)
    file = min(path.glob("*.py"), default=path / "__init__.py") if path.is_dir() else path
    roots = [import_root(file, root, python or sys.executable), root / "src", root]
    inside = (folder.relative_to(root) for folder in roots if folder.is_relative_to(root))
    names = [str(folder) for folder in inside if (root / folder).is_dir()]
    return Project(root=str(root), python=python, import_roots=tuple(dict.fromkeys(names)))


def path_in(project: Project, path: Path) -> Path:
    """Make `path` relative to the project's root, resolving symlinks that stay inside it."""
    root = found = Path(project.root)
    written = _absolute_keeping_links(path)
    if not written.is_relative_to(root) and not (written := path.resolve()).is_relative_to(root):
        raise InputError(f"{path} is outside the project at {root}")
    for part in written.relative_to(root).parts:
        real = Path(os.path.realpath(found / part))
        found = real if real.is_relative_to(root) else found / part
    return found.relative_to(root)


def task_for(project: Project, file: Path, *, function: str | None = None) -> Task:
    root, path = Path(project.root), path_in(project, file)
    imported = (
        written if (written := _absolute_keeping_links(file)).is_relative_to(root) else root / path
    )
    return Task(
        id=path.as_posix(),
        source=read_source(file),
        module=module_name(imported, root, project.python or sys.executable),
        path=path.as_posix(),
        function=function,
        project=project,
    )


def read_source(file: Path) -> str:
    """The text of a Python file, in the encoding that it declares."""
    try:
        if file.stat().st_size > MAX_SOURCE_BYTES:
            raise InputError(f"{file}: a source file may hold {MAX_SOURCE_BYTES:,} bytes")
        with tokenize.open(file) as text:
            return text.read()
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except (SyntaxError, UnicodeError) as error:
        raise InputError(f"{file}: not UTF-8, nor the encoding it declares ({error})") from None


def project_files(project: Project, *, enter_data: bool = False) -> Iterator[Path]:
    """Yield the folders and files of `project` that tests see, relative to the root, in order.

    The contents of data folders (see `data_folders.py`) are listed only with `enter_data`.
    """
    root = Path(project.root)
    tracked = cache(lambda: tracked_files(root))

    def is_fixture(path: Path) -> bool:
        known = tracked()
        return path in known if known else not _TEST_FOLDERS.isdisjoint(path.parts)

    for path in walk_project(project, enter_data=enter_data):
        if not holds_credentials(path) or (root / path).is_dir() or is_fixture(path):
            yield path


def files_above(project: Project) -> Iterator[Path]:
    """Yield the tracked files of the uv workspace around `project`, as `../NAME`."""
    root = Path(project.root)
    if (workspace := workspace_of(root)) is None:
        return
    tracked, member = tracked_files(workspace), f"./{root.relative_to(workspace)}"
    for path in project_files(Project(root=str(workspace), exclude=(member, *project.exclude))):
        is_tracked = tracked is None or path in tracked
        if is_tracked and (workspace / path).is_file():
            yield Path(os.path.relpath(workspace, root), path)


def place_of_copy(project: Project) -> Path:
    """The last parts of the project's path, which its copy keeps since tests may rely on them.

    For example `shop`, or `monorepo/packages/shop` for a member of a uv workspace.
    """
    root = Path(project.root)
    return root.relative_to((workspace_of(root) or root).parent)


def holds_credentials(path: Path) -> bool:
    """Whether `path`, or a folder above it, is named like a credentials file such as `.env`."""
    return any(map(CREDENTIALS.fullmatch, path.parts))


def walk_project(project: Project, *, enter_data: bool = False) -> Iterator[Path]:
    """Like `project_files`, but including credential files such as `.env`."""
    root = Path(project.root)
    left_out = [*_LEFT_OUT, *(pattern.rstrip("/") for pattern in project.exclude)]
    count = size = 0
    for folder, folders, files in os.walk(root, followlinks=True):
        base = Path(folder).relative_to(root)
        names = set(folders + files)
        for pattern in left_out:
            names -= set(fnmatch.filter(names, pattern))
            if "/" in pattern:
                whole = pattern.removeprefix("./")
                names -= {name for name in names if fnmatch.fnmatch(base / name, whole)}
        names -= {name for name in folders if _is_environment(Path(folder, name))}
        if not base.parts and _is_home_or_temp(root):
            names = {name for name in names if _is_code(root / name)}
        folders[:] = sorted(n for n in names & {*folders} if not _stays_a_link(root, base / n))
        if not enter_data:
            folders[:] = [name for name in folders if not sample_of_data(project, base / name)]
        for name in sorted(names):
            bytes_ = os.lstat(Path(folder, name)).st_size
            count += 1
            if bytes_ <= _LINKED_BYTES:
                size += bytes_
            if count > MAX_FILES or size > MAX_BYTES:
                raise InputError(
                    f"{root} is too large to copy (over {MAX_FILES:,} files or 1 GiB). Name what "
                    "tests don't need under `exclude` in [tool.suitesmith], or mark the project's "
                    "real root with a pyproject.toml."
                )
            yield base / name


def sample_of_data(project: Project, folder: Path) -> list[Path]:
    """Sample the files of `folder`. Empty unless it is a data folder (see `data_folders`)."""
    root = Path(project.root)
    if not os.path.isdir(root / folder) or os.path.realpath(root / folder) != str(root / folder):
        return []
    return data_sample(root, folder)


def data_folders(project: Project) -> list[Path]:
    return [path for path in walk_project(project) if sample_of_data(project, path)]


def copy_project(
    project: Project, destination: Path, *, with_data: bool = True, links_large_files: bool = True
) -> dict[str, str]:
    """Copy `project` to `destination`, whose path ends in `place_of_copy(project)`.

    Data folders are left empty unless `with_data` is set. Returns a map from the copy of each large
    file to its original, which the sandbox must be able to read.
    """
    root, large = Path(project.root), {}
    for path in chain(project_files(project, enter_data=with_data), files_above(project)):
        original, copy = (Path(os.path.normpath(base / path)) for base in (root, destination))
        if path.parts[0] == "..":
            copy.parent.mkdir(parents=True, exist_ok=True)
        try:
            if _stays_a_link(root, path):
                copy.symlink_to(_link_target(root, path, destination))
            elif original.is_dir():
                copy.mkdir()
            elif original.is_file():
                size = original.stat().st_size
                if size > _LINKED_BYTES and links_large_files:
                    copy.symlink_to(original)
                else:
                    shutil.copy2(original, copy)
                if size > KEPT_FILE_BYTES:
                    large[str(copy)] = str(original)
        except (PermissionError, FileNotFoundError):
            continue  # Unreadable or gone: tests could not have used it either.
    return large


def _stays_a_link(root: Path, path: Path) -> bool:
    """Whether `path` is a symlink that should be copied as a symlink.

    A link out of the project is replaced by its target, if that is Python code or is in the same
    repository. Tests can read any other outside target only with `--allow-read`.
    """
    if not os.path.islink(root / path):
        return False
    target = Path(os.path.realpath(root / path))
    above = (Path(os.path.realpath(root / folder)) for folder in path.parents)
    if target.is_relative_to(root) or any(folder.is_relative_to(target) for folder in above):
        return True
    if not os.path.exists(target) or _is_home_or_temp(target) or holds_credentials(target):
        return True
    repositories = (f for f in root.parents if (f / ".git").exists() and not _is_home_or_temp(f))
    code = chain(target.glob("*.py"), target.glob("*/*.py"))
    return not (
        target.suffix == ".py" or any(code) or any(map(target.is_relative_to, repositories))
    )


def _link_target(root: Path, path: Path, destination: Path) -> Path:
    """Where the copy of the symlink `path` should point. A link into the project stays inside."""
    written, real = (root / path).readlink(), Path(os.path.realpath(root / path))
    if Path(os.path.normpath(path.parent / written)).parts[:1] not in [("/",), ("..",)]:
        return written
    return destination / real.relative_to(root) if real.is_relative_to(root) else real


def _absolute_keeping_links(path: Path) -> Path:
    """Make `path` absolute, resolving symlinks down to its project's root but not below it."""
    path = _spelled_as_on_disk(path.resolve() if ".." in path.parts else path.absolute())
    root = _root_above(above_package(path))
    return root.resolve() / path.relative_to(root)


def _spelled_as_on_disk(path: Path) -> Path:
    """Give `path` the letter case that it has on disk.

    macOS finds `cart.py` as `Cart.py` too, but imports and our comparisons of paths do not.
    """
    if path == path.parent:
        return path
    folder = _spelled_as_on_disk(path.parent)
    with contextlib.suppress(OSError):
        # Raises on a case-sensitive file system, which saves listing the folder.
        os.lstat(path.with_name(path.name.swapcase()))
        if path.name not in (names := os.listdir(folder)) and os.path.lexists(path):
            return folder / next((n for n in names if n.lower() == path.name.lower()), path.name)
    return folder / path.name


def _root_above(folder: Path) -> Path:
    unmarked = folder.parent if folder.name == "src" else folder
    return next(filter(_is_root, (folder, *folder.parents)), unmarked)


def _is_root(folder: Path) -> bool:
    return not _is_home_or_temp(folder) and any((folder / mark).exists() for mark in _ROOT_MARKERS)


def _is_home_or_temp(folder: Path) -> bool:
    """Whether `folder` is the home or temporary folder, which hold much that isn't a project."""
    return folder in (Path.home().resolve(), Path(tempfile.gettempdir()).resolve())


def _is_code(path: Path) -> bool:
    package = os.path.exists(path / "__init__.py")
    return package or path.suffix == ".py" or path.name in ("src", "test", "tests")


def _is_environment(folder: Path) -> bool:
    return os.path.exists(folder / "pyvenv.cfg") or os.path.exists(folder / "conda-meta")


def _interpreter(root: Path, named: str | None) -> str | None:
    """Find the `named` interpreter, else the active or project one. None means our own."""
    if named is None:
        top = workspace_of(root) or root
        own = (top / os.environ.get("UV_PROJECT_ENVIRONMENT", ".venv"), root / ".venv")
        folders = (os.environ.get("VIRTUAL_ENV"), *own, os.environ.get("CONDA_PREFIX"))
        pythons = (Path(folder, "bin", "python") for folder in folders if folder)
        named = next((str(python) for python in pythons if python.exists()), None)
    elif Path(named).is_dir():
        named = str(Path(named, "bin", "python"))
    if named is None or _identity(named) == _identity(sys.executable):
        return None
    # -I and -S keep third-party code out. `sys.executable` sees through shims such as pyenv's.
    script = "import sys; print(sys.version_info >= (3, 11), sys.executable)"
    try:
        answer = subprocess.check_output([named, "-I", "-S", "-c", script], text=True, timeout=60)
    except (OSError, subprocess.SubprocessError) as error:
        raise SetupError(f"cannot run the interpreter {named}: {error}") from None
    is_supported, _, executable = answer.strip().partition(" ")
    if is_supported != "True":
        raise SetupError(f"{named} is not Python 3.11 or later; name another with --python")
    return executable


def _identity(python: str) -> tuple[Path, Path]:
    """Identify an interpreter by its folder too, since environments symlink to the same binary."""
    return Path(python).absolute().parent, Path(python).resolve()
