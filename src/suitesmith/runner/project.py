"""A user's project: its root, its environment, and the copy that tests run in."""

import fnmatch
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tokenize
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from suitesmith.errors import InputError, SetupError
from suitesmith.guest.worker.scratch import KEPT_FILE_BYTES
from suitesmith.records.task import Project, Task
from suitesmith.runner.ignored import tracked_files
from suitesmith.sandbox.box import BOX_PREFIX

MAX_SOURCE_BYTES = 2**20
MAX_FILES, MAX_BYTES = 50_000, 2**30
"""Each worker copies the project, so a home folder taken for one must be refused."""
_LINKED_BYTES = 2**24
"""A larger file is linked and read in place."""

_ROOT_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", ".git")
_CREDENTIALS = re.compile(r"\.env\..*|.*\.env|\.(envrc|netrc|pypirc|npmrc)")
_TEST_FOLDERS = {"test", "tests", "testing"}
_LEFT_OUT = (
    *(".ssh", ".aws", ".git", ".hg", ".svn", ".dvc", ".tox", ".nox", "node_modules", "__pycache__"),
    *(".cache", ".*_cache", ".hypothesis", ".coverage", ".idea", ".vscode", ".DS_Store"),
    f"{BOX_PREFIX}*",
)


def find_root(path: Path, *others: Path) -> Path:
    """The root of the project that holds `path`, and `others` too, such as its tests."""
    for given in (path, *others):
        if not given.exists():
            raise InputError(f"{given}: no such file or folder")
    paths = [_import_root(path.resolve()), *(other.resolve() for other in others)]
    common = Path(os.path.commonpath(paths))
    unmarked = common.parent if common.name == "src" else common
    root = next(filter(_is_root, (common, *common.parents)), unmarked)
    if root == Path(root.anchor):
        raise InputError(f"{' and '.join(map(str, (path, *others)))} must be in one project folder")
    return root


def find_project(path: Path, *others: Path, python: str | None = None) -> Project:
    """The project that holds `path` and `others`, with its interpreter unless one is named."""
    root = find_root(path, *others)
    # A folder without `__init__.py` is imported from the root, as a namespace package, or itself.
    roots = [
        _import_root(path.resolve()),
        *([root / "src"] if (root / "src").is_dir() else []),
        root,
    ]
    return Project(
        root=str(root),
        python=_interpreter(root, python),
        import_roots=tuple(dict.fromkeys(str(folder.relative_to(root)) for folder in roots)),
    )


def task_for(project: Project, file: Path, *, function: str | None = None) -> Task:
    file, root = file.resolve(), Path(project.root)
    if not file.is_relative_to(root):
        raise InputError(f"{file} is outside the project at {root}")
    parts = file.with_suffix("").relative_to(_import_root(file)).parts
    path = file.relative_to(root).as_posix()
    return Task(
        id=path,
        source=read_source(file),
        module=".".join(parts[:-1] if parts[-1] == "__init__" else parts),
        path=path,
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


def project_files(project: Project) -> Iterator[Path]:
    """What tests see of `project`: its folders and files, relative to the root, in order."""
    root = Path(project.root)
    tracked = cache(lambda: tracked_files(root))

    def is_fixture(path: Path) -> bool:
        known = tracked()
        return path in known if known else not _TEST_FOLDERS.isdisjoint(path.parts)

    for path in walk_project(project):
        if not holds_credentials(path) or (root / path).is_dir() or is_fixture(path):
            yield path


def holds_credentials(path: Path) -> bool:
    """Whether `path` is a `.env` or the like, by its name or that of a folder above it."""
    return any(map(_CREDENTIALS.fullmatch, path.parts))


def walk_project(project: Project) -> Iterator[Path]:
    """`project_files`, and the files of credentials that it leaves out."""
    root = Path(project.root)
    left_out = [*_LEFT_OUT, *(pattern.rstrip("/") for pattern in project.exclude)]
    count = size = 0
    for folder, folders, files in os.walk(root):
        base = Path(folder).relative_to(root)
        names = set(folders + files)
        for pattern in left_out:
            names -= set(fnmatch.filter(names, pattern))
            if "/" in pattern:
                names -= {name for name in names if fnmatch.fnmatch(base / name, pattern)}
        names -= {name for name in folders if _is_environment(Path(folder, name))}
        if not base.parts and _is_common_ground(root):
            names = {name for name in names if _is_code(root / name)}
        folders[:] = sorted(names.intersection(folders))
        for name in sorted(names):
            bytes_ = os.lstat(Path(folder, name)).st_size
            count, size = count + 1, size + bytes_ * (bytes_ <= _LINKED_BYTES)
            if count > MAX_FILES or size > MAX_BYTES:
                raise InputError(
                    f"{root} is too large to copy (over {MAX_FILES:,} files or 1 GiB). Name what "
                    "tests don't need under `exclude` in [tool.suitesmith], or mark the project's "
                    "real root with a pyproject.toml."
                )
            yield base / name


def copy_project(project: Project, destination: Path) -> dict[str, str]:
    """Copy `project`. Returns the original of each large file, which must stay readable."""
    root, large = Path(project.root), {}
    for path in project_files(project):
        original, copy = root / path, destination / path
        try:
            if original.is_symlink():
                target = original.resolve()
                inside = target.is_relative_to(root)
                copy.symlink_to(destination / target.relative_to(root) if inside else target)
            elif original.is_dir():
                copy.mkdir()
            elif original.is_file():
                size = original.stat().st_size
                (os.symlink if size > _LINKED_BYTES else shutil.copy2)(original, copy)
                if size > KEPT_FILE_BYTES:
                    large[str(copy)] = str(original)
        except (PermissionError, FileNotFoundError, RuntimeError):
            continue  # Unreadable, gone or a loop of links: tests could not have used it either.
    return large


def _is_root(folder: Path) -> bool:
    return not _is_common_ground(folder) and any((folder / mark).exists() for mark in _ROOT_MARKS)


def _is_common_ground(folder: Path) -> bool:
    """Whether `folder` holds all sorts of things beside any code that lies in it."""
    return folder in (Path.home().resolve(), Path(tempfile.gettempdir()).resolve())


def _is_code(path: Path) -> bool:
    package = os.path.exists(path / "__init__.py")
    return package or path.suffix == ".py" or path.name in ("src", "test", "tests")


def _is_environment(folder: Path) -> bool:
    return os.path.exists(folder / "pyvenv.cfg") or os.path.exists(folder / "conda-meta")


def _import_root(path: Path) -> Path:
    """The folder from which `path` is imported."""
    folder = path if path.is_dir() else path.parent
    while (folder / "__init__.py").exists():
        folder = folder.parent
    for above in (folder, *folder.parents):  # Under src/, even a folder without one is a package.
        if above.name == "src" and _is_root(above.parent):
            return above
        if _is_root(above) or not above.name.isidentifier():
            break
    return folder


def _interpreter(root: Path, named: str | None) -> str | None:
    """The interpreter that was named, or the active environment's, or that of `.venv`."""
    if named is None:
        folders = (os.environ.get("VIRTUAL_ENV"), root / ".venv", os.environ.get("CONDA_PREFIX"))
        pythons = (Path(folder, "bin", "python") for folder in folders if folder)
        named = next((str(python) for python in pythons if python.exists()), None)
    elif Path(named).is_dir():
        named = str(Path(named, "bin", "python"))
    if named is None or _identity(named) == _identity(sys.executable):
        return None
    # With -I and -S it imports nothing but itself. Asking it sees through shims such as pyenv's.
    question = "import sys; print(sys.version_info >= (3, 11), sys.executable)"
    try:
        answer = subprocess.check_output([named, "-I", "-S", "-c", question], text=True, timeout=60)
    except (OSError, subprocess.SubprocessError) as error:
        raise SetupError(f"cannot run the interpreter {named}: {error}") from None
    recent, _, executable = answer.strip().partition(" ")
    if recent != "True":
        raise SetupError(f"{named} is not Python 3.11 or later; name another with --python")
    return executable


def _identity(python: str) -> tuple[Path, Path]:
    """Environments link to one interpreter, so the folder that holds the link counts too."""
    return Path(python).absolute().parent, Path(python).resolve()
