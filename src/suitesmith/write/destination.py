"""The file that a module's tests are saved in: a new one, a replaced one, or one appended to."""

import codecs
import io
import tokenize
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from suitesmith.errors import InputError
from suitesmith.mutants import parse
from suitesmith.records.files import atomic_write
from suitesmith.records.outputs import check_test_output
from suitesmith.records.task import Task
from suitesmith.runner.project import read_source
from suitesmith.write.placement import file_name


class Destination(NamedTuple):
    path: Path
    may_exist: bool = False
    text: str = ""
    """The file's present text, if the new tests are to be appended to it."""
    is_replaced: bool = False

    def check(self, sources: Sequence[Path] = (), tests: Sequence[Path] = ()) -> None:
        """Refuse to overwrite one of `sources` or `tests`, or any file unless `may_exist`."""
        path = self.path
        check_test_output(path, force=True, inputs=sources)
        if self.is_among(tests) and (self.is_replaced or not self.may_exist):
            raise InputError(f"{path} is among --tests, and its tests would be lost; use --append")
        check_test_output(path, force=self.may_exist)

    def is_among(self, tests: Sequence[Path]) -> bool:
        """Whether the file exists, and is one of the paths `tests` or inside one."""
        path = self.path.resolve()
        return path.exists() and any(path.is_relative_to(test.resolve()) for test in tests)

    def save(self, suite: str) -> None:
        self.check()  # The file may have been created during the search.
        content = suite.encode()
        if self.may_exist and not self.is_replaced:
            if _text_of(self.path) != self.text:
                raise InputError(f"{self.path} has changed meanwhile, and is left as it is")
            if self.text:
                content = _extended(self.path.read_bytes(), self.text, suite)
        with atomic_write(self.path) as file:
            file.write(content)


def destinations(
    tasks: Sequence[Task], out: Path, *, many: bool, force: bool, append: bool
) -> list[Destination]:
    """Choose each task's file. With `many`, `out` is a folder even if it doesn't exist yet."""
    if not many and not out.is_dir():
        if out.suffix != ".py":
            raise InputError(f"--out {out} must end in .py, or be a folder that exists")
        paths = [out] * len(tasks)
    elif out.suffix == ".py" or out.is_file():
        if len(tasks) > 1:
            raise InputError(f"--out {out} must be a folder: each module gets a file of its own")
        paths = [out] * len(tasks)
    else:
        paths = []
        for task in tasks:
            paths.append(out / file_name(task, out, {path.name for path in paths}))
    return [Destination(p, force or append, _text_of(p) if append else "", force) for p in paths]


def _text_of(path: Path) -> str:
    """Read a file, or give "" if there is none. Raises `InputError` if it is not Python."""
    text = read_source(path) if path.is_file() else ""
    parse(text, str(path))
    return text


def _extended(content: bytes, old: str, new: str) -> bytes:
    """Encode `new` with the encoding, BOM and line ends of `content`, whose text is `old`.

    The old lines keep their exact bytes.
    """
    encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0].removesuffix("-sig")
    ending = b"\r\n" if b"\r\n" in content else b"\n"
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    stored = content.removeprefix(mark).splitlines(keepends=True)
    kept, lines = deque(zip(old.split("\n"), stored, strict=False)), []
    for line in new.removesuffix("\n").split("\n"):
        is_old = bool(kept) and kept[0][0] == line
        data = kept.popleft()[1] if is_old else line.encode(encoding, "backslashreplace")
        lines.append(data if data.endswith((b"\n", b"\r")) else data + ending)
    return mark + b"".join(lines)
