"""Iterators, and the containers that are made from a list or a dict."""

from ..model.cases import Operation, Parameter, library_call
from ..model.shapes import Shape
from ..model.usage import ITEM, KEY, VALUE, Usage
from .base import LibraryKind, parameter_like

_FROM_DICT = {"OrderedDict": "{0}", "Counter": "{0}", "defaultdict": "list, {0}"}


class Iterators(LibraryKind):
    classes = (
        "collections.Iterator",
        "collections.Generator",
        "collections.deque",
        "builtins.frozenset",
        "builtins.range",
        "builtins.slice",
        *(f"collections.{name}" for name in _FROM_DICT),
    )

    def makers(self, name: str, shape: Shape) -> list[Operation]:
        if name in ("range", "slice"):
            bounds = parameter_like("start", 0, 1), parameter_like("stop", 2, 5)
            return [library_call(name + "({0}, {1})", "", *bounds)]
        items = Usage().declare("dict" if name in _FROM_DICT else "list")
        for part in (KEY, VALUE) if name in _FROM_DICT else (ITEM,):
            items.part(part).flows += shape.part(part).usages
        statement = f"from collections import {name}" if name in ("deque", *_FROM_DICT) else ""
        name = "iter" if name in ("Iterator", "Generator") else name
        template = f"{name}({_FROM_DICT.get(name, '{0}')})"
        return [library_call(template, statement, Parameter("items", items, "position"))]
