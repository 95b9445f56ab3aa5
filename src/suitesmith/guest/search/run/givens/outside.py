"""The standard library's ways to reach outside the process, and what they give back."""

import functools
import inspect
import sys
from typing import Any

from ...generators import learn, library_makers
from ...idioms import ALWAYS_PATCHED, RESULTS
from ...infer.reading.facts import resolve
from ...model.shapes import Shape
from ...model.usage import Usage


def _loaded(table: dict[str, tuple[Any, ...]]) -> dict[int, tuple[str, tuple[Any, ...]]]:
    """By the identity of each function in `table` whose module is loaded, its name and entry."""
    paths = ((path, entry) for names, entry in table.items() for path in names.split())
    found = ((resolve(path, dict(sys.modules)), path, entry) for path, entry in paths)
    return {id(inspect.unwrap(f)): (path, entry) for f, path, entry in found if f is not None}


@functools.cache
def _tables() -> tuple[dict[int, Any], dict[int, Any]]:
    return _loaded(ALWAYS_PATCHED), _loaded(RESULTS)


def is_always_patched(callee: Any) -> bool:
    return id(inspect.unwrap(callee) if inspect.isfunction(callee) else callee) in _tables()[0]


def describe_result(callee: Any, usage: Usage) -> None:
    """Note in `usage` what the standard library's `callee` returns."""
    path, examples = _tables()[1].get(id(inspect.unwrap(callee)), ("", ()))
    made = "uuid.UUID" if path.startswith("uuid.") else "io.StringIO" if callee is open else ""
    if makers := library_makers(made, Shape([usage])):
        usage.declare("made").makers += makers
    for example in examples:
        learn(usage, example)
    usage.declare(*usage.seen)
