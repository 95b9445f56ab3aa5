"""Deciding whether the code under test raised an exception on purpose.

Any other exception is an *accident*, such as the `TypeError` of `len(3)`. It shows only that the
arguments were wrong, so level `repair`, the search and the training credit never expect one.
"""

import dis
import re
import traceback
from collections.abc import Callable
from types import CodeType, FrameType

IsOwn = Callable[[FrameType], bool]
"""Whether a frame runs the code under test, and not a test or a library."""

_RAISE = dis.opmap["RAISE_VARARGS"]


def is_on_purpose(error: BaseException, is_own: IsOwn) -> bool:
    """Whether `error` is a `SystemExit`, or the code raised it or names it in a docstring."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    return isinstance(error, SystemExit) or (
        is_raised_by(error, is_own)
        or any(_documents(frame.f_code, error) for frame in frames if is_own(frame))
    )


def is_raised_by(error: BaseException, is_own: IsOwn) -> bool:
    """Whether `error` came directly from a `raise` or `assert` in the code under test."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if last is None or not is_own(last.tb_frame):
        return False
    return last.tb_frame.f_code.co_code[last.tb_lasti] == _RAISE


def _documents(code: CodeType, error: BaseException) -> bool:
    docstring = code.co_consts[0] if code.co_consts else None
    return isinstance(docstring, str) and type(error).__name__ in documented_errors(docstring)


def documented_errors(docstring: str) -> frozenset[str]:
    return frozenset(re.findall(r"\b\w+Error\b", docstring))
