"""Values that a test must first turn into plain data: iterators, matches and arrays."""

import itertools
import re
from collections.abc import Iterator, MappingView
from typing import Any

from .base import Copier, Opaque, Writer
from .objects import Objects

_MOST_ITEMS, _FIRST_ITEMS = 100, 10
"""A generator that yields more is taken to be endless, and only its start is checked."""


class Iterators(Objects):
    classes = (Iterator,)

    def view(self, value: Any) -> tuple[str, Any]:
        """This uses it up."""
        items = list(itertools.islice(value, _MOST_ITEMS + 1))
        if len(items) > _MOST_ITEMS:
            return f"list(itertools.islice({{}}, {_FIRST_ITEMS}))", items[:_FIRST_ITEMS]
        return "list({})", items


class MappingViews(Objects):
    classes = (MappingView,)

    def view(self, value: Any) -> tuple[str, Any]:
        return "list({})", list(value)


class Matches(Objects):
    classes = (re.Match,)

    def view(self, value: Any) -> tuple[str, Any]:
        return "{}.group()", value.group()


class Arrays(Objects):
    """Those of numpy and its like. One with no dimensions is a plain number."""

    def holds(self, kind: type) -> bool:
        return hasattr(kind, "tolist") or hasattr(kind, "ndim")

    def view(self, value: Any) -> tuple[str, Any] | None:
        has_items = hasattr(type(value), "tolist") and not _is_scalar(value)
        return ("{}.tolist()", value.tolist()) if has_items else None

    def write(self, value: Any, writer: Writer) -> str:
        return writer.write(value.item()) if _is_scalar(value) else super().write(value, writer)

    def snapshot(self, value: Any, copier: Copier) -> Any:
        if not _is_scalar(value):
            raise Opaque
        return value.item()


def _is_scalar(value: Any) -> bool:
    return getattr(value, "ndim", None) == 0
