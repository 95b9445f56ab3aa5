"""What a live value is made of. Writing a value and comparing two of them both start here."""

import dataclasses
import itertools
import re
from collections.abc import Iterator, MappingView
from typing import Any, Literal

ADDRESS = re.compile(r"\bat 0x[0-9a-fA-F]{6,}")
"""Text that holds one differs from run to run."""
MAX_ITEMS = 100
"""A generator that yields more is taken to be endless, and only its start is checked."""
_START_ITEMS = 10


def plain_view(value: Any) -> tuple[str, Any] | None:
    """Where `==` says nothing of `value`, what a test does to it first, and what that gives.

    An iterator is used up.
    """
    kind = type(value)
    if issubclass(kind, Iterator):
        items = list(itertools.islice(value, MAX_ITEMS + 1))
        if len(items) > MAX_ITEMS:
            return f"list(itertools.islice({{}}, {_START_ITEMS}))", items[:_START_ITEMS]
        return "list({})", items
    if issubclass(kind, MappingView):
        return "list({})", list(value)
    if kind is re.Match:
        return "{}.group()", value.group()
    if hasattr(kind, "tolist") and not is_scalar(value):
        return "{}.tolist()", value.tolist()
    return None


def is_scalar(value: Any) -> bool:
    """Whether it is one of numpy's numbers, which its `item()` makes plain."""
    return hasattr(type(value), "ndim") and value.ndim == 0


def field_names(kind: Any, role: Literal["given", "compared"] = "compared") -> list[str] | None:
    """The fields that its constructor is given or that its `==` compares, if `kind` is a dataclass
    or a model of attrs or pydantic."""
    is_given = role == "given"
    if dataclasses.is_dataclass(kind):
        return [f.name for f in dataclasses.fields(kind) if (f.init if is_given else f.compare)]
    if hasattr(kind, "__attrs_attrs__"):
        return [f.name for f in kind.__attrs_attrs__ if (f.init if is_given else f.eq)]
    if any(base.__module__ == "pydantic.main" for base in kind.__mro__):
        return list(getattr(kind, "model_fields", None) or getattr(kind, "__fields__", ()))
    return None
