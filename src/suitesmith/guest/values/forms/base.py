"""What a kind of result says about itself, and what it may ask of those who write or copy it."""

import sys
from collections.abc import Callable, Iterable
from typing import Any, Protocol

MAX_DEPTH = 20


class Unwritable(Exception):
    """No honest test can state this value. The message says why."""


class TooLarge(Exception):
    """Nobody would review a test that spelt out this value."""


class Opaque(Exception):
    """The value holds an object that no snapshot can stand for."""


class Writer(Protocol):
    imports: set[str]
    tolerant: bool
    """Whether a float may be written with a tolerance."""
    folder: str
    """The test's temporary folder, if it has one, which differs from run to run."""

    def write(self, value: Any) -> str: ...

    def exactly(self, value: Any) -> str:
        """With no tolerance, as a key or a member of a set needs."""

    def each(self, items: Iterable[Any]) -> str:
        """With commas between."""

    def name(self, kind: type) -> str: ...

    def spend(self, characters: int) -> None:
        """Give up early on a value that will be too long."""


class Copier(Protocol):
    is_ours: Callable[[type], bool]
    room: int
    """Roughly, the characters that are left."""

    def copy(self, value: Any) -> Any: ...

    def key(self, value: Any) -> Any:
        """A snapshot that can be hashed."""


class Form:
    """How one kind of result is written, and how it is compared."""

    classes: tuple[type, ...] = ()
    width = 6
    """Roughly, the characters that it takes, without its parts."""

    def holds(self, kind: type) -> bool:
        return issubclass(kind, self.classes)

    def view(self, value: Any) -> tuple[str, Any] | None:
        """Where `==` says nothing of `value`, what a test does to it first, and what that gives."""
        return None

    def is_singleton(self, value: Any) -> bool:
        """Whether a test compares it with `is`."""
        return False

    def write(self, value: Any, writer: Writer) -> str:
        return repr(value)

    def snapshot(self, value: Any, copier: Copier) -> Any:
        """By default the value itself, which is then compared by its own `==`."""
        if copier.is_ours(type(value)):  # A mutant may have its own class, and its own `==`.
            raise Opaque
        return value


def is_importable(kind: type) -> bool:
    if kind.__module__ in ("__main__", "test_solution", "test_suitesmith"):
        return False
    if kind.__module__.startswith("_suitesmith"):  # Ours, which is there only in the sandbox.
        return False
    found: object = sys.modules.get(kind.__module__)
    for part in kind.__qualname__.split("."):
        found = getattr(found, part, None)
    return found is kind
