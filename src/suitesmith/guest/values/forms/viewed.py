"""Values that a test must convert before comparing: iterators, regex matches and arrays."""

import itertools
import re
from collections.abc import Iterator, MappingView
from typing import Any

from .base import Copier, Opaque, ValueWriter
from .objects import ObjectForm

_MAX_ITEMS, _FIRST_ITEMS = 100, 10
"""A generator with more than 100 items is taken to be endless, and its first 10 are checked."""


class IteratorForm(ObjectForm):
    classes = (Iterator,)

    def view(self, value: Any) -> tuple[str, Any]:
        """Convert the iterator to a list, which consumes it."""
        items = list(itertools.islice(value, _MAX_ITEMS + 1))
        if len(items) > _MAX_ITEMS:
            return f"list(itertools.islice({{}}, {_FIRST_ITEMS}))", items[:_FIRST_ITEMS]
        return "list({})", items


class MappingViewForm(ObjectForm):
    classes = (MappingView,)

    def view(self, value: Any) -> tuple[str, Any]:
        return "list({})", list(value)


class MatchForm(ObjectForm):
    classes = (re.Match,)

    def view(self, value: Any) -> tuple[str, Any]:
        return "{}.group()", value.group()


class ArrayForm(ObjectForm):
    """Arrays of numpy and similar libraries. A zero-dimensional array counts as a number."""

    def handles(self, kind: type) -> bool:
        return hasattr(kind, "tolist") or hasattr(kind, "ndim")

    def view(self, value: Any) -> tuple[str, Any] | None:
        has_items = hasattr(type(value), "tolist") and not _is_scalar(value)
        return ("{}.tolist()", value.tolist()) if has_items else None

    def write(self, value: Any, writer: ValueWriter) -> str:
        return writer.write(value.item()) if _is_scalar(value) else super().write(value, writer)

    def snapshot(self, value: Any, copier: Copier) -> Any:
        if not _is_scalar(value):
            raise Opaque
        return value.item()


def _is_scalar(value: Any) -> bool:
    return getattr(value, "ndim", None) == 0
