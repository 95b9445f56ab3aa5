"""Where a reply ends."""

import re
from collections.abc import Sequence

_BLOCK = re.compile(r"^( *)(`{3,})([^`\n]*)\n.*?^\1\2", re.MULTILINE | re.DOTALL)
_CODE = ("", "python", "python3", "py", "java")

# A table of zeros or a line said twice is still a test; three rounds over this many tokens is not.
_LOOP_ROUNDS, _LOOP_TOKENS, _LONGEST_ROUND = 3, 48, 200


def end_of_code(text: str) -> int | None:
    """The offset after the fence that closes the first block of code."""
    blocks = _BLOCK.finditer(text)
    return next((block.end() for block in blocks if block[3].strip().lower() in _CODE), None)


def in_loop(tokens: Sequence[int]) -> bool:
    """Whether `tokens` end in the same stretch over and over."""
    for period in range(1, min(len(tokens) // _LOOP_ROUNDS, _LONGEST_ROUND) + 1):
        span = max(period * _LOOP_ROUNDS, _LOOP_TOKENS)
        if (
            tokens[-1] == tokens[-1 - period]
            and span <= len(tokens)
            and tokens[-span:-period] == tokens[period - span :]
        ):
            return True
    return False


def without_thinking(text: str) -> str | None:
    """The answer after a `<think>` block; None when the thinking never ended."""
    if not text.lstrip().startswith("<think>"):
        return text
    _, closed, answer = text.partition("</think>")
    return answer.lstrip() if closed else None
