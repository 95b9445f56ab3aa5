"""The cache of verdicts from earlier runs of `score`.

A verdict is reused only while nothing that its run could read has changed. Otherwise the test that
killed the mutant is tried first.
"""

import hashlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from suitesmith.cache import Cache, content_key
from suitesmith.dependencies import code_key
from suitesmith.records.mutant import Judgement, Mutant
from suitesmith.records.task import Project, Task
from suitesmith.runner.project import data_folders, files_above, project_files
from suitesmith.sandbox import Sandbox
from suitesmith.sandbox.editable import Editables

_HASHED_BYTES = 2**24
"""A larger file is identified by its size and timestamps, without hashing."""


class _CachedVerdict(Struct, frozen=True):
    state: str | None
    """The `_project_state` in which the verdict was found."""
    judgement: Judgement


class VerdictCache:
    def __init__(self, project: Project, arguments: Sequence[str], sandbox: Sandbox) -> None:
        """`arguments` are the command-line arguments for pytest."""
        self._root, self._project_state = project.root, _project_state(project, arguments, sandbox)
        self._cache = Cache("judgements", _CachedVerdict)

    def close(self) -> None:
        self._cache.close()

    def valid_judgement(self, task: Task, mutant: Mutant) -> Judgement | None:
        entry = self._cache.get(self._key(task, mutant))
        return (
            entry.judgement
            if entry and self._project_state and entry.state == self._project_state
            else None
        )

    def last_killer(self, task: Task, mutant: Mutant) -> str | None:
        entry = self._cache.get(self._line_independent_key(task, mutant))
        return entry.judgement.test if entry else None

    def store(self, task: Task, mutant: Mutant, judgement: Judgement) -> None:
        entry = _CachedVerdict(self._project_state, replace(judgement, covered_by=()))
        self._cache.put(self._key(task, mutant), entry)
        self._cache.put(self._line_independent_key(task, mutant), entry)

    def _key(self, task: Task, mutant: Mutant) -> str:
        return content_key(self._root, task.path, mutant)

    def _line_independent_key(self, task: Task, mutant: Mutant) -> str:
        """A key that stays the same when the mutant's line moves."""
        start = task.source.rfind("\n", 0, mutant.start) + 1
        rest = task.source[mutant.end : mutant.end + 200].partition("\n")[0]
        change = task.source[start : mutant.end], mutant.replacement, rest
        return content_key(self._root, task.path, change)


def _project_state(project: Project, arguments: Sequence[str], sandbox: Sandbox) -> str | None:
    """Hash everything that tests can read. None if there is no sandbox, or there is a service."""
    if not sandbox.enabled or sandbox.grants_service:
        return None
    root, python = Path(project.root), Path(project.python or sys.executable)
    installs = Editables(str(python))
    installed = [*installs.folders(), *(path for _, path in installs.packages())]
    outside = [
        python.resolve(),
        *installs.prefix.glob("lib/python*/*-packages"),
        *(path for path in installed if not path.is_relative_to(root)),
        *map(Path, (*sandbox.read, *sandbox.write)),
    ]
    files = [*project_files(project), *files_above(project)]
    outside += [root / path for path in data_folders(project)]
    return content_key(
        code_key("suitesmith.score.scoring"),
        replace(project, exclude=()),
        arguments,
        sandbox,
        [os.environ.get(name) for name in sandbox.env],
        [(os.fsencode(path), file_digest(root / path)) for path in files],
        hashlib.sha256(repr([*_stamps(outside, skipping=project.root)]).encode()).digest(),
    )


def file_digest(file: Path) -> object:
    try:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):
            return status.st_mode, os.fsencode(os.path.realpath(file))
        if status.st_size > _HASHED_BYTES:
            return status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return status.st_mode, hashlib.sha256(file.read_bytes()).digest()
    except OSError:
        return None


def _stamps(places: Iterable[Path], skipping: str) -> Iterator[tuple[str, int, int]]:
    """Yield the path, size and ctime of each file under `places`. They are too many to hash."""
    waiting, seen = [str(place) for place in places], set()
    while waiting:
        path = waiting.pop()
        try:
            status = os.stat(path)
            if not stat.S_ISDIR(status.st_mode):
                yield path, status.st_size, status.st_ctime_ns
            elif path != skipping and (status.st_dev, status.st_ino) not in seen:
                seen.add((status.st_dev, status.st_ino))
                names = sorted(set(os.listdir(path)) - {"__pycache__", ".git"})
                waiting += [f"{path}/{name}" for name in names]
        except OSError:
            continue
