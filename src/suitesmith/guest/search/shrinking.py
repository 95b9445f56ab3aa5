"""Simpler forms of a case, the boldest first."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from .cases import Call, Case, ordered, replaced, walk
from .strings import PANGRAM, WORDS, pieces


def simpler(case: Case, constants: list[Any]) -> Iterator[Case]:
    """A value among the code's `constants` means something, and stays."""
    for step in reversed(range(1, len(case))):
        if len(case) > 2:
            yield case[:step] + case[step + 1 :]
    if len(case) > 1:
        yield from _renamed(case)
    for path, value in walk(case):
        if path and not (type(value) in (str, int, float) and value in constants):
            yield from (replaced(case, path, smaller) for smaller in _smaller(value))
            if type(value) is str:
                yield from (replaced(case, path, text) for text in _plainer(value, constants))


def _renamed(case: Case) -> Iterator[Case]:
    """A short word in place of each use of one long value, so that keys go on matching."""
    values = [(path, value) for path, value in walk(case) if len(path) == 2]
    unused = [word for word in ("a", "b", "c", "d", "e") if all(word != v for _, v in values)]
    for text in dict.fromkeys(repr(value) for _, value in values if len(repr(value)) > 7):
        for short in (*unused[:1], 100):
            changed = case
            for path in (path for path, value in values if repr(value) == text):
                changed = replaced(changed, path, short)
            yield changed


def _plainer(text: str, constants: list[Any]) -> Iterator[str]:
    """`text` with a word in place of a run of letters that the search has glued together."""
    parts = pieces(text)
    for at, part in enumerate(parts):
        if len(part) > 3 and part.isalpha() and part not in (*WORDS, *constants, *pieces(PANGRAM)):
            inside = [word for word in constants if type(word) is str and word and word in part]
            halves = [part[: len(part) // 2], part[len(part) // 2 :]]
            for word in (*inside[:4], "hello", "World", *halves):
                yield "".join([*parts[:at], word, *parts[at + 1 :]])


def _smaller(value: Any) -> Iterator[Any]:
    kind = type(value)
    if kind is Call:
        for parameter in value.operation.parameters:
            if not parameter.required and parameter.name in value.arguments:
                rest = {k: v for k, v in value.arguments.items() if k != parameter.name}
                yield Call(value.operation, rest)
    elif kind is dict:
        yield from map(dict, _shorter(list(value.items())))
    elif kind in (list, set):  # The length of a tuple is often part of its type.
        yield from map(kind, _shorter(value if kind is list else ordered(value)))
    elif kind is str and len(parts := pieces(value)) > 1:
        yield from ("".join(rest) for rest in _shorter(parts) if rest)
    elif kind in (int, float) and len(repr(value)) > 2 + (kind is float):
        rounded = (kind(Decimal(f"{Decimal(value):.{digits}g}")) for digits in (1, 2, 3))
        plain = (2, 3, 10, -2) if kind is int else (1.5, 0.5, 10.0, -1.5)
        yield from (new for new in (*plain, *rounded) if _digits(new) < _digits(value))


def _digits(number: float) -> tuple[int, int]:
    return len(repr(number)), len(repr(number).replace("0", ""))


def _shorter(items: list[Any]) -> Iterator[list[Any]]:
    size = max(len(items) // 2, 1)
    while size and len(items) // size < 16:
        for start in range(0, len(items), size):
            yield items[:start] + items[start + size :]
        size //= 2
