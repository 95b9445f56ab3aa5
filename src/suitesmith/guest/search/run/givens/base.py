"""`Given`, the base class of each kind of surroundings, and helpers for finding callees."""

import ast
import functools
import itertools
import re
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

from ...infer.classes import Classes
from ...infer.reading.facts import Position, resolve
from ...model.project import module_name_of, tree_of
from ...model.usage import Usage
from ..guard import Guard
from ..state import ExecutionState

_ABSENT = object()


class GivenContext:
    """The state that all givens share: the project, the guard, and the execution in progress."""

    def __init__(self, classes: Classes, guard: Guard, folder: str) -> None:
        self.classes, self.project, self.guard = classes, classes.project, guard
        self.folder = folder
        """The working folder, which becomes `tmp_path` in the written test."""
        self.state: ExecutionState
        self.used_givens: dict[Given, None] = {}
        """The givens that this execution used, whose `tear_down` must run."""
        self.undo: list[Callable[[], object]] = []
        self._modules = self.project.modules()
        own = [*vars(self.project.module).values()]
        own += [
            member for each in own if issubclass(type(each), type) for member in vars(each).values()
        ]
        self._functions = [each for each in own if type(each) is FunctionType]

    def replace(self, owner: object, name: str, value: object) -> None:
        """Set an attribute until the execution ends."""
        old = vars(owner).get(name, _ABSENT)
        setattr(owner, name, value)
        is_new = old is _ABSENT
        self.undo.append(lambda: delattr(owner, name) if is_new else setattr(owner, name, old))

    def substitute(self, module: ModuleType, name: str, value: object) -> None:
        """Replace a library's function for the rest of the process.

        It is also replaced where the project has imported it by name or made it a default argument.
        """
        old = getattr(module, name)
        for names in map(vars, (module, *self._modules)):
            names.update({alias: value for alias, each in names.items() if each is old})
        for function in self._functions:
            if function.__defaults__:
                function.__defaults__ = tuple(
                    value if d is old else d for d in function.__defaults__
                )
            named = function.__kwdefaults__ or {}
            named.update({alias: value for alias, each in named.items() if each is old})

    def frames(self) -> Iterator[FrameType]:
        """Yield the execution's stack frames, innermost first, without the search's own."""
        frame: FrameType | None = sys._getframe(1)
        while frame and frame.f_code.co_filename != "<case>":
            if not module_name_of(frame).startswith(_GUEST):
                yield frame
            frame = frame.f_back


_GUEST = (__package__ or "").partition(".search.")[0]


class Given:
    """One kind of surroundings. Its settings are named "<prefix> <detail>": "variable HOME"."""

    prefix = ""

    def __init__(self, context: GivenContext) -> None:
        """Subclasses install hooks here, to detect when the code uses their given."""
        self.context = context

    def suggested_settings(self, code: list[ast.AST]) -> Iterator[str]:
        """Yield settings that `code` suggests but no hook can detect, such as the platform."""
        return iter(())

    def last_resort_settings(self, code: list[ast.AST]) -> Iterator[str]:
        """Yield the settings to try only if part of `code` is still uncovered at the end."""
        return iter(())

    def usage(self, detail: str) -> Usage:
        """Describe the values that a setting takes."""
        raise NotImplementedError

    def set_up(self, detail: str, value: Any) -> None:
        """Apply a setting. `value` is still case data: `state.build` makes the real object."""

    def tear_down(self) -> None:
        """Record the code's side effects, write the test's lines for this given, and reset it."""

    def mark_used(self) -> ExecutionState:
        """Mark this given as used, so that its `tear_down` runs, and return the current state."""
        self.context.used_givens[self] = None
        return self.context.state

    def setting(self, detail: str) -> str:
        return f"{self.prefix} {detail}".strip()


class Callee(NamedTuple):
    """A function that the project's code calls, named so that `patch` can replace it."""

    module: ModuleType
    path: str
    has_arguments: bool

    @property
    def is_local_time(self) -> bool:
        return self.path.endswith((".now", ".today")) and not self.has_arguments

    @property
    def target(self) -> str:
        return f"{self.module.__name__}.{self.path}"

    @property
    def value(self) -> Any:
        return resolve(self.path, vars(self.module))


def callee_of(frame: FrameType) -> Callee | None:
    """Find the function that `frame` is calling; None unless it is named through a global."""
    return _callee(frame.f_code, frame.f_lasti, module_name_of(frame))


def position_of(code: CodeType, instruction: int) -> Position:
    _, line, _, column = next(itertools.islice(code.co_positions(), instruction // 2, None))
    return line, column


@functools.cache
def _callee(code: CodeType, instruction: int, name: str) -> Callee | None:
    module, position = sys.modules.get(name), position_of(code, instruction)
    node = calls_in(module).get(position) if module else None
    if not module or not node:
        return None
    path = ast.unparse(node.func)
    if path.partition(".")[0] in (*code.co_varnames, *code.co_freevars, *code.co_cellvars):
        return None
    return Callee(module, path, bool(node.args or node.keywords))


@functools.cache
def calls_in(module: ModuleType) -> dict[Position, ast.Call]:
    """Index a module's calls of dotted names, such as `os.getcwd()`, by their end position."""
    tree = tree_of(module)
    return dict(dotted_calls([tree])) if tree else {}


def dotted_calls(code: list[Any]) -> Iterator[tuple[Position, ast.Call]]:
    for node in (each for top in code for each in ast.walk(top) if isinstance(each, ast.Call)):
        if re.fullmatch(r"[\w.]+", ast.unparse(node.func)):
            yield (node.end_lineno, node.end_col_offset), node
