"""An isolated environment for each repository, built once and kept in the user's cache.

Dependencies are downloaded only as wheels, which runs no code. Building and installing happen in
the sandbox, offline.
"""

import fcntl
import shutil
import subprocess
import sys
import venv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import glob
from pathlib import Path

from msgspec.structs import replace

from suitesmith.cache import cache_dir
from suitesmith.errors import SetupError, require_extra
from suitesmith.progress import say
from suitesmith.records.task import Project, Task
from suitesmith.sandbox import Sandbox, run_command
from suitesmith.synthesis import requirements
from suitesmith.synthesis.fetching import Unusable, fetch, key_of, name_of
from suitesmith.synthesis.settings import Repository, SynthesisSettings

BUILD_SECONDS = 900
_PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet", "--no-input")


def prepare(repository: Repository, sandbox: Sandbox) -> Project:
    """Build or reuse the repository's environment, and return its project. Raises `Unusable`."""
    require_extra("pipeline", "pip")
    home = cache_dir("environments", sys.implementation.cache_tag).resolve() / key_of(repository)
    ready = home.with_suffix(".ready")
    with home.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Queued experiments share the cache.
        if not (ready.exists() and (home / "venv/bin/python").exists()):
            say(f"building an environment for {name_of(repository)}")
            ready.unlink(missing_ok=True)
            shutil.rmtree(home, ignore_errors=True)
            home.mkdir()
            try:
                _build(repository, home, sandbox)
            except Unusable as error:
                shutil.rmtree(home, ignore_errors=True)
                raise Unusable(str(error).replace(f"{home}/", "")) from None
            ready.touch()
    source = home / "source"
    has_src_layout = (source / "src").is_dir() and not (source / "src/__init__.py").exists()
    return Project(
        root=str(source),
        python=str(home / "venv/bin/python"),
        import_roots=("src",) if has_src_layout else (".",),
    )


def portable(task: Task) -> Task:
    """Replace this machine's paths in `task` with its environment's cache key."""
    assert task.project
    key = Path(task.project.root).parent.name
    return replace(task, project=replace(task.project, root=key, python=None))


def localize(
    tasks: Iterable[Task], settings: SynthesisSettings, *, sandbox: Sandbox = Sandbox()
) -> Iterator[Task]:
    """Undo `portable`, building any environment that this machine lacks."""
    repositories = {key_of(each): each for each in (*settings.repositories, *settings.held_out)}
    for task in tasks:
        if task.project is None or task.project.root not in repositories:
            yield task
            continue
        try:
            project = prepare(repositories[task.project.root], sandbox)
        except Unusable as error:
            raise SetupError(f"cannot rebuild the environment of {task.family}: {error}") from None
        yield replace(task, project=project)


def _build(repository: Repository, home: Path, sandbox: Sandbox) -> None:
    source, wheels = home / "source", home / "wheels"
    fetch(repository, source)
    wheels.mkdir()
    needed, testing = requirements.listed(source)
    own = []
    if (tools := requirements.for_building(source)) is not None:
        _download(tools, wheels)
        wheel = _build_wheel(home, sandbox)
        needed, extras = requirements.of_wheel(wheel)
        own, testing = [str(wheel)], testing + extras
    needed.append("pytest>=8.2")
    needed = _download_available(needed, sorted(set(testing) - set(needed)), wheels)
    venv.create(home / "venv", symlinks=True)
    packages = next((home / "venv/lib").glob("python*/site-packages"))
    _confined_pip(["install", "--target=.", *own, *needed], packages, home, sandbox)
    # Remove files that add folders to `sys.path`, since the sandbox would let code read those.
    for file in (*packages.glob("*.pth"), *packages.glob("__editable__*")):
        if not _only_imports(file):
            file.unlink()
    shutil.rmtree(wheels)
    shutil.rmtree(home / "build", ignore_errors=True)


def _build_wheel(home: Path, sandbox: Sandbox) -> Path:
    """Build a wheel in a copy of the source, and copy back only generated version modules."""
    source, build = home / "source", home / "build"
    shutil.copytree(source, build / "source")
    # There is no git history here for setuptools-scm to read a version from.
    unversioned = not (source / "PKG-INFO").exists()
    env = {"SETUPTOOLS_SCM_PRETEND_VERSION": "0"} if unversioned else {}
    _confined_pip(["wheel", "--no-deps", "--wheel-dir=dist", "./source"], build, home, sandbox, env)
    for made in (build / "source").rglob("*version*.py"):
        place = source / made.relative_to(build / "source")
        if _is_plain_file(made) and place.parent.is_dir() and not place.exists():
            shutil.copy(made, place)
    if wheel := next(filter(_is_plain_file, (build / "dist").glob("*.whl")), None):
        return wheel
    raise Unusable("its build made no wheel")


def _only_imports(file: Path) -> bool:
    lines = file.read_text(errors="replace").splitlines() if file.is_file() else []
    return all(line.startswith("import ") for line in lines if line) and file.suffix != ".py"


def _is_plain_file(path: Path) -> bool:
    """Whether `path` is a file, not a symlink: a build could link to files it may not read."""
    return path.is_file() and path.resolve() == path


def _download_available(needed: list[str], wanted: list[str], wheels: Path) -> list[str]:
    """Download `needed`, plus each optional requirement in `wanted` that has wheels."""
    try:
        _download([*needed, *wanted], wheels)
    except Unusable:
        if not wanted:
            raise
    else:
        return [*needed, *wanted]
    _download(needed, wheels)
    for requirement in wanted:
        with suppress(Unusable):
            _download([*needed, requirement], wheels)
            needed = [*needed, requirement]
    return needed


def _download(needed: list[str], wheels: Path) -> None:
    command = [*_PIP, "download", "--only-binary=:all:", "--dest=.", *needed]
    pip = subprocess.run(command, cwd=wheels, capture_output=True, text=True)
    if pip.returncode:
        raise Unusable(f"no wheels for its requirements: {_cause(pip.stderr)}")


def _confined_pip(
    arguments: list[str],
    folder: Path,
    home: Path,
    sandbox: Sandbox,
    env: dict[str, str] | None = None,
) -> None:
    """Run pip offline in the sandbox, where it may read `home` and write in `folder`."""
    offline = {
        "PIP_CONFIG_FILE": "/dev/null",
        "PIP_NO_INDEX": "1",
        "PIP_NO_CACHE_DIR": "1",
        "PIP_FIND_LINKS": (home / "wheels").as_uri(),
    }
    # pip reads these files to name the OS in its user agent, and fails if it cannot.
    release = [*glob("/etc/*[-_]release"), *glob("/etc/*[-_]version")]
    finished = run_command(
        [*_PIP, *arguments],
        cwd=folder,
        sandbox=replace(sandbox, read=(*sandbox.read, *release, str(home)), ports=()),
        env=offline | (env or {}),
        timeout=BUILD_SECONDS,
    )
    if finished.status is None:
        raise Unusable(f"its build took more than {BUILD_SECONDS} seconds")
    if finished.status:
        raise Unusable(f"its build failed: {_cause(finished.output)}")


def _cause(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if "Error" in line] or [s for s in lines if "ERROR" in s]
    return (errors or lines or ["no output"])[-1][:300]
