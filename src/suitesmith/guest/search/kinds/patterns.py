"""Regular expressions: as arguments, as results, and as descriptions of text to make."""

import functools
import random
import re
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from ..cases import Operation, Parameter, library_call
from ..shapes import Shape
from .base import LibraryKind, Views, one_of

_ALPHABET = "abcxyzABZ0123456789 _-./:,\n\t"


class Patterns(LibraryKind):
    classes = ("re.Pattern", "typing.Pattern", "re.Match", "typing.Match")
    recognised = ("re.Pattern", "re.Match")

    def makers(self, name: str, shape: Shape) -> list[Operation]:
        if name == "Match":
            text = Parameter("text", one_of("colour red", "size 12", "a b"))
            return [library_call(r're.match(r"(\w+) (\w+)", {0})', "import re", text)]
        pattern = Parameter("pattern", one_of("[a-z]+", "[0-9]+", "^a", "(.)=(.)"))
        return [library_call("re.compile({0})", "import re", pattern)]

    def views(self, value: Any) -> Views | None:
        if type(value) is re.Match:
            return {"{}.group()": value.group()}
        return None


def matching(pattern: str, rng: random.Random) -> str:
    """Text that probably matches a regular expression. Lookarounds and anchors are ignored."""
    return _sample(_parse(pattern), rng, {})


@functools.cache
def _parse(pattern: str) -> Any:
    try:
        return _parser.parse(pattern)
    except (re.error, RecursionError):
        return []


def _sample(nodes: Any, rng: random.Random, groups: dict[int, str]) -> str:
    text = ""
    for operator, argument in nodes:
        match operator.name:
            case "LITERAL":
                text += chr(argument)
            case "ANY" | "NOT_LITERAL":
                text += rng.choice("abcxyz1")
            case "IN":
                text += _member(argument, rng)
            case "BRANCH":
                text += _sample(rng.choice(argument[1]), rng, groups)
            case "SUBPATTERN":
                groups[argument[0]] = _sample(argument[-1], rng, groups)
                text += groups[argument[0]]
            case "ATOMIC_GROUP":
                text += _sample(argument, rng, groups)
            case "GROUPREF":
                text += groups.get(argument, "")
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, body = argument
                for _ in range(min(least + rng.choice((0, 1, 1, 2)), most, 80)):
                    text += _sample(body, rng, groups) if len(text) < 200 else ""
    return text


def _member(members: list[Any], rng: random.Random) -> str:
    def holds(member: Any, letter: str) -> bool:
        operator, argument = member
        if operator.name == "CATEGORY":
            code = next((c[0].lower() for c in ("DIGIT", "SPACE") if c in argument.name), "w")
            return bool(re.match(rf"\{code}", letter)) != ("NOT" in argument.name)
        low, high = argument if operator.name == "RANGE" else (argument, argument)
        return bool(low <= ord(letter) <= high)

    if members[0][0].name == "NEGATE":
        others = [c for c in _ALPHABET if not any(holds(member, c) for member in members[1:])]
        return rng.choice(others or ["#"])
    readable = [m for m in members if any(holds(m, chr(code)) for code in range(32, 127))]
    operator, argument = member = rng.choice(readable or members)
    if operator.name == "CATEGORY":
        return rng.choice([letter for letter in _ALPHABET if holds(member, letter)])
    if operator.name == "RANGE" and readable:
        argument = max(argument[0], 32), min(argument[1], 126)
    letter = chr(rng.randint(*argument) if operator.name == "RANGE" else argument)
    return "?" if "\ud800" <= letter <= "\udfff" else letter
