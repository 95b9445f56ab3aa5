"""Making and varying text."""

import functools
import random
import re
import string
from collections.abc import Callable
from re import _parser  # type: ignore[attr-defined]
from typing import Any

WORDS = ("apple", "Berry", "cat", "fig", "hello", "World", "a", "b", "x", "abc", "OK", "42", "7")
PANGRAM = "The quick brown fox jumps over a lazy dog, 10 times."
_MARKS = (" ", " ", " ", "\n", "-", "_", ".", ",", "/", ":", "\t", "é", "0", "A", "z", "(", ")")
_PIECES = re.compile(r"[^\W\d_]+|\d+|.", re.DOTALL)
_ALPHABET = "abcxyzABZ0123456789 _-./:,\n\t"


def pieces(text: str) -> list[str]:
    """Words, numbers and single marks, which join to give `text`."""
    return _PIECES.findall(text)


def vary(text: str, rng: random.Random, token: Callable[[], str]) -> str:
    """`text` with one small change. `token` supplies something that the code may look for."""
    parts = pieces(text)
    if not parts:
        return token()
    at, gap = rng.randrange(len(parts)), rng.randint(0, len(parts))
    match rng.randrange(14):
        case 0:
            return text + token()
        case 1:
            return token() + text
        case 2 | 3:
            parts.insert(gap, token())
        case 4 | 5:
            parts[at] = token()
        case 6:
            del parts[at : at + rng.randint(1, 3)]
        case 7:
            parts.insert(rng.choice((0, gap, gap, len(parts))), rng.choice(_MARKS))
        case 8:
            parts[at] = rng.choice((str.upper, str.lower, str.title))(parts[at])
        case 9:
            parts[at:at] = parts[at : at + rng.randint(1, 4)]
        case 10:
            numbers = [index for index, part in enumerate(parts) if part.isdecimal()] or [at]
            at = rng.choice(numbers)
            old = int(parts[at]) if parts[at].isdecimal() else 1
            parts[at] = str(abs(rng.choice((old + 1, old - 1, 0, old * 10, rng.randrange(100)))))
        case 11:
            cut = rng.randrange(len(text))
            return text[:cut] + rng.choice(("", rng.choice(string.ascii_letters))) + text[cut + 1 :]
        case 12:
            return rng.choice((text.upper(), text.lower(), f" {text} ", text[:-1], text[1:]))
        case _:
            return text + rng.choice(" \n") + rng.choice((text, token()))
    return "".join(parts)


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
    operator, argument = member = rng.choice(members)
    if operator.name == "CATEGORY":
        return rng.choice([letter for letter in _ALPHABET if holds(member, letter)])
    letter = chr(rng.randint(*argument) if operator.name == "RANGE" else argument)
    return "?" if "\ud800" <= letter <= "\udfff" else letter
