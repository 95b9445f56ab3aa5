"""Finding an environment's editable installs by reading their files, without running them."""

import os
import re
import site
from collections.abc import Callable, Iterator
from pathlib import Path

_QUOTED_PATH = re.compile(r"""(?<=['"])/[^'"\n]+(?=['"])""")
_NAMED_PATH = re.compile(r"""['"]([\w.]+)['"]\s*[:,]\s*\[?['"](/[^'"\n]+)['"]""")
"""A package's name and path in an import hook of setuptools, hatchling, PDM or scikit-build."""


class Editables:
    def __init__(self, python: str) -> None:
        self.prefix = Path(python).absolute().parent.parent
        self.site_folders = list(self.prefix.glob("lib/python*/site-packages"))
        if not (self.prefix / "pyvenv.cfg").exists():
            self.site_folders += Path(site.getuserbase()).glob("lib/python*/site-packages")
        self.files = {
            file: os.fsdecode(file.read_bytes())
            for folder in self.site_folders
            for file in _pointer_files(folder)
        }
        """The text of each `.pth` file, `.egg-link` and editable import hook."""

    def folders(self) -> Iterator[Path]:
        """Yield the folders that `.pth` files add to the import path."""
        for file, text in self.files.items():
            lines = text.splitlines() if file.suffix == ".pth" else ()
            yield from filter(None, (_folder(file, line) for line in lines))

    def packages(self) -> Iterator[tuple[str, Path]]:
        """Yield the name and path of each package or module that a hook or symlink installs."""
        for text in self.files.values():
            for name, path in _NAMED_PATH.findall(text):
                if found := _existing(path.removesuffix("/__init__.py")):
                    yield name, found
        for folder in self.site_folders:
            for entry in os.scandir(folder):  # `flit install --symlink` puts links here.
                name = entry.name.removesuffix(".py")
                if entry.is_symlink() and name.isidentifier() and (found := _existing(entry.path)):
                    yield name, found
        for tree in self.folders():
            if tree.name.startswith("__editable__"):  # setuptools' strict mode: a tree of links.
                for link in filter(Path.is_symlink, tree.rglob("*")):
                    yield ".".join(link.relative_to(tree).with_suffix("").parts), link.resolve()

    def rewritten(self, file: Path, move: Callable[[Path], Path | None]) -> str:
        """The text of `file`, with each path replaced by `move(path)` unless that is None."""

        def quoted(match: re.Match[str]) -> str:
            return str(move(Path(os.path.realpath(match[0]))) or match[0])

        lines = []
        for line in self.files[file].splitlines():
            if file.suffix != ".py" and (folder := _folder(file, line)):
                lines.append(str(move(folder) or folder))
            else:
                lines.append(_QUOTED_PATH.sub(quoted, line))
        return "\n".join([*lines, ""])


def _pointer_files(folder: Path) -> Iterator[Path]:
    for name in sorted(os.listdir(folder)):
        is_hook = name.endswith(".py") and (
            "editable" in name or os.path.exists(folder / f"{name[1:-3]}.pth")
        )
        if (is_hook or name.endswith((".pth", ".egg-link"))) and os.path.isfile(folder / name):
            yield folder / name


def _folder(file: Path, line: str) -> Path | None:
    path = file.parent / line.rstrip()
    return path.resolve() if line.strip() and os.path.isdir(path) else None


def _existing(path: str) -> Path | None:
    """Resolve `path` or `path.py`, if either exists. Setuptools omits a module's suffix."""
    found = next(filter(os.path.exists, (path, f"{path}.py")), None)
    return Path(found).resolve() if found else None
