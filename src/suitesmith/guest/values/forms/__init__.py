"""One `Form` for each kind of value. To add one, write its class and list it in `_FORMS`."""

import functools
from typing import Any

from .base import Form
from .constants import ClassForm, ConstantForm, EnumForm
from .containers import DequeForm, ListForm, MappingForm, RangeForm, SetForm, TupleForm
from .dates import DateForm
from .numbers import ComplexForm, FloatForm, FractionForm, IntegerForm
from .objects import NamedTupleForm, NamespaceForm, ObjectForm, RecordForm, has_equality
from .sentinels import SentinelForm
from .text import ByteArrayForm, FromStringForm, PathForm, PatternForm, TextForm
from .viewed import ArrayForm, IteratorForm, MappingViewForm, MatchForm

_FORMS = (
    *(IteratorForm(), MappingViewForm(), MatchForm(), ConstantForm(), EnumForm(), ClassForm()),
    *(IntegerForm(), FloatForm(), ComplexForm(), TextForm(), ByteArrayForm()),
    *(NamedTupleForm(), TupleForm(), ListForm(), SetForm(), RangeForm(), DequeForm()),
    *(NamespaceForm(), RecordForm(), MappingForm(), PatternForm(), PathForm()),
    *(FromStringForm(), FractionForm(), DateForm(), ArrayForm(), SentinelForm(), ObjectForm()),
)
"""The first form that matches a class is used, so a subclass's form comes before its base's."""


def form_of(value: Any) -> Form:
    """Find the form for `value`. A proxy that defines `==` gets the form of the class it wraps.

    Proxies of text and numbers are the exception: their forms call the base class's own methods,
    which reject a proxy.
    """
    kind: Any = type(value)
    claimed = value.__class__ if has_equality(kind) else kind
    is_proxy = claimed is not kind and not issubclass(claimed, str | bytes | int | float)
    return _form_of_class(claimed if is_proxy else kind)


@functools.cache
def _form_of_class(kind: type) -> Form:
    return next(form for form in _FORMS if form.handles(kind))
