"""Writing a runtime value as source code for a test."""

import pathlib
from collections.abc import Iterable, Mapping
from typing import Any

from .expectation import MAX_LENGTH, Expectation
from .forms import form_of
from .forms.base import MAX_DEPTH, Unwritable
from .naming import reference_to


def expect(value: object, namespace: Mapping[str, object] | None = None) -> Expectation:
    """Write `value` as a test's expected value. This consumes an iterator.

    `namespace` holds the test module's globals, whose names are reused and never rebound.
    """
    view, value = form_of(value).view(value) or ("{}", value)
    imports = ["import itertools"] if "itertools" in view else []
    try:
        written = _write(value, namespace or {}, tolerant=True)
    except Unwritable:  # A constructor may reject `pytest.approx` in place of a float.
        written = _write(value, namespace or {}, tolerant=False)
    operator = "is" if form_of(value).is_singleton(value) else "=="
    return Expectation(written.text, tuple(sorted({*imports, *written.imports})), view, operator)


def literal(value: object, namespace: Mapping[str, object] | None = None) -> Expectation:
    """Write code that rebuilds `value` exactly, with no float tolerance, as an argument needs."""
    return _write(value, namespace or {}, tolerant=False)


def exception_name(
    error: BaseException, namespace: Mapping[str, object] | None = None
) -> Expectation:
    """Name the nearest class in `error`'s MRO that a test can import, for `pytest.raises`."""
    for kind in type(error).__mro__:
        try:
            return literal(kind, namespace)
        except Unwritable:
            continue
    raise Unwritable("an exception that cannot be imported")


def _write(value: object, namespace: Mapping[str, object], *, tolerant: bool) -> Expectation:
    writer = _SourceWriter(namespace, tolerant=tolerant)
    try:
        text = writer.write(value)
        if len(text) > MAX_LENGTH:
            raise Unwritable("too long to read")
        if writer.needs_eval_check:
            scope = dict(namespace)
            exec("\n".join(writer.imports), scope)
            if not value == eval(text, scope):  # Not `!=`: the test will use `==`.
                raise Unwritable(f"a {type(value).__name__} that equals no copy of itself")
    except Unwritable:
        raise
    except Exception as error:
        raise Unwritable(f"a {type(value).__name__} that cannot be rebuilt") from error
    return Expectation(text, tuple(sorted(writer.imports)))


class _SourceWriter:
    def __init__(self, namespace: Mapping[str, object], *, tolerant: bool) -> None:
        self._namespace, self.tolerant = namespace, tolerant
        self.imports: set[str] = set()
        self.needs_eval_check = False
        """Whether a non-built-in type was written, so the text must be evaluated to check it."""
        folder = namespace.get("tmp_path")
        self.folder = str(folder) if isinstance(folder, pathlib.Path) else ""
        self._room, self._depth = MAX_LENGTH, 0

    def write(self, value: Any) -> str:
        self.spend(1)
        if self._depth > MAX_DEPTH:
            raise Unwritable("nested too deeply")
        self.needs_eval_check |= type(value).__module__ != "builtins"
        self._depth += 1
        text = form_of(value).write(value, self)
        self._depth -= 1
        return text

    def exactly(self, value: Any) -> str:
        before, self.tolerant = self.tolerant, False
        text = self.write(value)
        self.tolerant = before
        return text

    def each(self, items: Iterable[Any]) -> str:
        return ", ".join(map(self.write, items))

    def name(self, kind: type) -> str:
        text, imports = reference_to(kind, self._namespace)
        self.imports.update(imports)
        return text

    def spend(self, characters: int) -> None:
        self._room -= characters
        if self._room < 0:
            raise Unwritable("too long to read")
