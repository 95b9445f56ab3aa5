"""Which of our own files a stage or a cached result depends on, worked out from the imports.

A module depends on what it imports, at any depth and inside functions too. Three rules refine that:

- A string with a module's full name counts as an import, since the host names guest code that way.
- Importing a name that `__init__.py` re-exports depends only on the module that defines it.
- An import marked `# untracked: REASON` is not followed, and neither is one of `_PLUMBING`.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from suitesmith.cache import content_key

LIBRARY = Path(__file__).absolute().parent

_PLUMBING = {
    *("cache.py", "dependencies.py", "errors.py", "progress.py"),
    *("pipeline/layout.py", "pipeline/settings.py", "pipeline/stage.py"),
    "pipeline/steps/projects.py",
}
"""Files that can't affect a result's content, only where and whether it is written."""

# Regexes, since parsing every file would add a tenth of a second to the start of each command.
_IMPORT = re.compile(r"^[ \t]*from ([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_MODULE_NAME = re.compile(r"""(?:["']|^[ \t]*import )(suitesmith(?:\.\w+)+)""", re.MULTILINE)


def code_key(*modules: str) -> str:
    """Hash the source of `modules`, such as `__name__`, and of all our modules that they import.

    Put it in a cache key, so that a change to that code invalidates the cached result.
    """
    return content_key([file.read_bytes() for file in _closure(map(_file_of, modules))])


def library_key() -> str:
    """Hash every Python file of suitesmith."""
    return content_key([file.read_bytes() for file in sorted(LIBRARY.rglob("*.py"))])


def files_used_by(script: Path) -> list[Path]:
    """List the files of suitesmith that `script` depends on, directly or indirectly."""
    return _closure(_imports(script.read_text(encoding="utf-8-sig", errors="replace"), ""))


def _closure(start: Iterable[Path | None]) -> list[Path]:
    found: set[Path] = set()
    waiting = list(start)
    while waiting:
        file = waiting.pop()
        if file and file not in found and file.relative_to(LIBRARY).as_posix() not in _PLUMBING:
            found.add(file)
            waiting += _used_directly(file)
    return sorted(found)


@cache
def _used_directly(file: Path) -> list[Path | None]:
    if file.suffix != ".py":
        return []
    text = file.read_text(encoding="utf-8")
    used = list(_imports(text, _package_of(file)))
    if "PackageLoader(" in text:  # Jinja loads templates from the module's folder.
        beside = (path for path in file.parent.rglob("*") if path.suffix not in (".py", ".pyc"))
        used += (path for path in beside if path.is_file())
    return used


def _imports(text: str, package: str) -> Iterator[Path | None]:
    yield from map(_file_of, _MODULE_NAME.findall(text))
    for module, _, name in _imported_names(text, package):
        yield _defining_file(module, name)


def _imported_names(text: str, package: str) -> Iterator[tuple[str, str, str]]:
    """Yield `("a.b", "d", "c")` for `from a.b import c as d`, or `("a.b", "c", "c")` without `as`.

    Relative imports are resolved against `package`, and skipped if it is empty.
    """
    for module, names in _IMPORT.findall(text):
        if "# untracked" not in names and (package or not module.startswith(".")):
            for name, alias in re.findall(r"(\w+|\*)(?: as (\w+))?", re.sub("#.*", "", names)):
                yield resolve_name(module, package), alias or name, name


@cache
def _defining_file(module: str, name: str) -> Path | None:
    """The file that defines `module.name`; None if it is not ours."""
    file = _file_of(module)
    if file is None or file.name != "__init__.py":
        return file
    for source, bound, original in _imported_names(file.read_text(encoding="utf-8"), module):
        if bound == name and source != module:
            return _defining_file(source, original)
    return _file_of(f"{module}.{name}") or file


@cache
def _file_of(module: str) -> Path | None:
    top, *parts = module.split(".")
    if top != LIBRARY.name:
        return None
    path = LIBRARY.joinpath(*parts)
    return next(filter(Path.is_file, (path / "__init__.py", path.with_suffix(".py"))), None)


def _package_of(file: Path) -> str:
    return ".".join(file.parent.relative_to(LIBRARY.parent).parts)
