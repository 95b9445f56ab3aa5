"""Globals that hold an absolute path, such as `UPLOADS`. A test points them into `tmp_path`."""

import contextlib
import os
import pathlib
import tempfile
from collections.abc import Iterator
from typing import Any

from ....accesses import is_within
from ...generators.base import one_of
from ...model.usage import Usage
from ..state import SettingRequest
from .base import Given, GivenContext

TEMPORARY = "tempfile.tempdir"


class PathGlobals(Given):
    prefix = "place"

    def __init__(self, context: GivenContext) -> None:
        super().__init__(context)
        modules = context.project.nearby_modules()
        self._places = dict(
            pair for m in modules for pair in self._paths_in(m.__name__, m, depth=0)
        )
        self._places[TEMPORARY] = tempfile, tempfile.gettempdir()

    def _paths_in(self, path: str, owner: Any, depth: int) -> Iterator[tuple[str, tuple[Any, Any]]]:
        for name, value in list(vars(owner).items()):
            kind = type(value)
            if name.startswith("__"):
                continue
            if kind in (str, pathlib.PosixPath):
                if os.path.isabs(value) and str(value) != "/":
                    yield f"{path}.{name}", (owner, value)
            elif not depth and self._may_be_set(value if kind is type else kind):
                with contextlib.suppress(TypeError):  # `value` has no `__dict__`.
                    yield from self._paths_in(f"{path}.{name}", value, depth + 1)

    def _may_be_set(self, kind: type) -> bool:
        """Whether `kind` is a project class whose attributes can be set (it is not frozen)."""
        return self.context.project.defines(kind) and "__setattr__" not in vars(kind)

    def request_move(self, path: str) -> None:
        """Request moving into `tmp_path` the two globals whose paths most closely hold `path`."""
        leading = [name for name, (_, at) in self._places.items() if is_within(path, str(at))]
        leading.sort(key=lambda name: -len(str(self._places[name][1])))
        self.context.state.requests += [
            SettingRequest(self.setting(name), "needed") for name in leading[:2]
        ]

    def usage(self, detail: str) -> Usage:
        """Describe the new name inside `tmp_path`. An existing folder maps to `tmp_path` itself."""
        path = str(self._places[detail][1])
        is_given = detail == TEMPORARY or os.path.isdir(path)
        return one_of("" if is_given else os.path.basename(path.rstrip("/")))

    def set_up(self, detail: str, value: Any) -> None:
        (owner, old), state = self._places[detail], self.context.state
        self.context.replace(owner, detail.rpartition(".")[2], type(old)(state.tmp_path() / value))
        state.used.add(self.setting(detail))
        if state.script:
            text = f"tmp_path / {value!r}" if value else "tmp_path"
            state.script.set_attribute(detail, f"str({text})" if type(old) is str else text)
