"""A shadow environment, which redirects a project's editable install to the scratch copy.

An editable install imports the user's own files, wherever the tests run. The shadow is a virtual
environment of symlinks to the real one, whose editable installs and console scripts point to the
scratch copy. So every Python that the tests start sees the mutant, whatever its environment
variables.
"""

import os
from collections.abc import Callable
from pathlib import Path

from suitesmith.sandbox.editable import Editables

_SHEBANG_BYTES = 1024

Move = Callable[[Path], Path | None]


def into_copy(original: Path, copy: Path) -> Move:
    """Return a function that maps a project path to its copy, or to None if it wasn't copied."""

    def move(path: Path) -> Path | None:
        moved = copy / path.relative_to(original) if path.is_relative_to(original) else None
        return moved if moved and (moved.exists() or os.path.exists(f"{moved}.py")) else None

    return move


def shadow_environment(python: str, installs: Editables, move: Move, folder: Path) -> str:
    """Make the shadow in `folder` and return its interpreter; or `python`, if none is needed."""
    places = [*installs.folders(), *(path for _, path in installs.packages())]
    if not any(map(move, places)):
        return python
    prefix = installs.prefix
    is_virtual = (prefix / "pyvenv.cfg").exists()
    for real in installs.site_folders:
        packages = folder / "lib" / real.parent.name / "site-packages"
        packages.mkdir(parents=True, exist_ok=True)
        for entry in real.iterdir():
            link, moved = packages / entry.name, entry.is_symlink() and move(entry.resolve())
            if entry in installs.files:
                link.write_bytes(os.fsencode(installs.rewritten(entry, move)))
            elif moved or (is_virtual and entry.name != "__pycache__"):
                link.symlink_to(moved or entry)
    (folder / "lib64").symlink_to("lib")
    _shadow_programs(prefix / "bin", folder / "bin")
    if is_virtual:
        for name in set(os.listdir(prefix)) - set(os.listdir(folder)):
            (folder / name).symlink_to(prefix / name)
    else:
        settings = f"home = {prefix / 'bin'}\ninclude-system-site-packages = true\n"
        (folder / "pyvenv.cfg").write_text(settings)
    return str(folder / "bin" / Path(python).name)


def _shadow_programs(real: Path, shadow: Path) -> None:
    """Link each program in `real`, but copy Python scripts with the shadow's `#!` line."""
    shadow.mkdir()
    spellings = {os.fsencode(path / "python") for path in (real, real.resolve())}
    for program in real.iterdir():
        try:
            with program.open("rb") as file:
                head = file.read(_SHEBANG_BYTES)
        except OSError:
            continue
        named = next((python for python in spellings if python in head), None)
        if head.startswith(b"#!") and named:
            script = program.read_bytes().replace(named, os.fsencode(shadow / "python"), 1)
            (shadow / program.name).write_bytes(script)
            (shadow / program.name).chmod(0o755)
        else:
            (shadow / program.name).symlink_to(program)
