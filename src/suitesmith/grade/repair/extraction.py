"""Extracting from a reply all the test code that parses."""

import re
import textwrap
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from suitesmith.suites.fences import scan, segments
from suitesmith.suites.script import parse

MAX_REPLY = 200_000
"""The longest reply to read, in characters. A longer one is treated as holding no code."""
_MAX_ERRORS = 40
"""The most syntax errors to skip in one definition before dropping it. Each costs a parse."""
_MAX_TAGS = 20
"""The most end-of-thinking tags to examine on one line. Each costs a pass over the line."""

_TEST_CODE = re.compile(
    r"^\s*((async )?def |class |assert\b|import |from \S+ import |[A-Z_]+ = )", re.M
)
_DEFINITION = re.compile(r"(async def|def|class) \w|@\w")
_THOUGHT_END = re.compile(r"</(think|thinking|reasoning)>|<\|channel\|>final<\|message\|>")
"""The tag that ends a model's thinking. The opening tag is often in the prompt, not the reply."""
_APOSTROPHE = re.compile(r"(?<=\w\w)'(?=\w)|\bI'")
_ODD_INDENTATION = re.compile("^[ \u00a0\u2002-\u200a\u202f]+")
_END_TOKEN = re.compile(r"(<\|\w+\|>|</s>|<end_of_turn>)\s*\Z")


class ExtractedCode(NamedTuple):
    text: str
    truncated: bool
    discarded: list[str]
    """Lines of the code that did not parse."""
    intact: bool = False
    """Whether all of the code parsed. Discarded prose around unfenced code is not counted."""


def extract_code(reply: str, *, whole_tests: bool = False) -> ExtractedCode:
    """Join the reply's code blocks, fenced or not, and drop the lines that do not parse.

    With `whole_tests`, drop the whole function that holds such a line.
    """
    if len(reply) > MAX_REPLY:
        return ExtractedCode("", False, [])
    reply = reply.encode(errors="replace").decode().replace("\0", "").lstrip("\ufeff")
    reply = _END_TOKEN.sub("", re.sub(r"\r\n?", "\n", reply))
    if (start := _answer_start(reply)) is None:
        return _extract(reply, whole_tests)
    answer = _extract(reply[start:].lstrip(" "), whole_tests)
    # Drafts inside the thinking count only when no tests follow it.
    has_tests = re.search(r"def test|\bassert\b", answer.text)
    return answer if has_tests else _extract(reply, whole_tests)


def with_plain_indentation(reply: str) -> str:
    """Replace no-break and other Unicode spaces in the reply's indentation with plain ones."""
    return "\n".join(
        line if quoted else _ODD_INDENTATION.sub(lambda found: " " * len(found[0]), line)
        for line, quoted in scan(reply.split("\n"))
    )


def _answer_start(reply: str) -> int | None:
    """The offset just past the first unquoted `</think>` or similar tag; None if there is none."""
    start = 0
    for line, quoted in scan(reply.split("\n")):
        for tag in islice(_THOUGHT_END.finditer(line), _MAX_TAGS):
            if not quoted and not _is_only_mentioned(line, tag):
                return start + tag.end()
        start += len(line) + 1
    return None


def _is_only_mentioned(line: str, tag: re.Match[str]) -> bool:
    """Whether `tag` is inside quotes or a comment."""
    before, after = line[: tag.start()], line[tag.end() :]
    if after.lstrip().startswith("```"):
        return False
    unpaired = (mark for mark in "\"'`" if _APOSTROPHE.sub("", before).count(mark) % 2)
    return "# " in before or any(mark in after for mark in unpaired)


def _extract(reply: str, whole_tests: bool) -> ExtractedCode:
    pieces = list(segments(reply))
    blocks = [text for text in pieces[1::2] if _TEST_CODE.search(text)]
    if not (fenced := any("assert" in text or "def test" in text for text in blocks)):
        blocks = [text for text in pieces if _TEST_CODE.search(text)]
    discarded: list[str] = []
    parts = [_salvage(_dedent(text), discarded, whole_tests).strip("\n") for text in blocks]
    text = _salvage("\n\n\n".join(filter(None, parts)), discarded, whole_tests).strip("\n")
    unclosed = len(pieces) % 2 == 0 and bool(pieces[-1].strip())
    cut_off = len(pieces) == 1 and bool(discarded) and _ends_in_code(reply, discarded)
    intact = not any(fenced or _looks_like_code(line) for line in discarded)
    return ExtractedCode(text + "\n" if text else "", unclosed or cut_off, discarded, intact)


def _looks_like_code(line: str) -> bool:
    return line[:1].isspace() or bool(_DEFINITION.match(line))


def _ends_in_code(reply: str, discarded: list[str]) -> bool:
    last = reply.rstrip().rpartition("\n")[2]
    return last in discarded and _looks_like_code(last)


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


def _salvage(text: str, discarded: list[str], whole_tests: bool) -> str:
    """Return the parts of `text` that parse, and add the other lines to `discarded`."""
    if _error(text) is None:
        return text
    kept = (_without_syntax_errors(lines, discarded, whole_tests) for lines in _chunks(text))
    return "\n".join(line for lines in kept for line in lines)


def _chunks(text: str) -> Iterator[list[str]]:
    """Split `text` before each top-level definition, so an unclosed bracket breaks only one."""
    lines: list[str] = []
    decorated = False
    for line, quoted in scan(text.split("\n")):
        if _DEFINITION.match(line) and (not quoted or line.startswith("def test")):
            if not decorated:
                yield lines
                lines = []
            decorated = line.startswith("@")
        lines.append(line)
    yield lines


def _without_syntax_errors(lines: list[str], discarded: list[str], whole_tests: bool) -> list[str]:
    """Drop the lines that the parser rejects, each with the block under it, into `discarded`."""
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
        if whole_tests:
            start, end = _enclosing_function(lines, start, end)
        discarded += filter(str.strip, lines[start:end])
        del lines[start:end]
    discarded += filter(str.strip, lines)
    return []


def _block_end(lines: list[str], start: int) -> int:
    """The index after the last line that is indented under line `start`."""
    depth = len(lines[start]) - len(lines[start].lstrip())
    end = start + 1
    for index in range(end, len(lines)):
        if lines[index][: depth + 1].strip():
            break
        if lines[index].strip():
            end = index + 1
    return end


def _enclosing_function(lines: list[str], start: int, end: int) -> tuple[int, int]:
    """Widen `start:end` to the outermost function that contains it, decorators included."""
    for first in range(start + 1):
        if re.match(r"\s*(async )?def ", lines[first]) and _block_end(lines, first) > start:
            end = max(end, _block_end(lines, first))
            while first and lines[first - 1].lstrip().startswith("@"):
                first -= 1
            return first, end
    return start, end
