"""Writing and finding fenced code blocks in Markdown. A fence inside a string doesn't count."""

import re
import textwrap
from collections.abc import Iterator

from suitesmith.suites.syntax import split_lines

_FENCE = re.compile(r"\s*(```|~~~|</?(code|answer|python)>\s*$|\[/?(PYTHON|TESTS?)\]\s*$)")
_OPENING_AFTER_PROSE = re.compile(r"```(python3?|py)\s*$", re.IGNORECASE)
_GLUED_CLOSING = re.compile(r"""((?:[^"'#`]|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')*+)```""")
"""A closing fence on the same line as code, outside its strings and comments. Prose may follow."""
_CODE = re.compile(
    r"[ \t]*((async )?def \w+\(|class \w+[(:]|assert\b.*[(=]|import [\w.]+(,| as |\s*$)"
    r"|from [\w.]+ import |@pytest|\w+ = )"
)
_LEXEME = re.compile(r'''\\.|"""|\'\'\'|["'#]''')


def fenced(code: str, language: str = "python") -> str:
    """Wrap `code` in a Markdown fence that is longer than any fence inside it."""
    inner = re.findall(r"^[ \t]*(`{3,})", code, flags=re.MULTILINE)
    fence = "`" * (max(map(len, inner), default=2) + 1)
    return f"{fence}{language}\n{code.strip()}\n{fence}"


def scan(lines: list[str]) -> Iterator[tuple[str, bool]]:
    """Yield each line, and whether it starts inside a triple-quoted string."""
    quote, in_code = "", False
    for line in lines:
        yield line, bool(quote)
        if not quote and (_FENCE.match(line) or _GLUED_CLOSING.match(line)):
            in_code = False
        elif in_code or _CODE.match(line):
            in_code, quote = True, _open_quote(line, quote)


def _open_quote(line: str, quote: str) -> str:
    """The triple quote that is open after `line`, given the `quote` that was open before it."""
    for lexeme in _LEXEME.findall(line):
        if quote:
            quote = "" if lexeme.startswith(quote) else quote
        elif lexeme == "#":
            break
        elif lexeme[0] != "\\":
            quote = lexeme
    return quote if len(quote) == 3 else ""


def segments(text: str) -> Iterator[str]:
    """Split `text` at its fences. The pieces alternate: outside a block, inside one, and so on."""
    lines: list[str] = []
    inside = False
    for line, quoted in scan(text.split("\n")):
        last = None if quoted else _before_fence(line, inside)
        if last is None:
            lines.append(line)
        else:
            yield "\n".join([*lines, last] if last else lines)
            lines, inside = [], not inside
    yield "\n".join(lines)


def _before_fence(line: str, inside: bool) -> str | None:
    """The code that precedes a fence on `line`; None if the line has no fence."""
    if _FENCE.match(line) or _OPENING_AFTER_PROSE.search(line):
        return ""
    if inside and (glued := _GLUED_CLOSING.match(line)):
        return glued[1]
    if line.rstrip().endswith("```") and "#" not in line:
        return line.rstrip().rstrip("`")
    return None


def unfenced(text: str) -> str:
    """Join the code blocks of Markdown. Text with no opening fence is returned as it is."""
    if not re.search(r"(?m)^[ \t]*(```|~~~)|```py", text):
        return text
    outside_and_inside = list(segments("\n".join(split_lines(text))))
    blocks = [textwrap.dedent(block) for block in outside_and_inside[1::2]]
    start = outside_and_inside[0]
    if any(map(_CODE.match, start.split("\n"))):  # The opening fence was in the prompt.
        blocks = [start, *blocks]
    return "\n".join(blocks) if any(map(str.strip, blocks)) else start
