"""Singletons: None, booleans, enum members and classes."""

import enum
import types
from typing import Any

from .base import Copier, Form, ValueWriter


class ConstantForm(Form):
    classes = (types.NoneType, bool, types.EllipsisType)

    def is_singleton(self, value: Any) -> bool:
        return value is not ...

    def snapshot(self, value: Any, copier: Copier) -> Any:
        return value


class EnumForm(Form):
    classes = (enum.Enum,)

    def is_singleton(self, value: enum.Enum) -> bool:
        return not isinstance(value, enum.Flag)

    def write(self, value: enum.Enum, writer: ValueWriter) -> str:
        kind = writer.name(type(value))
        if value.name and value.name.isidentifier():
            return f"{kind}.{value.name}"
        return f"{kind}({writer.exactly(value.value)})"

    def snapshot(self, value: enum.Enum, copier: Copier) -> Any:
        return type(value).__name__, value.name


class ClassForm(Form):
    classes = (type,)

    def is_singleton(self, value: type) -> bool:
        return True

    def write(self, value: type, writer: ValueWriter) -> str:
        return writer.name(value)

    def snapshot(self, value: type, copier: Copier) -> Any:
        return "class", value.__qualname__
