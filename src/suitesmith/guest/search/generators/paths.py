"""File paths. Relative paths resolve inside the test's temporary folder."""

from ..model.cases import Operation, Parameter, library_call
from ..model.shapes import Shape
from ..model.usage import Usage
from .base import LibraryKind


class Paths(LibraryKind):
    guessable = ("pathlib.Path",)
    classes = (
        *guessable,
        "pathlib.PosixPath",
        "os.PathLike",
        "pathlib.PurePath",
        "pathlib.PurePosixPath",
        "pathlib.PureWindowsPath",
    )

    def makers(self, name: str, shape: Shape) -> list[Operation]:
        text = Usage().declare("str")
        text.names += [*shape.names[:1], "path"]
        name = name if name.startswith("Pure") else "Path"
        path = Parameter("path", text, "position")
        relative = library_call(name + "({0})", f"from pathlib import {name}", path)
        if name != "Path":
            return [relative]
        return [relative, Operation("tmp_path", "tmp_path / {0}", [path])]
