"""Guessing from its source whether the running code could change files.

Clean-up code finds nothing to remove in the sandbox, so running it shows only that it looked for
files, and not that it would have deleted them.
"""

import ast
import contextlib
import functools
import sys
import warnings
from collections.abc import Iterable, Iterator
from types import FrameType

from ..accesses import is_within

_REMOVES = {
    "unlink",
    "rmtree",
    "rmdir",
    "removedirs",
    "rename",
    "renames",
    "truncate",
    "send2trash",
}
_WRITES = {"write_text", "write_bytes", "touch", "chmod", "copyfile", "copytree", "copy2"}
_MODULE_FUNCTIONS = {
    "os": {"remove", "replace", "system", "open"},
    "shutil": {"move", "copy"},
    "sqlite3": {"connect"},
    "subprocess": {"run", "call", "check_call", "check_output", "Popen"},
}
"""Names that count only on their module: `os.remove` changes files, `items.remove` doesn't."""

Function = ast.FunctionDef | ast.AsyncFunctionDef


def could_change_files(frames: Iterable[FrameType], root: str, suite: str = "") -> bool:
    """Whether a function in `frames`, or one under `root` that it may call, could change files.

    Most tests write their own input files, so in the test file `suite` only removals count.
    """
    loaded = (getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()])
    files = {suite, *(file for file in loaded if type(file) is str and is_within(file, root))}
    functions = [(file, function) for file in files for function in _functions_in(file)]
    places = {(frame.f_code.co_filename, frame.f_lineno) for frame in frames}
    reached = [
        (file, function)
        for file, function in functions
        if any(
            file == at and function.lineno <= n <= (function.end_lineno or 0) for at, n in places
        )
    ]
    for file, function in reached:
        if any(_changes(node, only_removals=file == suite) for node in ast.walk(function)):
            return True
        names = set(map(_name, ast.walk(function)))
        reached += [each for each in functions if each[1].name in names and each not in reached]
    return False


@functools.cache
def _functions_in(file: str) -> list[Function]:
    with contextlib.suppress(OSError, SyntaxError, ValueError), open(file, "rb") as source:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source.read())
        return [node for node in ast.walk(tree) if isinstance(node, Function)]
    return []


def _name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _changes(node: ast.AST, *, only_removals: bool) -> bool:
    name = _name(node)
    if name in _REMOVES or (name in _WRITES and not only_removals):
        return True
    if isinstance(node, ast.Attribute):
        return name in _MODULE_FUNCTIONS.get(_name(node.value), ())
    if not isinstance(node, ast.Call):
        return False
    name = _name(node.func)
    if name == "open":
        return not only_removals and any(set(mode) & set("wax+") for mode in _modes(node))
    if isinstance(node.func, ast.Name):  # As after `from os import remove`.
        return any(name in names for names in _MODULE_FUNCTIONS.values()) and name not in (
            "copy",
            "call",
        )
    # `Path.replace` takes one argument, and `str.replace` two.
    return name == "replace" and len(node.args) == 1


def _modes(call: ast.Call) -> Iterator[str]:
    for node in (*call.args, *(keyword.value for keyword in call.keywords)):
        if isinstance(node, ast.Constant) and set(str(node.value)) <= set("rwaxbt+"):
            yield str(node.value)
