"""Finding where a reply ends: after its code block, after its call, or in a repetition loop."""

import re
from collections.abc import Sequence

_BLOCK = re.compile(r"^( *)(`{3,})([^`\n]*)\n.*?^\1\2", re.MULTILINE | re.DOTALL)
_CODE_LANGUAGES = ("", "python", "python3", "py", "java")
_LEXEME = re.compile(
    r"""[][(){}] | \#.* | ("{3}|'{3}|"|') (?: \\[\s\S] | (?!\1)[^\\] )* (?:\1|\\?\Z)""", re.VERBOSE
)
"""Matches a bracket, a comment, or a string that may be unfinished."""
_THINKING_END = re.compile(r"</think>[ \t]*(\n|\Z)|^</think>", re.MULTILINE)

# A loop is at least 3 repeats over at least 48 tokens. A shorter repetition may be a real test,
# such as a table of zeros or a line written twice.
_LOOP_REPEATS, _LOOP_TOKENS, _LONGEST_PERIOD = 3, 48, 200


def end_of_code(text: str) -> int | None:
    """The offset after the fence that closes the first block of code."""
    blocks = _BLOCK.finditer(text)
    return next(
        (block.end() for block in blocks if block[3].strip().lower() in _CODE_LANGUAGES), None
    )


def end_of_call(text: str) -> int | None:
    """The offset after the `)` that closes the `(` at the start of `text`.

    It is 0 if `text` starts with something else, and None while the bracket is open.
    """
    if not text.startswith("("):
        return 0 if text else None
    depth = 0
    for lexeme in _LEXEME.finditer(text):
        if lexeme[0] in "([{":
            depth += 1
        elif lexeme[0] in ")]}":
            depth -= 1
        if not depth:
            return lexeme.end()
    return None


def in_loop(tokens: Sequence[int]) -> bool:
    """Whether `tokens` end with one sequence repeated over and over."""
    for period in range(1, min(len(tokens) // _LOOP_REPEATS, _LONGEST_PERIOD) + 1):
        span = max(period * _LOOP_REPEATS, _LOOP_TOKENS)
        if (
            tokens[-1] == tokens[-1 - period]
            and span <= len(tokens)
            and tokens[-span:-period] == tokens[period - span :]
        ):
            return True
    return False


def without_thinking(text: str) -> str | None:
    """The answer that follows the model's thinking; None when the thinking never ended.

    A chat template may open `<think>` itself, and then the reply has only the closing tag. Inside
    a code block, that tag is part of the code.
    """
    if text.lstrip().startswith("<think>"):
        _, closed, answer = text.partition("</think>")
        return answer.lstrip() if closed else None
    blocks = [range(*block.span()) for block in _BLOCK.finditer(text)]
    for tag in _THINKING_END.finditer(text):
        if not any(tag.start() in block for block in blocks):
            return text[tag.end() :].lstrip()
    return text
