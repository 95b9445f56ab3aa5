"""Open files, as text or bytes in memory."""

import io
from typing import Any

from ..model.cases import Operation, Parameter, library_call
from ..model.shapes import Shape
from ..model.usage import ITEM, RESULT, Usage, flowing_to
from .base import LibraryKind, Views

_TEXT = ("io.StringIO", "typing.TextIO", "typing.IO", "io.TextIOBase", "io.TextIOWrapper")
_BINARY = ("io.BytesIO", "typing.BinaryIO", "io.BufferedIOBase", "io.BufferedReader")


class Streams(LibraryKind):
    classes = (*_TEXT, *_BINARY, "io.IOBase")
    guessable = ("io.StringIO", "io.BytesIO")

    def makers(self, name: str, shape: Shape) -> list[Operation]:
        binary = any(each.endswith(f".{name}") for each in _BINARY)
        name = "BytesIO" if binary else "StringIO"
        content = contents_of(shape).declare("bytes" if binary else "str")
        only_written = "write" in shape.attributes and not content.flows
        parameter = Parameter("content", content, "position", not only_written)
        return [library_call(name + "({arguments})", f"from io import {name}", parameter)]

    def views(self, value: Any) -> Views | None:
        if type(value) in (io.StringIO, io.BytesIO):
            return {"{}.closed": True} if value.closed else {"{}.getvalue()": value.getvalue()}
        return {"{}.closed": value.closed} if issubclass(type(value), io.IOBase) else None


def contents_of(stream: Shape) -> Usage:
    """Infer a stream's contents from how the code uses the text that it reads."""

    def result(*methods: str) -> Shape:
        return stream.part(*(("attribute", name) for name in methods)).part(RESULT)

    text = flowing_to(*result("read", "readline").usages)
    text.names.append("content")
    text.add_makers([maker for maker in result("read").makers if maker.name == "document"])
    lines = [*stream.part(ITEM).usages, *result("readlines").part(ITEM).usages]
    if lines:
        text.part(("split", "\n")).part(ITEM).flows += lines
    return text
