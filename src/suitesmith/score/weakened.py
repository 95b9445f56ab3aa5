"""For `score --since`: which tests a change may have weakened. Adding tests weakens none."""

import ast
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from suitesmith.errors import InputError
from suitesmith.mutants import parse

_SETTINGS = {"pyproject.toml", "pytest.toml", "pytest.ini", ".pytest.ini", "setup.cfg", "tox.ini"}
_TEST_FOLDERS = {"test", "tests", "testing"}


class Changes:
    def __init__(self, before: dict[str, str], after: dict[str, str]) -> None:
        """The text of each changed file, by its path. Where it does not exist, it is empty."""
        self.before = before
        self._lost = {
            PurePosixPath(path): lost
            for path, old in before.items()
            if (lost := _lost_parts(path, old, after[path]))
        }

    def could_weaken(self, sources: Collection[str]) -> bool:
        """Whether tests or their settings changed, so that the old tests need tracing."""
        paths = (PurePosixPath(path) for path in self.before if path not in sources)
        return any(
            path.name in {*_SETTINGS, "conftest.py"} or (path in self._lost and _is_of_tests(path))
            for path in paths
        )

    def touches(self, test: str) -> bool:
        """Whether the test function with this node id has changed, or something that it uses."""
        file, _, name = test.partition("::")
        for path, lost in self._lost.items():
            if path == PurePosixPath(file):
                if name in lost or not all(
                    part.rpartition("::")[2].startswith("test") for part in lost
                ):
                    return True
            elif _is_of_tests(path) and not _is_test_module(path):  # Fixtures, helpers or data.
                folders = [up for up in path.parents if up.name in _TEST_FOLDERS] or [path.parent]
                if PurePosixPath(file).is_relative_to(folders[-1]):
                    return True
        return False


def _is_test_module(path: PurePosixPath) -> bool:
    return path.match("test*.py") or path.match("*_test.py")


def _is_of_tests(path: PurePosixPath) -> bool:
    in_folder = not _TEST_FOLDERS.isdisjoint(path.parts)
    return in_folder or path.name == "conftest.py" or _is_test_module(path)


def _lost_parts(path: str, old: str, new: str) -> set[str]:
    """The names of the functions that are changed or gone; an empty name for anything else."""
    if not old or old == new:
        return set()
    try:
        if path.endswith(".py"):
            before, after = set(_parts(parse(old).body)), set(_parts(parse(new).body))
            marks = {name for name, code in after - before if "pytestmark" in code}
            return {name for name, _ in before - after} | marks
    except InputError:
        pass
    return {""}


def _parts(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, str]]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield "", prefix + repr([node.name, *map(ast.dump, node.bases + node.decorator_list)])
            yield from _parts(node.body, f"{prefix}{node.name}::")
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield prefix + node.name, ast.dump(node)
        elif not isinstance(node, ast.Import | ast.ImportFrom):
            yield "", prefix + ast.dump(node)
