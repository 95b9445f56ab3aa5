"""The kinds of result. A new one is a class in a file here, and a place in the list below."""

import functools
from typing import Any

from .base import Form
from .constants import Classes, Constants, Members
from .containers import Deques, Lists, Mappings, Ranges, Sets, Tuples
from .dates import Dates
from .numbers import Complexes, Floats, Fractions, Integers
from .objects import NamedTuples, Namespaces, Objects, Records, has_equality
from .text import ByteArrays, Paths, Patterns, Spelt, Text
from .viewed import Arrays, Iterators, MappingViews, Matches

_FORMS = (
    *(Iterators(), MappingViews(), Matches(), Constants(), Members(), Classes()),
    *(Integers(), Floats(), Complexes(), Text(), ByteArrays(), NamedTuples(), Tuples(), Lists()),
    *(Sets(), Ranges(), Deques(), Namespaces(), Records(), Mappings(), Patterns(), Paths()),
    *(Spelt(), Fractions(), Dates(), Arrays(), Objects()),
)
"""The first that holds a class takes it, so a subclass comes before its base."""


def form_of(value: Any) -> Form:
    """A proxy passes for the class that it stands for, unless it equals nothing but itself.

    Text and numbers are read by their base class's own methods, which refuse a proxy.
    """
    kind: Any = type(value)
    claimed = value.__class__ if has_equality(kind) else kind
    is_proxy = claimed is not kind and not issubclass(claimed, str | bytes | int | float)
    return _form_of_class(claimed if is_proxy else kind)


@functools.cache
def _form_of_class(kind: type) -> Form:
    return next(form for form in _FORMS if form.holds(kind))
