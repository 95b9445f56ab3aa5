"""Word lists, realistic values for common variable names, and small random edits of text."""

import functools
import random
import re
import string
from collections import Counter
from collections.abc import Callable

WORDS = ("apple", "Berry", "cat", "fig", "hello", "World", "a", "b", "x", "abc", "OK", "42", "7")
PANGRAM = "The quick brown fox jumps over a lazy dog, 10 times."
_SPECIAL_CHARACTERS = "   \n-_.,/:\té0Az()"
_MAX_CONSTANTS = 40
_PIECES = re.compile(r"[^\W\d_]+|\d+|.", re.DOTALL)
_REALISTIC = {
    r"e?mail|sender|recipient": ("ada@example.com", "bob.smith@mail.example.org"),
    r"ur[li]|link|href|endpoint": (
        "https://example.com/docs/page?id=7",
        "https://example.com",
        "http://ada@example.org:8080/a/b.html#top",
    ),
    r"host(name)?|domain|server|netloc": ("example.com", "db.example.org"),
    r"ip(v4)?|addr(ess)?": ("192.0.2.10", "198.51.100.0/24"),
    r"ipv6": ("2001:db8::1",),
    r"dir(ectory|name)?|folder|root|cwd|home": ("data", "data/reports"),
    r"path|file(name|path)?|fname|src|dst|dest": ("notes.txt", "data/report.csv", "data"),
    r"ext(ension)?|suffix": (".txt", ".py"),
    r"encoding|charset": ("utf-8", "latin-1", "ascii"),
    r"errors": ("strict", "ignore", "replace"),
    r"version|release": ("1.4.2", "2.0.0-rc.1", "0.9"),
    r"date|day|expires": ("2024-05-17", "Fri, 17 May 2024 09:30:00 GMT"),
    r"content": ("first line\nsecond line\n", "apple=1\nsize=large\n", "name,size\napple,3\n"),
    r"datetime|time(stamp)?|at": ("2024-05-17T09:30:00", "09:30"),
    r"user(name)?|login|author|owner|customer": ("ada", "grace"),
    r"password|passwd|secret|token|salt": ("test-value", "other-value"),
    r"module|package": ("json", "os.path", "no_such_module"),
    r"currency|ccy": ("USD", "EUR"),
    r"country": ("GB", "US"),
    r"lang(uage)?|locale": ("en", "en_US", "de"),
    r"phone": ("+1 202 555 0143",),
    r"uuid|guid": ("12345678-1234-5678-1234-567812345678",),
    r"colou?r": ("red", "#336699"),
    r"method|verb": ("GET", "POST"),
    r"(content|mime|media)_?type": ("text/plain", "application/json; charset=utf-8"),
    r"cmd|command": ("git status", "ls"),
    r"sep(arator)?|delim(iter)?": (",", " ", "-"),
    r"env|env_?var|variable": ("APP_MODE", "APP_HOME"),
    r"pattern|regexp?": ("[a-z]+", "^a", "*.txt"),
    r"attr(ibute)?|field(name)?|column|option": ("name", "size"),
    r"scheme|protocol": ("https", "http"),
    r"port": ("8080", "443"),
    r"query|qs|query_?string": ("page=2&sort=name", "q=green+tea"),
    r"fragment|anchor": ("top", "section 2"),
    r"alphabet": ("0123456789", "abcdef"),
    r"header_?name": ("Accept", "Content-Type"),
    r"(time)?zone|tz": ("UTC", "Europe/London"),
    r"issuer|company|organi[sz]ation|org": ("Example", "Example Ltd"),
    r"doc(string)?": ("Add two numbers.\n\n    Both must be positive.\n    ", "Say hello."),
    r"unit": ("kB", "MB", "GB"),
    r"prefix": ("app_",),
    r"sql": ("select name from users", "select 1; select 2"),
    r"html|xml|markup": ("<p>Hello</p>", '<a href="/docs">Docs</a>'),
    r"slug": ("hello-world",),
    r"message|msg|reason|description|title|comment": ("Disk is full", "Hello, world"),
    r"text|body|sentence|line|stdout|output": ("Hello, world", "first line\nsecond line\n"),
    r"name|label|key|id|sku|tag": ("apple", "green_tea", "Ada Lovelace"),
}
"""Maps a regex for one word of a variable's name to realistic values. The last word wins."""
_GENERIC = re.compile(
    r"(.*_)?(val(ue)?|item|obj(ect)?|elem(ent)?|data|default|other|arg|kwarg|result|thing|input"
    r"|str(ing)?|word|first|second|left|right|old|new|source|target)s?\d?"
)
EVERYDAY = ("hello", "hello world", "Green Tea 42", "banana", "apple", "World")
REPETITIVE = ("abracadabra", "mississippi", "banana", "bandana", "ana", "issi", "level", "kitten")
KNOWN = {
    *WORDS,
    *EVERYDAY,
    *REPETITIVE,
    PANGRAM,
    *(text for texts in _REALISTIC.values() for text in texts),
}
"""Strings that already look natural, and so are never shrunk."""


@functools.cache
def realistic(name: str) -> tuple[str, ...]:
    """Give the values that a person would pass for a variable called `name`."""
    words = re.findall(
        r"[a-z]+\d\d[a-z]*|[a-z]+\d?", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    )
    for word in ("_".join(words[-2:]), "".join(words[-2:]), *reversed(words)):
        for pattern, texts in _REALISTIC.items():
            if re.fullmatch(pattern, word):
                return texts
    return ()


@functools.lru_cache(maxsize=500)
def messy_forms(text: str) -> tuple[str, ...]:
    """Give forms of `text` that code which normalizes or escapes text would change."""
    return text.upper(), f"{text} & Co", f" {text} "


def pieces(text: str) -> list[str]:
    """Split `text` into words, numbers and single other characters."""
    return _PIECES.findall(text)


def oddness(text: str, constants: list[str]) -> float:
    """Rate how unnatural `text` looks. `constants` are the strings that the code looks for."""
    if text in constants or (text in KNOWN and len(text) > 2 and text != PANGRAM):
        return 0.2
    rest = text
    for piece in sorted(constants, key=len, reverse=True)[:_MAX_CONSTANTS]:
        if len(piece) > 1:
            rest = rest.replace(piece, " ")
    words = [each for each in pieces(rest) if each.isalpha()]
    strange = sum(0.2 if len(set(w)) == 1 else 0.7 for w in words if w.lower() not in _vocabulary())
    marks = len(re.findall(r"[^\w\s]{3,}|\s\s|^\s|[\x00-\x09\x0b\x0c\x0e-\x1f]", rest))
    is_bare = not any(map(str.isalnum, text))
    return 0.3 + len(text) / 70 + strange + 0.3 * marks + (0.4 if text and is_bare else 0)


def noise(text: str, constants: list[str]) -> float:
    """Score the punctuation that a person would not type, as in `-.0-` or `::b`.

    `constants` are the strings that the code looks for. Their punctuation is fine between words.
    """
    rest = text
    for piece in sorted({*constants, *KNOWN}, key=lambda each: (-len(each), each)):
        if len(piece) > 1 and not piece.isalnum():
            rest = rest.replace(piece, "word")
    expected = {*"".join(constants), *" _"}
    runs = re.findall(r"[^\w ]+", rest)
    unexpected = sum(mark not in expected for run in runs for mark in run)
    adjacent = sum(len(run) - 1 for run in runs)
    at_edges = len(re.findall(r"^[^\w ]|\W\Z", rest))
    return 0.4 * (unexpected + adjacent) + 0.2 * at_edges


def is_generic(name: str) -> bool:
    """Whether a variable's name suits any value, as `item` does and `region` does not."""
    return len(name) < 3 or bool(_GENERIC.fullmatch(name.strip("_").lower()))


def unlikeness(text: str, model: str) -> float:
    """Return the Jaccard distance between the two texts' `pieces`, from 0 (the same) to 1."""
    ours, theirs = Counter(pieces(text)), Counter(pieces(model))
    return 1 - (ours & theirs).total() / (ours | theirs).total()


@functools.cache
def _vocabulary() -> frozenset[str]:
    return frozenset(word.lower() for text in KNOWN for word in pieces(text) if len(word) > 1)


def vary(text: str, rng: random.Random, token: Callable[[], str]) -> str:
    """Make one small random edit to `text`. `token` supplies text that the code may look for."""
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
            parts.insert(rng.choice((0, gap, gap, len(parts))), rng.choice(_SPECIAL_CHARACTERS))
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
