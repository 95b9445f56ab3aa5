"""Values that are written as a call of their class."""

import ast
import dataclasses
import functools
import inspect
import types
from collections.abc import Iterable
from typing import Any, Literal

from ..annotations import parameters_of
from .base import Copier, Form, Opaque, Unwritable, ValueWriter, is_importable
from .containers import TupleForm


class ObjectForm(Form):
    """The fallback for values that no other form matches."""

    def handles(self, kind: type) -> bool:
        return issubclass(kind, self.classes or object)

    def write(self, value: Any, writer: ValueWriter) -> str:
        kind = type(value)
        if not has_equality(kind):
            raise Unwritable(f"a {kind.__name__}, which has no equality")
        if _is_call(repr(value), kind.__name__):
            writer.name(kind)
            return repr(value)
        return _call(value, parameters_of(kind), writer)

    def snapshot(self, value: Any, copier: Copier) -> Any:
        if not has_equality(type(value)) or inspect.isroutine(value):
            raise Opaque
        return super().snapshot(value, copier)


class RecordForm(Form):
    """Dataclasses, and the models of attrs and pydantic."""

    def handles(self, kind: type) -> bool:
        return field_names(kind) is not None

    def write(self, value: Any, writer: ValueWriter) -> str:
        return _call(value, field_names(value.__class__, "given") or (), writer)

    def snapshot(self, value: Any, copier: Copier) -> Any:
        if not has_equality(type(value)):
            raise Opaque
        fields = (getattr(value, name, None) for name in field_names(value.__class__) or ())
        return type(value).__name__, [*map(copier.copy, fields)]


class NamedTupleForm(TupleForm):
    def handles(self, kind: type) -> bool:
        return super().handles(kind) and hasattr(kind, "_fields")

    def write(self, value: Any, writer: ValueWriter) -> str:
        if is_importable(type(value)):
            return _call(value, value._fields, writer)
        return super().write(value, writer)


class NamespaceForm(Form):
    classes = (types.SimpleNamespace,)

    def write(self, value: Any, writer: ValueWriter) -> str:
        return _call(value, vars(value), writer)

    def snapshot(self, value: Any, copier: Copier) -> Any:
        return copier.copy(vars(value))


@functools.cache
def field_names(kind: Any, role: Literal["given", "compared"] = "compared") -> list[str] | None:
    """List a record class's fields: those "given" to its constructor, or "compared" by `==`.

    Returns None for a class that is not a dataclass, or an attrs or pydantic model.
    """
    is_given = role == "given"
    if dataclasses.is_dataclass(kind):
        return [f.name for f in dataclasses.fields(kind) if (f.init if is_given else f.compare)]
    if hasattr(kind, "__attrs_attrs__"):
        return [f.name for f in kind.__attrs_attrs__ if (f.init if is_given else f.eq)]
    if any(base.__module__ == "pydantic.main" for base in kind.__mro__):
        return list(getattr(kind, "model_fields", None) or getattr(kind, "__fields__", ()))
    return None


def has_equality(kind: Any) -> bool:
    return kind.__eq__ is not object.__eq__


def _call(value: Any, fields: Iterable[str], writer: ValueWriter) -> str:
    name = writer.name(type(value))
    return f"{name}({', '.join(f'{each}={writer.write(getattr(value, each))}' for each in fields)})"


def _is_call(text: str, name: str) -> bool:
    """Whether a `repr` is a call of its class, and not prose such as `Tag(label=green tea)`."""
    try:
        nodes = list(ast.walk(ast.parse(text, mode="eval")))
    except (SyntaxError, ValueError):
        return False
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    called += [node.value for node in nodes if isinstance(node, ast.Attribute)]
    names = (node for node in nodes if isinstance(node, ast.Name))
    return text.startswith(f"{name}(") and all(node in called for node in names)
