"""Finding the values in a text that could be secrets, and the ways they may be printed."""

import ast
import base64
import contextlib
import json
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, quote_plus, unquote

from suitesmith.mutants.text import parse_quietly

CREDENTIALS = re.compile(r"\.env\..*|.*\.env|\.(envrc|netrc|pypirc|npmrc)")
NAMED_AS_SETTINGS = re.compile(r"secret|cred|token|setting|config")
SETTINGS_FILE = re.compile(rf"\.(py|toml|ini|cfg|conf|ya?ml|pem|key)$|{NAMED_AS_SETTINGS.pattern}")
"""Matches the lower-case name of a file that is likely to hold secrets."""
MIN_LENGTH = 4
"""The minimum length of a secret. A shorter value turns up by chance in any text."""
DISTINCTIVE_LENGTH = 8
"""A value this long is unlikely by chance, so it is matched even inside a longer word. Keys are
also matched by their substrings of this length."""

_CREDENTIAL = re.compile(
    r"pass|pwd|secret|token|key|auth|credential|private|salt|dsn|(?<![a-z])pin(?![a-z])", re.I
)
_COMMONPLACE = re.compile(
    r"true|false|none|null|(en|dis)abled|default|debug|info|warn(ing)?|error|critical|local"
    r"|test(ing)?|develop(ment)?|staging|prod(uction)?|utf-?8|(c|en_us)\.utf-?8|password|secret"
    r"|admin|root|user|postgres(ql)?|bearer|basic|\d+0{2}|[\W_]+"
    r"|(https?://)?(localhost|127\.0\.0\.1|0\.0\.0\.0)(:\d+)?/?",
    re.IGNORECASE,
)
_QUOTED = r"""  "(?:[^"\\\n]|\\.)*+"  |  '(?:[^'\\\n]|\\.)*+'  """
_NAME = r"""  [\w.-]++  |  "[\w.-]++"  |  '[\w.-]++'  """
_ENTRY = re.compile(
    rf"""(?: (?P<name>{_NAME}) [ \t]*+ (?::[ \t]*+[\w\[\]]++[ \t]*+)?= [ \t]*+
           | (?P<key>{_NAME}) [ \t]*+ :(?!//) [ \t]*+ )?
         (?: [bru]? (?P<quoted>{_QUOTED}) | (?P<bare>[^\s,"']++) )""",
    re.VERBOSE,
)
_LINE = re.compile(r"""(?m)^[ \t]*+(?:export[ \t]++)?([\w.-]++)[ \t]*+[=:][ \t]*+([^"'\s].*)""")
_ELEMENT = re.compile(r"<([\w:.-]++)[^<>]*+>([^<>]++)</")
_SEPARATOR = re.compile(r"[,;|\t]")
_URL = re.compile(r"://(?:(?P<user>[^:/@\s]*+):?(?P<password>\S*)@)?(?P<host>[^:/?\s]*+)")


class NamedValue(NamedTuple):
    name: str
    """The variable or key that holds the value, or ""."""
    text: str
    is_binary: bool = False
    """Whether each character stands for one byte."""


def values_in(text: str, *, python: bool = False) -> Iterator[NamedValue]:
    """Yield the values in a settings or data file, such as `.env`, JSON, TOML, YAML, XML or CSV."""
    for entry in _ENTRY.finditer(text):
        name, bare = entry["name"] or entry["key"] or "", entry["bare"]
        if entry["quoted"]:
            if not text.startswith(":", entry.end()):
                yield from (NamedValue(name, form) for form in _unquoted(entry["quoted"]))
        elif bare.isdigit() or (not python and (name or looks_random(bare))):
            yield NamedValue(name, bare)
    if python:
        yield from (NamedValue("", string) for string in _strings(text))
        return
    for name, rest in _LINE.findall(text):
        yield NamedValue(name, rest.partition(" #")[0].strip())
    yield from (NamedValue(name, content.strip()) for name, content in _ELEMENT.findall(text))
    yield from _cells(text.strip().splitlines())


def _cells(lines: list[str]) -> Iterator[NamedValue]:
    """Yield a table's cells, named by its header. A file of one bare line counts as a password."""
    header = _SEPARATOR.split(lines[0]) if len(lines) > 1 else ["password"]
    for line in lines:
        if not re.search(r"""[=:"'<]|^\s*[#\[]""", line):
            names = header if line != lines[0] or len(lines) == 1 else []
            for name, cell in zip_longest(names, _SEPARATOR.split(line), fillvalue=""):
                yield NamedValue(name, cell.strip())


def _unquoted(quoted: str) -> Iterator[str]:
    yield quoted[1:-1]
    if "\\" in quoted:
        yield from _strings(quoted)


def _strings(code: str) -> Iterator[str]:
    with contextlib.suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(parse_quietly(code)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def with_parts(value: NamedValue) -> Iterator[NamedValue]:
    """Yield `value`, and the parts that programs extract, like a URL's password or list items."""
    yield value
    if url := _URL.search(value.text):
        password = url["password"] or ""
        yield from (NamedValue("password", form) for form in (password, unquote(password)))
        yield from (NamedValue("", part) for part in (url["user"] or "", url["host"]))
        yield from (NamedValue(*pair) for pair in parse_qsl(value.text.partition("?")[2]))
    for entry in _ENTRY.finditer(value.text):  # JSON, or a connection string.
        if name := entry["name"] or entry["key"]:
            yield NamedValue(name, (entry["quoted"] or entry["bare"]).strip("\"';}"))
    for word in re.split(r"[\s,;:/]+", value.text):
        if looks_random(word):
            yield NamedValue(value.name, word)


def is_distinctive(value: NamedValue) -> bool:
    """Whether `value` is too distinctive to appear by chance, unlike `1` or `localhost`."""
    shortest = MIN_LENGTH if is_credential(value) else DISTINCTIVE_LENGTH
    return len(value.text.strip()) >= shortest and not _COMMONPLACE.fullmatch(value.text)


def is_credential(value: NamedValue) -> bool:
    return bool(_CREDENTIAL.search(value.name))


def looks_random(text: str) -> bool:
    """Whether `text` mixes letters and digits, or both cases, as keys do and words don't."""
    changes = re.findall(r"[a-z](?=[A-Z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])", text)
    return len(text) >= DISTINCTIVE_LENGTH and len(changes) >= max(2, len(text) // 8)


def forms_of(value: NamedValue) -> Iterator[str]:
    """Yield the ways that `value` may be printed: plain, escaped, encoded or truncated."""
    text = value.text
    data = text.encode("latin-1" if value.is_binary else "utf-8", errors="replace")
    if value.is_binary:
        yield from (data.hex(), repr(data)[2:-1], repr(repr(data))[3:-2], str(list(data))[1:-1])
        yield from _in_base64(data)
        return
    yield from (text, quote(data), quote(data, safe=""), quote_plus(data))
    for escaped in (repr(text), repr(text + '"')[:-1], ascii(text), repr(data)[1:]):
        yield escaped[1:-1]
        yield repr(escaped[1:-1])[1:-1]
    yield from (json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
    if not (is_credential(value) or looks_random(text)):
        return
    yield from (data.hex(), text[::-1])
    yield from _in_base64(data)
    if is_credential(value):  # Substrings too, since pytest truncates a long string.
        parts = (text[start : start + DISTINCTIVE_LENGTH] for start in range(min(len(text), 4096)))
        yield from filter(looks_random, parts)
    # The first or last few characters, as a masked key shows them.
    if is_credential(value) and looks_random(text):
        ends = (
            end
            for size in range(MIN_LENGTH, DISTINCTIVE_LENGTH)
            for end in (text[:size], text[-size:])
        )
        yield from (end for end in ends if re.search(r"\d", end) and not end.isdigit())


def _in_base64(data: bytes) -> Iterator[str]:
    for before in range(3):  # Base64 depends on how many bytes come first, as after `user:`.
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            encoded = encode(bytes(before) + data).decode()
            inner = encoded[(before * 4 + 2) // 3 : (before + len(data)) * 4 // 3]
            if len(inner) >= DISTINCTIVE_LENGTH:
                yield inner


def pieces_of_key(data: bytes) -> Iterator[NamedValue]:
    """Yield overlapping chunks of a binary file, except those too repetitive to be in a key."""
    for start in range(0, len(data), DISTINCTIVE_LENGTH // 2):
        if len(set(piece := data[start : start + DISTINCTIVE_LENGTH])) >= DISTINCTIVE_LENGTH - 1:
            yield NamedValue("key", piece.decode("latin-1"), is_binary=True)
