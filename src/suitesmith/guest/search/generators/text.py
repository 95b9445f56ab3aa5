"""Strings, bytes and UUIDs."""

import contextlib
import random
import re
from collections.abc import Iterator
from typing import Any

from ..model.cases import Operation, Parameter, as_text, library_call
from ..model.shapes import Shape, cached_per_shape
from ..model.usage import NUMBER
from . import wording
from .base import (
    MAX_DEPTH,
    Kind,
    LibraryKind,
    Scale,
    ValueSource,
    one_of,
    parameter_like,
    shorter,
    values_to_reuse,
)
from .numbers import Floats, Integers
from .patterns import is_whole_match, matching
from .sequences import size_for

_PATTERN = re.compile(r"\w\|\w|\w\?$|\(\?:")
"""Detects string constants that look like regular expressions."""
_BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"))
_PLACEHOLDERS = ("hello", "hello world", "banana", "apple")
"""Everyday text that a reader recognises as a placeholder, with no special meaning."""
_MIN_VARIED = 14
"""Text with more distinct characters than this gets the edge-case label "varied"."""


class Strings(Kind):
    name, prior = "str", 3
    hint_names = "str string text anystr literalstring hashable"
    name_pattern = (
        r"s\d?|.*(text|name|str|string|word|path|line|char|url|prefix|suffix|sep|msg|message)"
        r"|(.*_)?(dir|host|email|token|version|encoding|title|uri|dest|attr)"
    )
    fits = {"addable": 0.3, "ordered": 0.05, "convertible": 0.5, "iterable": 0.2, "sequence": 0.3}  # noqa: RUF012
    fits |= {"indexed": 0.5, "container": 0.6, "text": 1}

    def new(self, source: ValueSource, shape: Shape, depth: int) -> str:
        if source.scale and not (realistic_for(shape) and source.chance(0.5)):
            return _scaled(source.scale, source, shape, depth)
        if reusable := values_to_reuse(source, str):
            return str(source.rng.choice(reusable))
        source.reusable.append(value := _text(source, shape, depth))
        return value

    def vary(self, value: str, source: ValueSource, shape: Shape, depth: int) -> str:
        if source.chance(0.2):
            return self.new(source, shape, depth)
        return wording.vary(value, source.rng, lambda: token(source, shape))

    def shrink(self, value: str, constants: list[Any]) -> Iterator[str]:
        if value in constants or value in wording.KNOWN or len(value) < 2:
            return
        known = (text for text in (*sorted(wording.KNOWN), *constants) if type(text) is str)
        inside = sorted((text for text in known if len(text) > 2 and text in value), key=len)
        yield from reversed(inside[-2:])
        if len(parts := wording.pieces(value)) > 1:
            yield from ("".join(rest) for rest in shorter(parts) if rest)
        yield from _with_real_words(parts, constants)

    def oddness(self, value: str, source: ValueSource, shape: Shape) -> float:
        own, realistic = _compared_strings(shape), _examples(source, shape)
        if value in realistic:
            return 0
        if value in own:  # Punctuation that the code looks for is seldom a whole argument.
            is_punctuation = value and not any(map(str.isalnum, value))
            return 0.6 if source.for_people and is_punctuation else 0
        if value in wording.EVERYDAY:
            if source.for_people and value not in _PLACEHOLDERS:
                return 0.5
            return 0.4 if realistic or shape.samples or shape.patterns else 0
        if any(value in wording.messy_forms(each) for each in realistic or wording.EVERYDAY):
            return 0.4
        if models := [each for each in realistic if "://" in each or "@" in each]:
            return 0.5 + 1.3 * min(wording.unlikeness(value, each) for each in models)
        odd = wording.oddness(value, own)
        if not source.for_people or not value:
            return odd
        if any(is_whole_match(pattern, value) for pattern in shape.patterns):
            return odd if value.isprintable() else odd + 0.5
        is_targeted = any(each in value for each in own) or shape.part(NUMBER).usages
        is_garbled = bool(realistic) and not is_targeted and value not in wording.KNOWN
        return odd + wording.noise(value, [*own, *shape.separators]) + (0.4 if is_garbled else 0)

    def conversions(self, value: str) -> Iterator[Any]:
        with contextlib.suppress(ValueError, OverflowError):
            yield int(float(value))
            yield float(value)
        yield [value]

    def traits(self, value: str) -> Iterator[str]:
        if not value:
            yield "empty {}"
        if len(set(value)) > _MIN_VARIED:
            yield "varied {}"
        if not value.isascii():
            yield "non-ASCII {}"
        if value != value.strip():
            yield "padded {}"


class Bytes(Kind):
    name, prior = "bytes", 0.05
    hint_names = "bytes bytestring buffer"
    fits = {"iterable": 0.1, "sequence": 0.3, "indexed": 0.5, "text": 0.5}  # noqa: RUF012

    def new(self, source: ValueSource, shape: Shape, depth: int) -> bytes:
        if reusable := values_to_reuse(source, bytes):
            return bytes(source.rng.choice(reusable))
        source.reusable.append(value := _text(source, shape, depth).encode("latin-1", "replace"))
        return value

    def vary(self, value: bytes, source: ValueSource, shape: Shape, depth: int) -> bytes:
        text = wording.vary(as_text(value), source.rng, lambda: token(source, shape))
        return text.encode("latin-1", errors="replace")

    def shrink(self, value: bytes, constants: list[Any]) -> Iterator[bytes]:
        simpler = Strings().shrink(as_text(value), constants)
        return (text.encode("latin-1", errors="replace") for text in simpler)

    def oddness(self, value: bytes, source: ValueSource, shape: Shape) -> float:
        return Strings().oddness(as_text(value), source, shape)

    def traits(self, value: bytes) -> Iterator[str]:
        if not value:
            yield "empty {}"


class TextBasedTypes(LibraryKind):
    """UUIDs, and the other types that are made from one piece of text."""

    classes = ("uuid.UUID", "builtins.bytearray", "builtins.memoryview", "collections.UserString")

    def makers(self, name: str, shape: Shape) -> list[Operation]:
        if name == "UUID":
            digits = Parameter("hex", one_of(*wording.realistic("uuid")))
            return [library_call("UUID({0})", "from uuid import UUID", digits)]
        if name == "UserString":
            statement = "from collections import UserString"
            return [library_call("UserString({0})", statement, parameter_like("text", "hello"))]
        return [library_call(name + "({0})", "", parameter_like("data", b"abc"))]


def realistic_for(shape: Shape) -> tuple[str, ...]:
    """Give realistic strings for a value, going by its names: email addresses for `sender`."""
    return next(filter(None, map(wording.realistic, shape.names)), ())


def _examples(source: ValueSource, shape: Shape) -> tuple[str, ...]:
    """Give realistic strings for a value, or "test-region" for a `region` that is never parsed."""
    if (realistic := realistic_for(shape)) or not source.for_people or not shape.names:
        return realistic
    is_examined = (
        shape.collect("parts") or shape.patterns or shape.samples or _compared_strings(shape)
    )
    if is_examined or wording.is_generic(shape.names[0]):
        return ()
    name = shape.names[0].strip("_").lower().replace("_", "-")
    return f"test-{name}", f"other-{name}", f"extra-{name}"


@cached_per_shape
def _compared_strings(shape: Shape) -> list[str]:
    """List the strings that the code compares the value with."""
    found = [*shape.constants.get("str", []), *shape.constants.get("bytes", [])]
    return [*map(as_text, found)]


def token(source: ValueSource, shape: Shape, depth: int = 0) -> str:
    """Draw a piece of text that the code may be looking for."""
    rng, draw = source.rng, source.rng.random()
    if shape.patterns and source.chance(0.35):
        return matching(rng.choice(shape.patterns), rng, in_words=source.is_everyday)
    if shape.separators and depth < MAX_DEPTH and source.chance(0.3):
        separator = rng.choice(shape.separators)
        piece = _joined(source, shape, separator, depth)
        return rng.choice((piece, piece + separator, separator + piece))
    own = _compared_strings(shape)
    letters = shape.element(0).constants.get("str", [])
    if draw < 0.5 and (own or letters):
        return str(rng.choice(own if own and (draw < 0.3 or not letters) else letters))
    word = rng.choice(source.words if draw < 0.75 and not source.is_everyday else wording.WORDS)
    return matching(word, rng) if _PATTERN.search(word) and source.chance(0.8) else word


def _joined(source: ValueSource, shape: Shape, separator: str, depth: int) -> str:
    pieces = shape.part(("split", separator))
    count = size_for(source, pieces, depth) or 1
    return separator.join(_text(source, pieces.element(at), depth + 1) for at in range(count))


def _text(source: ValueSource, shape: Shape, depth: int) -> str:
    rng = source.rng
    if (number := shape.part(NUMBER)).usages and source.chance(0.7):
        return str((Floats() if "real" in number.clues else Integers()).draw(source, number))
    if source.for_people and source.is_everyday and source.chance(0.5):
        first = next(iter(realistic_for(shape)), "")
        if shape.separators and shape.separators[0] not in first and depth < 2:
            return _joined(source, shape, shape.separators[0], depth)
        if first:
            return first
    if source.is_everyday and shape.patterns and source.chance(0.6):
        found = matching(rng.choice(shape.patterns), rng, in_words=True)
        return rng.choice(
            (found, found, f"hello {found}", next(iter(realistic_for(shape)), "") + found)
        )
    if (realistic := _examples(source, shape)) and (source.is_everyday or source.chance(0.3)):
        if source.for_people and source.is_everyday and not depth:
            realistic = realistic[:2]  # The rest are edge cases, or for list items.
        return realistic[0] if source.is_everyday and source.chance(0.6) else rng.choice(realistic)
    if shape.separators and depth < MAX_DEPTH and source.chance(0.6):
        return _joined(source, shape, rng.choice(shape.separators), depth)
    if source.is_everyday:
        word = rng.choice(_PLACEHOLDERS if source.for_people else wording.EVERYDAY)
        own = _compared_strings(shape)
        if not own or source.chance(0.4):
            return word
        found = rng.choice(own)
        if len(found) > 2 and source.chance(0.8):
            return found
        return rng.choice((f"hello{found}world", word + found, found + word))
    if not depth and source.chance(0.04):
        return wording.PANGRAM
    most = 8 if shape.element(0).usages else 3
    count = rng.choice((0, 1, 1, 1, 1, 1, 1, 2, 2, 3, most, most))
    return rng.choice(("", "", " ")).join(token(source, shape, depth + 1) for _ in range(count))


def _scaled(scale: Scale, source: ValueSource, shape: Shape, depth: int) -> str:
    """Make a larger string from few letters, so that they repeat. A list item may be one letter."""
    letters = shape.element(0).constants.get("str", [])
    if depth and not shape.collect("parts") and scale.low >= 0:
        return source.rng.choice("abcdefgh"[: scale.size])
    if (pairs := [p for p in _BRACKETS if not {*p}.isdisjoint(letters)]) and source.chance(0.7):
        signs = [each for each in letters if each not in "()[]{}<>"]
        return _bracketed_text(source.rng, pairs, signs, 2)
    if letters and source.chance(0.8):
        letters = letters + source.rng.choice(([], ["a"], ["2", "3"]))
    elif shape.separators or shape.patterns:
        return " ".join(token(source, shape) for _ in range(scale.size))
    elif source.chance(0.4):
        return source.rng.choice(wording.REPETITIVE)
    length = scale.size if depth else source.rng.randint(2, scale.size + 3)
    return "".join(source.rng.choices(letters or "abcd"[: source.rng.randint(2, 4)], k=length))


def _bracketed_text(
    rng: random.Random, pairs: list[tuple[str, str]], signs: list[str], depth: int
) -> str:
    """Make an expression such as `a+(b*a)`: terms joined by `signs`, in balanced brackets."""
    atoms = rng.choice(("ab", "234", "ab23")) if rng.random() < 0.8 else ("",)
    text = ""
    for at in range(rng.randint(1, 3)):
        text += rng.choice(signs) if at and signs else ""
        if depth and rng.random() < 0.6:
            opening, closing = rng.choice(pairs)
            text += rng.choice(("", "2", "a3")) if not signs else ""
            text += opening + _bracketed_text(rng, pairs, signs, depth - 1) + closing
        else:
            text += rng.choice(atoms)
    return text


def _with_real_words(parts: list[str], constants: list[Any]) -> Iterator[str]:
    """Yield the text with a real word in place of each made-up one, such as "applecatx"."""
    words = {word for text in wording.KNOWN for word in wording.pieces(text)}
    for at, part in enumerate(parts):
        odd = len(part) > 3 or not part.isascii()
        if odd and part.isalpha() and part not in words and part not in constants:
            inside = [word for word in constants if type(word) is str and word and word in part]
            halves = [part[: len(part) // 2], part[len(part) // 2 :]]
            for word in (*inside[:4], "hello", "World", *halves):
                yield "".join([*parts[:at], word, *parts[at + 1 :]])
