"""A repository's source files as tasks, each with the developers' tests for it."""

import re
from collections.abc import Iterator
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple

from suitesmith.corpus.sieve import Sieve
from suitesmith.corpus.sources import licences
from suitesmith.corpus.sources.files import is_library_code
from suitesmith.errors import Reject
from suitesmith.records.task import Project, Task
from suitesmith.suites.syntax import Definition, parse
from suitesmith.synthesis.fetching import name_of, origin_of
from suitesmith.synthesis.settings import Repository

_SCRIPTS = {"__main__", "noxfile", "tasks", "fabfile", "versioneer"}


class Pair(NamedTuple):
    task: Task
    tests: tuple[str, ...]
    """The developers' test files, relative to the project's root."""


def pair_files(
    repository: Repository, project: Project, max_lines: int, sieve: Sieve
) -> list[Pair]:
    """Pair each source file with its tests. Files with tests come first, then the shortest."""
    root = Path(project.root)
    files = sorted(root.rglob("*.py"))
    tests = {
        file.relative_to(root): file.read_text(errors="replace")
        for file in files
        if file.stem.startswith("test") or file.stem.endswith("_test")
    }
    terms = (f for f in sorted(root.iterdir()) if f.is_file() and licences.is_licence_file(f.name))
    licence = licences.identify("\n".join(file.read_text(errors="replace") for file in terms))
    pairs = []
    for file, module in _modules(root, project, files):
        path = file.relative_to(root).as_posix()
        id = f"{name_of(repository)}:{path}"
        try:
            source = decode_source(file.read_bytes())
            body = parse(source).body
        except (Reject, SyntaxError, UnicodeError) as error:
            sieve.drop(id, "unreadable_file", str(error))
            continue
        if not any(isinstance(node, Definition) and node.name[0] != "_" for node in body):
            sieve.drop(id, "nothing_public")
        elif (lines := source.count("\n")) > max_lines:
            sieve.drop(id, "length", f"{lines} lines")
        else:
            task = Task(
                id=id,
                source=source,
                module=module,
                path=path,
                project=project,
                family=name_of(repository),
                origin=origin_of(repository),
                licence=licence,
            )
            pairs.append(Pair(task, _tests_for(module, tests)))
    return sorted(pairs, key=lambda pair: (not pair.tests, len(pair.task.source)))


def _modules(root: Path, project: Project, files: list[Path]) -> Iterator[tuple[Path, str]]:
    base = root / project.import_roots[0]
    for file in files:
        if file.is_relative_to(base) and file.stem not in _SCRIPTS:
            path = file.relative_to(base)
            parts = [part for part in path.with_suffix("").parts if part != "__init__"]
            library = is_library_code(path.as_posix(), file.stat().st_size)
            if library and parts and all(map(str.isidentifier, parts)):
                yield file, ".".join(parts)


def _tests_for(module: str, tests: dict[Path, str]) -> tuple[str, ...]:
    """The test files named after `module`, or else those that import it."""
    *packages, name = module.split(".")
    stem = name.strip("_")
    named = [path for path in tests if path.stem in (f"test_{stem}", f"{stem}_test")]
    if len(named) > 1:  # Such as a `test_utils.py` for each subpackage.
        overlap = {path: len(set(packages) & set(path.parts)) for path in named}
        named = [path for path in named if overlap[path] == max(overlap.values())]
    importing = re.compile(
        rf"^\s*(from|import) {re.escape(module)}\s|"
        rf"^\s*from {re.escape('.'.join(packages))} import .*\b{name}\b",
        re.MULTILINE,
    )
    found = named or [path for path, text in tests.items() if importing.search(text)]
    return tuple(path.as_posix() for path in found)
