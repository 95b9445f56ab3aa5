"""The `Form` base class, and the interfaces of the writer and the copier that forms call."""

import sys
from collections.abc import Callable, Iterable
from typing import Any, Protocol

MAX_DEPTH = 20


class Unwritable(Exception):
    """The value can't be written as a reliable expected value. The message says why."""


class TooLarge(Exception):
    """The value is too large to spell out in a readable test."""


class Opaque(Exception):
    """The value contains an object that can't be snapshotted for comparison."""


class ValueWriter(Protocol):
    imports: set[str]
    tolerant: bool
    """Whether a float may be written with a tolerance."""
    folder: str
    """The test's `tmp_path`, which differs from run to run; empty if it has none."""

    def write(self, value: Any) -> str: ...

    def exactly(self, value: Any) -> str:
        """Write `value` with no float tolerance, as a dict key or set member needs."""

    def each(self, items: Iterable[Any]) -> str:
        """Write `items`, separated by commas."""

    def name(self, kind: type) -> str:
        """Write a reference to the class `kind`, and note the import that it needs."""

    def spend(self, characters: int) -> None:
        """Count `characters` against the length limit, to give up early on a long value."""


class Copier(Protocol):
    is_ours: Callable[[type], bool]
    room: int
    """Roughly how many characters are left before the value is too large."""

    def copy(self, value: Any) -> Any: ...

    def key(self, value: Any) -> Any:
        """A snapshot that can be hashed."""


class Form:
    """How one kind of value is written as source code, and copied for comparison."""

    classes: tuple[type, ...] = ()
    width = 6
    """Roughly how many characters the value takes to write, not counting its items."""

    def handles(self, kind: type) -> bool:
        return issubclass(kind, self.classes)

    def view(self, value: Any) -> tuple[str, Any] | None:
        """If `==` can't check `value`, return a conversion such as `list({})` and its result."""
        return None

    def is_singleton(self, value: Any) -> bool:
        """Whether a test should compare `value` with `is`."""
        return False

    def write(self, value: Any, writer: ValueWriter) -> str:
        return repr(value)

    def snapshot(self, value: Any, copier: Copier) -> Any:
        """Copy `value` for comparison. By default it is kept, and compared by its own `==`."""
        if copier.is_ours(type(value)):  # A mutant may redefine the class, and its `==`.
            raise Opaque
        return value


def is_importable(kind: type) -> bool:
    if kind.__module__ in ("__main__", "test_solution", "test_suitesmith"):
        return False
    # Classes of the guest package can be imported only in the sandbox.
    if kind.__module__.startswith("_suitesmith"):
        return False
    found: object = sys.modules.get(kind.__module__)
    for part in kind.__qualname__.split("."):
        found = getattr(found, part, None)
    return found is kind
