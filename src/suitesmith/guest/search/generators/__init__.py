"""Generators for each kind of argument. To add a kind, write its class and list it below."""

from typing import Any

from ..model.cases import Call, Operation, kind_name
from ..model.shapes import Shape
from ..model.usage import Usage
from .arrays import Arrays
from .base import Kind, LibraryKind
from .callables import Callables
from .commands import Commands
from .constants import Booleans, Choices, Nones
from .dates import Dates
from .frames import Frames
from .iterators import Iterators
from .mappings import Dicts
from .numbers import ExactNumbers, Floats, Integers, NonFiniteFloats
from .objects import Instances
from .paths import Paths
from .patterns import Patterns
from .placeholders import Namespaces, Sentinels
from .queues import AsyncIterators, AsyncQueues, Queues
from .samples import ClassObjects, SampleInstances
from .sequences import Lists, Sets, Tuples
from .streams import Streams
from .text import Bytes, Strings, TextBasedTypes

_KINDS = (
    *(Integers(), Strings(), Callables(), Booleans(), Lists(), Dicts(), Floats(), Tuples(), Sets()),
    *(Bytes(), Namespaces(), Instances(), Nones(), Choices(), NonFiniteFloats()),
    *(ClassObjects(), Sentinels()),
)
KINDS: dict[str, Kind] = {kind.name: kind for kind in _KINDS}
LIBRARY_KINDS: tuple[LibraryKind, ...] = (
    *(Dates(), ExactNumbers(), TextBasedTypes(), Paths(), Patterns(), Streams()),
    *(Iterators(), Frames(), Arrays(), Commands(), SampleInstances()),
    *(Queues(), AsyncQueues(), AsyncIterators()),
)
_BY_CLASS = {name: kind for kind in LIBRARY_KINDS for name in kind.classes}


def kind_of(value: Any) -> Kind:
    return KINDS[kind_name(value)]


def kinds_named(name: str) -> list[str]:
    """List the kinds that a type hint's name allows: "list" for `Sequence`, say."""
    return [each for each, kind in KINDS.items() if name.lower() in kind.hint_names.split()]


def library_makers(path: str, shape: Shape) -> list[Operation]:
    """List the operations that make an instance of a library's class, such as "datetime.date"."""
    return _BY_CLASS[path].makers(path.partition(".")[2], shape) if path in _BY_CLASS else []


def learn(usage: Usage, value: Any) -> Usage:
    """Record the kind and contents of the example `value` in `usage`."""
    kind = kind_of(value)
    is_fixed_code = type(value) is Call and not value.arguments  # Such as `len`: weak evidence.
    facts = usage.tested if is_fixed_code else usage.seen
    if kind.name not in facts:
        facts.append(kind.name)
    kind.learn(value, usage, learn)
    return usage


def traits(call: Call) -> list[str]:
    """Label the edge cases among the arguments, as in `empty items` or `negative size`."""
    ignored = {each.name for each in call.operation.parameters if each.is_ignored}
    used = ((name, value) for name, _, value in call.passed if name not in ignored)
    return [form.format(name) for name, value in used for form in kind_of(value).traits(value)]
