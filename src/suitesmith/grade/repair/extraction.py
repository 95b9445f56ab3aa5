"""From a reply, all the test code that parses."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from suitesmith.suites.script import parse

MAX_REPLY = 200_000
"""Characters. No model's test file is longer."""
_MAX_ERRORS = 40
"""In one definition. Each costs a parse, and past this many it is not Python."""

_FENCE = re.compile(r"\s*(```|~~~|</?(code|answer|python)>\s*$|\[/?(PYTHON|TESTS?)\]\s*$)")
_OPENING_AFTER_PROSE = re.compile(r"```(python3?|py)\s*$", re.IGNORECASE)
_CODE = re.compile(
    r"[ \t]*((async )?def \w+\(|class \w+[(:]|assert\b.*[(=]|import [\w.]+(,| as |\s*$)"
    r"|from [\w.]+ import |@pytest|\w+ = )"
)
_TESTING = re.compile(
    r"^\s*((async )?def |class |assert\b|import |from \S+ import |[A-Z_]+ = )", re.M
)
_DEFINITION = re.compile(r"(async def|def|class) \w|@\w")
_LEXEME = re.compile(r'''\\.|"""|\'\'\'|["'#]''')
_THOUGHT_END = re.compile(
    r"^</(think|thinking|reasoning)>|</(think|thinking|reasoning)>[ \t]*$"
    r"|<\|channel\|>final<\|message\|>",
    re.MULTILINE,
)
_END_TOKEN = re.compile(r"(<\|\w+\|>|</s>|<end_of_turn>)\s*\Z")


class Code(NamedTuple):
    text: str
    truncated: bool
    discarded: list[str]
    """Lines of the code that did not parse."""


def extract_code(reply: str) -> Code:
    """Join the reply's code blocks, fenced or not, and drop the lines that do not parse."""
    if len(reply) > MAX_REPLY:
        return Code("", False, [])
    reply = reply.encode(errors="replace").decode().replace("\0", "").lstrip("\ufeff")
    reply = _END_TOKEN.sub("", re.sub(r"\r\n?", "\n", reply))
    # Drafts inside the thinking count only when no tests follow it.
    if thought := _THOUGHT_END.search(reply):
        answer = _extract(reply[thought.end() :].lstrip(" "))
        if "def test" in answer.text and not _is_quoted(reply, thought.start()):
            return answer
    return _extract(reply)


def _extract(reply: str) -> Code:
    segments = list(_segments(reply))
    fenced = [text for text in segments[1::2] if _TESTING.search(text)]
    if not any("assert" in text or "def test" in text for text in fenced):
        fenced = [text for text in segments if _TESTING.search(text)]
    discarded: list[str] = []
    parts = [_salvage(_dedent(text), discarded).strip("\n") for text in fenced]
    text = _salvage("\n\n\n".join(filter(None, parts)), discarded).strip("\n")
    unclosed = len(segments) % 2 == 0 and bool(segments[-1].strip())
    cut_off = len(segments) == 1 and bool(discarded) and _ends_in_code(reply, discarded)
    return Code(text + "\n" if text else "", unclosed or cut_off, discarded)


def _ends_in_code(reply: str, discarded: list[str]) -> bool:
    last = reply.rstrip().rpartition("\n")[2]
    return last in discarded and (last[:1].isspace() or bool(_DEFINITION.match(last)))


def _is_quoted(reply: str, position: int) -> bool:
    """Whether `position` lies in a string of the code, as when the function handles such tags."""
    *_, (_, quoted) = _scan(reply[: position + 1].split("\n"))
    return quoted


def _scan(lines: list[str]) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it starts inside a triple-quoted string."""
    quote, in_code = "", False
    for line in lines:
        yield line, bool(quote)
        if not quote and _FENCE.match(line):
            in_code = False
        elif in_code or _CODE.match(line):
            in_code, quote = True, _open_quote(line, quote)


def _open_quote(line: str, quote: str) -> str:
    for lexeme in _LEXEME.findall(line):
        if quote:
            quote = "" if lexeme.startswith(quote) else quote
        elif lexeme == "#":
            break
        elif lexeme[0] != "\\":
            quote = lexeme
    return quote if len(quote) == 3 else ""


def _segments(reply: str) -> Iterator[str]:
    """The text between fences: outside, inside, outside and so on."""
    lines: list[str] = []
    for line, quoted in _scan(reply.split("\n")):
        if not quoted and (_FENCE.match(line) or _OPENING_AFTER_PROSE.search(line)):
            yield "\n".join(lines)
            lines = []
        elif not quoted and line.rstrip().endswith("```") and "#" not in line:
            yield "\n".join([*lines, line.rstrip().rstrip("`")])
            lines = []
        else:
            lines.append(line)
    yield "\n".join(lines)


def _dedent(text: str) -> str:
    return textwrap.dedent(text) if text.lstrip("\n")[:1].isspace() else text


def _error(text: str) -> SyntaxError | None:
    try:
        parse(text)
    except SyntaxError as error:
        return error
    except (RecursionError, MemoryError, ValueError):
        return SyntaxError("nested too deeply")
    return None


def _salvage(text: str, discarded: list[str]) -> str:
    if _error(text) is None:
        return text
    return "\n".join(line for lines in _chunks(text) for line in _parsing(lines, discarded))


def _chunks(text: str) -> Iterator[list[str]]:
    """Split before each top-level definition, so that one open bracket spoils no other test."""
    lines: list[str] = []
    decorated = False
    for line, quoted in _scan(text.split("\n")):
        if _DEFINITION.match(line) and (not quoted or line.startswith("def test")):
            if not decorated:
                yield lines
                lines = []
            decorated = line.startswith("@")
        lines.append(line)
    yield lines


def _parsing(lines: list[str], discarded: list[str]) -> list[str]:
    """`lines` without those that the parser rejects, each with the block under it."""
    for _ in range(_MAX_ERRORS + sum(not line[:1].isspace() for line in lines[:200])):
        error = _error("\n".join(lines))
        if error is None:
            return lines
        if error.lineno is None:
            break
        empty = re.search(r"expected an indented block .* line (\d+)", error.msg)
        start = min(int(empty[1]) if empty else error.lineno, len(lines)) - 1
        while start and not lines[start].strip():
            start -= 1
        end = len(lines) if "triple-quoted" in error.msg else _block_end(lines, start)
        discarded += filter(str.strip, lines[start:end])
        del lines[start:end]
    discarded += filter(str.strip, lines)
    return []


def _block_end(lines: list[str], start: int) -> int:
    depth = len(lines[start]) - len(lines[start].lstrip())
    end = start + 1
    for index in range(end, len(lines)):
        if lines[index][: depth + 1].strip():
            break
        if lines[index].strip():
            end = index + 1
    return end
