"""Reading Python 3.12 to 3.14 with an older parser.

A project may run on a newer Python than ours. Its new forms are masked with older ones that keep
every line and column, so positions in the tree hold for the real text. What is masked gets no
mutants: type parameters, `type` statements, t-strings, and f-strings that we can't parse.
"""

import re
from collections.abc import Callable, Iterator

_MASK = "\x1a"
"""The filler of masked strings. A mutant that would write it into the real source is left out."""

_TOKEN = re.compile(
    r"""#[^\n]*|\\\n|(?P<prefix>(?i:[rbuft]{0,2}))(?P<quote>'''|\"\"\"|['"])|\w+|\S|\n"""
)
_DEPTH_CHANGE = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_SPACE = r"(?:[ \t]|\\\n)"
_GENERIC = re.compile(rf"(?:def|class){_SPACE}+\w+{_SPACE}*(?=\[)")
_ALIAS = re.compile(rf"type{_SPACE}+(?!in\b|is\b|or\b|and\b|if\b)[^\W\d]\w*{_SPACE}*(?:\[|=(?!=))")


def masked(source: str, parses: Callable[[str], bool]) -> str:
    """Mask the newer syntax in `source`. `parses` tests whether we can parse a string literal."""
    source = re.sub(r"\r\n?", "\n", source)
    parts, done = [], 0
    for start, end, mask in sorted(_masks(source, parses)):
        if start >= done:
            parts += [source[done:start], mask]
            done = end
    return "".join(parts) + source[done:]


def contains_mask(code: str) -> bool:
    return _MASK in code or ascii(_MASK)[1:-1] in code


def _masks(source: str, parses: Callable[[str], bool]) -> Iterator[tuple[int, int, str]]:
    """Yield (start, end, replacement) for each piece of newer syntax."""
    for start, end in _tokens(source, 0):
        token = source[start:end]
        if token[-1] in "'\"" and token[0] not in "#'\"":
            if not parses(f"({token})"):
                yield start, end, _as_string("f", token)
        elif token in ("def", "class") and (head := _GENERIC.match(source, start)):
            close = _find_top_level(source, head.end() + 1, "]") + 1
            yield head.end(), close, _filled(source[head.end() : close], " ")
        elif token == "type" and _ALIAS.match(source, start):
            end = _find_top_level(source, start, "\n;#")
            yield start, end, _as_string("", source[start:end].rstrip())
        elif token == "except":
            colon = _find_top_level(source, end, ":")
            while (end := _find_top_level(source, end, ",:") + 1) < colon:
                yield end - 1, end, "."  # `except A, B` is read as `except A. B`.


def colon_after(source: str, at: int) -> int:
    """The offset of the colon that ends the header of the compound statement at offset `at`."""
    lambdas = depth = 0
    for start, end in _tokens(source, at):
        token = source[start:end]
        depth += _DEPTH_CHANGE.get(token, 0)
        if depth == 0 and token == "lambda":
            lambdas += 1
        elif depth == 0 and token == ":" and not source.startswith(":=", start):
            if not lambdas:
                return start
            lambdas -= 1
    return len(source)


def _filled(text: str, filler: str) -> str:
    """`text` with each byte replaced by `filler`, and its lines joined by backslashes."""
    return "\\\n".join(filler * len(line.encode()) for line in text.split("\n"))


def _as_string(prefix: str, text: str) -> str:
    return f'{prefix}"{_filled(text, _MASK)[len(prefix) + 1 : -1]}"'


def _tokens(source: str, at: int) -> Iterator[tuple[int, int]]:
    """The start and end of each word, symbol, comment and whole string, from `at` on."""
    while token := _TOKEN.search(source, at):
        at = token.end()
        if token["quote"]:
            at = _string_end(source, at, token["quote"], token["prefix"].lower())
        yield token.start(), at


def _find_top_level(source: str, at: int, symbols: str) -> int:
    """The offset of the first of `symbols` outside brackets and strings, from `at` on."""
    depth = 0
    for start, _ in _tokens(source, at):
        if depth == 0 and source[start] in symbols:
            return start
        depth += _DEPTH_CHANGE.get(source[start], 0)
    return len(source)


def _string_end(source: str, at: int, quote: str, prefix: str) -> int:
    has_fields = bool({"f", "t"} & set(prefix))
    while at < len(source) and not source.startswith(quote, at):
        if source[at] == "\\":
            # A backslash escapes the next character, but not a brace in an f-string.
            at += 1 if has_fields and source[at + 1 : at + 2] in "{}" else 2
        elif has_fields and source.startswith("{{", at):
            at += 2
        elif has_fields and source[at] == "{":
            at = _field_end(source, at)
        elif source[at] == "\n" and len(quote) == 1:
            return at
        else:
            at += 1
    return at + len(quote)


def _field_end(source: str, at: int) -> int:
    """The offset past the f-string field that opens at `at`, including its format spec."""
    at = _find_top_level(source, at + 1, ":}")
    while at < len(source) and source[at] != "}":
        at = _field_end(source, at) if source[at] == "{" else at + 1
    return at + 1
