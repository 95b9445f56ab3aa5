"""Strings and bytes, and values built from one string: paths, regexes, decimals and UUIDs."""

import decimal
import os
import pathlib
import re
import uuid
from typing import Any

from .base import Copier, Form, Opaque, TooLarge, Unwritable, ValueWriter

ADDRESS = re.compile(r"\bat 0x[0-9a-fA-F]{6,}")
"""A memory address, which makes text differ from run to run."""


class TextForm(Form):
    """`str` and `bytes`. A subclass is written and compared as the plain text."""

    classes, width = (str, bytes), 4

    def write(self, value: str | bytes, writer: ValueWriter) -> str:
        writer.spend(len(value))
        text, folder = _quoted(_plain(value)), writer.folder
        if ADDRESS.search(text):
            raise Unwritable("text with a memory address")
        if folder and folder in text and isinstance(value, str):
            escaped = text.replace("{", "{{").replace("}", "}}").replace(folder, "{tmp_path}")
            return "str(tmp_path)" if value == folder else f"f{escaped}"
        if "/" in text and len(scratch := folder or os.getcwd()) > 1 and scratch in text:
            raise Unwritable("text with the path of a scratch folder")
        return text

    def snapshot(self, value: str | bytes, copier: Copier) -> str | bytes:
        plain = _plain(value)
        copier.room -= len(plain)
        if copier.room < 0:
            raise TooLarge
        if ADDRESS.search(plain if isinstance(plain, str) else repr(plain)):
            raise Opaque
        return plain


class ByteArrayForm(Form):
    classes = (bytearray,)

    def write(self, value: bytearray, writer: ValueWriter) -> str:
        return f"bytearray({writer.write(bytes(value))})"

    def snapshot(self, value: bytearray, copier: Copier) -> Any:
        return copier.copy(bytes(value))


class PatternForm(Form):
    classes = (re.Pattern,)

    def write(self, value: re.Pattern[Any], writer: ValueWriter) -> str:
        writer.imports.add("import re")
        flags = " | ".join(f"re.{flag.name}" for flag in re.RegexFlag(value.flags & ~re.UNICODE))
        return f"re.compile({', '.join(filter(None, [writer.write(value.pattern), flags]))})"


class PathForm(Form):
    classes = (pathlib.Path,)

    def write(self, value: pathlib.Path, writer: ValueWriter) -> str:
        if writer.folder and value.is_relative_to(writer.folder):
            rest = value.relative_to(writer.folder)
            return f"tmp_path / {writer.write(str(rest))}" if rest.parts else "tmp_path"
        return f"{writer.name(pathlib.Path)}({writer.write(str(value))})"


class FromStringForm(Form):
    """Values that are written as `Class(str(value))`, such as `Decimal("1.5")`."""

    classes = (decimal.Decimal, uuid.UUID, pathlib.PurePath)

    def write(self, value: Any, writer: ValueWriter) -> str:
        return f"{writer.name(type(value))}({writer.write(str(value))})"

    def snapshot(self, value: Any, copier: Copier) -> Any:
        if isinstance(value, decimal.Decimal) and value.is_nan():
            raise Opaque
        return super().snapshot(value, copier)


def _plain(value: str | bytes) -> str | bytes:
    return str.__str__(value) if isinstance(value, str) else bytes.__bytes__(value)


def _quoted(value: str | bytes) -> str:
    """The `repr` of `value`, in double quotes where that needs no more escapes."""
    text = repr(value)
    return text.replace("'", '"') if text.endswith("'") and '"' not in text else text
