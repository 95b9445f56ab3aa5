"""Regular expressions: patterns and matches as arguments, and generating text that matches."""

import functools
import random
import re
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from ..model.cases import Operation, Parameter, library_call
from ..model.shapes import Shape
from .base import LibraryKind, one_of

_ALPHABET = "abcxyzABZ0123456789 _-./:,\n\t"
_FILLER_WORDS = (
    ("apple", "name", "size"),
    ("5", "12", "10", "2024"),
    ("APP", "HOME"),
    ("cafe",),
    (" ",),
)
"""Readable words to use for a repeat such as `[a-z]+`. The first group that matches is used."""
_MAX_LENGTH = 200
_MAX_MATCHED_LENGTH = 24
"""The longest text to match, since a pattern may take exponential time and there is no timeout."""


class Patterns(LibraryKind):
    classes = ("re.Pattern", "typing.Pattern", "re.Match", "typing.Match")
    guessable = ("re.Pattern", "re.Match")

    def makers(self, name: str, shape: Shape) -> list[Operation]:
        if name == "Match":
            text = Parameter("text", one_of("colour red", "size 12", "a b"))
            return [library_call(r're.match(r"(\w+) (\w+)", {0})', "import re", text)]
        pattern = Parameter("pattern", one_of("[a-z]+", "[0-9]+", "^a", "(.)=(.)"))
        return [library_call("re.compile({0})", "import re", pattern)]


def matching(pattern: str, rng: random.Random, *, in_words: bool = False) -> str:
    """Generate text that probably matches `pattern`. Lookarounds and anchors are ignored.

    With `in_words`, a repeat such as `[a-z]+` gets a real word or number, not random characters.
    """
    return _Sampler(rng, in_words).sample(_parse(pattern))


def is_whole_match(pattern: str, text: str) -> bool:
    try:
        return len(text) <= _MAX_MATCHED_LENGTH and re.fullmatch(pattern, text) is not None
    except (re.error, RecursionError):
        return False


@functools.cache
def _parse(pattern: str) -> Any:
    try:
        return _parser.parse(pattern)
    except (re.error, RecursionError):
        return []


class _Sampler:
    def __init__(self, rng: random.Random, in_words: bool) -> None:
        self._rng, self._in_words = rng, in_words
        self._groups: dict[int, str] = {}

    def sample(self, nodes: Any) -> str:
        text, rng = "", self._rng
        for operator, argument in nodes:
            match operator.name:
                case "LITERAL":
                    text += chr(argument)
                case "ANY" | "NOT_LITERAL":
                    text += rng.choice("abcxyz1")
                case "IN":
                    is_first = (
                        self._in_words and argument[0][0].name == "LITERAL" and rng.random() < 0.8
                    )
                    text += chr(argument[0][1]) if is_first else _sample_class(argument, rng)
                case "BRANCH":
                    text += self.sample(rng.choice(argument[1]))
                case "SUBPATTERN":
                    self._groups[argument[0]] = self.sample(argument[-1])
                    text += self._groups[argument[0]]
                case "ATOMIC_GROUP":
                    text += self.sample(argument)
                case "GROUPREF":
                    text += self._groups.get(argument, "")
                case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                    text += self._repeat(*argument) if len(text) < _MAX_LENGTH else ""
        return text

    def _repeat(self, least: int, most: int, body: Any) -> str:
        if self._in_words and len(body) == 1:
            for words in _FILLER_WORDS:
                sized = (word for word in words if least <= len(word) <= most)
                fitting = [word for word in sized if _accepts_word(word, *body[0])]
                if fitting:
                    return self._rng.choice(fitting)
        text = ""
        extra = self._rng.choice((0, 1) if self._in_words else (0, 1, 1, 2))
        for _ in range(min(least + extra, most, 80)):
            text += self.sample(body) if len(text) < _MAX_LENGTH else ""
        return text


def _accepts_word(word: str, operator: Any, argument: Any) -> bool:
    """Whether one node of a pattern matches each character of `word`."""
    if operator.name != "IN":
        return bool(
            operator.name == "ANY" or (operator.name == "NOT_LITERAL" and chr(argument) not in word)
        )
    negated = argument[0][0].name == "NEGATE"
    members = argument[1:] if negated else argument
    return all(any(_accepts(member, letter) for member in members) != negated for letter in word)


def _accepts(member: Any, letter: str) -> bool:
    """Whether one member of a character class, such as the range `a-z`, matches `letter`."""
    operator, argument = member
    if operator.name == "CATEGORY":
        code = next((c[0].lower() for c in ("DIGIT", "SPACE") if c in argument.name), "w")
        return bool(re.match(rf"\{code}", letter)) != ("NOT" in argument.name)
    low, high = argument if operator.name == "RANGE" else (argument, argument)
    return bool(low <= ord(letter) <= high)


def _sample_class(members: list[Any], rng: random.Random) -> str:
    if members[0][0].name == "NEGATE":
        others = [c for c in _ALPHABET if not any(_accepts(member, c) for member in members[1:])]
        return rng.choice(others or ["#"])
    readable = [m for m in members if any(_accepts(m, chr(code)) for code in range(32, 127))]
    operator, argument = member = rng.choice(readable or members)
    if operator.name == "CATEGORY":
        return rng.choice([letter for letter in _ALPHABET if _accepts(member, letter)])
    if operator.name == "RANGE" and readable:
        argument = max(argument[0], 32), min(argument[1], 126)
    letter = chr(rng.randint(*argument) if operator.name == "RANGE" else argument)
    return "?" if "\ud800" <= letter <= "\udfff" else letter
